//! Calls the plugins of `package` and `target` scope.
//!
//! Every build takes all units through the hooks in the same order as a cold one, holding each at a wide plugin until
//! nothing else can move. What a plugin is called with therefore does not depend on earlier builds. The walk touches
//! the whole program, but its steps and the calls themselves are memoized.
//!
//! A plugin that asks for a callee which has yet to pass a wide plugin learns nothing, or what an earlier build left.
//! Its answer is set aside, and it is asked again once the callee has passed.

use chiba_plugin::{Hook, Scope};
use chiba_sema::Unit;
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::Setter;

use super::workers;
use crate::database::{Database, Db, Lane, PluginSlot, unit_of};
use crate::queries::{self, Batch, Consultation, Exit, Offer, Passed};
use crate::report::Phase;

/// The units that one call covers: a plugin's in one package, or in all that share it.
type Group = (PluginSlot, Option<Lane>);
type Answered = (Offer, Consultation);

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
        if db.shared().options.has_wide_plugins(db) {
            round.seen.extend(roots);
            round.advance(db, round.seen.iter().copied().collect());
        }
        while let Some((group, offers)) = round.take_next(db) {
            let consultations = self.call(db, group, round.calls.entry(group).or_default(), &offers);
            let asked = consultations[0].1.asked.as_deref().unwrap_or_default();
            if let Some(unready) = queries::first_unready(db, group.0, asked, &round.passed)
                && round.postponed.insert(group)
            {
                round.waiting.insert(group, offers);
                round.discover(db, unit_of(db, &unready));
                continue;
            }
            consultations.into_iter().for_each(|consultation| self.accept(db, group.0, consultation, changed));
            round.pass(db, group.0, &offers);
        }
        // A plugin that asks for a callee must not find an answer that a cold build would lack.
        for (plugin, unit) in self.answered.extract_if(|key| !round.passed.contains(key)) {
            queries::wide_answer(db, plugin, unit).set_value(db).to(None);
            changed.insert(unit);
        }
    }

    /// `used` counts the group's batches in this build. A call that was postponed keeps its batch.
    fn call(&mut self, db: &mut Database, group: Group, used: &mut usize, offers: &[Offer]) -> Vec<Answered> {
        let batches = self.batches.entry(group).or_default();
        if batches[..*used].last().is_none_or(|last| last.offers(db) != offers) {
            match batches.get(*used) {
                None => batches.push(Batch::new(db, group.0, offers.to_vec())),
                Some(batch) if batch.offers(db) != offers => _ = batch.set_offers(db).to(offers.to_vec()),
                Some(_) => {}
            }
            *used += 1;
        }
        let consultations = queries::wide_call(db, batches[*used - 1]).clone();
        db.shared().canceller.unwind_if_cancelled();
        offers.iter().cloned().zip(consultations).collect()
    }

    fn accept(&mut self, db: &mut Database, plugin: PluginSlot, new: Answered, changed: &mut FxHashSet<Unit>) {
        let unit = new.0.unit;
        let (answer, value) = (queries::wide_answer(db, plugin, unit), Some(new));
        if *answer.value(db) != value {
            answer.set_value(db).to(value);
            self.answered.insert((plugin, unit));
            changed.insert(unit);
        }
    }
}

/// How far the units of one build have come.
#[derive(Default)]
struct Round {
    seen: FxHashSet<Unit>,
    passed: Passed,
    waiting: FxHashMap<Group, Vec<Offer>>,
    /// The units and groups whose plugin asked for a callee that is waiting.
    blocked: Vec<Unit>,
    postponed: FxHashSet<Group>,
    calls: FxHashMap<Group, usize>,
}

impl Round {
    fn discover(&mut self, db: &Database, unit: Unit) {
        if self.seen.insert(unit) {
            self.advance(db, vec![unit]);
        }
    }

    fn pass(&mut self, db: &Database, plugin: PluginSlot, offers: &[Offer]) {
        self.passed.extend(offers.iter().map(|offer| (plugin, offer.unit)));
        self.postponed.clear();
        let wave = offers.iter().map(|offer| offer.unit).chain(self.blocked.drain(..)).collect();
        self.advance(db, wave);
    }

    /// Takes units to their next wide plugin or their end, and then all that they call as they stand there.
    fn advance(&mut self, db: &Database, mut wave: Vec<Unit>) {
        while !wave.is_empty() {
            let ends = workers::map_in_phase(db, Phase::Lowering, &wave, |db, &unit| {
                let lowered = queries::lower_within(db, unit, Some(&self.passed));
                let callees: Vec<Unit> = lowered.demands(db).map(|symbol| unit_of(db, symbol)).collect();
                db.shared().note_needs(db, unit, || lowered.demands(db));
                (lowered.end.err(), callees)
            });
            for (unit, (exit, callees)) in std::mem::take(&mut wave).into_iter().zip(ends) {
                wave.extend(callees.into_iter().filter(|&callee| self.seen.insert(callee)));
                if let Some(Exit::Blocked(_)) = exit {
                    self.blocked.push(unit);
                } else if let Some(Exit::Waiting(waiting)) = exit {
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
        let rank = |group @ &(plugin, own): &Group, hook: Hook| {
            // A link step ends chains of any length.
            let lanes = options.lanes(db).enumerate().filter(|&(_, lane)| own.is_none_or(|own| own == lane));
            let places = lanes.filter_map(|(index, lane)| {
                Some((lane.chain(db, hook).order(db).iter().position(|other| *other == plugin)?, own.is_none(), index))
            });
            (self.postponed.contains(group), hook, places.max())
        };
        let (&group, _) = self.waiting.iter().min_by_key(|(group, offers)| rank(group, offers[0].ir.hook()))?;
        let mut offers = self.waiting.remove(&group)?;
        offers.sort_by_cached_key(|offer| offer.unit.symbol(db));
        offers.dedup_by_key(|offer| offer.unit);
        Some((group, offers))
    }
}
