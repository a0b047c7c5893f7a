//! An editor's check takes the edited namespaces first, and loses nothing by putting off the others.

use chiba_pipeline::{Goal, Phase};

use crate::harness::Project;

const FILES: [(&str, &str); 3] = [
    ("base.chiba", "namespace base\ntype Point = { x: i64 }\ndef one() = 1\n"),
    ("user.chiba", "namespace user\nuse base\ndef two() = one() + 1\ndef x(p: Point): i64 = p.x\ndef three() = 3\n"),
    ("main.chiba", "use user\ndef main(): i64 = { let value = two(); value }\n"),
];

fn checked_items(project: &Project) -> usize {
    let phases = project.recorder.take_phases().into_iter();
    phases.filter(|(phase, _)| *phase == Phase::Checking).map(|(_, items)| items).sum()
}

fn built() -> Project {
    let project = Project::of_files(&FILES).built();
    project.recorder.take_phases();
    project
}

#[test]
fn importers_wait_for_the_whole_build() {
    let mut project = built();
    assert_eq!(project.replace("{ x: i64 }", "{ x: bool }").check_edits(), []);
    assert_eq!(checked_items(&project), 2);
    let built = project.assert_equals_cold(Goal::Code);
    assert_eq!(Vec::from_iter(built.diagnostics.iter().map(|it| &*it.labels[0].file)), ["user.chiba"]);
}

#[test]
fn an_edited_file_sees_the_types_of_those_that_were_put_off() {
    let mut project = built();
    project.replace("one() = 1", "one() = 1.5").replace("one() + 1", "one()").check_edits();
    let found = project.replace("; value }", ";  value }").check_edits();
    assert_eq!(found, project.cold(1).build().diagnostics);
    assert_eq!(Vec::from_iter(found.iter().map(|it| it.code)), ["type-mismatch"]);
}

#[test]
fn a_syntax_error_that_may_hide_an_item_concerns_only_those_who_miss_one() {
    let mut project = built();
    project.edit("def one() = 1\n", "def one() = 1\nde\n");
    assert_eq!(checked_items(&project), 2);
    for (old, new) in [("def three() = 3", "def three() = missing()"), ("\nde\n", "\n"), ("= 1\n", "= 1\nde\n")] {
        project.replace(old, new).assert_equals_cold(Goal::Types);
    }
}

#[test]
fn a_variable_becomes_a_pattern_when_an_opened_namespace_gains_that_constructor() {
    let mut project = built();
    let built = project.replace("def three() = 3", "data Late { value, other }").assert_equals_cold(Goal::Types);
    assert!(built.has_errors());
}
