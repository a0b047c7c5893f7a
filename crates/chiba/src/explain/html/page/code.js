// Shows source, IR, artifacts and diffs, with one rough colouring for all.

import { element, inPortions } from "./dom.js";

const LINES_AT_ONCE = 500;
/** Characters of a line that are coloured. The rest is one text node. */
const COLOURED_LENGTH = 1000;
const KEYWORDS =
  "def fn let if then else match for loop break continue return resetn? shift type data as unsafe extern private " +
  "public local static import call tail_call apply closure jump branch switch trap unreachable func module Op[A-Z]\\w*";
const TOKEN_PATTERNS = {
  comment: /\/\/.*|;;.*|^;.*/,
  string: /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'/,
  attribute: /#!?\[[^\]]*\]/,
  value: /[%$]\w+|\bb\d+\b/,
  keyword: new RegExp(`(?<![\\w.])(?:${KEYWORDS.replaceAll(" ", "|")})\\b`),
  type: /\b(?:[iu](?:8|16|32|64|size)|f32|f64|bool|rune|c?str|object|ptr|[A-Z]\w*)\b/,
  number: /\b(?:\d\w*(?:\.\d\w*)?|true|false)\b/,
};
const TOKEN_KINDS = Object.keys(TOKEN_PATTERNS);
const TOKEN = new RegExp(Object.values(TOKEN_PATTERNS).map((it) => `(${it.source})`).join("|"), "g");

/** @param {string} text */
function coloured(text) {
  /** @type {(Node | string)[]} */
  const parts = [];
  let end = 0;
  for (const match of text.slice(0, COLOURED_LENGTH).matchAll(TOKEN)) {
    const kind = TOKEN_KINDS[match.slice(1).findIndex(Boolean)];
    parts.push(text.slice(end, match.index), element("span", { class: `t-${kind}` }, match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}

/** @param {string} text */
function linesOf(text) {
  return text.replace(/\r?\n?$/, "").split(/\r?\n/);
}

/**
 * @param {string} text
 * @param {number} first The number of its first line.
 * @param {number[]} blamed The numbers of the lines that have errors.
 */
export function codeView(text, first = 1, blamed = []) {
  return inPortions(element("div", { class: "code" }), linesOf(text), LINES_AT_ONCE, (line, index) => {
    const kind = blamed.includes(first + index) ? "line blamed" : "line";
    return element("div", { class: kind, "data-gutter": String(first + index) }, ...coloured(line));
  });
}

/** @param {string} hunks In the unified format. */
export function diffView(hunks) {
  const lines = linesOf(hunks).filter((line) => !line.startsWith("\\"));
  const partners = replacedLines(lines);
  return inPortions(element("div", { class: "code" }), lines, LINES_AT_ONCE, (line, index) => {
    if (line.startsWith("@")) return element("div", { class: "line hunk" }, line);
    const kind = { "+": "line added", "-": "line removed" }[line[0]] ?? "line";
    const partner = partners.get(index);
    const parts = partner ? withChangeMarked(line.slice(1), partner.slice(1)) : coloured(line.slice(1));
    return element("div", { class: kind, "data-gutter": line.slice(0, 1) }, ...parts);
  });
}

/**
 * Where some lines gave way to as many others, the counterpart of each.
 * @param {string[]} lines
 */
function replacedLines(lines) {
  /** @type {Map<number, string>} */
  const partners = new Map();
  const signs = lines.map((line) => line[0] ?? " ").join("");
  for (const { index, 1: removed, 2: added } of signs.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let old = index; old < index + removed.length; old++) {
      partners.set(old, lines[old + removed.length]).set(old + removed.length, lines[old]);
    }
  }
  return partners;
}

/**
 * @param {string} line
 * @param {string} other
 */
function withChangeMarked(line, other) {
  const [words, others] = [line, other].map((text) => text.match(/[\w%]+|[^]/gu) ?? []);
  const most = Math.min(words.length, others.length);
  let [start, kept] = [0, 0];
  while (start < most && words[start] === others[start]) start++;
  while (start + kept < most && words.at(-1 - kept) === others.at(-1 - kept)) kept++;
  const end = words.length - kept;
  const [before, changed, after] = [[0, start], [start, end], [end]].map((it) => coloured(words.slice(...it).join("")));
  return [...before, element("mark", {}, ...changed), ...after];
}
