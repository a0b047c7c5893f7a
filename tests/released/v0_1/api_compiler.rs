//! The crate `chiba`.

use std::process::ExitCode;

use chiba::Compiler;
use chiba::plugin::Hook;
use chiba::testing::{Layer, Snapshot};

use super::api_plugin::Backend;
use crate::sandbox::{Sandbox, assert_has};

#[test]
fn an_embedded_plugin_takes_over_and_links() {
    let _: fn(Compiler) -> ExitCode = Compiler::main;
    let sandbox = Sandbox::package("def main(): i64 = 1\n");
    sandbox.write(
        "chiba.toml",
        "[package]\nname = 'app'\n[[chiba.plugins.before-lir]]\nname = 'backend'\nargs.level = 2\n",
    );
    let compiler = Compiler::default().with_plugin(Backend);
    assert_eq!(compiler.run(["build".as_ref(), "-q".as_ref(), sandbox.path("").as_os_str()]), ExitCode::SUCCESS);
    assert_eq!(sandbox.read("target/native/dev/app"), b"app, level 2, from std.entry");
    assert_eq!(Compiler::new().run(["check".as_ref(), "-q".as_ref(), sandbox.path("").as_os_str()]), ExitCode::from(1));
}

#[test]
fn a_snapshot_shows_a_chain() {
    let text = Snapshot::new("def f(): i64 = 1 + 2\ndef g(): i64 = 0")
        .built_in(Hook::BeforeBir, "const-fold")
        .plugin(Hook::BeforeLir, Backend)
        .args(r#"{"level": 1}"#)
        .target("native")
        .profile("dev")
        .definitions(["main.f"])
        .layers([Layer::Cir, Layer::Bir, Layer::Lir, Layer::Artifacts])
        .clone()
        .text();
    assert_has(&text, &["const-fold rewrite", "backend take-over", "a listing"]);
    assert!(!text.contains("main.g"));
}
