// The search, the legend, and the list of what passes both. Only the rows in view are in the document.

import { button, byId, counted, element, figure, mark, quiet } from "./dom.js";
import { OUTCOMES, OUTCOME_NAMES, allSccs, hasSeveralRoots } from "./data.js";

/** @typedef {import("./data.js").Scc} Scc */

/** As in frame.css. */
const ROW_HEIGHT = 26;

export class List {
  #search = /** @type {HTMLInputElement} */ (byId("search"));
  #box = byId("list");
  #outcomes = new Set(OUTCOMES);
  #matching = allSccs;
  /** @type {?Scc} */
  #selected = null;
  #listener;

  /** @param {{pick(scc: Scc): void, pass(scc: Scc): void, filter(sccs: Scc[]): void}} listener `pass` is for arrow keys. */
  constructor(listener) {
    this.#listener = listener;
    this.#search.addEventListener("input", () => this.#filter());
    for (const it of [this.#search, this.#box]) it.addEventListener("keydown", (event) => this.#press(event));
    this.#box.addEventListener("scroll", () => this.#showRows());
    new ResizeObserver(() => this.#showRows()).observe(this.#box);
    byId("legend").append(...OUTCOMES.map((outcome) => this.#legendEntry(outcome)));
    this.#filter();
  }

  /** @param {?Scc} scc */
  select(scc) {
    this.#selected = scc;
    const top = scc ? this.#matching.indexOf(scc) * ROW_HEIGHT : -1;
    const lowest = top + ROW_HEIGHT - this.#box.clientHeight;
    if (top >= 0) this.#box.scrollTop = Math.min(Math.max(this.#box.scrollTop, lowest), top);
    this.#showRows();
  }

  /** @param {import("./data.js").Outcome} outcome A click shows it alone, and further clicks add or drop others. */
  #legendEntry(outcome) {
    const toggle = () => {
      if (this.#outcomes.size === OUTCOMES.length) this.#outcomes.clear();
      if (!this.#outcomes.delete(outcome)) this.#outcomes.add(outcome);
      if (this.#outcomes.size === 0) this.#outcomes = new Set(OUTCOMES);
      this.#filter();
    };
    const count = element("b", {}, figure(allSccs.filter((scc) => scc.outcome === outcome).length));
    return button({ class: `chip ${outcome}` }, toggle, mark(outcome), `${OUTCOME_NAMES[outcome]} `, count);
  }

  #filter() {
    const terms = this.#search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = allSccs.filter((scc) => this.#outcomes.has(scc.outcome) && terms.every((it) => scc.words.includes(it)));
    const query = this.#search.value.trim();
    const exact = new Set(found.filter((scc) => scc.members.some((it) => it === query || it.endsWith(`.${query}`))));
    this.#matching = [...exact, ...found.filter((scc) => !exact.has(scc))];
    OUTCOMES.forEach((it, index) => byId("legend").children[index].setAttribute("aria-pressed", `${this.#outcomes.has(it)}`));
    const total = counted(allSccs.length, "SCC");
    byId("count").textContent = found.length === allSccs.length ? total : `${figure(found.length)} of ${total}`;
    byId("rows").style.height = `${found.length * ROW_HEIGHT}px`;
    this.#box.scrollTop = 0;
    this.#showRows();
    this.#listener.filter(found);
  }

  #showRows() {
    const first = Math.max(Math.floor(this.#box.scrollTop / ROW_HEIGHT) - 5, 0);
    const shown = this.#matching.slice(first, first + Math.ceil(this.#box.clientHeight / ROW_HEIGHT) + 10);
    byId("rows").replaceChildren(...shown.map((scc, index) => this.#row(scc, first + index)));
    const active = shown.find((scc) => scc === this.#selected);
    for (const it of [this.#search, this.#box]) it.setAttribute("aria-activedescendant", active ? `row-${active.id}` : "");
  }

  /**
   * @param {Scc} scc
   * @param {number} index
   */
  #row(scc, index) {
    const attributes = {
      id: `row-${scc.id}`,
      class: "row",
      role: "option",
      title: `${scc.name}: ${OUTCOME_NAMES[scc.outcome]}`,
      "aria-selected": `${scc === this.#selected}`,
      "aria-posinset": `${index + 1}`,
      "aria-setsize": `${this.#matching.length}`,
    };
    const aside = [scc.members.length > 1 && `+${scc.members.length - 1}`, hasSeveralRoots && scc.root].filter(Boolean);
    const name = element("span", { class: "name" }, scc.name);
    const row = element("div", attributes, mark(scc.outcome), name, aside.length > 0 && quiet(aside.join(" ")));
    row.style.top = `${index * ROW_HEIGHT}px`;
    row.addEventListener("click", () => this.#listener.pick(scc));
    return row;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const at = this.#selected ? this.#matching.indexOf(this.#selected) : -1;
    const page = Math.floor(this.#box.clientHeight / ROW_HEIGHT);
    /** @type {Record<string, number | undefined>} */
    const targets = { ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + page, PageUp: at - page, Enter: at };
    if (event.target === this.#box) Object.assign(targets, { Home: 0, End: Infinity });
    const target = targets[event.key];
    if (target === undefined || event.isComposing || this.#matching.length === 0) return;
    event.preventDefault();
    this.#listener.pass(this.#matching[Math.min(Math.max(target, 0), this.#matching.length - 1)]);
    if (event.key === "Enter") this.#box.focus();
  }
}
