//! Hindley–Milner inference. Its result is a set of tables beside the body, which stays as it was parsed.

mod agenda;
mod bridge;
mod call;
mod clauses;
mod coerce;
mod continuation;
mod control;
mod deferred;
mod discharge;
mod expr;
mod finish;
mod generalise;
mod group;
mod literal;
mod member;
mod mismatch;
mod oblige;
mod operator;
mod overload;
mod pattern;
mod precedence;
mod prefixed;
mod record;
mod requests;
mod results;
mod sent;
mod sketch;
mod table;
mod value;
mod views;

use std::cell::Cell;
use std::sync::Arc;

use chiba_syntax::surface::{self, Body, ExprId, Function, Integrity, ItemKind, Site};
use rustc_hash::FxHashMap;

pub(crate) use call::{CallParts, peel_type_args};
pub(crate) use continuation::continuation_kind;
pub(crate) use deferred::index_exprs;
pub(crate) use generalise::casts;
pub(crate) use literal::constant;
pub(crate) use member::{field_of, shows_itself};
pub(crate) use precedence::method_namespaces;
pub(crate) use results::{Callee, Inference, Meaning, Scheme};
pub(crate) use sent::{Typed, holds_function};
pub(crate) use sketch::{Sketch, sketch};

use self::deferred::Pending;
use self::group::{Member, Members};
use self::table::{Kind, Table};
use crate::db::Db;
use crate::declared::{Signature, signature};
use crate::diagnostic::Diagnostic;
use crate::graph::{Group, group_of};
use crate::items::{Dialect, Item};
use crate::names::{Resolution, Scope, resolution, scope};
use crate::reads::Reader;
use crate::ty::Ty;

/// The method that `${…}` calls.
pub(crate) const TO_STRING: &str = "to_string";

#[salsa::tracked]
pub(crate) fn scheme<'db>(db: &'db dyn Db, item: Item<'db>) -> Scheme {
    let written = signature(db, item);
    let inferred = (!written.is_complete()).then(|| inference(db, item).scheme.clone()).flatten();
    inferred.unwrap_or_else(|| Scheme {
        generics: written.generics.clone(),
        params: written.params.iter().flatten().cloned().collect(),
        result: written.result.clone().unwrap_or(Ty::Error),
        requirements: written.bounds.members.clone(),
    })
}

#[salsa::tracked(returns(deref))]
pub(crate) fn inference<'db>(db: &'db dyn Db, item: Item<'db>) -> Arc<Inference> {
    if signature(db, item).is_complete() || item.namespace(db).is_none() {
        return group::infer(db, &[item]).pop().unwrap_or_default();
    }
    let (group, index) = group_of(db, item);
    infer_group(db, group)[index].clone()
}

#[salsa::tracked]
pub(crate) fn infer_group<'db>(db: &'db dyn Db, group: Group<'db>) -> Vec<Arc<Inference>> {
    group::infer(db, group.members(db))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Safety {
    Safe,
    Unsafe,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Flow {
    Continues,
    Diverges,
}

/// The state of one body's inference.
struct Checker<'a, 'db> {
    reader: Reader<'db>,
    item: Item<'db>,
    body: &'db Body,
    signature: &'db Signature,
    resolution: &'db Resolution,
    scope: &'db Scope,
    own: &'a Member,
    members: &'a Members<'a, 'db>,
    /// The group's table, while it is this body's turn.
    table: Table,
    /// An expression is inferred once. A deferred operation thus finds its operands done, and only converts them.
    expr_types: Vec<Option<Ty>>,
    pending: Vec<Pending>,
    /// The type to which each value with a pending conversion must come.
    awaited: FxHashMap<ExprId, Ty>,
    /// The callees that are members of the group, whose type arguments are known only at the end.
    member_calls: Vec<(usize, usize)>,
    /// The requests of the callee at each path.
    asked: FxHashMap<ExprId, Vec<usize>>,
    /// The requests that are checked once their types are final.
    late_requests: Vec<usize>,
    /// How many requests this body has left to its callers.
    obliged: usize,
    /// The witness for which each of these callees stands.
    method_witnesses: Vec<(Ty, usize)>,
    /// The depth of the requests that are made now.
    depth: u32,
    /// The result type of the nearest function or closure.
    result: Ty,
    /// Where that type is written.
    result_site: Option<Site>,
    safety: Safety,
    flow: Flow,
    meets_unions: Cell<bool>,
    /// The literals and casts outside damaged code, which are checked once their types are final.
    late_checks: Vec<(Site, Safety)>,
    /// The functions that pass for a type marked `send`.
    sent: Vec<ExprId>,
    /// What is expected of each expression. Only a [`Sketch`] has it.
    expectations: Option<FxHashMap<ExprId, Ty>>,
    out: Inference,
}

fn written_result(header: &surface::Item) -> Option<Site> {
    match &header.kind {
        ItemKind::Function(Function { result: ty, .. }) | ItemKind::Static { ty } => ty.as_ref().map(|ty| ty.site),
        _ => None,
    }
}

impl<'a, 'db> Checker<'a, 'db> {
    fn new(db: &'db dyn Db, item: Item<'db>, body: &'db Body, own: &'a Member, members: &'a Members<'a, 'db>) -> Self {
        let scope = scope(db, item.region(db));
        Self {
            reader: Reader::for_item(db, item),
            item,
            body,
            signature: signature(db, item),
            resolution: resolution(db, item),
            scope,
            own,
            members,
            table: Table::default(),
            expr_types: vec![None; body.exprs.len()],
            pending: Vec::new(),
            awaited: FxHashMap::default(),
            member_calls: Vec::new(),
            asked: FxHashMap::default(),
            late_requests: Vec::new(),
            obliged: 0,
            method_witnesses: Vec::new(),
            depth: 0,
            result: own.result.clone(),
            result_site: written_result(item.header(db)),
            safety: if scope.dialect == Dialect::Metal { Safety::Unsafe } else { Safety::Safe },
            flow: Flow::Continues,
            meets_unions: Cell::new(false),
            late_checks: Vec::new(),
            sent: Vec::new(),
            expectations: None,
            out: Inference { pat_types: vec![Ty::Error; body.pats.len()], ..Inference::default() },
        }
    }

    fn with_table<R>(&mut self, table: &mut Table, work: impl FnOnce(&mut Self) -> R) -> R {
        std::mem::swap(&mut self.table, table);
        let result = work(self);
        std::mem::swap(&mut self.table, table);
        result
    }

    fn check_definition(&mut self) {
        self.out.problems.health = self.resolution.problems.health.max(self.signature.problems.health);
        if self.signature.integrity == Integrity::Damaged {
            self.out.problems.mute();
        }
        self.check_clauses();
        for (site, need, ty) in self.signature.problems.provisos.iter().chain(&self.resolution.problems.provisos) {
            let ty = self.import(ty);
            self.need(*site, *need, &ty);
        }
        for (&pattern, ty) in self.body.params.iter().zip(&self.own.params) {
            self.require_written_bounds(pattern.into(), ty);
            self.bind_irrefutable(pattern, ty);
        }
        self.check_result(self.body.root);
    }

    fn fresh(&mut self) -> Ty {
        self.table.fresh(Kind::Any)
    }

    /// Brings in a type from name resolution, with an unknown for each argument that was left out.
    fn import(&mut self, ty: &Ty) -> Ty {
        let mut holes = FxHashMap::default();
        ty.fill(&mut |leaf| match leaf {
            Ty::Param(index) => self.own.generics[*index as usize].clone(),
            Ty::Var(hole) => holes.entry(*hole).or_insert_with(|| self.table.fresh(Kind::Any)).clone(),
            _ => Ty::Error,
        })
    }

    fn annotation(&mut self, site: Site) -> Ty {
        let resolution = self.resolution;
        let ty = resolution.types.get(&site).map_or(Ty::Error, |ty| self.import(ty));
        self.require_written_bounds(site, &ty);
        ty
    }

    fn namespace(&self) -> &'db str {
        self.scope.namespace()
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.out.problems.report(diagnostic);
    }

    /// Reports, and gives the type of what was wrong.
    fn fail(&mut self, diagnostic: Diagnostic) -> Ty {
        self.report(diagnostic);
        Ty::Error
    }

    fn show(&self, ty: &Ty) -> String {
        self.table.show(ty)
    }
}
