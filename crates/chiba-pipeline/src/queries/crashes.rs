//! Keeps salsa from remembering a plugin's crash, time-out or cancelled call.
//!
//! An untracked read is not enough: a call that then succeeds would seem as old as its inputs, and the queries above
//! it would keep the crash. So a crash makes an input, which the next build sets and the next call reads.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chiba_sema::Unit;
use dashmap::{DashMap, DashSet};
use rustc_hash::FxBuildHasher;
use salsa::Setter;

use super::Fault;
use crate::database::{Database, Db, PluginSlot};

#[derive(Default)]
pub(crate) struct Crashes {
    latest: DashMap<(PluginSlot, Unit), Attempt, FxBuildHasher>,
    /// Those of this build, also on units that only a plugin asked for.
    recent: Mutex<Vec<Crash>>,
    /// The plugins that waited for each other in this build.
    deadlocked: DashSet<PluginSlot, FxBuildHasher>,
}

struct Crash {
    unit: Unit,
    attempt: Attempt,
    fault: Arc<Fault>,
}

#[salsa::input]
struct Attempt {
    #[returns(copy)]
    is_over: bool,
}

impl Crashes {
    fn recent(&self) -> MutexGuard<'_, Vec<Crash>> {
        self.recent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes the running call newer than its last crash, if it has had one.
    pub(super) fn follow(&self, db: &dyn Db, plugin: PluginSlot, unit: Unit) {
        if let Some(attempt) = self.latest.get(&(plugin, unit)).map(|attempt| *attempt) {
            attempt.is_over(db);
        }
    }

    pub(super) fn record(&self, db: &dyn Db, plugin: PluginSlot, unit: Unit, fault: Arc<Fault>) {
        let attempt = Attempt::new(db, false);
        attempt.is_over(db);
        self.latest.insert((plugin, unit), attempt);
        self.recent().push(Crash { unit, attempt, fault });
    }

    /// Whether this build had none, and no deadlock.
    pub fn is_empty(&self) -> bool {
        self.recent().is_empty() && self.deadlocked.is_empty()
    }

    pub fn faults(&self) -> Vec<Arc<Fault>> {
        self.recent().iter().map(|crash| crash.fault.clone()).collect()
    }

    pub(super) fn record_deadlock(&self, plugin: PluginSlot) {
        self.deadlocked.insert(plugin);
    }

    /// Salsa may keep the result of a cycle that is gone, so this makes all calls of those plugins stale.
    pub fn forget_deadlocks(db: &mut Database) -> Vec<Unit> {
        let plugins: Vec<PluginSlot> = db.shared().crashes.deadlocked.iter().map(|plugin| *plugin).collect();
        if plugins.is_empty() {
            return Vec::new();
        }
        db.shared().crashes.deadlocked.clear();
        for plugin in plugins {
            let runner = plugin.runner(db).clone();
            plugin.set_runner(db).to(runner);
        }
        db.shared().units.iter().map(|unit| *unit).collect()
    }

    /// Makes the crashed calls stale, and gives their units.
    pub fn forget(db: &mut Database) -> Vec<Unit> {
        let recent = std::mem::take(&mut *db.shared().crashes.recent());
        recent.iter().for_each(|crash| _ = crash.attempt.set_is_over(db).to(true));
        recent.into_iter().map(|crash| crash.unit).collect()
    }
}
