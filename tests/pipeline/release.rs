//! Inlining is a recorded dependency, which begins after both hooks.

use chiba_pipeline::{Goal, Optimization};

use crate::harness::custom::as_host;
use crate::harness::plugins::{plugin_for, replacing};
use crate::harness::{HOOKS, MAIN, Project};

const FILES: [(&str, &str); 3] = [
    (MAIN, "def main(): i64 = near.middle() + far.deep(2)"),
    ("near.chiba", "namespace near\ndef middle(): i64 = far.small()"),
    (
        "far.chiba",
        "namespace far\ndef small(): i64 = 10\ndef deep(n: i64): i64 = if n == 0 { 20 } else { 1 + deep(n - 1) }",
    ),
];

fn release() -> Project {
    let mut project = Project::of_files(&FILES).with_cache();
    project.config.optimization = Optimization::Release;
    project
}

#[test]
fn an_edit_redoes_those_that_inlined_it_and_no_other_caller() {
    let mut project = release().built();
    let redone = [("far.small", "cir bir lir code"), ("main.main", "lir code"), ("near.middle", "lir code")];
    project.edit("10", "11").assert_ran(&redone);
    project.edit("20", "30").assert_ran(&[("far.deep", "cir bir lir code")]);
    assert_eq!(project.run(), 43);
    project.restart().edit("11", "12").assert_ran(&redone);
    project.restart().edit("30", "40").assert_ran(&[("far.deep", "cir bir lir code")]);
    assert_eq!(project.run(), 54);
}

#[test]
fn what_is_inlined_has_been_through_both_hooks() {
    let mut project =
        release().with(HOOKS[0], [replacing("a", 10, 11)]).with(HOOKS[1], [replacing("b", 11, 12)]).built();
    assert_eq!(project.run(), 34);
}

#[test]
fn host_code_is_not_inlined() {
    for hook in HOOKS {
        let plugin = plugin_for("p", "far.small", |ir, _| as_host(ir.replace(10, 11)));
        let mut project = release().with(hook, [plugin]).built();
        let built = project.edit("= 10", "= 10 + 5");
        assert_eq!((&*built.steps_of("main.main"), &*built.steps_of("near.middle")), ("", ""));
        assert_eq!(project.run(), 38);
    }
}

#[test]
fn a_library_that_gains_an_entry_has_its_statics_inlined() {
    let library = "namespace a\ndef K: i64 = 7\ndef f(n: i64): i64 = if n > 0 { f(n - 1) + K } else { K }";
    for restarts in [false, true] {
        let mut project = Project::of_files(&[("a.chiba", library)]).with_cache();
        project.config.optimization = Optimization::Release;
        project.build().assert_clean();
        if restarts {
            project.restart();
        }
        project.write(MAIN, "def main(): i64 = a.f(2)");
        assert_eq!(project.assert_equals_cold(Goal::Code).steps_of("a.f"), "lir code");
        assert_eq!(project.run(), 21);
    }
}
