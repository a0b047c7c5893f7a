//! What continuations cost: allocations, code, and steps after an edit.

use chiba_ir::bir::{Op, Unit};
use chiba_pipeline::Layer;

use crate::harness::{MAIN, Project};

/// The BIR of `def f`, which takes an `n`, and the status of a program that gives `f(3)`.
fn lowered(body: &str) -> (Unit, i32) {
    let mut project = Project::new(&format!("def f(n: i64): i64 = {body}\ndef main(): i64 = f(3)")).built();
    (project.emit(Layer::Bir).parse().unwrap(), project.run())
}

fn allocates(op: &Op) -> bool {
    matches!(op, Op::New { .. } | Op::ArrayNew { .. })
        || matches!(op, Op::Closure { captures, .. } if !captures.is_empty())
}

#[track_caller]
fn check_allocations(body: &str, allocations: usize, status: i32) {
    let (unit, found) = lowered(body);
    assert_eq!((unit.insts().filter(|inst| allocates(&inst.op)).count(), found), (allocations, status), "{unit}");
}

#[test]
fn a_continuation_that_is_only_called_allocates_nothing() {
    let body = "{
        let step = 1
        let i = Ref.new(0)
        let tail = reset { for i.* < n { i := i.* + shift k { k(step) } }; i.* }
        let awaited = reset { i.* + shift k { 2 * k(1) } }
        let in_a_loop = reset {
            let j = Ref.new(0)
            for j.* < n { j := j.* + shift k { k(1) + 1 } }
            j.*
        }
        let unproved = reset { shift k { (if n > 0 { k(1) } else { 0 }) + (if n < 0 { k(2) } else { 0 }) } }
        let crossing = reset :a { 1 + reset { 2 * shift :a k { k(n) + 1 } } }
        tail + awaited + in_a_loop + unproved + crossing + resetn { n * shift k { k(k(1)) } }
    }";
    check_allocations(body, 0, 3 + 8 + 6 + 1 + 8 + 9);
}

#[test]
fn only_a_closure_that_captures_allocates() {
    check_allocations("{ let g = (x: i64) => x + 1; g(n) }", 0, 4);
    check_allocations("{ let g = (x: i64) => x + n; g(n) }", 1, 6);
}

#[test]
fn an_escaping_continuation_allocates_its_closure_and_a_one_shot_its_state() {
    check_allocations("resetn { n + shift k { let g: (i64) => i64 = k; g(1) } }", 1, 4);
    check_allocations("reset { n + shift k { let g: (i64) => i64 = k; g(1) } }", 2, 4);
}

#[test]
fn shifts_in_branches_add_code_in_step_with_their_number() {
    let size = |branches: usize| {
        let (unit, status) =
            lowered(&format!("resetn {{ {} 0 }}", "if n > 0 { shift k { k(()) + 1 } };".repeat(branches)));
        assert_eq!(status as usize, branches);
        unit.insts().count()
    };
    assert!(size(40) < 5 * size(10));
}

#[test]
fn an_edit_of_a_consumer_spares_the_producer_of_its_continuations() {
    let main = "def main(): i64 = reset { 1 + shift k { other.resume(k) } }";
    let other = "namespace other\ndef resume(k: Cont1[i64, i64]): i64 = k(20)";
    let mut project = Project::of_files(&[(MAIN, main), ("other.chiba", other)]).built();
    assert_eq!(project.edit("k(20)", "k(30)").assert_clean().lowered(), ["other.resume"]);
    assert_eq!(project.run(), 31);
    project.edit("Cont1", "ContN").assert_says("expected `ContN[i64, i64]`");
}
