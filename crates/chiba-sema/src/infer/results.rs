//! What inference finds out about a definition.

use std::hash::{Hash, Hasher};

use chiba_digest::InOrder;
use chiba_syntax::surface::{ExprId, Name, PatId, Site};
use rustc_hash::FxHashMap;

use crate::checks::Need;
use crate::declared::Convention;
use crate::diagnostic::Problems;
use crate::items::ItemId;
use crate::ty::{Requirement, Ty};

/// The full type of a function or a static.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Scheme {
    /// The written type parameters, then those that inference left open.
    pub generics: Vec<Name>,
    pub params: Vec<Ty>,
    pub result: Ty,
    pub requirements: Vec<Requirement>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Inference {
    /// `None` where the signature is complete.
    pub(super) scheme: Option<Scheme>,
    pub(super) expr_types: Vec<Ty>,
    pub(super) pat_types: Vec<Ty>,
    pub meanings: FxHashMap<ExprId, Meaning>,
    /// The type to which an expression's value is converted where it is used.
    pub coercions: FxHashMap<ExprId, Ty>,
    /// The `to_string` of each interpolated value whose type has a known head, as an index into `callees`.
    pub displays: FxHashMap<ExprId, usize>,
    /// How each member or index of a type parameter is met.
    pub witnesses: FxHashMap<ExprId, Ty>,
    /// A tuple of witnesses for each value that is converted to a `dyn`.
    pub packs: FxHashMap<ExprId, Ty>,
    /// The index of each constructor pattern's variant.
    pub variants: FxHashMap<PatId, usize>,
    pub callees: Vec<Callee>,
    pub statics: Vec<ItemId>,
    /// What operators ask of types, where that is not plainly met.
    pub needs: Vec<(Site, Need, Ty)>,
    pub matches: Vec<ExprId>,
    /// The patterns of `let`s and parameters that are more than a binding.
    pub irrefutable: Vec<PatId>,
    /// Whether it names a field of a union.
    pub has_unions: bool,
    pub problems: Problems,
}

impl Hash for Inference {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self {
            scheme,
            expr_types,
            pat_types,
            meanings,
            coercions,
            displays,
            witnesses,
            packs,
            variants,
            callees,
            statics,
            needs,
            matches,
            irrefutable,
            has_unions,
            problems,
        } = self;
        (scheme, expr_types, pat_types, InOrder(meanings), InOrder(coercions), InOrder(displays)).hash(state);
        (InOrder(witnesses), InOrder(packs)).hash(state);
        (InOrder(variants), callees, statics, needs, matches, irrefutable, problems).hash(state);
        has_unions.hash(state);
    }
}

impl Inference {
    pub fn expr_type(&self, expr: ExprId) -> &Ty {
        &self.expr_types[expr.0 as usize]
    }

    /// Those of all its expressions and patterns.
    pub fn all_types(&self) -> impl Iterator<Item = &Ty> {
        self.expr_types.iter().chain(&self.pat_types)
    }

    pub fn pat_type(&self, pattern: PatId) -> &Ty {
        &self.pat_types[pattern.0 as usize]
    }
}

/// What an expression turned out to be, where its form does not say.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Meaning {
    /// An index into [`Inference::callees`].
    Function(usize),
    /// The `x.name` of a method call, likewise.
    Method(usize),
    /// An operator that calls a method, likewise.
    Operator(usize),
    Static(ItemId),
    Variant(Name),
    /// The assignment `r.x := v`, where `r` is a `Ref` of a record.
    FieldUpdate,
    /// An `if` of a chain with no final `else`.
    DropsValues,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Callee {
    pub id: ItemId,
    pub type_args: Vec<Ty>,
    pub convention: Convention,
    pub site: ExprId,
}
