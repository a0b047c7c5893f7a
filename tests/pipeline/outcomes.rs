//! Declines, rewrites and take-overs, at both hooks.

use chiba_ir::Symbol;
use chiba_ir::bir::Helper;
use chiba_pipeline::Layer;
use chiba_plugin::{Artifact, Hook, Outcome, TakeOver};

use crate::harness::plugins::{declining, export, exporting, plugin, plugin_for, replacing};
use crate::harness::{HOOKS, Project, place};

pub const PROGRAM: &str = "\
def same[T](v: T): T = v
def kernel(): i64 = same(10)
def other(): i64 = 20
def main(): i64 = other()
";

/// The steps of a unit, given those of the plugins at `hook`, if none of them ends it.
pub fn around(hook: Hook, plugins: &str) -> String {
    if hook == Hook::BeforeBir { format!("cir {plugins} bir lir code") } else { format!("cir bir {plugins} lir code") }
}

/// The steps of a unit that ends with these of the plugins at `hook`.
pub fn ending(hook: Hook, plugins: &str) -> String {
    if hook == Hook::BeforeBir { format!("cir {plugins}") } else { format!("cir bir {plugins}") }
}

#[test]
fn a_decline_changes_nothing() {
    let plain = Project::new(PROGRAM).built().executable();
    for hook in HOOKS {
        let mut project = Project::new(PROGRAM).with(hook, [declining("b"), declining("a")]);
        assert_eq!(project.build().assert_clean().steps_of("main.other"), around(hook, "b=decline a=decline"));
        assert!(project.executable() == plain);
    }
}

#[test]
fn the_next_plugin_and_the_executable_see_a_rewrite() {
    for (hook, layer) in HOOKS.into_iter().zip([Layer::Cir, Layer::Bir]) {
        let mut project = Project::new(PROGRAM).with(hook, [replacing("b", 20, 21), replacing("a", 21, 22)]);
        assert_eq!(project.build().assert_clean().steps_of("main.other"), around(hook, "b=rewrite a=rewrite"));
        assert_eq!(project.run(), 22);
        for (after, int) in [(None, " 20"), (Some("b"), " 21"), (Some("a"), " 22")] {
            assert!(project.session.emit(layer, Some("main.other"), after).unwrap().contains(int));
        }
    }
}

#[test]
fn nothing_runs_for_a_unit_after_its_take_over() {
    for hook in HOOKS {
        let chain = [replacing("before", 10, 11), exporting("export", "main.kernel"), declining("after")];
        let mut project = Project::new(PROGRAM).with(hook, chain).with(Hook::BeforeLir, [declining("last")]);
        let built = project.build();
        assert_eq!(built.assert_clean().steps_of("main.kernel"), ending(hook, "before=rewrite export=take-over"));
        assert_eq!(built.steps_of("main.same[i64]"), "");
        let [artifact] = &project.session.artifacts()[..] else { panic!("there is not one artifact") };
        assert_eq!((&*artifact.plugin, &*artifact.name), ("export", "main.kernel"));
        assert!(String::from_utf8_lossy(&artifact.bytes).contains("11"));
        assert_eq!(project.run(), 20);

        project.build().assert_ran(&[]);
        assert_eq!(project.session.artifacts().len(), 1);
        project.edit("def kernel", "def renamed").assert_clean();
        assert_eq!(project.session.artifacts(), []);
    }
}

#[test]
fn what_a_take_over_calls_is_lowered() {
    for hook in HOOKS {
        let calling =
            plugin_for("p", "main.kernel", |ir, _| Outcome::TakeOver(TakeOver::default().with_calls(ir.callees())));
        let built = Project::new(PROGRAM).with(hook, [calling]).build();
        assert_eq!(built.assert_clean().steps_of("main.same[i64]"), around(hook, "p=decline"));
    }
}

#[test]
fn a_take_over_of_every_unit_may_list_all_that_each_calls() {
    let all = plugin("p", |ir, _| Outcome::TakeOver(TakeOver::default().with_calls(ir.callees())));
    let text = "def NAME: String = \"a\"\ndef main(): () = println(NAME)";
    let built = Project::new(text).with(Hook::BeforeLir, [all]).build();
    assert_eq!(built.assert_clean().steps_of("std.entry"), "bir p=take-over");
    assert_eq!(built.steps_of("std.println"), "cir bir p=take-over");
}

#[test]
fn a_take_over_may_not_call_what_does_not_exist() {
    for hook in HOOKS {
        let outcome = Outcome::TakeOver(TakeOver::default().with_calls([Symbol::new("main.ghost")]));
        let mut project =
            Project::new(PROGRAM).with(hook, [plugin_for("p", "main.kernel", move |_, _| outcome.clone())]);
        project.build().assert_reports(&["plugin-error main.chiba:2:5"]).assert_says("`main.ghost`");
    }
}

#[test]
fn calling_a_unit_that_was_taken_over_fails_the_link() {
    for hook in HOOKS {
        let mut project = Project::new(PROGRAM).with(hook, [exporting("export", "main.other")]).built();
        let error = project.executable().unwrap_err();
        assert_eq!((error.code, &*place(&error)), ("link", "main.chiba:3:5"));
        assert!(error.message.starts_with("`main.main` calls `main.other`, but the plugin `export`"), "{error:?}");
        project.edit("= other()", "= kernel()").assert_clean();
        assert_eq!(project.run(), 10);
    }
}

#[test]
fn an_artifact_stays_in_its_folder() {
    for hook in HOOKS {
        let naming = plugin_for("p", "main.kernel", |_, context| {
            export(context.args()["name"].as_str().unwrap(), String::new())
        });
        let mut project = Project::new(PROGRAM).with(hook, [naming]);
        for name in ["", "/a", "../a", "a/../../b", "a/", "./a", "a\\b", "a\0"] {
            project.chain(hook)[0].args.insert("name".into(), name.into());
            project.build().assert_reports(&["plugin-error main.chiba:2:5"]).assert_says("inside its folder");
        }
    }
}

#[test]
fn an_artifact_name_is_used_once() {
    for hook in HOOKS {
        let twice = |names: [&str; 2]| {
            let outcome = Outcome::TakeOver(TakeOver::new(names.map(|name| Artifact::new(name, "")).into()));
            plugin_for("p", "main.kernel", move |_, _| outcome.clone())
        };
        let both = plugin("p", |ir, _| {
            if ir.is("main.kernel") || ir.is("main.other") { export("a", String::new()) } else { Outcome::Decline }
        });
        let mut project = Project::new(PROGRAM);
        for entry in [twice(["a", "a"]), twice(["a/b", "a"]), twice(["a", "a/b"]), both] {
            *project.chain(hook) = vec![entry];
            project.build().assert_says("is taken by an artifact of `main.kernel`");
        }
        *project.chain(hook) = vec![twice(["a", "a.b"])];
        project.build().assert_clean();
    }
}

#[test]
fn generated_units_are_offered_only_before_lir_and_helpers_never() {
    let text = "def same(p: (i64, i64)): bool = p == p\ndef main(): () = println(\"a\")";
    let built = Project::new(text).with(HOOKS[0], [declining("a")]).with(HOOKS[1], [declining("b")]).build();
    assert_eq!(built.steps_of("std.println"), "cir a=decline bir b=decline lir code");
    assert_eq!(built.steps_of("std.equals[(i64, i64)]"), "cir bir b=decline lir code");
    assert_eq!(built.steps_of("std.entry"), "bir b=decline lir code");
    for helper in Helper::ALL {
        let (symbol, units) = (helper.symbol().to_string(), built.steps_by_scc());
        let (_, steps) = units.iter().find(|(scc, _)| scc.split('+').any(|member| member == symbol)).unwrap();
        assert_eq!(steps, "cir bir lir code", "{symbol}");
    }
}
