// Keeps the graph, the list, the details and the URL's fragment on the same SCC.

import { byId, counted, emptyNote, visible } from "./dom.js";
import { allSccs, detailsOf, hasSeveralRoots, outline } from "./data.js";
import { Graph } from "./graph.js";
import { List } from "./list.js";
import { TABS } from "./tabs.js";
import { detailsView } from "./details.js";
import { overview } from "./overview.js";
import { enableSplitter } from "./splitter.js";

/** @typedef {import("./data.js").Scc} Scc */

/** @type {{scc: ?Scc, tab: string, view: ?ReturnType<typeof detailsView>}} */
const current = { scc: null, tab: TABS[0].id, view: null };
const graph = new Graph(pickScc);
const list = new List({ pick: pickScc, pass: passScc, filter: (sccs) => graph.setMatching(sccs) });

/** @param {?Scc} scc */
async function showScc(scc) {
  [current.scc, current.view] = [scc, null];
  graph.select(scc);
  list.select(scc);
  const panel = byId("details");
  if (!scc) return panel.replaceChildren(...overview(pickScc));
  try {
    const details = await detailsOf(scc);
    if (scc !== current.scc) return;
    const hadFocus = panel.contains(document.activeElement);
    current.view = detailsView({ ...details, scc, pick: pickScc }, openTab);
    current.view.showTab(current.tab);
    panel.replaceChildren(...current.view.parts);
    if (hadFocus) byId(`tab-${current.tab}`).focus();
  } catch (error) {
    panel.replaceChildren(emptyNote(`The details of ${scc.name} cannot be read: ${error}`));
  }
}

/** @param {?Scc} scc The browser's Back button undoes this. */
function pickScc(scc) {
  if (scc === current.scc) return;
  showScc(scc);
  writeFragment("pushState");
}

/** @param {Scc} scc */
function passScc(scc) {
  showScc(scc);
  writeFragment("replaceState");
}

/** @param {string} tab */
function openTab(tab) {
  current.tab = tab;
  current.view?.showTab(tab);
  writeFragment("replaceState");
}

/** @param {"pushState" | "replaceState"} change */
function writeFragment(change) {
  const { scc, tab } = current;
  const fields = new URLSearchParams(scc ? { ...(hasSeveralRoots && { root: scc.root }), scc: scc.name, tab } : {});
  history[change](null, "", `#${fields}`);
}

function readFragment() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const [name, root] = [fields.get("scc"), fields.get("root")];
  current.tab = (TABS.find((tab) => tab.id === fields.get("tab")) ?? TABS[0]).id;
  showScc(allSccs.find((scc) => name !== null && scc.members.includes(name) && (root ?? scc.root) === scc.root) ?? null);
}

/** @param {KeyboardEvent} event */
function pressShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  const tab = TABS[Number(event.key) - 1];
  if (event.target === search) {
    if (event.key === "Escape" && search.value === "") byId("list").focus();
  } else if (event.key === "/") {
    event.preventDefault();
    search.focus();
    search.select();
  } else if (event.key === "Escape") {
    pickScc(null);
  } else if (tab) {
    openTab(tab.id);
  }
}

/** @param {boolean} [isDark] By default, the other theme. */
function setTheme(isDark) {
  document.documentElement.classList.toggle("dark", isDark);
  graph.redraw();
}

const errorCount = outline.diagnostics.filter((diagnostic) => diagnostic.severity === "error").length;
const buildFacts = [outline.target, outline.profile, errorCount > 0 && `failed with ${counted(errorCount, "error")}`];
document.title = visible(`${outline.title} – chiba explain`);
byId("title").textContent = visible(outline.title);
byId("build").textContent = visible(buildFacts.filter(Boolean).join(" · "));

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
byId("theme").addEventListener("click", () => setTheme());
setTheme(prefersDark.matches);
enableSplitter();
addEventListener("keydown", pressShortcut);
addEventListener("hashchange", readFragment);
readFragment();
