//! Each step says which change made it run.

use std::sync::atomic::{AtomicBool, Ordering};

use chiba_pipeline::{Cause, Goal, Optimization};
use chiba_plugin::{Outcome, Scope};

use crate::harness::custom::Custom;
use crate::harness::plugins::{declining, describe, exporting, plugin_for, replacing};
use crate::harness::{Built, HOOKS, MAIN, Project, word};

const SMALL_EDITED: &str = "`a.small` was edited in a.chiba";

fn project(main: &str, a: &str) -> Project {
    Project::of_files(&[(MAIN, main), ("a.chiba", &format!("namespace a\n{a}"))]).with_causes()
}

fn calling_small() -> Project {
    project("def main(): i64 = a.small() + 5", "def small(): i64 = 10")
}

impl Built {
    /// `step` is as in [`Self::steps_by_scc`].
    #[track_caller]
    fn assert_why(&self, scc: &str, step: &str, expected: &str) -> &Self {
        let found = self.steps.iter().find(|it| it.scc[0].to_string() == scc && word(&it.kind) == step);
        let found = found.unwrap_or_else(|| panic!("no `{step}` for `{scc}` in {:#?}", self.steps_by_scc()));
        assert_eq!(found.why.as_ref().unwrap().to_string(), expected);
        self
    }
}

#[test]
fn an_edit_is_followed_through_each_step() {
    let mut project = calling_small().with(HOOKS[0], [replacing("swap", 10, 11), declining("look")]);
    assert!(project.build().steps.iter().all(|step| step.why.as_ref().unwrap().is_first_build()));
    project
        .edit("= 10", "= 10 + 1")
        .assert_why("a.small", "cir", SMALL_EDITED)
        .assert_why("a.small", "swap=rewrite", &format!("its CIR changed, as {SMALL_EDITED}"))
        .assert_why("a.small", "look=decline", &format!("what `swap` made of it changed, as {SMALL_EDITED}"))
        .assert_why("a.small", "lir", &format!("its BIR changed, as {SMALL_EDITED}"))
        .assert_why("a.small", "code", &format!("its LIR was made again, as {SMALL_EDITED}"));
    project.edit("= 10 + 1", "= 2").assert_why(
        "a.small",
        "bir",
        &format!("the rewrites before it changed, as {SMALL_EDITED}"),
    );
}

#[test]
fn no_cause_is_sought_unless_it_is_wanted() {
    assert!(Project::new("def main(): i64 = 1").build().steps.iter().all(|step| step.why.is_none()));
}

#[test]
fn a_comment_runs_no_step() {
    calling_small().built().edit("def small", "// Ten.\ndef small").assert_ran(&[]);
}

#[test]
fn a_unit_is_new_or_newly_needed() {
    let mut project = project("def main(): i64 = 1", "def same[T](x: T): T = x").built();
    project.edit("def same", "def more(): i64 = 2\ndef same").assert_why(
        "a.more",
        "code",
        "`a.more` was added to a.chiba",
    );
    let needed = "`main.main` now needs it, as `main.main` was edited in main.chiba";
    project.edit("= 1", "= a.same(1)").assert_why("a.same[i64]", "cir", needed).assert_why(
        "a.same[i64]",
        "lir",
        needed,
    );
}

#[test]
fn an_inferred_signature_leads_back_to_the_edit() {
    let mut project = project("def main(): i64 = { let x = a.outer()\n 0 }", "def outer() = b.inner()");
    project.write("b.chiba", "namespace b\ndef inner() = true");
    let edited = "`b.inner` was edited in b.chiba";
    project
        .built()
        .edit("true", "1.5")
        .assert_why("a.outer", "cir", &format!("the signature of `b.inner` changed, as {edited}"))
        .assert_why("main.main", "cir", &format!("the signature of `a.outer` changed, as {edited}"));
}

#[test]
fn a_layout_is_named_by_the_step_that_reads_it() {
    let mut project = project("def get(p: a.P): i64 = p.y", "type P { x: i64, y: i64 }").built();
    let expected = "the layout of `a.P` changed, as `a.P` was edited in a.chiba";
    project.edit("x: i64, y: i64", "y: i64, x: i64").assert_why("main.get", "bir", expected);
}

#[test]
fn a_static_is_named_by_its_readers_and_by_the_entry() {
    let mut project = project("def main(): i64 = { let x = a.LIMIT\n 0 }", "def LIMIT: i64 = 1").built();
    let edited = "`a.LIMIT` was edited in a.chiba";
    let built = project.edit("LIMIT: i64", "LIMIT: i32");
    built.assert_why("main.main", "cir", &format!("the type of `a.LIMIT` changed, as {edited}"));
    let entry = chiba_ir::bir::Function::ENTRY;
    built.assert_why(entry, "bir", &format!("the entry or the statics changed, as {edited}"));
}

#[test]
fn a_name_changes_its_meaning_by_an_import_a_definition_or_an_alias() {
    let mut project =
        project("use a.*\ndef main(): i64 = small()\ndef id(x: a.Id): a.Id = x", "def small(): i64 = 1\ntype Id = i64");
    project.write("b.chiba", "namespace b\ndef small(): i64 = 2");
    let (mut project, because) =
        (project.built(), |origin| format!("a name in it now means something else, as {origin}"));
    project.edit("use a.*", "use b.*").assert_why("main.main", "cir", &because("the imports of main.chiba changed"));
    project.edit("Id = i64", "Id = i32").assert_why("main.id", "cir", &because("`a.Id` was edited in a.chiba"));
    project.write("more.chiba", "namespace main\ndef small(): i64 = 3");
    project.build().assert_why("main.main", "cir", &because("`main.small` was added to more.chiba"));
}

#[test]
fn an_scc_joins_and_splits() {
    let mut project = project("", "def f(n: i64): i64 = g(n)\ndef g(n: i64): i64 = n + 1").built();
    let expected = "the members of its SCC changed, as `a.g` was edited in a.chiba";
    project.edit("n + 1", "f(n + 1)").assert_why("a.f", "cir", expected);
    project.edit("f(n + 1)", "n + 2").assert_why("a.f", "cir", expected).assert_why("a.g", "cir", expected);
}

#[test]
fn a_plugin_comes_changes_moves_and_goes() {
    let mut project = calling_small().with(HOOKS[0], [replacing("second", 11, 12)]).built();
    let rewrites = |origin| format!("the rewrites before it changed, as {origin}");
    project.chain(HOOKS[0]).push(replacing("first", 10, 11));
    let built = project.build();
    built.assert_why("main.main", "first=decline", "`first` was enabled");
    built.assert_why("a.small", "bir", &rewrites("`first` was enabled"));

    project.chain(HOOKS[0]).reverse();
    let reordered = rewrites("the order of the before-bir plugins changed");
    project.build().assert_why("a.small", "second=rewrite", &reordered);

    project.chain(HOOKS[0])[1].args.insert("new".into(), 13.into());
    let built = project.build();
    built.assert_why("a.small", "second=rewrite", "the arguments of `second` changed");
    built.assert_why("a.small", "lir", "its BIR changed, as the arguments of `second` changed");

    project.chain(HOOKS[0])[0] = replacing("first", 10, 11);
    project.build().assert_why("a.small", "first=rewrite", "the code of `first` changed");

    project.edit("= 10", "= 10 + 1");
    project.chain(HOOKS[0]).clear();
    let disabled = rewrites("`first` was disabled and `second` was disabled");
    project.build().assert_why("a.small", "bir", &disabled);
}

#[test]
fn a_plugin_whose_going_ran_no_step_is_not_blamed_later() {
    let mut project = project("def get(p: a.P): i64 = p.y + 10", "type P { x: i64, y: i64 }").built();
    project.chain(HOOKS[0]).push(replacing("swap", 10, 11));
    project.build();
    project.chain(HOOKS[0]).clear();
    project.build().assert_ran(&[]);
    let edited = "`a.P` was edited in a.chiba";
    project
        .edit("x: i64, y: i64", "y: i64, x: i64")
        .assert_why("main.get", "bir", &format!("the layout of `a.P` changed, as {edited}"))
        .assert_why("main.get", "lir", &format!("its BIR changed, as {edited}"));
}

#[test]
fn a_unit_that_is_no_longer_taken_over_is_not_blamed_on_an_old_edit() {
    let mut project = project("", "def small(): i64 = 10").with(HOOKS[0], [exporting("export", "a.small")]).built();
    project.edit("10", "11");
    project.chain(HOOKS[0]).clear();
    let expected = "`export` no longer takes it over or fails on it, as `export` was disabled";
    project.build().assert_why("a.small", "bir", expected);
}

#[test]
fn a_callee_that_a_plugin_asked_for_is_named() {
    let peek = plugin_for("peek", "main.main", |ir, context| {
        ir.callees().iter().for_each(|callee| _ = describe(context, callee));
        Outcome::Decline
    });
    let expected = format!("the plugin asked for `a.small`, which changed, as {SMALL_EDITED}");
    calling_small().with(HOOKS[0], [peek]).built().edit("10", "11").assert_why("main.main", "peek=decline", &expected);
}

#[test]
fn a_wide_call_names_the_unit_that_changed_or_left() {
    let mut project = project("def main(): i64 = 1", "def small(): i64 = 10")
        .with(HOOKS[0], [Custom::declining("wide", Scope::Package).entry()])
        .built();
    let because = |origin| format!("`a.small` is or was in the same call, and {origin}");
    project.edit("10", "11").assert_why("main.main", "wide=decline", &because(SMALL_EDITED));
    let removed = because("`a.small` was removed from a.chiba");
    project.edit("def small(): i64 = 11", "").assert_why("main.main", "wide=decline", &removed);
}

#[test]
fn a_release_build_names_what_it_inlined() {
    let mut project = calling_small().built();
    project.config.optimization = Optimization::Release;
    project.build().assert_why("main.main", "code", "the optimisation level or the allocator changed");
    let expected = format!("`a.small`, which it may inline, changed, as {SMALL_EDITED}");
    project.edit("10", "11").assert_why("main.main", "lir", &expected);
}

#[test]
fn a_feature_is_no_edit() {
    let a = "#[compile_if(feature = \"fast\")]\ndef small(): i64 = 1\n#[compile_if(not(feature = \"fast\"))]\ndef small(): i64 = 2";
    let mut project = project("def main(): i64 = a.small()", a).with(HOOKS[0], [declining("look")]).built();
    project.config.build.features.push("fast".into());
    project
        .build()
        .assert_why("a.small", "cir", "the source of `a.small` changed, as the features changed")
        .assert_why("main.main", "look=decline", "the features changed");
    project.config.build.profile = "staging".into();
    project.build().assert_why("main.main", "look=decline", "the profile changed");
}

#[test]
fn a_crash_is_tried_again() {
    let has_crashed = AtomicBool::new(false);
    let flaky = plugin_for("flaky", "a.small", move |_, _| {
        assert!(has_crashed.swap(true, Ordering::Relaxed), "the first call crashes");
        Outcome::Decline
    });
    let mut project = calling_small().with(HOOKS[0], [flaky]);
    assert!(project.build().has_errors());
    project.build().assert_why("a.small", "flaky=decline", "the plugin crashed or timed out last time");
}

#[test]
fn an_edit_outlasts_a_cancelled_or_failed_build() {
    for events in 0..6 {
        let mut project = calling_small().built();
        project.replace("10", "11");
        if project.build_cancelled_after(events, Goal::Code).is_ok() {
            continue;
        }
        project.replace("+ 5", "+ 6");
        for step in project.build().steps.iter().filter(|step| step.scc[0].to_string() == "a.small") {
            assert!(step.why.as_ref().unwrap().to_string().ends_with(SMALL_EDITED), "{step:?}");
        }
    }
    let mut project = calling_small().built();
    assert!(project.replace("10", "11").edit("+ 5", "+ true").has_errors());
    project.edit("+ true", "+ 5").assert_why("a.small", "lir", &format!("its BIR changed, as {SMALL_EDITED}"));
}

#[test]
fn after_a_restart_only_later_edits_are_known() {
    let mut project = calling_small().with_cache().built();
    let built = project.restart().edit("10", "11");
    built.assert_ran(&[("a.small", "cir bir lir code")]);
    assert!(built.steps.iter().all(|step| step.why.as_ref().unwrap().cause == Cause::Uncached));
    project.edit("+ 5", "+ 6").assert_why("main.main", "cir", "`main.main` was edited in main.chiba");
}
