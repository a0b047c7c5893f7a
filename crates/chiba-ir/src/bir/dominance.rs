//! Which blocks dominate which, by Lengauer and Tarjan's algorithm with path compression: `O(m log n)`.

use super::{Block, BlockId};

const NONE: usize = usize::MAX;

pub struct Dominance {
    /// For each block, its subtree's range in a preorder of the dominator tree. Empty if it is unreachable.
    subtrees: Vec<std::ops::Range<usize>>,
}

impl Dominance {
    /// There must be a first block, and every successor must exist.
    pub fn of(blocks: &[Block]) -> Self {
        let search = Search::of(blocks);
        let dominators = search.immediate_dominators();
        let mut sizes = vec![1; dominators.len()];
        for node in (1..dominators.len()).rev() {
            sizes[dominators[node]] += sizes[node];
        }
        let mut subtrees = vec![0..0; blocks.len()];
        let mut next_child = vec![1; dominators.len()];
        subtrees[0] = 0..sizes[0];
        for node in 1..dominators.len() {
            let start = next_child[dominators[node]];
            next_child[dominators[node]] += sizes[node];
            next_child[node] = start + 1;
            subtrees[search.blocks[node]] = start..start + sizes[node];
        }
        Self { subtrees }
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        !self.subtrees[block.0 as usize].is_empty()
    }

    /// Whether every path to the reachable `block` goes through `dominator`.
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        self.subtrees[dominator.0 as usize].contains(&self.subtrees[block.0 as usize].start)
    }
}

/// A depth-first search. Its nodes are the reachable blocks, numbered in preorder.
#[derive(Default)]
struct Search {
    blocks: Vec<usize>,
    parents: Vec<usize>,
    predecessors: Vec<Vec<usize>>,
}

impl Search {
    fn of(blocks: &[Block]) -> Self {
        let mut search = Self::default();
        let mut nodes = vec![NONE; blocks.len()];
        let mut edges = vec![(0, 0)];
        while let Some((from, block)) = edges.pop() {
            if nodes[block] == NONE {
                let node = search.blocks.len();
                nodes[block] = node;
                search.blocks.push(block);
                search.parents.push(from);
                search.predecessors.push(Vec::new());
                blocks[block].terminator.for_each_successor(|next| edges.push((node, next.0 as usize)));
            }
            search.predecessors[nodes[block]].push(from);
        }
        search
    }

    fn immediate_dominators(&self) -> Vec<usize> {
        let count = self.blocks.len();
        let mut forest = Forest {
            ancestors: vec![NONE; count],
            labels: (0..count).collect(),
            semis: (0..count).collect(),
            path: Vec::new(),
        };
        let mut dominators = vec![0; count];
        let mut buckets = vec![Vec::new(); count];
        for node in (1..count).rev() {
            for &predecessor in &self.predecessors[node] {
                let least = forest.least_on_path(predecessor);
                forest.semis[node] = forest.semis[node].min(forest.semis[least]);
            }
            buckets[forest.semis[node]].push(node);
            let parent = self.parents[node];
            forest.ancestors[node] = parent;
            for waiting in std::mem::take(&mut buckets[parent]) {
                let least = forest.least_on_path(waiting);
                dominators[waiting] = if forest.semis[least] < forest.semis[waiting] { least } else { parent };
            }
        }
        for node in 1..count {
            if dominators[node] != forest.semis[node] {
                dominators[node] = dominators[dominators[node]];
            }
        }
        dominators
    }
}

/// The part of the search tree that has been linked so far.
struct Forest {
    ancestors: Vec<usize>,
    labels: Vec<usize>,
    semis: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    /// The node with the least semidominator on the way from `node` up to, and without, its root.
    fn least_on_path(&mut self, node: usize) -> usize {
        let mut top = node;
        while self.ancestors[top] != NONE && self.ancestors[self.ancestors[top]] != NONE {
            self.path.push(top);
            top = self.ancestors[top];
        }
        while let Some(below) = self.path.pop() {
            let above = self.ancestors[below];
            if self.semis[self.labels[above]] < self.semis[self.labels[below]] {
                self.labels[below] = self.labels[above];
            }
            self.ancestors[below] = self.ancestors[above];
        }
        self.labels[node]
    }
}
