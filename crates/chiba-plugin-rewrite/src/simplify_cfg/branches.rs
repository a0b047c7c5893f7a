//! Folding branches on constants, also on those that arrive through block parameters.
//!
//! A parameter counts as constant until an edge that can be taken brings another value. So one pass settles a
//! whole chain of branches in which each decides the next.

use chiba_ir::bir::{Block, BlockId, Const, Op, Target, Terminator, Value};
use rustc_hash::FxHashMap;

use super::{ENTRY, index};

pub(super) fn fold_constant_branches(blocks: &mut [Block]) {
    let constants = Solver::solve(blocks);
    for block in blocks {
        if let Some((_, target)) = decided(&block.terminator, &constants) {
            block.terminator = Terminator::Jump(target);
        }
    }
}

/// A value that has only been seen to hold one number, and what rests on that.
struct Assumption {
    number: i128,
    dependents: Vec<Step>,
}

type Constants = FxHashMap<Value, Assumption>;

enum Step {
    Leave(BlockId),
    Forget(Value),
}

/// The constant that a terminator tests, and the one edge that it then takes.
fn decided(terminator: &Terminator, constants: &Constants) -> Option<(Value, Target)> {
    match terminator {
        Terminator::Branch { condition, then, otherwise } => {
            Some((*condition, if constants.get(condition)?.number != 0 { then } else { otherwise }.clone()))
        }
        Terminator::Switch { value, cases, default } => {
            let number = constants.get(value)?.number;
            let block = cases.iter().find(|case| case.0 == number).map_or(*default, |case| case.1);
            Some((*value, Target::new(block, Vec::new())))
        }
        _ => None,
    }
}

struct Solver<'a> {
    blocks: &'a [Block],
    constants: Constants,
    reached: Vec<bool>,
    steps: Vec<Step>,
}

impl<'a> Solver<'a> {
    fn solve(blocks: &'a [Block]) -> Constants {
        let constants = blocks.iter().flat_map(|block| &block.insts).filter_map(|inst| {
            let number = match inst.op {
                Op::Const(Const::Bool(value)) => value.into(),
                Op::Const(Const::Int(value)) => value,
                _ => return None,
            };
            Some((inst.result?.0, Assumption { number, dependents: Vec::new() }))
        });
        let mut solver =
            Self { blocks, constants: constants.collect(), reached: vec![false; blocks.len()], steps: Vec::new() };
        solver.enter(ENTRY, &[]);
        while let Some(step) = solver.steps.pop() {
            match step {
                Step::Leave(block) => solver.leave(block),
                Step::Forget(value) => {
                    solver.steps.extend(solver.constants.remove(&value).into_iter().flat_map(|it| it.dependents));
                }
            }
        }
        solver.constants
    }

    fn leave(&mut self, block: BlockId) {
        let terminator = &self.blocks[index(block)].terminator;
        if let Some((tested, target)) = decided(terminator, &self.constants) {
            self.constants.entry(tested).and_modify(|it| it.dependents.push(Step::Leave(block)));
            return self.enter(target.block, &target.args);
        }
        match terminator {
            Terminator::Jump(target) => self.enter(target.block, &target.args),
            Terminator::Branch { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|target| self.enter(target.block, &target.args));
            }
            _ => terminator.for_each_successor(|next| self.enter(next, &[])),
        }
    }

    fn enter(&mut self, block: BlockId, args: &[Value]) {
        let is_first = !std::mem::replace(&mut self.reached[index(block)], true);
        if is_first {
            self.steps.push(Step::Leave(block));
        }
        for (position, &(param, _)) in self.blocks[index(block)].params.iter().enumerate() {
            let number = args.get(position).and_then(|arg| self.constants.get_mut(arg)).map(|given| {
                given.dependents.push(Step::Forget(param));
                given.number
            });
            if is_first {
                self.constants.extend(number.map(|number| (param, Assumption { number, dependents: Vec::new() })));
            } else if self.constants.get(&param).map(|held| held.number) != number {
                self.steps.push(Step::Forget(param));
            }
        }
    }
}
