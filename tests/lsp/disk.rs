//! Changes that are made outside the editor.

use std::fs;

use serde_json::json;

use crate::client::{Client, params_of};
use crate::sandbox::{ILL_TYPED, MANIFEST, Sandbox, exiting};

const MAIN: &str = "src/main.chiba";
const WRONG: &str = "namespace util\ndef one(): i64 = true\n";

#[test]
fn a_deleted_file_gets_an_empty_list() {
    let sandbox = Sandbox::package(&exiting(0));
    let mut client = Client::start(&sandbox);
    client.request("textDocument/codeLens", client.document(MAIN));
    for name in ["src/util.chiba", "src/new/folder/util.chiba"] {
        sandbox.write(name, WRONG);
        client.expect(name, &["type-mismatch"]);
        fs::remove_file(sandbox.path(name)).unwrap();
        client.expect(name, &[]);
    }
}

#[test]
fn a_file_in_another_encoding_causes_no_errors_in_those_that_use_it() {
    let sandbox = Sandbox::package("use util.one\ndef main(): i64 = one() + two()\ndef wrong(): i64 = true\n");
    sandbox.write("src/util.chiba", b"namespace util\n// caf\xE9\ndef one(): i64 = 1\n");
    let mut client = Client::start(&sandbox);
    client.expect("src/util.chiba", &["invalid-encoding"]);
    client.expect(MAIN, &["type-mismatch"]);
    client.open("src/util.chiba", "namespace util\n// café\ndef one(): i64 = 1\n");
    client.expect(MAIN, &["unknown-name", "type-mismatch"]);
}

#[test]
fn an_open_file_outranks_the_disk_until_it_is_closed() {
    let sandbox = Sandbox::package(&exiting(0));
    let mut client = Client::start(&sandbox);
    client.open_saved(MAIN);
    client.expect(MAIN, &[]);
    sandbox.write(MAIN, ILL_TYPED);
    sandbox.write("src/util.chiba", WRONG);
    client.expect("src/util.chiba", &["type-mismatch"]);
    client.expect(MAIN, &[]);
    client.close(MAIN);
    client.expect(MAIN, &["type-mismatch"]);
}

#[test]
fn a_manifest_may_come_change_and_go() {
    let user = "use util.one\ndef main(): i64 = one()\n";
    let sandbox = Sandbox::new(&[("app/src/main.chiba", user), ("app/src/util.chiba", WRONG)]);
    let mut client = Client::start(&sandbox);
    client.open_saved("app/src/main.chiba");
    client.expect("app/src/main.chiba", &["unknown-import"]);
    sandbox.write("app/chiba.toml", MANIFEST);
    client.expect("app/src/util.chiba", &["type-mismatch"]);
    client.expect("app/src/main.chiba", &[]);
    sandbox.write("app/chiba.toml", format!("{MANIFEST}colour = 1\n"));
    client.expect("app/chiba.toml", &["unknown-key"]);
    fs::remove_file(sandbox.path("app/chiba.toml")).unwrap();
    client.expect("app/chiba.toml", &[]);
    client.expect("app/src/util.chiba", &[]);
    client.expect("app/src/main.chiba", &["unknown-import"]);
}

#[test]
fn a_client_that_watches_is_asked_to_and_heeded() {
    let sandbox = Sandbox::new(&[]);
    let capabilities = json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
    let mut client = Client::start_with(&sandbox, json!({ "capabilities": capabilities }));
    client.request("textDocument/codeLens", client.document(MAIN));
    assert_eq!(params_of(&client.heard, "client/registerCapability").count(), 1);
    sandbox.write(MAIN, ILL_TYPED);
    sandbox.write("chiba.toml", MANIFEST);
    let created = json!({ "uri": client.uri("chiba.toml"), "type": 1 });
    client.notify("workspace/didChangeWatchedFiles", json!({ "changes": [created] }));
    client.expect(MAIN, &["type-mismatch"]);
}
