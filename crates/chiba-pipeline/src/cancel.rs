//! Stopping a build from another thread.

use std::panic::{AssertUnwindSafe, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The build stopped early. What it had done is kept for the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cancelled;

#[derive(Debug, Clone, Default)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    /// Stops the running build, or else the next.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn reset(&self) {
        self.0.store(false, Ordering::Relaxed);
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Call it outside queries, where the driver's state is whole.
    pub(crate) fn unwind_if_cancelled(&self) {
        if self.is_cancelled() {
            resume_unwind(Box::new(salsa::Cancelled::Local));
        }
    }

    pub(crate) fn catch<R>(&self, work: impl FnOnce() -> R) -> Result<R, Cancelled> {
        salsa::Cancelled::catch(AssertUnwindSafe(work)).map_err(|cause| {
            // A worker that waited for one that panicked unwinds in the same way.
            if !self.is_cancelled() {
                panic!("a query was abandoned: {cause}");
            }
            self.reset();
            Cancelled
        })
    }
}
