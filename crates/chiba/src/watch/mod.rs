//! `chiba watch`: builds again as soon as a save is complete.
//!
//! Builds run on their own thread, so that a signal ends the command at once, however long a build takes.

mod changes;
mod interrupt;
mod places;
mod stage;

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Instant;

use crate::args::Task;
use crate::bug;
use crate::driver::Driver;
use crate::problem::{self, Problem};
use crate::project::{Change, Settings};
use crate::report::{Reporter, Verdict};
use crate::status::Status;
use changes::Changes;
use places::Places;
use stage::Stage;

enum Message {
    Files(notify::Result<notify::Event>),
    Stop,
}

pub fn watch(task: Task, settings: Settings, reporter: Arc<Reporter>) -> Status {
    let started = Instant::now();
    let (end, ended) = mpsc::channel();
    let (sender, messages) = mpsc::channel();
    let stage = Arc::new(Stage::default());
    let _listening = interrupt::listen(end.clone());
    let builder = Builder { task, reporter: reporter.clone(), stage: stage.clone(), messages };
    let events = sender.clone();
    let spawned = thread::Builder::new().spawn(move || _ = end.send(bug::guard(|| builder.run(settings, events))));
    if let Err(cause) = spawned {
        let problem = problem::error("io", format!("cannot start a thread: {cause}"));
        return reporter.finish(&Verdict::new(vec![*problem]), None, started);
    }
    let status = ended.recv().unwrap_or(Status::Bug);
    stage.close();
    _ = sender.send(Message::Stop);
    status
}

struct Builder {
    task: Task,
    reporter: Arc<Reporter>,
    stage: Arc<Stage>,
    messages: Receiver<Message>,
}

impl Builder {
    fn run(&self, settings: Settings, events: Sender<Message>) -> Status {
        let mut started = Instant::now();
        let (mut driver, mut places) = match self.open(settings, events) {
            Ok(opened) => opened,
            Err(problem) => return self.reporter.finish(&Verdict::new(vec![*problem]), None, started),
        };
        places.reload(&mut driver);
        loop {
            self.build(&mut driver, &places, started);
            match self.await_change(&mut driver, &mut places) {
                Some(noticed) => started = noticed,
                None => return Status::Success,
            }
        }
    }

    fn open(&self, settings: Settings, events: Sender<Message>) -> Result<(Driver, Places), Problem> {
        Ok((Driver::open(self.task.path(), settings, self.reporter.clone())?, Places::new(events)?))
    }

    fn build(&self, driver: &mut Driver, places: &Places, started: Instant) {
        let mut verdict = driver.compile(self.task.goal());
        verdict.diagnostics.extend(places.warning.clone());
        let Some(executable) = self.stage.while_open(|| driver.deliver(&self.task, &mut verdict)) else { return };
        // The old program's output ends before this build's report, and the new one's begins after it.
        if executable.is_some() {
            self.stage.stop_program();
        }
        self.reporter.finish(&verdict, Some(&driver.project), started);
        if let (Task::Run { args, .. }, Some(executable)) = (&self.task, executable) {
            self.stage.start_program(executable, args, &self.reporter);
        }
    }

    /// Brings the driver up to date with the next change that calls for a build, and says when that was noticed.
    fn await_change(&self, driver: &mut Driver, places: &mut Places) -> Option<Instant> {
        while !self.reporter.is_stdout_closed() {
            let first = self.messages.recv().ok()?;
            let noticed = Instant::now();
            let mut changes = Changes::default();
            for message in std::iter::once(first).chain(self.messages.try_iter()) {
                let Message::Files(event) = message else { return None };
                changes.note(event, driver, places);
            }
            if changes.apply(driver, places) == Change::Changed {
                return Some(noticed);
            }
        }
        None
    }
}
