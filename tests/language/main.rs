//! Runs the language's fixtures through the real binary.
//!
//! - `tests/run/NAME.chiba` must print `NAME.out`. Leading `// exit: N` and `// stderr: TEXT` lines say how it ends.
//!   A package's folder holds `expected.out` instead. Each runs plain, and again with plugins and `--release`.
//!   It also runs as a validated WebAssembly module, on the built-in engine and on Node, unless its first line is
//!   `// native only: REASON`.
//! - `tests/diagnostics/NAME.chiba` marks each diagnostic on its line, as `// error: CODE` or `// warning: CODE`.
//! - The examples in the manual are tried too; see [`manual`].
//! - Each file or package in `examples/` must run and succeed. The other folders there have their own tests.
//!
//! Every program runs with the checked allocator, in a working folder of its own.

mod driver;
mod manual;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};
use std::sync::LazyLock;
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

use self::driver::{PLUGINS, WASM_PLUGIN, chiba, expect_status, expect_stdout};

static HAS_NODE: LazyLock<bool> = LazyLock::new(|| {
    let asked = Command::new("node").args(["-e", "process.exit(+(parseInt(process.versions.node) < 20))"]).output();
    let has_node = asked.is_ok_and(|output| output.status.success());
    if !has_node {
        eprintln!("\nSKIPPED: no module runs on Node, since there is no `node` of version 20 or later\n");
    }
    has_node
});

type Check = fn(&Path) -> Result<(), Failed>;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Plain,
    Optimised,
    Wasm,
}

fn main() -> ExitCode {
    let groups: [(&str, &str, Check); 5] = [
        ("run", "tests/run", |fixture| check_run(fixture, Mode::Plain)),
        ("run_optimised", "tests/run", |fixture| check_run(fixture, Mode::Optimised)),
        ("run_wasm", "tests/run", check_wasm),
        ("diagnostics", "tests/diagnostics", check_diagnostics),
        ("examples", "examples", check_example),
    ];
    let trials = groups.into_iter().flat_map(|(group, folder, check)| {
        fixtures(folder).into_iter().map(move |fixture| {
            let name = format!("{group}::{}", fixture.file_stem().unwrap().display());
            let is_skipped = group == "run_wasm" && source(&fixture).starts_with("// native only: ");
            Trial::test(name, move || check(&fixture)).with_ignored_flag(is_skipped)
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.chain(manual::trials()).collect()).exit_code()
}

fn fixtures(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "chiba") || path.join("chiba.toml").exists());
    paths.sort();
    assert!(!paths.is_empty(), "{folder} holds no fixture");
    paths
}

fn source(fixture: &Path) -> String {
    let file = if fixture.is_dir() { &fixture.join("src/main.chiba") } else { fixture };
    fs::read_to_string(file).unwrap_or_default()
}

fn check_run(fixture: &Path, mode: Mode) -> Result<(), Failed> {
    expect_ending(fixture, &run(fixture, mode)?)
}

/// The built-in engine gets the checked allocator, and Node gets the usual one, after the rewriting plugins.
fn check_wasm(fixture: &Path) -> Result<(), Failed> {
    check_run(fixture, Mode::Wasm)?;
    let (working, package) = (TempDir::new()?, TempDir::new()?);
    let module = package.path().join("module.wasm");
    copy_as_package(fixture, package.path(), Mode::Wasm)?;
    expect_status(&chiba().args(["build", "--target=wasm", "--out"]).arg(&module).arg(package.path()).output()?, 0)?;
    wasmparser::validate(&fs::read(&module)?)?;
    if !*HAS_NODE {
        let is_required = env::var("CI").is_ok_and(|value| value == "true");
        return if is_required { Err("CI needs Node 20 or later".into()) } else { Ok(()) };
    }
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/language/node.cjs");
    let output = Command::new("node").current_dir(&working).arg("--no-warnings").arg(script).arg(module).output()?;
    expect_ending(fixture, &output).map_err(|fault| format!("on Node: {}", fault.message().unwrap_or_default()).into())
}

fn expect_ending(fixture: &Path, output: &Output) -> Result<(), Failed> {
    let source = source(fixture);
    let expected = if fixture.is_dir() { fixture.join("expected.out") } else { fixture.with_extension("out") };
    let header = || source.lines().take_while(|line| line.starts_with("//"));
    let status = header().find_map(|line| line.strip_prefix("// exit: ")).map_or(Ok(0), str::parse)?;
    expect_status(output, status)?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    let mut wanted = header().filter_map(|line| line.strip_prefix("// stderr: "));
    if let Some(text) = wanted.find(|text| !stderr.contains(text)) {
        return Err(format!("standard error lacks `{text}`:\n{stderr}").into());
    }
    expect_stdout(&output.stdout, &fs::read(expected)?)
}

fn check_example(example: &Path) -> Result<(), Failed> {
    expect_status(&run(example, Mode::Plain)?, 0)
}

fn check_diagnostics(fixture: &Path) -> Result<(), Failed> {
    let output = chiba().args(["check", "--message-format", "json"]).arg(fixture).output()?;
    let mut missing = announced(&fs::read_to_string(fixture)?);
    let status = missing.iter().any(|(_, what)| what.starts_with("error")).into();
    let mut faults = Vec::new();
    for line in str::from_utf8(&output.stdout)?.lines() {
        let message: Value = serde_json::from_str(line)?;
        let text = |key: &str| message[key].as_str().unwrap_or_default();
        let is_here = fixture.file_name().is_some_and(|name| name == text("file"));
        let number = message["line"].as_u64().filter(|_| is_here).unwrap_or(0);
        let found = (number, format!("{}: {}", text("severity"), text("code")));
        match missing.iter().position(|announced| *announced == found) {
            _ if text("kind") != "diagnostic" => {}
            Some(index) => _ = missing.remove(index),
            None => faults.push(format!("line {number}: unannounced {}: {}", found.1, text("message"))),
        }
    }
    faults.extend(missing.iter().map(|(number, what)| format!("line {number}: missing {what}")));
    if faults.is_empty() {
        return expect_status(&output, status);
    }
    Err(format!("{}\n{}", faults.join("\n"), String::from_utf8_lossy(&output.stderr)).into())
}

/// Each marker's line, and its `severity: code`. A line may have several.
fn announced(source: &str) -> Vec<(u64, String)> {
    let marker = |comment: &str| {
        let (severity, rest) = comment.split_once(": ")?;
        let code = rest.split_whitespace().next()?;
        matches!(severity, "error" | "warning").then(|| format!("{severity}: {code}"))
    };
    let lines = (1..).zip(source.lines());
    lines.flat_map(|(number, line)| line.split("// ").skip(1).filter_map(marker).map(move |m| (number, m))).collect()
}

fn run(fixture: &Path, mode: Mode) -> Result<Output, Failed> {
    let (working, package) = (TempDir::new()?, TempDir::new()?);
    let mut command = chiba();
    command.current_dir(&working).args(["run", "--check-memory"]).args((mode == Mode::Wasm).then_some("--target=wasm"));
    if fixture.is_file() && mode != Mode::Optimised {
        command.arg(fixture);
    } else {
        copy_as_package(fixture, package.path(), mode)?;
        command.arg(package.path()).args((mode == Mode::Optimised).then_some("--release"));
    }
    Ok(command.output()?)
}

/// A package is built in a copy, so that no `target/` appears among the fixtures.
fn copy_as_package(fixture: &Path, package: &Path, mode: Mode) -> Result<(), Failed> {
    let inputs = WalkDir::new(fixture).into_iter().filter_entry(|entry| entry.path() != fixture.join("target"));
    for entry in inputs.flatten().filter(|entry| entry.file_type().is_file()) {
        let name = if entry.depth() == 0 { Path::new("src/main.chiba") } else { entry.path().strip_prefix(fixture)? };
        fs::create_dir_all(package.join(name).parent().unwrap())?;
        fs::copy(entry.path(), package.join(name))?;
    }
    let mut manifest = fs::read_to_string(package.join("chiba.toml")).unwrap_or_default();
    if mode != Mode::Plain && !manifest.contains("chiba.plugins") {
        manifest.push_str(PLUGINS);
        manifest.push_str(if mode == Mode::Wasm { WASM_PLUGIN } else { "" });
    }
    Ok(fs::write(package.join("chiba.toml"), manifest)?)
}
