//! What a unit offers to those that would inline it.

use std::sync::Arc;

use chiba_ir::bir::{Function, Linkage, Op, Ownership, Terminator, Unit};
use chiba_ir::{Path, Symbol};
use rustc_hash::FxHashMap;

use crate::body::{Body, named_functions};
use crate::lift::lift;
use crate::primitive::Primitive;
use crate::tidy::tidy;

/// Of a function and its closures together, by [`Body::size`].
pub(crate) const MAX_INLINED_SIZE: usize = 150;
/// Likewise, with constants and the ways to traps.
const MAX_INLINED_INSTRUCTIONS: usize = 4 * MAX_INLINED_SIZE;

/// Where the optimiser finds other units. Its result depends on the answers, and on nothing else outside the unit.
pub trait Callees {
    /// The template of a function's unit.
    fn function(&self, symbol: &Symbol) -> Option<Arc<Template>>;

    /// That of a static's initialiser.
    fn initialiser(&self, path: &Path) -> Option<Arc<Template>>;
}

/// A small function that does not call itself, with its local functions. It depends on its own unit alone.
#[derive(Debug, PartialEq, Eq)]
pub struct Template {
    pub(crate) function: Lifted,
    pub(crate) locals: Vec<Lifted>,
}

/// A function, whose blocks have moved to `body`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Lifted {
    pub head: Function,
    pub body: Body,
}

impl Lifted {
    pub fn of(function: &Function) -> Option<Self> {
        let mut body = lift(function)?;
        tidy(&mut body, function.signature.result, &|_, _, _| false);
        let mut head = function.clone();
        head.blocks = Vec::new();
        Some(Self { head, body })
    }

    pub fn is_inlinable(&self) -> bool {
        let Self { head, body } = self;
        let returns = |terminator: &Terminator| {
            matches!(
                terminator,
                Terminator::Return(_) | Terminator::TailCall { .. } | Terminator::TailCallClosure { .. }
            )
        };
        body.size() <= MAX_INLINED_SIZE
            && body.insts().count() <= MAX_INLINED_INSTRUCTIONS
            && body.blocks.iter().any(|block| returns(&block.terminator))
            && named_functions(&body.blocks).all(|named| *named != head.symbol)
    }
}

impl Template {
    /// There is none for a unit that is not worth inlining.
    pub fn of(unit: &Unit) -> Option<Self> {
        if unit.insts().count() > MAX_INLINED_INSTRUCTIONS {
            return None;
        }
        let lifted = with_unique_locals(unit)?.iter().map(Lifted::of).collect::<Option<Vec<_>>>()?;
        let size: usize = lifted.iter().map(|function| function.body.size()).sum();
        let (public, locals): (Vec<_>, _) = lifted.into_iter().partition(|it| it.head.linkage == Linkage::Public);
        let [function] = <[Lifted; 1]>::try_from(public).ok()?;
        (size <= MAX_INLINED_SIZE && function.is_inlinable()).then_some(Self { function, locals })
    }
}

/// The unit's functions, with names for the local ones that no other unit uses. There are none if the passes would
/// misread its calls.
pub(crate) fn with_unique_locals(unit: &Unit) -> Option<Vec<Function>> {
    let is_unusual = |function: &Function| {
        Primitive::of(&function.symbol).is_some() || function.signature.params.iter().any(|it| it.1 != Ownership::Owned)
    };
    if unit.functions.iter().any(is_unusual) {
        return None;
    }
    let owner = &unit.functions.iter().find(|function| function.linkage == Linkage::Public)?.symbol;
    let locals = unit.functions.iter().enumerate().filter(|(_, function)| function.linkage == Linkage::Local);
    let names: FxHashMap<&Symbol, Symbol> = locals
        .map(|(index, local)| {
            (&local.symbol, Symbol::instance(&*format!("{}#{index}", owner.path), owner.type_args.clone()))
        })
        .collect();
    let rename = |symbol: &mut Symbol| names.get(symbol).into_iter().for_each(|name| *symbol = name.clone());
    let mut functions = unit.functions.clone();
    for function in &mut functions {
        rename(&mut function.symbol);
        for block in &mut function.blocks {
            for inst in &mut block.insts {
                if let Op::Call { callee: symbol, .. } | Op::Closure { function: symbol, .. } = &mut inst.op {
                    rename(symbol);
                }
            }
            if let Terminator::TailCall { callee, .. } = &mut block.terminator {
                rename(callee);
            }
        }
    }
    Some(functions)
}
