//! What each of many starting points can reach in one graph.

use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::graph::components;

/// A component that has marks, or from which more than one way leads to some.
struct Junction<M> {
    marks: Vec<M>,
    next: Vec<usize>,
}

/// For each root, the sorted marks of all nodes that it reaches. `visit` gives a node's marks and its successors.
///
/// Each node is visited once. The walk from a root passes only junctions, so roots share what lies between those.
pub fn marks_within_reach<N: Copy + Eq + Hash, M: Clone + Ord>(
    roots: &[N],
    mut visit: impl FnMut(N) -> (Vec<M>, Vec<N>),
) -> Vec<Vec<M>> {
    let mut nodes: IndexSet<N, FxBuildHasher> = roots.iter().copied().collect();
    let (mut marks, mut edges) = (Vec::new(), Vec::<Vec<usize>>::new());
    while let Some(&node) = nodes.get_index(edges.len()) {
        let (own, successors) = visit(node);
        marks.push(own);
        edges.push(successors.into_iter().map(|next| nodes.insert_full(next).0).collect());
    }

    let (mut junctions, mut leads_to) = (Vec::new(), vec![None; nodes.len()]);
    let pairs = edges.iter().enumerate().flat_map(|(from, next)| next.iter().map(move |&to| (from, to)));
    for component in components(nodes.len(), pairs) {
        let marks = distinct(component.iter().flat_map(|&node| std::mem::take(&mut marks[node])).collect());
        let next = distinct(component.iter().flat_map(|&node| &edges[node]).filter_map(|&to| leads_to[to]).collect());
        let target = if marks.is_empty() && next.len() <= 1 {
            next.first().copied()
        } else {
            junctions.push(Junction { marks, next });
            Some(junctions.len() - 1)
        };
        component.into_iter().for_each(|node| leads_to[node] = target);
    }

    let from_root = |root: &N| {
        let mut unvisited = Vec::from_iter(nodes.get_index_of(root).and_then(|node| leads_to[node]));
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(junction) = unvisited.pop() {
            found.extend_from_slice(&junctions[junction].marks);
            unvisited.extend(junctions[junction].next.iter().filter(|&&next| seen.insert(next)));
        }
        distinct(found)
    };
    roots.iter().map(from_root).collect()
}

fn distinct<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items.dedup();
    items
}
