//! A script that uses each command, option and JSON field.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{assert_among, copy_of, lines};
use crate::sandbox::{Ran, Sandbox, assert_has};

const FOLDING: &str = "[package]\nname = 'app'\n[features]\na = []\nb = []\n\
    [[chiba.plugins.before-bir]]\nname = 'const-fold'\n[[chiba.plugins.before-lir]]\nname = 'wasm'\n";

fn package() -> Sandbox {
    Sandbox::new(&[("chiba.toml", FOLDING), ("src/main.chiba", "def same(x) = x\ndef main(): i64 = same(1 + 2)\n")])
}

#[test]
fn each_command_and_option_is_taken() {
    let sandbox = package();
    for words in [
        "--help",
        "--version",
        "new hello",
        "check hello --syntax-only --quiet --color never --message-format human",
        "check . -q -j 1 --features a,b --no-default-features --no-cache --color",
        "check chiba.toml --jobs 2 --profile other --target native --color auto",
        "check --target x86_64-unknown-linux-gnu --timings trace.json --color always",
        "check --target wasm-unknown-wasi",
        "check --target wasm32-wasip1",
        "build --out a.out --release",
        "build -o b.out --check-memory",
        "emit syntax src/main.chiba",
        "emit cir --def main.main --after const-fold",
        "emit bir",
        "emit lir",
        "explain --dot",
        "explain --html page.html",
        "snapshot --update",
        "snapshot .",
        "plugin new one --lang python --hook before-bir",
        "completions bash",
        "completions zsh",
        "completions fish",
        "completions elvish",
        "completions powershell",
        "clean .",
    ] {
        sandbox.chiba(words, 0);
    }
    let mut rust = sandbox.command("plugin new two --lang rust --hook before-lir --chiba-plugin");
    Ran::expect(rust.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../chiba-plugin")).output().unwrap(), 0);
    assert_eq!([sandbox.status_of("a.out"), sandbox.status_of("b.out")], [3, 3]);
    let trace: Value = serde_json::from_slice(&sandbox.read("trace.json")).unwrap();
    assert_has(&trace.to_string(), &["\"cat\":\"build\"", "\"cat\":\"phase\""]);
    sandbox.chiba("run . -- an argument", 3);
    sandbox.chiba("build absent", 1);
    sandbox.chiba("--absent", 2);
}

#[test]
fn a_build_reports_steps_and_its_end() {
    let messages = package().json("build --steps", 0);
    for step in ["cir", "bir", "lir", "code"] {
        assert_among(&messages, json!({ "kind": "step", "step": step, "scc": ["main.same"], "type_args": ["i64"] }));
    }
    let call = json!({ "kind": "step", "step": "plugin", "scc": ["main.main"], "hook": "before-lir", "plugin": "wasm",
        "outcome": "decline", "reason": "*" });
    assert_among(&messages, call);
    let executed = json!({ "cir": "*", "plugin": "*", "bir": "*", "lir": "*", "code": "*" });
    let output = "target/native/dev/app";
    let end = json!({ "kind": "finished", "ok": true, "output": output, "outputs": [output], "ms": "*", "executed": executed });
    assert_among(&messages, end);
}

#[test]
fn a_diagnostic_has_its_place() {
    let messages = Sandbox::package("def main(): i64 = true\n").json("check", 1);
    let place = json!({ "file": "src/main.chiba", "line": 1, "column": 19, "end_line": 1, "end_column": 23 });
    let fields = json!({ "kind": "diagnostic", "severity": "error", "code": "type-mismatch", "message": "*",
        "notes": "*", "help": "*" });
    assert_among(&messages, fields);
    assert_among(&messages, place.clone());
    assert_among(messages[0]["labels"].as_array().unwrap(), place);
}

#[test]
fn explain_and_emit_have_messages() {
    let sandbox = package();
    let call = json!({ "hook": "before-bir", "plugin": "const-fold", "outcome": "rewrite", "reason": null,
        "host_code_of": null, "artifacts": [], "diff": "*" });
    let scc = json!({ "kind": "scc", "root": "app", "scc": ["main.main"], "chain": [call, "*"] });
    assert_among(&sandbox.json("explain --def main.main --diff", 0), scc);
    let emitted = sandbox.json("emit cir", 0);
    assert_among(&emitted, json!({ "kind": "emit", "text": "*" }));
    sandbox.write("f.cir", emitted[0]["text"].as_str().unwrap());
    let replayed = sandbox.chiba("plugin replay f.cir --plugin const-fold --package . --args {} --emit", 0);
    assert_has(&replayed.stdout, &["3i64"]);
}

#[test]
fn plugin_commands_have_messages() {
    let sandbox = copy_of("workspace");
    let listed = lines(&sandbox.chiba("plugin list app --message-format json", 0).stdout);
    let client = json!({ "hook": "before-bir", "name": "client", "version": "1.0.0", "source": "*", "scope": "scc",
        "args": { "answer": 42 }, "timeout_ms": 60000 });
    let chain = json!({ "kind": "chain", "package": "app", "root": "app", "from": "package", "features": ["audited"],
        "plugins": ["*", client, "*"], "left_out": ["*", { "name": "simplify-cfg", "when": { "profile": "bench" } }] });
    assert_among(&listed, chain);

    let listed = lines(&package().chiba("plugin list --message-format json", 0).stdout);
    let available = json!({ "kind": "available", "name": "gpu-kernel", "version": "*", "source": "built-in",
        "scope": "scc", "hooks": ["before-bir"] });
    assert_among(&listed, available);
    let made = lines(&sandbox.chiba("plugin new audit --message-format json", 0).stdout);
    assert_among(&made, json!({ "kind": "new-plugin", "manifest": "*" }));
}

#[test]
fn a_watch_says_why() {
    for task in ["check", "build", "run"] {
        let sandbox = package();
        let mut command = sandbox.command(&format!("watch {task} --why --message-format json"));
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut build = || {
            let messages = output.by_ref().flat_map(|line| lines(&line.unwrap()));
            Vec::from_iter(messages.take_while(|message| message["kind"] != "finished"))
        };
        build();
        sandbox.write("next", "def same(x) = x\ndef main(): i64 = same(4)\n");
        sandbox.rename("next", "src/main.chiba");
        let steps = build();
        process.kill().unwrap();
        process.wait().unwrap();
        let origin = json!({ "change": "edited", "def": "main.main", "file": "src/main.chiba" });
        let why = json!({ "cause": "source", "def": "main.main", "origins": [origin], "message": "*" });
        assert_among(&steps, json!({ "step": "cir", "why": why }));
    }
}
