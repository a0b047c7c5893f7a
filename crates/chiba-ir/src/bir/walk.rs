//! Visiting the operands, successors and callees of BIR.

use super::{BlockId, Function, Inst, Op, Target, Terminator, Unit, Value};
use crate::Symbol;

macro_rules! each_operand_of_op {
    ($op:expr, $visit:ident) => {
        match $op {
            Op::Const(_) | Op::GlobalGet(_) | Op::RuntimeState | Op::StackAddress | Op::CheckStack => {}
            Op::Unary(_, only)
            | Op::Cast(only)
            | Op::Bitcast(only)
            | Op::Tag(only)
            | Op::Field { object: only, .. }
            | Op::Capture { closure: only, .. }
            | Op::ArrayNew { capacity: only, .. }
            | Op::ArrayLen(only)
            | Op::ArrayCapacity(only)
            | Op::ArrayData(only)
            | Op::Load(only)
            | Op::GlobalSet(_, only)
            | Op::Retain(only)
            | Op::Release(only) => $visit(only),
            Op::Binary(_, first, second)
            | Op::SetField { object: first, value: second, .. }
            | Op::ArraySetLen { array: first, len: second }
            | Op::ArrayGet { array: first, index: second }
            | Op::Store { address: first, value: second } => [first, second].into_iter().for_each($visit),
            Op::ArraySet { array, index, value } => [array, index, value].into_iter().for_each($visit),
            Op::Call { args, .. }
            | Op::CallImport { args, .. }
            | Op::New { fields: args, .. }
            | Op::Closure { captures: args, .. } => IntoIterator::into_iter(args).for_each($visit),
            Op::CallClosure { closure, args } => [closure].into_iter().chain(args).for_each($visit),
        }
    };
}

macro_rules! each_operand_of_terminator {
    ($terminator:expr, $visit:ident) => {
        match $terminator {
            Terminator::Jump(Target { args, .. }) | Terminator::TailCall { args, .. } => {
                IntoIterator::into_iter(args).for_each($visit)
            }
            Terminator::Branch { condition, then: Target { args: then, .. }, otherwise: Target { args, .. } } => {
                [condition].into_iter().chain(then).chain(args).for_each($visit)
            }
            Terminator::Switch { value, .. } | Terminator::Return(Some(value)) => $visit(value),
            Terminator::TailCallClosure { closure, args } => [closure].into_iter().chain(args).for_each($visit),
            Terminator::Return(None) | Terminator::Unreachable => {}
        }
    };
}

macro_rules! each_successor {
    ($terminator:expr, $visit:ident) => {
        match $terminator {
            Terminator::Jump(Target { block, .. }) => $visit(block),
            Terminator::Branch { then: Target { block: then, .. }, otherwise: Target { block, .. }, .. } => {
                [then, block].into_iter().for_each($visit)
            }
            Terminator::Switch { cases, default, .. } => {
                IntoIterator::into_iter(cases).map(|(_, block)| block).chain([default]).for_each($visit)
            }
            Terminator::Return(_)
            | Terminator::TailCall { .. }
            | Terminator::TailCallClosure { .. }
            | Terminator::Unreachable => {}
        }
    };
}

impl Op {
    /// Visits the values that it uses, in order.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        let mut visit = |value: &Value| visit(*value);
        each_operand_of_op!(self, visit);
    }

    /// Like [`for_each_operand`](Self::for_each_operand), for changing them.
    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        each_operand_of_op!(self, visit);
    }
}

impl Terminator {
    /// Visits the values that it uses, block arguments included.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        let mut visit = |value: &Value| visit(*value);
        each_operand_of_terminator!(self, visit);
    }

    /// Like [`for_each_operand`](Self::for_each_operand), for changing them.
    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        each_operand_of_terminator!(self, visit);
    }

    /// Visits the block at the end of each edge.
    pub fn for_each_successor(&self, mut visit: impl FnMut(BlockId)) {
        let mut visit = |block: &BlockId| visit(*block);
        each_successor!(self, visit);
    }

    /// Like [`for_each_successor`](Self::for_each_successor), for changing them.
    pub fn for_each_successor_mut(&mut self, mut visit: impl FnMut(&mut BlockId)) {
        each_successor!(self, visit);
    }
}

impl Function {
    /// The instructions of all its blocks.
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    /// Like [`insts`](Self::insts), for changing them.
    pub fn insts_mut(&mut self) -> impl Iterator<Item = &mut Inst> {
        self.blocks.iter_mut().flat_map(|block| &mut block.insts)
    }
}

impl Unit {
    /// The instructions of all its functions.
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.functions.iter().flat_map(Function::insts)
    }

    /// Like [`insts`](Self::insts), for changing them.
    pub fn insts_mut(&mut self) -> impl Iterator<Item = &mut Inst> {
        self.functions.iter_mut().flat_map(Function::insts_mut)
    }

    /// The functions of other units that it calls by name, sorted.
    pub fn callees(&self) -> Vec<Symbol> {
        let mut called = Vec::new();
        for block in self.functions.iter().flat_map(|function| &function.blocks) {
            for inst in &block.insts {
                if let Op::Call { callee, .. } = &inst.op {
                    called.push(callee);
                }
            }
            if let Terminator::TailCall { callee, .. } = &block.terminator {
                called.push(callee);
            }
        }
        called.sort_unstable();
        called.dedup();
        let mut own: Vec<_> = self.functions.iter().map(|function| &function.symbol).collect();
        own.sort_unstable();
        called.into_iter().filter(|callee| own.binary_search(callee).is_err()).cloned().collect()
    }
}
