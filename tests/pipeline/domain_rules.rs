//! The rules of `domain-rewrite`, from their text to the running program.

use chiba_pipeline::ChainEntry;
use chiba_plugin::testing::Fixture;
use chiba_plugin::{Hook, Outcome};
use chiba_plugin_rewrite::DomainRewrite;
use serde_json::{Value, json};

use crate::harness::plugins::entry;
use crate::harness::{MAIN, Project};

/// `old` and `pair` give what no rule's `to` does, so a result shows whether a rule applied.
const GEO: &str = "\
namespace geo
type Vec2 = { x: i64, y: i64 }
#[world_local]
def LOG: Ref[i64] = Ref.new(0)
def tick(n: i64): i64 = { LOG := LOG.* * 10 + n; n }
def old(x: i64): i64 = 100
def pair(a: i64, b: i64): i64 = 101
def same[T](x: T): T = x
def twice[T](x: T): T = x
def norm(v: Vec2): i64 = 102
def apply(f: (i64) => i64): i64 = 103
def size(text: str): i64 = 104
";

fn plugin(rules: Value) -> ChainEntry {
    let mut entry = entry(DomainRewrite);
    entry.args.insert("rules".into(), rules);
    entry
}

fn rules(rules: &[(&str, &str)]) -> Value {
    rules.iter().map(|(from, to)| json!({ "from": from, "to": to })).collect()
}

fn project(rules: Value, main: &str) -> Project {
    Project::of_files(&[(MAIN, main), ("geo.chiba", GEO)]).with(Hook::BeforeBir, [plugin(rules)])
}

/// Each case is an expression, its value, and the arguments of its calls to `tick` as digits.
#[track_caller]
fn check_with(rules: Value, cases: &[(&str, i64, i64)]) {
    let mut main = String::from("use geo.*\ndef main(): i32 = {\n");
    for (number, (expr, value, log)) in (1..).zip(cases) {
        main += &format!("LOG := 0\nlet v{number} = {expr}\n");
        main += &format!("if v{number} != {value} || LOG.* != {log} {{ return {number} }}\n");
    }
    let status = project(rules, &(main + "0\n}")).built().run();
    assert_eq!(status, 0, "{:?}", cases.get(status as usize - 1));
}

#[track_caller]
fn check(written: &[(&str, &str)], cases: &[(&str, i64, i64)]) {
    check_with(rules(written), cases);
}

#[track_caller]
fn check_error(written: &[(&str, &str)], parts: &[&str]) {
    let built = project(rules(written), "def main(): i32 = 0").build();
    let message = &built.diagnostics.first().expect("no error").message;
    assert!(built.has_errors() && parts.iter().all(|part| message.contains(part)), "{message}");
}

#[track_caller]
fn check_refused(rule: Value, part: &str) {
    let run = Fixture::new().args(json!({ "rules": [rule] })).run_cir(&DomainRewrite, "fn main.f(): () = ()");
    assert!(matches!(&run.outcome, Outcome::Error(error) if error.message.contains(part)), "{run:?}");
}

#[test]
fn each_hole_is_evaluated_once_in_its_order() {
    check(
        &[("geo.old($x)", "$x * $x"), ("geo.pair($b, 0)", "7"), ("geo.pair($b, $a)", "$a - $b")],
        &[
            ("old(tick(3))", 9, 3),
            ("old(old(tick(2)))", 16, 2),
            ("pair(tick(4), 0)", 7, 4),
            ("pair(tick(1), tick(5))", 4, 15),
        ],
    );
}

#[test]
fn a_shift_in_a_hole_runs_once_and_keeps_its_delimiter() {
    check(
        &[("geo.old($x)", "$x * $x"), ("geo.pair($a, $b)", "resetn { shift k { k(1) + k(2) } * $b + $a }")],
        &[
            ("resetn { old(shift k { k(tick(2)) + k(tick(3)) }) }", 13, 23),
            ("reset { pair(tick(1), shift k { k(tick(5)) + 100 }) + pair(0, tick(2)) }", 123, 152),
        ],
    );
}

#[test]
fn holes_run_before_the_effects_and_branches_of_the_replacement() {
    check(
        &[("geo.old($x)", "geo.tick(9) + $x"), ("geo.pair($a, $b)", "if $a > 5 { $b } else { 0 }")],
        &[("old(tick(1))", 10, 19), ("pair(tick(1), tick(2))", 0, 12)],
    );
}

#[test]
fn a_hole_moves_ahead_of_the_pattern_only_where_nobody_can_tell() {
    check(
        &[
            ("geo.pair(geo.tick(1), $x)", "geo.tick(1) + $x"),
            ("geo.pair(geo.old($a), $b)", "$a + $b"),
            ("geo.old(if $c { $x } else { 0 })", "$x"),
        ],
        &[
            ("pair(tick(1), tick(2))", 101, 12),
            ("pair(tick(1), 2 + 3)", 6, 1),
            ("pair(old(tick(1)), tick(2))", 3, 12),
            ("old(if false { tick(1) } else { 0 })", 100, 0),
            ("old(if false { 1 / LOG.* } else { 0 })", 100, 0),
            ("old(if tick(1) > 1 { 8 } else { 0 })", 8, 1),
        ],
    );
}

#[test]
fn a_repeated_hole_matches_equal_expressions_without_effects() {
    check(
        &[("geo.pair($x, $x)", "$x")],
        &[
            ("pair(1 + 2, 1 + 2)", 3, 0),
            ("pair(same(4), same(4))", 4, 0),
            ("pair(1, 2)", 101, 0),
            ("pair(tick(1), tick(1))", 101, 11),
        ],
    );
}

#[test]
fn binders_match_under_any_name_and_capture_nothing() {
    let sum = "{ let n = Ref.new(0); for n.* < $x { n := n.* + 1 }; match n.* { m => m + $x } }";
    check(
        &[("geo.apply((v) => v + $k)", "$k"), ("geo.old($x)", sum)],
        &[
            ("{ let k = 5; apply((w) => w + k) }", 5, 0),
            ("apply((w) => w + w)", 103, 0),
            ("apply((w) => w + tick(1))", 103, 0),
            ("{ let n = 2; old(n) + old(old(n)) }", 12, 0),
        ],
    );
}

#[test]
fn a_generic_rule_applies_at_each_type_that_it_fits() {
    check(
        &[("geo.twice($x)", "$x * $x"), ("geo.same($x)", "$x + $x")],
        &[
            ("twice(3)", 9, 0),
            ("twice(1.5) as i64", 2, 0),
            ("twice(\"ab\").len() as i64", 2, 0),
            ("same(\"ab\").len() as i64", 4, 0),
        ],
    );
}

#[test]
fn a_hole_may_be_given_a_type() {
    let rule = json!({ "from": "geo.norm(geo.same($v))", "to": "$v.x + $v.y", "types": { "v": "geo.Vec2" } });
    check_with(json!([rule]), &[("norm(same(Vec2 { x: tick(1), y: tick(2) }))", 3, 12)]);
}

#[test]
fn a_dollar_in_a_literal_or_a_comment_is_text() {
    check(
        &[("geo.size(\"$y\") /* $z */", "1 // $w"), ("geo.old($x)", "\"$x${$x}\".len() as i64 + ('$' as i64)")],
        &[("size(\"$y\")", 1, 0), ("size(\"y\")", 104, 0), ("old(123)", 41, 0)],
    );
}

#[test]
fn rules_apply_to_the_results_of_rules() {
    check(
        &[("geo.pair(geo.tick($x), 0)", "$x"), ("geo.old($x)", "geo.pair($x, 0)"), ("geo.old(1)", "50")],
        &[("old(tick(6))", 6, 0), ("old(1)", 101, 0)],
    );
}

#[test]
fn no_function_is_made_to_call_itself() {
    let main = "\
def direct(x: i64): i64 = geo.old(x) - inner(x)
def inner(x: i64): i64 = geo.old(x) - x
def main(): i32 = geo.old(7) as i32";
    assert_eq!(project(rules(&[("geo.old($x)", "main.direct($x)")]), main).built().run(), 7);

    let main = "def a(): i64 = geo.old(2)\ndef b(): i64 = geo.old(1)\ndef main(): i32 = (a() + b()) as i32";
    assert_eq!(project(rules(&[("geo.old(1)", "main.a()"), ("geo.old(2)", "main.b()")]), main).built().run(), 200);
}

#[test]
fn an_ill_typed_rule_is_an_error_that_quotes_it() {
    check_error(&[("geo.old($x)", "$x && true")], &["from `geo.old($x)` to `$x && true`", "ill-typed", "bool"]);
    check_error(&[("geo.gone($x)", "$x")], &["ill-typed", "gone"]);
    check_error(&[("geo.old($x)", "return $x")], &["cannot return"]);
}

#[test]
fn endless_rules_are_an_error_even_where_nothing_matches() {
    check_error(&[("geo.old($x)", "geo.old($x) + geo.old($x)")], &["from `geo.old($x)`", "endless"]);
    check_error(&[("$a * $b", "$b * $a")], &["from `$a * $b`", "endless"]);
    check_error(
        &[("geo.old($x)", "geo.tick($x)"), ("geo.tick($x)", "geo.old($x + 1)")],
        &["from `geo.old($x)`", "from `geo.tick($x)`", "endless"],
    );
}

#[test]
fn a_rule_that_is_endless_for_one_expression_is_an_error_there() {
    let rules = rules(&[("geo.pair($x, 0)", "geo.pair($x, $x)")]);
    project(rules, "def main(): i32 = geo.pair(0, 0) as i32").build().assert_says("endless");
}

#[test]
fn malformed_rules_are_refused_without_the_program() {
    check_refused(json!("f($x)"), "expected a rule");
    check_refused(json!({ "from": "f($x)" }), "missing field `to`");
    check_refused(json!({ "from": "f($x)", "to": "1", "when": "" }), "unknown field `when`");
    check_refused(json!({ "from": "f($x)", "to": "$y" }), "`from` has no `$y`");
    check_refused(json!({ "from": "f($x)", "to": "1", "types": { "y": "i64" } }), "`from` has no `$y`");
    check_refused(json!({ "from": "($x)", "to": "1" }), "more than a hole");
    check_refused(json!({ "from": "f($x) } else { 1", "to": "1" }), "closes nothing");
    check_refused(json!({ "from": "f($x)", "to": "\"\\" }), "never closed");
}

#[test]
fn editing_the_body_of_a_rules_callee_spares_other_units() {
    let main = "def other(): i64 = 1\ndef main(): i32 = (geo.old(3) + other()) as i32";
    let mut project = project(rules(&[("geo.old($x)", "geo.pair($x, 0)")]), main);
    assert!(project.build().assert_clean().steps_of("main.other").contains("domain-rewrite=decline"));
    let edited = project.edit("= 100", "= 99");
    assert_eq!(edited.steps_by_scc().into_keys().collect::<Vec<_>>(), ["geo.old"]);

    // A unit that now calls it is asked again, since the new body might lead back to that unit.
    let edited = project.edit("= 101", "= 98");
    assert_eq!(edited.steps_by_scc().into_keys().collect::<Vec<_>>(), ["geo.pair", "main.main"]);
    assert_eq!(edited.steps_of("main.main"), "domain-rewrite=rewrite");
    assert_eq!(project.run(), 99);
}

#[test]
fn a_static_that_a_rewrite_reads_is_initialised_first() {
    let main =
        "def A: i64 = helper()\ndef helper(): i64 = geo.old(1)\ndef Z: i64 = geo.tick(5)\ndef main(): i32 = A as i32";
    let mut project = project(rules(&[("geo.old($x)", "main.Z + $x")]), main).built();
    assert_eq!(project.run(), 6);
    project.build().assert_ran(&[]);
    project.edit("geo.old(1)", "7").assert_clean();
    assert_eq!(project.executable(), project.cold(1).built().executable());
}
