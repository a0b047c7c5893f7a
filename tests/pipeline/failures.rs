//! A plugin's errors: those that it reports, its crashes, and answers that break the contract.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use chiba_ir::{Symbol, Type, bir, cir};
use chiba_pipeline::{ChainEntry, PluginBlame, StepKind};
use chiba_plugin::{Hook, Outcome};
use chiba_plugin_rewrite::ConstFold;

use crate::harness::plugins::{Ir, declining, describe, entry, export, forbidding, plugin, plugin_for};
use crate::harness::{HOOKS, MAIN, Project};
use crate::outcomes::{PROGRAM, ending};

#[test]
fn an_error_ends_its_unit_and_all_machine_code() {
    for (hook, place) in HOOKS.into_iter().zip(["plugin-error main.chiba:2:26", "plugin-error main.chiba:2:5"]) {
        let mut project = Project::new(PROGRAM).with(hook, [forbidding("ban", 10), declining("after")]);
        let built = project.build();
        built.assert_reports(&[place]).assert_says("the plugin `ban` failed on `main.kernel`: 10 is not allowed");
        let PluginBlame { plugin, hook: blamed, scc, request } = built.diagnostics[0].plugin.clone().unwrap();
        assert_eq!((&*plugin, blamed, &*scc), ("ban", hook, &[Symbol::new("main.kernel")][..]));
        assert_eq!(request.unwrap().recording.call.units[0].0.members(), *scc);
        assert_eq!(built.steps_of("main.kernel"), ending(hook, "ban=error"));
        assert!(built.steps_of("main.other").contains("ban=decline after=decline"));
        assert!(built.steps.iter().all(|step| !matches!(step.kind, StepKind::Lir | StepKind::Code)));

        project.build().assert_reports(&[place]).assert_ran(&[]);
        assert_eq!(project.edit("10", "11").assert_clean().steps_of("main.other"), "lir code");
        assert_eq!(project.run(), 20);
    }
}

#[test]
fn errors_are_the_same_at_any_number_of_jobs() {
    let text: String = (0..60).map(|index| format!("def f{index}(): i64 = {}\n", index % 3)).collect();
    for hook in HOOKS {
        let [one, two] =
            [1, 2].map(|jobs| Project::with_jobs(jobs, &[(MAIN, &text)]).with(hook, [forbidding("ban", 1)]).build());
        assert_eq!(one.diagnostics.len(), 20);
        assert_eq!(one.diagnostics, two.diagnostics);
        assert_eq!(one.steps_by_scc(), two.steps_by_scc());
    }
}

#[test]
fn an_error_keeps_its_place_through_a_rewrite_and_moves_with_its_line() {
    let text = "def even(n: i64): i64 = odd(n)\ndef odd(n: i64): i64 = even(1 + 2 + 3) * 13";
    let mut project = Project::new(text).with(Hook::BeforeBir, [entry(ConstFold), forbidding("ban", 13)]);
    let built = project.build();
    built.assert_reports(&["plugin-error main.chiba:2:42"]);
    assert_eq!(built.steps_of("main.even+main.odd"), "cir const-fold=rewrite ban=error");
    assert_eq!(built.diagnostics[0].plugin.as_ref().unwrap().scc.len(), 2);
    project.edit("* 13", "*\n  13").assert_reports(&["plugin-error main.chiba:3:3"]).assert_ran(&[]);
}

/// Panics on one definition until the flag is cleared.
fn flaky(path: &'static str) -> (ChainEntry, Arc<AtomicBool>) {
    let is_failing = Arc::new(AtomicBool::new(true));
    let flag = is_failing.clone();
    let entry = plugin_for("flaky", path, move |_, _| {
        assert!(!flag.load(Ordering::Relaxed), "out of luck");
        Outcome::Decline
    });
    (entry, is_failing)
}

#[test]
fn a_panic_is_tried_again_by_each_build() {
    for hook in HOOKS {
        let (flaky, is_failing) = flaky("main.other");
        let mut project = Project::new(PROGRAM).with(hook, [flaky]);
        project.build().assert_reports(&["plugin-error main.chiba:3:5"]).assert_says("it panicked: out of luck");
        project.build().assert_says("out of luck").assert_ran(&[("main.other", "flaky=error")]);
        is_failing.store(false, Ordering::Relaxed);
        project.build().assert_clean();
        assert_eq!(project.run(), 20);
    }
}

/// Takes `kernel` over with what it sees of its callee, which the program then does not need.
fn inlining() -> ChainEntry {
    plugin_for("inline", "main.kernel", |ir, context| export("seen", describe(context, &ir.callees()[0])))
}

#[test]
fn a_panic_on_a_unit_that_only_a_plugin_asked_for_is_not_remembered() {
    let (flaky, is_failing) = flaky("main.same");
    let mut project = Project::new(PROGRAM).with(Hook::BeforeBir, [flaky, inlining()]);
    project.build().assert_reports(&["plugin-error main.chiba:1:5"]).assert_says("out of luck");
    is_failing.store(false, Ordering::Relaxed);
    project.build().assert_clean();
    assert!(project.session.artifacts()[0].bytes.starts_with(b"fn main.same[i64]"));
}

#[test]
fn an_error_on_a_unit_that_only_a_plugin_asked_for_leaves_it_unavailable() {
    let failing = plugin_for("fail", "main.same", |_, _| Outcome::Error(chiba_plugin::Error::new("no")));
    let project = Project::new(PROGRAM).with(Hook::BeforeBir, [failing, inlining()]).built();
    assert_eq!(&*project.session.artifacts()[0].bytes, b"unavailable");
}

#[test]
fn a_plugin_that_timed_out_rests_until_the_next_build() {
    for hook in HOOKS {
        let slow = plugin("slow", |_, _| {
            std::thread::sleep(Duration::from_millis(1));
            Outcome::Decline
        });
        let mut project = Project::new(PROGRAM).with(hook, [ChainEntry { timeout: Duration::ZERO, ..slow }]);
        let built = project.build();
        built.assert_says("longer than its limit of 0 ms");
        assert_eq!(built.steps.iter().filter(|step| matches!(step.kind, StepKind::Plugin { .. })).count(), 1);
        project.chain(hook)[0].timeout = Duration::MAX;
        project.build().assert_clean();
        assert_eq!(project.run(), 20);
    }
}

#[track_caller]
fn check_refused(change: fn(&mut Ir), says: &str) {
    for hook in HOOKS {
        let changing = plugin_for("p", "main.other", move |ir, _| {
            let mut ir = ir.clone();
            change(&mut ir);
            Outcome::Rewrite(ir)
        });
        let built = Project::new(PROGRAM).with(hook, [changing, declining("after")]).build();
        assert_eq!(built.assert_says(says).steps_of("main.other"), ending(hook, "p=error"));
    }
}

#[test]
fn a_rewrite_must_be_valid() {
    let spoil = |ir: &mut Ir| match ir {
        Ir::Cir(unit) => unit.functions[0].body.kind = cir::ExprKind::Local(cir::LocalId(9)),
        Ir::Bir(unit) => unit.functions[0].blocks[0].insts.clear(),
    };
    check_refused(spoil, "its rewrite is not valid IR");
}

#[test]
fn a_rewrite_keeps_each_signature() {
    let widen = |ir: &mut Ir| match ir {
        Ir::Cir(unit) => unit.functions[0].params.push(cir::Param::new(cir::LocalId(9), Type::Bool)),
        Ir::Bir(unit) => {
            unit.functions[0].signature.params.push((bir::Type::Bool, bir::Ownership::Owned));
            unit.functions[0].blocks[0].params.push((bir::Value(9), bir::Type::Bool));
        }
    };
    check_refused(widen, "changes the signature of `main.other`");
}

#[test]
fn a_rewrite_keeps_each_member() {
    let empty = |ir: &mut Ir| match ir {
        Ir::Cir(unit) => unit.functions.clear(),
        Ir::Bir(unit) => unit.functions.clear(),
    };
    check_refused(empty, "removes `main.other`");
}
