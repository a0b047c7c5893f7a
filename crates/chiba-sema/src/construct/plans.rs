//! Which functions make up a unit.

use std::sync::Arc;

use chiba_ir::Symbol;
use rustc_hash::FxHashMap;

use super::probes::checked_type;
use crate::checks::{attributes, verdict};
use crate::db::{Db, Package, Unit};
use crate::declared::Implementation;
use crate::diagnostic::{Code, Diagnostic, Health, Place};
use crate::graph::{Scc, components, scc_of};
use crate::infer::inference;
use crate::items::Item;
use crate::reads::{Owner, Reader};
use crate::ty::Ty;

/// The most parts in an instance's type arguments, and the most instances by which an SCC may grow.
const INSTANCE_LIMIT: usize = 1000;
/// In an SCC of up to this many, each member walks the others to find its unit.
const SMALL_SCC: usize = 16;

#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub enum Plan<'db> {
    /// It has an error, which checking reports, or it does not exist.
    Broken,
    /// It has an error that only specialising it shows.
    Refused(Box<Diagnostic>),
    /// It belongs to the unit of this symbol, the least of its SCC.
    MemberOf(Symbol),
    Build(Role, Vec<Member<'db>>),
}

/// Which hooks see a unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Source,
    /// It has no source, so it enters at BIR.
    Generated,
    /// All other code relies on it as it is, so it is not rewritten.
    Runtime,
}

#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub struct Member<'db> {
    pub(super) item: Item<'db>,
    pub symbol: Symbol,
}

#[salsa::tracked]
pub fn plan(db: &dyn Db, unit: Unit) -> Plan<'_> {
    try_plan(&Reader::new(db, Owner::Unit(unit)), unit.symbol(db)).unwrap_or(Plan::Broken)
}

/// The package that defines a unit's function. Call it from a query.
pub fn package_of(db: &dyn Db, unit: Unit) -> Option<Package> {
    let reader = Reader::new(db, Owner::Unit(unit));
    reader.contents(reader.entry_at(&unit.symbol(db).path)?.declared.id.namespace())?.package
}

fn try_plan<'db>(reader: &Reader<'db>, symbol: &Symbol) -> Option<Plan<'db>> {
    let db = reader.db;
    let item = reader.open(reader.definition_at(&symbol.path)?.item);
    let implementation = &reader.signature(item).convention.implementation;
    if !implementation.has_unit() || reader.scheme(item).generics.len() != symbol.type_args.len() {
        return None;
    }
    let scc = scc_of(db, item);
    let members = if scc.has_generics {
        if let Some(leader) = shared_leader(reader, scc, symbol).filter(|&leader| leader != symbol) {
            return Some(Plan::MemberOf(leader.clone()));
        }
        match instance_cycle(reader, scc, item, symbol)? {
            Ok(members) => members,
            Err(refusal) => return Some(Plan::Refused(refusal)),
        }
    } else if scc.members[0] != *item.id(db) {
        return Some(Plan::MemberOf(Symbol::new(scc.members[0].path().clone())));
    } else {
        let member = |id: &crate::ItemId| {
            Some(Member { item: reader.open(reader.item(id)?), symbol: Symbol::new(id.path().clone()) })
        };
        let mut members: Vec<Member<'db>> = scc.members.iter().map(member).collect::<Option<_>>()?;
        members.shrink_to_fit();
        members
    };
    if members[0].symbol != *symbol {
        return Some(Plan::MemberOf(members[0].symbol.clone()));
    }
    if members.iter().any(|member| verdict(db, member.item).problems.health == Health::Broken) {
        return None;
    }
    let role = match implementation {
        Implementation::Generated(_) => Role::Generated,
        _ if item.id(db).is_prelude() && attributes::has(&item.header(db).attributes, attributes::RUNTIME) => {
            Role::Runtime
        }
        _ => Role::Source,
    };
    Some(Plan::Build(role, members))
}

/// Most members of a large SCC share a unit with the first one that takes the same type arguments. Its walk then
/// serves them all.
fn shared_leader<'db>(reader: &Reader<'db>, scc: &Scc, symbol: &Symbol) -> Option<&'db Symbol> {
    if scc.members.len() <= SMALL_SCC {
        return None;
    }
    let mut members = scc.members.iter().filter_map(|id| reader.item(id));
    let anchor = members.find(|&member| reader.scheme(member).generics.len() == symbol.type_args.len())?;
    let instance = Symbol::instance(anchor.id(reader.db).path().clone(), symbol.type_args.to_vec());
    let cycle = cycle_through(reader.db, reader.open(anchor), instance);
    cycle.binary_search(symbol).is_ok().then(|| &cycle[0])
}

#[salsa::tracked]
fn cycle_through<'db>(db: &'db dyn Db, item: Item<'db>, instance: Symbol) -> Vec<Symbol> {
    let members = instance_cycle(&Reader::for_item(db, item), scc_of(db, item), item, &instance);
    members.and_then(Result::ok).into_iter().flatten().map(|member| member.symbol).collect()
}

/// The instances of an SCC's definitions that call, and are called by, the one given, sorted.
fn instance_cycle<'db>(
    reader: &Reader<'db>,
    scc: &Arc<Scc>,
    item: Item<'db>,
    symbol: &Symbol,
) -> Option<Result<Vec<Member<'db>>, Box<Diagnostic>>> {
    let args: Vec<Ty> = symbol.type_args.iter().map(|ty| checked_type(reader, ty)).collect::<Option<_>>()?;
    let mut nodes = vec![(Member { item, symbol: symbol.clone() }, args)];
    let mut by_symbol = FxHashMap::from_iter([(symbol.clone(), 0)]);
    let (mut edges, mut caller) = (Vec::new(), 0);
    while let Some((Member { item, .. }, args)) = nodes.get(caller) {
        let (item, args) = (*item, args.clone());
        let size: usize = args.iter().map(|ty| ty.size() as usize).sum();
        if size > INSTANCE_LIMIT || nodes.len() > scc.members.len() + INSTANCE_LIMIT {
            let fault = if caller == 0 { "has too large a type argument" } else { "is needed at ever larger types" };
            return Some(Err(past_limit(reader.db, item, fault)));
        }
        let callees = inference(reader.db, item).callees.iter();
        for callee in callees.filter(|callee| scc.members.binary_search(&callee.id).is_ok()) {
            let args: Vec<Ty> = callee.type_args.iter().map(|ty| ty.substitute(&args)).collect();
            let type_args: Vec<_> = args.iter().map(|ty| ty.to_ir(&[])).collect::<Option<_>>()?;
            let symbol = Symbol::instance(callee.id.path().clone(), type_args);
            let index = *by_symbol.entry(symbol.clone()).or_insert(nodes.len());
            if index == nodes.len() {
                nodes.push((Member { item: reader.open(reader.item(&callee.id)?), symbol }, args));
            }
            edges.push((caller, index));
        }
        caller += 1;
    }
    let cycle = components(nodes.len(), edges).into_iter().find(|component| component[0] == 0)?;
    let in_cycle = nodes.into_iter().enumerate().filter(|(index, _)| cycle.binary_search(index).is_ok());
    let mut members: Vec<Member<'db>> = in_cycle.map(|(_, (member, _))| member).collect();
    members.sort_by(|a, b| a.symbol.cmp(&b.symbol));
    Some(Ok(members))
}

fn past_limit<'db>(db: &'db dyn Db, item: Item<'db>, fault: &str) -> Box<Diagnostic> {
    let (id, name) = (item.id(db), &item.header(db).name);
    let message = format!("`{}` {fault}", id.key());
    Box::new(Diagnostic::new(Code::Limit, Place::Item(id.clone(), name.site), message).note(format!(
        "a generic function is compiled once for each use, and type arguments may have {INSTANCE_LIMIT} parts"
    )))
}
