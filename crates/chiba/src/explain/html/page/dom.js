// Makes elements. Data enters the page only as text nodes and attribute values, never as markup.

/** @typedef {Node | string | null | false} Child */

/** Controls other than tab and newline, separators, and marks that would reorder the text around them. */
const UNSEEN = /[^\P{Cc}\t\n]|[\u2028-\u202e\u2066-\u2069]/gu;

/** @param {string} text */
export function visible(text) {
  return text.replace(UNSEEN, (character) => `\\u{${character.charCodeAt(0).toString(16)}}`);
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, visible(value));
  for (const child of children) if (child) made.append(typeof child === "string" ? visible(child) : child);
  return made;
}

/**
 * @param {Record<string, string>} attributes
 * @param {(event: MouseEvent) => void} action
 * @param {Child[]} children
 */
export function button(attributes, action, ...children) {
  const made = element("button", attributes, ...children);
  made.addEventListener("click", action);
  return made;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} text */
export function quiet(text) {
  return element("span", { class: "quiet" }, text);
}

/** @param {string} text */
export function emptyNote(text) {
  return element("p", { class: "empty" }, text);
}

/** @param {string} outcome */
export function mark(outcome) {
  return element("span", { class: `mark ${outcome}` });
}

/** @param {number} count */
export function figure(count) {
  return count.toLocaleString("en");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Fills `parent` a portion at a time, with a button for the next.
 * @template T
 * @param {HTMLElement} parent
 * @param {T[]} items
 * @param {number} portion
 * @param {(item: T, index: number) => Node} show
 */
export function inPortions(parent, items, portion, show, from = 0) {
  const end = Math.min(from + portion, items.length);
  for (let index = from; index < end; index++) parent.append(show(items[index], index));
  if (end < items.length) {
    const showNext = () => {
      more.remove();
      inPortions(parent, items, portion, show, end);
    };
    const more = button({ class: "tool more" }, showNext, `Show more (${figure(items.length - end)} left)`);
    parent.append(more);
  }
  return parent;
}
