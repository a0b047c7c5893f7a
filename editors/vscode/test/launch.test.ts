import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { test } from "node:test";

import { launchOf } from "../src/launch";

const trusted = { isTrusted: true, firstFolder: "/app" };
const untrusted = { isTrusted: false, firstFolder: "/app" };

test("plugins are trusted only by the setting and the workspace together", () => {
  assert.equal(launchOf({ path: "", trustPlugins: true }, trusted).trustPlugins, true);
  assert.equal(launchOf({ path: "", trustPlugins: true }, untrusted).trustPlugins, false);
  assert.equal(launchOf({ path: "", trustPlugins: false }, trusted).trustPlugins, false);
});

test("a path leads into the workspace only if that is trusted", () => {
  const command = (path: string, workspace = untrusted) => launchOf({ path, trustPlugins: false }, workspace).command;
  assert.equal(command(""), "chiba");
  assert.equal(command("/opt/my tools/chiba"), "/opt/my tools/chiba");
  assert.equal(command("~/bin/chiba"), `${homedir()}/bin/chiba`);
  assert.equal(command("./bin/chiba", trusted), "/app/bin/chiba");
  assert.throws(() => command("./chiba"), /trust/);
  assert.throws(() => command("bin/chiba"), /trust/);
});

test("an untrusted workspace can set none of the settings", () => {
  const { capabilities, contributes } = JSON.parse(readFileSync("package.json", "utf8"));
  assert.deepEqual(
    capabilities.untrustedWorkspaces.restrictedConfigurations,
    Object.keys(contributes.configuration.properties),
  );
});
