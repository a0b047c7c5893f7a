//! Parts the functions of a file into units.

use std::sync::Arc;

use chiba_ir::bir::{self, Linkage, Op, Terminator};
use chiba_ir::{Symbol, cir};
use chiba_plugin::recording::Ir;
use rustc_hash::FxHashMap;

/// A function of either layer.
pub(super) struct Node<'a> {
    pub symbol: &'a Symbol,
    pub linkage: Linkage,
    /// The functions that it calls or makes closures of.
    pub named: Vec<&'a Symbol>,
}

pub(super) fn nodes_of(ir: &Ir) -> Vec<Node<'_>> {
    match ir {
        Ir::Cir(unit) => unit.functions.iter().map(cir_node).collect(),
        Ir::Bir(unit) => unit.functions.iter().map(bir_node).collect(),
    }
}

fn cir_node(function: &cir::Function) -> Node<'_> {
    let mut named = Vec::new();
    function.body.walk(&mut |expr| {
        if let cir::ExprKind::Call { callee, .. } = &expr.kind {
            named.push(callee);
        }
    });
    Node { symbol: &function.symbol, linkage: Linkage::Public, named }
}

fn bir_node(function: &bir::Function) -> Node<'_> {
    let in_insts = function.insts().filter_map(|inst| match &inst.op {
        Op::Call { callee: symbol, .. } | Op::Closure { function: symbol, .. } => Some(symbol),
        _ => None,
    });
    let in_tails = function.blocks.iter().filter_map(|block| match &block.terminator {
        Terminator::TailCall { callee, .. } => Some(callee),
        _ => None,
    });
    Node { symbol: &function.symbol, linkage: function.linkage, named: in_insts.chain(in_tails).collect() }
}

/// The indices of each unit's functions, all in the order of the text. Each of `listed` is a unit; the others are SCCs.
/// A local function goes with those that name it, or else with the one before it.
pub(super) fn group(nodes: &[Node<'_>], listed: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut by_symbol: FxHashMap<&Symbol, Vec<usize>> = FxHashMap::default();
    nodes.iter().enumerate().for_each(|(index, node)| by_symbol.entry(node.symbol).or_default().push(index));
    let (mut edges, mut is_listed) = (Vec::new(), vec![false; nodes.len()]);
    for members in listed {
        members.iter().for_each(|&member| is_listed[member] = true);
        edges.extend(members.iter().flat_map(|&member| [(members[0], member), (member, members[0])]));
    }
    for (from, node) in nodes.iter().enumerate() {
        // Several units may have a local function of one name.
        let nearest = |symbol: &&Symbol| by_symbol.get(*symbol)?.iter().copied().min_by_key(|to| to.abs_diff(from));
        for to in node.named.iter().filter_map(nearest) {
            edges.extend((!is_listed[to]).then_some((from, to)));
            edges.extend((nodes[to].linkage == Linkage::Local).then_some((to, from)));
        }
    }
    for group in chiba_sema::components(nodes.len(), edges.clone()) {
        if group.iter().all(|&member| nodes[member].linkage == Linkage::Local) {
            let neighbour =
                group[0].checked_sub(1).or_else(|| nodes.iter().position(|it| it.linkage != Linkage::Local));
            edges.extend(neighbour.into_iter().flat_map(|other| [(group[0], other), (other, group[0])]));
        }
    }
    let mut groups = chiba_sema::components(nodes.len(), edges);
    groups.sort();
    groups
}

pub(super) fn select(all: &Ir, indices: &[usize]) -> Ir {
    match all {
        Ir::Cir(all) => {
            Ir::Cir(Arc::new(cir::Unit::new(indices.iter().map(|&it| all.functions[it].clone()).collect())))
        }
        Ir::Bir(all) => {
            Ir::Bir(Arc::new(bir::Unit::new(indices.iter().map(|&it| all.functions[it].clone()).collect())))
        }
    }
}
