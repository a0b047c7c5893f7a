//! Marked functions that are no kernels.

use crate::device::package;
use crate::sandbox::{assert_has, place};

/// The kernel starts on line 2, and `at` is the text that the error points at.
#[track_caller]
fn check(kernel: &str, at: &str, parts: &[&str]) {
    let main = format!("#[mp(gpu)]\n{kernel}\ndef main(): i64 = 0");
    let error = package(&main).error("build", "plugin-error");
    assert_has(&error.to_string(), parts);
    let (line, text) = main.lines().enumerate().find(|(_, text)| text.contains(at)).unwrap();
    assert_eq!(place(&error), format!("src/main.chiba:{}:{}", line + 1, text.find(at).unwrap() + 1));
}

const HEAD: &str = "def k(n: usize): Array[usize] =";

#[test]
fn an_error_in_a_helper_comes_with_the_chain_of_calls() {
    let helpers = "def a(i: usize): usize = b(i)\ndef b(i: usize): usize = [i, 2][0]";
    let notes = ["cannot allocate an array", "`main.k` calls `main.a`", "`main.a` calls `main.b`"];
    check(&format!("{HEAD} Array.tabulate(n) {{|i| a(i) }}\n{helpers}"), "[i, 2]", &notes);
}

#[test]
fn a_delimiter_is_refused() {
    let kernel = format!("{HEAD} Array.tabulate(n) {{|i| i + reset {{ 1 + shift k {{ k(1) }} }} }}");
    check(&kernel, "reset", &["cannot use `reset` or `shift`"]);
}

#[test]
fn cells_in_a_tuple_are_refused() {
    let kernel = format!("{HEAD} Array.tabulate(n) {{|i| let (a, b) = (Ref.new(i), 1); a.* + b }}");
    check(&kernel, "(Ref.new", &["cannot keep a `Ref` in a tuple"]);
}

#[test]
fn recursion_is_refused() {
    let helper = "def a(j: usize): usize = if j == 0 { 0 } else { 1 + a(j - 1) }";
    check(&format!("{HEAD} Array.tabulate(n) {{|i| a(i) }}\n{helper}"), "a(j - 1)", &["recursive call of `main.a`"]);
}

#[test]
fn an_error_in_the_prelude_is_shown_at_its_call() {
    check(&format!("{HEAD} Array.tabulate(n) {{|i| println(\"x\"); i }}"), "println", &["cannot call `std.println`"]);
    let in_branch = format!("{HEAD} Array.tabulate(n) {{|i| if i > 9 {{ panic(\"x\"); 0 }} else {{ i }} }}");
    check(&in_branch, "panic", &["cannot call `std.panic`"]);
}

#[test]
fn the_body_has_scalar_lets_and_then_a_tabulation() {
    check(&format!("{HEAD} [n]"), "[n]", &["must end in `Array.tabulate`"]);
    check(&format!("{HEAD} {{ let r = Ref.new(n); Array.tabulate(n) {{|i| r.* }} }}"), "Ref.new", &["`Ref[usize]`"]);
}

#[test]
fn parameters_are_scalars_and_their_arrays() {
    check("def k(s: String): Array[usize] = Array.tabulate(1) {|i| i }", "k(s", &["not `String`"]);
}

#[test]
fn a_type_error_in_a_helper_is_the_only_error() {
    let main =
        format!("#[mp(gpu)]\n{HEAD} Array.tabulate(n) {{|i| a(i) }}\ndef a(i: usize): usize = true\ndef main() = 0");
    assert_eq!(place(&package(&main).error("build", "type-mismatch")), "src/main.chiba:3:26");
}

#[test]
fn a_type_error_elsewhere_hides_no_error_of_a_kernel() {
    let messages = package(&format!("#[mp(gpu)]\n{HEAD} [n]\ndef main(): i64 = true")).json("build", 1);
    let codes: Vec<_> = messages.iter().filter_map(|message| message["code"].as_str()).collect();
    assert_eq!(codes, ["plugin-error", "type-mismatch"]);
}
