//! Keeps salsa from remembering a plugin's crash, time-out or cancelled call.
//!
//! An untracked read is not enough: a call that then succeeds would seem as old as its inputs, and the queries above
//! it would keep the crash. So a crash makes an input, which the next build sets and the next call reads.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chiba_sema::Unit;
use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use salsa::Setter;

use super::Fault;
use crate::database::{Database, Db, PluginSlot};

#[derive(Default)]
pub(crate) struct Crashes {
    latest: DashMap<(PluginSlot, Unit), Attempt, FxBuildHasher>,
    /// Those of this build, also on units that only a plugin asked for.
    recent: Mutex<Vec<Crash>>,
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

    pub fn faults(&self) -> Vec<Arc<Fault>> {
        self.recent().iter().map(|crash| crash.fault.clone()).collect()
    }

    /// Makes the crashed calls stale, and gives their units.
    pub fn forget(db: &mut Database) -> Vec<Unit> {
        let recent = std::mem::take(&mut *db.shared().crashes.recent());
        recent.iter().for_each(|crash| _ = crash.attempt.set_is_over(db).to(true));
        recent.into_iter().map(|crash| crash.unit).collect()
    }
}
