// The panel while nothing is selected: what each plugin did, and the build's diagnostics.

import { element, emptyNote, figure, inPortions } from "./dom.js";
import { allSccs, outline } from "./data.js";
import { diagnosticCard, sccLinks } from "./tabs.js";

/** @typedef {import("./data.js").Scc} Scc */

const KEY_HELP = { "/": "search", "↑ ↓": "move through the list", "1–8": "choose a tab", Esc: "come back here" };

/** @param {(scc: Scc) => void} pick */
export function overview(pick) {
  const keys = Object.entries(KEY_HELP).flatMap(([key, effect]) => [element("kbd", {}, key), ` ${effect} \u2003`]);
  const heading = element("div", { class: "heading" }, element("b", {}, "Select an SCC"), element("span", { class: "quiet" }, ...keys));
  const panes = Object.entries({ "SCCs that plugins acted on": actions(pick), Diagnostics: diagnostics(pick) }).map(
    ([title, body]) => element("div", { class: "pane" }, element("div", { class: "bar" }, title), body),
  );
  return [heading, element("div", { class: "panes" }, ...panes)];
}

/** @param {(scc: Scc) => void} pick */
function actions(pick) {
  const plugins = [...new Set(allSccs.flatMap((scc) => scc.plugins))].sort();
  const parts = plugins.flatMap((plugin) => {
    const sccs = allSccs.filter((scc) => scc.plugins.includes(plugin));
    return [element("h3", {}, `${plugin}: ${figure(sccs.length)}`), sccLinks(sccs, pick)];
  });
  return element("div", { class: "scroll" }, ...parts, parts.length === 0 && emptyNote("None."));
}

/** @param {(scc: Scc) => void} pick */
function diagnostics(pick) {
  const body = element("div", { id: "diagnostics", class: "scroll" }, outline.diagnostics.length === 0 && emptyNote("None."));
  const errorsFirst = outline.diagnostics.toSorted((a, b) => a.severity.localeCompare(b.severity));
  return inPortions(body, errorsFirst, 50, (diagnostic) => {
    const card = diagnosticCard(diagnostic);
    card.append(sccLinks(diagnostic.sccs.map((id) => allSccs[id]), pick));
    return card;
  });
}
