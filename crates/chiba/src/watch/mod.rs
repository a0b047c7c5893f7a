//! `chiba watch`: builds again as soon as a save is complete.
//!
//! Builds run on their own thread, so that a signal ends the command at once, however long a build takes.

mod changes;
mod pace;
mod places;
mod stage;

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{panic, thread};

use crate::args::{Target, Task};
use crate::driver::{Cancellation, Driver};
use crate::problem::{self, Problem};
use crate::project::{Change, Settings};
use crate::report::{Reporter, Verdict};
use crate::status::Status;
use crate::{Process, bug, interrupt};
use changes::Changes;
use pace::Pace;
use places::{Interests, Places};
use stage::Stage;

/// Saving takes time in step with the program, so it waits for a pause in the edits.
const IDLE_BEFORE_SAVING: Duration = Duration::from_secs(1);
/// How long a watch that is told to end waits for its build to stop and its cache to be saved.
const PATIENCE_AT_END: Duration = Duration::from_secs(1);

enum Message {
    Files(notify::Result<notify::Event>),
    /// Ends the listening that goes on during a build.
    Built,
    Stop,
}

/// Says that the build is over when it is dropped, so also if the build panics.
struct Building<'a>(&'a Sender<Message>);

impl Drop for Building<'_> {
    fn drop(&mut self) {
        _ = self.0.send(Message::Built);
    }
}

pub fn watch(task: Task, settings: Settings, reporter: Arc<Reporter>) -> Status {
    let started = Instant::now();
    let (end, ended) = mpsc::channel();
    let (sender, messages) = mpsc::channel();
    let stage = Arc::new(Stage::default());
    let _listening = interrupt::listen(end.clone());
    let mut builder =
        Builder { task, reporter: reporter.clone(), stage: stage.clone(), sender: sender.clone(), messages };
    let (alive, gone) = mpsc::channel::<Infallible>();
    let spawned = thread::Builder::new().spawn(move || {
        let _alive = alive;
        _ = end.send(bug::guard(|| builder.run(settings)));
    });
    if let Err(cause) = spawned {
        return reporter.finish(&Verdict::new(vec![*problem::no_thread(cause)]), None, started);
    }
    let status = ended.recv().unwrap_or(Status::Bug);
    stage.close();
    _ = sender.send(Message::Stop);
    chiba_plugin_process::kill_all();
    _ = gone.recv_timeout(PATIENCE_AT_END);
    status
}

struct Builder {
    task: Task,
    reporter: Arc<Reporter>,
    stage: Arc<Stage>,
    sender: Sender<Message>,
    messages: Receiver<Message>,
}

impl Builder {
    fn run(&mut self, settings: Settings) -> Status {
        let started = Instant::now();
        match self.open(settings) {
            Ok((mut driver, places)) => {
                self.repeat(&mut driver, places, started);
                driver.save();
                driver.close();
                Status::Success
            }
            Err(problem) => self.reporter.finish(&Verdict::new(vec![*problem]), None, started),
        }
    }

    fn open(&self, settings: Settings) -> Result<(Driver, Places), Problem> {
        // A module that may have to be killed runs in a copy of this process, which must then be a compiler.
        if let (Task::Run { .. }, Target::Wasm, Process::Shared) =
            (&self.task, settings.options.target, settings.process)
        {
            let message = "`watch run --target wasm` works through `Compiler::main`, but not through `Compiler::run`";
            return Err(problem::error("unsupported", message));
        }
        Ok((Driver::open(self.task.path(), settings, self.reporter.clone())?, Places::new(self.sender.clone())?))
    }

    /// Goes on until it is told to stop, or nobody reads its output.
    fn repeat(&mut self, driver: &mut Driver, mut places: Places, mut started: Instant) -> Option<Infallible> {
        places.reload(driver);
        let mut pace = Pace::default();
        while !self.reporter.is_stdout_closed() {
            let (verdict, changes) = self.compile(driver, &places.interests, pace.grace())?;
            pace.record(&changes);
            let was_cancelled = verdict.is_none();
            if let Some(mut verdict) = verdict {
                verdict.diagnostics.extend(places.warning.clone().into_iter().chain(pace.warning()));
                self.conclude(driver, verdict, started);
            }
            thread::sleep(pace.pause());
            started = Instant::now();
            if self.catch_up(changes, None, driver, &mut places)? == Change::Same && !was_cancelled {
                started = self.await_change(driver, &mut places)?;
            }
        }
        None
    }

    /// Gives the verdict, unless a change cancelled the build, and all that changed meanwhile.
    fn compile(
        &mut self,
        driver: &mut Driver,
        interests: &Interests,
        grace: Duration,
    ) -> Option<(Option<Verdict>, Changes)> {
        let (cancellation, messages) = (driver.cancellation.clone(), &mut self.messages);
        cancellation.withdraw();
        thread::scope(|scope| {
            let listener =
                thread::Builder::new().spawn_scoped(scope, move || listen(messages, interests, &cancellation, grace));
            let building = listener.is_ok().then(|| Building(&self.sender));
            let verdict = driver.try_compile(self.task.goal()).ok();
            drop(building);
            // Without a listener, the events wait their turn.
            let changes = listener.map_or(Ok(Some(Changes::default())), |listener| listener.join());
            Some((verdict, changes.unwrap_or_else(|payload| panic::resume_unwind(payload))?))
        })
    }

    fn conclude(&self, driver: &mut Driver, mut verdict: Verdict, started: Instant) {
        let Some(executable) = self.stage.while_open(|| driver.deliver(&self.task, &mut verdict)) else { return };
        // The old program's output ends before this build's report, and the new one's begins after it.
        if executable.is_some() {
            self.stage.stop_program();
        }
        self.reporter.finish(&verdict, Some(&driver.project), started);
        if let (Task::Run { args, .. }, Some(executable)) = (&self.task, executable) {
            self.stage.start_program(executable, driver.settings.options.target, args, &self.reporter);
        }
    }

    /// Brings the driver up to date with the next change that calls for a build, and says when that was noticed.
    fn await_change(&self, driver: &mut Driver, places: &mut Places) -> Option<Instant> {
        let mut saving_time = Some(Instant::now() + IDLE_BEFORE_SAVING);
        while !self.reporter.is_stdout_closed() {
            let wait = saving_time.map_or(Duration::MAX, |time| time.saturating_duration_since(Instant::now()));
            let first = match self.messages.recv_timeout(wait) {
                Err(RecvTimeoutError::Timeout) => {
                    driver.save();
                    saving_time = None;
                    continue;
                }
                first => first.ok()?,
            };
            let noticed = Instant::now();
            if self.catch_up(Changes::default(), Some(first), driver, places)? == Change::Changed {
                return Some(noticed);
            }
        }
        None
    }

    /// Applies `changes`, with `first` and all the messages that have arrived.
    fn catch_up(
        &self,
        mut changes: Changes,
        first: Option<Message>,
        driver: &mut Driver,
        places: &mut Places,
    ) -> Option<Change> {
        for message in first.into_iter().chain(self.messages.try_iter()) {
            let Message::Files(event) = message else { return None };
            changes.note(event, &places.interests);
        }
        Some(changes.apply(driver, places))
    }
}

/// Gathers the changes during a build, and cancels it for a relevant one once it has run for `grace`.
fn listen(
    messages: &Receiver<Message>,
    interests: &Interests,
    cancellation: &Cancellation,
    grace: Duration,
) -> Option<Changes> {
    let (began, mut changes, mut has_cancelled) = (Instant::now(), Changes::default(), false);
    loop {
        let is_due = changes.are_relevant() && !has_cancelled;
        let wait = if is_due { grace.saturating_sub(began.elapsed()) } else { Duration::MAX };
        match if wait.is_zero() { Err(RecvTimeoutError::Timeout) } else { messages.recv_timeout(wait) } {
            Ok(Message::Files(event)) => changes.note(event, interests),
            Ok(Message::Built) => return Some(changes),
            Err(RecvTimeoutError::Timeout) => {
                cancellation.request();
                has_cancelled = true;
            }
            Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => {
                cancellation.request();
                return None;
            }
        }
    }
}
