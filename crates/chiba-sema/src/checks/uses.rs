//! What a generic definition asks of its type arguments, and the check of each use.

use chiba_syntax::surface::{Body, Expr, Name, Site};
use rustc_hash::FxHashSet;

use super::needs::{LARGEST_FOLLOWED, Need, Prover};
use crate::db::Db;
use crate::declared::{Generated, Implementation, type_def};
use crate::diagnostic::{Place, Problems};
use crate::graph::{Scc, scc_of};
use crate::infer::{Callee, Inference, Typed, holds_function, inference};
use crate::items::{Item, ItemId};
use crate::names::resolution;
use crate::reads::Reader;
use crate::ty::Ty;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Obligation {
    pub need: Need,
    /// In terms of the definition's type parameters.
    pub ty: Ty,
    /// The operator that asks for it, if that is outside the prelude.
    pub origin: Option<Place>,
}

fn has_param(ty: &Ty) -> bool {
    ty.has_leaf(&|leaf| matches!(leaf, Ty::Param(_)))
}

/// Whether a callee's obligation on this type argument may concern the caller's type parameters.
fn may_pass_on(ty: &Ty) -> bool {
    has_param(ty) || holds_function(ty)
}

/// What an obligation asks of one use in `item`. A closure that must be `send` answers with its captures.
fn demands<'db>(reader: &Reader<'db>, item: Item<'db>, callee: &Callee, obligation: &Obligation) -> Vec<(Site, Ty)> {
    let (db, ty) = (reader.db, obligation.ty.substitute(&callee.type_args));
    // Within an SCC, obligations follow types alone.
    let is_apart = || item.namespace(db).is_none() || scc_of(db, item).members.binary_search(&callee.id).is_err();
    if obligation.need == Need::Send
        && holds_function(&ty)
        && is_apart()
        && let (Some(body), Some(target)) = (item.body(db), reader.item(&callee.id))
        && let typed = (Typed { body, resolution: resolution(db, item), inference: inference(db, item) })
        && let Some(sources) = typed.sources(callee, reader.scheme(target), &obligation.ty)
    {
        return typed.sent_parts(sources).into_iter().map(|(part, ty)| (part.into(), ty)).collect();
    }
    vec![(callee.site.into(), ty)]
}

/// What a generic definition asks of its type arguments, its callees' needs included.
#[salsa::tracked]
pub(crate) fn obligations<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<Obligation> {
    let reader = Reader::for_item(db, item);
    if let Implementation::Generated(kind) = reader.signature(item).convention.implementation {
        let need = if kind == Generated::Hash { Need::Key } else { Need::Equality };
        return vec![Obligation { need, ty: Ty::Param(0), origin: None }];
    }
    let scc = scc_of(db, item);
    match (reader.item(&scc.members[0]), scc.members.binary_search(item.id(db))) {
        (Some(first), Ok(index)) if scc.members.len() > 1 => scc_obligations(db, reader.open(first))[index].clone(),
        _ => obligations_together(&reader, scc).pop().unwrap_or_default(),
    }
}

/// The obligations of each member of the SCC whose first is given.
#[salsa::tracked]
fn scc_obligations<'db>(db: &'db dyn Db, first: Item<'db>) -> Vec<Vec<Obligation>> {
    obligations_together(&Reader::for_item(db, first), scc_of(db, first))
}

/// The obligations that are known so far of the members of an SCC.
#[derive(Default)]
struct Found {
    /// Each with the index of its member, in the order in which they were found.
    all: Vec<(usize, Obligation)>,
    seen: FxHashSet<(usize, Need, Ty)>,
    counts: Vec<usize>,
}

impl Found {
    fn add(&mut self, member: usize, need: Need, ty: Ty, origin: Option<Place>) {
        if has_param(&ty) && ty.size() <= LARGEST_FOLLOWED && self.seen.insert((member, need, ty.clone())) {
            self.all.push((member, Obligation { need, ty, origin }));
            self.counts[member] += 1;
        }
    }
}

/// Members cannot ask for each other's obligations, which would be a cycle, so each is handed up to the callers here.
fn obligations_together(reader: &Reader<'_>, scc: &Scc) -> Vec<Vec<Obligation>> {
    let size = scc.members.len();
    let mut found = Found { counts: vec![0; size], ..Found::default() };
    let mut calls_of: Vec<Vec<(usize, &[Ty])>> = vec![Vec::new(); size];
    for (index, id) in scc.members.iter().enumerate() {
        let Some(member) = reader.item(id) else { continue };
        let inference = inference(reader.db, reader.open(member));
        let place = |site| (!id.is_prelude()).then(|| Place::Item(id.clone(), site));
        for (site, need, ty) in &inference.needs {
            found.add(index, *need, ty.clone(), place(*site));
        }
        for callee in inference.callees.iter().filter(|callee| callee.type_args.iter().any(may_pass_on)) {
            if let Ok(target) = scc.members.binary_search(&callee.id) {
                calls_of[target].push((index, &callee.type_args));
                continue;
            }
            for obligation in reader.item(&callee.id).map_or(&[][..], |target| reader.obligations(target)) {
                for (site, ty) in demands(reader, member, callee, obligation) {
                    found.add(index, obligation.need, ty, obligation.origin.clone().or_else(|| place(site)));
                }
            }
        }
    }

    // Only an SCC with more instances than a unit may have gets this far.
    let most = found.all.len() + LARGEST_FOLLOWED as usize * found.counts.iter().max().unwrap_or(&0);
    let mut next = 0;
    while let Some((callee, Obligation { need, ty, origin })) = found.all.get(next).cloned() {
        for &(caller, args) in &calls_of[callee] {
            if found.counts[caller] < most {
                found.add(caller, need, ty.substitute(args), origin.clone());
            }
        }
        next += 1;
    }
    let mut by_member = vec![Vec::new(); size];
    found.all.into_iter().for_each(|(member, obligation)| by_member[member].push(obligation));
    by_member
}

/// Checks what the written types of a declaration ask.
pub(super) fn check_type<'db>(db: &'db dyn Db, item: Item<'db>, problems: &mut Problems) {
    let (reader, header, def) = (Reader::for_item(db, item), item.header(db), type_def(db, item));
    let generics: Vec<Name> = header.generics.iter().map(|generic| generic.name.name.clone()).collect();
    let mut prover = Prover::new(&reader);
    for (site, need, ty) in &def.problems.provisos {
        prover.check(*site, *need, ty, &generics).into_iter().for_each(|diagnostic| problems.report(diagnostic));
    }
    prover.check_alias_mark(header, def, problems);
}

/// Checks a body's own needs and its callees' obligations, and gives the methods that those will call.
pub(super) fn check<'db>(
    reader: &Reader<'db>,
    user: Item<'db>,
    body: &Body,
    inference: &Inference,
    generics: &[Name],
    problems: &mut Problems,
) -> Vec<ItemId> {
    let mut prover = Prover::new(reader);
    let mut refused = FxHashSet::default();
    for (site, need, ty) in &inference.needs {
        let Some(diagnostic) = prover.check(*site, *need, ty, generics) else { continue };
        // `a + b + c` is one mistake.
        let mut repeats = false;
        if let Site::Expr(id) = *site
            && let Expr::Binary(_, left, right) = body[id]
        {
            repeats = [left, right].iter().any(|&operand| refused.contains(&Site::from(operand)));
        }
        refused.insert(*site);
        if !repeats {
            problems.report(diagnostic);
        }
    }
    for callee in inference.callees.iter().filter(|callee| !callee.type_args.is_empty()) {
        let Some(item) = reader.item(&callee.id).filter(|_| callee.convention.implementation.has_unit()) else {
            continue;
        };
        let unmet = reader.obligations(item).iter().find_map(|obligation @ Obligation { need, origin, .. }| {
            let mut demands = demands(reader, user, callee, obligation).into_iter();
            let diagnostic = demands.find_map(|(site, ty)| prover.check(site, *need, &ty, generics))?;
            let mut diagnostic = diagnostic.label(format!("`{}` needs that", callee.id.key()));
            diagnostic.labels.extend(origin.clone().map(|place| (place, "because of this".into())));
            Some(diagnostic)
        });
        unmet.into_iter().for_each(|diagnostic| problems.report(diagnostic));
    }
    prover.callees.sort();
    prover.callees.dedup();
    prover.callees
}
