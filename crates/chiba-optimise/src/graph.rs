//! Questions about blocks that are all reachable and in reverse postorder.

use chiba_ir::bir::{self, Block, BlockId};
use smallvec::SmallVec;

use crate::body::At;

pub struct Graph {
    /// One for each edge, in ascending order.
    pub predecessors: Vec<SmallVec<[usize; 2]>>,
}

impl Graph {
    pub fn of(blocks: &[Block]) -> Self {
        let mut predecessors = vec![SmallVec::new(); blocks.len()];
        for (from, block) in blocks.iter().enumerate() {
            block.terminator.for_each_successor(|to| predecessors[to.at()].push(from));
        }
        Self { predecessors }
    }

    /// For each block, whether it stands between the two ends of a jump back.
    pub fn in_loops(&self) -> Vec<bool> {
        let mut end = 0;
        let in_loop = |(block, from): (usize, &SmallVec<[usize; 2]>)| {
            end = end.max(from.last().map_or(0, |last| last + 1));
            block < end
        };
        self.predecessors.iter().enumerate().map(in_loop).collect()
    }

    /// Offers `enter` each block at whose start a value lives, given where it is defined and used. `enter` says whether
    /// the block is new to it.
    pub fn walk_life(&self, home: usize, mut uses: Vec<usize>, mut enter: impl FnMut(usize) -> bool) {
        while let Some(block) = uses.pop() {
            if block != home && enter(block) {
                uses.extend(&self.predecessors[block]);
            }
        }
    }
}

pub struct Dominance(bir::Dominance);

impl Dominance {
    pub fn of(blocks: &[Block]) -> Self {
        Self(bir::Dominance::of(blocks))
    }

    pub fn dominates(&self, dominator: usize, block: usize) -> bool {
        self.0.dominates(BlockId(dominator as u32), BlockId(block as u32))
    }
}

/// Drops the unreachable blocks, and puts the rest in reverse postorder.
pub fn sort(blocks: &mut Vec<Block>) {
    let order: Vec<usize> = bir::postorder(blocks).into_iter().map(At::at).collect();
    let mut names = vec![BlockId(0); blocks.len()];
    order.iter().rev().zip(0..).for_each(|(&old, new)| names[old] = BlockId(new));
    let mut old: Vec<Option<Block>> = blocks.drain(..).map(Some).collect();
    blocks.extend(order.into_iter().rev().filter_map(|block| old[block].take()));
    for block in blocks {
        block.terminator.for_each_successor_mut(|next| *next = names[next.at()]);
    }
}
