// Builds a package's page with the compiler in $CHIBA, and opens it in the browser in $CHIBA_CHROMIUM.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const MANIFEST = "[package]\nname = 'app'\nversion = '0.1.0'\n";

const browser = await chromium.launch({ executablePath: process.env.CHIBA_CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
after(() => browser.close());

export function pageOf(files, status = 0) {
  const folder = mkdtempSync(join(tmpdir(), "package-"));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  const ran = spawnSync(process.env.CHIBA, ["explain", "--html", "page.html"], { cwd: folder, encoding: "utf8" });
  assert.equal(ran.status, status, ran.stderr);
  return pathToFileURL(join(folder, "page.html")).href;
}

/** Fails if the page logs an error, breaks its own policy, opens a dialog or asks for anything beyond itself. */
export async function visit(url, use) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  const faults = [];
  page.on("pageerror", (error) => faults.push(`${error}`));
  page.on("console", (message) => faults.push(message.text()));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("request", (request) => request.isNavigationRequest() || faults.push(request.url()));
  await page.goto(url);
  await use(page);
  await page.close();
  assert.deepEqual(faults, []);
}

export async function select(page, name) {
  await page.fill("#search", name);
  await page.press("#search", "Enter");
  await page.locator("h2", { hasText: name }).waitFor();
}

export async function tab(page, id) {
  await page.click(`#tab-${id}`);
  return page.textContent("#panel");
}
