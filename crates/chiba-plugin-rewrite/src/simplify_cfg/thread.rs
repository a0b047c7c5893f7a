//! Threading jumps through empty blocks, and dropping the unused instructions that keep blocks from being empty.
//!
//! Each feeds the other, so both happen in one pass that visits a block after its successors.

use chiba_ir::bir::{Block, BlockId, Const, Inst, Op, Target, Terminator, Value};
use rustc_hash::FxHashMap;

use super::{index, postorder};

pub(super) fn thread_and_sweep(blocks: &mut [Block]) {
    let order = postorder(blocks);
    let mut pass = Pass::default();
    for block in order.iter().map(|&id| &blocks[index(id)]) {
        block.insts.iter().for_each(|inst| inst.op.for_each_operand(|value| pass.add_use(value)));
        block.terminator.for_each_operand(|value| pass.add_use(value));
    }
    for id in order {
        let block = &mut blocks[index(id)];
        pass.thread(&mut block.terminator);
        pass.sweep(&mut block.insts);
        if let Some(bypass) = pass.bypass(id, block) {
            pass.bypasses.insert(id, bypass);
        }
    }
}

#[derive(Default)]
struct Pass {
    /// Never too low. It is too high for the operands of a block that this pass has made unreachable.
    uses: FxHashMap<Value, usize>,
    bypasses: FxHashMap<BlockId, Bypass>,
}

/// Where an empty block leads.
struct Bypass {
    block: BlockId,
    args: Vec<Source>,
}

enum Source {
    /// The argument for the empty block's parameter at this position.
    Param(usize),
    Outer(Value),
}

impl Pass {
    fn add_use(&mut self, value: Value) {
        *self.uses.entry(value).or_default() += 1;
    }

    fn drop_use(&mut self, value: Value) {
        self.uses.entry(value).and_modify(|count| *count -= 1);
    }

    fn use_count(&self, value: Value) -> usize {
        self.uses.get(&value).copied().unwrap_or(0)
    }

    fn thread(&mut self, terminator: &mut Terminator) {
        terminator.for_each_operand(|value| self.drop_use(value));
        match terminator {
            Terminator::Jump(target) => self.redirect(target),
            Terminator::Branch { then, otherwise, .. } => {
                self.redirect(then);
                self.redirect(otherwise);
            }
            Terminator::Switch { .. } => terminator.for_each_successor_mut(|next| {
                *next = self.bypasses.get(next).filter(|it| it.args.is_empty()).map_or(*next, |it| it.block);
            }),
            _ => {}
        }
        if let Some(target) = only_target(terminator) {
            *terminator = Terminator::Jump(target);
        }
        terminator.for_each_operand(|value| self.add_use(value));
    }

    fn redirect(&self, target: &mut Target) {
        let Some(bypass) = self.bypasses.get(&target.block) else { return };
        let args = bypass.args.iter().map(|source| match *source {
            Source::Param(position) => target.args[position],
            Source::Outer(value) => value,
        });
        *target = Target::new(bypass.block, args.collect());
    }

    fn sweep(&mut self, insts: &mut Vec<Inst>) {
        insts.reverse();
        insts.retain(|inst| {
            let is_dead = is_pure(&inst.op) && inst.result.is_some_and(|(value, _)| self.use_count(value) == 0);
            if is_dead {
                inst.op.for_each_operand(|value| self.drop_use(value));
            }
            !is_dead
        });
        insts.reverse();
    }

    /// A block whose parameters are used beyond its jump must stay on the way to those uses.
    fn bypass(&self, id: BlockId, block: &Block) -> Option<Bypass> {
        let (Terminator::Jump(target), []) = (&block.terminator, &block.insts[..]) else { return None };
        let positions: FxHashMap<_, _> = block.params.iter().map(|param| param.0).zip(0..).collect();
        let uses_here = target.args.iter().filter(|arg| positions.contains_key(arg)).count();
        let all_uses: usize = block.params.iter().map(|param| self.use_count(param.0)).sum();
        let source = |arg: &Value| positions.get(arg).map_or(Source::Outer(*arg), |&position| Source::Param(position));
        (target.block != id && uses_here == all_uses)
            .then(|| Bypass { block: target.block, args: target.args.iter().map(source).collect() })
    }
}

/// The target of a test whose outcome makes no difference.
fn only_target(terminator: &Terminator) -> Option<Target> {
    match terminator {
        Terminator::Branch { then, otherwise, .. } if then == otherwise => Some(then.clone()),
        Terminator::Switch { cases, default, .. } if cases.iter().all(|case| case.1 == *default) => {
            Some(Target::new(*default, Vec::new()))
        }
        _ => None,
    }
}

/// Whether it does nothing but give a value. One that gives an object with a count does more, and so may a `Load`.
fn is_pure(op: &Op) -> bool {
    matches!(
        op,
        Op::Const(Const::Bool(_) | Const::Int(_) | Const::Float(_) | Const::Immediate(_) | Const::Text(_))
            | Op::Unary(..)
            | Op::Binary(..)
            | Op::Cast(_)
            | Op::Bitcast(_)
            | Op::Tag(_)
            | Op::Field { .. }
            | Op::Capture { .. }
            | Op::ArrayLen(_)
            | Op::ArrayCapacity(_)
            | Op::ArrayGet { .. }
            | Op::ArrayData(_)
            | Op::GlobalGet(_)
            | Op::RuntimeState
            | Op::StackAddress
    )
}
