//! Sources, manifests, the lock file, snapshots, IR text and a saved failure.

use std::process::Command;

use chiba_ir::{bir, cir};
use serde_json::json;

use super::{OUTPUT, assert_among, copy_of, lines};
use crate::sandbox::{Ran, assert_has};

#[test]
fn the_workspace_runs_on_both_targets() {
    let sandbox = copy_of("workspace");
    assert_eq!(sandbox.chiba("run", 0).stdout, OUTPUT);
    assert_eq!(sandbox.chiba("run --target wasm", 0).stdout, OUTPUT);
    assert_eq!(sandbox.chiba("run --profile bench", 0).stdout, OUTPUT.replacen("42", "43", 1));
    sandbox.chiba("check --features gpu", 0);
}

#[test]
fn snapshots_of_outcomes_hold_and_those_of_ir_open() {
    let sandbox = copy_of("workspace");
    sandbox.chiba("snapshot app", 0);
    // The lowering that a snapshot records may change, so this one is made to differ.
    let file = "shapes/snapshots/native/dev/shapes.area.txt";
    sandbox.write(file, [sandbox.read(file), b"last line\n".to_vec()].concat());
    let differs = json!({ "code": "snapshot-differs", "snapshot": file, "scc": ["shapes.area"], "diff": "*" });
    assert_among(&sandbox.json("snapshot shapes", 1), differs);
    sandbox.chiba("snapshot shapes --update", 0);
    sandbox.chiba("snapshot shapes", 0);
}

#[test]
fn the_lock_file_holds_a_plugin_at_its_commit() {
    let sandbox = copy_of("pinned");
    let git = |words: &str| {
        let mut command = Command::new("git");
        command.args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]).args(words.split(' '));
        command.env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "PATH"));
        command.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2000-01-01T00:00:00Z")));
        Ran::expect(command.current_dir(sandbox.path("tool")).output().unwrap(), 0);
    };
    ["init --initial-branch trunk", "add .", "commit --message first"].into_iter().for_each(git);
    ["rm tool.py", "commit --message second"].into_iter().for_each(git);
    sandbox.chiba("run", 11);
}

#[test]
fn ir_files_are_lowered() {
    let sandbox = copy_of("ir");
    for file in ["app.cir", "app.bir"] {
        assert_has(&sandbox.chiba(&format!("emit lir {file}"), 0).stdout, &["main.main", "main.upto"]);
    }
}

#[test]
fn each_node_reads_alike_from_text_and_from_json() {
    let text: cir::Unit = include_str!("files/ir/every_node.cir").parse().unwrap();
    let json: serde_json::Value = include_str!("files/ir/every_node.cir.json").parse().unwrap();
    assert_among(&[serde_json::to_value(&text).unwrap()], json.clone());
    assert_eq!(text, serde_json::from_value(json).unwrap());

    let text: bir::Unit = include_str!("files/ir/every_node.bir").parse().unwrap();
    let json: serde_json::Value = include_str!("files/ir/every_node.bir.json").parse().unwrap();
    assert_among(&[serde_json::to_value(&text).unwrap()], json.clone());
    assert_eq!(text, serde_json::from_value(json).unwrap());
}

#[test]
fn a_saved_failure_replays() {
    let ran = copy_of("workspace").chiba("plugin replay failure.json --message-format json", 1);
    let outcome = json!({ "kind": "outcome", "plugin": "client", "hook": "before-bir", "scc": ["main.answer"],
        "outcome": "error", "message": "no", "notes": ["never"], "warnings": [], "ir": null, "artifacts": [] });
    assert_among(&lines(&ran.stdout), outcome);
}
