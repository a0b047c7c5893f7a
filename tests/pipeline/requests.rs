//! What a plugin asks for is an input of its answer, and nothing else is.

use chiba_ir::{Declarations, Symbol, Type};
use chiba_plugin::{Context, Hook};

use crate::harness::plugins::{describe, export, exporting, plugin_for, replacing};
use crate::harness::{HOOKS, MAIN, Project};

const TOOLS: &str = "\
namespace tools
type Point = { x: i64, y: i64 }
type Spare = { z: bool }
def helper(n: u8): i64 = 10
def spare(): i64 = 30
";

/// The plugin `ask` takes over a function that uses nothing, with the answer to `question` as its artifact.
fn asking(hook: Hook, question: fn(&Context<'_>) -> String) -> Project {
    let ask = plugin_for("ask", "main.asker", move |_, context| export("answer", question(context)));
    Project::of_files(&[(MAIN, "def asker(): i64 = 1"), ("tools.chiba", TOOLS)]).with(hook, [ask]).built()
}

fn helper(context: &Context<'_>) -> String {
    describe(context, &Symbol::new("tools.helper"))
}

fn answer(project: &Project) -> String {
    let artifact = project.session.artifacts().into_iter().find(|artifact| artifact.name == "answer");
    String::from_utf8(artifact.unwrap().bytes.to_vec()).unwrap()
}

#[track_caller]
fn check_spared(project: &mut Project, old: &str, new: &str) {
    assert_eq!(project.edit(old, new).assert_clean().steps_of("main.asker"), "");
}

#[track_caller]
fn check_rerun(project: &mut Project, old: &str, new: &str, sees: &str) {
    assert_eq!(project.edit(old, new).assert_clean().steps_of("main.asker"), "ask=take-over");
    assert!(answer(project).contains(sees), "{}", answer(project));
}

#[test]
fn asking_for_a_callee_depends_on_that_callee_alone() {
    let mut project = asking(Hook::BeforeBir, helper);
    check_spared(&mut project, "= 30", "= 31");
    check_spared(&mut project, "def helper", "// A remark.\ndef helper");
    check_rerun(&mut project, "= 10", "= 11", "11i64");
    check_rerun(&mut project, "def helper", "def gone", "unavailable");
    check_rerun(&mut project, "def gone", "def helper", "11i64");
}

#[test]
fn a_callee_comes_with_its_whole_scc() {
    let mut project = asking(Hook::BeforeBir, helper);
    check_rerun(&mut project, "= 10", "= ahead()\ndef ahead(): i64 = helper(1) + 40", "fn tools.ahead");
    check_rerun(&mut project, "+ 40", "+ 41", "41i64");
}

#[test]
fn asking_for_a_signature_depends_on_that_signature_alone() {
    for hook in HOOKS {
        let mut project = asking(hook, |context| format!("{:?}", context.signature(&Symbol::new("tools.helper"))));
        check_spared(&mut project, "= 10", "= 11");
        check_spared(&mut project, "spare(): i64", "spare(): i32");
        check_rerun(&mut project, "n: u8", "n: bool", "Bool");
        check_rerun(&mut project, "namespace tools", "namespace gone", "None");
        check_rerun(&mut project, "namespace gone", "namespace tools", "Bool");
    }
}

#[test]
fn asking_for_a_layout_depends_on_that_layout_alone() {
    for hook in HOOKS {
        let mut project = asking(hook, |context| {
            let Type::Named(point) = Type::named("tools.Point", Vec::new()) else { unreachable!() };
            format!("{:?}", context.layout(&point))
        });
        check_spared(&mut project, "z: bool", "z: u8");
        check_spared(&mut project, "= 10", "= 11");
        check_rerun(&mut project, "y: i64", "y: i64, depth: i64", "depth");
    }
}

#[test]
fn a_callee_is_seen_as_at_the_askers_place_in_the_chain() {
    let mut project = asking(Hook::BeforeBir, helper).with(Hook::BeforeBir, [replacing("tens", 10, 11)]).built();
    assert!(answer(&project).contains("10i64"));
    project.config.before_bir.swap(0, 1);
    assert_eq!(project.build().steps_of("main.asker"), "tens=decline ask=take-over");
    assert!(answer(&project).contains("11i64"));
    project.config.before_bir[0].args.insert("new".into(), 12.into());
    assert_eq!(project.build().steps_of("main.asker"), "tens=decline ask=take-over");
    assert!(answer(&project).contains("12i64"));
}

#[test]
fn a_callee_is_seen_as_taken_over_only_by_an_earlier_plugin() {
    let mut project =
        asking(Hook::BeforeBir, helper).with(Hook::BeforeBir, [exporting("export", "tools.helper")]).built();
    assert!(answer(&project).contains("10i64"));
    project.config.before_bir.swap(0, 1);
    project.build().assert_clean();
    assert_eq!(answer(&project), "taken over by export");
    check_spared(&mut project, "= 10", "= 11");
}

#[test]
fn no_callee_is_given_before_lir() {
    assert_eq!(answer(&asking(Hook::BeforeLir, helper)), "unavailable");
}
