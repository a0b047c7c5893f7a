//! Questions about blocks that are all reachable and in reverse postorder.

use std::ops::Range;

use chiba_ir::bir::{Block, BlockId};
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

    /// Cooper, Harvey and Kennedy's algorithm.
    pub fn dominance(&self) -> Dominance {
        let count = self.predecessors.len();
        let mut parents: Vec<usize> = self.predecessors.iter().map(|from| from.first().copied().unwrap_or(0)).collect();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for block in 1..count {
                let mut common = parents[block];
                for mut other in self.predecessors[block].iter().copied() {
                    while common != other {
                        if common > other { common = parents[common] } else { other = parents[other] }
                    }
                }
                has_changed |= std::mem::replace(&mut parents[block], common) != common;
            }
        }
        let mut sizes = vec![1; count];
        (1..count).rev().for_each(|block| sizes[parents[block]] += sizes[block]);
        let (mut subtrees, mut next_child) = (vec![0..count; count], vec![1; count]);
        for block in 1..count {
            let start = next_child[parents[block]];
            next_child[parents[block]] += sizes[block];
            (subtrees[block], next_child[block]) = (start..start + sizes[block], start + 1);
        }
        Dominance(subtrees)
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

/// For each block, its subtree's range in a preorder of the dominator tree.
pub struct Dominance(Vec<Range<usize>>);

impl Dominance {
    pub fn dominates(&self, dominator: usize, block: usize) -> bool {
        self.0[dominator].contains(&self.0[block].start)
    }
}

/// Drops the unreachable blocks, and puts the rest in reverse postorder.
pub fn sort(blocks: &mut Vec<Block>) {
    enum Step {
        Enter(usize),
        Leave(usize),
    }
    let (mut is_seen, mut order, mut steps) = (vec![false; blocks.len()], Vec::new(), vec![Step::Enter(0)]);
    while let Some(step) = steps.pop() {
        match step {
            Step::Enter(block) if std::mem::replace(&mut is_seen[block], true) => {}
            Step::Enter(block) => {
                steps.push(Step::Leave(block));
                blocks[block].terminator.for_each_successor(|next| steps.push(Step::Enter(next.at())));
            }
            Step::Leave(block) => order.push(block),
        }
    }
    let mut names = vec![BlockId(0); blocks.len()];
    order.iter().rev().zip(0..).for_each(|(&old, new)| names[old] = BlockId(new));
    let mut old: Vec<Option<Block>> = blocks.drain(..).map(Some).collect();
    blocks.extend(order.into_iter().rev().filter_map(|block| old[block].take()));
    for block in blocks {
        block.terminator.for_each_successor_mut(|next| *next = names[next.at()]);
    }
}
