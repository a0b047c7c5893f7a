use chiba_ide::signature_help;

use crate::fixture::Fixture;

const ITEMS: &str = "
/// Adds.
def add(a: i64, b: i64): i64 = a + b
def pick(flag, other) = if flag { other } else { 0 }
data Shape = { Rect(w: f64, h: f64), Dot }
type Box[T] = { value: T, make: (bool) => T }
def Box[T].put(self, value: T, at: usize): i64 = 0
def f(b: Box[i64], g: (i64, bool) => String, s: Shape, d: dyn {r | go: (rune) => i64}) = {
    ";

/// The active parameter is in `‹›`.
#[track_caller]
fn check(code: &str, expected: &str) {
    let shown = Fixture::shared(&format!("{ITEMS}{code}")).ask(signature_help).map(|help| {
        let Some(active) = help.params.get(help.active).cloned() else { return help.label };
        format!("{}‹{}›{}", &help.label[..active.start], &help.label[active.clone()], &help.label[active.end..])
    });
    assert_eq!(shown.unwrap_or_default(), expected, "{code}");
}

const FIRST: &str = "def add(‹a: i64›, b: i64): i64";
const SECOND: &str = "def add(a: i64, ‹b: i64›): i64";

#[test]
fn the_commas_before_the_cursor_choose_the_parameter() {
    check("add($0)\n}", FIRST);
    check("add(1$0, 2)\n}", FIRST);
    check("add(1, $0)\n}", SECOND);
    check("add([1, 2][0$0], 2)\n}", FIRST);
    check("add(\n        1,\n        $0\n    )\n}", SECOND);
    check("add(1, 2, $0)\n}", "def add(a: i64, b: i64): i64");
    check("add$0(1, 2)\n}", "");
    check("add(1, 2)$0\n}", "");
}

#[test]
fn a_call_may_be_unclosed() {
    check("add($0", FIRST);
    check("let n = add(1, $0\n    println(\"a\")\n}", SECOND);
    check("add(1, b.$0\n    b\n}", SECOND);
    check("println(\"${add(1, $0\n}", SECOND);
    check("println(\"${add($0\")\n}", FIRST);
    check("add(1, \"a, b$0\n}", SECOND);
}

#[test]
fn the_innermost_call_counts() {
    check("pick(true, add($0\n}", FIRST);
    check("add(pick(true, 1), $0\n}", SECOND);
    check("add(pick(true, 1)$0\n}", FIRST);
    check("add(1, { $0 })\n}", "");
}

#[test]
fn anything_callable_has_a_signature() {
    check("pick(true, $0)\n}", "def pick(flag: bool, ‹other: i64›): i64");
    check("b.put(1, $0\n}", "def Box[T].put(self, value: T, ‹at: usize›): i64");
    check("Box.put($0\n}", "def Box[T].put(‹self›, value: T, at: usize): i64");
    check("Rect(1.0, $0\n}", "Rect(w: f64, ‹h: f64›): Shape");
    check("Shape.Rect($0\n}", "Rect(‹w: f64›, h: f64): Shape");
    check("match s { Rect(w, $0) => 1 }\n}", "Rect(w: f64, ‹h: f64›): Shape");
    check("g(1, $0\n}", "g(i64, ‹bool›): String");
    check("b.make($0\n}", "make(‹bool›): i64");
    check("d.go($0\n}", "go(‹rune›): i64");
    check("let twice = (n: u8) => n * 2\n    twice($0\n}", "twice(‹u8›): u8");
}

#[test]
fn a_pipe_fills_a_parameter() {
    check("1 |> add($0\n}", SECOND);
    check("1 |> add($0, _)\n}", FIRST);
    check("1 |> b.put($0)\n}", "def Box[T].put(self, value: T, ‹at: usize›): i64");
}

#[test]
fn the_callee_brings_its_docs() {
    assert_eq!(Fixture::shared(&format!("{ITEMS}add($0")).ask(signature_help).unwrap().docs.as_deref(), Some("Adds."));
}
