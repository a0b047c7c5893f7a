// What each tab shows of the selected SCC.

import { button, counted, element, emptyNote, inPortions, mark, quiet } from "./dom.js";
import { OUTCOME_NAMES } from "./data.js";
import { codeView, diffView } from "./code.js";

/** @typedef {import("./data.js").Scc} Scc */
/** @typedef {import("./data.js").Step} Step */
/** @typedef {import("./data.js").Details & {scc: Scc, pick(scc: Scc): void}} Subject */
/** @typedef {{id: string, title: string, count?(subject: Subject): number, show(subject: Subject): Node[]}} Tab */

const STEP_OUTCOMES = { decline: "declined", rewrite: "rewrote", "take-over": "took over", error: "failed" };

/** @type {Tab[]} */
export const TABS = [
  { id: "plugins", title: "Plugins", show: pluginsTab },
  { id: "cir", title: "CIR", show: (it) => layerTab("CIR", it.cir, stepsAt(it, "before-bir")) },
  { id: "bir", title: "BIR", show: (it) => layerTab("BIR", it.bir, stepsAt(it, "before-lir")) },
  { id: "lir", title: "LIR", show: (it) => layerTab("LIR", it.lir, []) },
  { id: "diffs", title: "Diffs", count: (it) => rewritesOf(it).length, show: diffsTab },
  { id: "artifacts", title: "Artifacts", count: (it) => artifactsOf(it).length, show: artifactsTab },
  { id: "timings", title: "Timings", show: timingsTab },
  { id: "calls", title: "Calls", show: callsTab },
];

/**
 * @param {Subject} subject
 * @param {string} hook
 */
export function stepsAt({ chain }, hook) {
  return chain.filter((step) => step.hook === hook);
}

/** @param {Subject} subject */
function rewritesOf({ chain }) {
  return chain.filter((step) => step.outcome === "rewrite");
}

/** @param {Subject} subject */
function artifactsOf({ chain }) {
  return chain.flatMap(({ plugin, artifacts }) => artifacts.map((artifact) => ({ plugin, ...artifact })));
}

/** @param {{hook: ?string, host: ?string}} step */
function whereOf({ hook, host }) {
  return [hook, host && `on the host code of ${host}`].filter(Boolean).join(", ");
}

/**
 * @param {Scc[]} sccs
 * @param {(scc: Scc) => void} pick
 */
export function sccLinks(sccs, pick) {
  return inPortions(element("div", { class: "choices" }), sccs, 100, (scc) =>
    button({ class: "tool", title: OUTCOME_NAMES[scc.outcome] }, () => pick(scc), mark(scc.outcome), scc.name),
  );
}

/** @param {import("./data.js").Diagnostic} diagnostic */
export function diagnosticCard({ severity, code, message, notes, place }) {
  const top = element("div", {}, element("b", {}, `${severity}[${code}]`), place && quiet(place.join(":")));
  const card = element("div", { class: `card ${severity}` }, top, element("p", {}, message));
  return inPortions(card, notes, 20, (note) => element("p", { class: "quiet" }, note));
}

/** @param {Subject} subject */
function pluginsTab({ chain, scc, cir, bir }) {
  const cards = chain.map((step) => {
    const chip = element("span", { class: `chip ${step.outcome}` }, mark(step.outcome), STEP_OUTCOMES[step.outcome]);
    const top = element("div", {}, element("b", {}, step.plugin), quiet(whereOf(step)), chip);
    return element("div", { class: `card step ${step.outcome}` }, top, step.remark && element("p", {}, step.remark));
  });
  const absence = (cir ?? bir) === null ? "An error kept this SCC from being lowered." : "No plugin was given this SCC.";
  const diagnostics = inPortions(element("div", {}), scc.diagnostics, 50, diagnosticCard);
  return [...(cards.length > 0 ? cards : [emptyNote(absence)]), diagnostics];
}

/**
 * Buttons that choose one of several texts.
 * @param {{title: string, text: string}[]} choices
 */
function chooser(choices) {
  const [bar, shown] = [element("div", { class: "choices" }), element("div", {}, codeView(choices[0].text))];
  inPortions(bar, choices, 100, ({ title, text }, index) => {
    const choose = () => {
      for (const other of bar.querySelectorAll("[aria-pressed]")) other.setAttribute("aria-pressed", `${other === made}`);
      shown.replaceChildren(codeView(text));
    };
    const made = button({ class: "tool", "aria-pressed": `${index === 0}` }, choose, title);
    return made;
  });
  return [bar, shown];
}

/**
 * @param {string} layer
 * @param {?string} first
 * @param {Step[]} steps
 */
function layerTab(layer, first, steps) {
  if (first === null) return [emptyNote(`This SCC has no ${layer}.`)];
  const later = steps.flatMap(({ plugin, outcome, ir }) =>
    ir === null ? [] : [{ title: `${outcome === "rewrite" ? "after" : "host code of"} ${plugin}`, text: ir }],
  );
  return later.length > 0 ? chooser([{ title: "as first made", text: first }, ...later]) : [codeView(first)];
}

/** @param {Subject} subject */
function diffsTab(subject) {
  const parts = rewritesOf(subject).flatMap((step) => [
    element("h3", {}, `${step.plugin} `, quiet(whereOf(step))),
    step.diff ? diffView(step.diff) : emptyNote("The text is the same."),
  ]);
  return parts.length > 0 ? parts : [emptyNote("No plugin rewrote this SCC.")];
}

/** @param {Subject} subject */
function artifactsTab(subject) {
  const choices = artifactsOf(subject).map(({ plugin, name, bytes, text }) => {
    return { title: `${plugin}/${name} (${counted(bytes, "byte")})`, text };
  });
  return choices.length > 0 ? chooser(choices) : [emptyNote("No plugin made an artifact for this SCC.")];
}

/** @param {number} nanos */
function timeCell(nanos) {
  const text = nanos < 1e6 ? `${(nanos / 1e3).toFixed(1)} µs` : `${(nanos / 1e6).toFixed(2)} ms`;
  return element("td", { class: "figure" }, text);
}

/** @param {Subject} subject */
function timingsTab({ timings }) {
  if (timings.length === 0) return [emptyNote("No step ran for this SCC.")];
  const times = timings.map(({ nanos, runs }) => nanos / runs);
  const rows = timings.map((timing, index) => {
    const { among, runs } = timing;
    const notes = [whereOf(timing), among > 1 && `its share among ${counted(among, "SCC")}`, runs > 1 && `mean of ${runs}`];
    const bar = element("div", {});
    bar.style.width = `${(100 * times[index]) / Math.max(...times, 1)}%`;
    const name = element("td", {}, `${timing.name} `, quiet(notes.filter(Boolean).join(", ")));
    return element("tr", {}, name, timeCell(times[index]), element("td", { class: "share" }, bar));
  });
  return [element("table", { class: "timings" }, ...rows)];
}

/** @param {Subject} subject */
function callsTab({ scc, pick }) {
  return Object.entries({ Callers: scc.callers, Callees: scc.callees }).flatMap(([title, sccs]) => [
    element("h3", {}, title),
    sccs.length > 0 ? sccLinks(sccs, pick) : emptyNote("None on this page."),
  ]);
}
