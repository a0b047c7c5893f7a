//! What a generic definition asks of its type arguments, and the check of each use.

use chiba_syntax::surface::{Body, Expr, Name, Site};
use rustc_hash::FxHashSet;

use super::needs::{LARGEST_FOLLOWED, Need, Prover};
use crate::db::Db;
use crate::declared::{Generated, Implementation, type_def};
use crate::diagnostic::{Place, Problems};
use crate::graph::scc_of;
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
    // Callees in the same SCC are walked here, since asking for their obligations would be a cycle.
    let scc = scc_of(db, item);
    if scc.members.len() > 1 && reader.item(&scc.members[0]).is_some_and(|first| *asks_nothing(db, reader.open(first)))
    {
        return Vec::new();
    }
    let own_args: Vec<Ty> = (0..reader.scheme(item).generics.len() as u32).map(Ty::Param).collect();
    let mut visited = FxHashSet::from_iter([(item.id(db), own_args.clone())]);
    let (mut unvisited, mut found, mut seen) = (vec![(item, own_args)], Vec::new(), FxHashSet::default());
    while let Some((member, args)) = unvisited.pop() {
        let (id, inference) = (member.id(db), inference(db, reader.open(member)));
        let mut add = |need, ty: Ty, origin| {
            if has_param(&ty) && ty.size() <= LARGEST_FOLLOWED && seen.insert((need, ty.clone())) {
                found.push(Obligation { need, ty, origin });
            }
        };
        let place = |site| (!id.is_prelude()).then(|| Place::Item(id.clone(), site));
        for (site, need, ty) in &inference.needs {
            add(*need, ty.substitute(&args), place(*site));
        }
        for callee in &inference.callees {
            let (outer, args) = (&args, callee.type_args.iter().map(|ty| ty.substitute(&args)).collect::<Vec<_>>());
            let Some(target) = args.iter().any(may_pass_on).then(|| reader.item(&callee.id)).flatten() else {
                continue;
            };
            if scc.members.binary_search(&callee.id).is_err() {
                for obligation in reader.obligations(target) {
                    for (site, ty) in demands(&reader, member, callee, obligation) {
                        add(obligation.need, ty.substitute(outer), obligation.origin.clone().or_else(|| place(site)));
                    }
                }
            } else if args.iter().all(|ty| ty.size() <= LARGEST_FOLLOWED)
                && visited.len() < scc.members.len() + LARGEST_FOLLOWED as usize
                && visited.insert((&callee.id, args.clone()))
            {
                unvisited.push((target, args));
            }
        }
    }
    found
}

/// Whether no member of an SCC asks anything of a type parameter, which saves a walk over all of them from each.
#[salsa::tracked]
fn asks_nothing<'db>(db: &'db dyn Db, first: Item<'db>) -> bool {
    let (reader, scc) = (Reader::for_item(db, first), scc_of(db, first));
    scc.members.iter().filter_map(|id| reader.item(id)).all(|member| {
        let inference = inference(db, reader.open(member));
        let generic = inference.callees.iter().filter(|callee| callee.type_args.iter().any(may_pass_on));
        let mut outside = generic.filter(|callee| scc.members.binary_search(&callee.id).is_err());
        !inference.needs.iter().any(|(_, _, ty)| has_param(ty))
            && outside.all(|callee| reader.item(&callee.id).is_none_or(|item| reader.obligations(item).is_empty()))
    })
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
