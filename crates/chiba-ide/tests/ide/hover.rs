use chiba_ide::{Hover, hover};

use crate::fixture::Fixture;

fn ask(source: &str) -> Hover {
    Fixture::new(source).ask(hover).expect("a hover")
}

#[track_caller]
fn check(source: &str, code: &str) {
    assert_eq!(ask(source).code, code);
}

#[test]
fn a_local_shows_its_inferred_type() {
    check(r#"def f() = { let names = ["a"]; "${na$0mes.len()}" }"#, "let names: Array[String]");
    check("def f[T](x: T) = [x].map((ite$0m) => item)", "item: T");
    check("def f(o: Option[u8]) = match o { whole$0 @ Some(_) => 1, None => 0 }", "let whole: Option[u8]");
}

#[test]
fn a_function_shows_its_whole_signature() {
    check("type Id = u32\nprivate def $0next(id: Id, by) = id + by", "private def next(id: Id, by: u32): u32");
    check("def g$0cd(a, 0) = a\ndef gcd(a: i64, b) = gcd(b, a % b)", "def gcd(a: i64, b: i64): i64");
    check(r#"def $0abs(n: i32): i32 = extern "C" "abs""#, r#"def abs(n: i32): i32 = extern "C" "abs""#);
    check("def $0LIMIT = 1u8", "def LIMIT: u8");
}

#[test]
fn obligations_are_shown_as_rows() {
    check("def $0title(v) = v.name", "def title[T0: {r | name: T1}, T1](v: T0): T1");
}

#[test]
fn a_generic_call_shows_its_type_arguments_and_the_preludes_docs() {
    let hover = ask("def f() = Some(true).unwrap$0_or(false)");
    assert_eq!(hover.code, "def Option[T].unwrap_or(self, fallback: T): T\n// T = bool");
    assert_eq!(hover.container.as_deref(), Some("std"));
    assert_eq!(hover.docs, "The value, or `fallback` if there is none.");
}

#[test]
fn types_and_their_members_show_their_declarations() {
    let types = "type Box[T] = { item: T }\ndata Token = { End, At(line: i64) }\n";
    check(&format!("{types}def f(b: B$0ox[u8]) = b"), "type Box[T] = { item: T }");
    check(&format!("{types}def f(b: Box[u8]) = b.it$0em"), "item: u8");
    check(&format!("{types}def f() = Token.A$0t(1)"), "At(line: i64)");
    check(&format!("{types}def Token.same(self): Se$0lf = self"), "data Token = { End, At(line: i64) }");
    check("def f() = (1, true)._$02", "_2: bool");
}

#[test]
fn a_number_shows_the_type_that_it_was_given() {
    check("def f(x: u16) = x + 1$02", "u16");
}

#[test]
fn docs_come_from_any_clause_and_from_around_attributes() {
    assert_eq!(ask("def f$0(0) = 0\n/// One.\n///\n/// Two.\ndef f(n) = n").docs, "One.\n\nTwo.");
    assert_eq!(ask("/// One.\n#[entry]\n/// Two.\ndef sta$0rt() = ()").docs, "One.\nTwo.");
    assert_eq!(ask("/// Type.\ntype P = {\n/// Across.\nx: i64 }\ndef f(p: P) = p.$0x").docs, "Across.");
}

#[test]
fn backticks_in_code_cannot_end_its_fence() {
    let markdown = ask(r#"def $0f(): () = extern "C" "```x""#).markdown();
    assert_eq!(markdown, "```chiba\nmain\n```\n\n````chiba\ndef f(): () = extern \"C\" \"```x\"\n````");
}

#[test]
fn unfinished_code_still_answers() {
    check("def f(count: u8) = {\n    let twice = count * 2\n    twi$0ce.\n", "let twice: u8");
}

#[test]
fn blanks_comments_and_unknown_names_show_nothing() {
    for source in ["def f() = $0 1", "// f$0\ndef f() = 1", "def f() = mis$0sing"] {
        assert_eq!(Fixture::new(source).ask(hover), None, "{source}");
    }
}
