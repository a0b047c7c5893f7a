import assert from "node:assert/strict";
import { test } from "node:test";

import { render, type Unit } from "../src/lowering";

const unit: Unit = { members: ["main.f", "main.g"], chain: [], cir: "c\n", bir: "b\n", lir: "l\n" };
const lines = (...units: Unit[]) => render({ definition: "main.f", units }).split("\n").filter(Boolean);

test("each plugin stands before the layer of its hook", () => {
  const chain: Unit["chain"] = [
    { plugin: "fold", hook: "before-bir", outcome: "rewrite", ir: "<b>folded</b>" },
    { plugin: "audit", hook: "before-lir", outcome: "decline", ir: null },
  ];
  assert.deepEqual(lines({ ...unit, chain }), [
    "// ======== main.f, main.g",
    "// ---- CIR",
    "c",
    "// ---- fold rewrote it",
    "<b>folded</b>",
    "// ---- BIR",
    "b",
    "// ---- audit declined",
    "// ---- LIR",
    "l",
  ]);
});

test("every instance is shown, as far as it got", () => {
  const headings = lines(unit, { ...unit, bir: null, lir: null }).filter((line) => line.startsWith("// ----"));
  assert.deepEqual(headings, ["// ---- CIR", "// ---- BIR", "// ---- LIR", "// ---- CIR"]);
});

test("an empty view says why", () => {
  assert.match(render(null), /cursor/);
  assert.match(lines().join(), /main\.f .* no instance/);
  assert.match(lines({ ...unit, cir: null, bir: null, lir: null }).join(), /errors/);
});
