//! The worklist of units, and which of them the program needs.
//!
//! The roots are the workspace's plain definitions and the entry stub. Any other unit is live while the IR of a live
//! one, after its plugins, calls it. One that is no longer live keeps its results for a while, as the call may return.

use std::sync::Arc;

use chiba_ir::Symbol;
use chiba_native::Code;
use chiba_sema::{Db as _, Owner, Subject, Unit};
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::Setter;

use super::workers;
use crate::database::{Database, Db, unit_of};
use crate::queries::{self, Exit, Fault, Trail};
use crate::report::Phase;

#[derive(Default)]
pub(crate) struct Units {
    nodes: FxHashMap<Unit, Node>,
    roots: FxHashSet<Unit>,
    /// The other units that roots call, from which all other live ones are reached.
    called_by_roots: FxHashSet<Unit>,
    live_others: FxHashSet<Unit>,
    /// `live_others` may be wrong, or one of them is dirty.
    needs_marking: bool,
    /// Lowering was cancelled, so live units may demand some that are not yet known to be live.
    is_half_lowered: bool,
    dirty_roots: FxHashSet<Unit>,
    /// Live units may be waiting here for machine code.
    uncompiled: FxHashSet<Unit>,
    /// Those that were taken over, warned of, or have failed, live or not.
    notable: FxHashSet<Unit>,
    /// Inputs that stand for no symbol.
    vacant: Vec<Unit>,
}

#[derive(Default)]
pub(crate) struct Node {
    pub state: State,
    pub demands: Vec<Unit>,
    pub trail: Trail,
    /// How many of the roots' demands name it.
    root_calls: usize,
}

#[derive(Default)]
pub(crate) enum State {
    #[default]
    Dirty,
    Lowered,
    Compiled(Arc<Code>),
    Left(Exit),
}

impl Units {
    /// How many units may lie unused before their inputs are reused, at the least.
    const MOST_DORMANT: usize = 1024;

    pub fn is_live(&self, unit: Unit) -> bool {
        self.roots.contains(&unit) || self.live_others.contains(&unit)
    }

    pub fn node(&self, unit: Unit) -> &Node {
        &self.nodes[&unit]
    }

    /// The live units, sorted by symbol.
    pub fn live(&self, db: &Database) -> Vec<Unit> {
        let mut units: Vec<(&Symbol, Unit)> =
            self.roots.iter().chain(&self.live_others).map(|&unit| (unit.symbol(db), unit)).collect();
        units.sort_unstable_by_key(|(symbol, _)| *symbol);
        units.into_iter().map(|(_, unit)| unit).collect()
    }

    /// The live units that were taken over, warned of, or have failed, sorted by symbol.
    pub fn notable(&self, db: &Database) -> Vec<&Node> {
        let mut units: Vec<Unit> = self.notable.iter().copied().filter(|&unit| self.is_live(unit)).collect();
        units.sort_by_cached_key(|unit| unit.symbol(db));
        units.iter().map(|unit| &self.nodes[unit]).collect()
    }

    pub fn roots(&self) -> impl Iterator<Item = Unit> {
        self.roots.iter().copied()
    }

    fn unit_for(&mut self, db: &mut Database, symbol: &Symbol) -> Unit {
        if !db.shared().units.contains_key(symbol)
            && let Some(unit) = self.vacant.pop()
        {
            unit.set_symbol(db).to(symbol.clone());
            db.shared().units.insert(symbol.clone(), unit);
        }
        unit_of(db, symbol)
    }

    pub fn add_root(&mut self, db: &mut Database, symbol: &Symbol) {
        let unit = self.unit_for(db, symbol);
        if self.roots.insert(unit) {
            let demands = self.nodes.entry(unit).or_default().demands.clone();
            self.count_calls(&demands, 1);
            self.needs_marking |= self.called_by_roots.remove(&unit) | self.live_others.remove(&unit);
            self.mark(unit);
        }
    }

    pub fn remove_root(&mut self, db: &Database, symbol: &Symbol) {
        let Some(unit) = db.shared().units.get(symbol).map(|unit| *unit).filter(|unit| self.roots.remove(unit)) else {
            return;
        };
        self.dirty_roots.remove(&unit);
        self.count_calls(&self.nodes[&unit].demands.clone(), -1);
        if self.nodes[&unit].root_calls > 0 {
            self.called_by_roots.insert(unit);
        }
        self.needs_marking = true;
    }

    fn count_calls(&mut self, callees: &[Unit], change: isize) {
        for &callee in callees {
            let node = self.nodes.entry(callee).or_default();
            node.root_calls = node.root_calls.strict_add_signed(change);
            if node.root_calls == 0 {
                self.needs_marking |= self.called_by_roots.remove(&callee);
            } else if !self.roots.contains(&callee) {
                self.needs_marking |= self.called_by_roots.insert(callee);
            }
        }
    }

    fn mark(&mut self, unit: Unit) {
        if let Some(node) = self.nodes.get_mut(&unit) {
            node.state = State::Dirty;
        }
        if self.roots.contains(&unit) {
            self.dirty_roots.insert(unit);
        }
        self.needs_marking |= self.live_others.contains(&unit);
    }

    /// Marks units, and all whose plugins have asked for their IR.
    pub fn mark_dirty(&mut self, db: &Database, mut units: FxHashSet<Unit>) {
        let mut unvisited: Vec<Unit> = units.iter().copied().collect();
        while let Some(unit) = unvisited.pop() {
            self.mark(unit);
            for reader in db.world().readers(Subject::Unit(unit)) {
                if let Owner::Unit(reader) = reader {
                    unvisited.extend(units.insert(reader).then_some(reader));
                }
            }
        }
    }

    pub fn mark_all_dirty(&mut self) {
        let all: Vec<Unit> = self.nodes.keys().copied().collect();
        all.into_iter().for_each(|unit| self.mark(unit));
    }

    /// Takes every dirty live unit through both hooks. A unit is not looked at until it is known to be live.
    pub fn lower(&mut self, db: &mut Database) {
        self.is_half_lowered = true;
        self.lower_wave(db, self.dirty_roots.iter().copied().collect());
        self.dirty_roots.clear();
        if self.needs_marking {
            self.lower_others(db);
        }
        self.is_half_lowered = false;
    }

    fn lower_others(&mut self, db: &mut Database) {
        let mut live = self.called_by_roots.clone();
        let mut frontier: Vec<Unit> = live.iter().copied().collect();
        while !frontier.is_empty() {
            self.lower_wave(
                db,
                frontier.iter().copied().filter(|unit| matches!(self.nodes[unit].state, State::Dirty)).collect(),
            );
            self.uncompiled.extend(frontier.iter().filter(|unit| matches!(self.nodes[unit].state, State::Lowered)));
            let callees = frontier.iter().flat_map(|unit| &self.nodes[unit].demands).copied();
            frontier = callees.filter(|callee| !self.roots.contains(callee) && live.insert(*callee)).collect();
        }
        self.live_others = live;
        self.needs_marking = false;
    }

    fn lower_wave(&mut self, db: &mut Database, mut wave: Vec<Unit>) {
        // Those of a namespace read the same things, so they go to one worker.
        wave.sort_by_cached_key(|unit| unit.symbol(db));
        let results = workers::map_in_phase(db, Phase::Lowering, &wave, |db, &unit| lower_one(db, unit));
        for (unit, (state, trail, demands)) in wave.into_iter().zip(results) {
            let demands: Vec<Unit> =
                demands.into_iter().map(|demand| demand.unwrap_or_else(|symbol| self.unit_for(db, &symbol))).collect();
            if self.nodes[&unit].demands != demands {
                self.set_demands(unit, demands);
            }
            self.nodes.entry(unit).or_default().trail = trail;
            self.set_state(unit, state);
        }
    }

    fn set_demands(&mut self, unit: Unit, demands: Vec<Unit>) {
        demands.iter().for_each(|&callee| _ = self.nodes.entry(callee).or_default());
        let old = std::mem::replace(&mut self.nodes.entry(unit).or_default().demands, demands.clone());
        if self.roots.contains(&unit) {
            // In this order, a unit that is called both before and after never seems unused.
            self.count_calls(&demands, 1);
            self.count_calls(&old, -1);
        }
    }

    fn set_state(&mut self, unit: Unit, state: State) {
        if matches!(state, State::Left(Exit::Failed(_) | Exit::Waiting(_)))
            || self.nodes[&unit].trail != Trail::default()
        {
            self.notable.insert(unit);
        } else {
            self.notable.remove(&unit);
        }
        if matches!(state, State::Lowered) {
            self.uncompiled.insert(unit);
        }
        self.nodes.entry(unit).or_default().state = state;
    }

    /// Generates machine code for the live units that have none, and gives the faults.
    pub fn compile(&mut self, db: &Database) -> Vec<Arc<Fault>> {
        let is_waiting = |unit: &Unit| self.is_live(*unit) && matches!(self.nodes[unit].state, State::Lowered);
        let mut wave: Vec<Unit> = self.uncompiled.iter().copied().filter(is_waiting).collect();
        wave.sort_by_cached_key(|unit| unit.symbol(db));
        let results = workers::map_in_phase(db, Phase::Generating, &wave, |db, &unit| {
            if cfg!(debug_assertions) {
                queries::audit(db, unit);
            }
            let version = queries::lowered(db, unit).end.as_ref().map_err(|_| Arc::new(Fault::Broken))?;
            queries::code(db, *version).clone()
        });
        self.uncompiled.clear();
        let mut faults = Vec::new();
        for (unit, result) in wave.into_iter().zip(results) {
            self.set_state(unit, result.map_err(|fault| faults.push(fault)).map_or(State::Lowered, State::Compiled));
        }
        faults
    }

    /// Frees the inputs of units that are not live, once there are many, so that memory does not grow with edits.
    pub fn recycle(&mut self, db: &mut Database) {
        let live = self.roots.len() + self.live_others.len();
        if self.is_half_lowered || db.shared().units.len() - live <= Self::MOST_DORMANT.max(live) {
            return;
        }
        let mut dormant = FxHashSet::default();
        db.shared().units.retain(|_, &mut unit| self.is_live(unit) || !dormant.insert(unit));
        for &unit in &dormant {
            unit.set_symbol(db).to(Symbol::new(""));
            self.nodes.remove(&unit);
            self.notable.remove(&unit);
            self.uncompiled.remove(&unit);
        }
        self.vacant.extend(&dormant);
        self.mark_dirty(db, dormant);
    }
}

/// Each demand is its unit, or the symbol for which the driver is to find one.
fn lower_one(db: &Database, unit: Unit) -> (State, Trail, Vec<Result<Unit, Symbol>>) {
    let lowered = queries::lowered(db, unit);
    let state = lowered.end.clone().map_or_else(State::Left, |_| State::Lowered);
    let find = |symbol: &Symbol| db.shared().units.get(symbol).map(|unit| *unit).ok_or_else(|| symbol.clone());
    (state, lowered.trail.clone(), lowered.demands(db).map(find).collect())
}
