//! What analysis knows about a CIR unit, from the unit alone.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{ExprKind, LocalId, Origin, Unit, scan};
use crate::{Path, Symbol, Type};

/// The facts about a unit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Facts {
    /// In the unit's order.
    pub functions: Vec<FunctionFacts>,
}

/// The facts about a function, the bodies of its closures included.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FunctionFacts {
    /// The function.
    pub symbol: Symbol,
    /// Covers the functions of this unit that it reaches.
    pub purity: Purity,
    /// Whether it, or a function of this unit that it reaches, may trap. Calls to other units, and running out of
    /// stack or memory, do not count.
    pub may_trap: bool,
    /// Whether calls by name within the unit lead back to it.
    pub is_recursive: bool,
    /// The functions that it calls by name, in any unit, sorted.
    pub callees: Vec<Symbol>,
    /// The statics that it reads, sorted.
    pub statics: Vec<Path>,
    /// Sorted by local.
    pub locals: Vec<LocalFacts>,
    /// In preorder.
    pub closures: Vec<ClosureFacts>,
}

/// Whether a function does anything but compute its result from its arguments. Trapping is a separate matter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Purity {
    /// It does not. It may use a `Ref` of its own that does not escape.
    Pure,
    /// Only its calls to other units could.
    PureIfCalleesAre,
    /// It may: it uses shared or raw memory, or calls a foreign function, a function value or a continuation.
    Effectful,
}

impl Purity {
    pub(super) fn and(self, other: Self) -> Self {
        if self == Self::Effectful || other == Self::Pure { self } else { other }
    }
}

/// Whether a value may cross threads, from the best case to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Sendable {
    /// It may.
    Yes,
    /// It holds a function or a value of a nominal type, whose `send` marks the unit does not show.
    Unknown,
    /// It holds a `Ref`.
    No,
}

impl Sendable {
    pub(super) fn of(ty: &Type) -> Self {
        match ty {
            Type::Ref(_) | Type::Continuation(_) => Self::No,
            Type::Function(_) | Type::Named(_) => Self::Unknown,
            Type::Array(element) => Self::of(element),
            Type::Tuple(parts) => Self::all(parts.iter().map(Self::of)),
            Type::Record(fields) => Self::all(fields.iter().map(|field| Self::of(&field.ty))),
            Type::Unit | Type::Never | Type::Bool | Type::Rune | Type::Int(_) | Type::Float(_) => Self::Yes,
            Type::String | Type::Symbol | Type::Ptr(_) => Self::Yes,
        }
    }

    pub(super) fn all(parts: impl Iterator<Item = Self>) -> Self {
        parts.max().unwrap_or(Self::Yes)
    }
}

/// The facts about a local.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LocalFacts {
    /// The local.
    pub local: LocalId,
    /// How many expressions name it.
    pub uses: u32,
    /// Whether a closure captures it, or a use passes it on. These uses only look at it: an operator, a cast, a
    /// condition, the base of a field, the callee of `Apply`, and the first operand of `ref_get`, `ref_set`,
    /// `array_len` and `array_get`. If a continuation escapes, so does every local that its delimiter names.
    pub escapes: bool,
    /// By its type.
    pub send: Sendable,
}

/// The facts about a closure.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClosureFacts {
    /// That of the closure expression.
    pub origin: Origin,
    /// The outer locals that it or a closure inside it uses, sorted.
    pub captures: Vec<LocalId>,
    /// The worst of its captures.
    pub send: Sendable,
}

impl Unit {
    /// Analyses the unit.
    pub fn facts(&self) -> Facts {
        let mut functions: Vec<_> = self.functions.iter().map(scan::own_facts).collect();
        let mut calls = DiGraph::<(), ()>::new();
        let nodes: FxHashMap<_, _> = self.functions.iter().map(|it| (&it.symbol, calls.add_node(()))).collect();
        for (caller, function) in calls.node_indices().zip(&mut functions) {
            for callee in &function.callees {
                match nodes.get(callee) {
                    Some(&own) => _ = calls.add_edge(caller, own, ()),
                    None => function.purity = function.purity.and(Purity::PureIfCalleesAre),
                }
            }
        }
        for cycle in kosaraju_scc(&calls) {
            share_facts(&mut functions, &calls, &cycle);
        }
        Facts { functions }
    }

    /// The functions of other units that it calls by name, sorted.
    pub fn callees(&self) -> Vec<Symbol> {
        let mut seen: FxHashSet<_> = self.functions.iter().map(|function| &function.symbol).collect();
        let mut callees = Vec::new();
        for function in &self.functions {
            function.body.walk(&mut |expr| match &expr.kind {
                ExprKind::Call { callee, .. } if seen.insert(callee) => callees.push(callee.clone()),
                _ => {}
            });
        }
        callees.sort_unstable();
        callees
    }
}

/// Completes the facts of functions that all reach each other, once those of their other callees are complete.
fn share_facts(functions: &mut [FunctionFacts], calls: &DiGraph<(), ()>, cycle: &[NodeIndex]) {
    let reached = cycle.iter().flat_map(|&member| calls.neighbors(member).chain([member]));
    let (purity, may_trap) = reached
        .map(|node| &functions[node.index()])
        .fold((Purity::Pure, false), |(purity, may_trap), it| (purity.and(it.purity), may_trap || it.may_trap));
    for &member in cycle {
        let function = &mut functions[member.index()];
        function.purity = purity;
        function.may_trap = may_trap;
        function.is_recursive = cycle.len() > 1 || calls.contains_edge(member, member);
    }
}
