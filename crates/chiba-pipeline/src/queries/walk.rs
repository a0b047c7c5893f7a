//! Folds a unit's invocations in the manifest's order. It is no query itself: it only asks them.

use std::sync::Arc;

use chiba_sema::{Role, Unit};

use super::hooks::{invocation, offer_of};
use super::{Constructed, Exit, Trail, Version, bir, cir, entry_bir, is_entry, lane_of};
use crate::database::{Db, PluginSlot};

/// How much of a chain to run. A unit whose chain lacks the named plugin stays as it is.
#[derive(Clone, Copy)]
pub(crate) enum Through<'a> {
    None,
    Before(&'a str),
    After(&'a str),
    /// Both hooks, until a plugin for which this says that the unit must wait.
    Until(&'a dyn Fn(PluginSlot) -> bool),
    All,
}

pub(crate) struct Walk<'db> {
    db: &'db dyn Db,
    unit: Unit,
    role: Role,
    pub trail: Trail,
}

impl<'db> Walk<'db> {
    pub fn new(db: &'db dyn Db, unit: Unit) -> Self {
        Self { db, unit, role: Role::Generated, trail: Trail::default() }
    }

    /// The unit's CIR, or its host code, after some of the before-bir plugins.
    pub fn cir_after(&mut self, through: Through<'_>) -> Result<Version<'db>, Exit> {
        let Constructed { version, role, .. } = *cir(self.db, self.unit).as_ref().map_err(Exit::clone)?;
        self.role = role;
        if role == Role::Source { self.run_chain(version, through) } else { Ok(version) }
    }

    /// The unit's BIR, or its host code's, after some of the before-lir plugins.
    pub fn bir_after(&mut self, through: Through<'_>) -> Result<Version<'db>, Exit> {
        let version = if is_entry(self.db, self.unit) {
            entry_bir(self.db, self.unit)
        } else {
            bir(self.db, self.cir_after(if let Through::Until(_) = through { through } else { Through::All })?)
        };
        self.run_chain(version.clone()?, through)
    }

    fn run_chain(&mut self, mut version: Version<'db>, through: Through<'_>) -> Result<Version<'db>, Exit> {
        let db = self.db;
        let order = lane_of(db, self.unit).chain(db, version.ir(db).hook()).order(db);
        let position = |name: &str| order.iter().position(|plugin| *plugin.runner(db).name == *name);
        let count = match through {
            Through::None => 0,
            Through::Before(name) => position(name).unwrap_or(0),
            Through::After(name) => position(name).map_or(0, |position| position + 1),
            Through::Until(_) | Through::All => order.len(),
        };
        // All other code relies on the run-time helpers as they are, but a link step needs them too.
        let is_runtime = self.role == Role::Runtime;
        for &plugin in order[..count].iter().filter(|plugin| !is_runtime || plugin.runner(db).has_link_step) {
            if matches!(through, Through::Until(must_wait) if must_wait(plugin)) {
                return Err(Exit::Waiting(Arc::new((plugin, offer_of(db, version)))));
            }
            let invocation = invocation(db, plugin, version);
            self.trail.warnings.extend(invocation.trail.warnings.iter().cloned());
            self.trail.take_overs.extend(invocation.trail.take_overs.iter().cloned());
            let next = invocation.next.clone()?;
            if !invocation.trail.take_overs.is_empty() {
                return Ok(next);
            }
            if !is_runtime {
                version = next;
            }
        }
        Ok(version)
    }
}
