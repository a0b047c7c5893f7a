//! Spreads independent queries over the cores.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use chiba_sema::{Db as _, Item, Namespace, SourceFile, Unit};

use crate::bug::{self, Payload, Site};
use crate::database::{Database, Db};
use crate::report::Phase;

/// Runs of results, each with the index of its first.
type Batches<R> = Vec<(usize, Vec<R>)>;

/// What a worker is given.
pub(crate) trait Piece: Sync {
    /// What a bug in the work on it is blamed on.
    fn site(&self, db: &Database) -> Site;
}

impl Piece for SourceFile {
    fn site(&self, db: &Database) -> Site {
        Site::File(self.path(db).clone())
    }
}

impl Piece for Namespace {
    fn site(&self, db: &Database) -> Site {
        Site::Namespace(self.name(db).clone())
    }
}

impl Piece for Item<'_> {
    fn site(&self, db: &Database) -> Site {
        Site::Definition(self.path(db).clone())
    }
}

impl Piece for Unit {
    fn site(&self, db: &Database) -> Site {
        Site::Unit([self.symbol(db).clone()].into(), None)
    }
}

/// Like [`map_any`], and a bug names the piece that met it.
pub(crate) fn map<T: Piece, R: Send>(db: &Database, items: &[T], work: impl Fn(&Database, &T) -> R + Sync) -> Vec<R> {
    map_any(db, items, |db, item| bug::during(|| item.site(db), || work(db, item)))
}

/// Like [`map_to_end`], but unwinds once the build is cancelled.
pub(crate) fn map_any<T: Sync, R: Send>(
    db: &Database,
    items: &[T],
    work: impl Fn(&Database, &T) -> R + Sync,
) -> Vec<R> {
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
    let (workers, room) = (rayon::current_num_threads().min(items.len()), db.world().stack.room());
    if workers <= 1 {
        return room.run(|| items.iter().map(|item| work(db, item)).collect());
    }
    // Neighbours share what they read, and two workers on neighbours would wait for each other.
    let batch = (items.len() / (workers * 32)).clamp(1, 64);
    let next = AtomicUsize::new(0);
    let drain = |db: &Database| {
        let mut done = Vec::new();
        while let start = next.fetch_add(batch, Ordering::Relaxed)
            && start < items.len()
        {
            let share = &items[start..items.len().min(start + batch)];
            done.push((start, share.iter().map(|item| work(db, item)).collect()));
        }
        done
    };
    let attempt = |db: &Database| {
        let drained = catch_unwind(AssertUnwindSafe(|| room.run(|| bug::portable(|| drain(db)))));
        drained.inspect_err(|_| next.store(items.len(), Ordering::Relaxed))
    };
    let mut ends: Vec<Result<Batches<R>, Payload>> = (0..workers).map(|_| Ok(Vec::new())).collect();
    rayon::in_place_scope(|scope| {
        let (own, others) = ends.split_at_mut(1);
        for end in others {
            let (db, attempt) = (db.clone(), &attempt);
            scope.spawn(move |_| *end = attempt(&db));
        }
        own[0] = attempt(db);
    });
    // A bug goes before the cancellations that it causes, or meets.
    ends.sort_by_key(|end| end.as_ref().is_err_and(bug::is_cancellation));
    let mut batches: Batches<R> = ends.into_iter().flat_map(|end| end.unwrap_or_else(|it| resume_unwind(it))).collect();
    batches.sort_by_key(|(start, _)| *start);
    batches.into_iter().flat_map(|(_, results)| results).collect()
}

/// Like [`map`], and tells the observer how far it is.
pub(crate) fn map_in_phase<T: Piece, R: Send>(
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

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Barrier};

    use super::*;
    use crate::report::{Observer, Step};

    struct Deaf;

    impl Observer for Deaf {
        fn step(&self, _step: Step) {}
    }

    #[test]
    fn a_bug_outranks_the_cancellation_of_a_worker_that_waited_for_it() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        for faulty in 0..2 {
            let both_began = Barrier::new(2);
            let work = |_: &Database, &item: &usize| {
                both_began.wait();
                assert!(item != faulty, "the first cause");
                resume_unwind(Box::new(salsa::Cancelled::PropagatedPanic))
            };
            let map = || map_to_end::<_, ()>(&Database::new(Arc::new(Deaf), None), &[0, 1], work);
            assert_eq!(bug::catch(|| pool.install(map)).unwrap_err().diagnostic().notes, ["the first cause"]);
        }
    }
}
