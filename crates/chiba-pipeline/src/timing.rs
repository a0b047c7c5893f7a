//! Tells an observer that asks for it how long each piece of work took.

use std::sync::Arc;
use std::time::Instant;

use chiba_plugin::Hook;

use crate::report::{Observer, Phase, Scc, StepKind};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Work {
    Reading,
    Restoring,
    Phase(Phase),
    Linking,
    Saving,
    /// Any step but a plugin's.
    Step(Scc, StepKind),
    /// One call of a plugin, with all the units that it was given.
    Call {
        plugin: Arc<str>,
        hook: Hook,
        sccs: Vec<Scc>,
    },
}

/// Lasts until it is dropped, so also ends with a build that is cancelled.
#[must_use]
pub struct Span<'a>(Option<(&'a dyn Observer, Work, Instant)>);

impl<'a> Span<'a> {
    /// `work` is not called unless the observer keeps time.
    pub fn begin(observer: &'a dyn Observer, work: impl FnOnce() -> Work) -> Self {
        Self(observer.clock().map(|began| (observer, work(), began)))
    }
}

impl Drop for Span<'_> {
    fn drop(&mut self) {
        if let Some((observer, work, began)) = self.0.take() {
            observer.timed(work, began);
        }
    }
}
