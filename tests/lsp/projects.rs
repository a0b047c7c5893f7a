//! Which project a file is checked with.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::client::{Client, params_of};
use crate::sandbox::{ILL_TYPED, MANIFEST, Sandbox, exiting};

const LIBRARY: &str = "namespace util\ndef one(): i64 = 1\n";
const USER: &str = "use util.one\ndef main(): i64 = one()\n";

/// Two programs that share a library, which is a program too.
fn workspace() -> Sandbox {
    let sandbox = Sandbox::new(&[(
        "chiba.workspace.toml",
        "[workspace]\nmembers = [{ path = 'a' }, { path = 'b' }, { path = 'lib' }]\n",
    )]);
    for name in ["a", "b", "lib"] {
        let dependencies = if name == "lib" { "" } else { "[dependencies]\nlib = { path = '../lib' }\n" };
        sandbox.write(&format!("{name}/chiba.toml"), MANIFEST.replace("app", name) + dependencies);
        sandbox.write(&format!("{name}/src/main.chiba"), USER);
    }
    sandbox.write("lib/src/util.chiba", LIBRARY);
    sandbox
}

#[test]
fn every_root_of_a_workspace_is_checked_and_a_shared_error_shows_once() {
    let sandbox = workspace();
    let mut client = Client::start(&sandbox);
    client.open("lib/src/util.chiba", &LIBRARY.replace("i64", "bool"));
    for name in ["lib/src/util.chiba", "a/src/main.chiba", "b/src/main.chiba", "lib/src/main.chiba"] {
        client.expect(name, &["type-mismatch"]);
    }
}

#[test]
fn a_member_whose_chain_is_wrong_still_has_its_dependencies() {
    let sandbox = workspace();
    let chain = "[[chiba.plugins.before-bir]]\nname = 'nonesuch'\n";
    sandbox.write("a/chiba.toml", [sandbox.read("a/chiba.toml"), chain.into()].concat());
    let mut client = Client::start(&sandbox);
    client.expect("a/chiba.toml", &["unknown-plugin"]);
    client.open("a/src/main.chiba", &format!("{USER}def f(): bool = one()\n"));
    client.expect("a/src/main.chiba", &["type-mismatch"]);
}

#[test]
fn folders_come_and_go() {
    let (one, two) = ("one/deep/app/src/main.chiba", "two/src/main.chiba");
    let sandbox = Sandbox::new(&[("one/deep/app/chiba.toml", MANIFEST), (one, ILL_TYPED), (two, ILL_TYPED)]);
    sandbox.write("two/chiba.toml", MANIFEST);
    let folder = |name| json!({ "uri": format!("file://{}", sandbox.path(name).display()), "name": name });
    let mut client = Client::start_with(&sandbox, json!({ "workspaceFolders": [folder("one"), folder("two/src")] }));
    client.expect(one, &["type-mismatch"]);
    client.expect(two, &["type-mismatch"]);
    let change = |added, removed| json!({ "event": { "added": added, "removed": removed } });
    client.notify("workspace/didChangeWorkspaceFolders", change(vec![], vec![folder("one")]));
    client.expect(one, &[]);
    client.notify("workspace/didChangeWorkspaceFolders", change(vec![folder("one")], vec![]));
    client.expect(one, &["type-mismatch"]);
}

#[test]
fn with_no_folder_a_file_finds_its_package() {
    let sandbox = workspace();
    let mut client = Client::start_with(&sandbox, json!({ "rootUri": null }));
    client.open("a/src/unsaved.chiba", "use util.one\ndef f(): bool = one()\n");
    client.expect("a/src/unsaved.chiba", &["type-mismatch"]);
    client.close("a/src/unsaved.chiba");
    client.expect("a/src/unsaved.chiba", &[]);
}

#[test]
fn lone_files_and_untitled_buffers_stand_alone() {
    let sandbox = Sandbox::new(&[("chiba.toml", MANIFEST), ("src/main.chiba", USER), ("src/util.chiba", LIBRARY)]);
    let mut client = Client::start(&sandbox);
    for name in ["beside.chiba", "untitled:Untitled-1"] {
        client.open(name, &exiting(0));
        client.expect(name, &[]);
        client.replace(name, USER);
        client.expect(name, &["unknown-import"]);
    }
    client.close("untitled:Untitled-1");
    client.expect("untitled:Untitled-1", &[]);
    let main = client.uri("src/main.chiba");
    assert!(params_of(&client.heard, "textDocument/publishDiagnostics").all(|it| it["uri"] != main));
}

#[test]
fn links_lead_to_the_same_files_and_keep_their_spelling() {
    let sandbox = Sandbox::new(&[("real/chiba.toml", MANIFEST), ("real/src/main.chiba", USER), ("far.chiba", LIBRARY)]);
    sandbox.link("alias", "real");
    sandbox.link("real/src/util.chiba", "../../far.chiba");
    let mut client =
        Client::start_with(&sandbox, json!({ "rootUri": format!("file://{}", sandbox.path("alias").display()) }));
    client.open("alias/src/util.chiba", &LIBRARY.replace("i64", "bool"));
    client.expect("alias/src/util.chiba", &["type-mismatch"]);
    client.expect("alias/src/main.chiba", &["type-mismatch"]);
}

#[test]
fn the_prelude_opens_as_a_read_only_file_that_answers_requests() {
    let sandbox = Sandbox::package("def main(): i64 = max(1, 2)\n");
    let mut client = Client::start(&sandbox);
    let answer = client.request("textDocument/definition", client.at("src/main.chiba", 0, 19));
    let place = answer.get(0).unwrap_or(&answer);
    let uri = place["uri"].as_str().unwrap();
    let path = std::path::Path::new(uri.strip_prefix("file://").unwrap());
    assert!(path.starts_with(sandbox.path("../cache").canonicalize().unwrap()));
    assert!(path.metadata().unwrap().permissions().mode() & 0o222 == 0);
    client.open(uri, &std::fs::read_to_string(path).unwrap());
    client.expect(uri, &[]);
    let params = json!({ "textDocument": { "uri": uri }, "position": place["range"]["start"] });
    assert_eq!(client.request("chiba/lowering", params)["members"], json!(["std.max[i64]"]));
}
