//! The help that comes with mistakes which the language invites.

use crate::sandbox::{Sandbox, assert_has};

/// Each definition has one error, whose help has the text beside it.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let source: Vec<&str> = cases.iter().map(|(definition, _)| *definition).collect();
    let messages = Sandbox::package(&source.join("\n")).json("check", 1);
    assert_eq!(messages.len(), cases.len() + 1, "{messages:#?}");
    for (message, (definition, help)) in messages.iter().zip(cases) {
        assert_has(message["help"].as_str().unwrap_or(definition), &[help]);
    }
}

#[test]
fn a_syntax_error_says_how_it_is_written() {
    check(&[
        ("def a(xs: Array[i64]) = xs.map {|x| x }", "`xs.map() {|x| … }`"),
        ("type P = { x: i64 }\ndef b(p: P): P = P { p | x: 1 }", "write just `{ base | field: value }`"),
        ("def c(n: Option[i64]): i64 = n?", "`.and_then(…)`"),
        ("def d(): i64 = { let x, y = (1, 2); x + y }", "`let (a, b) = …`"),
    ]);
}

#[test]
fn a_mismatch_from_precedence_says_where_parentheses_go() {
    check(&[
        ("def a(x: i64, i: usize): i64 = x * i as i64", "write `(… as i64)`"),
        ("def b(x: i64, i: usize): i64 = x + i", "use `as i64`"),
        ("def c(x: u32): bool = x & 1 == 1", "`(a & b) == c`"),
    ]);
}

#[test]
fn a_value_that_is_nearly_right_gets_its_conversion() {
    check(&[
        ("def a(cell: Ref[i64]): () = { cell := 1 }", "drops the value"),
        ("def b(all: Vec[i64]): () = all.push(1)", "drops the value"),
        ("def c(x: i64): {x: i64} = { x }", "`{ x: x }`"),
        ("def d(view: Slice[i64]): Array[i64] = view", "`Array.from(…)`"),
        ("def e(all: Vec[i64]): Slice[i64] = all", "`.freeze()`"),
        ("def f(text: str): bool = text[0] == 'a'", "`as u8`"),
    ]);
}

#[test]
fn clauses_that_were_meant_as_a_method_are_told_of_self() {
    let clauses = "data D = { A, B }\ndef D.n(A): i64 = 1\ndef D.n(B) = 2\ndef f(d: D): i64 = d.n()";
    check(&[(clauses, "`self @ pattern`")]);
}
