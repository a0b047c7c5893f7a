//! The order `gpu-kernel`, `domain-rewrite`, `default-native`, with a stand-in for the first.

use chiba_pipeline::Layer;
use chiba_plugin::{Artifact, Hook, Outcome, TakeOver};
use chiba_plugin_rewrite::DomainRewrite;
use serde_json::json;

use crate::harness::plugins::{Ir, entry, plugin};
use crate::harness::{MAIN, Project};

const GEO: &str = "namespace geo\ndef slow(n: i64): i64 = 100";
const HOST: &str = "`main.f@gpu-kernel`";

/// A kernel may hold no 13. Its host code has 4 where it has 3, which shows which of them ran.
fn project(attribute: &str, argument: u8) -> Project {
    let kernels = plugin("gpu-kernel", |ir, context| {
        let Ir::Cir(unit) = ir else { unreachable!() };
        if !unit.functions[0].attributes.iter().any(|attribute| attribute.name.as_str() == "mp") {
            return context.decline("it is not marked");
        }
        let Outcome::Rewrite(host) = ir.replace(3, 4) else { return ir.error_at(13) };
        Outcome::TakeOver(TakeOver::new(vec![Artifact::new("f.spv", ir.text())]).with_host(host))
    });
    let mut rules = entry(DomainRewrite);
    rules.args.insert("rules".into(), json!([{ "from": "geo.slow($x)", "to": "$x * 7" }]));
    let main = format!("{attribute}\ndef f(): i64 = geo.slow({argument}) + {argument}\ndef main(): i64 = f()");
    Project::of_files(&[(MAIN, &main), ("geo.chiba", GEO)]).with(Hook::BeforeBir, [kernels, rules])
}

#[test]
fn a_hit_is_taken_over_and_never_reaches_bir() {
    let mut project = project("#[mp(gpu)]", 3);
    let built = project.build();
    assert_eq!(built.assert_clean().steps_of("main.f"), "cir gpu-kernel=take-over");
    assert_eq!(built.steps_of(HOST), "bir lir code");
    assert_eq!((project.run(), &*project.session.artifacts()[0].name), (104, "f.spv"));
}

#[test]
fn a_miss_is_declined_and_lowered_from_the_rewritten_cir() {
    let mut project = project("", 3);
    let built = project.build();
    assert_eq!(built.assert_clean().steps_of("main.f"), "cir gpu-kernel=decline domain-rewrite=rewrite bir lir code");
    assert!(!project.session.emit(Layer::Bir, Some("main.f"), None).unwrap().contains("geo.slow"));
    assert_eq!((project.run(), project.session.artifacts()), (24, Vec::new()));
}

#[test]
fn a_violation_stops_the_build_with_no_fall_back() {
    let built = project("#[mp(gpu)]", 13).build();
    built.assert_reports(&["plugin-error main.chiba:2:25"]).assert_says("`gpu-kernel` failed on `main.f`");
    assert_eq!((&*built.steps_of("main.f"), &*built.steps_of(HOST)), ("cir gpu-kernel=error", ""));
    assert!(built.steps_by_scc().values().all(|steps| !steps.ends_with("code")));
}
