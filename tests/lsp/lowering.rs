//! Code lenses, and `chiba/lowering`.

use serde_json::{Value, json};

use crate::client::{Client, range};
use crate::sandbox::{MANIFEST, Sandbox};
use crate::scripted::{enabling, table};

const MAIN: &str = "src/main.chiba";
const PROGRAM: &str = "\
def six(): i64 = 2 * 3
def same[T](x: T): T = x
def even(n: i64): bool = if n == 0 { true } else { odd(n - 1) }
def odd(n: i64): bool = {
    if n == 0 { false } else { even(n - 1) }
}

def main(): i64 = if same(true) { same(six()) } else { 0 }
def unused[T](x: T): T = x
";

#[test]
fn a_lens_leads_to_the_layers_that_emit_prints() {
    let sandbox = Sandbox::package(PROGRAM);
    sandbox.write("chiba.toml", format!("{MANIFEST}{}", table("const-fold", "")));
    let mut client = Client::start(&sandbox);
    client.open(MAIN, &format!("{PROGRAM}def wrong(): i64 = true\n"));
    let lenses = client.request("textDocument/codeLens", client.document(MAIN));
    let arguments = json!([client.uri(MAIN), { "line": 0, "character": 4 }]);
    let command =
        json!({ "title": "rewritten by const-fold", "command": "chiba.showLowering", "arguments": arguments });
    assert_eq!(lenses, json!([{ "range": range([0, 4, 0, 7]), "command": command }]));

    let six = client.request("chiba/lowering", client.at(MAIN, 0, 4));
    let emit = |words: &str| sandbox.chiba(&format!("emit {words} --def main.six"), 0).stdout;
    ["cir", "bir", "lir"].into_iter().for_each(|layer| assert_eq!(six[layer], emit(layer)));
    let ir = emit("cir --after const-fold");
    assert_eq!(six["chain"], json!([{ "plugin": "const-fold", "hook": "before-bir", "outcome": "rewrite", "ir": ir }]));

    let wrong = client.request("chiba/lowering", client.at(MAIN, 9, 5));
    assert_eq!((&wrong["definition"], &wrong["cir"]), (&json!("main.wrong"), &Value::Null));
}

#[test]
fn any_place_in_a_definition_gives_its_scc_or_its_live_instances() {
    let sandbox = Sandbox::package(PROGRAM);
    let mut client = Client::start(&sandbox);
    let mut members = |line, character| {
        let answer = client.request("chiba/lowering", client.at(MAIN, line, character));
        answer["units"].as_array().map(|units| Value::from_iter(units.iter().map(|unit| unit["members"].clone())))
    };
    for (line, character) in [(2, 0), (3, 0), (4, 9), (5, 1)] {
        assert_eq!(members(line, character), Some(json!([["main.even", "main.odd"]])));
    }
    assert_eq!(members(1, 5), Some(json!([["main.same[bool]"], ["main.same[i64]"]])));
    assert_eq!(members(8, 5), Some(json!([])));
    assert_eq!(members(6, 0), None);
}

#[test]
fn a_unit_that_is_taken_over_has_no_later_layers() {
    let sandbox = Sandbox::package(PROGRAM);
    sandbox.add_plugin("tool");
    sandbox.write(
        "chiba.toml",
        format!("{MANIFEST}{}", enabling("tool", "tool", "only = 'main.six', action = 'take-over'")),
    );
    let mut client = Client::start_with(&sandbox, json!({ "initializationOptions": { "trustPlugins": true } }));
    let six = client.request("chiba/lowering", client.at(MAIN, 0, 4));
    assert_eq!(six["chain"], json!([{ "plugin": "tool", "hook": "before-bir", "outcome": "take-over", "ir": null }]));
    assert!(six["cir"].is_string() && six["bir"].is_null() && six["lir"].is_null());
    let lenses = client.request("textDocument/codeLens", client.document(MAIN));
    assert_eq!(lenses[0]["command"]["title"], "taken over by tool");
}
