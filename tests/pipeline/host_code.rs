//! Take-overs that the program reaches through host code.

use chiba_ir::Symbol;
use chiba_plugin::{Hook, Outcome, Scope, TakeOver};

use crate::harness::custom::{Custom, as_host, retyped};
use crate::harness::plugins::{declining, exporting, plugin_for, replacing};
use crate::harness::{HOOKS, Project};

const PROGRAM: &str = "\
def inner(n: i64): i64 = n
def kernel(): i64 = inner(10)
def main(): i64 = kernel()
";
const HOST: &str = "`main.kernel@p`";

#[test]
fn host_code_is_a_unit_of_its_own_that_skips_the_rest_of_the_hook() {
    for (hook, steps, status) in [(HOOKS[0], "bir late=rewrite lir code", 13), (HOOKS[1], "lir code", 11)] {
        let chain = [plugin_for("p", "main.kernel", |ir, _| as_host(ir.replace(10, 11))), replacing("next", 11, 12)];
        let mut project = Project::new(PROGRAM).with(hook, chain).with(Hook::BeforeLir, [replacing("late", 11, 13)]);
        let built = project.build();
        assert!(built.assert_clean().steps_of("main.kernel").ends_with("p=take-over"));
        assert_eq!((&*built.steps_of(HOST), project.run()), (steps, status));

        project.chain(hook)[0] = declining("p");
        assert_eq!(project.build().lowered(), ["main.kernel"]);
        assert_eq!(project.run(), 10);
    }
}

#[test]
fn host_code_may_call_shipped_source_and_the_program_may_not() {
    let shipping = |factor: u8| {
        let plugin = Custom::new("p", Scope::Scc, |ir, _| match ir.is("main.kernel") {
            true => as_host(Outcome::Rewrite(retyped(ir, "main.inner", "boot.launch"))),
            false => Outcome::Decline,
        });
        plugin
            .shipping(&format!("namespace boot\ndef launch(n: i64): i64 = n * {factor}\ndef unused(): () = ()"))
            .entry()
    };
    for hook in HOOKS {
        let mut project = Project::new(PROGRAM).with(hook, [shipping(2)]);
        assert_eq!(project.build().assert_clean().steps_of("boot.unused"), "");
        assert_eq!(project.run(), 20);
        project.chain(hook)[0] = shipping(3);
        project.build().assert_clean();
        assert_eq!(project.run(), 30);
        project.edit("= kernel()", "= boot.launch(1)").assert_says("does not depend");
        project.chain(hook).clear();
        project.edit("= boot.launch(1)", "= kernel()").assert_clean();
        assert_eq!(project.run(), 10);
    }
}

#[test]
fn host_code_is_verified() {
    let mut project = Project::new(PROGRAM);
    for hook in HOOKS {
        for (old, new, message) in [
            ("main.inner", "main.ghost", "its host code is not valid IR"),
            ("main.kernel", "main.another", "its host code removes `main.kernel`"),
            ("i64", "i32", "its host code changes the signature"),
        ] {
            *project.chain(hook) =
                vec![plugin_for("p", "main.kernel", move |ir, _| as_host(Outcome::Rewrite(retyped(ir, old, new))))];
            assert_eq!(project.check().assert_says(message).steps_of(HOST), "");
        }
        project.chain(hook).clear();
    }
}

#[test]
fn artifacts_beside_host_code_may_call_what_only_artifacts_can() {
    for hook in HOOKS {
        let calling = plugin_for("p", "main.main", |ir, _| {
            Outcome::TakeOver(TakeOver::default().with_host(ir.clone()).with_calls([Symbol::new("main.device")]))
        });
        let text = format!("{PROGRAM}def device(): i64 = 1");
        assert_eq!(Project::new(&text).with(hook, [calling, exporting("export", "main.device")]).built().run(), 10);
    }
}
