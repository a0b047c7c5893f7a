//! The order, dominators and loops of a function's blocks.

use chiba_ir::bir::{self, BlockId, Terminator};

/// A reachable block's place in reverse postorder. An edge to a later place is forward, and any other backward.
pub type Place = usize;

pub struct Flow<'a> {
    /// By place.
    pub nodes: Vec<Node<'a>>,
    places: Vec<Place>,
}

pub struct Node<'a> {
    pub block: &'a bir::Block,
    /// The sources of the forward edges to it, in order.
    predecessors: Vec<Place>,
    is_case: bool,
    /// The last source of a backward edge to it, if it heads a loop.
    pub loop_end: Option<Place>,
    dominator: Place,
    /// The blocks that it dominates immediately, in order.
    pub children: Vec<Place>,
    /// The number of blocks that it dominates, itself included.
    pub weight: usize,
}

impl Node<'_> {
    /// Whether it is entered by a branch, since its code cannot stand in the place of the edge to it.
    pub fn needs_label(&self) -> bool {
        self.is_case || self.predecessors.len() > 1
    }
}

impl<'a> Flow<'a> {
    pub fn of(blocks: &'a [bir::Block]) -> Self {
        let mut order = bir::postorder(blocks);
        order.reverse();
        let mut places = vec![Place::MAX; blocks.len()];
        order.iter().enumerate().for_each(|(place, id)| places[id.0 as usize] = place);
        let node = |id: &BlockId| Node {
            block: &blocks[id.0 as usize],
            predecessors: Vec::new(),
            is_case: false,
            loop_end: None,
            dominator: 0,
            children: Vec::new(),
            weight: 1,
        };
        let mut flow = Self { nodes: order.iter().map(node).collect(), places };
        flow.find_edges();
        flow.find_dominators();
        flow
    }

    pub fn place(&self, block: BlockId) -> Place {
        self.places[block.0 as usize]
    }

    /// Whether every loop is entered only through its head.
    pub fn is_reducible(&self) -> bool {
        if self.nodes.iter().all(|node| node.loop_end.is_none()) {
            return true;
        }
        let mut preorder = vec![0; self.nodes.len()];
        for (place, node) in self.nodes.iter().enumerate() {
            let mut next = preorder[place] + 1;
            for &child in &node.children {
                preorder[child] = next;
                next += self.nodes[child].weight;
            }
        }
        let dominates = |a: Place, b: Place| (preorder[a]..preorder[a] + self.nodes[a].weight).contains(&preorder[b]);
        let mut is_reducible = true;
        for (from, node) in self.nodes.iter().enumerate() {
            node.block.terminator.for_each_successor(|to| {
                is_reducible &= self.place(to) > from || dominates(self.place(to), from);
            });
        }
        is_reducible
    }

    fn find_edges(&mut self) {
        for from in 0..self.nodes.len() {
            let terminator = &self.nodes[from].block.terminator;
            terminator.for_each_successor(|to| {
                let to = self.place(to);
                let node = &mut self.nodes[to];
                if to > from {
                    node.predecessors.push(from);
                    node.is_case |= matches!(terminator, Terminator::Switch { .. });
                } else {
                    node.loop_end = Some(from);
                }
            });
        }
    }

    /// Backward edges are left out, which changes nothing in a reducible graph.
    fn find_dominators(&mut self) {
        for place in 1..self.nodes.len() {
            // From the last to the first, so that a long chain of predecessors is climbed once.
            let predecessors = self.nodes[place].predecessors.iter().rev().copied();
            let dominator = predecessors.reduce(|a, b| self.common_dominator(a, b)).unwrap_or(0);
            self.nodes[place].dominator = dominator;
            self.nodes[dominator].children.push(place);
        }
        for place in (1..self.nodes.len()).rev() {
            let Node { dominator, weight, .. } = self.nodes[place];
            self.nodes[dominator].weight += weight;
        }
    }

    fn common_dominator(&self, mut a: Place, mut b: Place) -> Place {
        while a != b {
            let later = if a > b { &mut a } else { &mut b };
            *later = self.nodes[*later].dominator;
        }
        a
    }
}
