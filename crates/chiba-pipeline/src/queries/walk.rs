//! Folds a unit's invocations in the manifest's order. It is no query itself: it only asks them.

use std::sync::Arc;

use chiba_digest::Digester;
use chiba_ir::Symbol;
use chiba_plugin::Hook;
use chiba_sema::{Role, Unit};
use rustc_hash::FxHashSet;

use super::hooks::{Reply, invocation, offer_of};
use super::{Constructed, Exit, TakenOver, Trail, Version, bir, callees_of, causes, cir, entry_bir, is_entry, lane_of};
use crate::config::is_for_wasm;
use crate::database::{Db, PluginSlot, unit_of};
use crate::why::{Form, Slot};

/// The answers that plugins of wide scope have given so far in this build. Any other is left from an earlier one.
pub(crate) type Passed = FxHashSet<(PluginSlot, Unit)>;

/// How much of a chain to run. A unit whose chain lacks the named plugin stays as it is.
#[derive(Clone, Copy)]
pub(crate) enum Through<'a> {
    None,
    Before(&'a str),
    After(&'a str),
    All,
}

/// A unit's way through one plugin.
pub(crate) struct Passage<'db> {
    pub plugin: PluginSlot,
    pub given: Version<'db>,
    pub next: Result<Version<'db>, Exit>,
    pub reply: Reply,
    pub taken: Option<Arc<TakenOver>>,
}

pub(crate) struct Walk<'db, 'a> {
    db: &'db dyn Db,
    unit: Unit,
    role: Role,
    passed: Option<&'a Passed>,
    pub trail: Trail,
    /// The last version that a plugin was offered.
    pub offered: Option<Version<'db>>,
    /// `None` unless it is recording.
    pub passages: Option<Vec<Passage<'db>>>,
    /// Of each version and each reply so far.
    pub course: Digester,
}

impl<'db, 'a> Walk<'db, 'a> {
    pub fn new(db: &'db dyn Db, unit: Unit) -> Self {
        let (passed, trail, offered, passages, course) = Default::default();
        Self { db, unit, role: Role::Generated, passed, trail, offered, passages, course }
    }

    pub fn recording(self) -> Self {
        Self { passages: Some(Vec::new()), ..self }
    }

    /// Makes it stop where it would need another answer than these.
    pub fn within(self, passed: Option<&'a Passed>) -> Self {
        Self { passed, ..self }
    }

    /// The unit's CIR, or its host code, after some of the before-bir plugins.
    pub fn cir_after(&mut self, through: Through<'_>) -> Result<Version<'db>, Exit> {
        let Constructed { version, role, .. } = *cir(self.db, self.unit).as_ref().map_err(Exit::clone)?;
        self.role = role;
        self.note(&Ok(version));
        if role == Role::Source { self.run_chain(version, through) } else { Ok(version) }
    }

    /// The unit's BIR, or its host code's, after some of the before-lir plugins.
    pub fn bir_after(&mut self, through: Through<'_>) -> Result<Version<'db>, Exit> {
        let version = if is_entry(self.db, self.unit) {
            entry_bir(self.db, self.unit)
        } else {
            let given = self.cir_after(Through::All)?;
            let made = bir(self.db, given);
            if made.as_ref() != Ok(&given) {
                causes::note_use(self.db, given, made.as_ref().ok().copied(), |_| Slot::Bir);
            }
            made
        };
        self.note(version);
        self.run_chain(version.clone()?, through)
    }

    fn note(&mut self, version: &Result<Version<'db>, Exit>) {
        self.course.add(&version.as_ref().ok().map(|version| version.ir(self.db).digest()));
    }

    fn run_chain(&mut self, mut version: Version<'db>, through: Through<'_>) -> Result<Version<'db>, Exit> {
        let db = self.db;
        let (lane, hook) = (lane_of(db, self.unit), version.ir(db).hook());
        let order = lane.chain(db, hook).order(db);
        let position = |name: &str| order.iter().position(|plugin| *plugin.runner(db).name == *name);
        let count = match through {
            Through::None => 0,
            Through::Before(name) => position(name).unwrap_or(0),
            Through::After(name) => position(name).map_or(0, |position| position + 1),
            Through::All => order.len(),
        };
        // All other code relies on the run-time helpers as they are, but a link step needs them too.
        let is_runtime = self.role == Role::Runtime;
        let mut is_only_for_link_steps = is_runtime;
        for &plugin in &order[..count] {
            if is_only_for_link_steps && !plugin.runner(db).has_link_step {
                continue;
            }
            if self.passed.is_some_and(|passed| plugin.is_wide(db) && !passed.contains(&(plugin, self.unit))) {
                return Err(Exit::Waiting(Arc::new((plugin, offer_of(db, version).clone()))));
            }
            self.offered = Some(version);
            let invocation = invocation(db, plugin, version);
            if let (Some(passed), Some(asked)) = (self.passed, &invocation.asked)
                && let Some(unready) = first_unready(db, plugin, asked, passed)
            {
                return Err(Exit::Blocked([unready].into_iter().chain(callees_of(&version.ir(db).unpack())).collect()));
            }
            if invocation.reply != Reply::Outstanding {
                let slot = |given: &Form| Slot::Plugin(given.hook, given.host.clone(), plugin.runner(db).name.clone());
                causes::note_use(db, version, invocation.next.as_ref().ok().copied(), slot);
            }
            self.trail.warnings.extend(invocation.trail.warnings.iter().cloned());
            self.trail.take_overs.extend(invocation.trail.take_overs.iter().cloned());
            let (reply, taken) = (&invocation.reply, invocation.trail.take_overs.first());
            if let Some(passages) = &mut self.passages {
                let (next, reply, taken) = (invocation.next.clone(), reply.clone(), taken.cloned());
                passages.push(Passage { plugin, given: version, next, reply, taken });
            }
            self.note(&invocation.next);
            self.course.add(&(&plugin.runner(db).name, reply, taken.map(|taken| taken.key)));
            let next = invocation.next.clone()?;
            if taken.is_some() {
                if hook == Hook::BeforeBir || !is_for_wasm(lane.build(db)) {
                    return Ok(next);
                }
                // Only a link step can put host code into a WASM module.
                (version, is_only_for_link_steps) = (next, true);
            } else if !is_runtime {
                version = next;
            }
        }
        Ok(version)
    }
}

/// The unit that must pass a wide plugin before `asker` can be told the truth of the callees that it `asked` for.
/// Only the first counts, since the later questions may follow from a wrong answer.
pub(crate) fn first_unready(db: &dyn Db, asker: PluginSlot, asked: &[Symbol], passed: &Passed) -> Option<Symbol> {
    asked.iter().find_map(|symbol| {
        let mut walk = Walk::new(db, unit_of(db, symbol)).within(Some(passed));
        match walk.cir_after(Through::Before(&asker.runner(db).name)).err()? {
            Exit::Waiting(_) => Some(symbol.clone()),
            Exit::Blocked(needs) => needs.into_iter().next(),
            Exit::MemberOf(leader) => first_unready(db, asker, &[leader], passed),
            Exit::TakenOver(_) | Exit::Failed(_) => None,
        }
    })
}
