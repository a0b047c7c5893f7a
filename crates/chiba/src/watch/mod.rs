//! `chiba watch`: builds again as soon as a save is complete.
//!
//! Builds run on their own thread, so that a signal ends the command at once, however long a build takes.

mod changes;
mod inbox;
mod pace;
mod places;
mod stage;

use std::convert::Infallible;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use chiba_pipeline::bug::catch;

use crate::args::{Target, Task};
use crate::driver::{Delivery, Driver};
use crate::problem::{self, Problem};
use crate::project::{Change, Settings};
use crate::report::{Reporter, Verdict};
use crate::stack::DEEP_STACK_BYTES;
use crate::status::Status;
use crate::{Process, bug, interrupt};
use inbox::Closed;
pub use inbox::Inbox;
use pace::Pace;
pub use places::Places;
use stage::Stage;

/// Saving takes time in step with the program, so it waits for a pause in the edits.
const IDLE_BEFORE_SAVING: Duration = Duration::from_secs(1);
/// How long a watch that is told to end waits for its build to stop.
const PATIENCE_AT_END: Duration = Duration::from_secs(1);

pub fn watch(task: Task, settings: Settings, reporter: Arc<Reporter>) -> Status {
    let started = Instant::now();
    let (end, ended) = mpsc::channel();
    let _listening = interrupt::listen(end.clone());
    let (stage, inbox, saving) = Default::default();
    let builder = Arc::new(Builder { task, reporter, stage, inbox, saving });
    let (alive, gone) = mpsc::channel::<Infallible>();
    let spawned = thread::Builder::new().name("watch".to_owned()).stack_size(DEEP_STACK_BYTES).spawn({
        let builder = builder.clone();
        move || {
            let _alive = alive;
            _ = end.send(bug::guard(|| builder.run(settings)));
        }
    });
    if let Err(cause) = spawned {
        return builder.reporter.finish(&Verdict::new(vec![*problem::no_thread(cause)]), None, started);
    }
    let status = ended.recv().unwrap_or(Status::Bug);
    builder.stage.close();
    builder.inbox.close();
    chiba_plugin_process::kill_all();
    if gone.recv_timeout(PATIENCE_AT_END) == Err(RecvTimeoutError::Timeout) {
        // A save that has begun is seen through, unless a second signal ends the process.
        drop(builder.saving.lock());
    }
    builder.reporter.erase_interrupt();
    status
}

struct Builder {
    task: Task,
    reporter: Arc<Reporter>,
    stage: Arc<Stage>,
    inbox: Arc<Inbox>,
    /// Held while the cache is written.
    saving: Mutex<()>,
}

impl Builder {
    fn run(&self, settings: Settings) -> Status {
        let started = Instant::now();
        match self.open(settings) {
            Ok((mut driver, places)) => {
                self.outlast_bugs(&mut driver, places, started);
                self.save(&mut driver);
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
        Ok((Driver::open(self.task.path(), settings, self.reporter.clone())?, Places::new(self.inbox.clone())?))
    }

    /// After a bug, the next change starts everything afresh.
    fn outlast_bugs(&self, driver: &mut Driver, mut places: Places, mut started: Instant) {
        let mut ending = catch(|| self.repeat(driver, &mut places, &mut started));
        while let Err(bug) = ending {
            driver.give_up(&bug, started);
            ending = catch(|| {
                started = self.await_change(driver, &mut places)?;
                self.repeat(driver, &mut places, &mut started)
            });
        }
    }

    /// Goes on until it is told to stop, or nobody reads its output. `started` follows the build in hand.
    fn repeat(&self, driver: &mut Driver, places: &mut Places, started: &mut Instant) -> Result<Infallible, Closed> {
        places.reload(driver);
        let mut pace = Pace::default();
        while !self.reporter.is_unheard() {
            let cancellation = driver.cancellation.clone();
            let verdict = self.inbox.during(cancellation, pace.grace(), || driver.try_compile(self.task.goal()))?;
            self.inbox.peek(|changes| pace.record(changes));
            let was_cancelled = verdict.is_err();
            if let Ok(mut verdict) = verdict {
                verdict.diagnostics.extend(places.warning.clone().into_iter().chain(pace.warning()));
                self.conclude(driver, verdict, *started);
            }
            thread::sleep(pace.pause());
            *started = Instant::now();
            if self.inbox.take(Some(Duration::ZERO))?.apply(driver, places) == Change::Same && !was_cancelled {
                *started = self.await_change(driver, places)?;
            }
        }
        Err(Closed)
    }

    fn conclude(&self, driver: &mut Driver, mut verdict: Verdict, started: Instant) {
        let Some(executable) = self.stage.while_open(|| driver.deliver(&self.task, Delivery::Repeated, &mut verdict))
        else {
            return;
        };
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
    fn await_change(&self, driver: &mut Driver, places: &mut Places) -> Result<Instant, Closed> {
        let mut saving_time = Some(Instant::now() + IDLE_BEFORE_SAVING);
        while !self.reporter.is_unheard() {
            let changes = self.inbox.take(saving_time.map(|time| time.saturating_duration_since(Instant::now())))?;
            let noticed = Instant::now();
            if changes.is_empty() {
                self.save(driver);
                saving_time = None;
            } else if changes.apply(driver, places) == Change::Changed {
                return Ok(noticed);
            }
        }
        Err(Closed)
    }

    fn save(&self, driver: &mut Driver) {
        let _saving = self.saving.lock();
        driver.save();
        self.reporter.flush_trace();
    }
}
