//! Which edits make the real `gpu-kernel` write new SPIR-V.

use chiba_plugin::Hook;
use chiba_plugin_gpu::GpuKernel;
use chiba_plugin_rewrite::DomainRewrite;
use serde_json::json;

use crate::harness::plugins::entry;
use crate::harness::{Built, Project};

const PROGRAM: &str = "
def helper(i: usize): usize = i * 3
#[mp(gpu)]
def helped(n: usize): Array[usize] = Array.tabulate(n) {|i| helper(i) }
#[mp(gpu)]
def alone(n: usize): Array[usize] = Array.tabulate(n) {|i| i + 1 }
def main(): usize = helped(5)[0] + alone(7)[0]
";

fn project() -> Project {
    Project::new(PROGRAM).with(Hook::BeforeBir, [entry(GpuKernel)])
}

#[track_caller]
fn taken_over(built: &Built) -> Vec<String> {
    let steps = built.assert_clean().steps_by_scc().into_iter();
    steps.filter(|(_, steps)| steps.contains("take-over")).map(|(scc, _)| scc).collect()
}

#[test]
fn a_kernel_never_reaches_bir() {
    assert_eq!(project().build().assert_clean().steps_of("main.helped"), "cir gpu-kernel=take-over");
}

#[test]
fn editing_a_caller_makes_no_new_spirv() {
    assert_eq!(taken_over(&project().built().edit("helped(5)", "helped(6)")), [""; 0]);
}

#[test]
fn editing_a_helper_redoes_just_its_kernels() {
    let mut project = project().built();
    let before = project.session.artifacts();
    assert_eq!(taken_over(&project.edit("i * 3", "i * 4")), ["main.helped"]);
    let after = project.session.artifacts();
    let changed = before.iter().zip(&after).filter(|(old, new)| old != new);
    assert_eq!(changed.map(|(old, _)| &*old.name).collect::<Vec<_>>(), ["main.helped.spv"]);
}

#[test]
fn an_earlier_rule_brings_a_helper_into_the_subset() {
    let text =
        PROGRAM.replace("i * 3", "slow(i)\ndef slow(i: usize): usize = if i == 0 { 0 } else { slow(i - 1) + 3 }");
    Project::new(&text).with(Hook::BeforeBir, [entry(GpuKernel)]).build().assert_says("recursive call of `main.slow`");
    let mut rules = entry(DomainRewrite);
    rules.args.insert("rules".into(), json!([{ "from": "main.slow($x)", "to": "$x * 3" }]));
    let built = Project::new(&text).with(Hook::BeforeBir, [rules, entry(GpuKernel)]).build();
    assert_eq!(taken_over(&built), ["main.alone", "main.helped"]);
}
