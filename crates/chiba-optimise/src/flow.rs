//! Reshapes the edges between blocks, and leaves the blocks sorted.

use std::mem;

use chiba_ir::bir::{Const, Op, Target, Terminator};
use rustc_hash::FxHashMap;

use crate::body::{Aliases, At, Body, is_dead_end, jump, targets_mut};
use crate::graph::{self, Graph};

/// Joins each block to the one that alone jumps to it.
pub fn merge_chains(body: &mut Body) {
    let (graph, mut aliases) = (Graph::of(&body.blocks), Aliases::default());
    for index in 0..body.blocks.len() {
        while let Terminator::Jump(target) = &body.blocks[index].terminator
            && graph.predecessors[target.block.at()].len() == 1
        {
            let Target { block: next, args, .. } = target.clone();
            let next = &mut body.blocks[next.at()];
            next.params.drain(..).zip(args).for_each(|((param, _), arg)| aliases.set(param, arg));
            let (insts, terminator) =
                (mem::take(&mut next.insts), mem::replace(&mut next.terminator, Terminator::Unreachable));
            body.blocks[index].insts.extend(insts);
            body.blocks[index].terminator = terminator;
        }
    }
    body.substitute(&mut aliases);
    graph::sort(&mut body.blocks);
}

/// Sends a constant past a block that does nothing but branch on it, as an inlined predicate leaves behind.
pub fn thread_conditions(body: &mut Body) {
    let (mut uses, mut constants) = (vec![0_u32; body.types.len()], FxHashMap::default());
    for block in &body.blocks {
        for inst in &block.insts {
            inst.op.for_each_operand(|value| uses[value.at()] += 1);
            if let (Op::Const(Const::Bool(holds)), Some((value, _))) = (&inst.op, inst.result) {
                constants.insert(value, *holds);
            }
        }
        block.terminator.for_each_operand(|value| uses[value.at()] += 1);
    }
    let mut tests = FxHashMap::default();
    for (index, block) in body.blocks.iter().enumerate().filter(|(_, block)| block.insts.is_empty()) {
        if let (&[(param, _)], Terminator::Branch { condition, then, otherwise }) =
            (&block.params[..], &block.terminator)
            && param == *condition
            && uses[param.at()] == 1
        {
            tests.insert(index, (then.clone(), otherwise.clone()));
        }
    }
    for target in body.blocks.iter_mut().flat_map(|block| targets_mut(&mut block.terminator)) {
        if let Some((then, otherwise)) = tests.get(&target.block.at())
            && let Some(&holds) = constants.get(&target.args[0])
        {
            *target = if holds { then } else { otherwise }.clone();
        }
    }
    graph::sort(&mut body.blocks);
}

/// Gives each edge of a test a block of its own, without parameters, so that there is a place for code on every edge.
pub fn split_edges(body: &mut Body) {
    let graph = Graph::of(&body.blocks);
    for index in 0..graph.predecessors.len() {
        if matches!(body.blocks[index].terminator, Terminator::Jump(_)) {
            continue;
        }
        let mut terminator = mem::replace(&mut body.blocks[index].terminator, Terminator::Return(None));
        let mut args: Vec<_> =
            targets_mut(&mut terminator).into_iter().rev().map(|it| mem::take(&mut it.args)).collect();
        terminator.for_each_successor_mut(|next| {
            let args = args.pop().unwrap_or_default();
            if graph.predecessors[next.at()].len() > 1 || !args.is_empty() {
                *next = body.add_block(Vec::new(), Vec::new(), jump(*next, args));
            }
        });
        body.blocks[index].terminator = terminator;
    }
    graph::sort(&mut body.blocks);
}

/// For each block, whether every way on from it ends the program.
pub fn doomed(body: &Body) -> Vec<bool> {
    let mut doomed = vec![false; body.blocks.len()];
    for (index, block) in body.blocks.iter().enumerate().rev() {
        let (mut any, mut all) = (false, true);
        block.terminator.for_each_successor(|next| (any, all) = (true, all && doomed[next.at()]));
        doomed[index] = is_dead_end(block) || any && all;
    }
    doomed
}
