//! The library: an embedder's plugins under the same command line.

use std::process::ExitCode;

use chiba::Compiler;
use chiba::plugin::ir::cir;
use chiba::plugin::{Args, Artifact, Context, Error, Hook, Metadata, Outcome, Plugin, TakeOver};

use crate::sandbox::Sandbox;

const FOLDER: &str = "target/native/dev/plugins";

/// Takes over `main.kernel` with the artifact that its `file` argument names, and panics if there is none.
struct Exporter;

impl Plugin for Exporter {
    fn metadata(&self) -> Metadata {
        Metadata::new("exporter", "1.0.0", &[Hook::BeforeBir])
    }

    fn check_args(&self, _args: &Args) -> Result<(), Error> {
        Ok(())
    }

    fn before_bir(&self, unit: &cir::Unit, context: &Context<'_>) -> Outcome<cir::Unit> {
        if !unit.to_string().contains("main.kernel") {
            return Outcome::Decline;
        }
        Outcome::TakeOver(TakeOver::new(vec![Artifact::new(context.args()["file"].as_str().unwrap(), "bytes")]))
    }
}

fn library() -> Sandbox {
    Sandbox::package("def kernel(): i64 = 1\n")
}

fn run_with(sandbox: &Sandbox, command: &str, args: &str) -> ExitCode {
    sandbox.write("chiba.toml", format!("[[chiba.plugins.before-bir]]\nname = 'exporter'\nargs = {{ {args} }}\n"));
    Compiler::new().with_plugin(Exporter).run([command.as_ref(), "--quiet".as_ref(), sandbox.path("").as_os_str()])
}

#[test]
fn artifacts_are_those_of_the_last_good_build() {
    let sandbox = library();
    assert_eq!(run_with(&sandbox, "check", "file = 'old/a.bin'"), ExitCode::SUCCESS);
    assert!(!sandbox.path(FOLDER).exists());
    assert_eq!(run_with(&sandbox, "build", "file = 'old/a.bin'"), ExitCode::SUCCESS);
    assert_eq!(run_with(&sandbox, "build", "file = '../escape'"), ExitCode::from(1));
    assert_eq!(sandbox.read(&format!("{FOLDER}/exporter/old/a.bin")), b"bytes");
    assert_eq!(run_with(&sandbox, "build", "file = 'b.bin'"), ExitCode::SUCCESS);
    assert_eq!(sandbox.list(&format!("{FOLDER}/exporter")), ["b.bin"]);
    sandbox.write("chiba.toml", "");
    sandbox.chiba("build", 0);
    assert!(!sandbox.path(FOLDER).exists());
}

#[test]
fn a_plugins_panic_is_wrong_input_and_no_compiler_bug() {
    assert_eq!(run_with(&library(), "build", ""), ExitCode::from(1));
}

#[test]
fn registering_a_plugin_does_not_enable_it() {
    let sandbox = library();
    let status = Compiler::new().with_plugin(Exporter).run(["build", "--quiet", sandbox.path("").to_str().unwrap()]);
    assert_eq!(status, ExitCode::SUCCESS);
}
