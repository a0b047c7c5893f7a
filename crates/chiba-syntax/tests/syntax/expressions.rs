use chiba_syntax::surface::{BracketArg, Expr};

use crate::{check, check_error, only_item};

#[test]
fn operators_bind_by_the_table() {
    check("a := b := c |> d || e && f", "(a := (b := (c |> (d || (e && f)))))");
    check("a && b | c ^ d & e == f + g << h * -i", "(a && (b | (c ^ (d & (e == (f + (g << (h * (- i)))))))))");
    check("a - b - c < d == e", "((((a - b) - c) < d) == e)");
    check("a + b * c as u8 >> 1 via p.q", "(a + (via (((b * c) as u8) >> 1)))");
    check("!a.b(c)[d].*", "(! a.b(c)[d].*)");
}

#[test]
fn a_minus_joins_only_a_bare_integer() {
    check(
        "-128i8; -1i8 as u64; -5.abs(); -(5); -1.5; a -1",
        "-128I8; (-1I8 as u64); (- 5.abs()); (- 5); (- 1.5f); (a - 1)",
    );
}

#[test]
fn dots_and_colons_are_read_by_their_place() {
    check(
        "x._1._2; 1.25.to_fixed(2); x[0..4]; x.*.y; x.* * y",
        "x._1._2; 1.25f.to_fixed(2); (slice x 0 4); x.*.y; (x.* * y)",
    );
    check(
        "r :=v; let x:i64 = :ok; {x:y}; self.type := :data",
        "(r := v); let x: i64 = :ok; <x: y>; (self.type := :data)",
    );
}

#[test]
fn a_range_stands_only_directly_inside_an_index() {
    check("x[a + 1..n - 1]", "(slice x (a + 1) (n - 1))");
    check("x[a & b]", "x[(a & b)]");
    for code in ["a..b", "x[(a..b)]", "x[a..]", "x[..b]", "x[a..b, c]", "x[a & b..c]", "x[]"] {
        check_error(code, "expected");
    }
}

#[test]
fn a_line_end_ends_a_statement() {
    check("a\n(b)\n[c]\n-d\n{e}\n!f\n:ok", "a; b; [c]; (- d); {e}; (! f); :ok");
    check("if a { b }\n(c)\nfor { }\n-1", "(if a {b}); c; (for {}); -1");
    check("x.*\n(y)\nx as T\n[1]\nbreak\n:ok", "x.*; y; (x as T); [1]; break; :ok");
    check("a /*\n*/ b;;; c;", "a; b; c;");
    check_error("a b", "expected `;` or a line end, found `b`");
}

#[test]
fn a_line_end_does_not_end_what_needs_more() {
    check("a +\nb\n* c\n.d.\ne\n|> f", "((a + (b * c.d.e)) |> f)");
    check("let\nx:\nT =\nif\na { b }\nelse\n{ c }", "let x: T = (if a {b} {c});");
}

#[test]
fn the_innermost_bracket_decides_about_line_ends() {
    check("(a\n- b\n(c))", "(a - b(c))");
    check("{x: a\n- b}", "<x: (a - b)>");
    check("f({ a\n- b })", "f({a; (- b)})");
}

#[test]
fn braces_are_blocks_or_records() {
    check("{}; {x}; {x,}; {x, y: 1}; {type: 1}", "{}; {x}; <x: x>; <x: x, y: 1>; <type: 1>");
    check("{a | b}; {a | b | x: 1, y}; {f(a) |\nx: b | c}", "{(a | b)}; <(a | b) | x: 1, y: y>; <f(a) | x: (b | c)>");
    check("{x\n:ok}; {return :ok}; {break :l}; {for :l {}}", "{x; :ok}; {(return :ok)}; {break:l}; {(for:l {})}");
    check("a.P[T] { x }; P {}", "a.P[T]<x: x>; P<>");
}

#[test]
fn a_head_takes_no_named_record() {
    check("if a { b }; match (P { x }) {}; for a.b { c }", "(if a {b}); (match P<x: x>: ); (for a.b {c})");
    check_error("if a == P { x: 1 } { b }", "expected a block, found a record");
}

#[test]
fn lists_take_one_trailing_comma() {
    check("(); (a); (a,); (a, b,); [a,]; f(a,)", "<>; a; <a>; <a, b>; [a]; f(a)");
    for code in ["(,)", "[a,,]", "f(, a)"] {
        check_error(code, "expected an expression, found `,`");
    }
}

#[test]
fn a_lambda_reaches_as_far_right_as_it_can() {
    check("(x) => (y: T): U => x |> y", "(fn(x) (fn(y: T): U (x |> y)))");
    check("f(((a, _)) => a, () => 1)", "f((fn(<a, _>) a), (fn() 1))");
}

#[test]
fn a_lambdas_result_type_leaves_it_an_arrow() {
    check("(): (A, B) => (a, b)", "(fn(): (A, B) <a, b>)");
    check("(): () => f()", "(fn(): () f())");
    check("(): () => (x) => x", "(fn(): () (fn(x) x))");
    check("(): (A) => B[C] => (x) => x", "(fn(): (A) => B[C] (fn(x) x))");
    check("(): (A) => () => g", "(fn(): (A) => () g)");
}

#[test]
fn a_trailing_closure_is_the_last_argument() {
    check("f(a) {|x, y: T| x; y }.g() {|| }", "f(a, (fn(x, y: T) {x; y})).g((fn() {}))");
    check("f() #[hot]\n{|x| x }", "f((#hot (fn(x) {x})))");
    check("if f() {|x| x } { a }", "(if f((fn(x) {x})) {a})");
    check_error("f()\n    {|x| x }", "a closure in braces must follow a call");
}

#[test]
fn arms_part_at_commas_at_line_ends_or_at_nothing() {
    let expected = r#"(match v: A => a, -1 => b, <c, d> => <>, :ok => f, <x: x> => 1, "s" => 2, _ => 3, B(y) => 4)"#;
    for between in [", ", "\n", "  "] {
        let arms = ["A => a", "-1 => b", "(c, d) => ()", ":ok => f", "{x} => 1", "\"s\" => 2", "_ => 3", "B(y) => 4"];
        check(&format!("match v {{ {} }}", arms.join(between)), expected);
    }
}

#[test]
fn a_guard_ends_at_the_arrow() {
    check("match v { x if a && (b) => (y) => y }", "(match v: x if (a && b) => (fn(y) y))");
    check("match v { x if a - 1 => f(x) }", "(match v: x if (a - 1) => f(x))");
}

#[test]
fn patterns_nest() {
    check("let all @ T.C((a,), P { x, y: ('c', true) }, (z)) = v", "let all@T.C(<a>, P<x: x, y: <'c', true>>, z) = v;");
}

#[test]
fn keyword_forms_keep_their_parts() {
    check("for :l a { continue :l }", "(for:l a {continue:l})");
    check("if let S(x) = v { x } else if b { 1 } else { 2 }", "(if-let S(x) v {x} (if b {1} {2}))");
    check(
        "resetn :t { shift :t k { reset { shift _ { 1 } } } }",
        "(MultiShot:t {(shift:t k {(OneShot {(shift _ {1})})})})",
    );
    check("use a.{b, c}\n#[x] let y = #[z] unsafe { 1 }", "use a.b; use a.c; let y = (#x (#z (unsafe {1})));");
}

#[test]
fn forms_that_the_grammar_excludes_are_errors() {
    check_error("let a @ b @ C(x) = v", "a pattern can have only one name");
    check_error("let 1 = v", "expected a name or a pattern, found a literal");
    check_error("let x = return 1", "expected a value, found keyword `return`");
    check_error("if let S(x) = v { x }", "`if let` must have an `else`");
    check_error("return", "expected an expression");
    check_error("match v { 1.5 => a }", "a float cannot be a pattern");
    check_error("def g() = 1", "there are no local functions");
}

#[test]
fn a_bracket_argument_is_a_type_only_if_it_is_no_expression() {
    check("f[A, (B) => C, g(x)]", "f[A, (fn(B) C), g(x)]");
    check("f[(V[A]) => B, (A) -> R, T send]", "f[type (V[A]) => B, type (A) => R, type T send]");
    check("f[V[dyn S], (dyn S, A), cont1 (A) -> R]", "f[V[type dyn S], type (dyn S, A), type cont1 (A) -> R]");
    check("f[send, a + send, x.dyn, cont1(a)]", "f[send, (a + send), x.dyn, cont1(a)]");
}

fn bracket_type(argument: &str) -> Option<String> {
    let body = only_item(&format!("def f() = g[{argument}]")).body.unwrap();
    let Expr::Brackets { args, .. } = &body[body.root] else { panic!("{argument} is not in brackets") };
    match &args[0] {
        BracketArg::Expr(id) => body.as_type(*id).map(|ty| ty.to_string()),
        BracketArg::Type(ty) => Some(ty.to_string()),
    }
}

#[test]
fn every_type_can_be_read_from_brackets() {
    let types = [
        "a.b.C[D, E[F]]",
        "()",
        "(A,)",
        "{}",
        "{x: A, type: :ok}",
        "{r | x: (A) => B}",
        "(a.B, (C, D), {x: E}, :ok) => () => F[G]",
        "((A) => B, {r | x: A}) => C",
        "((A) => B) send",
        "(A) => (B !send)",
        "V[contN (A) -> R]",
        "dyn S + {r | x: A} + send",
    ];
    for ty in types {
        assert_eq!(bracket_type(ty).as_deref(), Some(ty));
    }
}

#[test]
fn a_value_is_no_type() {
    for value in ["1", "a + b", "f(x)", "f(x).y", "(x: T) => x", "P { x: A }", "a[b][c]"] {
        assert_eq!(bracket_type(value), None, "{value}");
    }
}
