//! Calls the plugins of `package` and `target` scope.
//!
//! Every build takes all units through the hooks in the same order as a cold one, holding each at a wide plugin until
//! nothing else can move. What a plugin is called with therefore does not depend on earlier builds. The walk touches
//! the whole program, but its steps and the calls themselves are memoized.

use chiba_plugin::{Hook, Scope};
use chiba_sema::Unit;
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::Setter;

use super::workers;
use crate::database::{Database, Db, Lane, PluginSlot, unit_of};
use crate::queries::{self, Batch, Exit, Offer, Through};
use crate::report::Phase;

/// The units that one call covers: a plugin's in one package, or in all that share it.
type Group = (PluginSlot, Option<Lane>);

#[derive(Default)]
pub(crate) struct WideCalls {
    /// A group's calls in one build, in their order.
    batches: FxHashMap<Group, Vec<Batch>>,
    /// Those whose input holds an answer.
    answered: FxHashSet<(PluginSlot, Unit)>,
}

impl WideCalls {
    /// Brings all answers up to date, and adds the units whose answer changed to `changed`.
    pub fn run(&mut self, db: &mut Database, roots: impl Iterator<Item = Unit>, changed: &mut FxHashSet<Unit>) {
        let mut round = Round::default();
        let options = db.shared().options;
        if options.lanes(db).flat_map(|lane| lane.plugins(db)).any(|plugin| is_wide(db, plugin)) {
            round.seen.extend(roots);
            round.advance(db, round.seen.iter().copied().collect());
        }
        while let Some((group, offers)) = round.take_next(db) {
            let units: Vec<Unit> = offers.iter().map(|offer| offer.unit).collect();
            let number = round.calls.entry(group).or_default();
            self.call(db, group, *number, offers, changed);
            *number += 1;
            round.passed.extend(units.iter().map(|&unit| (group.0, unit)));
            round.advance(db, units);
        }
        // A plugin that asks for a callee must not find an answer that a cold build would lack.
        for (plugin, unit) in self.answered.extract_if(|key| !round.passed.contains(key)) {
            queries::wide_answer(db, plugin, unit).set_value(db).to(None);
            changed.insert(unit);
        }
    }

    fn call(
        &mut self,
        db: &mut Database,
        group: Group,
        number: usize,
        offers: Vec<Offer>,
        changed: &mut FxHashSet<Unit>,
    ) {
        let (plugin, batches) = (group.0, self.batches.entry(group).or_default());
        match batches.get(number) {
            None => batches.push(Batch::new(db, plugin, offers)),
            Some(batch) if *batch.offers(db) != offers => _ = batch.set_offers(db).to(offers),
            Some(_) => {}
        }
        let consultations = queries::wide_call(db, batches[number]).clone();
        db.shared().canceller.unwind_if_cancelled();
        for consultation in consultations {
            let unit = consultation.offer.unit;
            let (answer, value) = (queries::wide_answer(db, plugin, unit), Some(consultation));
            if *answer.value(db) != value {
                answer.set_value(db).to(value);
                self.answered.insert((plugin, unit));
                changed.insert(unit);
            }
        }
    }
}

fn is_wide(db: &Database, plugin: PluginSlot) -> bool {
    plugin.runner(db).scope != Scope::Scc
}

/// How far the units of one build have come.
#[derive(Default)]
struct Round {
    seen: FxHashSet<Unit>,
    passed: FxHashSet<(PluginSlot, Unit)>,
    waiting: FxHashMap<Group, Vec<Offer>>,
    calls: FxHashMap<Group, usize>,
}

impl Round {
    /// Takes units to their next wide plugin or their end, and then all that they call as they stand there.
    fn advance(&mut self, db: &Database, mut wave: Vec<Unit>) {
        while !wave.is_empty() {
            let ends = workers::map_in_phase(db, Phase::Lowering, &wave, |db, &unit| {
                let must_wait = |plugin| is_wide(db, plugin) && !self.passed.contains(&(plugin, unit));
                let lowered = queries::lower_while(db, unit, Through::Until(&must_wait));
                let callees: Vec<Unit> = lowered.demands(db).map(|symbol| unit_of(db, symbol)).collect();
                (lowered.end.err(), callees)
            });
            wave.clear();
            for (exit, callees) in ends {
                wave.extend(callees.into_iter().filter(|&callee| self.seen.insert(callee)));
                if let Some(Exit::Waiting(waiting)) = exit {
                    let (plugin, offer) = &*waiting;
                    let lane = (plugin.runner(db).scope == Scope::Package).then(|| queries::lane_of(db, offer.unit));
                    self.waiting.entry((*plugin, lane)).or_default().push(offer.clone());
                }
            }
        }
    }

    /// The group that stands earliest in its chain, so that no unit is still on its way to it. Among equals the root's
    /// goes last, since other packages' rewrites may call more of the prelude.
    fn take_next(&mut self, db: &Database) -> Option<(Group, Vec<Offer>)> {
        let options = db.shared().options;
        let rank = |&(plugin, lane): &Group, hook: Hook| {
            let lane = lane.unwrap_or_else(|| options.root(db));
            let position = lane.chain(db, hook).order(db).iter().position(|other| *other == plugin);
            (hook, position, options.lanes(db).position(|other| other == lane))
        };
        let (&group, _) = self.waiting.iter().min_by_key(|(group, offers)| rank(group, offers[0].ir.hook()))?;
        let mut offers = self.waiting.remove(&group)?;
        offers.sort_by_cached_key(|offer| offer.unit.symbol(db));
        offers.dedup_by_key(|offer| offer.unit);
        Some((group, offers))
    }
}
