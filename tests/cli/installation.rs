//! What a user sets up outside the checkout.

use std::path::Path;
use std::process::Command;

use crate::sandbox::{MANIFEST, Ran, Sandbox, assert_has};

const TUTORIAL: &str = include_str!("../../docs/plugins.md");

#[test]
fn bash_completes_commands_and_targets() {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("chiba.bash", sandbox.chiba("completions bash", 0).stdout);
    let complete = |words: &str| {
        let script = format!(
            "source chiba.bash; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _chiba chiba ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        Ran::expect(Command::new("bash").args(["-c", &script]).current_dir(sandbox.path("")).output().unwrap(), 0)
            .stdout
    };
    assert_eq!(complete("chiba ru"), "run\n");
    assert_eq!(complete("chiba watch build --target w"), "wasm\n");
}

#[test]
fn the_rust_template_and_the_tutorial_build_outside_the_workspace() {
    let sandbox = Sandbox::package("def bytes(words: i64): i64 = words * 8\n");
    let advice = sandbox.chiba("plugin new shifts --lang rust", 0).stdout;
    // With the workspace's versions, Cargo needs no network.
    sandbox.write("shifts/Cargo.lock", include_str!("../../Cargo.lock"));
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside-plugin");
    let build = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--offline", "--quiet", "--target-dir"]).arg(&kept).env("CARGO_PROFILE_DEV_DEBUG", "0");
        assert_eq!(Ran::expect(cargo.current_dir(sandbox.path("shifts")).output().unwrap(), 0).stderr, "");
    };
    build();
    sandbox.write("shifts/target/release/.keep", "");
    sandbox.link("shifts/target/release/shifts", kept.join("debug/shifts").to_str().unwrap());
    sandbox.write("chiba.toml", format!("{MANIFEST}{advice}args.forbid = ['main.bytes']"));
    assert_has(&sandbox.chiba("check", 1).stderr, &["`main.bytes` is forbidden"]);

    let (source, _) = TUTORIAL.split_once("```rust\n").and_then(|(_, rest)| rest.split_once("```")).unwrap();
    sandbox.write("shifts/src/main.rs", source);
    build();
    sandbox.write("chiba.toml", format!("{MANIFEST}{advice}"));
    assert_has(&sandbox.chiba("emit cir --after shifts", 0).stdout, &["(%0 << 3i64)"]);
}
