//! Inputs at and just past each limit of `docs/limits.md`, and shapes whose cost once grew faster than they do.

use std::fs::File;
use std::process::Command;

use crate::sandbox::{EXECUTABLE, MANIFEST, Ran, Sandbox, assert_has, place};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn nested(open: &str, core: &str, close: &str, depth: usize) -> String {
    format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
}

/// Gives the place of the one diagnostic.
#[track_caller]
fn assert_past_limit(source: &str, words: &str) -> String {
    let error = Sandbox::package(source).error("check", "limit");
    assert_has(error["message"].as_str().unwrap(), &[words]);
    place(&error)
}

#[track_caller]
fn assert_exits(source: &str, status: i32) {
    Sandbox::package(source).chiba("run", status);
}

#[test]
fn a_huge_file_is_refused_unread() {
    for name in ["src/main.chiba", "chiba.toml"] {
        let sandbox = Sandbox::package("");
        File::create(sandbox.path(name)).unwrap().set_len((256 << 20) + 1).unwrap();
        assert_eq!(sandbox.error("check", "limit")["message"], format!("`{name}` is larger than 256 MiB"));
    }
}

#[test]
fn the_deepest_and_the_tallest_expressions_run() {
    let (deep, tall) = (nested("-(", "7", ")", 498), "x".to_owned() + &" + x".repeat(19_990));
    assert_exits(&format!("def tall(x: i64): i64 = {tall}\ndef main(): i64 = {deep} + tall(1) - 19991"), 7);
}

#[test]
fn the_limits_of_the_parser_have_the_common_code() {
    assert_past_limit(&format!("def main(): i64 = {}", nested("(", "1", ")", 1001)), "more than 1000 levels");
    assert_past_limit(&format!("def main(): i64 = 1{}", " + 1".repeat(20_001)), "more than 20000 levels");
    assert_past_limit(&nested("namespace n {", "", "}", 101), "more than 100 levels");
}

#[test]
fn a_chain_of_aliases_has_a_limit() {
    let chain = |length: usize| {
        lines(length - 1, |i| format!("type A{i} = A{}", i + 1)) + &format!("type A{} = i64\n", length - 1)
    };
    assert_exits(&(chain(100) + "def main(): A0 = 3"), 3);
    assert_eq!(assert_past_limit(&chain(101), "more than 100 aliases"), "src/main.chiba:1:11");
}

#[test]
fn types_and_instances_have_limits() {
    let doubled = |times| format!("let a = true\n{}", "let a = (a, a)\n".repeat(times));
    assert_past_limit(&format!("def main() = {{ {} }}", doubled(13)), "more than 10000 parts");
    let passed = |times| format!("def id[T](x: T): T = x\ndef main(): i64 = {{ {}id(a); 4 }}", doubled(times));
    assert_exits(&passed(8), 4);
    assert_past_limit(&passed(9), "`id` has too large a type argument");
    assert_past_limit("def f[T](x: T): T = { f((x, x)); x }\ndef main() = f(1)", "ever larger types");
}

#[test]
fn far_too_many_obligations_are_one_error() {
    let source = format!("def f(x) = {{\n{}}}", lines(4000, |i| format!("x.a{i}")));
    assert_eq!(assert_past_limit(&source, "more than 1000 obligations"), "src/main.chiba:1:5");
}

#[test]
fn a_match_can_be_too_complex() {
    let row = |at| (0..200).map(|i| if i == at || i == at + 100 { "true" } else { "_" }).collect::<Vec<_>>().join(", ");
    let (ty, arms) = (["bool"; 200].join(", "), lines(100, |at| format!("({}) => 1", row(at))));
    assert_past_limit(&format!("def f(x: ({ty})): i64 = match x {{\n{arms}}}"), "too complex");
}

#[test]
fn deep_tables_in_a_manifest_are_an_error() {
    for value in [nested("[", "1", "]", 50_000), nested("{ a = ", "1", " }", 50_000)] {
        let manifest = format!("{MANIFEST}[[chiba.plugins.before-bir]]\nname = \"const-fold\"\nargs.a = {value}\n");
        let sandbox = Sandbox::new(&[("chiba.toml", &manifest), ("src/main.chiba", "")]);
        assert_eq!(sandbox.json("check", 1)[0]["file"], "chiba.toml");
    }
}

#[test]
fn layers_of_reexports_are_searched_once_each() {
    let layer = |i| format!("namespace n{i} {{ public use main.n{}.{{f, g, Shape}} }}", i + 1);
    let last = "namespace n40 { def f() = 2\ndef g() = 3\ndata Shape = { Dot(i64) } }";
    let main = "def main() = match n0.Dot(n0.f() * n0.g()) { n0.Dot(x) => x }";
    assert_exits(&format!("{}{last}\n{main}", lines(40, layer)), 6);
}

#[test]
fn an_obligation_goes_round_a_large_scc() {
    let member =
        |i| format!("def f{i}[A, B](a: A, b: B, n: i64): i64 = if n > 0 {{ f{}(b, a, n - 1) }} else {{ 5 }}", i + 1);
    let scc = lines(41, member) + "def f41[A, B](a: A, b: B, n: i64): i64 = { a - a; f0(b, a, n) }\n";
    assert_exits(&format!("{scc}def main() = f0(true, 1, 90) + f7(1, true, 90) + f8(true, 1, 90)"), 15);
    Sandbox::package(&format!("{scc}def main() = f8(1, true, 90)")).error("check", "invalid-operand");
}

#[test]
fn statics_that_share_functions_keep_their_order() {
    let statics = lines(30, |i| format!("def S{i}: i64 = f{i}()"));
    let functions = lines(30, |i| format!("def f{i}(): i64 = f{}() + {}", i + 1, if i == 9 { "B" } else { "1" }));
    let source = format!("{statics}{functions}def f30(): i64 = A\ndef B: i64 = S20\ndef main() = S0\n");
    assert_exits(&format!("{source}def A: i64 = 2"), 43);
    Sandbox::package(&format!("{source}def A: i64 = S29")).error("check", "static-cycle");
}

#[test]
fn a_misspelling_is_found_among_many_names() {
    let names = lines(600, |i| format!("def {}_value{i}(): i64 = 1", ["left", "right"][i % 2]));
    let sandbox = Sandbox::package(&format!("{names}def main() = left_valeu300() + light_value301()"));
    assert_has(&sandbox.chiba("check", 1).stderr, &["mean `left_value300`", "mean `right_value301`"]);
}

#[test]
fn a_huge_frame_without_calls_traps_on_overflow() {
    let (lets, uses) = (lines(6000, |i| format!("let a{i} = x * {i}")), lines(6000, |i| format!("let x = x ^ a{i}")));
    let leaf = format!("def leaf(x: i64): i64 = {{\n{lets}{uses}x\n}}");
    let sandbox =
        Sandbox::package(&format!("{leaf}\ndef down(x: i64): i64 = leaf(x) + down(x + 1)\ndef main() = down(0)"));
    sandbox.chiba("build", 0);
    // The margin is a quarter of so small a stack, which is less than the frame.
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -s 128 && exec \"$0\""]).arg(sandbox.path(EXECUTABLE)).env_clear();
    assert_has(&Ran::expect(shell.output().unwrap(), 101).stderr, &["stack overflow", "main.leaf"]);
}

#[test]
fn ir_text_may_hold_a_deep_type_but_not_an_unknown_one() {
    let text = |core| format!("fn main.f(%0: {}): i64 = 1i64", nested("std.Option[", core, "]", 1500));
    let sandbox = Sandbox::new(&[("deep.cir", &text("i64")), ("wrong.cir", &text("std.Nothing"))]);
    assert_has(&sandbox.chiba("emit bir deep.cir", 0).stdout, &["main.f"]);
    assert_has(&sandbox.chiba("emit bir wrong.cir", 1).stderr, &["there is no type `std.Nothing`"]);
}
