//! Adds reference counts to a function's blocks.
//!
//! A value's count is handed over by its last use if that use takes one, and released there if not. Every other
//! use that takes a count retains first.

mod holding;
mod liveness;

use std::mem;

use chiba_ir::bir::{Block, BlockId, Inst, Op, Target, Terminator, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::emitter::Body;
use holding::{Holding, Holdings};
use liveness::{Graph, Point};

type Values = SmallVec<[Value; 8]>;

pub fn add_counts(body: &mut Body) {
    if !body.types.contains(&Type::Object) {
        return;
    }
    let holdings = Holdings::of(body);
    let blocks = &mut body.blocks;
    split_edges_that_pass_counts(blocks, &holdings);
    let graph = Graph::of(blocks);
    let deaths = liveness::deaths(blocks, &graph, &holdings);

    let spare = vec![false; body.types.len()];
    let mut counter = Counter { holdings: &holdings, deaths: &deaths.at_points, spare, insts: Vec::new() };
    for (id, block) in (0..).map(BlockId).zip(blocks.iter_mut()) {
        counter.block(id, block);
    }
    for leaving in deaths.on_edges.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
        release_on_edges(blocks, &graph, leaving);
    }
}

/// Leaves `Jump` as the only terminator whose edge takes a count.
fn split_edges_that_pass_counts(blocks: &mut Vec<Block>, holdings: &Holdings) {
    for index in 0..blocks.len() {
        let mut terminator = mem::replace(&mut blocks[index].terminator, Terminator::Unreachable);
        if let Terminator::Branch { then, otherwise, .. } = &mut terminator {
            for target in [then, otherwise] {
                if target.args.iter().any(|&arg| holdings.get(arg) != Holding::Uncounted) {
                    split_edge(blocks, target, Vec::new());
                }
            }
        }
        blocks[index].terminator = terminator;
    }
}

fn split_edge(blocks: &mut Vec<Block>, target: &mut Target, insts: Vec<Inst>) {
    let onward = mem::replace(target, Target::new(BlockId(blocks.len() as u32), Vec::new()));
    blocks.push(Block::new(Vec::new(), insts, Terminator::Jump(onward)));
}

/// Releases what dies on the edges out of one block.
fn release_on_edges(blocks: &mut Vec<Block>, graph: &Graph, deaths: &[((BlockId, BlockId), Value)]) {
    let ((from, _), _) = deaths[0];
    let mut terminator = mem::replace(&mut blocks[from.0 as usize].terminator, Terminator::Unreachable);
    let mut detours = FxHashMap::default();
    for on_edge in deaths.chunk_by(|(a, _), (b, _)| a == b) {
        let ((_, to), _) = on_edge[0];
        let releases = || on_edge.iter().map(|&(_, value)| release(value));
        if graph.predecessors[to.0 as usize].len() == 1 {
            blocks[to.0 as usize].insts.splice(0..0, releases());
        } else if let Terminator::Branch { then, otherwise, .. } = &mut terminator {
            for target in [then, otherwise].into_iter().filter(|target| target.block == to) {
                split_edge(blocks, target, releases().collect());
            }
        } else {
            let mut target = Target::new(to, Vec::new());
            split_edge(blocks, &mut target, releases().collect());
            detours.insert(to, target.block);
        }
    }
    terminator.for_each_successor_mut(|to| *to = detours.get(to).copied().unwrap_or(*to));
    blocks[from.0 as usize].terminator = terminator;
}

fn release(value: Value) -> Inst {
    Inst::new(None, Op::Release(value))
}

/// Rewrites the blocks in order.
struct Counter<'a> {
    holdings: &'a Holdings,
    /// Those that are still ahead.
    deaths: &'a [(Point, Value)],
    /// Marks the values whose count the current step may hand over.
    spare: Vec<bool>,
    insts: Vec<Inst>,
}

impl Counter<'_> {
    fn block(&mut self, id: BlockId, block: &mut Block) {
        let last_step = block.insts.len() as u32 + 1;
        self.insts.reserve(block.insts.len());
        let unused_params = self.dying_at(Point { block: id, step: 0 });
        self.insts.extend(unused_params.into_iter().map(release));
        for (step, inst) in (1..).zip(block.insts.drain(..)) {
            let dying = self.dying_at(Point { block: id, step });
            self.inst(inst, &dying);
        }
        let mut given = Values::new();
        block.terminator.for_each_operand(|value| given.push(value));
        let dying = self.dying_at(Point { block: id, step: last_step });
        self.provide(&given, &dying);
        mem::swap(&mut block.insts, &mut self.insts);
    }

    fn dying_at(&mut self, point: Point) -> Values {
        let (here, later) = self.deaths.split_at(self.deaths.iter().take_while(|(at, _)| *at == point).count());
        self.deaths = later;
        here.iter().map(|&(_, value)| value).collect()
    }

    fn inst(&mut self, inst: Inst, dying: &[Value]) {
        let result = inst.result.map(|(value, _)| value);
        let mut given = Values::new();
        let (after, before): (Values, Values) = match effect(&inst.op) {
            Effect::Inspects => (dying.into(), Values::new()),
            Effect::Consumes => {
                inst.op.for_each_operand(|value| given.push(value));
                dying.iter().copied().partition(|&value| Some(value) == result)
            }
            Effect::Stores { container, value } => {
                given.push(value);
                dying.iter().copied().partition(|&value| Some(value) == self.holdings.owner(container))
            }
        };
        self.provide(&given, &before);
        if !matches!(inst.op, Op::Release(_)) {
            self.insts.push(inst);
        }
        if let Some(result) = result.filter(|&result| self.holdings.get(result) == Holding::Retained) {
            self.insts.push(Inst::new(None, Op::Retain(result)));
        }
        self.insts.extend(after.into_iter().map(release));
    }

    /// Finds a count for each of `given`, and then releases those of `dying` that did not serve as one.
    fn provide(&mut self, given: &[Value], dying: &[Value]) {
        for value in dying {
            self.spare[value.0 as usize] = true;
        }
        for &value in given {
            if !mem::take(&mut self.spare[value.0 as usize]) && self.holdings.get(value) != Holding::Uncounted {
                self.insts.push(Inst::new(None, Op::Retain(value)));
            }
        }
        for &value in dying {
            if mem::take(&mut self.spare[value.0 as usize]) {
                self.insts.push(release(value));
            }
        }
    }
}

/// What an operation does with the counts of its operands.
enum Effect {
    Inspects,
    Consumes,
    Stores { container: Value, value: Value },
}

fn effect(op: &Op) -> Effect {
    match *op {
        Op::Call { .. } | Op::CallClosure { .. } | Op::New { .. } | Op::Closure { .. } | Op::GlobalSet(..) => {
            Effect::Consumes
        }
        Op::SetField { object: container, value, .. } | Op::ArraySet { array: container, value, .. } => {
            Effect::Stores { container, value }
        }
        Op::Const(_)
        | Op::Unary(..)
        | Op::Binary(..)
        | Op::Cast(_)
        | Op::Bitcast(_)
        | Op::CallImport { .. }
        | Op::Tag(_)
        | Op::Field { .. }
        | Op::Capture { .. }
        | Op::ArrayNew { .. }
        | Op::ArrayLen(_)
        | Op::ArrayCapacity(_)
        | Op::ArraySetLen { .. }
        | Op::ArrayGet { .. }
        | Op::ArrayData(_)
        | Op::Load(_)
        | Op::Store { .. }
        | Op::GlobalGet(_)
        | Op::RuntimeState
        | Op::StackAddress
        | Op::CheckStack
        | Op::Retain(_)
        | Op::Release(_) => Effect::Inspects,
        _ => unreachable!("every operation is listed"),
    }
}
