//! How long each step of each SCC took.

use std::sync::Arc;
use std::time::Duration;

use chiba_pipeline::{StepKind, Work};
use chiba_plugin::ir::Symbol;
use rustc_hash::FxHashMap;
use serde::Serialize;

#[derive(Clone, PartialEq, Serialize)]
struct Task {
    /// A layer, or a plugin's name.
    name: Arc<str>,
    hook: Option<&'static str>,
    host: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct Timing {
    #[serde(flatten)]
    task: Task,
    /// Over all runs. There is one for each root that has the SCC.
    nanos: u128,
    runs: usize,
    /// How many SCCs had equal shares of the call.
    among: usize,
}

pub struct Timings(FxHashMap<Symbol, Vec<Timing>>);

impl Timings {
    pub fn new(times: Vec<(Work, Duration)>) -> Self {
        let mut timings = Self(FxHashMap::default());
        for (work, time) in times {
            let (name, hook, sccs) = match work {
                Work::Step(scc, StepKind::Cir) => ("CIR".into(), None, vec![scc]),
                Work::Step(scc, StepKind::Bir) => ("BIR".into(), None, vec![scc]),
                Work::Step(scc, StepKind::Lir) => ("LIR".into(), None, vec![scc]),
                Work::Call { plugin, hook, sccs } => (plugin, Some(hook.name()), sccs),
                _ => continue,
            };
            for (leader, host) in sccs.iter().filter_map(|scc| scc.first()).map(owner) {
                let (task, among) = (Task { name: name.clone(), hook, host }, sccs.len());
                timings.add(leader, Timing { task, nanos: time.as_nanos() / among as u128, runs: 1, among });
            }
        }
        timings
    }

    /// In the order in which the steps ran.
    pub fn of(&self, leader: &Symbol) -> Vec<Timing> {
        self.0.get(&owner(leader).0).cloned().unwrap_or_default()
    }

    fn add(&mut self, leader: Symbol, timing: Timing) {
        let known = self.0.entry(leader).or_default();
        match known.iter_mut().find(|known| known.task == timing.task) {
            Some(known) => (known.nanos, known.runs) = (known.nanos + timing.nanos, known.runs + 1),
            None => known.push(timing),
        }
    }
}

/// Host code is reported as `path@plugin`. This gives the symbol that it stands for, and the plugin.
pub fn owner(reported: &Symbol) -> (Symbol, Option<String>) {
    match reported.path.as_str().split_once('@') {
        Some((path, plugin)) => (Symbol::instance(path, reported.type_args.clone()), Some(plugin.to_owned())),
        None => (reported.clone(), None),
    }
}
