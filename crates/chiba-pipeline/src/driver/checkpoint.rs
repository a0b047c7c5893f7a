//! The worklists' state, saved to the cache so that a new process takes up where the last one ended.
//!
//! Salsa starts empty all the same. The files that differ from the checkpoint are edits like any others, and only
//! what they make dirty is computed, with whatever that reads. So the rest is not even parsed.

use chiba_digest::Digest;
use chiba_ir::{Path, Symbol};
use chiba_sema::{Bucket, Db as _, Keys, Namespace, Owner, Package, Subject, Unit};
use rustc_hash::FxHashMap;
use salsa::plumbing::AsId;
use serde::{Deserialize, Serialize};

use super::files::{Files, SavedFile};
use super::namespaces::{Namespaces, SavedNamespaces};
use super::units::{Node, State, Units};
use super::{Dirty, workers};
use crate::database::{Database, Db, unit_of};
use crate::queries::{self, Compiled, Exit, Fault, Key, StoredTrail};

/// Namespaces and units go by their places in its lists.
#[derive(Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    files: Vec<SavedFile>,
    namespaces: SavedNamespaces,
    /// Those too that are not live, since a plugin may have asked for them.
    symbols: Vec<Symbol>,
    results: Vec<SavedResult>,
    /// Those on which a plugin failed. It is asked again, and may then leave other plugins a callee to see.
    failed: Vec<u32>,
    reads: Vec<(SavedSubject, Vec<(SavedOwner, Keys)>)>,
}

#[derive(Serialize, Deserialize)]
struct SavedResult {
    unit: u32,
    state: SavedState,
    trail: StoredTrail,
    demands: Vec<u32>,
    statics: Box<[Path]>,
    course: Option<Digest>,
}

#[derive(Serialize, Deserialize)]
enum SavedState {
    Lowered,
    Compiled(Key),
    /// It belongs to the unit that it demands.
    Member,
    /// By the last plugin of its trail.
    TakenOver,
}

#[derive(Serialize, Deserialize)]
enum SavedSubject {
    Bucket(u32),
    Declared(u32),
    Inferred(u32),
    Bodies(u32),
    Unit(u32),
}

#[derive(Serialize, Deserialize)]
enum SavedOwner {
    Namespace(u32),
    Unit(u32),
}

fn numbered<T: std::hash::Hash + Eq>(items: impl IntoIterator<Item = T>) -> FxHashMap<T, u32> {
    items.into_iter().zip(0..).collect()
}

impl Checkpoint {
    /// No work may be pending.
    pub fn of(db: &Database, files: &Files, namespaces: &Namespaces, units: &Units) -> Self {
        let (namespace_list, namespaces) = namespaces.save(db);
        // In the order in which they were made, their entries lie nearly in a row.
        let mut unit_list: Vec<Unit> = db.shared().units.iter().map(|unit| *unit).collect();
        unit_list.sort_unstable_by_key(|unit| unit.as_id());
        let symbols = unit_list.iter().map(|unit| unit.symbol(db).clone()).collect();
        let numbers = Numbers {
            buckets: numbered(db.world().buckets().iter().copied()),
            namespaces: numbered(namespace_list),
            units: numbered(unit_list.iter().copied()),
        };
        let has_failed = |unit: &&Unit| {
            let state = units.node(**unit).map(|node| &node.state);
            matches!(state, Some(State::Left(Exit::Failed(fault))) if matches!(**fault, Fault::Plugin(..)))
        };
        let failed = unit_list.iter().filter(has_failed).map(|unit| numbers.units[unit]).collect();
        let results = unit_list.into_iter().filter_map(|unit| numbers.result(units, unit)).collect();
        let mut reads = Vec::new();
        db.world().for_each_read(|subject, readers| {
            let readers = readers.iter().filter_map(|(&owner, &keys)| Some((numbers.owner(owner)?, keys)));
            reads.extend(numbers.subject(subject).map(|subject| (subject, readers.collect())));
        });
        Self { files: files.save(db), namespaces, symbols, results, failed, reads }
    }

    /// Nothing may have been checked yet. If the checkpoint does not fit the files, this does nothing.
    pub fn restore(
        self,
        db: &mut Database,
        root: Package,
        files: &mut Files,
        namespaces: &mut Namespaces,
        units: &mut Units,
        dirty: &mut Dirty,
    ) {
        let Some(contributions) = files.restore(db, root, self.files) else { return };
        let (namespace_list, roots) = namespaces.restore(db, contributions, self.namespaces, dirty);
        let unit_list: Vec<Unit> = self.symbols.iter().map(|symbol| unit_of(db, symbol)).collect();
        let (namespace, unit) = (|at: u32| namespace_list[at as usize], |at: u32| unit_list[at as usize]);
        for (subject, owners) in self.reads {
            let subject = match subject {
                SavedSubject::Bucket(at) => Subject::Bucket(db.world().buckets()[at as usize]),
                SavedSubject::Declared(at) => Subject::Declared(namespace(at)),
                SavedSubject::Inferred(at) => Subject::Inferred(namespace(at)),
                SavedSubject::Bodies(at) => Subject::Bodies(namespace(at)),
                SavedSubject::Unit(at) => Subject::Unit(unit(at)),
            };
            let owners = owners.into_iter().map(|(owner, keys)| match owner {
                SavedOwner::Namespace(at) => (Owner::Namespace(namespace(at)), keys),
                SavedOwner::Unit(at) => (Owner::Unit(unit(at)), keys),
            });
            db.world().record_reads(subject, owners);
        }
        // A unit whose entries are gone has no result, and so is dirty.
        let nodes = workers::map_to_end(db, &self.results, |db, result| result.node(db, &self.symbols));
        for (result, node) in self.results.into_iter().zip(nodes) {
            if let Some(node) = node {
                units.set_result(unit(result.unit), node, result.demands.into_iter().map(unit).collect());
            }
        }
        dirty.units.extend(self.failed.into_iter().map(unit));
        roots.into_iter().for_each(|path| units.add_root(db, &Symbol::new(path)));
        if db.shared().options.start(db).is_some() {
            units.add_root(db, &queries::entry_symbol());
        }
        units.settle();
    }
}

impl SavedResult {
    fn node(&self, db: &Database, symbols: &[Symbol]) -> Option<Node> {
        let trail = self.trail.restore(db)?;
        let state = match self.state {
            SavedState::Lowered => State::Lowered,
            SavedState::Compiled(key) => Compiled::recall(db, key).map_or(State::Lowered, State::Compiled),
            SavedState::Member => State::Left(Exit::MemberOf(symbols[*self.demands.first()? as usize].clone())),
            SavedState::TakenOver => State::Left(Exit::TakenOver(trail.take_overs.last()?.clone())),
        };
        Some(Node { state, trail, statics: self.statics.clone(), course: self.course })
    }
}

struct Numbers {
    buckets: FxHashMap<Bucket, u32>,
    namespaces: FxHashMap<Namespace, u32>,
    units: FxHashMap<Unit, u32>,
}

impl Numbers {
    /// A namespace that is gone has no number. Should it come back, its readers hear of that through its bucket.
    fn subject(&self, subject: Subject) -> Option<SavedSubject> {
        Some(match subject {
            Subject::Bucket(bucket) => SavedSubject::Bucket(*self.buckets.get(&bucket)?),
            Subject::Declared(namespace) => SavedSubject::Declared(*self.namespaces.get(&namespace)?),
            Subject::Inferred(namespace) => SavedSubject::Inferred(*self.namespaces.get(&namespace)?),
            Subject::Bodies(namespace) => SavedSubject::Bodies(*self.namespaces.get(&namespace)?),
            Subject::Unit(unit) => SavedSubject::Unit(*self.units.get(&unit)?),
        })
    }

    fn owner(&self, owner: Owner) -> Option<SavedOwner> {
        match owner {
            Owner::Namespace(namespace) => self.namespaces.get(&namespace).copied().map(SavedOwner::Namespace),
            Owner::Unit(unit) => self.units.get(&unit).copied().map(SavedOwner::Unit),
        }
    }

    fn result(&self, units: &Units, unit: Unit) -> Option<SavedResult> {
        let node = units.node(unit)?;
        let state = match &node.state {
            State::Lowered => SavedState::Lowered,
            State::Compiled(compiled) => SavedState::Compiled(compiled.key?),
            State::Left(Exit::MemberOf(_)) => SavedState::Member,
            State::Left(Exit::TakenOver(_)) => SavedState::TakenOver,
            State::Dirty | State::Left(Exit::Failed(_) | Exit::Waiting(_) | Exit::Blocked(_)) => return None,
        };
        Some(SavedResult {
            unit: *self.units.get(&unit)?,
            state,
            trail: StoredTrail::of(&node.trail)?,
            demands: units.demands(unit).iter().map(|callee| self.units.get(callee).copied()).collect::<Option<_>>()?,
            statics: node.statics.clone(),
            course: node.course,
        })
    }
}
