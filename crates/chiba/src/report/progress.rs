//! A progress bar that appears only once a build has turned out to be long.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use chiba_pipeline::Phase;
use indicatif::ProgressStyle;

const PATIENCE: Duration = Duration::from_millis(300);
const FRAME: Duration = Duration::from_millis(80);

/// Workers only count here; drawing has its own thread.
#[derive(Default)]
pub struct Progress {
    /// The current phase, with the size of all its waves so far.
    phase: Mutex<Option<(Phase, u64)>>,
    done: AtomicU64,
}

impl Progress {
    pub fn begin(&self, phase: Phase, count: usize) {
        match &mut *self.phase() {
            Some((current, total)) if *current == phase => *total += count as u64,
            other => {
                self.done.store(0, Relaxed);
                *other = Some((phase, count as u64));
            }
        }
    }

    pub fn advance(&self) {
        self.done.fetch_add(1, Relaxed);
    }

    fn phase(&self) -> MutexGuard<'_, Option<(Phase, u64)>> {
        self.phase.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Clears itself from the terminal on drop.
pub struct ProgressBar {
    stop: Sender<()>,
    painter: Option<JoinHandle<()>>,
}

impl ProgressBar {
    pub fn start(progress: Arc<Progress>) -> Option<Self> {
        *progress.phase() = None;
        let (stop, stopped) = mpsc::channel();
        let painter = thread::Builder::new().spawn(move || paint(&progress, &stopped)).ok()?;
        Some(Self { stop, painter: Some(painter) })
    }
}

impl Drop for ProgressBar {
    fn drop(&mut self) {
        _ = self.stop.send(());
        _ = self.painter.take().map(JoinHandle::join);
    }
}

fn paint(progress: &Progress, stopped: &Receiver<()>) {
    let outlasts = |time| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
    if !outlasts(PATIENCE) {
        return;
    }
    let style = ProgressStyle::with_template("{prefix:>10} [{bar:30}] {pos}/{len}").expect("the template is valid");
    let bar = indicatif::ProgressBar::new(0).with_style(style.progress_chars("=> "));
    while outlasts(FRAME) {
        let Some((phase, total)) = *progress.phase() else { continue };
        bar.set_prefix(match phase {
            Phase::Parsing => "Parsing",
            Phase::Checking => "Checking",
            Phase::Lowering => "Lowering",
            Phase::Generating => "Generating",
        });
        bar.set_length(total);
        bar.set_position(progress.done.load(Relaxed).min(total));
    }
    bar.finish_and_clear();
}
