//! `chiba explain` as text.

use serde_json::{Value, json};

use crate::sandbox::{MANIFEST, Sandbox, assert_has};
use crate::scripted;

const PLUGINS: &str = "[[chiba.plugins.before-bir]]\nname = 'const-fold'\n\
    [[chiba.plugins.before-bir]]\nname = 'gpu-kernel'\n\
    [[chiba.plugins.before-lir]]\nname = 'wasm'\n\
    [[chiba.plugins.before-lir]]\nname = 'simplify-cfg'\nwhen = { profile = 'release' }\n";
const SOURCE: &str = "#[mp(gpu)]\ndef squares(n: usize): Array[usize] = Array.tabulate(n) {|i| i * i }\n\
    def three(): i64 = 1 + 2\ndef alone(): i64 = 0\ndef main(): i64 = three()\n";

fn package() -> Sandbox {
    Sandbox::new(&[("chiba.toml", &format!("{MANIFEST}{PLUGINS}")), ("src/main.chiba", SOURCE)])
}

fn chain_of(messages: &[Value], member: &str) -> Value {
    messages.iter().find(|it| it["kind"] == "scc" && it["scc"][0] == member).unwrap()["chain"].clone()
}

#[test]
fn the_table_has_each_outcome_with_its_reason_also_from_the_cache() {
    let sandbox = package();
    let expected = "\
SCC                      Hook        Plugin      Outcome    Detail
main.squares             before-bir  const-fold  decline    nothing folds
                                     gpu-kernel  take-over  main.squares.spv
main.squares@gpu-kernel  before-lir  wasm        decline    the target is not WASM
note: simplify-cfg is left out of this build; it runs at before-lir when profile = \"release\"
";
    assert_eq!(sandbox.chiba("explain --def main.squares", 0).stdout, expected);
    assert_eq!(sandbox.chiba("explain --def main.squares", 0).stdout, expected);
    let messages = sandbox.json("explain", 0);
    assert_eq!(messages.last().unwrap()["executed"]["plugin"], 0);
    let decline = json!({ "hook": "before-bir", "plugin": "gpu-kernel", "outcome": "decline",
        "host_code_of": null, "reason": "it is not marked `#[mp(gpu)]`", "artifacts": [] });
    assert_eq!(chain_of(&messages, "main.three")[1], decline);
}

#[test]
fn each_rewrite_has_a_diff_from_the_one_before() {
    let sandbox = package();
    sandbox.add_plugin("later");
    let later = scripted::enabling("later", "later", &scripted::replacing("main.three", 3, 4));
    sandbox.write("chiba.toml", format!("{MANIFEST}{PLUGINS}{later}"));
    let chain = chain_of(&sandbox.json("explain --diff --def main.three", 0), "main.three");
    let change =
        |old: &str, new: &str| format!("@@ -1 +1 @@\n-fn main.three(): i64 = {old}\n+fn main.three(): i64 = {new}\n");
    assert_eq!([&chain[0]["diff"], &chain[2]["diff"]], [&change("(1i64 + 2i64)", "3i64"), &change("3i64", "4i64")]);
    let shown = sandbox.chiba("explain --diff --def main.three --color always", 0).stdout;
    assert_has(&shown, &["+++ rewritten by later\n", "\x1b[32m+fn main.three(): i64 = 4i64\x1b[0m\n"]);
}

#[test]
fn a_failed_build_is_explained_as_far_as_it_got() {
    let sandbox = package();
    sandbox.write("src/main.chiba", SOURCE.replace("i * i", "\"${i}\".len()").replace("= 0", "= true"));
    let messages = sandbox.json("explain", 1);
    assert_eq!(chain_of(&messages, "main.squares")[1]["outcome"], "error");
    assert_eq!(chain_of(&messages, "main.alone"), json!([]));
    assert_eq!(chain_of(&messages, "main.three")[0]["outcome"], "rewrite");

    sandbox.write("chiba.toml", "[package");
    assert_eq!(sandbox.chiba("explain --dot", 1).stdout, "");
}

#[test]
fn an_unknown_definition_is_an_error() {
    package().error("explain --def main.missing", "unknown-definition");
}

#[test]
fn the_graph_of_a_definition_has_its_callers_and_callees() {
    let expected = r##"digraph sccs {
  rankdir=LR;
  node [shape=box, style="rounded,filled"];
  r0n0 [label="main.three\nconst-fold: rewrite", fillcolor="#a8d5f5"];
  r0n1 [label="main.main", fillcolor="#eeeeee"];
  r0n1 -> r0n0;
}
"##;
    let sandbox = package();
    assert_eq!(sandbox.chiba("explain --dot --def main.three", 0).stdout, expected);
    assert_has(&sandbox.chiba("explain --dot", 0).stdout, &["main.alone", "main.squares\\ngpu-kernel: take-over"]);
}

#[test]
fn a_reason_stays_text_on_its_own_row() {
    let sandbox = package();
    sandbox.add_plugin("odd");
    sandbox.write("odd/plugin.py", scripted::SCRIPT.replace("not mine", r"one\ntwo\x1b[2J"));
    sandbox.write("chiba.toml", format!("{MANIFEST}{}", scripted::enabling("odd", "odd", "action = 'remark'")));
    assert_has(&sandbox.chiba("explain --def main.alone", 0).stdout, &["decline  one\\ntwo\\u{1b}[2J\n"]);
}

#[test]
fn an_scc_with_a_type_error_is_marked() {
    let sandbox = Sandbox::package("def bad(): i64 = true\n");
    assert_has(&sandbox.chiba("explain", 1).stdout, &["an error kept it from being lowered"]);
    assert_has(&sandbox.chiba("explain --dot", 1).stdout, &["label=\"main.bad\", fillcolor=\"#f4a6a0\""]);
}
