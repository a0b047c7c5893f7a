//! Completion, signature help and quick fixes, in the protocol's terms.

use serde_json::{Value, json};

use crate::client::{Client, range};
use crate::sandbox::{MANIFEST, Sandbox};

const MAIN: &str = "src/main.chiba";
const LIBRARY: &str = "namespace util\ntype Point = { x: i64 }\n/// Moves it.\ndef Point.move(self, 🥲: i64, by: i64) = by\ndef one() = 1\n";

fn sandbox() -> Sandbox {
    Sandbox::new(&[("chiba.toml", MANIFEST), (MAIN, ""), ("src/util.chiba", LIBRARY)])
}

#[test]
fn unfinished_code_gets_completions_and_signatures() {
    let sandbox = sandbox();
    let capabilities = json!({ "textDocument": {
        "completion": { "completionItem": { "documentationFormat": ["markdown"] } },
        "signatureHelp": { "signatureInformation": { "parameterInformation": { "labelOffsetSupport": true } } },
    } });
    let mut client = Client::start_with(&sandbox, json!({ "capabilities": capabilities }));
    client.open(MAIN, "def f(p: util.Point) = {\r\n    \"🥲${p.m\r\n    p.move(1, \r\n// p.");

    let list = client.request("textDocument/completion", client.at(MAIN, 1, 12));
    let expected = json!({
        "label": "move",
        "kind": 2,
        "detail": "def Point.move(self, 🥲: i64, by: i64): i64",
        "documentation": { "kind": "markdown", "value": "Moves it." },
        "sortText": "0000",
        "textEdit": { "range": range([1, 11, 1, 12]), "newText": "move" },
    });
    assert_eq!(list, json!({ "isIncomplete": false, "items": [expected] }));
    assert_eq!(client.request("textDocument/completion", client.at(MAIN, 3, 5))["items"], json!([]));

    let help = client.request("textDocument/signatureHelp", client.at(MAIN, 2, 14));
    let signature = &help["signatures"][0];
    assert_eq!(signature["parameters"], json!([{ "label": [21, 28] }, { "label": [30, 37] }]));
    assert_eq!((&help["activeParameter"], &signature["documentation"]), (&json!(1), &json!("Moves it.")));
    assert_eq!(client.request("textDocument/signatureHelp", client.at(MAIN, 0, 0)), Value::Null);
}

#[test]
fn a_quick_fix_clears_its_diagnostic() {
    let sandbox = sandbox();
    let mut client = Client::start(&sandbox);
    client.open(MAIN, "def main(): i64 = one()\n");
    let shown = client.expect(MAIN, &["unknown-name"]);
    let mut params = client.document(MAIN);
    (params["range"], params["context"]) = (range([0; 4]), json!({ "diagnostics": shown, "only": ["refactor"] }));
    assert_eq!(client.request("textDocument/codeAction", params.clone()), json!([]));

    params["context"]["only"] = json!(["quickfix"]);
    let action = &client.request("textDocument/codeAction", params)[0];
    assert_eq!((&action["title"], &action["diagnostics"]), (&json!("Import `util.one`"), &json!(shown)));
    let edit = &action["edit"]["changes"][client.uri(MAIN)][0];
    client.change(MAIN, json!([{ "range": edit["range"], "text": edit["newText"] }]));
    client.expect(MAIN, &[]);
}
