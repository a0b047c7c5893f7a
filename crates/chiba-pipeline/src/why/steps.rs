//! The causes of the compiler's own steps.

use std::sync::Arc;

use chiba_digest::Digest;
use chiba_ir::{Path, Symbol};
use chiba_optimise::Template;
use chiba_sema::Answers;
use rustc_hash::FxHashMap;

use super::units::{Detail, Form, Note, Slot};
use super::{Age, Blame, Cause, History, Maker, Origin, Setting, Time, Trace, Why, differences};
use crate::database::Start;
use crate::report::Scc;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Obtained {
    Ran,
    /// From the cache on disk.
    Recalled,
}

/// What the optimiser last read of a unit's callees.
#[derive(Default)]
pub(super) struct Inlining {
    templates: FxHashMap<Symbol, Option<Arc<Template>>>,
    /// Those that were not as at the time before.
    changed: Vec<Symbol>,
}

impl History {
    /// `members` holds the digest of each one's checked body.
    pub fn cir(&mut self, members: Vec<(Symbol, Digest)>, answers: Answers, output: Form, obtained: Obtained) -> Why {
        let (symbols, digests): (Vec<Symbol>, Vec<Digest>) = members.into_iter().unzip();
        let blame = match self.note_of(&symbols[0], &Slot::Cir) {
            Some(old) => self.cir_change(old, &symbols, &digests, &answers),
            None => self.arrival(&symbols, obtained),
        };
        let (why, scc) = (blame.why(), Scc::from(symbols));
        let (answers, detail) = (Some(Arc::new(answers)), Detail::Members(scc.clone(), digests.into()));
        let note = Note { answers, detail, ..Note::new(Slot::Cir, None, Some(output), blame) };
        // Any of them may lead an SCC later.
        scc.iter().for_each(|member| self.keep(member, note.clone()));
        why
    }

    fn arrival(&self, members: &[Symbol], obtained: Obtained) -> Blame {
        let change_since = |time| members.iter().find_map(|member| self.items.change_since(&member.path, time));
        let needs = members.iter().filter_map(|member| self.units.get(member)?.need.as_ref());
        let need = needs.max_by_key(|(time, _)| *time).map(|(_, blame)| blame);
        let last = self.now.previous();
        let is_plain = members[0].type_args.is_empty();
        let own = change_since(if need.is_some() { last } else { Time::default() }).filter(|_| is_plain);
        own.or(need).cloned().unwrap_or_else(|| {
            let settings = self.settings.of_sources_since(last);
            if self.age == Age::Resident { settings.causing(Cause::First) } else { self.unbuilt(obtained) }
        })
    }

    fn cir_change(&self, old: &Note, members: &[Symbol], digests: &[Digest], answers: &Answers) -> Blame {
        let Detail::Members(old_members, old_digests) = &old.detail else { return Cause::Dropped.into() };
        let change = |member: &Symbol| self.items.change_since(&member.path, old.time);
        if **old_members != *members {
            let traces: Vec<Trace> =
                old_members.iter().chain(members).map(|it| self.items.trace_since(&it.path, old.time)).collect();
            return Trace::latest(traces.iter()).causing(Cause::Members);
        }
        let changed = members.iter().zip(digests.iter().zip(old_digests.iter())).filter(|(_, (new, old))| new != old);
        if changed.clone().next().is_some() {
            let mut blames: Vec<&Blame> = changed.filter_map(|(member, _)| change(member)).collect();
            blames.sort_by_key(|blame| !matches!(blame.cause, Cause::Source(_)));
            let trace = blames.iter().fold(Trace::default(), |trace, blame| trace.and(&blame.trace));
            return trace.causing(blames.first().map_or(Cause::Uses, |blame| blame.cause.clone()));
        }
        // With the same inputs, it has had an error in between, or was gone.
        self.answer_change(old, answers).or_else(|| members.iter().find_map(change).cloned()).unwrap_or_else(|| {
            let traces: Vec<Trace> = answers.topics().map(|it| self.topic_blame(it, old.time).trace).collect();
            Trace::latest(traces.iter()).causing(Cause::Dropped)
        })
    }

    pub fn bir(
        &mut self,
        unit: &Symbol,
        input: Form,
        answers: Answers,
        output: Option<Form>,
        obtained: Obtained,
    ) -> Why {
        let blame = self
            .input_change(unit, &Slot::Bir, &input, obtained)
            .or_else(|| self.answer_change(self.note_of(unit, &Slot::Bir)?, &answers))
            .unwrap_or_else(|| self.dropped(unit, &Slot::Bir, &input));
        let why = blame.why();
        self.keep(unit, Note { answers: Some(Arc::new(answers)), ..Note::new(Slot::Bir, Some(input), output, blame) });
        why
    }

    pub fn entry(&mut self, unit: &Symbol, start: &Start, output: Form, obtained: Obtained) -> Why {
        let blame = match self.note_of(unit, &Slot::Bir) {
            // The statics are ordered again once the plugins have run.
            Some(old) if old.time == self.now && self.age != Age::Resident => old.blame.clone(),
            Some(Note { detail: Detail::Start(old), .. }) if **old == *start => Cause::Dropped.into(),
            Some(Note { detail: Detail::Start(old), time, .. }) => self.start_change(old, start, *time),
            _ if self.age == Age::Resident => {
                self.items.interface_since(&start.entry.path, Time::default()).causing(Cause::Start)
            }
            _ => self.unbuilt(obtained),
        };
        let (why, detail) = (blame.why(), Detail::Start(Box::new(start.clone())));
        self.keep(unit, Note { detail, ..Note::new(Slot::Bir, None, Some(output), blame) });
        why
    }

    fn start_change(&self, old: &Start, new: &Start, time: Time) -> Blame {
        let [old, new] = [old, new].map(|start| {
            let mut parts = start.statics.clone();
            parts.push((start.entry.path.clone(), start.result.clone()));
            parts.sort();
            parts
        });
        let of_part = |(path, _): &(Path, _)| self.items.trace_since(path, time);
        differences(&old, &new).map(of_part).fold(Trace::default(), |all, one| all.and(&one)).causing(Cause::Start)
    }

    pub fn note_templates(&mut self, unit: &Symbol, templates: FxHashMap<Symbol, Option<Arc<Template>>>) {
        let inlining = &mut self.units.entry(unit.clone()).or_default().inlining;
        let differs = |(callee, new): &(&Symbol, &_)| inlining.templates.get(*callee).is_some_and(|old| old != *new);
        let mut changed: Vec<Symbol> = templates.iter().filter(differs).map(|(callee, _)| callee.clone()).collect();
        changed.sort();
        *inlining = Inlining { templates, changed };
    }

    /// `inlined` is the digest of the BIR that LIR is made from.
    pub fn lir(&mut self, unit: &Symbol, input: Form, settings: Digest, inlined: Digest, obtained: Obtained) -> Why {
        let blame = match self.note_of(unit, &Slot::Lir).map(|old| (&old.detail, old.time)) {
            Some((Detail::Generation(old, _), _)) if *old != settings => {
                Some(Trace::of(self.now, [Origin::Setting(Setting::Generation)]).causing(Cause::Settings))
            }
            old => self.input_change(unit, &Slot::Lir, &input, obtained).or_else(|| match old? {
                (Detail::Generation(_, old), time) if *old != inlined => Some(self.inlining_change(unit, time)),
                _ => None,
            }),
        };
        let blame = blame.unwrap_or_else(|| self.dropped(unit, &Slot::Lir, &input));
        let (why, detail) = (blame.why(), Detail::Generation(settings, inlined));
        self.keep(unit, Note { detail, ..Note::new(Slot::Lir, Some(input), None, blame) });
        why
    }

    fn inlining_change(&self, unit: &Symbol, time: Time) -> Blame {
        let changed = self.units.get(unit).map_or(&[][..], |record| &record.inlining.changed);
        let trace = changed.iter().fold(Trace::default(), |trace, callee| trace.and(&self.unit_trace(callee, time)));
        trace.causing(changed.first().cloned().map_or(Cause::Uses, Cause::Inlined))
    }

    /// Machine code is made whenever LIR is.
    pub fn code(&self, unit: &Symbol) -> Why {
        let why = self.note_of(unit, &Slot::Lir).map_or(Cause::First.into(), |lir| lir.blame.clone()).why();
        match why.cause {
            Cause::First | Cause::Uncached | Cause::New(_) | Cause::NeededBy(_) | Cause::Settings => why,
            _ => Why { cause: Cause::Input(Some(Maker::Lir)), ..why },
        }
    }
}
