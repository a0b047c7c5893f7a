//! Where the thread that hears file events meets the one that builds.
//!
//! Events are sorted as they come, so the builder wakes only for one that matters, and a build needs no listener.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{mem, thread};

use chiba_lsp::Bell;
use chiba_pipeline::bug;
use notify::EventKind;
use notify::event::{AccessKind, AccessMode, CreateKind};

use super::changes::{Changes, is_only_name_of_file};
use super::places::Interests;
use crate::driver::Cancellation;

type Event = notify::Result<notify::Event>;

const PATIENCE_FOR_CLOSING: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Inbox {
    state: Mutex<State>,
    news: Condvar,
    /// For a reader that waits elsewhere.
    bell: Option<Bell>,
}

#[derive(Default)]
struct State {
    /// `None` while the project is being read, when events are held instead.
    interests: Option<Interests>,
    held: Vec<Event>,
    changes: Changes,
    /// The new files of which nothing more has been heard, while a thread waits for that.
    unclosed: Option<BTreeSet<PathBuf>>,
    build: Option<Build>,
    is_closed: bool,
}

struct Build {
    cancellation: Cancellation,
    /// When a change may cancel it at the earliest.
    end_of_grace: Instant,
    is_disturbed: bool,
}

/// The watch is to end.
pub struct Closed;

impl Inbox {
    pub fn ringing(bell: Bell) -> Self {
        Self { bell: Some(bell), ..Self::default() }
    }

    pub fn post(self: &Arc<Self>, event: Event) {
        let mut guard = self.state();
        let state = &mut *guard;
        event.iter().for_each(|event| self.await_closing(event, state));
        let Some(interests) = &state.interests else { return state.held.push(event) };
        let was_empty = state.changes.is_empty();
        state.changes.note(event, interests);
        if state.build.is_some() {
            self.disturb(state);
        } else if was_empty && !state.changes.is_empty() {
            drop(guard);
            self.news.notify_one();
            self.bell.iter().for_each(|ring| ring());
        }
    }

    /// A new file is read when it is closed, but one that was linked into place never is.
    fn await_closing(self: &Arc<Self>, event: &notify::Event, state: &mut State) {
        match (event.kind, &mut state.unclosed) {
            (EventKind::Create(CreateKind::File), Some(unclosed)) => unclosed.extend(event.paths.iter().cloned()),
            (EventKind::Create(CreateKind::File), None) => {
                let inbox = self.clone();
                let timer = thread::Builder::new().spawn(move || {
                    thread::sleep(PATIENCE_FOR_CLOSING);
                    let unclosed = inbox.state().unclosed.take();
                    for path in unclosed.into_iter().flatten().filter(|path| is_only_name_of_file(path)) {
                        inbox.post(Ok(notify::Event::new(EventKind::Any).add_path(path)));
                    }
                });
                state.unclosed = timer.ok().map(|_| event.paths.iter().cloned().collect());
            }
            (EventKind::Access(AccessKind::Close(AccessMode::Write)), Some(unclosed)) => {
                event.paths.iter().for_each(|path| _ = unclosed.remove(path));
            }
            _ => {}
        }
    }

    /// Ends the holding of events.
    pub fn sort_by(&self, interests: Interests) {
        let state = &mut *self.state();
        mem::take(&mut state.held).into_iter().for_each(|event| state.changes.note(event, &interests));
        state.interests = Some(interests);
        self.bell.iter().filter(|_| !state.changes.is_empty()).for_each(|ring| ring());
    }

    /// Gives the changes so far, once there are any or `patience` is over. If they call for a reload, later events are
    /// held, since it may give their paths another meaning.
    pub fn take(&self, patience: Option<Duration>) -> Result<Changes, Closed> {
        let is_quiet = |state: &mut State| state.changes.is_empty() && !state.is_closed;
        let mut state = match patience {
            Some(Duration::ZERO) => self.state(),
            Some(time) => {
                self.news.wait_timeout_while(self.state(), time, is_quiet).unwrap_or_else(PoisonError::into_inner).0
            }
            None => self.news.wait_while(self.state(), is_quiet).unwrap_or_else(PoisonError::into_inner),
        };
        if state.changes.call_for_reload() {
            state.interests = None;
        }
        if state.is_closed { Err(Closed) } else { Ok(mem::take(&mut state.changes)) }
    }

    pub fn peek<T>(&self, look: impl FnOnce(&Changes) -> T) -> T {
        look(&self.state().changes)
    }

    /// Runs `build`, which a relevant change cancels once it has run for `grace`.
    pub fn during<T>(
        self: &Arc<Self>,
        cancellation: Cancellation,
        grace: Duration,
        build: impl FnOnce() -> T,
    ) -> Result<T, Closed> {
        cancellation.withdraw();
        let mut state = self.state();
        if state.is_closed {
            return Err(Closed);
        }
        state.build = Some(Build { cancellation, end_of_grace: Instant::now() + grace, is_disturbed: false });
        self.disturb(&mut state);
        drop(state);
        let result = bug::catch(build);
        self.state().build = None;
        let result = result.unwrap_or_else(|bug| bug.resume());
        if self.state().is_closed { Err(Closed) } else { Ok(result) }
    }

    pub fn close(&self) {
        let mut state = self.state();
        state.is_closed = true;
        state.build.iter().for_each(|build| build.cancellation.request());
        self.news.notify_one();
    }

    /// Cancels the build, now or when its grace is over, if it is out of date.
    fn disturb(self: &Arc<Self>, state: &mut State) {
        let Some(build) = state.build.as_mut().filter(|it| !it.is_disturbed && state.changes.are_relevant()) else {
            return;
        };
        build.is_disturbed = true;
        let deadline = build.end_of_grace;
        let Some(wait) = deadline.checked_duration_since(Instant::now()) else { return build.cancellation.request() };
        let inbox = self.clone();
        // Without this thread the build runs to its end, and nothing worse.
        _ = thread::Builder::new().spawn(move || {
            thread::sleep(wait);
            if let Some(build) = inbox.state().build.as_ref().filter(|build| build.end_of_grace == deadline) {
                build.cancellation.request();
            }
        });
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
