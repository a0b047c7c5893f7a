//! Inference for a body that is being typed. Nothing keeps its result, and its errors are of no interest.

use chiba_syntax::surface::{Body, ExprId};
use rustc_hash::FxHashMap;

use super::group::{Progress, declare};
use super::{Callee, Checker, Meaning, agenda};
use crate::db::Db;
use crate::items::Item;
use crate::names::Resolution;
use crate::reads::Reader;
use crate::ty::{Requirement, Ty};

/// In its types, what could not be inferred is still an unknown.
pub(crate) struct Sketch {
    /// `None` for what is no value, such as a step of a path.
    pub exprs: Vec<Option<Ty>>,
    pub pats: Vec<Ty>,
    pub expected: FxHashMap<ExprId, Ty>,
    /// What bounds and uses ask of type parameters.
    pub requirements: Vec<Requirement>,
    pub meanings: FxHashMap<ExprId, Meaning>,
    pub callees: Vec<Callee>,
}

/// Infers `body` in place of the one that `item` has.
pub(crate) fn sketch<'db>(db: &'db dyn Db, item: Item<'db>, body: &'db Body, resolution: &'db Resolution) -> Sketch {
    let items = [item];
    let group = Progress::new(db, &items);
    let (members, mut table) = declare(&group, &items);
    let own = &members.list[0];
    let mut checkers = [Checker {
        reader: Reader::untracked(db),
        resolution,
        expectations: Some(FxHashMap::default()),
        ..Checker::new(db, item, body, own, &members)
    }];
    checkers[0].with_table(&mut table, Checker::check_definition);
    agenda::solve(&mut checkers, &mut table);
    table.apply_all_defaults();

    let settle = |ty: &Ty| {
        table.resolve_with(ty, &mut |var| {
            let written = own.generics.iter().position(|generic| *table.shallow(generic) == Ty::Var(var));
            written.map_or(Ty::Var(var), |index| Ty::Param(index as u32))
        })
    };
    let [Checker { expr_types, expectations, out, .. }] = checkers;
    Sketch {
        exprs: expr_types.iter().map(|ty| ty.as_ref().map(settle)).collect(),
        pats: out.pat_types.iter().map(settle).collect(),
        expected: expectations.iter().flatten().map(|(id, ty)| (*id, settle(ty))).collect(),
        requirements: table.unmet().map(|requirement| requirement.map(settle)).collect(),
        meanings: out.meanings,
        callees: out.callees,
    }
}
