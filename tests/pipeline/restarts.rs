//! A new session that starts from the cache runs only the steps that a resident one would.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use chiba_ir::Symbol;
use chiba_pipeline::{Goal, Phase};
use chiba_plugin::{Error, Hook, Outcome, Scope, Warning};
use serde_json::json;

use crate::harness::custom::Custom;
use crate::harness::plugins::{declining, describe, export, exporting, forbidding, plugin, plugin_for, replacing};
use crate::harness::{HOOKS, MAIN, Project};

const FILES: [(&str, &str); 4] = [
    (MAIN, "use shapes\ndef main(): i64 = area(square(3)) + far.away()"),
    (
        "shapes.chiba",
        "namespace shapes\ntype Box = { w: i64, h: i64 }\ndef square(side: i64): Box = Box { w: side, h: side }
         def area(box: Box): i64 = box.w * same(box.h)\ndef same[T](v: T): T = v\ndef guess() = 11",
    ),
    ("far.chiba", "namespace far\ndef away(): i64 = 20\ndef unused(): i64 = 30"),
    ("island.chiba", "namespace island\ndef alone(): i64 = 40"),
];

fn cached() -> Project {
    Project::of_files(&FILES).with_cache()
}

#[test]
fn with_no_change_nothing_is_parsed_checked_or_lowered() {
    let mut project = cached().with(HOOKS[0], [replacing("swap", 20, 21), exporting("export", "island.alone")]).built();
    let before = (project.executable().unwrap(), project.session.artifacts());
    project.restart().build().assert_clean().assert_ran(&[]);
    assert_eq!(project.recorder.take_phases(), []);
    assert!((project.executable().unwrap(), project.session.artifacts()) == before);
    assert_eq!(project.run(), 30);
}

#[test]
fn an_edit_runs_the_steps_of_one_unit_and_checks_one_namespace() {
    let mut project = cached().with(HOOKS[1], [declining("audit")]).built();
    project.restart().edit("20", "22").assert_ran(&[("far.away", "cir bir audit=decline lir code")]);
    let phases = project.recorder.take_phases();
    assert!(phases.contains(&(Phase::Parsing, 1)) && phases.contains(&(Phase::Checking, 2)), "{phases:?}");
    assert_eq!(project.run(), 31);
    project.restart().edit("22", "20").assert_ran(&[]);
    assert_eq!(project.run(), 29);
}

#[test]
fn a_new_function_or_a_comment_lowers_nothing_else() {
    let mut project = cached().built();
    project
        .restart()
        .edit("def unused", "// note\ndef added(): i64 = 1\ndef unused")
        .assert_ran(&[("far.added", "cir bir lir code")]);
}

#[test]
fn a_changed_layout_reaches_units_whose_cir_is_the_same() {
    let mut project = cached().built();
    let built = project.restart().edit("{ w: i64, h: i64 }", "{ h: i64, w: i64 }");
    assert_eq!(built.steps_of("shapes.area"), "bir lir code");
    project.assert_equals_cold(Goal::Code);
}

#[test]
fn a_changed_signature_or_inferred_type_reaches_untouched_callers() {
    let mut project = cached().built();
    project
        .restart()
        .edit("away(): i64 = 20", "away(): bool = true")
        .assert_reports(&["type-mismatch main.chiba:2:37"]);
    project.restart().build().assert_reports(&["type-mismatch main.chiba:2:37"]);
    project.restart().edit("away(): bool = true", "away(): i64 = shapes.guess()").assert_clean();
    project.restart().edit("= 11", "= false").assert_reports(&["type-mismatch far.chiba:2:19"]);
}

#[test]
fn a_file_that_goes_or_comes_between_runs_is_noticed() {
    let mut project = cached().built();
    project
        .set_files(FILES.iter().filter(|(path, _)| *path != "far.chiba").map(|&(a, b)| (a.into(), b.into())).collect());
    assert!(project.restart().assert_equals_cold(Goal::Code).has_errors());
    project.write("moved.chiba", FILES[2].1);
    project.restart().assert_equals_cold(Goal::Code).assert_ran(&[]);
}

#[test]
fn a_build_after_a_check_only_generates_code() {
    let mut project = cached();
    project.check().assert_clean();
    assert!(project.restart().build().steps_by_scc().values().all(|steps| steps == "lir code"));
    assert_eq!(project.run(), 29);
}

#[test]
fn swapped_plugins_are_called_only_after_a_rewrite() {
    let mut project = cached().with(HOOKS[0], [replacing("a", 20, 21), replacing("b", 30, 31)]).built();
    project.chain(HOOKS[0]).reverse();
    project.restart().build().assert_ran(&[("far.away", "b=decline"), ("far.unused", "a=decline")]);
}

#[test]
fn other_code_or_arguments_call_a_plugin_again() {
    let mut project = cached().with(HOOKS[0], [replacing("a", 20, 21)]).built();
    project.chain(HOOKS[0])[0].args["new"] = 23.into();
    assert_eq!(project.restart().build().lowered(), ["far.away"]);
    assert_eq!(project.run(), 32);
    project.chain(HOOKS[0])[0] = Custom::new("a", Scope::Scc, |_, _| Outcome::Decline).entry();
    project.restart().build().assert_clean();
    assert_eq!(project.run(), 29);
}

#[test]
fn a_plugin_is_called_again_when_a_callee_that_it_read_changes() {
    let asking = plugin_for("ask", "island.alone", |_, context| {
        export("seen", describe(context, &"far.unused".parse().unwrap()))
    });
    let mut project = cached().with(Hook::BeforeBir, [asking]).built();
    assert_eq!(project.restart().edit("30", "33").steps_of("island.alone"), "ask=take-over");
    assert_eq!(&*project.session.artifacts()[0].bytes, b"fn far.unused(): i64 = 33i64\n");
}

#[test]
fn a_wide_plugin_is_not_called_again_with_the_same_units() {
    let mut project =
        cached().with(HOOKS[0], [Custom::of_all("all", Scope::Package, |ir, _, _| ir.replace(20, 24)).entry()]).built();
    project.restart().build().assert_ran(&[]);
    assert_eq!(project.run(), 33);
}

#[test]
fn warnings_and_errors_come_back() {
    let warning = plugin("warn", |ir, context| {
        if ir.ints().contains(&40) {
            context.warn(Warning::new("forty"));
        }
        Outcome::Decline
    });
    let mut project = cached().with(HOOKS[0], [warning, forbidding("ban", 99)]);
    project.write("odd.chiba", "namespace odd\n#[odd]\ndef f(x: i64): i64 = match x { _ => 1, 2 => 3 }");
    for (old, new, count) in [("40", "40", 3), ("20", "99", 4)] {
        let first = project.edit(old, new).diagnostics;
        assert_eq!(first.len(), count);
        assert_eq!(project.restart().build().diagnostics, first);
    }
}

#[test]
fn a_new_function_is_checked_without_the_importers_that_never_name_it() {
    let mut project = cached().built();
    let checked = |project: &Project| -> usize {
        project
            .recorder
            .take_phases()
            .iter()
            .filter(|(phase, _)| *phase == Phase::Checking)
            .map(|(_, count)| count)
            .sum()
    };
    project.restart().edit("def guess()", "def added(): i64 = 1\ndef guess()").assert_clean();
    assert_eq!(checked(&project), 6);
    // The importer has looked for this name in vain, and finds it now.
    project.restart().edit("def added(): i64", "def far: i64").assert_reports(&["unknown-method main.chiba:2:41"]);
    assert_eq!(checked(&project), 7);
}

/// The checkpoint has no summary of a namespace with such an error.
#[test]
fn an_edit_that_mends_an_import_may_also_change_the_start() {
    for (before, after) in [
        ("#[entry] def start(): i64 = 2", "def start(): i64 = 2"),
        ("def S: i64 = Process.exit(2)", "def S(): i64 = Process.exit(2)"),
        ("def S: i64 = Process.exit(2)", ""),
    ] {
        let broken = format!("namespace a\nuse nowhere\n{before}");
        let mut project = Project::of_files(&[(MAIN, "def main(): i64 = 1"), ("a.chiba", &broken)]).with_cache();
        assert!(project.build().has_errors());
        project.restart().replace(&format!("use nowhere\n{before}"), after).assert_equals_cold(Goal::Code);
        assert_eq!(project.run(), 1);
    }
}

#[test]
fn a_definition_stays_a_root_when_another_of_its_path_goes() {
    let method = "def T.m(self): i64 = 1";
    let outer = format!("namespace a\ntype T = {{ x: i64 }}\n{method}");
    for restarts in [false, true] {
        let files = [("a.chiba", &*outer), ("b.chiba", "namespace a.T\ndef m(): i64 = 2")];
        let mut project = Project::of_files(&files).with_cache().with(HOOKS[0], [exporting("export", "a.T.m")]);
        assert!(project.build().has_errors());
        if restarts {
            project.restart();
        }
        project.replace(method, "").assert_equals_cold(Goal::Code).assert_clean();
        assert_eq!(project.session.artifacts().len(), 1);
    }
}

#[test]
fn a_plugin_that_missed_a_failed_callee_is_asked_again_when_that_is_mended() {
    let is_down = Arc::new(AtomicBool::new(true));
    let seen_down = is_down.clone();
    let failing = plugin_for("first", "far.away", move |_, _| match seen_down.load(Ordering::Relaxed) {
        true => Outcome::Error(Error::new("down")),
        false => Outcome::Decline,
    });
    let asking =
        plugin_for("ask", "island.alone", |_, context| export("seen", describe(context, &Symbol::new("far.away"))));
    let mut project = cached().with(HOOKS[0], [failing, asking]);
    assert!(project.build().has_errors());
    is_down.store(false, Ordering::Relaxed);
    project.restart().assert_equals_cold(Goal::Code).assert_clean();
}

#[test]
fn each_zero_is_another_argument() {
    let mut project = cached().with(HOOKS[0], [declining("audit")]);
    for (index, zero) in [json!(0), json!(0.0), json!(-0.0)].into_iter().enumerate() {
        if index == 1 {
            project.restart();
        }
        project.chain(HOOKS[0])[0].args.insert("x".to_owned(), zero);
        assert!(project.build().steps_of("far.away").contains("audit=decline"));
    }
}
