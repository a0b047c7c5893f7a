//! Plugins' errors, slow plugins, and trust.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::client::{Client, params_of, range};
use crate::sandbox::{MANIFEST, Sandbox, exiting};
use crate::scripted::{SCRIPT, description, enabling, replacing, table};

const MAIN: &str = "src/main.chiba";

fn with_plugin(args: &str) -> Sandbox {
    let sandbox = Sandbox::package(&exiting(1));
    sandbox.add_plugin("tool");
    sandbox.write("chiba.toml", format!("{MANIFEST}{}", enabling("tool", "tool", args)));
    sandbox
}

fn trusting(sandbox: &Sandbox) -> Client<'_> {
    Client::start_with(sandbox, json!({ "initializationOptions": { "trustPlugins": true } }))
}

#[test]
fn a_kernel_is_underlined_as_it_leaves_the_subset() {
    let kernel = "#[mp(gpu)]\ndef fill(n: usize): Array[usize] = Array.tabulate(n) {|i|\ni\n}\n";
    let sandbox = Sandbox::package(kernel);
    sandbox.write("chiba.toml", format!("{MANIFEST}{}", table("gpu-kernel", "")));
    let mut client = Client::start(&sandbox);
    client.open_saved(MAIN);
    client.expect(MAIN, &[]);
    client.edit(MAIN, [2, 0, 2, 1], "println(\"text\"); i");
    assert_eq!(client.expect(MAIN, &["plugin-error"])[0]["range"]["start"]["line"], 2);
    client.replace(MAIN, kernel);
    client.expect(MAIN, &[]);
    assert_eq!(params_of(&client.heard, "window/showMessage").count(), 0);
    assert_eq!(sandbox.list(""), ["chiba.toml", "src"]);
}

#[test]
fn a_slow_plugin_holds_up_nothing_and_its_errors_stay_in_place() {
    let sandbox = with_plugin("only = 'main.main', action = 'gate'");
    let mut client = trusting(&sandbox);
    client.open_saved(MAIN);
    client.expect(MAIN, &["plugin-error"]);
    let before = client.heard.len();

    sandbox.write("tool/target/shut", "");
    client.edit(MAIN, [0, 18, 0, 19], "2");
    sandbox.await_file("tool/target/waiting");
    let lowering = client.ask("chiba/lowering", client.at(MAIN, 0, 5));
    client.edit(MAIN, [0, 0, 0, 0], "def f(): i64 = true\n");
    assert_eq!(client.expect(MAIN, &["type-mismatch", "plugin-error"])[1]["range"], range([1, 4, 1, 8]));
    assert_eq!(client.request("textDocument/codeLens", client.document(MAIN)), json!([]));
    client.notify("$/cancelRequest", json!({ "id": lowering }));
    assert_eq!(client.response(lowering)["error"]["code"], -32800);

    fs::remove_file(sandbox.path("tool/target/shut")).unwrap();
    assert_eq!(client.request("chiba/lowering", client.at(MAIN, 1, 5))["chain"][0]["outcome"], "error");
    let mut lists = params_of(&client.heard[before..], "textDocument/publishDiagnostics");
    assert!(lists.all(|it| it["diagnostics"].to_string().contains("plugin-error")));
    assert_eq!(sandbox.list(""), ["chiba.toml", "src", "tool"]);
}

#[test]
fn a_slow_check_of_arguments_holds_up_nothing() {
    let sandbox = with_plugin("");
    sandbox.write("tool/chiba-plugin.toml", description("tool") + "check-args = true\n");
    let verdict = "def check(_):\n    run({'args': {'action': 'gate'}, 'scc': ['main.']})\n    return {'outcome': 'error', 'message': 'no'}\n";
    let script = SCRIPT.replace("else run(", "else (check if 'scc' not in request['params'] else run)(");
    sandbox.write("tool/plugin.py", format!("{verdict}{script}"));
    sandbox.write("tool/target/shut", "");
    let mut client = trusting(&sandbox);
    client.open(MAIN, "def main(): i64 = true\n");
    client.expect(MAIN, &["type-mismatch"]);
    fs::remove_file(sandbox.path("tool/target/shut")).unwrap();
    client.expect("chiba.toml", &["plugin-args"]);
}

#[test]
fn no_process_is_left_however_the_server_ends() {
    for is_orderly in [true, false] {
        let sandbox = with_plugin("action = 'hang'");
        let mut client = trusting(&sandbox);
        sandbox.await_file("tool/target/hanging");
        if is_orderly {
            client.request("shutdown", Value::Null);
            assert_eq!(client.exit(), Some(0));
        } else {
            assert_eq!(client.hang_up(), Some(1));
        }
        sandbox.assert_no_process_is_left("tool");
    }
}

#[test]
fn without_trust_no_plugin_runs_and_the_server_says_so_once() {
    let sandbox = with_plugin("action = 'refuse'");
    sandbox.write("tool/chiba-plugin.toml", description("tool") + "check-args = true\nattributes = ['special']\n");
    let mut client = Client::start(&sandbox);
    client.open(MAIN, "#[special]\ndef main(): i64 = 1\ndef f(): i64 = true\n");
    client.open_saved("chiba.toml");
    client.expect(MAIN, &["type-mismatch"]);
    client.edit("chiba.toml", [0, 0, 0, 0], "# a remark\n");
    let lowering = client.request("chiba/lowering", client.at(MAIN, 1, 5));
    assert!(lowering["chain"] == json!([]) && lowering["lir"].is_string());
    let messages: Vec<_> = params_of(&client.heard, "window/showMessage").collect();
    assert!(matches!(messages[..], [only] if only["message"].as_str().unwrap().contains("`tool`")));
    assert_eq!(sandbox.list("tool"), ["chiba-plugin.toml", "plugin.py"]);
}

#[test]
fn a_repository_is_fetched_only_with_trust_and_not_into_the_project() {
    let sandbox = Sandbox::package(&exiting(1));
    sandbox.add_plugin("tool");
    for words in ["init --quiet", "add .", "-c user.name=T -c user.email=t@example.invalid commit --quiet -m first"] {
        let mut git = Command::new("git");
        git.env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "PATH"));
        assert!(git.args(words.split(' ')).current_dir(sandbox.path("tool")).status().unwrap().success());
    }
    let chain = table("tool", &replacing("main.", 1, 2));
    sandbox.write("chiba.toml", format!("[plugins.dependencies]\ntool = {{ git = 'tool' }}\n{chain}"));
    let chain_of = |mut client: Client<'_>| client.request("chiba/lowering", client.at(MAIN, 0, 5))["chain"].clone();
    assert_eq!(chain_of(Client::start(&sandbox)), json!([]));
    assert!(sandbox.list("../cache").is_empty());
    assert_eq!(chain_of(trusting(&sandbox))[0]["outcome"], "rewrite");
    assert_eq!(sandbox.list(""), ["chiba.toml", "src", "tool"]);
}
