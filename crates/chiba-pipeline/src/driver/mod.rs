//! The worklists. Asking salsa for the whole program would revalidate all of it, so the driver asks only for what
//! was edited, and for the recorded readers of whatever turns out to have changed.
//!
//! Work is marked dirty in the state that outlives a build, and is unmarked only once it is done.

mod checkpoint;
pub(crate) mod diagnostics;
mod direct;
pub(crate) mod emit;
pub(crate) mod files;
pub(crate) mod journeys;
pub(crate) mod link;
mod liveness;
pub(crate) mod namespaces;
pub(crate) mod packages;
pub(crate) mod plugins;
pub(crate) mod state;
pub(crate) mod statics;
mod take_overs;
pub(crate) mod units;
pub(crate) mod wide;
pub(crate) mod workers;

use chiba_sema::{Concerned, Db as _, Namespace, Owner, Subject, Unit};
use rustc_hash::FxHashSet;

use crate::database::Database;

/// The work that a change has made necessary.
#[derive(Default)]
pub(crate) struct Dirty {
    /// Their names must be resolved again, and then their types checked.
    pub unresolved: FxHashSet<Namespace>,
    pub unchecked: FxHashSet<Namespace>,
    /// Those of either set whose own files have changed.
    pub edited: FxHashSet<Namespace>,
    pub units: FxHashSet<Unit>,
}

impl Dirty {
    pub fn add_readers(&mut self, db: &Database, subject: Subject, concerned: Concerned) {
        let namespaces = match subject {
            Subject::Bucket(_) | Subject::Declared(_) => &mut self.unresolved,
            Subject::Inferred(_) | Subject::Bodies(_) | Subject::Unit(_) => &mut self.unchecked,
        };
        for reader in db.world().readers(subject, concerned) {
            match reader {
                Owner::Namespace(namespace) => namespaces.insert(namespace),
                Owner::Unit(unit) => self.units.insert(unit),
            };
        }
    }
}
