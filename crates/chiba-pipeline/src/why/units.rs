//! What each step of a unit last had and made, and how a change of its input came about.

use std::sync::Arc;

use chiba_digest::Digest;
use chiba_ir::Symbol;
use chiba_plugin::Hook;
use chiba_sema::{Answers, Topic};

use super::calls::CallFacts;
use super::steps::{Inlining, Obtained};
use super::{Age, Blame, Cause, History, Maker, PluginChange, Time, Trace};
use crate::database::Start;
use crate::report::Scc;

/// The plugin whose host code some IR is, if it is not the unit's own.
pub(super) type Host = Option<Arc<str>>;

/// A unit's IR at one point.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Form {
    pub hook: Hook,
    pub host: Host,
    pub digest: Digest,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Slot {
    Cir,
    Plugin(Hook, Host, Arc<str>),
    Bir,
    Lir,
}

#[derive(Default)]
pub(super) struct Record {
    /// One for each slot, the latest last.
    pub notes: Vec<Note>,
    /// Who asked for it before it was ever built.
    pub need: Option<(Time, Blame)>,
    /// The last call that took it over or failed.
    pub stop: Option<(Time, Slot)>,
    pub inlining: Inlining,
}

/// The last time that a step ran or was recalled.
#[derive(Clone)]
pub(super) struct Note {
    pub slot: Slot,
    pub time: Time,
    pub input: Option<Form>,
    /// The plugins that made `input` out of the layer as first made.
    pub rewrites: Vec<Arc<str>>,
    pub answers: Option<Arc<Answers>>,
    pub detail: Detail,
    pub output: Option<Form>,
    pub blame: Blame,
    /// What last changed `output`.
    pub output_trace: Trace,
}

/// The inputs that only one kind of step has.
#[derive(Clone)]
pub(super) enum Detail {
    None,
    /// With the digest of each one's checked body.
    Members(Scc, Arc<[Digest]>),
    Start(Box<Start>),
    Call(Box<CallFacts>),
    /// Digests of the settings, and of the BIR after inlining.
    Generation(Digest, Digest),
}

impl Note {
    pub fn new(slot: Slot, input: Option<Form>, output: Option<Form>, blame: Blame) -> Self {
        let (time, rewrites, answers, output_trace) = Default::default();
        Self { slot, time, input, rewrites, answers, detail: Detail::None, output, blame, output_trace }
    }

    fn maker(&self) -> Maker {
        match &self.slot {
            Slot::Cir => Maker::Cir,
            Slot::Plugin(.., name) => Maker::Plugin(name.clone()),
            Slot::Bir => Maker::Bir,
            Slot::Lir => Maker::Lir,
        }
    }

    /// The rewrites that a step which gets its output has before it.
    fn rewrites_after(&self) -> Vec<Arc<str>> {
        let Slot::Plugin(.., name) = &self.slot else { return Vec::new() };
        self.rewrites.iter().chain([name]).cloned().collect()
    }
}

impl History {
    fn notes(&self, unit: &Symbol) -> &[Note] {
        self.units.get(unit).map_or(&[], |record| &record.notes)
    }

    pub(super) fn note_of(&self, unit: &Symbol, slot: &Slot) -> Option<&Note> {
        self.notes(unit).iter().find(|note| note.slot == *slot)
    }

    fn maker_of(&self, unit: &Symbol, form: &Form) -> Option<&Note> {
        self.notes(unit).iter().rfind(|note| note.output.as_ref() == Some(form))
    }

    /// What last changed any of the unit's IR, if that came after `time`.
    pub(super) fn unit_trace(&self, unit: &Symbol, time: Time) -> Trace {
        let traces = self.notes(unit).iter().filter(|note| note.slot != Slot::Lir).map(|note| &note.output_trace);
        Trace::latest(traces).since(time).or_else(|| self.items.trace_since(&unit.path, time))
    }

    pub(super) fn keep(&mut self, unit: &Symbol, mut note: Note) {
        let maker = note.input.as_ref().and_then(|input| self.maker_of(unit, input));
        (note.time, note.rewrites) = (self.now, maker.map(Note::rewrites_after).unwrap_or_default());
        let notes = &mut self.units.entry(unit.clone()).or_default().notes;
        let old = notes.iter().position(|old| old.slot == note.slot).map(|index| notes.remove(index));
        note.output_trace = old
            .filter(|old| old.output == note.output)
            .map_or_else(|| note.blame.trace.clone(), |old| old.output_trace);
        notes.reserve_exact(1);
        notes.push(note);
    }

    /// Salsa may answer a step from an older run, when a unit returns to an earlier way through its plugins.
    pub fn note_use(&mut self, unit: &Symbol, slot: &Slot, input: Form, output: Option<Form>) {
        if let Some(old) = self.note_of(unit, slot).filter(|old| old.time < self.now)
            && let Some(blame) = self.input_change(unit, slot, &input, Obtained::Recalled)
        {
            self.keep(unit, Note { input: Some(input), output, blame, ..old.clone() });
        }
    }

    /// Call it before the steps of `unit` are asked for.
    pub fn note_need(&mut self, asker: &Symbol, unit: &Symbol) {
        let cause = Cause::NeededBy(asker.clone());
        let is_known = |record: &Record| {
            !record.notes.is_empty() || record.need.as_ref().is_some_and(|it| it.0 == self.now || it.1.cause == cause)
        };
        if self.age == Age::Resident && !self.units.get(unit).is_some_and(is_known) {
            let fresh = self.notes(asker).iter().filter(|note| note.time == self.now);
            let need = Trace::latest(fresh.map(|note| &note.blame.trace)).causing(cause);
            self.units.entry(unit.clone()).or_default().need = Some((self.now, need));
        }
    }

    /// For a step of which nothing is known.
    pub(super) fn unbuilt(&self, obtained: Obtained) -> Blame {
        if self.age == Age::Warm && obtained == Obtained::Ran { Cause::Uncached } else { Cause::First }.into()
    }

    /// Gives nothing if the step last had the same IR, by the same way.
    pub(super) fn input_change(&self, unit: &Symbol, slot: &Slot, input: &Form, obtained: Obtained) -> Option<Blame> {
        let (old, maker) = (self.note_of(unit, slot), self.maker_of(unit, input));
        let time = old.map_or(Time::default(), |old| old.time);
        let is_same = old.is_some_and(|old| old.input.as_ref() == Some(input));
        if (old.is_none() || is_same)
            && let Some(blame) = self.release(unit, slot, input, time)
        {
            return Some(blame);
        }
        let Some(maker) = maker else { return (!is_same).then(|| Cause::Input(None).into()) };
        let changed = || maker.output_trace.since(time).causing(Cause::Input(Some(maker.maker())));
        match (old, &maker.blame.cause) {
            (Some(old), _) if old.rewrites != maker.rewrites_after() => Some(self.other_rewrites(unit, old, maker)),
            (Some(_), _) => (!is_same).then(changed),
            // Machine code is often missing only because the earlier process made none.
            (None, Cause::First) if *slot == Slot::Lir => Some(Cause::First.into()),
            (None, Cause::First) => Some(self.unbuilt(obtained)),
            (None, Cause::Uncached | Cause::New(_) | Cause::NeededBy(_)) => Some(maker.blame.clone()),
            (None, _) => Some(changed()),
        }
    }

    fn other_rewrites(&self, unit: &Symbol, old: &Note, maker: &Note) -> Blame {
        let (new, time) = (maker.rewrites_after(), old.time);
        let lone = old.rewrites.iter().chain(&new).filter(|name| old.rewrites.contains(name) != new.contains(name));
        let hook = maker.output.as_ref().map_or(Hook::BeforeBir, |form| form.hook);
        let of_plugin = |name: &Arc<str>| {
            let is_its = |note: &&Note| matches!(&note.slot, Slot::Plugin(at, _, it) if it == name && *at == hook);
            let of_call = || self.notes(unit).iter().rfind(is_its).map(|note| note.output_trace.since(time));
            self.settings.plugin_since(name, PluginChange::Disabled, time).or_else(|| of_call().unwrap_or_default())
        };
        let trace = lone.fold(maker.output_trace.since(time), |trace, name| trace.and(&of_plugin(name)));
        let is_own = |name: &Arc<str>| matches!(&old.slot, Slot::Plugin(.., own) if own == name);
        let is_involved = |name: &Arc<str>| is_own(name) || old.rewrites.contains(name) || new.contains(name);
        let order = self.settings.order_since(hook, time, |swap| swap.iter().all(is_involved));
        // The others' traces go back to this step's last run, and may hold what never reached it.
        Trace::latest([trace, order].iter()).causing(Cause::Rewrites)
    }

    /// If a plugin of the same hook has kept the unit from this step since `time`.
    fn release(&self, unit: &Symbol, slot: &Slot, input: &Form, time: Time) -> Option<Blame> {
        let (stopped, stopper @ Slot::Plugin(hook, host, name)) = self.units.get(unit)?.stop.as_ref()? else {
            return None;
        };
        if stopper == slot || (*hook, host) != (input.hook, &input.host) || *stopped <= time || *stopped == self.now {
            return None;
        }
        let of_call = self.note_of(unit, stopper).filter(|note| note.time > *stopped).map(|it| it.blame.trace.clone());
        let trace = self.settings.plugin_since(name, PluginChange::Disabled, *stopped);
        let trace = of_call
            .unwrap_or_else(|| trace.or_else(|| self.settings.order_since(*hook, *stopped, |swap| swap[1] == *name)));
        Some(trace.causing(Cause::Released(name.clone())))
    }

    pub(super) fn answer_change(&self, old: &Note, answers: &Answers) -> Option<Blame> {
        Some(self.topic_blame(answers.change_since(old.answers.as_ref()?)?, old.time))
    }

    pub(super) fn topic_blame(&self, topic: Topic, time: Time) -> Blame {
        let trace = topic.path().map(|path| self.items.interface_since(path, time)).unwrap_or_default();
        trace.causing(match topic {
            Topic::Signature(path) => Cause::Signature(path),
            Topic::StaticType(path) => Cause::StaticType(path),
            Topic::Layout(path) => Cause::Layout(path),
            Topic::Method => Cause::Names,
        })
    }

    /// For a step whose inputs are all as they were.
    pub(super) fn dropped(&self, unit: &Symbol, slot: &Slot, input: &Form) -> Blame {
        let time = self.note_of(unit, slot).map_or(Time::default(), |old| old.time);
        let has_remade =
            |maker: &&Note| maker.time == self.now || matches!(maker.blame.cause, Cause::Dropped | Cause::Rewrites);
        let maker = self.maker_of(unit, input).filter(has_remade);
        maker.map(|maker| maker.blame.trace.since(time)).unwrap_or_default().causing(Cause::Dropped)
    }
}
