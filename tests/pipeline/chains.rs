//! Which steps a change to the chain of plugins runs again.

use chiba_plugin::Hook;

use crate::harness::plugins::{declining, replacing};
use crate::harness::{Built, HOOKS, Project};

const PROGRAM: &str = "\
def has_ten(): i64 = 10
def has_twenty(): i64 = 20
def has_neither(): i64 = 1
def main(): i64 = has_ten() + has_twenty() + has_neither()
";

/// The default steps that follow a hook.
fn after(hook: Hook) -> &'static str {
    if hook == Hook::BeforeBir { "bir lir code" } else { "lir code" }
}

/// The units that did more than `step`.
fn beyond(built: &Built, step: &str) -> Vec<(String, String)> {
    built.steps_by_scc().into_iter().filter(|(_, steps)| steps != step).collect()
}

#[test]
fn a_new_argument_reruns_that_plugin_and_what_its_new_answers_feed() {
    for hook in HOOKS {
        let chain = [declining("first"), replacing("tens", 10, 11), declining("last")];
        let mut project = Project::new(PROGRAM).with(hook, chain).built();
        project.chain(hook)[1].args.insert("new".into(), 12.into());
        let built = project.build();
        let expected = format!("tens=rewrite last=decline {}", after(hook));
        assert_eq!(beyond(&built, "tens=decline"), [("main.has_ten".into(), expected)]);
        assert_eq!(built.steps_of("main.main"), "tens=decline");
        assert_eq!(project.run(), 33);
    }
}

#[test]
fn enabling_a_plugin_that_declines_lowers_nothing() {
    for hook in HOOKS {
        let mut project = Project::new(PROGRAM).with(hook, [replacing("tens", 10, 11)]).built();
        project.chain(hook).insert(0, declining("idle"));
        assert_eq!(beyond(&project.build(), "idle=decline"), []);
        project.chain(hook).remove(0);
        project.build().assert_ran(&[]);
    }
}

#[test]
fn disabling_a_plugin_undoes_its_rewrites() {
    for hook in HOOKS {
        let mut project = Project::new(PROGRAM).with(hook, [replacing("tens", 10, 11)]).built();
        project.chain(hook).clear();
        project.build().assert_ran(&[("main.has_ten", after(hook))]);
        assert_eq!(project.run(), 31);
    }
}

fn check_swap(hook: Hook, renames: usize) {
    let chain = [replacing("tens", 10, 20), replacing("twenties", 20, 40)];
    let mut project = Project::new(&PROGRAM.replace("has_neither", "name0")).with(hook, chain).built();
    for index in 0..renames {
        project.edit(&format!("name{index}"), &format!("name{}", index + 1)).assert_clean();
    }
    assert_eq!(project.run(), 81);
    project.chain(hook).swap(0, 1);
    project.build().assert_ran(&[
        ("main.has_ten", &format!("twenties=decline {}", after(hook))),
        ("main.has_twenty", "tens=decline"),
    ]);
    assert_eq!(project.run(), 61);
}

#[test]
fn a_swap_touches_only_the_units_that_were_not_declined() {
    HOOKS.into_iter().for_each(|hook| check_swap(hook, 0));
}

#[test]
fn a_swap_costs_no_more_after_ten_renames() {
    HOOKS.into_iter().for_each(|hook| check_swap(hook, 10));
}
