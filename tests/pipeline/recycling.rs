//! The inputs of units and namespaces that are gone are used again for others.

use chiba_ir::Symbol;
use chiba_pipeline::Goal;
use chiba_plugin::Hook;
use rustc_hash::FxHashSet;

use crate::harness::plugins::{describe, export, plugin_for};
use crate::harness::{MAIN, Project};

/// Gives 400 functions new names and values, often enough to pass the number of units that may lie unused.
fn churn(project: &mut Project) {
    for round in 0..5 {
        let functions: String = (0..400).map(|index| format!("def f{round}_{index}(): i64 = {round}\n")).collect();
        project.write("many.chiba", &format!("{functions}def latest(): i64 = f{round}_7() + f{round}_399()"));
        project.build_to(Goal::Check).assert_clean();
    }
}

#[test]
fn many_renames_end_as_a_cold_build_does() {
    let mut project = Project::new("def same[T](v: T): T = v\ndef main(): i64 = same(1)").built();
    project.write(MAIN, "def same[T](v: T): T = v\ndef main(): i64 = latest()");
    churn(&mut project);
    // The instance is made anew, which shows that its input was recycled.
    let built = project.edit("= latest()", "= same(latest())");
    assert_eq!(built.steps_of("main.same[i64]"), "cir bir lir code");
    assert_eq!(project.run(), 8);
    assert!(project.executable() == project.cold(1).built().executable());
}

#[test]
fn a_missing_callee_is_seen_when_it_comes_after_many_renames() {
    let asking =
        plugin_for("ask", "main.asker", |_, context| export("seen", describe(context, &Symbol::new("main.late"))));
    let mut project = Project::new("def asker(): i64 = 1").with(Hook::BeforeBir, [asking]).built();
    churn(&mut project);
    project.write("late.chiba", "def late(): i64 = 77");
    project.build_to(Goal::Check).assert_clean();
    assert_eq!(&*project.session.artifacts()[0].bytes, b"fn main.late(): i64 = 77i64\n");
}

/// An editor has a session of each kind.
#[test]
fn new_names_without_end_take_a_bounded_number_of_units() {
    let mut lowering = Project::new("");
    let mut checking = Project::new("").session.for_types_alone();
    for round in 0..25 {
        let functions: String = (0..100).map(|index| format!("def f{round}_{index}(): i64 = 0\n")).collect();
        checking.set_file(MAIN, functions.as_str().into());
        assert_eq!(checking.build(Goal::Types), []);
        lowering.write(MAIN, &functions);
        lowering.build_to(Goal::Types).assert_clean();
        lowering.build_to(Goal::Check).assert_clean();
    }
    assert_eq!(checking.unit_count(), 0);
    assert!(lowering.session.unit_count() < 1300);
}

#[test]
fn a_namespace_that_is_renamed_without_end_takes_a_bounded_number_of_inputs() {
    let mut project = Project::of_files(&[("base.chiba", "namespace base\ndef one() = 1\n")]);
    let mut inputs = FxHashSet::default();
    for round in 0..12 {
        project.write("moving.chiba", &format!("namespace n{round}\ndef FIRST: i64 = base.one() + {round}\n"));
        project.write("base.chiba", &format!("namespace base\ndef one(): i{} = 1\n", [64, 64, 32][round % 3]));
        project.write(MAIN, &format!("def main(): i64 = n{round}.FIRST"));
        assert_eq!(project.assert_equals_cold(Goal::Check).has_errors(), round % 3 == 2);
        project.session.inspect(|view| inputs.extend(view.namespaces())).unwrap();
    }
    assert_eq!(inputs.len(), ["std", "main", "base", "one name", "the next"].len());
}
