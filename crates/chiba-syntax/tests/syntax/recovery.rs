use chiba_syntax::parse;
use chiba_syntax::surface::Integrity;

use crate::{messages, render};

/// Checks that `text` has one error, and what is left of it. A `!` marks a damaged item, or damaged names.
#[track_caller]
fn check(text: &str, expected: &str) {
    let tree = parse(text);
    assert_eq!(tree.errors().len(), 1, "{:?}", messages(text));
    let mark = |integrity| if integrity == Integrity::Damaged { "!" } else { "" };
    let mut parts = Vec::new();
    for region in tree.surface(text).regions {
        parts.push(format!("{}{}:", region.namespace, mark(region.names)));
        parts.extend(region.imports.iter().map(|import| format!("use {}", render::path(&import.path))));
        for entry in region.items {
            let body = entry.body.map_or(String::new(), |body| format!("={}", render::expr(&body, body.root)));
            parts.push(format!("{}{}{body}", entry.item.name.name, mark(entry.item.integrity)));
        }
    }
    assert_eq!(parts.join(" "), expected);
}

/// Puts `code` between two statements of a function that another follows.
#[track_caller]
fn check_statement(code: &str, expected: &str) {
    let text = format!("def f() = {{\n  a\n  {}\n  z\n}}\ndef g() = 1", code.replace('\n', "\n  "));
    check(&text, &format!("main: f={{a; {expected} z}} g=1"));
}

#[test]
fn an_error_damages_only_its_statement() {
    for code in
        ["f(1 2)", "f(1", "f(1))", "x[1)", "x = 1", "x += 1", "1 + * 2", "a ? b", "\"\\q\"", "use a.1", ")", "}"]
    {
        check_statement(code, "damaged;");
    }
    check_statement("if c {\n  f(,)\n  b\n}", "(if c {damaged; b});");
    check_statement("f(,); b", "damaged; b;");
}

#[test]
fn a_damaged_let_still_binds() {
    check_statement("let x: T = (1 + 2", "let x: T = damaged;");
    check_statement("let (x y) = p", "let <x, y> = damaged;");
    check_statement("let x =\nlet y = 2", "let x = damaged; let y = 2;");
    check_statement("let x = a.\nlet y = 2", "let x = damaged; let y = 2;");
    check_statement("let x = 1 let y = 2", "let x = damaged; let y = 2;");
    check_statement("let mut x = 1", "let x = damaged;");
    check_statement("var x = 1", "let x = damaged;");
    check_statement("def x() = {\n  1\n}", "let x = damaged;");
}

#[test]
fn a_keyword_used_as_a_local_is_one_error() {
    check_statement("let data = 1\nf(data)", "let ? = damaged; damaged;");
}

#[test]
fn a_broken_arm_damages_the_match() {
    check_statement("match v {\n  A 1\n  B => 2\n}", "damaged;");
    check_statement("match v {\n  A => 1;\n  B => 2\n}", "damaged;");
    check_statement("match v {\n  A =>\n    let x = 1\n    f(x)\n  }\n  B => 2\n}", "damaged;");
}

#[test]
fn indentation_finds_the_missing_brace() {
    check_statement("if c {\n  b", "(if c {b; ?});");
    check_statement("match v {\n  A => 1", "damaged;");
    check_statement("while c {\n  b\n}", "damaged;");
    check_statement("if c\n  let b = 1\n} else {\n  d\n}", "damaged;");
}

#[test]
fn a_damaged_end_gives_the_block_an_unknown_tail() {
    check("def f() = { a; 1 + }", "main: f={a; damaged}");
    check("def f() = { 1 +; }", "main: f={damaged}");
    check("def f() = { let x = }", "main: f={let x = damaged; ?}");
}

#[test]
fn an_unclosed_bracket_stops_at_the_next_item() {
    check("def f() = {\n  a\n#[x]\nprivate def g() = 1", "main: f={a; ?} g=1");
    check("def f() = {\na\nb\nuse c\ntype T = U", "main: use c f={a; b; ?} T");
    check("def f() = g(1,\ndef g() = 1", "main: f=damaged g=1");
    check("def f() = a.\ndef g() = 1", "main: f=damaged g=1");
    check("data D {\n  A\ndef g() = 1", "main: D! g=1");
    check("namespace n {\n  def f() = (1\n}\ndef g() = 1", "main: g=1 main.n: f=damaged");
    check("namespace n {\n  def f() = 1", "main!: main.n!: f=1");
}

#[test]
fn an_unclosed_bracket_is_pointed_at() {
    let tree = parse("def f() = g(1\ndef g() = 1");
    let error = &tree.errors()[0];
    assert_eq!((error.message.as_str(), error.span.range()), ("expected `,` or `)`, found keyword `def`", 12..13));
    assert_eq!(error.related.as_ref().unwrap().0.range(), 11..12);
}

#[test]
fn an_error_in_a_header_damages_the_item() {
    check("def f(a: T b: T) = a\ndef g() = 1", "main: f!=a g=1");
    check("def f() -> T { 1 }\ndef g() = 1", "main: f!={1} g=1");
    check("def f(): T\ndef g() = 1", "main: f!=? g=1");
    check("#[a(]\ndef f() = 1", "main: f!=1");
    check("type T { x: }\ndef g() = 1", "main: T! g=1");
}

#[test]
fn a_misspelled_item_keeps_its_name() {
    check("fn f(x: T): T = x\ndef g() = 1", "main: f!=x g=1");
    check("def private f() = 1", "main: f!=1");
    check("struct S { x: T }", "main: S!");
}

#[test]
fn a_lost_name_damages_the_namespace() {
    check("def (x) = 1\ndef g() = 1", "main!: g=1");
    check("def match(x) = 1\ndef g() = 1", "main!: g=1");
    check("use a.{b c}\nuse d", "main!: use d");
    check("namespace .a\ndef g() = 1", "main!: g=1");
    check("some stray words\n1 2 3\ndef g() = 1", "main!: g=1");
    check("def f() = 1\n}\ndef g() = 1", "main: f=1 g=1");
}

#[test]
fn separate_mistakes_are_each_reported() {
    let text = "def f(a b) = {\n  let = 1\n  match v {\n    A 1\n    B 2\n  }\n  1x\n}\ntype = T";
    let lines =
        parse(text).errors().iter().map(|e| text[..e.span.start as usize].matches('\n').count()).collect::<Vec<_>>();
    assert_eq!(lines, [0, 1, 3, 4, 6, 8]);
}
