//! A progress bar that appears only once a build has turned out to be long.
//!
//! Whichever worker finds a frame due draws it, so a short build starts no thread and makes no system call.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use chiba_pipeline::Phase;

use super::phase_name;
use super::terminal::{clear_line, redraw_line};

const PATIENCE_MS: u64 = 300;
const FRAME_MS: u64 = 80;
const BAR_WIDTH: usize = 30;
const NEVER: u64 = u64::MAX;

pub struct Progress {
    origin: Instant,
    /// In milliseconds from `origin`.
    next_frame: AtomicU64,
    done: AtomicU64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The current phase, with the size of all its waves so far.
    phase: Option<(Phase, u64)>,
    is_drawn: bool,
}

/// Clears the bar from the terminal on drop.
pub struct Showing<'a>(&'a Progress);

impl Progress {
    pub fn new() -> Self {
        Self { origin: Instant::now(), next_frame: NEVER.into(), done: 0.into(), state: Mutex::default() }
    }

    pub fn show(&self) -> Showing<'_> {
        self.next_frame.store(self.now() + PATIENCE_MS, Relaxed);
        Showing(self)
    }

    pub fn begin(&self, phase: Phase, count: usize) {
        match &mut self.state().phase {
            Some((current, total)) if *current == phase => *total += count as u64,
            other => {
                self.done.store(0, Relaxed);
                *other = Some((phase, count as u64));
            }
        }
    }

    pub fn advance(&self) {
        let done = self.done.fetch_add(1, Relaxed) + 1;
        let (due, now) = (self.next_frame.load(Relaxed), self.now());
        if now >= due && self.next_frame.compare_exchange(due, now + FRAME_MS, Relaxed, Relaxed).is_ok() {
            self.state().draw(done);
        }
    }

    fn now(&self) -> u64 {
        self.origin.elapsed().as_millis() as u64
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn draw(&mut self, done: u64) {
        let Some((phase, total)) = self.phase else { return };
        let done = done.min(total);
        let bar = "=".repeat(BAR_WIDTH * done as usize / total.max(1) as usize);
        redraw_line(&format!("{:>10} [{bar:BAR_WIDTH$}] {done}/{total}", phase_name(phase)));
        self.is_drawn = true;
    }
}

impl Drop for Showing<'_> {
    fn drop(&mut self) {
        self.0.next_frame.store(NEVER, Relaxed);
        if std::mem::take(&mut *self.0.state()).is_drawn {
            clear_line();
        }
    }
}
