//! The WebAssembly target, and the engine that `run` has for it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::{ExitCode, Stdio};

use chiba::Compiler;
use serde_json::json;

use crate::sandbox::{MANIFEST, Ran, Sandbox, assert_has, exiting};
use crate::scripted::{description, enabling};
use crate::watch::Watch;

const MODULE: &str = "target/wasm/dev/app.wasm";
const WASM: &str = "[[chiba.plugins.before-lir]]\nname = 'wasm'\n";
const RUN: &str = "run --target wasm";

#[test]
fn each_name_of_the_target_builds_a_module() {
    let sandbox = Sandbox::package(&format!("#[compile_if(target=\"wasm-unknown-wasi\")]\n{}", exiting(0)));
    for name in ["wasm", "wasm-unknown-wasi", "wasm32-wasip1"] {
        assert_eq!(sandbox.json(&format!("build --target {name}"), 0)[0]["output"], MODULE);
        assert!(sandbox.read(MODULE).starts_with(b"\0asm"));
    }
}

#[test]
fn a_written_chain_must_have_a_link_step() {
    let sandbox = Sandbox::package(&exiting(200));
    let manifest = format!("{MANIFEST}[[chiba.plugins.before-bir]]\nname = 'const-fold'\n");
    sandbox.write("chiba.toml", &manifest);
    let error = sandbox.error("build --target wasm", "no-link-step");
    let (_, lines) = error["help"].as_str().unwrap().split_once('\n').unwrap();
    sandbox.write("chiba.toml", format!("{manifest}{lines}\nwhen = {{ target = 'wasm-unknown-wasi' }}\n"));
    sandbox.chiba(RUN, 200);
}

/// `tool` acts on `main.answer` at `hook`, and `rest` follows it in the manifest.
fn with_tool(hook: &str, action: &str, rest: &str) -> Sandbox {
    let sandbox = Sandbox::package("def answer(): i64 = 41\ndef main(): i64 = answer()");
    sandbox.add_plugin("tool");
    sandbox.write("tool/chiba-plugin.toml", description("tool").replace("before-bir", hook));
    let tool = enabling("tool", "tool", &format!("only = 'main.answer', action = '{action}', old = '41', new = '42'"));
    sandbox.write("chiba.toml", format!("{MANIFEST}{}{rest}", tool.replace("before-bir", hook)));
    sandbox
}

#[test]
fn host_code_of_either_hook_joins_the_module() {
    for (hook, later) in [("before-bir", &["simplify-cfg", "wasm"][..]), ("before-lir", &["wasm"])] {
        let sandbox = with_tool(hook, "host", &format!("[[chiba.plugins.before-lir]]\nname = 'simplify-cfg'\n{WASM}"));
        let steps = sandbox.json("build --target wasm --steps", 0);
        let of_host = steps.iter().filter(|step| step["scc"] == json!(["main.answer@tool"]));
        assert_eq!(Vec::from_iter(of_host.filter_map(|step| step["plugin"].as_str())), later);
        sandbox.chiba(RUN, 42);
        sandbox.chiba("run", 42);
    }
}

#[test]
fn a_take_over_that_the_module_cannot_call_is_blamed_on_its_plugin() {
    for hook in ["before-bir", "before-lir"] {
        for (action, code, words) in [
            ("take-over", "link", "`main.main` calls `main.answer`"),
            ("object", "plugin-error", "cannot join a WebAssembly module"),
        ] {
            let error = with_tool(hook, action, WASM).error("build --target wasm", code);
            assert_has(error["message"].as_str().unwrap(), &[words]);
            assert_eq!(json!([error["plugin"], error["scc"], error["line"]]), json!(["tool", ["main.answer"], 1]));
        }
    }
}

#[test]
fn a_link_step_that_does_not_get_the_entry_makes_no_module() {
    for (hook, code) in [("before-bir", "no-link-step"), ("before-lir", "link")] {
        let sandbox = with_tool(hook, "none", "");
        sandbox.write("tool/chiba-plugin.toml", description("tool").replace("before-bir", hook) + "link = true\n");
        assert_has(sandbox.error("build --target wasm", code)["message"].as_str().unwrap(), &["WebAssembly module"]);
    }
}

#[test]
fn arguments_variables_and_files_are_as_for_a_native_program() {
    let sandbox = Sandbox::package(
        r#"def show(path: str): () = match File.read(path) {
            Ok(text) => println(text)
            Err(error) => println("${error}")
        }
        def main(): i64 = {
            println("${Process.argv(1).unwrap()} ${Process.argv(3).is_some()} ${Process.env("COLOUR").unwrap()}")
            println("${Process.env("COLO").is_some()} ${Process.env("").is_some()}")
            File.write("../above.txt", "above").unwrap()
            [Process.argv(2).unwrap(), "../above.txt", "src", "", "chiba.toml/x", "../absent"].map((path) => show(path))
            eprintln("leaving")
            print("buffered")
            Process.exit(259)
        }"#,
    );
    let [native, wasm] = ["run --", "run --target wasm --"].map(|words| {
        let mut command = sandbox.command(words);
        command.arg(OsStr::from_bytes(b"--a\xe4\xb8")).arg(sandbox.path("../above.txt")).env("COLOUR", "grün=");
        let ran = Ran::expect(command.output().unwrap(), 3);
        (ran.stdout, ran.stderr)
    });
    assert_has(&wasm.0, &["--a\u{FFFD}\u{FFFD} false grün=\nfalse false\nabove\nabove\nsrc: Is a directory\n"]);
    assert_eq!(wasm, native);
}

#[test]
fn freed_memory_is_reused_and_a_size_beyond_32_bits_traps() {
    let sandbox = Sandbox::package(
        r#"def pages(): i32 = extern "wasi" "memory.size"
        def grow(text: String, left: i64): usize = if left == 0 { text.len() } else { grow(text + "12345678", left - 1) }
        def main(): () = {
            print("${grow("", 10_000)} ${pages() < 32}")
            Vec.filled(0x2000_0001, 0i64);
        }"#,
    );
    let ran = sandbox.chiba(RUN, 101);
    assert_eq!(ran.stdout, "80000 true");
    assert_has(&ran.stderr, &["trap: out of memory"]);
}

#[test]
fn a_program_ends_when_nobody_reads_its_output() {
    let sandbox = Sandbox::package("def main(): () = for { println(\"y\") }\n");
    let mut process = sandbox.command(RUN).stdout(Stdio::piped()).spawn().unwrap();
    drop(process.stdout.take());
    assert_eq!(process.wait().unwrap().code(), Some(141));
}

#[test]
fn an_import_that_the_engine_lacks_is_named() {
    let sandbox = Sandbox::package("def rand(): i32 = extern \"C\" \"rand\"\ndef main(): i32 = rand()\n");
    sandbox.chiba("build --target wasm", 0);
    assert_has(&sandbox.chiba(RUN, 1).stderr, &["missing-import", "`rand`"]);
}

#[test]
fn an_export_that_can_have_no_code_is_an_error() {
    for (item, message) in [
        ("def same[T](value: T): T = value", "a generic function cannot be exported"),
        ("def same(value) = value", "a generic function cannot be exported"),
        ("type Point = { x: i64 }", "only a function can be exported"),
        ("def LIMIT: i64 = 1", "only a function can be exported"),
    ] {
        let sandbox = Sandbox::package(&format!("#[export]\n{item}\n{}", exiting(0)));
        let error = sandbox.error("build --target wasm", "invalid-attribute");
        assert_eq!((&error["message"], &error["line"]), (&json!(message), &json!(1)));
    }
}

#[test]
fn an_embedder_runs_a_module_in_its_own_process() {
    let sandbox = Sandbox::package(&exiting(7));
    let status = Compiler::new().run(["run", "--target", "wasm", sandbox.path("").to_str().unwrap()]);
    assert_eq!(status, ExitCode::from(7));
}

#[test]
fn a_watch_restarts_a_module_that_never_ends() {
    let source = |word| format!("def main(): () = {{\nprintln(\"{word}\")\neprintln(\"\")\nfor {{}}\n}}\n");
    let sandbox = Sandbox::new(&[("a.chiba", &source("first"))]);
    let watch = Watch::start(&sandbox, "run a.chiba --target wasm");
    watch.next();
    assert_eq!(watch.line(), "first");
    sandbox.write("a.chiba", source("second"));
    watch.next();
    assert_eq!(watch.line(), "second");
}

#[test]
fn one_edit_makes_one_new_fragment_and_no_lir() {
    const FRAGMENTS: &str = "target/wasm/dev/plugins/wasm";
    let source = |value: u8| format!("def part(): i64 = {value}\ndef main(): i64 = part()\n");
    let sandbox = Sandbox::package(&source(1));
    let fragments = || sandbox.list(FRAGMENTS).into_iter().map(|name| sandbox.read(&format!("{FRAGMENTS}/{name}")));
    let watch = Watch::start(&sandbox, "build --target wasm --steps");
    assert_eq!(watch.next().finished["executed"]["lir"], 0);
    let (before, module): (Vec<_>, _) = (fragments().collect(), sandbox.read(MODULE));

    sandbox.write("src/main.chiba", source(2));
    let build = watch.next();
    assert_eq!(build.finished["executed"], json!({ "cir": 1, "plugin": 1, "bir": 1, "lir": 0, "code": 0 }));
    assert!(build.steps.iter().all(|step| step["scc"] == json!(["main.part"])));
    assert_eq!(fragments().filter(|fragment| !before.contains(fragment)).count(), 1);
    assert_ne!(sandbox.read(MODULE), module);

    std::fs::remove_dir_all(sandbox.path("target")).unwrap();
    sandbox.write("src/main.chiba", source(1));
    watch.next();
    assert_eq!((fragments().collect::<Vec<_>>(), sandbox.read(MODULE)), (before, module));
}
