//! Finds the values that need no local, because they can be computed at their one use.
//!
//! An interpreter pays for each write to a local, and a compiling engine has less code to read.

use chiba_ir::bir::{self, BinaryOp, Inst, Op, Terminator, Value};
use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::is_signed;

/// Emitting a folded value recurses into its operands.
const MAX_DEPTH: u32 = 16;

/// The step of a terminator. Instructions are numbered from 1.
pub const LAST_STEP: usize = usize::MAX;

/// Each folded value, with the step of its block at which it is computed. One without a use never is.
pub fn folded_values(flow: &Flow<'_>) -> FxHashMap<Value, usize> {
    let mut uses: FxHashMap<Value, u32> = FxHashMap::default();
    for block in flow.nodes.iter().map(|node| node.block) {
        let mut count = |value| *uses.entry(value).or_default() += 1;
        block.insts.iter().for_each(|inst| inst.op.for_each_operand(&mut count));
        block.terminator.for_each_operand(count);
    }
    let mut folded = FxHashMap::default();
    flow.nodes.iter().for_each(|node| fold_block(node.block, &uses, &mut folded));
    folded
}

/// Where an operand is pushed.
#[derive(Clone, Copy)]
struct Use {
    step: usize,
    depth: u32,
}

fn fold_block(block: &bir::Block, uses: &FxHashMap<Value, u32>, folded: &mut FxHashMap<Value, usize>) {
    let mut later = FxHashMap::default();
    block.terminator.for_each_operand(|value| _ = later.insert(value, Use { step: LAST_STEP, depth: 0 }));
    if let Terminator::Switch { value: repeated, .. } | Terminator::TailCallClosure { closure: repeated, .. } =
        &block.terminator
    {
        later.remove(repeated);
    }
    let mut next_write = LAST_STEP;
    for (index, inst) in block.insts.iter().enumerate().rev() {
        let mut place = Use { step: index + 1, depth: 0 };
        match (effect(&inst.op), inst.result) {
            (Effect::Writes, _) => next_write = place.step,
            (effect @ (Effect::None | Effect::Reads), Some((value, _))) => {
                let can_wait =
                    |until: &&Use| until.depth < MAX_DEPTH && (effect == Effect::None || until.step <= next_write);
                match (uses.get(&value), later.get(&value).filter(can_wait)) {
                    (None, _) => _ = folded.insert(value, place.step),
                    (Some(1), Some(until)) => {
                        place = Use { step: until.step, depth: until.depth + 1 };
                        folded.insert(value, place.step);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        inst.op.for_each_operand(|value| {
            if !is_pushed_again(inst, value) {
                later.insert(value, place);
            }
        });
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    None,
    Reads,
    /// It stays in its place, but changes nothing that a read could see.
    Stays,
    Writes,
}

fn effect(op: &Op) -> Effect {
    match op {
        Op::Unary(..) | Op::Binary(..) | Op::Cast(_) | Op::Bitcast(_) | Op::ArrayData(_) | Op::RuntimeState => {
            Effect::None
        }
        Op::Tag(_)
        | Op::Field { .. }
        | Op::Capture { .. }
        | Op::ArrayLen(_)
        | Op::ArrayCapacity(_)
        | Op::ArrayGet { .. }
        | Op::Load(_)
        | Op::GlobalGet(_) => Effect::Reads,
        Op::Const(_) | Op::New { .. } | Op::Closure { .. } | Op::ArrayNew { .. } | Op::Retain(_) | Op::CheckStack => {
            Effect::Stays
        }
        _ => Effect::Writes,
    }
}

/// Whether the code for `inst` may push this operand more than once.
fn is_pushed_again(inst: &Inst, operand: Value) -> bool {
    match inst.op {
        Op::Tag(_) | Op::Retain(_) | Op::Release(_) => true,
        Op::CallClosure { closure, .. } => closure == operand,
        Op::Binary(BinaryOp::Div, ..) => inst.result.is_some_and(|(_, ty)| is_signed(ty)),
        _ => false,
    }
}
