import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import * as oniguruma from "vscode-oniguruma";
import * as textmate from "vscode-textmate";

const registry = new textmate.Registry({
  onigLib: oniguruma.loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"))).then(() => oniguruma),
  loadGrammar: async (scope) => JSON.parse(readFileSync(`syntaxes/${scope.slice("source.".length)}.tmLanguage.json`, "utf8")),
});

/** Each token with its innermost scope, and how many strings and comments are left open. */
async function scan(text: string, language = "chiba") {
  const grammar = await registry.loadGrammar(`source.${language}`);
  assert(grammar);
  const tokens: { text: string; scope: string }[] = [];
  let stack = textmate.INITIAL;
  for (const line of text.split(/\r?\n/)) {
    const scanned = grammar.tokenizeLine(line, stack);
    for (const { startIndex, endIndex, scopes } of scanned.tokens) {
      tokens.push({ text: line.slice(startIndex, endIndex), scope: scopes.at(-1) ?? "" });
    }
    stack = scanned.ruleStack;
  }
  return { tokens, open: stack.depth - 1 };
}

/** In `marked`, « and » stand around all the text that has `scope`. */
function check(scope: string, marked: string, language?: string) {
  test(`${scope}: ${JSON.stringify(marked)}`, async () => {
    const { tokens, open } = await scan(marked.replace(/[«»]/g, ""), language);
    const found = tokens.map((token) => (token.scope.startsWith(`${scope}.`) ? `«${token.text}»` : token.text));
    assert.equal(found.join("").replaceAll("»«", ""), marked.replaceAll("\n", ""));
    assert.equal(open, 0);
  });
}

check("comment", 'a «/* b /* c */\n"d */» e «// f»');
check("comment.line.documentation", "«/// a»\n//// b");
check("keyword.control", "«if» «else» «match» «for» «break» «continue» «return» «reset» «resetn» «shift»");
check("keyword.control", "iffy if测试 café_if _🥲if if🥲 a.if { match: 1 }");
check("keyword.other", "«namespace» a.b { «use» c.* } «asm» x «as» u8 «via» y");
check("storage.type", "«def» f() = { «let» x = { type: a.data } } «type» A «data» B «union» C «interface» D");
check("storage.modifier", "«private» «public» «unsafe» «extern» «dyn»");
check("storage.modifier", "type A «!send» = (f: (B) => C «send», k: «cont1» (A) -> R, «contN» () => R)");
check("storage.modifier", "let send = !send(cont1(1)); if !send { a.send(contN) }");
check("constant.language", "«true» «false» trueish");
check("variable.language", "«self» «_» _a selfish");
check("entity.name.type", "type «point» = {} def «Box»[Ptr[T]].map(self) = Other");
check("entity.name.function", "def «测试»[T](x: T) = «f»(x).«type»(y.z)\ndef LIMIT = 1");
check("entity.other.attribute-name", "#![«Metal»] #[«a::b»(c = [1])] d");
check("constant.numeric.integer", "«1_000» «0xFFu8» «0o17» «0b1_0» «99usize» x[«0»..«4»] a._1 b2 «1».max()");
check("constant.numeric.float", "«1.25» «10.5» «6.02e23» «1e-7» «3.14f32» «2f64» 0..4 0x1e5");
check("invalid", '«0b2» «12abc» "«\\q»"');
check("string.quoted.rune", "«'a'» «'你'» «'🥲'» «'\"'» b");
check("constant.character.escape", String.raw`'«\'»' "«\n\r\t\0\\\"\$\x41\u{1F600}»" c"«\n»" r"\n" sqlr#"\n"#`);
check("constant.language.atom", "f(«:ok», { x: «:type» }); for «:outer» { let x:i64 = (y):i64 => z }; a :=b");
check("string", '«"a\n// b"» c «##"d"#e"##» f r«"\\"» g sql«"h"»');
check("string", '«"a»${f({ x: «"b»${c}«"» })}«d"» e');
check("string", 'c«"${a}"» r«"${a}"» «"$a {b}"»');
check("storage.type.string", '«c»"" «sql»"" «sqlr»#""# return""');
check("keyword.operator", "a«.*» «:=» b «|>» c«..»d «=>» «->» «<<» «>=» «!=» «&&» «||» «^» «%» «@» «-»e");

check("variable", 'fn main.f(«%0»: i64) = call main.g("%1", «%2»)', "chiba-ir");
check("entity.name", "«b0»: branch %2, «b1»(%1) closure «`main.f#0`»", "chiba-ir");

test("no program that the compiler accepts has an invalid or endless token", async () => {
  const programs = ["../../examples", "../../tests/run", "../../crates/chiba-sema/prelude"].flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".chiba"))
      .map((name) => `${folder}/${name}`),
  );
  assert(programs.length > 0);
  for (const program of programs) {
    const { tokens, open } = await scan(readFileSync(program, "utf8"));
    assert.deepEqual([open, tokens.filter(({ scope }) => scope.startsWith("invalid"))], [0, []], program);
  }
});
