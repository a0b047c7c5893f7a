//! Parts the views of a function into regions with one entry each. No code is copied but the shortest exits, so the
//! regions together are as large as the views.

use rustc_hash::{FxHashMap, FxHashSet};

use super::views::{Node, START, View, Views};

/// The most instructions in an exit of which each region gets its own copy.
const SHORT_EXIT: usize = 3;

pub struct Regions {
    heads: FxHashSet<View>,
    /// For each head: itself, then its other views in the order of their blocks.
    pub members: FxHashMap<View, Vec<View>>,
}

impl Regions {
    pub fn of(views: &Views<'_>) -> Self {
        let heads = views.nodes.values().flat_map(|node| &node.landings).copied().chain([START]).collect();
        let mut regions = Self { heads, members: FxHashMap::default() };
        loop {
            let shared = regions.fill(views);
            if shared.is_empty() {
                return regions;
            }
            regions.heads.extend(shared);
        }
    }

    pub fn is_head(&self, view: View) -> bool {
        self.heads.contains(&view)
    }

    /// Gives each head what it reaches, and gives back the views that must be heads too: those that two heads reach,
    /// and the start of a loop around a head, which would define the values that are live at the head again.
    fn fill(&mut self, views: &Views<'_>) -> Vec<View> {
        let mut heads: Vec<View> = views.order.iter().copied().filter(|&view| self.is_head(view)).collect();
        // The later head takes a contested view, so a chain of joins is parted in one round.
        heads.sort_by_key(|head| std::cmp::Reverse(head.block));
        let (mut owners, mut shared) = (FxHashMap::default(), Vec::new());
        for head in heads {
            let (mut members, mut pending) = (vec![head], views.nodes[&head].successors.clone());
            while let Some(view) = pending.pop() {
                let node = &views.nodes[&view];
                match owners.get(&view) {
                    _ if self.is_head(view) => {}
                    Some(&owner) if owner == head => {}
                    owner if !is_short_exit(node) && (owner.is_some() || view.block < head.block) => shared.push(view),
                    _ => {
                        owners.insert(view, head);
                        members.push(view);
                        pending.extend(&node.successors);
                    }
                }
            }
            members[1..].sort_by_key(|view| view.block);
            self.members.insert(head, members);
        }
        shared
    }
}

fn is_short_exit(node: &Node<'_>) -> bool {
    node.successors.is_empty() && node.landings.is_empty() && node.insts.len() <= SHORT_EXIT
}
