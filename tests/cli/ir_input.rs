//! IR text as the input of `emit` and of a plugin.

use std::fs::File;
use std::process::Stdio;

use crate::sandbox::{MANIFEST, Ran, Sandbox, assert_has, place};
use crate::scripted::{enabling, replacing};

const PROGRAM: &str = r#"
type Point { y: i64, x: i64 }
data Shape { Dot(Point), Nothing }
def LIMIT: i64 = 7
def even(n: i64): bool = if n == 0 { true } else { odd(n - 1) }
def odd(n: i64): bool = if n == 0 { false } else { even(n - 1) }
def twice[T](f: (T) => T, value: T): T = f(f(value))
def first(found: Option[Shape]): i64 = match found {
  Some(Dot(point)) => point.x
  _ => LIMIT
}
def main(): i64 = {
  let point = twice((p: Point) => Point { y: p.x, x: p.y + LIMIT }, Point { y: 1, x: 2 })
  if point == (Point { y: 0, x: 0 }) || even(4) { println("${point.x}") }
  first(Some(Dot(point)))
}
"#;
const SUM: &str = "fn main.f(): i64 = (4000i64 + 321i64)\n";

fn emitted(sandbox: &Sandbox, words: &str) -> String {
    sandbox.chiba(&format!("emit {words}"), 0).stdout
}

fn with_ir_of(program: &str) -> Sandbox {
    let sandbox = Sandbox::new(&[("p.chiba", program)]);
    for layer in ["cir", "bir"] {
        sandbox.write(&format!("p.{layer}"), emitted(&sandbox, &format!("{layer} p.chiba")));
    }
    sandbox
}

#[track_caller]
fn assert_like_source(sandbox: &Sandbox, words: &str, files: &[&str]) {
    let expected = emitted(sandbox, &format!("{words} p.chiba"));
    for file in files {
        assert_eq!(emitted(sandbox, &format!("{words} {file}")), expected, "emit {words} {file}");
    }
}

#[test]
fn emitted_text_is_lowered_like_its_source() {
    let sandbox = with_ir_of(PROGRAM);
    assert_like_source(&sandbox, "cir", &["p.cir"]);
    for words in ["bir", "lir", "lir --release", "bir --def main.odd"] {
        assert_like_source(&sandbox, words, &["p.cir", "p.bir"]);
    }
}

#[test]
fn a_real_program_is_optimised_like_its_source() {
    assert_like_source(&with_ir_of(include_str!("../../examples/huffman.chiba")), "lir --release", &["p.cir", "p.bir"]);
}

#[test]
fn a_library_and_a_function_that_never_returns_are_declared() {
    let program = "def N: i64 = 3\ndef stop(): Never = stop()\ndef f(n: i64): i64 = if n > N { n } else { stop() }\n";
    let sandbox = with_ir_of(program);
    assert_has(&emitted(&sandbox, "bir p.chiba"), &["declare library", "declare fn main.stop(): Never"]);
    assert_like_source(&sandbox, "lir --release", &["p.cir", "p.bir"]);
}

#[test]
fn the_prelude_and_callees_need_no_declarations() {
    let text = "\u{feff}fn a.f(%0: i64): std.Option[i64] =\r\n  variant Some(call b.g(%0): i64): std.Option[i64]\r\n";
    assert_has(&emitted(&Sandbox::new(&[("f.cir", text)]), "bir f.cir"), &["call b.g(%0)", "new "]);
}

#[test]
fn a_missing_layout_shows_the_line_to_add() {
    let text = "fn main.f(): i64 =\n  (record {y = 1i64, x = 2i64}: main.P).x: i64\n";
    let sandbox = Sandbox::new(&[("f.cir", text)]);
    let error = sandbox.error("emit bir f.cir", "invalid-ir");
    let line = error["help"].as_str().unwrap().lines().last().unwrap();
    assert_eq!(line, "declare type main.P {y: i64, x: i64}");
    sandbox.write("f.cir", format!("{text}{line}"));
    assert_has(&emitted(&sandbox, "bir f.cir"), &["const 2", "return %1"]);
}

#[test]
fn faults_have_places() {
    let cases = [
        ("f.cir", "fn main.f(): i64 =\n  (1i64 ? 2i64)", "ir-syntax", "f.cir:2:9"),
        ("f.cir", "fn main.f(): i64 = {\n  ^0 ();\n  ^0 if 1i64 then 2i64 else 3i64\n}", "invalid-ir", "f.cir:3:9"),
        ("f.cir", "fn main.f(): () = ()\nfn main.f(): () = ()", "invalid-ir", "f.cir:2:1"),
        ("f.cir", "fn main.f(): () = call std.prnitln(): ()", "invalid-ir", "f.cir:1:19"),
        ("f.cir", "fn main.f(): () = ()\ndeclare fn main.f(i64): ()", "invalid-ir", "f.cir:2:1"),
        ("f.cir", "fn std.rt_trap_match(): i64 = 1i64", "invalid-ir", "f.cir:1:1"),
        ("f.cir", "fn m.f(): () = apply (closure() call `m.f#0`(1i64): ())()", "invalid-ir", "f.cir:1:1"),
        ("f.cir", "declare type main.P {x: i64, x: i64}", "invalid-ir", "f.cir:1:1"),
        ("f.bir", "fn main.f() {\nb0:\n  %0: i64 = const 1\n  retain %0\n  return\n}", "invalid-ir", "f.bir:4:3"),
        ("f.bir", "local fn main.f() {\nb0:\n  return\n}", "invalid-ir", "f.bir:1:1"),
    ];
    for (file, text, code, expected) in cases {
        assert_eq!(place(&Sandbox::new(&[(file, text)]).error(&format!("emit lir {file}"), code)), expected, "{text}");
    }
}

#[test]
fn no_layer_is_turned_back() {
    let sandbox = Sandbox::new(&[("f.bir", "fn main.f() {\nb0:\n  return\n}\n"), ("f.cir", SUM)]);
    sandbox.error("emit cir f.bir", "wrong-layer");
    sandbox.error("emit syntax f.cir", "wrong-layer");
    sandbox.error("emit bir f.cir --def main.g", "unknown-definition");
}

#[test]
fn deep_nesting_is_lowered_or_refused() {
    let nested = |depth| format!("fn main.f(%0: bool): bool = {}%0{}", "not(".repeat(depth), ")".repeat(depth));
    let sandbox = Sandbox::new(&[("deep.cir", &nested(24_000)), ("deeper.cir", &nested(100_000))]);
    assert_has(&emitted(&sandbox, "lir deep.cir"), &["main.f"]);
    sandbox.error("emit lir deeper.cir", "ir-syntax");
}

#[test]
fn a_built_in_plugin_needs_no_manifest_and_its_rewrite_can_be_piped() {
    let sandbox = Sandbox::new(&[("f.cir", &format!("{SUM}fn main.g(%0: i64): i64 = %0"))]);
    let outcomes = sandbox.chiba("plugin replay f.cir --plugin const-fold", 0).stdout;
    assert_has(
        &outcomes,
        &["`main.f`: const-fold at before-bir, rewrite", "4321", "`main.g`: const-fold at before-bir, decline"],
    );

    sandbox.write("piped", sandbox.chiba("plugin replay f.cir --plugin const-fold --emit", 0).stdout);
    let input = Stdio::from(File::open(sandbox.path("piped")).unwrap());
    let lowered = Ran::expect(sandbox.command("emit bir -").stdin(input).output().unwrap(), 0);
    assert_has(&lowered.stdout, &["const 4321", "fn main.g"]);
}

#[test]
fn replay_says_what_is_wrong_with_its_plugin() {
    let sandbox = Sandbox::new(&[("f.cir", SUM)]);
    let complaint = |words: &str, status| sandbox.chiba(&format!("plugin replay f.cir {words}"), status).stderr;
    assert_has(&complaint("", 2), &["--plugin NAME"]);
    assert_has(&complaint("--plugin cost-fold", 1), &["unknown-plugin", "const-fold"]);
    assert_has(&complaint("--plugin simplify-cfg", 1), &["does not run at `before-bir`"]);
    assert_has(&complaint(r#"--plugin const-fold --args {"x":1}"#, 1), &["refuses its arguments"]);
}

#[test]
fn a_package_gives_the_plugin_and_its_arguments() {
    let manifest = format!("{MANIFEST}{}", enabling("swap", "swap", &replacing("main.", 1, 2)));
    let sandbox = Sandbox::new(&[("app/chiba.toml", &manifest), ("f.cir", "fn main.f(): i64 = 1i64\n")]);
    sandbox.add_plugin("app/swap");
    let replay = |words: &str, status| sandbox.chiba(&format!("plugin replay f.cir --plugin swap {words}"), status);
    assert_eq!(replay("--package app --emit", 0).stdout, "fn main.f(): i64 = 2i64\n");
    assert_has(&replay("", 1).stderr, &["unknown-plugin"]);

    let replacing = |old, new| format!(r#"--package app --args {{"action":"replace","old":"{old}","new":"{new}"}}"#);
    assert_has(&replay(&replacing("1i64", "true"), 1).stdout, &["its rewrite is not valid IR"]);
    assert_has(&replay(&replacing("i64", "u8"), 1).stdout, &["changes the signature of `main.f`"]);
    let refused = replay(r#"--package app --emit --args {"action":"refuse"}"#, 1);
    assert_eq!(refused.stdout, "");
    assert_has(&refused.stderr, &["plugin-error", "refused"]);
}

#[test]
fn a_replay_for_wasm_needs_no_link_step_in_the_manifest() {
    let manifest = format!("{MANIFEST}[[chiba.plugins.before-bir]]\nname = 'const-fold'\n");
    let sandbox = Sandbox::new(&[("chiba.toml", &manifest), ("f.cir", SUM)]);
    assert_has(&sandbox.chiba("plugin replay f.cir --plugin const-fold --target wasm --emit", 0).stdout, &["4321"]);
}

#[test]
fn a_text_that_a_plugin_compiles_sees_the_package() {
    let rules = "args.rules = [{ from = 'main.square($x)', to = '$x * $x' }]";
    let sandbox = Sandbox::package("def square(x: i64): i64 = x * x\ndef main(): i64 = 0\n");
    sandbox.write("chiba.toml", format!("{MANIFEST}[[chiba.plugins.before-bir]]\nname = 'domain-rewrite'\n{rules}\n"));
    sandbox.write("f.cir", "fn other.f(%0: i64): i64 = call main.square(%0): i64\n");
    let rewritten = sandbox.chiba("plugin replay f.cir --plugin domain-rewrite --emit", 0).stdout;
    assert!(rewritten.contains(" * ") && !rewritten.contains("square"), "{rewritten}");
}
