//! A bug in the compiler. A debug build panics where the words of `CHIBA_TEST_PANIC` say.

#![cfg(debug_assertions)]

use serde_json::json;

use crate::client::Client;
use crate::sandbox::{ILL_TYPED, Sandbox, assert_has, exiting};

const MAIN: &str = "src/main.chiba";

fn with_bug<'a>(sandbox: &'a Sandbox, site: &str) -> Client<'a> {
    let mut client = Client::spawn_with(sandbox, &[("CHIBA_TEST_PANIC", site)]).initialized(json!({}));
    client.open_saved(MAIN);
    client
}

#[test]
fn a_bug_in_a_handler_fails_that_request_alone() {
    let sandbox = Sandbox::package(&exiting(0));
    let mut client = with_bug(&sandbox, "textDocument/hover");
    let id = client.ask("textDocument/hover", client.at(MAIN, 0, 5));
    let error = &client.response(id)["error"];
    assert_eq!(error["code"], -32603);
    assert_has(error["message"].as_str().unwrap(), &["while answering `textDocument/hover`", "issue tracker"]);
    assert_eq!(client.request("textDocument/documentSymbol", client.document(MAIN))[0]["name"], "main");
}

#[test]
fn a_bug_in_either_session_is_a_diagnostic_until_its_cause_is_gone() {
    for site in ["checking `main.part`", "`bir` of `main.part`"] {
        let sandbox = Sandbox::package(&exiting(0));
        let mut client = with_bug(&sandbox, site);
        client.replace(MAIN, "def part(): i64 = 1\n");
        assert_has(&client.expect("chiba.toml", &["compiler-bug"])[0].to_string(), &[site]);
        client.replace(MAIN, ILL_TYPED);
        client.expect(MAIN, &["type-mismatch"]);
        client.expect("chiba.toml", &[]);
    }
}
