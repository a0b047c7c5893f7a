// The answer to `chiba/lowering`, and its text in the view.

export interface Lowering {
  definition: string;
  units: Unit[];
}

export interface Unit {
  members: string[];
  chain: Outcome[];
  cir: string | null;
  bir: string | null;
  lir: string | null;
}

export interface Outcome {
  plugin: string;
  hook: "before-bir" | "before-lir";
  outcome: "decline" | "rewrite" | "take-over" | "error";
  ir: string | null;
}

const VERBS = { decline: "declined", rewrite: "rewrote it", "take-over": "took it over", error: "failed" };

export function note(text: string): string {
  return `${text.replace(/^/gm, "// ")}\n`;
}

export function render(lowering: Lowering | null): string {
  if (lowering === null) return note("Put the cursor in a function or a static.");
  if (lowering.units.length === 0) return note(`${lowering.definition} is not lowered: no instance of it is in use.`);
  return lowering.units.flatMap(sections).join("\n");
}

/** In the order of the build, so that each plugin stands between what it got and what came of it. */
function sections({ members, chain, cir, bir, lir }: Unit): string[] {
  const title = note(`======== ${members.join(", ")}`);
  if (cir === null) return [title, note("It is not lowered while it has errors.")];
  const layer = (name: string, ir: string | null) => (ir === null ? [] : [section(name, ir)]);
  const plugins = (hook: Outcome["hook"]) =>
    chain.filter((call) => call.hook === hook).map((call) => section(`${call.plugin} ${VERBS[call.outcome]}`, call.ir));
  return [
    title,
    ...layer("CIR", cir),
    ...plugins("before-bir"),
    ...layer("BIR", bir),
    ...plugins("before-lir"),
    ...layer("LIR", lir),
  ];
}

function section(heading: string, ir: string | null): string {
  return note(`---- ${heading}`) + (ir === null ? "" : `${ir.trimEnd()}\n`);
}
