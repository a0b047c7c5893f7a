//! Several packages: which chain a unit takes, and what a package may name.

use std::time::Duration;

use chiba_ir::Symbol;
use chiba_ir::bir::{Const, Helper, Op};
use chiba_pipeline::{ChainEntry, Chains, Goal, Lowering, PackageConfig};
use chiba_plugin::{Error, ErrorKind, Hook, Linked, Outcome, Scope};

use crate::harness::custom::Custom;
use crate::harness::plugins::{Ir, declining, describe, plugin, plugin_for, replacing};
use crate::harness::{MAIN, Project, member, name};

const FILES: [(&str, &str); 3] = [
    (MAIN, "def main(): i64 = { println(\"\"); own.same(own.size()) + geo.area() }"),
    ("@own/own.chiba", "namespace own\ndef same[T](v: T): T = v\ndef size(): i64 = 10"),
    ("@geo/geo.chiba", "namespace geo\ndef area(): i64 = 20\ndef unused(): i64 = 30"),
];

/// The member `own` has this chain, and the dependency `geo` has none.
fn project(before_bir: Vec<ChainEntry>) -> Project {
    let own = PackageConfig { chains: Some(Chains { before_bir, before_lir: Vec::new() }), ..member("own", &[]) };
    Project::of_files(&FILES).using(own).using(PackageConfig { lowering: Lowering::OnDemand, ..member("geo", &[]) })
}

fn own_chain(project: &mut Project) -> &mut Vec<ChainEntry> {
    &mut project.config.packages[0].chains.as_mut().unwrap().before_bir
}

#[test]
fn a_unit_takes_its_own_packages_chain_or_else_the_roots() {
    let built = project(vec![declining("mine")])
        .with(Hook::BeforeBir, [declining("a")])
        .with(Hook::BeforeLir, [declining("b")])
        .check();
    for scc in ["main.main", "geo.area", "std.println"] {
        assert_eq!(built.assert_clean().steps_of(scc), "cir a=decline bir b=decline", "{scc}");
    }
    for scc in ["own.size", "own.same[i64]"] {
        assert_eq!(built.steps_of(scc), "cir mine=decline bir", "{scc}");
    }
    assert_eq!(built.steps_of("geo.unused"), "");
}

#[test]
fn a_change_to_one_packages_plugins_leaves_the_others_alone() {
    let shared = replacing("swap", 10, 11);
    let mut project = project(vec![shared.clone()]).with(Hook::BeforeBir, [shared]).built();
    own_chain(&mut project)[0].args.insert("new".into(), 12.into());
    project.build().assert_ran(&[("own.same[i64]", "swap=decline"), ("own.size", "swap=rewrite bir lir code")]);
    assert_eq!(project.run(), 32);

    *project.chain(Hook::BeforeBir) = vec![replacing("other", 20, 21)];
    assert!(project.build().steps_by_scc().keys().all(|scc| !scc.starts_with("own.")));
    assert_eq!(project.run(), 33);

    project.config.packages[0].chains = None;
    project.build().assert_ran(&[("own.same[i64]", "other=decline"), ("own.size", "other=decline bir lir code")]);
    assert_eq!(project.run(), 31);
}

#[test]
fn a_link_step_ends_every_chain_and_cannot_rewrite_the_helpers() {
    let helper = Helper::ALL[0].symbol();
    let is_helper = helper.clone();
    let breaking = Custom::new("link", Scope::Scc, move |ir, _| {
        let mut broken = ir.clone();
        let Ir::Bir(unit) = &mut broken else { unreachable!() };
        if !unit.functions.iter().any(|function| function.symbol == is_helper) {
            return Outcome::Decline;
        }
        let insts = unit.functions.iter_mut().flat_map(|it| &mut it.blocks).flat_map(|it| &mut it.insts);
        for inst in insts {
            if let Op::Const(Const::Int(int)) = &mut inst.op {
                *int = 0;
            }
        }
        assert_ne!(broken.text(), ir.text());
        Outcome::Rewrite(broken)
    });
    let mut project = project(Vec::new());
    project.config.packages[0].chains.as_mut().unwrap().before_lir.push(declining("mine"));
    let plain = project.cold(1).built().executable();
    let mut project =
        project.with(Hook::BeforeLir, [declining("a"), breaking.linking(|_| Ok(Linked::default())).entry()]);
    let built = project.build();
    assert_eq!(built.assert_clean().steps_of("own.size"), "cir bir mine=decline link=decline lir code");
    let units = built.steps_by_scc();
    let (_, steps) = units.iter().find(|(scc, _)| scc.split('+').any(|it| it == helper.to_string())).unwrap();
    assert_eq!(steps, "cir bir link=rewrite lir code");
    assert!(project.executable() == plain);
}

#[test]
fn each_package_has_its_own_features() {
    let flag = "#[compile_if(feature=\"fast\")]\ndef flag(): i64 = 1\n#[compile_if(not(feature=\"fast\"))]\ndef flag(): i64 = 2";
    let (main, geo) = (format!("def main(): i64 = flag() * 10 + geo.flag()\n{flag}"), format!("namespace geo\n{flag}"));
    let telling = plugin_for("p", "geo.flag", |_, context| {
        context.decline(format!("{} {:?}", context.build().package, context.build().features))
    });
    let mut project = Project::of_files(&[(MAIN, &main), ("@geo/geo.chiba", &geo)])
        .using(member("geo", &[]))
        .with(Hook::BeforeBir, [telling]);
    project.config.build.features.push("fast".into());
    project.build().assert_clean();
    assert_eq!(project.run(), 12);
    project.config.packages[0].features = std::mem::take(&mut project.config.build.features);
    let reasons: Vec<String> = project.build().steps.into_iter().filter_map(|step| step.reason).collect();
    assert_eq!((reasons, project.run()), (vec!["geo [\"fast\"]".into()], 21));
}

#[test]
fn only_a_direct_dependency_may_be_named() {
    let mut project = project(Vec::new());
    project.config.dependencies.pop();
    project.config.packages[0].dependencies.push(name("geo"));
    for text in [
        "def main(): i64 = geo.area()",
        "use geo.area\ndef main(): i64 = area()",
        "use geo.*\ndef main(): i64 = area()",
        "use geo\ndef main(): i64 = geo.area()",
    ] {
        project.write(MAIN, text);
        project.check().assert_says("belongs to `geo`");
    }
    project.config.dependencies.push(name("geo"));
    project.check().assert_clean();
    project.write("extra.chiba", "namespace extra\ndef one(): i64 = 1");
    project.replace("20", "extra.one()").check().assert_says("on which `geo` does not depend");
}

#[test]
fn a_namespace_belongs_to_one_package() {
    let mut project = project(Vec::new());
    project.write("@geo/more.chiba", "namespace own\ndef more(): i64 = 1");
    project.check().assert_says("both `own` and `geo` declare the namespace `own`");
    project
        .replace("namespace own\ndef more", "namespace geo\ndef more")
        .assert_equals_cold(Goal::Check)
        .assert_clean();
}

#[test]
fn a_dependencys_program_is_left_out() {
    let mut project = project(Vec::new());
    project.write("@own/main.chiba", "def main(): i64 = missing");
    project.write("@geo/tool.chiba", "namespace geo.tool\n#[entry]\ndef start(): i64 = 1");
    project.build().assert_clean();
    assert_eq!((project.run(), project.session.packages_with_entry()), (30, vec![name("geo"), name("own")]));
}

#[test]
fn packages_come_and_go() {
    let mut project = project(vec![replacing("swap", 10, 11)]).built();
    let whole = project.config.clone();
    project.config.packages.remove(0);
    project.config.dependencies.remove(0);
    assert!(project.assert_equals_cold(Goal::Check).has_errors());

    // The namespace moves into the root, and so into its chain.
    project.write("own.chiba", FILES[1].1);
    project.build().assert_clean();
    assert_eq!(project.run(), 30);

    project.config = whole;
    project.set_files(FILES.map(|(path, text)| (path.into(), text.into())).into());
    project.build().assert_clean();
    assert_eq!(project.run(), 31);
}

#[test]
fn plugins_that_wait_for_each_other_are_an_error() {
    let asking = |name, unit, callee: &'static str| {
        plugin_for(name, unit, move |_, context| context.decline(describe(context, &Symbol::new(callee))))
    };
    let (a, b) = (asking("a", "main.main", "own.size"), asking("b", "own.size", "main.main"));
    for jobs in [1, 2] {
        let mut project = project(vec![b.clone(), a.clone()]).with(Hook::BeforeBir, [a.clone(), b.clone()]).cold(jobs);
        for _ in 0..2 {
            let built = project.assert_equals_cold(Goal::Check);
            assert!(
                built.has_errors() && built.diagnostics.iter().all(|it| it.message.contains("whose own plugins ask"))
            );
            own_chain(&mut project).reverse();
            project.check().assert_clean();
            own_chain(&mut project).reverse();
        }
    }
}

#[test]
fn a_plugin_that_timed_out_is_called_at_no_hook_and_in_no_package() {
    let late = plugin("late", |_, _| Outcome::Error(Error::new("too late").with_kind(ErrorKind::Timeout)));
    let late = ChainEntry { timeout: Duration::from_secs(1), ..late };
    let built = project(vec![late.clone()]).with(Hook::BeforeLir, [late]).check();
    assert_eq!(built.assert_says("too late").steps_by_scc().values().filter(|it| it.contains("late=")).count(), 1);
}
