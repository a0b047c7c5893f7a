//! What goes beside an outcome: warnings, a decline's reason, and the recording of a failed call.

use chiba_ir::{Declarations, Symbol};
use chiba_plugin::{Error, Hook, Outcome, Scope, Warning};

use crate::harness::custom::{Custom, as_host};
use crate::harness::plugins::{describe, plugin_for};
use crate::harness::{HOOKS, MAIN, Project};

const PROGRAM: &str = "def other(): i64 = 20\ndef main(): i64 = other() + 10";

#[test]
fn a_warning_on_any_outcome_lasts_and_moves_with_its_line() {
    let mut project = Project::of_files(&[]);
    for (hook, scope) in HOOKS.into_iter().flat_map(|hook| [(hook, Scope::Scc), (hook, Scope::Package)]) {
        for outcome in 0..4 {
            let warning = Custom::new("p", scope, move |ir, context| {
                if !ir.is("main.main") {
                    return Outcome::Decline;
                }
                context.warn(Warning::new("look here").in_function(Symbol::new("main.other")));
                [Outcome::Decline, ir.replace(10, 11), as_host(ir.replace(10, 11)), Outcome::Error(Error::new("no"))]
                    [outcome]
                    .clone()
            });
            *project.chain(hook) = vec![warning.entry()];
            let count = if outcome == 3 { 2 } else { 1 };
            project.write(MAIN, PROGRAM);
            let reports = &["plugin-warning main.chiba:1:5", "plugin-error main.chiba:2:5"][..count];
            project.check().assert_reports(reports);
            project.check().assert_reports(reports).assert_ran(&[]);
            let moved = &["plugin-warning main.chiba:2:5", "plugin-error main.chiba:3:5"][..count];
            project.replace("def other", "\ndef other").check().assert_reports(moved).assert_ran(&[]);
        }
        project.chain(hook).clear();
        project.check().assert_clean();
    }
}

#[test]
fn a_decline_may_give_its_reason() {
    for hook in HOOKS {
        let built = Project::new(PROGRAM)
            .with(hook, [plugin_for("p", "main.other", |_, context| context.decline("no loop"))])
            .check();
        let reasons =
            built.assert_clean().steps.iter().filter_map(|step| Some((step.scc[0].to_string(), step.reason.clone()?)));
        assert_eq!(Vec::from_iter(reasons), [("main.other".into(), "no loop".into())]);
    }
}

#[test]
fn a_failed_call_fails_alike_from_its_recording() {
    for scope in [Scope::Scc, Scope::Target] {
        let curious = Custom::new("p", scope, |ir, context| {
            if !ir.is("main.main") {
                return Outcome::Decline;
            }
            let other = Symbol::new("main.other");
            let compiled =
                ["def f(): i64 = main.other() + 77", "def f(): i64 = true"].map(|text| context.compile(text, &[]));
            Outcome::Error(Error::new(format!(
                "{} {:?} {compiled:?}",
                describe(context, &other),
                context.signature(&other)
            )))
        });
        let mut project = Project::new(PROGRAM).with(Hook::BeforeBir, [curious.entry()]);
        let built = project.check();
        built.assert_says("20i64").assert_says("Int(77)").assert_says("`true`");
        let recording = built.diagnostics[0].plugin.clone().unwrap().request.unwrap().recording;
        let replies = recording.call.make(&*project.config.before_bir[0].plugin, &*recording);
        let Outcome::Error(again) = &replies[0].outcome else { panic!("it did not fail again") };
        built.assert_says(&again.message);
    }
}

#[test]
fn compiled_text_follows_the_program() {
    let compiling = plugin_for("p", "main.main", |_, context| match context.compile("def f(): i64 = lib.one()", &[]) {
        Ok(_) => Outcome::Decline,
        Err(error) => Outcome::Error(error),
    });
    let mut project = Project::new(PROGRAM).with(Hook::BeforeBir, [compiling]);
    project.check().assert_says("`lib`");
    project.write("lib.chiba", "namespace lib\ndef one() = 1i64");
    project.check().assert_clean();
    project.replace("1i64", "true").check().assert_says("bool");
    project.replace("true", "2i64").check().assert_clean();
}
