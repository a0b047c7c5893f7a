//! Hover, definitions, references, rename, symbols, hints and tokens, as the protocol has them.

use serde_json::{Value, json};

use crate::client::{Client, range};
use crate::sandbox::{MANIFEST, Sandbox, assert_has};

const MAIN: &str = "src/main.chiba";
const UTIL: &str = "src/util.chiba";
const LIBRARY: &str = "namespace util\n/// The least.\ndef one() = 1\ntype P = { x: i64 }\n";
const USER: &str = "use util.one\r\ndef main() = { /* 🥲 */ let n = one(); max(n, 2) }\r\n";

fn package() -> Sandbox {
    Sandbox::new(&[("chiba.toml", MANIFEST), (MAIN, USER), (UTIL, LIBRARY)])
}

fn with(mut params: Value, key: &str, value: Value) -> Value {
    params[key] = value;
    params
}

fn refusal(client: &mut Client<'_>, method: &str, params: Value) -> String {
    let id = client.ask(method, params);
    client.response(id)["error"]["message"].as_str().unwrap().into()
}

#[test]
fn a_name_after_an_emoji_is_described_defined_and_found() {
    let sandbox = package();
    let mut client = Client::start(&sandbox);
    client.open_saved(MAIN);
    let (place, call) = (client.at(MAIN, 1, 33), range([1, 32, 1, 35]));
    let hover = client.request("textDocument/hover", place.clone());
    assert_has(hover["contents"]["value"].as_str().unwrap(), &["```chiba\ndef one(): i64\n```", "The least."]);
    assert_eq!(hover["range"], call);

    let defined = json!({ "uri": client.uri(UTIL), "range": range([2, 4, 2, 7]) });
    assert_eq!(client.request("textDocument/definition", place.clone()), json!([defined]));
    for (declaration, count) in [(true, 3), (false, 2)] {
        let params = with(place.clone(), "context", json!({ "includeDeclaration": declaration }));
        assert_eq!(client.request("textDocument/references", params).as_array().unwrap().len(), count);
    }
    assert_eq!(client.request("textDocument/documentHighlight", place)[1], json!({ "range": call, "kind": 2 }));
}

#[test]
fn the_prelude_can_be_read_and_not_renamed() {
    let sandbox = package();
    let mut client = Client::start(&sandbox);
    let place = client.at(MAIN, 1, 40);
    let found = client.request("textDocument/definition", place.clone())[0].clone();
    let inside = json!({ "textDocument": { "uri": found["uri"] }, "position": found["range"]["start"] });
    let hover = client.request("textDocument/hover", inside);
    assert_has(hover["contents"]["value"].as_str().unwrap(), &["def max["]);
    assert_has(&refusal(&mut client, "textDocument/prepareRename", place), &["`max` belongs to the prelude"]);
}

#[test]
fn rename_edits_every_file_or_says_why_not() {
    let sandbox = package();
    let mut client = Client::start(&sandbox);
    let place = client.at(MAIN, 1, 33);
    assert_eq!(client.request("textDocument/prepareRename", place.clone()), range([1, 32, 1, 35]));
    let changes = &client.request("textDocument/rename", with(place.clone(), "newName", json!("unit")))["changes"];
    let edit = |place| json!({ "range": range(place), "newText": "unit" });
    assert_eq!(changes[client.uri(MAIN)], json!([edit([0, 9, 0, 12]), edit([1, 32, 1, 35])]));
    assert_eq!(changes[client.uri(UTIL)], json!([edit([2, 4, 2, 7])]));
    let refused = refusal(&mut client, "textDocument/rename", with(place, "newName", json!("main")));
    assert_has(&refused, &["`main` is already in scope", "main.chiba:1"]);
}

#[test]
fn rename_reaches_each_member_of_a_workspace_and_no_other_package() {
    let manifest = |name: &str, needs: &str| format!("[package]\nname = \"{name}\"\n[dependencies]\n{needs}\n");
    let needs = "util = { path = \"../util\" }\nfar = { path = \"../../far\" }";
    let user = "def main() = util.one() + far.two()\n";
    let sandbox = Sandbox::new(&[
        ("all/chiba.toml", "[workspace]\nmembers = [\"a\", \"b\", \"util\"]\n"),
        ("all/a/chiba.toml", &manifest("a", needs)),
        ("all/a/src/main.chiba", user),
        ("all/b/chiba.toml", &manifest("b", needs)),
        ("all/b/src/main.chiba", user),
        ("all/util/chiba.toml", &manifest("util", "")),
        ("all/util/src/util.chiba", LIBRARY),
        ("far/chiba.toml", &manifest("far", "")),
        ("far/src/far.chiba", "namespace far\ndef two() = 2\n"),
    ]);
    let folder = format!("file://{}", sandbox.path("all").display());
    let mut client = Client::start_with(&sandbox, json!({ "rootUri": folder }));
    let params = |column| with(client.at("all/a/src/main.chiba", 0, column), "newName", json!("other"));
    let (own, foreign) = (params(19), params(31));
    let changes = client.request("textDocument/rename", own)["changes"].as_object().unwrap().clone();
    assert_eq!(changes.values().map(|edits| edits.as_array().unwrap().len()).collect::<Vec<_>>(), [1, 1, 1]);
    assert_has(&refusal(&mut client, "textDocument/rename", foreign), &["the dependency `far`"]);
}

#[test]
fn symbols_are_nested_for_a_client_that_can_show_them_so() {
    let sandbox = package();
    let nesting = json!({ "textDocument": { "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } } });
    let mut client = Client::start_with(&sandbox, json!({ "capabilities": nesting }));
    let field = &client.request("textDocument/documentSymbol", client.document(UTIL))[2]["children"][0];
    assert_eq!((&field["name"], &field["selectionRange"]), (&json!("x"), &range([3, 11, 3, 12])));
    let best = &client.request("workspace/symbol", json!({ "query": "one" }))[0];
    assert_eq!((&best["name"], &best["location"]["uri"]), (&json!("one"), &json!(client.uri(UTIL))));

    let mut client = Client::start(&sandbox);
    let field = &client.request("textDocument/documentSymbol", client.document(UTIL))[3];
    assert_eq!((&field["name"], &field["containerName"]), (&json!("x"), &json!("P")));
}

#[test]
fn hints_and_tokens_count_in_the_clients_units() {
    let sandbox = package();
    let mut client = Client::start(&sandbox);
    let part = with(client.document(MAIN), "range", range([1, 15, 1, 30]));
    let hint = json!({ "position": { "line": 1, "character": 29 }, "label": ": i64", "kind": 1 });
    assert_eq!(client.request("textDocument/inlayHint", part.clone()), json!([hint]));

    let legend = client.introduction["capabilities"]["semanticTokensProvider"]["legend"]["tokenTypes"].clone();
    let ty = |name: &str| legend.as_array().unwrap().iter().position(|it| it == name).unwrap();
    let expected = json!([1, 15, 8, ty("comment"), 0, 0, 9, 3, ty("keyword"), 0, 0, 4, 1, ty("variable"), 1]);
    assert_eq!(client.request("textDocument/semanticTokens/range", part)["data"], expected);
    let all = client.request("textDocument/semanticTokens/full", client.document(MAIN));
    assert_eq!(all["data"].as_array().unwrap()[5..10], json!([0, 4, 4, ty("namespace"), 0]).as_array().unwrap()[..]);
}

#[test]
fn a_rename_right_behind_an_edit_reaches_those_who_have_only_now_come_to_use_the_field() {
    let record = "type P = { width: i64 }\ndef make(): P = P { width: 1 }\n";
    let ballast = format!("namespace ballast\n{}", "// This line only makes the program large.\n".repeat(1000));
    let sandbox = Sandbox::new(&[
        ("chiba.toml", MANIFEST),
        ("src/old.chiba", &format!("namespace old\n{record}")),
        ("src/new.chiba", &format!("namespace geo\n{record}")),
        (UTIL, "namespace util\ndef get() = old.make()\n"),
        (MAIN, "def main(): i64 = util.get().width\n"),
        ("src/ballast.chiba", &ballast),
    ]);
    let mut client = Client::start(&sandbox);
    client.open_saved(UTIL);
    client.expect(UTIL, &[]);
    client.edit(UTIL, [1, 12, 1, 15], "geo");
    let params = with(client.at("src/new.chiba", 1, 12), "newName", json!("breadth"));
    let changes = client.request("textDocument/rename", params)["changes"].take();
    assert_eq!(changes[client.uri(MAIN)], json!([{ "range": range([0, 29, 0, 34]), "newText": "breadth" }]));
}
