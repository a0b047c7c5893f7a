//! The plugin in `files/workspace/client`, and an editor.

use serde_json::json;

use super::{assert_among, copy_of, edit};
use crate::client::Client;

#[test]
fn a_take_over_has_artifacts_and_host_code() {
    let sandbox = copy_of("workspace");
    edit(&sandbox, "app/chiba.toml", "answer = 42", "answer = 7");
    assert!(sandbox.chiba("run", 0).stdout.starts_with("7 "));
    assert_eq!(sandbox.read("app/target/native/dev/plugins/client/a.txt"), b"text");
    assert_eq!(sandbox.read("app/target/native/dev/plugins/client/b/c.bin"), [0, 1]);
}

#[test]
fn an_error_and_refused_arguments_have_places() {
    let sandbox = copy_of("workspace");
    edit(&sandbox, "app/chiba.toml", "answer = 42", "answer = 'error'");
    let error = json!({ "code": "plugin-error", "plugin": "client", "hook": "before-bir", "scc": ["main.answer"],
        "file": "app/src/main.chiba", "line": 13, "notes": ["never"] });
    assert_among(&sandbox.json("check", 1), error);
    edit(&sandbox, "app/chiba.toml", "answer = 'error'", "");
    assert_among(&sandbox.json("check", 1), json!({ "code": "plugin-args", "file": "app/chiba.toml" }));
}

#[test]
fn a_wide_plugin_links_the_program() {
    let sandbox = copy_of("workspace");
    for (old, new) in
        [("\"scc\"", "'target'"), ("\"json\"", "'text'"), ("link = false", "link = true"), ("check-args = true", "")]
    {
        edit(&sandbox, "client/chiba-plugin.toml", old, new);
    }
    let manifest = "[plugins.dependencies]\nclient.path = '../client'\n[[chiba.plugins.before-lir]]\nname = 'client'\n";
    sandbox.write("wide/chiba.toml", manifest);
    sandbox.write("wide/src/main.chiba", "def main(): i64 = 1\n");
    assert_eq!(sandbox.chiba("run wide", 0).stdout, "std.entry\n");
    assert_eq!(sandbox.read("wide/target/native/dev/plugins/client/map"), b"linked");
}

#[test]
fn an_editor_gets_lenses_and_the_lowering() {
    let (sandbox, file) = (copy_of("workspace"), "app/src/main.chiba");
    let mut client = Client::start_with(&sandbox, json!({ "initializationOptions": { "trustPlugins": true } }));
    client.open_saved(file);
    let lowering = client.request("chiba/lowering", client.at(file, 12, 5));
    let declined = json!({ "hook": "before-bir", "plugin": "domain-rewrite", "outcome": "decline", "ir": null });
    let chain = json!([declined, { "plugin": "client", "outcome": "rewrite", "ir": "*" }, { "plugin": "wasm" }]);
    let unit = json!({ "members": ["main.answer"], "chain": chain, "cir": "*", "bir": "*", "lir": "*" });
    assert_among(std::slice::from_ref(&lowering), unit.clone());
    assert_among(&[lowering], json!({ "definition": "main.answer", "units": [unit] }));
    let lenses = client.request("textDocument/codeLens", client.document(file));
    let command = json!({ "command": "chiba.showLowering", "arguments": [client.uri(file), { "line": 12 }] });
    assert_among(lenses.as_array().unwrap(), json!({ "command": command }));
}
