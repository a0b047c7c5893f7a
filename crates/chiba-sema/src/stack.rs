//! Room for recursion that is as deep as a chain of definitions is long.

use std::sync::atomic::{AtomicUsize, Ordering};

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use crate::db::Namespace;

/// Enough to check the tallest body that the parser accepts.
const BYTES_PER_BODY: usize = 256 << 20;
/// About twice what salsa needs to verify one link.
const BYTES_PER_LINK: usize = if cfg!(debug_assertions) { 8 << 10 } else { 4 << 10 };

/// Why one definition's query waits for another's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Link {
    Signature,
    Obligations,
}

/// Salsa verifies a chain of queries by a recursion that nothing can interrupt, so the room must be there beforehand.
/// It verifies only what has run, and what runs counts its possible links here.
#[derive(Default)]
pub struct Stack {
    by_namespace: DashMap<(Namespace, Link), usize, FxBuildHasher>,
    links: AtomicUsize,
}

impl Stack {
    pub(crate) fn set_links(&self, namespace: Namespace, link: Link, count: usize) {
        self.links.fetch_add(count, Ordering::Relaxed);
        self.links.fetch_sub(self.by_namespace.insert((namespace, link), count).unwrap_or(0), Ordering::Relaxed);
    }

    pub fn room(&self) -> Room {
        Room(BYTES_PER_BODY + self.links.load(Ordering::Relaxed) * BYTES_PER_LINK)
    }
}

/// How many bytes of stack any one query may need.
#[derive(Clone, Copy)]
pub struct Room(usize);

impl Room {
    /// Runs `work` on a new stack if this one is too short for it. Pages that are not touched cost nothing.
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        stacker::maybe_grow(self.0, self.0 + self.0 / 2, work)
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    fn descend(levels: usize) -> usize {
        let frame = black_box([1u8; 4096]);
        if levels == 0 { 0 } else { descend(levels - 1) + usize::from(black_box(&frame)[0]) }
    }

    #[test]
    fn work_can_go_deeper_than_its_thread() {
        let work = || super::Stack::default().room().run(|| descend(1000));
        let thread = std::thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap();
        assert_eq!(thread.join().unwrap(), 1000);
    }
}
