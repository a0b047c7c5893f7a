//! Says why each step runs, by comparing its inputs with those that it last had.
//!
//! All of this lies outside salsa, and exists only if the observer asks for causes. A step hands over what it has read
//! anyway, so it gains no dependency. No query is asked while the history is locked.

mod calls;
mod cause;
mod items;
mod settings;
mod steps;
mod units;
mod wording;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chiba_ir::Symbol;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use calls::{CallFacts, Ending};
pub use cause::{Cause, ItemChange, Maker, Origin, PluginChange, Setting, Why};
pub(crate) use items::Surveyed;
pub(crate) use steps::Obtained;
pub(crate) use units::{Form, Slot};

/// Counts builds, cancelled ones too. The first is 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Time(u64);

impl Time {
    fn previous(self) -> Self {
        Self(self.0.saturating_sub(1))
    }
}

#[derive(Default)]
pub(crate) struct SharedHistory(Mutex<History>);

impl SharedHistory {
    pub fn lock(&self) -> MutexGuard<'_, History> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub(crate) struct History {
    now: Time,
    age: Age,
    /// The files whose text has changed since the last survey.
    edited: FxHashSet<Arc<str>>,
    items: items::Items,
    settings: settings::Settings,
    units: FxHashMap<Symbol, units::Record>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Age {
    /// No build has ended yet.
    #[default]
    Cold,
    /// Likewise, but an earlier process has left a build in the cache.
    Warm,
    Resident,
}

impl History {
    pub fn begin_build(&mut self) {
        self.now.0 += 1;
    }

    pub fn end_build(&mut self) {
        self.age = Age::Resident;
    }

    pub fn start_warm(&mut self) {
        self.age = Age::Warm;
    }

    pub fn note_edit(&mut self, file: &str) {
        self.edited.insert(file.into());
    }

    /// Forgets the other units.
    pub fn retain_units(&mut self, keep: impl Fn(&Symbol) -> bool) {
        self.units.retain(|symbol, _| keep(symbol));
    }
}

/// Origins, each with the first build that saw it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct Trace(Vec<(Time, Origin)>);

impl Trace {
    const MOST_ORIGINS: usize = 4;

    fn of(time: Time, origins: impl IntoIterator<Item = Origin>) -> Self {
        origins.into_iter().map(|origin| (time, origin)).collect()
    }

    /// What a step that last ran at `time` has not seen.
    fn since(&self, time: Time) -> Self {
        Self(self.0.iter().filter(|(seen, _)| *seen > time).cloned().collect())
    }

    /// Those of the last build that saw any.
    fn latest<'a>(traces: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let all = traces.flat_map(|trace| &trace.0);
        let last = all.clone().map(|(time, _)| time).max();
        all.filter(|(time, _)| Some(time) == last).cloned().collect()
    }

    fn and(self, other: &Self) -> Self {
        self.0.into_iter().chain(other.0.iter().cloned()).collect()
    }

    fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        if self.0.is_empty() { other() } else { self }
    }

    fn causing(self, cause: Cause) -> Blame {
        Blame { cause, trace: self }
    }
}

impl FromIterator<(Time, Origin)> for Trace {
    fn from_iter<I: IntoIterator<Item = (Time, Origin)>>(origins: I) -> Self {
        let mut kept: Vec<(Time, Origin)> = Vec::new();
        for (time, origin) in origins {
            match kept.iter().position(|(_, other)| *other == origin) {
                Some(index) => kept[index].0 = kept[index].0.max(time),
                None if kept.len() < Self::MOST_ORIGINS => kept.push((time, origin)),
                None => break,
            }
        }
        Self(kept)
    }
}

/// A [`Why`] whose origins are dated.
#[derive(Debug, Clone)]
struct Blame {
    cause: Cause,
    trace: Trace,
}

impl Blame {
    fn why(&self) -> Why {
        Why { cause: self.cause.clone(), origins: self.trace.0.iter().map(|(_, origin)| origin.clone()).collect() }
    }
}

impl From<Cause> for Blame {
    fn from(cause: Cause) -> Self {
        Trace::default().causing(cause)
    }
}

/// What is in just one of two sorted lists.
fn differences<'a, T: Ord>(a: &'a [T], b: &'a [T]) -> impl Iterator<Item = &'a T> + Clone {
    let only = |these: &'a [T], others: &'a [T]| these.iter().filter(move |it| others.binary_search(it).is_err());
    only(a, b).chain(only(b, a))
}
