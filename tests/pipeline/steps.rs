//! Which steps an edit runs again.

use chiba_pipeline::Goal;

use crate::harness::plugins::declining;
use crate::harness::{HOOKS, MAIN, Project};

/// Every step of a unit in a [`project`].
const ALL: &str = "cir early=decline bir late=decline lir code";

const PROGRAM: &str = "\
def leaf(n: i64): i64 = n + 10
def guessed(n: i64) = n * 20
def even(n: i64): bool = if n == 0 { true } else { odd(n - 1) }
def odd(n: i64): bool = if n == 0 { false } else { even(n - 1) }
def pick[T](first: T, second: T): T = first
def main(): i64 = if pick(even(2), false) { pick(leaf(1), 7) + guessed(1) } else { 0 }
";

fn project(files: &[(&str, &str)]) -> Project {
    Project::of_files(files).with(HOOKS[0], [declining("early")]).with(HOOKS[1], [declining("late")]).built()
}

#[track_caller]
fn check_edit(old: &str, new: &str, units: &[&str], status: i32) {
    let mut project = project(&[(MAIN, PROGRAM)]);
    let expected: Vec<_> = units.iter().map(|&unit| (unit, ALL)).collect();
    project.edit(old, new).assert_clean().assert_ran(&expected);
    assert_eq!(project.run(), status);
}

#[test]
fn a_body_edit_redoes_its_unit_alone() {
    check_edit("n + 10", "n + 11", &["main.leaf"], 32);
}

#[test]
fn a_body_edit_that_infers_the_same_signature_spares_the_callers() {
    check_edit("n * 20", "n * 21", &["main.guessed"], 32);
}

#[test]
fn an_edit_in_a_mutual_pair_redoes_the_pair_alone() {
    check_edit("{ false } else { even(n - 1) }", "{ false } else { !even(n - 1) }", &["main.even+main.odd"], 0);
}

#[test]
fn an_edit_of_a_generic_redoes_its_instances_alone() {
    check_edit("T = first", "T = second", &["main.pick[bool]", "main.pick[i64]"], 0);
}

#[test]
fn an_edit_of_one_clause_redoes_its_function_alone() {
    let program = "def f(0: i64): i64 = 1\ndef main(): i64 = f(0) + f(5)\ndef f(n) = n + 10\n";
    let mut project = project(&[(MAIN, program)]);
    project.edit("n + 10", "n + 20").assert_clean().assert_ran(&[("main.f", ALL)]);
    assert_eq!(project.run(), 26);
    project.edit("def f(n)", "def f(5) = 7\ndef f(n)").assert_clean().assert_ran(&[("main.f", ALL)]);
    assert_eq!(project.run(), 8);
    project.edit("def f(5)", "// A remark.\ndef f(5)").assert_clean().assert_ran(&[]);
}

#[test]
fn a_new_function_is_the_only_one_lowered() {
    check_edit("def leaf", "def added(): i64 = leaf(2)\ndef leaf", &["main.added"], 31);
}

#[test]
fn no_change_runs_nothing() {
    let mut project = project(&[(MAIN, PROGRAM)]);
    project.build().assert_ran(&[]);
    project.write(MAIN, PROGRAM);
    project.build().assert_ran(&[]);
}

#[test]
fn comments_spacing_and_order_run_nothing() {
    let mut project = project(&[(MAIN, PROGRAM)]);
    project.edit("def ", "// A remark.\n\n/// A doc comment.\ndef ").assert_clean().assert_ran(&[]);
    project.edit("n + 10", "n /* here */ +\n    10").assert_clean().assert_ran(&[]);
    project.write(MAIN, &PROGRAM.lines().rev().collect::<Vec<_>>().join("\n"));
    project.build().assert_clean().assert_ran(&[]);
}

#[test]
fn moving_a_definition_to_another_file_runs_nothing() {
    let mut project = project(&[(MAIN, PROGRAM)]);
    for line in PROGRAM.lines() {
        project.write(MAIN, &PROGRAM.replace(line, ""));
        project.write("other.chiba", line);
        project.build().assert_clean().assert_ran(&[]);
    }
}

#[test]
fn an_unrelated_import_runs_nothing() {
    let mut project = project(&[(MAIN, PROGRAM), ("tools.chiba", "namespace tools\ndef spare(): i64 = 1")]);
    project.edit("def leaf", "use tools.spare\ndef leaf").assert_clean().assert_ran(&[]);
    project.edit("use tools.spare", "use tools.*").assert_clean().assert_ran(&[]);
}

#[test]
fn diagnostics_move_with_their_lines() {
    let mut project = project(&[(MAIN, PROGRAM)]);
    project.edit("n + 10", "true").assert_reports(&["type-mismatch main.chiba:1:25"]).assert_ran(&[]);
    project.edit("def leaf", "\n// Above.\n def leaf").assert_reports(&["type-mismatch main.chiba:3:26"]);
    project.write("other.chiba", "\ndef leaf(n: i64): i64 = true");
    project
        .edit(" def leaf(n: i64): i64 = true", "")
        .assert_reports(&["type-mismatch other.chiba:2:25"])
        .assert_ran(&[]);
}

#[test]
fn a_field_reorder_redoes_bir_only_where_the_layout_is_used() {
    let text = "\
type Point = { x: i64, y: i64 }
def build(): Point = Point { x: 3, y: 4 }
def project(p: Point): i64 = p.x
def pass(p: Point): Point = p
def main(): i64 = project(pass(build()))
";
    let mut project = project(&[(MAIN, text)]);
    let from_bir = "bir late=decline lir code";
    project
        .edit("x: i64, y: i64", "y: i64, x: i64")
        .assert_ran(&[("main.build", from_bir), ("main.project", from_bir)]);
    assert_eq!(project.run(), 3);
}

#[test]
fn a_new_value_of_a_static_redoes_its_initialiser_alone() {
    let mut project = project(&[(MAIN, "def LIMIT: i64 = 5\ndef main(): i64 = LIMIT")]);
    project.edit("5", "6").assert_ran(&[("main.LIMIT", ALL)]);
    assert_eq!(project.run(), 6);
}

const NORTH: &str = "namespace north\ndef up(n: i64) = south.down(n) + 1\ndef aside() = 9";
const SOUTH: &str = "namespace south\ndef down(n: i64): i64 = n\ndef apart() = 8";

fn two_namespaces() -> Project {
    project(&[(MAIN, "def main(): i64 = north.up(2)"), ("north.chiba", NORTH), ("south.chiba", SOUTH)])
}

#[test]
fn making_and_breaking_an_import_cycle_redoes_the_edited_unit_alone() {
    let mut project = two_namespaces();
    project.edit("apart() = 8", "apart() = north.aside()").assert_clean().assert_ran(&[("south.apart", ALL)]);
    project.edit("apart() = north.aside()", "apart() = 8").assert_clean().assert_ran(&[("south.apart", ALL)]);
}

#[test]
fn a_recursion_cycle_joins_and_parts_its_units_alone() {
    let mut project = two_namespaces();
    let recursive = "= if n == 0 { 0 } else { north.up(n - 1) }";
    project.edit("= n\n", &format!("{recursive}\n")).assert_clean().assert_ran(&[("north.up+south.down", ALL)]);
    assert_eq!(project.run(), 3);
    project.edit("+ 1", "+ 2").assert_ran(&[("north.up+south.down", ALL)]);
    assert_eq!(project.run(), 6);
    project.edit(recursive, "= n").assert_ran(&[("north.up", ALL), ("south.down", ALL)]);
    assert_eq!(project.run(), 4);
}

#[test]
fn a_new_signature_gives_an_untouched_caller_the_error_until_it_is_undone() {
    let mut project = two_namespaces();
    project.edit("up(n: i64) = south.down(n)", "up(n: bool) = 1").assert_reports(&["type-mismatch main.chiba:1:28"]);
    project.edit("up(n: bool) = 1", "up(n: i64) = south.down(n)").assert_clean();
    project.edit("+ 1", "== 1").assert_reports(&["type-mismatch main.chiba:1:19"]);
    project.edit("== 1", "+ 1").assert_clean();
    assert_eq!(project.run(), 3);
}

#[test]
fn a_namespace_that_appears_clears_the_error_of_an_untouched_user() {
    let mut project = Project::new("def main(): i64 = late.value()");
    assert!(project.build().has_errors());
    project.write("late.chiba", "namespace late\ndef value(): i64 = 4");
    project.build().assert_clean();
    assert_eq!(project.run(), 4);
}

#[test]
fn an_alias_reaches_an_untouched_user_through_a_re_export() {
    let (hub, base) = ("namespace hub\npublic use base.Num", "namespace base\ntype Num = i64");
    let mut project = project(&[(MAIN, "def big(): hub.Num = 300"), ("hub.chiba", hub), ("base.chiba", base)]);
    project.edit("= i64", "= u8").assert_says("`u8`");
    project.edit("= u8", "= i32").assert_clean().assert_ran(&[("main.big", ALL)]);
}

#[test]
fn breaking_and_fixing_a_function_spares_the_instances_that_it_calls() {
    let mut project = project(&[(MAIN, PROGRAM)]);
    assert!(project.edit("{ 0 }", "{ missing }").assert_ran(&[]).has_errors());
    let fixed = project.edit("{ missing }", "{ 1 }");
    let mut redone = fixed.assert_clean().steps_by_scc();
    // The entry stub follows `main`.
    redone.remove("std.entry");
    assert_eq!(Vec::from_iter(redone), [("main.main".into(), ALL.into())]);
    assert_eq!(project.run(), 31);
}

#[test]
fn a_check_leaves_only_the_back_end_to_the_next_build() {
    let mut project = project(&[(MAIN, PROGRAM)]);
    project.write(MAIN, &PROGRAM.replace("n + 10", "n + 12"));
    project.build_to(Goal::Check).assert_ran(&[("main.leaf", "cir early=decline bir late=decline")]);
    project.build().assert_ran(&[("main.leaf", "lir code")]);
    assert_eq!(project.run(), 33);
}

const MEMBERS: &str = "\
def by_obligation(): i64 = lib.size_of(lib.make())
def by_dyn(): i64 = { let it: dyn {r | size: () => i64} = lib.make(); it.size() }
def main(): i64 = by_obligation() + by_dyn()
";
const SIZED: &str = "\
namespace lib
type Thing = { n: i64 }
def make(): Thing = { n: 1 }
def size_of(v) = v.size()
def Thing.size(self): i64 = 10
";

#[test]
fn an_edit_of_a_method_that_meets_a_member_redoes_the_method_alone() {
    let mut project = project(&[(MAIN, MEMBERS), ("lib.chiba", SIZED)]);
    project.edit("= 10", "= 11").assert_clean().assert_ran(&[("lib.Thing.size", ALL)]);
    assert_eq!(project.run(), 22);
}

#[test]
fn a_new_field_takes_over_from_the_method_that_met_a_member() {
    let mut project = project(&[(MAIN, MEMBERS), ("lib.chiba", SIZED)]);
    let with_field = SIZED.replace("n: i64", "size: () => i64").replace("n: 1", "size: () => 3");
    project.write("lib.chiba", &with_field);
    project.build().assert_clean();
    assert_eq!(project.run(), 6);
    project.edit("v.size()", "v.length()").assert_says("has no method `length`");
}
