//! Plugins of `package` and `target` scope.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use chiba_ir::Symbol;
use chiba_pipeline::{ChainEntry, Chains, Goal, PackageConfig};
use chiba_plugin::{Callee, Context, Error, Hook, Linked, Outcome, Scope};

use crate::harness::custom::{Custom, retyped};
use crate::harness::plugins::{Ir, declining, plugin_for, replacing};
use crate::harness::{HOOKS, MAIN, Project, member};

const PROGRAM: &str = "\
def same[T](v: T): T = v
def spare[T](v: T): i64 = 30
def other(): i64 = 20
def main(): i64 = same(10) + other()
";
const UNITS: &str = "main.main main.other main.same[i64]";

#[test]
fn a_wide_plugin_is_called_once_with_all_units_and_only_after_a_change() {
    for (hook, scope) in HOOKS.into_iter().zip([Scope::Package, Scope::Target]) {
        let (wide, calls) = Custom::new("w", scope, |ir, _| ir.replace(10, 11)).logged();
        let mut project =
            Project::new(&format!("{PROGRAM}def show(): () = println(\"${{1.5}}\")")).with(hook, [wide]).built();
        let all = "main.main main.other main.same[i64] main.show";
        assert_eq!((calls.take(), project.run()), (vec![all.into()], 31));

        project.build().assert_ran(&[]);
        project.edit("def other", "// A comment.\ndef other").assert_ran(&[]);
        assert_eq!(calls.take(), [""; 0]);

        assert_eq!(project.edit("20", "22").lowered(), ["main.other"]);
        assert_eq!((calls.take(), project.run()), (vec![all.into()], 33));
    }
}

#[test]
fn a_unit_is_lowered_again_when_another_changes_its_answer() {
    for hook in HOOKS {
        let count = |all: &[Ir]| all.iter().filter(|ir| !ir.is_prelude()).count() as i128;
        let wide = Custom::of_all("w", Scope::Package, move |ir, all, _| ir.replace(20, count(all)));
        let mut project = Project::new(PROGRAM).with(hook, [wide.entry()]).built();
        assert_eq!(project.edit("def other", "def new(): () = ()\ndef other").lowered(), ["main.new", "main.other"]);
        assert_eq!(project.run(), 14);
    }
}

fn redirecting() -> ChainEntry {
    plugin_for("redirect", "main.main", |ir, _| Outcome::Rewrite(retyped(ir, "main.same", "main.spare")))
}

#[test]
fn an_instance_that_a_later_rewrite_demands_gets_a_further_call() {
    for hook in HOOKS {
        let (wide, calls) = Custom::new("w", Scope::Package, |ir, _| ir.replace(30, 31)).logged();
        let mut project = Project::new(PROGRAM).with(hook, [wide, redirecting()]).built();
        assert_eq!((calls.take(), project.run()), (vec![UNITS.into(), "main.spare[i64]".into()], 51));
        project.build().assert_ran(&[]);
        project.edit("30", "32");
        assert_eq!((calls.take(), project.run()), (vec!["main.spare[i64]".into()], 52));
    }
}

#[test]
fn a_crash_is_one_error_and_is_tried_again() {
    for hook in HOOKS {
        let is_mended = Arc::new(AtomicBool::new(false));
        let flag = is_mended.clone();
        let flaky = Custom::new("w", Scope::Target, move |_, _| {
            assert!(flag.load(Ordering::Relaxed), "out of luck");
            Outcome::Decline
        });
        let (wide, calls) = flaky.logged();
        let mut project = Project::new(PROGRAM).with(hook, [wide]);
        project.check().assert_says("out of luck");
        project.check().assert_says("out of luck");
        is_mended.store(true, Ordering::Relaxed);
        project.assert_equals_cold(Goal::Check).assert_clean();
        assert_eq!(calls.take(), [UNITS; 4]);
    }
}

fn three_packages(own: Chains) -> Project {
    let files = [
        (MAIN, "def main(): i64 = geo.area() + own.size()"),
        ("@geo/geo.chiba", "namespace geo\ndef area(): i64 = 1"),
        ("@own/own.chiba", "namespace own\ndef size(): i64 = 2"),
    ];
    Project::of_files(&files).using(member("geo", &[])).using(PackageConfig { chains: Some(own), ..member("own", &[]) })
}

#[test]
fn package_scope_sees_one_package_and_target_scope_the_roots_chain() {
    let [(package, of_package), (target, of_target)] =
        [("p", Scope::Package), ("t", Scope::Target)].map(|(name, scope)| Custom::declining(name, scope).logged());
    let mut project = three_packages(Chains::default()).with(Hook::BeforeBir, [package, target]);
    project.check().assert_clean();
    assert_eq!(of_package.take(), ["geo.area", "main.main"]);
    assert_eq!(of_target.take(), ["geo.area main.main"]);

    project.replace("= 1", "= 3").check();
    assert_eq!((of_package.take(), of_target.take().len()), (vec!["geo.area".into()], 1));
    project.replace("= 2", "= 4").check();
    assert_eq!((of_package.take().len(), of_target.take().len()), (0, 0));
}

#[test]
fn a_wide_link_step_waits_for_the_end_of_every_chain() {
    let (link, calls) = Custom::declining("link", Scope::Target).linking(|_| Ok(Linked::default())).logged();
    let before_lir = vec![declining("first"), Custom::declining("w", Scope::Package).entry()];
    three_packages(Chains { before_lir, ..Chains::default() }).with(Hook::BeforeLir, [link]).check().assert_clean();
    assert_eq!(calls.take(), ["geo.area main.main own.size"]);
}

/// Rewrites the constant `old` to the first of a callee, and fails if it cannot see that.
fn copy_constant(ir: &Ir, context: &Context<'_>, old: i128, callee: &str) -> Outcome<Ir> {
    if ir.is_prelude() || !ir.ints().contains(&old) {
        return Outcome::Decline;
    }
    match context.callee(&callee.parse::<Symbol>().unwrap()) {
        Callee::Unit(unit) => ir.replace(old, Ir::Cir((*unit).clone()).ints()[0]),
        _ => Outcome::Error(Error::new("it cannot see the callee")),
    }
}

#[test]
fn a_plugin_between_two_wide_ones_sees_a_callee_as_the_first_left_it() {
    let (first, of_first) = Custom::new("first", Scope::Package, |ir, _| ir.replace(20, 21)).logged();
    let peek = Custom::new("peek", Scope::Scc, |ir, context| copy_constant(ir, context, 10, "main.other")).entry();
    let (last, of_last) = Custom::new("last", Scope::Target, |ir, _| ir.replace(22, 40)).logged();
    let mut project =
        Project::new(PROGRAM).with(Hook::BeforeBir, [first, replacing("step", 21, 22), peek, last]).built();
    assert_eq!((of_first.take(), of_last.take(), project.run()), (vec![UNITS.into()], vec![UNITS.into()], 80));
    assert_eq!(project.edit("20", "5").lowered(), ["main.main", "main.other"]);
    assert_eq!((of_first.take().len(), of_last.take().len(), project.run()), (1, 1, 10));
}

#[test]
fn a_callee_that_nothing_calls_passes_the_wide_plugins_before_the_asker() {
    for scope in [Scope::Scc, Scope::Package] {
        let wide = Custom::new("w", Scope::Package, |ir, _| ir.replace(30, 31)).entry();
        let peek = Custom::new("peek", scope, |ir, context| copy_constant(ir, context, 10, "main.spare[u8]")).entry();
        let mut project = Project::new(PROGRAM).with(Hook::BeforeBir, [wide, peek]).built();
        assert_eq!(project.run(), 51);
        assert_eq!(project.build().lowered(), [""; 0]);
        project.build().assert_ran(&[]);
        project.replace("30", "32").assert_equals_cold(Goal::Code);
        assert_eq!(project.run(), 52);
    }
}

#[test]
fn a_callee_in_a_package_whose_turn_comes_later_does_not_split_a_call() {
    let files = [
        (MAIN, "def base(): i64 = 20\ndef main(): i64 = geo.a()"),
        ("@geo/geo.chiba", "namespace geo\ndef a(): i64 = 10\ndef b(): i64 = 1"),
    ];
    let first = Custom::new("first", Scope::Package, |ir, _| ir.replace(20, 21)).entry();
    let peek = Custom::new("peek", Scope::Scc, |ir, context| copy_constant(ir, context, 10, "main.base")).entry();
    let (last, calls) = Custom::declining("last", Scope::Package).logged();
    let mut project =
        Project::of_files(&files).using(member("geo", &[])).with(Hook::BeforeBir, [first, peek, last]).built();
    assert_eq!(calls.take(), ["geo.a geo.b", "main.base main.main"]);
    assert_eq!(project.run(), 21);
    project.build().assert_ran(&[]);
}
