//! The causes of plugins' calls.

use std::sync::Arc;

use chiba_digest::Digest;
use chiba_ir::Symbol;
use chiba_plugin::Build;
use chiba_sema::Answers;

use super::units::{Detail, Form, Note, Slot};
use super::{Blame, Cause, History, Obtained, Origin, PluginChange, Setting, Time, Trace, Why, differences};
use crate::queries::Requests;
use crate::report::Scc;

/// What a call had for one unit, besides its IR and the compiler's declarations.
#[derive(Clone)]
pub(crate) struct CallFacts {
    pub identity: Digest,
    pub args: Digest,
    pub build: Arc<Build>,
    pub requests: Arc<Requests>,
    /// The members of each of the call's units, sorted.
    pub units: Arc<[Scc]>,
    pub ending: Ending,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Ending {
    /// With the IR, unless that is as it was.
    Passed(Option<Form>),
    /// It took the unit over, with this host code, or gave an error.
    Stopped(Option<Form>),
    Crashed,
}

impl History {
    /// Gives the cause for each unit of one call.
    pub fn call(
        &mut self,
        plugin: &Arc<str>,
        units: Vec<(Symbol, Form, CallFacts)>,
        answers: Answers,
        obtained: Obtained,
    ) -> Vec<Why> {
        let slot_of = |input: &Form| Slot::Plugin(input.hook, input.host.clone(), plugin.clone());
        let own_change = |(unit, input, facts): &(Symbol, Form, CallFacts)| {
            let slot = slot_of(input);
            self.setup_change(unit, &slot, plugin, facts).or_else(|| self.input_change(unit, &slot, input, obtained))
        };
        let own: Vec<Option<Blame>> = units.iter().map(own_change).collect();
        // The units that are as they were share one cause.
        let shared = own.iter().position(Option::is_none).map(|index| {
            let (unit, input, facts) = &units[index];
            let slot = slot_of(input);
            // A wide plugin may be called twice in one build.
            let time = self.note_of(unit, &slot).map_or(Time::default(), |old| old.time).min(self.now.previous());
            let mut peers = own.iter().zip(facts.units.iter()).filter_map(|(blame, scc)| Some((blame.as_ref()?, scc)));
            let peer = peers.next().map(|(first, scc)| {
                let trace = peers.fold(first.trace.clone(), |trace, (blame, _)| trace.and(&blame.trace));
                trace.since(time).causing(Cause::Peer(scc.clone()))
            });
            peer.or_else(|| self.call_change(self.note_of(unit, &slot)?, facts, &answers))
                .unwrap_or_else(|| self.dropped(unit, &slot, input))
        });
        let answers = Some(Arc::new(answers));
        let conclude = |((unit, input, facts), own): ((Symbol, Form, CallFacts), Option<Blame>)| {
            let (slot, blame) = (slot_of(&input), own.or_else(|| shared.clone()).unwrap_or(Cause::Dropped.into()));
            let (why, ending, detail) = (blame.why(), facts.ending.clone(), Detail::Call(Box::new(facts)));
            if !matches!(ending, Ending::Passed(_)) {
                self.units.entry(unit.clone()).or_default().stop = Some((self.now, slot.clone()));
            }
            let output = if let Ending::Passed(it) | Ending::Stopped(it) = ending { it } else { None };
            self.keep(&unit, Note { answers: answers.clone(), detail, ..Note::new(slot, Some(input), output, blame) });
            why
        };
        units.into_iter().zip(own).map(conclude).collect()
    }

    /// A change to the plugin, or to what it is told of the build.
    fn setup_change(&self, unit: &Symbol, slot: &Slot, plugin: &Arc<str>, new: &CallFacts) -> Option<Blame> {
        let old = self.note_of(unit, slot);
        // A unit that was first built with the plugin, or after that came, is new to it for a reason of its own.
        let known_since = old.or_else(|| self.note_of(unit, &Slot::Bir)).or_else(|| self.note_of(unit, &Slot::Cir));
        let enabled = self.settings.plugin_since(plugin, PluginChange::Enabled, known_since?.time);
        if !enabled.0.is_empty() {
            return Some(enabled.causing(Cause::Plugin));
        }
        let Detail::Call(old) = &old?.detail else { return None };
        let of_plugin =
            [(old.identity != new.identity, PluginChange::Code), (old.args != new.args, PluginChange::Arguments)]
                .map(|(differs, change)| differs.then(|| Origin::Plugin { name: plugin.clone(), change }));
        let (old, new) = (&old.build, &new.build);
        let of_build = [
            (old.profile != new.profile, Setting::Profile),
            (old.target != new.target, Setting::Target),
            (old.features != new.features, Setting::Features),
            (old.package != new.package, Setting::Packages),
        ];
        let of_build = of_build.map(|(differs, setting)| differs.then_some(Origin::Setting(setting)));
        let cause = if of_plugin.iter().any(Option::is_some) { Cause::Plugin } else { Cause::Settings };
        let trace = Trace::of(self.now, of_plugin.into_iter().chain(of_build).flatten());
        (!trace.0.is_empty()).then(|| trace.causing(cause))
    }

    /// A change to the call as a whole.
    fn call_change(&self, note: &Note, new: &CallFacts, answers: &Answers) -> Option<Blame> {
        let Detail::Call(old) = &note.detail else { return None };
        if let Some(scc) = differences(&old.units, &new.units).next() {
            let trace = scc.first().map(|leader| self.items.trace_since(&leader.path, note.time)).unwrap_or_default();
            return Some(trace.causing(Cause::Peer(scc.clone())));
        }
        let of_request = new.requests.change_since(&old.requests).map(|request| match request.callee() {
            Some(callee) => self.unit_trace(callee, note.time).causing(Cause::Callee(callee.clone())),
            None => Cause::Uses.into(),
        });
        let retry = || (old.ending == Ending::Crashed).then(|| Cause::Retry.into());
        of_request.or_else(|| self.answer_change(note, answers)).or_else(retry)
    }
}
