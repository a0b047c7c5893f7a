//! Which local holds each value. Values that are never live together share one, which keeps frames small.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use chiba_ir::bir::{self, Const, Op, Value};
use rustc_hash::FxHashMap;

use super::flow::{Flow, Place};
use super::folding::{LAST_STEP, folded_values};
use super::machine_type;
use crate::fragment::Machine;

#[derive(Clone, Copy)]
pub enum Home<'a> {
    Local(u32),
    /// It is made anew at each use.
    Constant(&'a Const),
    /// It is computed at its one use.
    Folded(&'a Op),
}

pub struct Locals<'a> {
    /// Of every local, the function's parameters first.
    pub types: Vec<Machine>,
    homes: FxHashMap<Value, (bir::Type, Home<'a>)>,
}

/// A place, and a step in its block: 0 for the parameters, then the instructions, then the terminator.
type Point = (Place, usize);

/// A stretch of the block order that covers every point at which a value is live.
struct Span {
    value: Value,
    ty: bir::Type,
    start: Point,
    end: Point,
}

impl<'a> Locals<'a> {
    pub fn assign(flow: &Flow<'a>) -> Self {
        let mut locals = Self { types: Vec::new(), homes: FxHashMap::default() };
        let mut free: [Vec<u32>; 4] = Default::default();
        let mut taken = BinaryHeap::new();
        for Span { value, ty, start, end } in locals.spans(flow) {
            // An instruction may write its result before it has read all its operands, so they never share.
            while let Some(&Reverse((until, local))) = taken.peek()
                && until < start
            {
                taken.pop();
                free[locals.types[local as usize] as usize].push(local);
            }
            let local = free[machine_type(ty) as usize].pop().unwrap_or_else(|| locals.add(machine_type(ty)));
            taken.push(Reverse((end, local)));
            locals.homes.insert(value, (ty, Home::Local(local)));
        }
        locals
    }

    /// A local that no value uses.
    pub fn add(&mut self, ty: Machine) -> u32 {
        self.types.push(ty);
        self.types.len() as u32 - 1
    }

    pub fn ty(&self, value: Value) -> bir::Type {
        self.homes[&value].0
    }

    pub fn home(&self, value: Value) -> Home<'a> {
        self.homes[&value].1
    }

    /// Visits the locals that pushing `value` reads.
    pub fn for_each_read(&self, value: Value, visit: &mut dyn FnMut(u32)) {
        match self.home(value) {
            Home::Local(local) => visit(local),
            Home::Constant(_) => {}
            Home::Folded(op) => op.for_each_operand(|operand| self.for_each_read(operand, visit)),
        }
    }

    /// The value of an integer constant.
    pub fn known(&self, value: Value) -> Option<i128> {
        if let Home::Constant(&Const::Int(int)) = self.home(value) { Some(int) } else { None }
    }

    /// The spans of the values that need a local, in the order of their starts. The rest get their home here.
    fn spans(&mut self, flow: &Flow<'a>) -> Vec<Span> {
        let mut spans = Spans { spans: Vec::new(), indexes: FxHashMap::default(), loops: Vec::new() };
        let (loop_ends, folded) = (nested_loop_ends(flow), folded_values(flow));
        for (place, node) in flow.nodes.iter().enumerate() {
            spans.loops.truncate(spans.loops.partition_point(|&(_, end)| end >= place));
            spans.loops.extend(loop_ends[place].map(|end| (place, end)));
            node.block.params.iter().for_each(|&param| spans.define(param, (place, 0)));
            for (inst, step) in node.block.insts.iter().zip(1..) {
                let computed_at = inst.result.and_then(|(value, _)| folded.get(&value).copied());
                inst.op.for_each_operand(|value| spans.use_at(value, (place, computed_at.unwrap_or(step))));
                match (inst.result, &inst.op) {
                    (Some((value, ty)), op) if computed_at.is_some() => {
                        self.homes.insert(value, (ty, Home::Folded(op)));
                    }
                    (Some((value, ty)), Op::Const(constant)) if !matches!(constant, Const::String(_)) => {
                        self.homes.insert(value, (ty, Home::Constant(constant)));
                    }
                    (Some(result), _) => spans.define(result, (place, step)),
                    (None, _) => {}
                }
            }
            node.block.terminator.for_each_operand(|value| spans.use_at(value, (place, LAST_STEP)));
        }
        spans.spans
    }
}

struct Spans {
    spans: Vec<Span>,
    indexes: FxHashMap<Value, usize>,
    /// The first and last places of the loops around the current block, the outermost first.
    loops: Vec<(Place, Place)>,
}

impl Spans {
    fn define(&mut self, (value, ty): (Value, bir::Type), point: Point) {
        self.indexes.insert(value, self.spans.len());
        self.spans.push(Span { value, ty, start: point, end: point });
    }

    /// A value from outside a loop must last through all of it.
    fn use_at(&mut self, value: Value, point: Point) {
        let Some(&index) = self.indexes.get(&value) else { return };
        let span = &mut self.spans[index];
        let outermost = self.loops.get(self.loops.partition_point(|&(head, _)| head <= span.start.0));
        span.end = span.end.max(outermost.map_or(point, |&(_, end)| (end, LAST_STEP)));
    }
}

/// The last place of the loop that each block heads, moved on until it covers every loop that starts inside it.
fn nested_loop_ends(flow: &Flow<'_>) -> Vec<Option<Place>> {
    let mut ends = vec![None; flow.nodes.len()];
    let mut later: Vec<(Place, Place)> = Vec::new();
    for (head, node) in flow.nodes.iter().enumerate().rev() {
        let Some(mut end) = node.loop_end else { continue };
        while let Some((_, inner_end)) = later.pop_if(|(inner_head, _)| *inner_head <= end) {
            end = end.max(inner_end);
        }
        later.push((head, end));
        ends[head] = Some(end);
    }
    ends
}
