//! Finds where each value that holds a count dies.
//!
//! Values are followed one at a time, from their uses back to their definition. The cost is the length of their
//! lives, and no set of values is kept for any block.

use chiba_ir::bir::{Block, BlockId, Terminator, Value};
use smallvec::SmallVec;

use super::holding::Holdings;

/// A step of a block: its parameters are step zero, and its instructions and its terminator follow.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    pub block: BlockId,
    pub step: u32,
}

/// Both lists are sorted.
#[derive(Default)]
pub struct Deaths {
    /// At the last use, or at the definition of a value that has none.
    pub at_points: Vec<(Point, Value)>,
    /// From one block to another, where only the first has a way to a use.
    pub on_edges: Vec<((BlockId, BlockId), Value)>,
}

type Neighbours = SmallVec<[BlockId; 4]>;

/// The edges between blocks, each pair once.
pub struct Graph {
    pub predecessors: Vec<Neighbours>,
    /// Without the blocks in which the program ends, where releasing would only add code.
    returning_successors: Vec<Neighbours>,
}

impl Graph {
    pub fn of(blocks: &[Block]) -> Self {
        let mut predecessors = vec![Neighbours::new(); blocks.len()];
        let mut returning_successors = predecessors.clone();
        for (from, block) in (0..).map(BlockId).zip(blocks) {
            block.terminator.for_each_successor(|to| {
                if predecessors[to.0 as usize].last() != Some(&from) {
                    predecessors[to.0 as usize].push(from);
                    if !matches!(blocks[to.0 as usize].terminator, Terminator::Unreachable) {
                        returning_successors[from.0 as usize].push(to);
                    }
                }
            });
        }
        Self { predecessors, returning_successors }
    }
}

pub fn deaths(blocks: &[Block], graph: &Graph, holdings: &Holdings) -> Deaths {
    let mut walk = Walk {
        graph,
        live_in: vec![None; blocks.len()],
        live_out: vec![None; blocks.len()],
        pending: Vec::new(),
        deaths: Deaths::default(),
    };
    for mentions in mentions(blocks, holdings).chunk_by(|a, b| a.0 == b.0) {
        walk.follow(mentions);
    }
    walk.deaths.at_points.sort_unstable();
    walk.deaths.on_edges.sort_unstable();
    walk.deaths
}

/// The definition and the uses of each owner, sorted. A block comes after those that dominate it, so the
/// definition is first.
fn mentions(blocks: &[Block], holdings: &Holdings) -> Vec<(Value, Point)> {
    let mut mentions = Vec::new();
    for (id, block) in (0..).map(BlockId).zip(blocks) {
        let mut mention = |value, step| {
            mentions.extend(holdings.owner(value).map(|owner| (owner, Point { block: id, step })));
        };
        block.params.iter().for_each(|&(param, _)| mention(param, 0));
        for (step, inst) in (1..).zip(&block.insts) {
            inst.op.for_each_operand(|used| mention(used, step));
            inst.result.into_iter().for_each(|(result, _)| mention(result, step));
        }
        block.terminator.for_each_operand(|used| mention(used, block.insts.len() as u32 + 1));
    }
    mentions.sort_unstable();
    mentions
}

struct Walk<'a> {
    graph: &'a Graph,
    /// For each block, the latest value that was found to live there, which spares clearing these.
    live_in: Vec<Option<Value>>,
    live_out: Vec<Option<Value>>,
    pending: Vec<BlockId>,
    deaths: Deaths,
}

impl Walk<'_> {
    fn follow(&mut self, mentions: &[(Value, Point)]) {
        let (value, Point { block: home, .. }) = mentions[0];
        let mut left_alive = Neighbours::new();
        self.pending.extend(mentions.iter().map(|(_, point)| point.block));
        while let Some(block) = self.pending.pop() {
            if block == home || self.live_in[block.0 as usize].replace(value) == Some(value) {
                continue;
            }
            for &predecessor in &self.graph.predecessors[block.0 as usize] {
                if self.live_out[predecessor.0 as usize].replace(value) != Some(value) {
                    left_alive.push(predecessor);
                    self.pending.push(predecessor);
                }
            }
        }

        for in_block in mentions.chunk_by(|a, b| a.1.block == b.1.block) {
            let (_, last) = in_block[in_block.len() - 1];
            if self.live_out[last.block.0 as usize] != Some(value) {
                self.deaths.at_points.push((last, value));
            }
        }
        for from in left_alive {
            let successors = self.graph.returning_successors[from.0 as usize].iter();
            let dead_ends = successors.filter(|to| self.live_in[to.0 as usize] != Some(value));
            self.deaths.on_edges.extend(dead_ends.map(|&to| ((from, to), value)));
        }
    }
}
