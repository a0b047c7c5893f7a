use chiba_ir::bir::{BinaryOp, Const, Op, Terminator, Unit, Value};
use chiba_plugin::{Outcome, Plugin};
use chiba_plugin_rewrite::SimplifyCfg;
use rustc_hash::FxHashMap;

use crate::{Program, with_context};

fn unit(code: &str) -> Unit {
    format!("fn f(bool, i64): i64 {{ b0(%0: bool, %1: i64): {code} }}").parse().unwrap()
}

#[track_caller]
fn simplified(unit: &Unit) -> Unit {
    let simplify = |unit| with_context(|context| SimplifyCfg.before_lir(unit, context));
    assert_eq!(unit.verify(&Program), Ok(()));
    let Outcome::Rewrite(simplified) = simplify(unit) else { return unit.clone() };
    assert_ne!(simplified, *unit);
    assert_eq!(simplified.verify(&Program), Ok(()), "{unit}");
    assert_eq!(simplify(&simplified), Outcome::Decline);
    simplified
}

#[track_caller]
fn check(before: &str, after: &str) {
    assert_eq!(simplified(&unit(before)).to_string(), unit(after).to_string());
}

#[test]
fn a_chain_becomes_one_block() {
    check(
        "jump b2(%1) b1(%2: i64): %3: i64 = neg %2 return %3 b2(%4: i64): call g() jump b1(%4)",
        "call g() %3: i64 = neg %1 return %3",
    );
}

#[test]
fn jumps_pass_through_empty_blocks() {
    check(
        "branch %0, b1(%1), b2 b1(%2: i64): jump b3(%2) b2: %3: i64 = neg %1 jump b1(%3) b3(%4: i64): return %4",
        "branch %0, b2(%1), b1 b1: %3: i64 = neg %1 jump b2(%3) b2(%4: i64): return %4",
    );
}

#[test]
fn branches_on_constants_are_folded() {
    check(
        "%2: i8 = const 7 jump b1(%2) b1(%3: i8): switch %3 [7: b2] else b3 b2: return %1 b3: call g() jump b1(%3)",
        "return %1",
    );
}

#[test]
fn only_pure_instructions_are_dropped() {
    let kept = "%2: object = const \"a\" %3: object = new 0() check_stack call g()";
    check(&format!("{kept} %4: u16 = tag %3 %5: u16 = not %4 return %1"), &format!("{kept} return %1"));
}

#[test]
fn an_empty_endless_loop_stays_endless() {
    check("jump b1 b1: jump b2 b2: jump b3 b3: jump b1", "jump b1 b1: jump b1");
}

#[test]
fn long_cascades_collapse() {
    const STEPS: usize = 3000;
    let tests = (1..STEPS).map(|n| format!("b{n}: %{0}: bool = lt %1, %1 branch %{0}, b{STEPS}, b{1} ", n + 1, n + 1));
    check(&format!("jump b1 {} b{STEPS}: return %1", String::from_iter(tests)), "return %1");
    let flags = (1..STEPS).map(|n| format!("b{n}(%{0}: bool): branch %{0}, b{1}(%{0}), b{1}(%0) ", n + 2, n + 1));
    let flags = String::from_iter(flags);
    check(&format!("%2: bool = const true jump b1(%2) {flags} b{STEPS}(%9999: bool): return %1"), "return %1");
}

/// A function whose blocks each take a number and a flag, and may use those of any block. It may break dominance.
fn random_unit(random: &mut fastrand::Rng) -> Unit {
    const BLOCKS: u32 = 7;
    let mut code = String::from("%2: i64 = const 1 %3: bool = const true %4: bool = const false jump b1(%1, %3)");
    for block in 1..BLOCKS {
        let own = block * 10;
        let home = |random: &mut fastrand::Rng| if random.u8(..12) == 0 { random.u32(1..BLOCKS) * 10 } else { own };
        let number = |random: &mut fastrand::Rng| [1, 2, home(random)][random.usize(..5).min(2)];
        let flag = |random: &mut fastrand::Rng| [0, 3, 4, home(random) + 1][random.usize(..5).min(3)];
        code += &format!(" b{block}(%{own}: i64, %{}: bool): ", own + 1);
        let mut passed = number(random);
        if random.bool() {
            code += &format!("%{}: i64 = add %{passed}, %{} ", own + 2, number(random));
            passed = if random.bool() { own + 2 } else { passed };
        }
        let [then, otherwise] =
            [passed, number(random)].map(|it| format!("b{}(%{it}, %{})", random.u32(1..BLOCKS), flag(random)));
        code += &match random.u8(..5) {
            0 => format!("return %{passed}"),
            1 | 2 => format!("jump {then}"),
            _ => format!("branch %{}, {then}, {otherwise}", flag(random)),
        };
    }
    unit(&code)
}

/// Runs what [`random_unit`] makes, and gives `None` for an endless loop.
fn run(unit: &Unit, mut args: Vec<i128>) -> Option<i128> {
    let mut values = FxHashMap::<Value, i128>::default();
    let blocks = &unit.functions[0].blocks;
    let mut block = &blocks[0];
    for _ in 0..60 {
        values.extend(block.params.iter().map(|param| param.0).zip(args));
        for inst in &block.insts {
            let result = match &inst.op {
                Op::Const(Const::Int(value)) => *value,
                Op::Const(Const::Bool(value)) => i128::from(*value),
                Op::Binary(BinaryOp::Add, a, b) => values[a] + values[b],
                other => panic!("{other:?} is not generated"),
            };
            values.insert(inst.result.unwrap().0, result);
        }
        let target = match &block.terminator {
            Terminator::Return(Some(value)) => return Some(values[value]),
            Terminator::Jump(target) => target,
            Terminator::Branch { condition, then, otherwise } => [otherwise, then][values[condition] as usize],
            other => panic!("{other} is not generated"),
        };
        args = target.args.iter().map(|arg| values[arg]).collect();
        block = &blocks[target.block.0 as usize];
    }
    None
}

#[test]
fn random_functions_keep_their_meaning() {
    let mut random = fastrand::Rng::with_seed(1);
    let units = std::iter::repeat_with(|| random_unit(&mut random)).filter(|unit| unit.verify(&Program).is_ok());
    for unit in units.take(2000) {
        let simplified = simplified(&unit);
        for flag in [0, 1] {
            assert_eq!(run(&simplified, vec![flag, 100]), run(&unit, vec![flag, 100]), "{unit}");
        }
    }
}
