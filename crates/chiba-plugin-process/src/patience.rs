//! How long a call may still take.

use std::time::{Duration, Instant};

use chiba_plugin::Context;

use crate::fault::Fault;

/// How often a waiting call looks for a cancellation.
const TICK: Duration = Duration::from_millis(10);
/// How long a cancelled call may go on. One that ends by then saves starting another process.
const GRACE: Duration = Duration::from_millis(100);

pub(crate) struct Patience<'a> {
    context: Option<&'a Context<'a>>,
    started: Instant,
    limit: Duration,
    cancelled: Option<Instant>,
}

impl<'a> Patience<'a> {
    pub fn with_limit(limit: Duration) -> Self {
        Self { context: None, started: Instant::now(), limit, cancelled: None }
    }

    pub fn of(context: &'a Context<'a>) -> Self {
        Self { context: Some(context), ..Self::with_limit(context.time_left()) }
    }

    /// How long to wait before asking again.
    pub fn next_wait(&mut self) -> Result<Duration, Fault> {
        if self.cancelled.is_none() && self.context.is_some_and(Context::is_cancelled) {
            self.cancelled = Some(Instant::now());
        }
        let left = self.limit.saturating_sub(self.started.elapsed());
        match self.cancelled {
            Some(cancelled) if left.is_zero() || cancelled.elapsed() >= GRACE => Err(Fault::Cancelled),
            None if left.is_zero() => Err(Fault::TimedOut),
            _ => Ok(left.min(TICK)),
        }
    }

    /// Does the compiler's own work, which does not count against the plugin.
    pub fn excusing<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.limit = self.limit.saturating_add(started.elapsed());
        result
    }
}
