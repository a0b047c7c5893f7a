import assert from "node:assert/strict";
import { test } from "node:test";
import { MANIFEST, pageOf, select, tab, visit } from "./browser.js";

const enabling = (...names) => MANIFEST + names.map((name) => `[[chiba.plugins.before-bir]]\nname = '${name}'\n`).join("");

const mixed = pageOf({
  "chiba.toml": enabling("const-fold", "gpu-kernel"),
  "src/main.chiba": `#[mp(gpu)]
def squares(n: usize): Array[usize] = Array.tabulate(n) {|i| i * i }
def three(): i64 = 1 + 2
def even(n: i64): bool = n == 0 || odd(n - 1)
def odd(n: i64): bool = n != 0 && even(n - 1)
def main(): i64 = three()
`,
});

test("an SCC shows its source beside each IR, its diff and its timings", () =>
  visit(mixed, async (page) => {
    await select(page, "main.three");
    assert.match(await page.textContent("#source"), /def three\(\): i64 = 1 \+ 2/);
    assert.match(await tab(page, "plugins"), /const-fold.*rewrote.*gpu-kernel.*declined.*not marked/);
    assert.match(await tab(page, "cir"), /1i64 \+ 2i64/);
    assert.match(await tab(page, "bir"), /return/);
    assert.match(await tab(page, "lir"), /main\.three/);
    await tab(page, "diffs");
    assert.match(await page.textContent(".line.added"), /= 3i64/);
    assert.match(await tab(page, "timings"), /CIR.*s.*const-fold.*s.*BIR.*s.*LIR.*s/);
    await tab(page, "calls");
    await page.click("#panel button");
    await page.locator("h2", { hasText: "main.main" }).waitFor();
    await page.goBack();
    await page.locator("h2", { hasText: "main.three" }).waitFor();
  }));

test("a link opens an SCC at a tab, such as a kernel's assembly", () =>
  visit(`${mixed}#scc=main.squares&tab=artifacts`, async (page) => {
    assert.match(await page.textContent("#panel"), /main\.squares\.spv.*OpEntryPoint/);
  }));

test("the search and the legend narrow the list", () =>
  visit(mixed, async (page) => {
    const rows = () => page.locator(".row .name").allTextContents();
    assert.deepEqual((await rows()).slice(0, 2), ["main.even", "main.main"]);
    await page.fill("#search", "ODD");
    assert.deepEqual(await rows(), ["main.even"]);
    await page.fill("#search", "");
    await page.click("#legend .take-over");
    assert.deepEqual(await rows(), ["main.squares"]);
  }));

test("the graph has each outcome's colour, and a click on a node selects it", () =>
  visit(mixed, async (page) => {
    for (const outcome of ["rewrite", "take-over"]) {
      const spot = await page.waitForFunction((kind) => {
        const canvas = document.querySelector("canvas");
        const colour = getComputedStyle(document.documentElement).getPropertyValue(`--${kind}-tint`).trim();
        const wanted = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const at = new Uint32Array(data.buffer).indexOf(new Uint32Array(Uint8Array.of(...wanted, 255).buffer)[0]);
        return at >= 0 && { x: at % canvas.width, y: Math.floor(at / canvas.width) };
      }, outcome);
      await page.click("canvas", { position: await spot.jsonValue() });
      await page.locator(`.heading > .chip.${outcome}`).waitFor();
      await page.goto(mixed);
    }
  }));

test("a failed build is shown as far as it got", () => {
  const url = pageOf({ "chiba.toml": MANIFEST, "src/main.chiba": "def good(): i64 = 1\ndef bad(): i64 = true\n" }, 1);
  return visit(url, async (page) => {
    assert.match(await page.textContent("#diagnostics"), /type-mismatch.*src\/main\.chiba:2/);
    await select(page, "main.bad");
    assert.match(await page.textContent(".line.blamed"), /def bad/);
    await select(page, "main.good");
    assert.match(await tab(page, "cir"), /1i64/);
  });
});

test("markup in a source, a file's name or a plugin's words stays text", () => {
  const markup = "</script><!--<script><img src=x onerror=alert(1)>&amp;";
  const reply = { outcome: "take-over", artifacts: [{ name: "a.txt", base64: btoa(markup) }], warnings: [{ message: markup }] };
  const url = pageOf({
    "chiba.toml": `${enabling("loud")}[plugins.dependencies.loud]\npath = 'loud'\n`,
    "loud/chiba-plugin.toml": "name = 'loud'\nversion = '1.0.0'\nhooks = ['before-bir']\ncommand = ['node', 'plugin.cjs']\n",
    "loud/plugin.cjs": `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
      const { id, method, params } = JSON.parse(line);
      const answer = () => params.scc[0] === "main.taken" ? ${JSON.stringify(reply)} : { outcome: "decline", reason: ${JSON.stringify(markup)} };
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: method === "hello" ? { protocol: 1 } : answer() }));
    });`,
    "src/<img src=x>.chiba": `namespace main\ndef text(): str = "${markup}\u202e"\ndef taken(): i64 = 1\n`,
  });
  return visit(url, async (page) => {
    assert.ok((await page.textContent("#diagnostics")).includes(markup));
    await select(page, "main.text");
    assert.ok((await page.textContent("#source")).includes(`${markup}\\u{202e}`));
    assert.ok((await page.textContent("#details")).includes("src/<img src=x>.chiba"));
    for (const id of ["plugins", "cir"]) assert.ok((await tab(page, id)).includes(markup), id);
    await select(page, "main.taken");
    assert.ok((await tab(page, "artifacts")).includes(markup));
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("at 10,000 SCCs the document holds only what is in view", () => {
  const files = { "chiba.toml": MANIFEST };
  for (let file = 0; file < 100; file++) {
    const lines = Array.from({ length: 100 }, (_, it) => `def f${it}(): i64 = ${it ? `f${it - 1}()` : file}\n`);
    files[`src/m${file}.chiba`] = `namespace m${file}\n${lines.join("")}`;
  }
  return visit(pageOf(files), async (page) => {
    assert.equal(await page.textContent("#count"), "10,000 SCCs");
    await select(page, "m73.f42");
    assert.match(await tab(page, "cir"), /m73\.f41\(\)/);
    await page.fill("#search", "");
    assert.ok((await page.locator("body *").count()) < 1000);
  });
});
