//! Puts counts back: an owner's last use hands its count over or releases it, and any other use that takes one retains.

use std::collections::BTreeSet;
use std::mem;

use chiba_ir::bir::{Inst, Op, Ownership, Terminator, Value};
use smallvec::SmallVec;

use crate::body::{At, Body, effect};
use crate::borrow::Conventions;
use crate::flow;
use crate::graph::Graph;
use crate::holding::{Holding, Holdings};

/// `params` says how the function takes its own, if it borrows any. It leaves the edges split.
pub fn add_counts(body: &mut Body, params: &[Ownership], conventions: &Conventions) {
    flow::split_edges(body);
    let graph = Graph::of(&body.blocks);
    let holdings = Holdings::of(body, &graph, params, conventions);
    let (living, doomed) = (living_at_starts(body, &graph, &holdings), flow::doomed(body));
    let mut on_edges = Vec::new();
    for index in 0..body.blocks.len() {
        let mut counter = Counter { holdings: &holdings, live: BTreeSet::new(), reversed: Vec::new() };
        let terminator = &body.blocks[index].terminator;
        terminator.for_each_successor(|next| counter.live.extend(&living[next.at()]));
        terminator.for_each_successor(|next| {
            let dying =
                counter.live.iter().filter(|it| !doomed[next.at()] && living[next.at()].binary_search(it).is_err());
            on_edges.push((next, dying.map(|&value| effect(Op::Release(value))).collect::<Vec<_>>()));
        });
        let mut given = Vec::new();
        if let Terminator::Jump(target) = terminator {
            let params = body.blocks[target.block.at()].params.iter();
            given.extend(
                params.zip(&target.args).filter(|(it, _)| holdings.get(it.0) == Holding::Owned).map(|(_, arg)| arg),
            );
        } else {
            terminator.for_each_operand(|value| given.push(value));
        }
        counter.provide(&given);
        let block = &mut body.blocks[index];
        mem::take(&mut block.insts).into_iter().rev().for_each(|inst| counter.inst(inst, conventions));
        block.params.iter().for_each(|&(param, _)| counter.define(param));
        block.insts.extend(counter.reversed.into_iter().rev());
    }
    for (block, releases) in on_edges {
        body.blocks[block.at()].insts.splice(0..0, releases);
    }
}

/// For each block, the owners that live at its start, sorted.
fn living_at_starts(body: &Body, graph: &Graph, holdings: &Holdings) -> Vec<Vec<Value>> {
    let (mut homes, mut uses) = (vec![0; body.types.len()], vec![Vec::new(); body.types.len()]);
    for (index, block) in body.blocks.iter().enumerate() {
        let results = block.insts.iter().filter_map(|inst| inst.result.as_ref());
        block.params.iter().chain(results).for_each(|(value, _)| homes[value.at()] = index);
        let mut used = |value| holdings.owner(value).into_iter().for_each(|owner| uses[owner.at()].push(index));
        block.insts.iter().for_each(|inst| inst.op.for_each_operand(&mut used));
        block.terminator.for_each_operand(used);
    }
    let mut living = vec![Vec::new(); body.blocks.len()];
    for (value, uses) in (0..).map(Value).zip(uses) {
        graph.walk_life(homes[value.at()], uses, |block| {
            let is_new = living[block].last() != Some(&value);
            living[block].extend(is_new.then_some(value));
            is_new
        });
    }
    living
}

/// Rewrites a block from its end.
struct Counter<'a> {
    holdings: &'a Holdings,
    /// The owners that later code needs.
    live: BTreeSet<Value>,
    reversed: Vec<Inst>,
}

impl Counter<'_> {
    fn define(&mut self, value: Value) {
        if !self.live.remove(&value) && self.holdings.owner(value) == Some(value) {
            self.reversed.push(effect(Op::Release(value)));
        }
    }

    fn inst(&mut self, inst: Inst, conventions: &Conventions) {
        if matches!(inst.op, Op::Retain(_)) {
            return;
        }
        let result = inst.result.map(|(value, _)| value);
        result.into_iter().for_each(|value| self.define(value));
        let mut given = SmallVec::<[Value; 8]>::new();
        conventions.for_each_operand(&inst.op, |value, ownership| match self.holdings.owner(value) {
            _ if ownership == Ownership::Owned => given.push(value),
            Some(owner) if self.live.insert(owner) => self.reversed.push(effect(Op::Release(owner))),
            _ => {}
        });
        let retained = result.filter(|&value| self.holdings.get(value) == Holding::Retained);
        self.reversed.extend(retained.map(|value| effect(Op::Retain(value))));
        if !matches!(inst.op, Op::Release(_)) {
            self.reversed.push(inst);
        }
        self.provide(&given);
    }

    /// Finds a count for each of `given`, and then releases the owners that only lent to them.
    fn provide(&mut self, given: &[Value]) {
        let mut retained = SmallVec::<[Value; 8]>::new();
        for &value in given.iter().filter(|&&value| self.holdings.get(value) != Holding::Uncounted) {
            if self.holdings.owner(value) != Some(value) || !self.live.insert(value) {
                retained.push(value);
            }
        }
        for owner in retained.iter().filter_map(|&value| self.holdings.owner(value)) {
            if self.live.insert(owner) {
                self.reversed.push(effect(Op::Release(owner)));
            }
        }
        self.reversed.extend(retained.into_iter().map(|value| effect(Op::Retain(value))));
    }
}
