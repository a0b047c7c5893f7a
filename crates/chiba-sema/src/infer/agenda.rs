//! The order in which deferred tasks are done.
//!
//! A task is tried again only when an unknown that it waits for changes. An assumption is made only when no task can
//! go on without one, and one at a time, since each may make the next needless.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Checker;
use super::deferred::{Pending, Pressure, Want};
use super::table::Table;
use crate::ty::VarId;

struct Entry {
    checker: usize,
    pending: Pending,
    pressure: Pressure,
    /// Its share of [`Table::needed`].
    needs: Vec<VarId>,
}

#[derive(Default)]
struct Agenda {
    /// `None` for one that is done.
    entries: Vec<Option<Entry>>,
    queue: BTreeSet<(Pressure, usize)>,
    watchers: FxHashMap<VarId, Vec<usize>>,
}

pub(super) fn solve(checkers: &mut [Checker<'_, '_>], table: &mut Table) {
    let mut agenda = Agenda::default();
    checkers.iter_mut().enumerate().for_each(|(index, checker)| agenda.admit(index, &mut checker.pending));
    table.changes.clear();
    while let Some((pressure, index)) = agenda.queue.pop_first() {
        let Some(mut entry) = agenda.entries[index].take() else { continue };
        let owner = entry.checker;
        entry.needs.drain(..).for_each(|var| *table.needed.entry(var).or_default() -= 1);
        if let Some(wait) = checkers[owner].with_table(table, |checker| checker.retry(&entry.pending, pressure)) {
            if wait.want == Want::Type {
                wait.unknowns.iter().for_each(|&var| *table.needed.entry(var).or_default() += 1);
                entry.needs.clone_from(&wait.unknowns);
            }
            wait.unknowns.into_iter().for_each(|var| agenda.watchers.entry(var).or_default().push(index));
            entry.pressure = if wait.pressure > pressure { wait.pressure } else { Pressure::GiveUp };
            agenda.queue.insert((entry.pressure, index));
            agenda.entries[index] = Some(entry);
        }
        agenda.admit(owner, &mut checkers[owner].pending);
        table.changes.drain(..).for_each(|var| agenda.wake(var));
    }
}

impl Agenda {
    fn admit(&mut self, checker: usize, tasks: &mut Vec<Pending>) {
        for pending in tasks.drain(..) {
            self.queue.insert((Pressure::None, self.entries.len()));
            self.entries.push(Some(Entry { checker, pending, pressure: Pressure::None, needs: Vec::new() }));
        }
    }

    fn wake(&mut self, var: VarId) {
        for index in self.watchers.remove(&var).unwrap_or_default() {
            if let Some(entry) = &mut self.entries[index] {
                self.queue.remove(&(std::mem::replace(&mut entry.pressure, Pressure::None), index));
                self.queue.insert((Pressure::None, index));
            }
        }
    }
}
