//! The end of a unit's way through the hooks, and what it then needs of other units.

use chiba_digest::Digest;
use chiba_ir::bir::{Helper, Op};
use chiba_ir::cir::ExprKind;
use chiba_ir::{Path, Symbol};
use chiba_plugin::recording::Ir;
use chiba_sema::Unit;

use super::{Exit, Passed, TakenOver, Through, Trail, Version, Walk, home_of, is_entry};
use crate::database::Db;

/// Where a unit's way through the hooks ended, and what happened along it.
#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Lowered<'db> {
    pub end: Result<Version<'db>, Exit>,
    pub trail: Trail,
    /// Equal if its home, all its versions and its plugins' replies are. It covers artifacts only where there is a cache.
    pub course: Digest,
    /// What it needs of other units besides the callees of its last IR and of its artifacts.
    also_needs: Vec<Symbol>,
    /// Its last IR, or else the last that a plugin was offered.
    last: Option<Version<'db>>,
}

impl<'db> Lowered<'db> {
    /// The symbols of other units that it needs.
    pub fn demands(&self, db: &'db dyn Db) -> impl Iterator<Item = &Symbol> {
        self.end
            .iter()
            .flat_map(|&version| &uses(db, version).callees)
            .chain(&self.also_needs)
            .chain(self.artifact_calls(|_| true))
    }

    /// Those that machine code calls. What other artifacts call is their plugin's concern.
    pub fn native_calls(&self, db: &'db dyn Db) -> impl Iterator<Item = &Symbol> {
        let of_objects = self.artifact_calls(|taken| taken.object.is_some());
        self.end.iter().flat_map(|&version| &uses(db, version).callees).chain(&self.also_needs).chain(of_objects)
    }

    /// The statics that it reads. A take-over is taken to read what it was given.
    pub fn statics(&self, db: &'db dyn Db) -> &'db [Path] {
        self.last.map_or(&[], |version| &uses(db, version).statics)
    }

    fn artifact_calls(&self, counts: fn(&TakenOver) -> bool) -> impl Iterator<Item = &Symbol> {
        self.trail.take_overs.iter().filter(move |taken| counts(taken)).flat_map(|taken| &taken.calls)
    }
}

#[salsa::tracked]
pub(crate) fn lowered(db: &dyn Db, unit: Unit) -> Lowered<'_> {
    lower_within(db, unit, None)
}

/// Takes a unit as far through both hooks as `passed` lets it.
pub(crate) fn lower_within<'db>(db: &'db dyn Db, unit: Unit, passed: Option<&Passed>) -> Lowered<'db> {
    let mut walk = Walk::new(db, unit).within(passed);
    let end = walk.bir_after(Through::All);
    walk.course.add(&(unit.symbol(db), home_of(db, unit)));
    let mut also_needs = Vec::new();
    match &end {
        Err(Exit::MemberOf(leader)) => also_needs.push(leader.clone()),
        Err(Exit::Waiting(waiting)) => also_needs.extend(callees_of(&waiting.1.ir.unpack())),
        Err(Exit::Blocked(needs)) => also_needs.extend_from_slice(needs),
        _ => {}
    }
    // Any code may call these, in ways that its BIR does not show.
    if is_entry(db, unit) {
        also_needs.extend(Helper::ALL.iter().map(|helper| helper.symbol()));
    }
    Lowered {
        last: end.clone().ok().or(walk.offered),
        end,
        trail: walk.trail,
        course: walk.course.digest(),
        also_needs,
    }
}

pub(super) fn callees_of(ir: &Ir) -> Vec<Symbol> {
    match ir {
        Ir::Cir(unit) => unit.callees(),
        Ir::Bir(unit) => unit.callees(),
    }
}

#[derive(PartialEq, Eq)]
struct Uses {
    callees: Box<[Symbol]>,
    statics: Box<[Path]>,
}

#[salsa::tracked]
fn uses<'db>(db: &'db dyn Db, version: Version<'db>) -> Uses {
    let (ir, mut statics) = (version.ir(db).unpack(), Vec::new());
    match &ir {
        Ir::Cir(unit) => unit.walk(&mut |expr| {
            if let ExprKind::Static(path) = &expr.kind {
                statics.push(path.clone());
            }
        }),
        Ir::Bir(unit) => {
            let read = |op: &Op| if let Op::GlobalGet(path) = op { Some(path.clone()) } else { None };
            statics.extend(unit.insts().filter_map(|inst| read(&inst.op)));
        }
    }
    Uses { callees: callees_of(&ir).into(), statics: statics.into() }
}
