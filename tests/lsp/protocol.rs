//! The server's life, and messages that are wrong or out of turn.

use serde_json::{Value, json};

use crate::client::{Client, params_of, range};
use crate::sandbox::{ILL_TYPED, Sandbox, exiting};

const MAIN: &str = "src/main.chiba";

fn error_of(client: &mut Client<'_>, method: &str, params: Value) -> Value {
    let id = client.ask(method, params);
    client.response(id)["error"]["code"].clone()
}

#[test]
fn the_status_says_whether_shutdown_came_first() {
    let sandbox = Sandbox::new(&[]);
    assert_eq!(Client::spawn(&sandbox).hang_up(), Some(1));
    assert_eq!(Client::spawn(&sandbox).exit(), Some(1));
    assert_eq!(Client::start(&sandbox).exit(), Some(1));
    assert_eq!(Client::start(&sandbox).hang_up(), Some(1));
    let mut client = Client::start(&sandbox);
    assert_eq!(client.request("shutdown", Value::Null), Value::Null);
    assert_eq!(error_of(&mut client, "chiba/lowering", json!({})), -32600);
    assert_eq!(client.exit(), Some(0));
}

#[test]
fn nothing_counts_before_initialize() {
    let sandbox = Sandbox::new(&[]);
    let mut client = Client::spawn(&sandbox);
    client.open("a.chiba", ILL_TYPED);
    assert_eq!(error_of(&mut client, "shutdown", Value::Null), -32002);
    client.request("initialize", json!({ "capabilities": {} }));
    assert_eq!(error_of(&mut client, "initialize", json!({})), -32600);
    assert_eq!(params_of(&client.heard, "textDocument/publishDiagnostics").count(), 0);
}

#[test]
fn a_wrong_message_gets_an_error_and_the_server_goes_on() {
    let sandbox = Sandbox::package(&exiting(0));
    let mut client = Client::start(&sandbox);
    let deep = "[".repeat(100_000);
    for body in ["{ not json", "", &deep, "[1]", r#"{"id":900}"#, r#"{"id":{},"method":"shutdown"}"#] {
        client.send_body(body);
    }
    client.send_bytes(b"Content-Length: many\r\n\r\n");
    client.notify("textDocument/didChange", json!(7));
    client.notify("textDocument/didOpen", Value::Null);
    client.notify("workspace/didChangeWorkspaceFolders", json!([]));
    client.notify("$/unheardOf", Value::Null);
    client.replace("src/never-opened.chiba", "x");
    assert_eq!(error_of(&mut client, "unheard/of", Value::Null), -32601);
    assert_eq!(error_of(&mut client, "chiba/lowering", json!({ "position": -1 })), -32602);
    let errors = client.heard.iter().filter_map(|it| Some(json!([it["id"], it.get("error")?["code"]])));
    let (unparsed, invalid) = (json!([null, -32700]), json!([null, -32600]));
    let expected = json!([unparsed, unparsed, unparsed, invalid, [900, -32600], invalid, unparsed]);
    assert_eq!(Value::from_iter(errors.take(7)), expected);
    assert_eq!(client.request("chiba/lowering", client.at("nowhere.chiba", 0, 0)), Value::Null);

    client.open(MAIN, ILL_TYPED);
    client.expect(MAIN, &["type-mismatch"]);
    client.send_bytes(b"Content-Length: 18446744073709551615\r\n\r\n{");
    assert_eq!(client.hang_up(), Some(1));
}

#[test]
fn half_a_surrogate_pair_keeps_its_place() {
    let sandbox = Sandbox::new(&[]);
    let mut client = Client::start(&sandbox);
    client.open("untitled:a", "");
    let change = json!({ "textDocument": { "uri": "untitled:a", "version": 1 }, "contentChanges": [{ "text": "@" }] });
    let body = json!({ "method": "textDocument/didChange", "params": change }).to_string();
    client.send_body(&body.replace('@', r"/* \ud83e \ud83e\udd72 \\ud83e */ def f(): i64 = true"));
    assert_eq!(client.expect("untitled:a", &["type-mismatch"])[0]["range"], range([0, 33, 0, 37]));
}

#[test]
fn progress_spans_the_first_diagnostics_if_the_client_can_show_it() {
    let sandbox = Sandbox::package(ILL_TYPED);
    let mut client =
        Client::start_with(&sandbox, json!({ "capabilities": { "window": { "workDoneProgress": true } } }));
    client.wait(|heard| params_of(heard, "$/progress").find(|it| it["value"]["kind"] == "end").map(drop));
    let methods: Vec<_> = client.heard.iter().filter_map(|it| it["method"].as_str()).collect();
    assert_eq!(
        methods,
        ["window/workDoneProgress/create", "$/progress", "textDocument/publishDiagnostics", "$/progress"]
    );

    let mut plain = Client::start(&sandbox);
    plain.expect(MAIN, &["type-mismatch"]);
    assert_eq!(plain.heard.len(), 2);
}
