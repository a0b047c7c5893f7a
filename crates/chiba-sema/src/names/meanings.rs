//! What each name in a body stands for.

use std::hash::{Hash, Hasher};

use chiba_digest::InOrder;
use chiba_syntax::surface::{ExprId, Name, PatId, Site};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::Problems;
use crate::items::{Constructor, ItemId};
use crate::ty::Ty;

/// What an expression refers to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Res {
    /// Nothing, or something that only its operand's type can tell.
    None,
    /// A name that could not be resolved.
    Error,
    Local(PatId),
    /// An index into [`Resolution::globals`].
    Global(u32),
    /// The loop of a `break` or `continue`.
    Loop(ExprId),
    /// The `reset` of a `shift`.
    Delimiter(ExprId),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Global {
    Function(ItemId),
    Static(ItemId),
    Constructor(Constructor),
    Type(Ty),
    /// The brackets of `f[T]`.
    TypeArgs(Vec<Ty>),
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Resolution {
    pub(super) exprs: Vec<Res>,
    pub globals: Vec<Global>,
    /// For a pattern that names a constructor or a type. An unresolved one has `Global::Type(Ty::Error)`.
    pub patterns: FxHashMap<PatId, Global>,
    pub types: FxHashMap<Site, Ty>,
    pub loops_with_breaks: FxHashSet<ExprId>,
    pub resets_with_shifts: FxHashSet<ExprId>,
    /// Every name after a dot that may be a method.
    pub member_names: FxHashSet<Name>,
    /// The namespaces that the body's own `use` statements import from.
    pub method_sources: Vec<Name>,
    pub problems: Problems,
}

impl Hash for Resolution {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self {
            exprs,
            globals,
            patterns,
            types,
            loops_with_breaks,
            resets_with_shifts,
            member_names,
            method_sources,
            problems,
        } = self;
        (exprs, globals, InOrder(patterns), InOrder(types), InOrder(loops_with_breaks)).hash(state);
        (InOrder(resets_with_shifts), InOrder(member_names), method_sources, problems).hash(state);
    }
}

impl Resolution {
    pub fn of(&self, expr: ExprId) -> Res {
        self.exprs[expr.0 as usize]
    }

    pub fn global(&self, expr: ExprId) -> Option<&Global> {
        if let Res::Global(index) = self.of(expr) { Some(&self.globals[index as usize]) } else { None }
    }
}
