//! What kernels give, and when they trap.

use crate::device::{Program, SHOW, check, on_cpu, package};
use crate::sandbox::{Ran, assert_has};

#[test]
fn kernels_of_each_shape_give_the_results_of_the_cpu() {
    check(&format!("{}\n{SHOW}", include_str!("shapes.chiba")));
}

/// The length of its argument picks the fault. The loop would never end on the harmless value that a bad read gives.
const FAULTS: &str = r#"
def scan(a: Array[i64], from: usize): usize = {
    let k = Ref.new(from)
    for a[k.*] != 9 { k := k.* + 2 }
    k.*
}
#[mp(gpu)]
def faulty(a: Array[i64], kind: usize): Array[usize] = Array.tabulate(500) {|i|
    match kind {
        0 => scan(a, i)
        1 => 7 / (i % 100)
        2 => ((0xd700 + i) as rune) as usize
        _ => a[0 - i] as usize
    }
}
def main(): () = {
    println("before")
    faulty([1, 2, 9], match Process.argv(1) { Some(text) => text.len(), None => 0 });
}"#;

#[test]
fn a_fault_traps_as_the_first_failing_element_would_on_the_cpu() {
    let Some(program) = Program::build(FAULTS) else { return };
    let cpu = on_cpu(FAULTS);
    for kind in 0..4 {
        let args = &[&"xxx"[..kind]];
        let [ran, expected] = [&program, &cpu].map(|it| it.run(&[], args, 101));
        assert_eq!((&*ran.stdout, ran.stderr.lines().last()), ("before\n", expected.stderr.lines().last()));
    }
}

#[test]
fn a_long_loop_is_right_or_traps() {
    let main = r#"
#[mp(gpu)]
def long(rounds: u32): Array[u32] = Array.tabulate(3) {|i|
    let state = Ref.new(i as u32)
    let k: Ref[u32] = Ref.new(0)
    for k.* < rounds { state := state.* * 31 + k.*; k := k.* + 1 }
    state.*
}
def main(): () = println("${long(200_000)[2]}")"#;
    let Some(program) = Program::build(main) else { return };
    let output = program.command().output().unwrap();
    if output.status.success() {
        assert_eq!(Ran::expect(output, 0).stdout, on_cpu(main).run(&[], &[], 0).stdout);
    } else {
        assert_has(&Ran::expect(output, 101).stderr, &["cut a long loop short, in main.long"]);
    }
}

const FUSABLE: &str = "
#[mp(gpu)]
def f(a: f32, n: usize): Array[f32] = Array.tabulate(n) {|i| a * (i as f32) + a }
def main(): () = { f(2.0, 3); f(3.0, 4); }";

#[test]
fn float_operations_may_not_be_fused() {
    let Some(program) = Program::build(FUSABLE) else { return };
    let words = program.shader("main.f.spv");
    let (decorate, no_contraction, add, multiply) = (3 << 16 | 71, 42, 5 << 16 | 129, 5 << 16 | 133);
    for op in [add, multiply] {
        let result = words.windows(3).find(|it| it[0] == op).unwrap()[2];
        assert!(words.windows(3).any(|it| it == [decorate, result, no_contraction]));
    }
}

#[test]
fn the_device_is_opened_once() {
    let Some(program) = Program::build(FUSABLE) else { return };
    assert_eq!(program.run(&[("CHIBA_GPU_LOG", "1")], &[], 0).stderr.matches("kernels run on ").count(), 1);
}

#[test]
fn the_lack_of_a_device_traps() {
    let sandbox = package(FUSABLE);
    let mut command = sandbox.command("run --quiet");
    let nothing = sandbox.path("no-driver.json");
    command.env("VK_ICD_FILENAMES", &nothing).env("VK_DRIVER_FILES", &nothing);
    assert_has(&Ran::expect(command.output().unwrap(), 101).stderr, &["trap: a GPU kernel needs", "Vulkan", "main.f"]);
}

#[test]
fn an_array_beyond_the_limit_of_the_device_traps() {
    let Some(program) = Program::build(&FUSABLE.replace("2.0, 3", "2.0, 1 << 30")) else { return };
    assert_has(&program.run(&[], &[], 101).stderr, &["4294967296 bytes is beyond the limit"]);
}
