//! Which blocks lie on every path to which.

use std::ops::Range;

use super::{Checked, ensure};
use crate::{Block, BlockId};

/// For each block, the numbers that its subtree takes in a walk of the dominator tree.
pub struct Dominance(Vec<Range<usize>>);

impl Dominance {
    /// Also checks the edges and the order of the blocks.
    pub fn of(blocks: &[Block]) -> Checked<Self> {
        let parents = immediate_dominators(&predecessors(blocks)?);
        let mut sizes = vec![1; blocks.len()];
        for block in (1..blocks.len()).rev() {
            sizes[parents[block]] += sizes[block];
        }
        let mut subtrees = vec![0..0; blocks.len()];
        subtrees[0] = 0..1;
        for block in 1..blocks.len() {
            let start = subtrees[parents[block]].end;
            subtrees[parents[block]].end += sizes[block];
            subtrees[block] = start..start + 1;
        }
        Ok(Self(subtrees))
    }

    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        self.0[above.index()].contains(&self.0[below.index()].start)
    }
}

/// Each list is in ascending order.
fn predecessors(blocks: &[Block]) -> Checked<Vec<Vec<usize>>> {
    ensure!(!blocks.is_empty(), "it has no blocks");
    let mut predecessors = vec![Vec::new(); blocks.len()];
    for (from, block) in blocks.iter().enumerate() {
        ensure!(from == 0 || !predecessors[from].is_empty(), "no earlier block leads to b{from}");
        let mut stray = None;
        block.terminator.for_each_successor(|to| match predecessors.get_mut(to.index()) {
            Some(list) if to.index() > 0 => list.push(from),
            _ => stray = Some(to),
        });
        if let Some(to) = stray {
            return Err(format!("b{from} leads to {to}, which is the entry or does not exist"));
        }
    }
    Ok(predecessors)
}

/// Starts from a spanning tree, and lifts each block until it hangs above all its predecessors.
fn immediate_dominators(predecessors: &[Vec<usize>]) -> Vec<usize> {
    let mut parents: Vec<_> = predecessors.iter().map(|list| list.first().copied().unwrap_or(0)).collect();
    loop {
        let before = parents.clone();
        for (block, list) in predecessors.iter().enumerate().skip(1) {
            // Latest first, so that a long chain with one exit is climbed only once.
            let above = list.iter().rev().copied().reduce(|a, b| common_ancestor(&parents, a, b));
            parents[block] = common_ancestor(&parents, above.unwrap_or(0), parents[block]);
        }
        if parents == before {
            return parents;
        }
    }
}

fn common_ancestor(parents: &[usize], mut a: usize, mut b: usize) -> usize {
    while a != b {
        (a, b) = (a.min(b), parents[a.max(b)]);
    }
    a
}
