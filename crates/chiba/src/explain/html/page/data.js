// Reads what the compiler wrote into the page. The types follow outline.rs, journey.rs and timings.rs.

import { byId, visible } from "./dom.js";

/** @typedef {"decline" | "rewrite" | "take-over" | "error"} Outcome */
/** @typedef {{root: string, members: string[], file: ?string, outcome: Outcome, plugins: string[], callees: number[]}} RawScc */
/** @typedef {{severity: string, code: string, message: string, notes: string[], place: ?[string, number], sccs: number[]}} Diagnostic */
/** @typedef {{title: string, target: string, profile: string, sccs: RawScc[], diagnostics: Diagnostic[]}} Outline */
/** @typedef {{file: string, line: number, text: string}} Source */
/** @typedef {{name: string, bytes: number, text: string}} Artifact */
/** @typedef {{plugin: string, hook: string, host: ?string, outcome: Outcome, remark: ?string, ir: ?string, diff: ?string, artifacts: Artifact[]}} Step */
/** @typedef {{name: string, hook: ?string, host: ?string, nanos: number, runs: number, among: number}} Timing */
/** @typedef {{sources: Source[], chain: Step[], cir: ?string, bir: ?string, lir: ?string, timings: Timing[]}} Details */

/**
 * @typedef {object} Scc
 * @property {number} id
 * @property {string} name Its first member.
 * @property {string} root
 * @property {string[]} members
 * @property {string} group Its file, and its root if there are several.
 * @property {Outcome} outcome
 * @property {string[]} plugins
 * @property {Scc[]} callees
 * @property {Scc[]} callers
 * @property {Diagnostic[]} diagnostics
 * @property {string} words What a search looks through.
 */

/** @type {Record<Outcome, string>} */
export const OUTCOME_NAMES = { decline: "untouched", rewrite: "rewritten", "take-over": "taken over", error: "error" };
export const OUTCOMES = /** @type {Outcome[]} */ (Object.keys(OUTCOME_NAMES));

/** @type {Outline} */
export const outline = JSON.parse(byId("outline").textContent ?? "");
export const hasSeveralRoots = new Set(outline.sccs.map((scc) => scc.root)).size > 1;

/** @type {Scc[]} */
export const allSccs = outline.sccs.map(({ root, members, file, outcome, plugins }, id) => {
  const group = `${hasSeveralRoots ? `${root}: ` : ""}${file ?? "generated"}`;
  const words = visible([...members, group, ...plugins].join(" ")).toLowerCase();
  return { id, name: members[0], root, members, group, outcome, plugins, callees: [], callers: [], diagnostics: [], words };
});
for (const scc of allSccs) {
  scc.callees = outline.sccs[scc.id].callees.map((id) => allSccs[id]);
  for (const callee of scc.callees) callee.callers.push(scc);
}
for (const diagnostic of outline.diagnostics) {
  for (const id of diagnostic.sccs) allSccs[id].diagnostics.push(diagnostic);
}

/** @type {{index: number, details: Promise<Details[]>} | null} */
let lastBatch = null;

/** @param {Scc} scc */
export async function detailsOf(scc) {
  const batches = byId("batches");
  const size = Number(batches.dataset.size);
  const index = Math.floor(scc.id / size);
  if (lastBatch?.index !== index) lastBatch = { index, details: readBatch(batches.children[index]) };
  return (await lastBatch.details)[scc.id % size];
}

/**
 * @param {Element} script
 * @returns {Promise<Details[]>}
 */
async function readBatch(script) {
  const text = script.textContent ?? "";
  if (script.getAttribute("type") === "application/json") return JSON.parse(text);
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}
