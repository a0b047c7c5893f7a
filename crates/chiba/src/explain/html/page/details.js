// The panel of the selected SCC: its way through the plugins, and its source beside the tabs.

import { button, element, emptyNote, inPortions, mark, quiet } from "./dom.js";
import { OUTCOME_NAMES, hasSeveralRoots } from "./data.js";
import { codeView } from "./code.js";
import { TABS, stepsAt } from "./tabs.js";

/** @typedef {import("./tabs.js").Subject} Subject */

const TAB_OF_OUTCOME = { decline: "plugins", rewrite: "diffs", "take-over": "artifacts", error: "plugins" };

/**
 * @param {Subject} subject
 * @param {(tab: string) => void} open Asks for a tab, which `showTab` then shows.
 */
export function detailsView(subject, open) {
  const { scc } = subject;
  const heading = element(
    "div",
    { class: "heading" },
    element("h2", {}, scc.members.join(", ")),
    element("span", { class: `chip ${scc.outcome}` }, mark(scc.outcome), OUTCOME_NAMES[scc.outcome]),
    hasSeveralRoots && quiet(`for ${scc.root}`),
    wayView(subject, open),
  );
  const tabs = TABS.map(({ id, title, count }) => {
    const badge = count && count(subject) > 0 ? element("small", {}, `${count(subject)}`) : null;
    return button({ id: `tab-${id}`, role: "tab", "aria-controls": "panel" }, () => open(id), title, badge);
  });
  const bar = element("div", { class: "bar", role: "tablist" }, ...tabs);
  bar.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: TABS.length - 1, ArrowRight: 1 }[event.key];
    if (!step || event.altKey) return;
    const next = tabs[(tabs.findIndex((tab) => tab === event.target) + step) % tabs.length];
    next.focus();
    next.click();
  });
  const panel = element("div", { id: "panel", class: "scroll", role: "tabpanel", tabindex: "0" });
  /** @param {string} id */
  const showTab = (id) => {
    TABS.forEach((tab, index) => {
      tabs[index].setAttribute("aria-selected", `${tab.id === id}`);
      tabs[index].tabIndex = tab.id === id ? 0 : -1;
      if (tab.id === id) panel.replaceChildren(...tab.show(subject));
    });
    panel.setAttribute("aria-labelledby", `tab-${id}`);
    panel.scrollTop = 0;
  };
  const panes = element("div", { class: "panes" }, sourcePane(subject), element("div", { class: "pane" }, bar, panel));
  return { parts: [heading, panes], showTab };
}

/**
 * @param {Subject} subject
 * @param {(tab: string) => void} open
 */
function wayView(subject, open) {
  /** @param {"cir" | "bir" | "lir"} id */
  const layer = (id) =>
    button({ class: "layer", ...(subject[id] === null && { disabled: "" }) }, () => open(id), id.toUpperCase());
  /** @param {string} hook */
  const plugins = (hook) =>
    stepsAt(subject, hook).map(({ plugin, outcome, remark }) =>
      button({ class: `chip ${outcome}`, title: remark ?? "" }, () => open(TAB_OF_OUTCOME[outcome]), mark(outcome), plugin),
    );
  const stops = [layer("cir"), ...plugins("before-bir"), layer("bir"), ...plugins("before-lir"), layer("lir")];
  return element("div", { class: "way" }, ...stops.flatMap((stop) => [quiet("›"), stop]).slice(1));
}

/** @param {Subject} subject */
function sourcePane({ sources, scc }) {
  const places = scc.diagnostics.flatMap(({ severity, place }) => (severity === "error" && place ? [place] : []));
  const body = element("div", { id: "source", class: "scroll", tabindex: "0", role: "region", "aria-label": "Source" });
  inPortions(body, sources, 20, ({ file, line, text }, index) => {
    const blamed = places.filter((place) => place[0] === file).map((place) => place[1]);
    return element("div", {}, index > 0 && element("h3", {}, quiet(`${file}:${line}`)), codeView(text, line, blamed));
  });
  if (sources.length === 0) body.append(emptyNote("The compiler generated this SCC."));
  const place = sources.length > 0 && quiet(`${sources[0].file}:${sources[0].line}`);
  return element("div", { class: "pane" }, element("div", { class: "bar" }, "Source", place), body);
}
