//! Spreads independent queries over the cores.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::database::{Database, Db};
use crate::report::Phase;

/// Like [`map_to_end`], but unwinds once the build is cancelled.
pub(crate) fn map<T: Sync, R: Send>(db: &Database, items: &[T], work: impl Fn(&Database, &T) -> R + Sync) -> Vec<R> {
    // A plugin's answer may be cut short, so the check comes after each piece of work too.
    map_to_end(db, items, |db, item| {
        db.shared().canceller.unwind_if_cancelled();
        let result = work(db, item);
        db.shared().canceller.unwind_if_cancelled();
        result
    })
}

/// Maps `items` in order, each worker with a database handle of its own. Call it inside the session's pool.
pub(crate) fn map_to_end<T: Sync, R: Send>(
    db: &Database,
    items: &[T],
    work: impl Fn(&Database, &T) -> R + Sync,
) -> Vec<R> {
    let workers = rayon::current_num_threads().min(items.len());
    if workers <= 1 {
        return items.iter().map(|item| work(db, item)).collect();
    }
    // Neighbours share what they read, and two workers on neighbours would wait for each other.
    let batch = (items.len() / (workers * 32)).clamp(1, 64);
    let next = AtomicUsize::new(0);
    let drain = |db: &Database, done: &mut Vec<(usize, Vec<R>)>| {
        while let start = next.fetch_add(batch, Ordering::Relaxed)
            && start < items.len()
        {
            done.push((
                start,
                items[start..items.len().min(start + batch)].iter().map(|item| work(db, item)).collect(),
            ));
        }
    };
    let mut batches: Vec<Vec<(usize, Vec<R>)>> = (0..workers).map(|_| Vec::new()).collect();
    rayon::in_place_scope(|scope| {
        let (own, others) = batches.split_at_mut(1);
        for done in others {
            let (db, drain) = (db.clone(), &drain);
            scope.spawn(move |_| drain(&db, done));
        }
        drain(db, &mut own[0]);
    });
    let mut batches: Vec<(usize, Vec<R>)> = batches.into_iter().flatten().collect();
    batches.sort_by_key(|(start, _)| *start);
    batches.into_iter().flat_map(|(_, results)| results).collect()
}

/// Like [`map`], and tells the observer how far it is.
pub(crate) fn map_in_phase<T: Sync, R: Send>(
    db: &Database,
    phase: Phase,
    items: &[T],
    work: impl Fn(&Database, &T) -> R + Sync,
) -> Vec<R> {
    let observer = &db.shared().observer;
    if !items.is_empty() {
        observer.begin(phase, items.len());
    }
    map(db, items, |db, item| {
        let result = work(db, item);
        observer.advance();
        result
    })
}
