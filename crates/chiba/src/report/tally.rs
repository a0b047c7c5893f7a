//! Counts the steps that ran.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use chiba_pipeline::{Scc, Step, StepKind};
use rustc_hash::FxHashSet;
use serde::Serialize;

#[derive(Default)]
pub struct Tally {
    cir: AtomicUsize,
    plugin: AtomicUsize,
    bir: AtomicUsize,
    lir: AtomicUsize,
    code: AtomicUsize,
    /// Kept only where it is shown, since all workers share the lock.
    sccs: Option<Mutex<FxHashSet<Scc>>>,
}

#[derive(Serialize)]
pub struct Executed {
    cir: usize,
    plugin: usize,
    bir: usize,
    lir: usize,
    code: usize,
    /// How many SCCs had any step.
    #[serde(skip)]
    pub sccs: Option<usize>,
}

impl Tally {
    pub fn with_sccs() -> Self {
        Self { sccs: Some(Mutex::default()), ..Self::default() }
    }

    pub fn count(&self, step: &Step) {
        let counter = match step.kind {
            StepKind::Cir => &self.cir,
            StepKind::Plugin { .. } => &self.plugin,
            StepKind::Bir => &self.bir,
            StepKind::Lir => &self.lir,
            StepKind::Code => &self.code,
        };
        counter.fetch_add(1, Relaxed);
        if let Some(sccs) = &self.sccs {
            sccs.lock().unwrap_or_else(PoisonError::into_inner).insert(step.scc.clone());
        }
    }

    /// What ran since the last call.
    pub fn take(&self) -> Executed {
        let counters = [&self.cir, &self.plugin, &self.bir, &self.lir, &self.code];
        let [cir, plugin, bir, lir, code] = counters.map(|counter| counter.swap(0, Relaxed));
        let sccs = self.sccs.as_ref().map(|sccs| sccs.lock().unwrap_or_else(PoisonError::into_inner));
        Executed { cir, plugin, bir, lir, code, sccs: sccs.map(|mut sccs| std::mem::take(&mut *sccs).len()) }
    }
}
