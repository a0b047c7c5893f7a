//! The worklist of units.
//!
//! The roots are the workspace's plain definitions and the entry stub. Any other unit is live while the IR of a live
//! one, after its plugins, calls it. One that is no longer live keeps its results for a while, as the call may return.

use std::sync::Arc;

use chiba_digest::Digest;
use chiba_ir::{Path, Symbol};
use chiba_sema::{Concerned, Db as _, Owner, Subject, Unit};
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::Setter;

use super::liveness::Liveness;
use super::workers;
use crate::database::{Database, Db, unit_of};
use crate::queries::{self, Compiled, Exit, Fault, Trail};
use crate::report::Phase;

#[derive(Default)]
pub(crate) struct Units {
    nodes: FxHashMap<Unit, Node>,
    liveness: Liveness,
    /// Each live unit that is dirty is here, and each that waits for machine code is in `uncompiled`.
    dirty: FxHashSet<Unit>,
    uncompiled: FxHashSet<Unit>,
    /// Those that were warned of, have failed or are waiting, live or not.
    troubled: FxHashSet<Unit>,
    /// Those whose result or liveness may have changed since `take_changed`.
    changed: FxHashSet<Unit>,
    /// What some unit calls or reads has changed since `take_reshaped`.
    is_reshaped: bool,
    pub generation: Generation,
    /// Inputs that stand for no symbol.
    vacant: Vec<Unit>,
}

/// When a unit's machine code is made.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Generation {
    /// After all have passed their hooks, since a plugin's error must end the build before that.
    #[default]
    Later,
    /// While its BIR is still unpacked.
    AtOnce,
}

#[derive(Default)]
pub(crate) struct Node {
    pub state: State,
    pub trail: Trail,
    /// The statics that it reads after its plugins.
    pub statics: Box<[Path]>,
    /// See [`queries::Lowered::course`].
    pub course: Option<Digest>,
}

#[derive(Default)]
pub(crate) enum State {
    #[default]
    Dirty,
    Lowered,
    Compiled(Compiled),
    Left(Exit),
}

impl Units {
    /// How many units may lie unused before their inputs are reused: this many, or this share of the live ones.
    const MOST_DORMANT: usize = 1024;
    const DORMANT_SHARE: usize = 16;
    /// Reusing an input starts a revision, after which salsa verifies again all that the next wave reads. For a long
    /// chain of instances that would be quadratic, so later waves make new inputs.
    const WAVES_THAT_REUSE: usize = 16;

    pub fn is_live(&self, unit: Unit) -> bool {
        self.liveness.is_live(unit)
    }

    /// The result of a live unit.
    pub fn node(&self, unit: Unit) -> Option<&Node> {
        self.nodes.get(&unit).filter(|_| self.is_live(unit))
    }

    pub fn demands(&self, unit: Unit) -> &[Unit] {
        self.liveness.demands(unit)
    }

    /// The unit that holds the IR of a live one's SCC.
    pub fn leader(&self, unit: Unit) -> Unit {
        match self.node(unit).map(|node| &node.state) {
            Some(State::Left(Exit::MemberOf(_))) => self.demands(unit)[0],
            _ => unit,
        }
    }

    pub fn live_unsorted(&self) -> impl Iterator<Item = Unit> {
        self.liveness.all()
    }

    /// The live units, sorted by symbol.
    pub fn live(&self, db: &Database) -> Vec<Unit> {
        let mut units: Vec<Unit> = self.liveness.all().collect();
        units.sort_by_cached_key(|unit| unit.symbol(db));
        units
    }

    /// The live units that were warned of, have failed or are waiting.
    pub fn troubled(&self) -> impl Iterator<Item = &Node> {
        self.troubled.iter().filter_map(|&unit| self.node(unit))
    }

    pub fn roots(&self) -> impl Iterator<Item = Unit> {
        self.liveness.all().filter(|&unit| self.liveness.is_root(unit))
    }

    pub fn take_changed(&mut self) -> FxHashSet<Unit> {
        std::mem::take(&mut self.changed)
    }

    pub fn take_reshaped(&mut self) -> bool {
        std::mem::take(&mut self.is_reshaped)
    }

    fn unit_for(&mut self, db: &mut Database, symbol: &Symbol) -> Unit {
        if !self.vacant.is_empty()
            && !db.shared().units.contains_key(symbol)
            && let Some(unit) = self.vacant.pop()
        {
            unit.set_symbol(db).to(symbol.clone());
            db.shared().units.insert(symbol.clone(), unit);
        }
        unit_of(db, symbol)
    }

    pub fn add_root(&mut self, db: &mut Database, symbol: &Symbol) {
        let unit = self.unit_for(db, symbol);
        self.liveness.add_root(unit);
    }

    pub fn remove_root(&mut self, db: &Database, symbol: &Symbol) {
        if let Some(unit) = db.shared().units.get(symbol).map(|unit| *unit) {
            self.liveness.remove_root(unit);
            if self.dirty.contains(&unit) {
                self.mark(unit);
            }
        }
    }

    fn mark(&mut self, unit: Unit) {
        if let Some(node) = self.nodes.get_mut(&unit) {
            node.state = State::Dirty;
            self.dirty.insert(unit);
            // What it demanded may no longer be needed. A root is spared that, since the roots go first.
            if !self.liveness.is_root(unit) {
                self.liveness.set_demands(unit, Vec::new());
            }
        }
    }

    /// Marks units, and all whose plugins have asked for their IR.
    pub fn mark_dirty(&mut self, db: &Database, mut units: FxHashSet<Unit>) {
        let mut unvisited: Vec<Unit> = units.iter().copied().collect();
        while let Some(unit) = unvisited.pop() {
            self.mark(unit);
            for reader in db.world().readers(Subject::Unit(unit), Concerned::All) {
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
        self.settle();
        let (mut wave, mut count) =
            (self.dirty.iter().copied().filter(|&unit| self.liveness.is_root(unit)).collect(), 0);
        while !self.dirty.is_empty() {
            self.lower_wave(db, wave, count);
            (wave, count) = (self.dirty.iter().copied().collect(), count + 1);
        }
    }

    pub fn settle(&mut self) {
        for unit in self.liveness.settle() {
            self.changed.insert(unit);
            match self.nodes.entry(unit).or_default().state {
                State::Dirty => _ = self.dirty.insert(unit),
                State::Lowered => _ = self.uncompiled.insert(unit),
                State::Compiled(_) | State::Left(_) => {}
            }
        }
        self.dirty = self.dirty.iter().copied().filter(|&unit| self.liveness.is_live(unit)).collect();
    }

    fn lower_wave(&mut self, db: &mut Database, mut wave: Vec<Unit>, earlier_waves: usize) {
        // Those of a namespace read the same things, so they go to one worker.
        wave.sort_by_cached_key(|unit| unit.symbol(db));
        let results =
            workers::map_in_phase(db, Phase::Lowering, &wave, |db, &unit| lower_one(db, unit, self.generation));
        for (unit, (node, demands)) in wave.into_iter().zip(results) {
            let mut find = |symbol| {
                if earlier_waves < Self::WAVES_THAT_REUSE { self.unit_for(db, &symbol) } else { unit_of(db, &symbol) }
            };
            let demands = demands.into_iter().map(|demand| demand.unwrap_or_else(&mut find)).collect();
            self.set_result(unit, node, demands);
        }
        self.settle();
    }

    pub fn set_result(&mut self, unit: Unit, node: Node, demands: Vec<Unit>) {
        if matches!(node.state, State::Left(Exit::Failed(_) | Exit::Waiting(_))) || !node.trail.warnings.is_empty() {
            self.troubled.insert(unit);
        } else {
            self.troubled.remove(&unit);
        }
        if matches!(node.state, State::Lowered) {
            self.uncompiled.insert(unit);
        }
        self.dirty.remove(&unit);
        self.changed.insert(unit);
        // A mark clears the demands of all but roots, so for those the old ones are not known.
        self.is_reshaped |= !self.liveness.is_root(unit)
            || self.demands(unit) != demands
            || self.nodes.get(&unit).is_none_or(|old| old.statics != node.statics);
        self.liveness.set_demands(unit, demands);
        self.nodes.insert(unit, node);
    }

    /// Generates machine code for the live units that have none, and gives the faults.
    pub fn compile(&mut self, db: &Database) -> Vec<Arc<Fault>> {
        let is_waiting = |unit: &Unit| self.node(*unit).is_some_and(|node| matches!(node.state, State::Lowered));
        let mut wave: Vec<Unit> = self.uncompiled.iter().copied().filter(is_waiting).collect();
        wave.sort_by_cached_key(|unit| unit.symbol(db));
        let results = workers::map_in_phase(db, Phase::Generating, &wave, |db, &unit| compile_one(db, unit));
        self.uncompiled = FxHashSet::default();
        let mut faults = Vec::new();
        for (unit, result) in wave.into_iter().zip(results) {
            match result {
                Ok(compiled) => self.nodes.entry(unit).or_default().state = State::Compiled(compiled),
                Err(fault) => {
                    faults.push(fault);
                    self.uncompiled.insert(unit);
                }
            }
            self.changed.insert(unit);
        }
        faults
    }

    /// Frees the inputs of units that are not live, once there are many, so that memory does not grow with edits.
    pub fn recycle(&mut self, db: &mut Database) {
        let live = self.liveness.count();
        // A dirty unit may be about to demand some of the others.
        if !self.dirty.is_empty()
            || db.shared().units.len() - live <= Self::MOST_DORMANT.max(live / Self::DORMANT_SHARE)
        {
            return;
        }
        self.settle();
        let mut dormant = FxHashSet::default();
        db.shared().units.retain(|_, &mut unit| self.is_live(unit) || !dormant.insert(unit));
        for &unit in &dormant {
            unit.set_symbol(db).to(Symbol::new(""));
            self.liveness.forget(unit);
            self.nodes.remove(&unit);
            self.troubled.remove(&unit);
            self.uncompiled.remove(&unit);
        }
        db.shared().with_history(|history| history.retain_units(|symbol| db.shared().units.contains_key(symbol)));
        self.vacant.extend(&dormant);
        self.mark_dirty(db, dormant);
    }
}

/// Each demand is its unit, or the symbol for which the driver is to find one.
fn lower_one(db: &Database, unit: Unit, generation: Generation) -> (Node, Vec<Result<Unit, Symbol>>) {
    let lowered = queries::lowered(db, unit);
    let state = lowered.end.clone().map_or_else(State::Left, |_| State::Lowered);
    let find = |symbol: &Symbol| db.shared().units.get(symbol).map(|unit| *unit).ok_or_else(|| symbol.clone());
    let node =
        Node { state, trail: lowered.trail.clone(), statics: lowered.statics(db).into(), course: Some(lowered.course) };
    let demands = lowered.demands(db).map(find).collect();
    db.shared().note_needs(db, unit, || lowered.demands(db));
    if generation == Generation::AtOnce && lowered.end.is_ok() {
        _ = compile_one(db, unit);
    }
    (node, demands)
}

fn compile_one(db: &Database, unit: Unit) -> Result<Compiled, Arc<Fault>> {
    if cfg!(debug_assertions) {
        queries::audit(db, unit);
    }
    let version = queries::lowered(db, unit).end.as_ref().map_err(|exit| match exit {
        // A unit from a checkpoint goes through its hooks again, and a plugin whose answer was evicted may now crash.
        Exit::Failed(fault) => fault.clone(),
        _ => Arc::new(Fault::Broken),
    })?;
    queries::code(db, *version)
}
