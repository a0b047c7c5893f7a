//! Carries out a parsed command line.

mod clean;
mod completions;
mod emit;
mod ir_input;
mod new;
mod plugin;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use chiba_pipeline::bug;

pub use self::emit::Emit;
pub use self::plugin::Replay;
use crate::args::{Cli, Command, Target, Task};
use crate::catalog::Catalog;
use crate::driver::{Delivery, Driver};
use crate::output::Executable;
use crate::problem::{self, Problem};
use crate::project::{Purpose, Settings, Unwatched};
use crate::report::{Reporter, Summary, Verdict};
use crate::stack::on_deep_stack;
use crate::status::Status;
use crate::{Process, editor, engine, explain, program, snapshot, watch};

pub fn execute(Cli { command, options }: Cli, catalog: &Catalog, process: Process) -> Status {
    let started = Instant::now();
    let summary = match command {
        Command::Watch(_) => Summary::Rebuild,
        Command::Once(Task::Check { .. } | Task::Build { .. }) | Command::Snapshot(_) => Summary::Always,
        Command::Once(Task::Run { .. })
        | Command::Emit(_)
        | Command::Explain(_)
        | Command::RunModule { .. }
        | Command::New { .. }
        | Command::Clean(_)
        | Command::Completions { .. }
        | Command::Lsp { .. }
        | Command::Plugin(_) => Summary::OfDiagnostics,
    };
    let mut reporter = Reporter::new(&options, summary);
    if let Err(problem) = reporter.open_trace(started) {
        return reporter.finish(&Verdict::new(vec![*problem]), None, started);
    }
    let reporter = Arc::new(reporter);
    let settings = Settings { options, catalog: catalog.clone(), process, purpose: Purpose::Building, verdicts: None };
    let ran = on_deep_stack(|| {
        let status = bug::catch(|| dispatch(command, settings, reporter.clone(), started));
        status.unwrap_or_else(|bug| reporter.finish_with_bug(&bug, started))
    });
    ran.unwrap_or_else(|problem| reporter.complain(&problem))
}

fn dispatch(command: Command, settings: Settings, reporter: Arc<Reporter>, started: Instant) -> Status {
    match command {
        Command::New { name } => new::create(&name, &reporter),
        Command::Clean(input) => clean::clean(input.path.as_deref(), &reporter),
        Command::Completions { shell } => completions::print(shell, &reporter),
        Command::Plugin(command) => plugin::execute(command, settings, &reporter),
        Command::Lsp { stdio: _ } => editor::serve(settings, &reporter),
        Command::RunModule { module, args } => {
            let ran = engine::read(&module).and_then(|module| engine::run(&module, &args));
            ran.unwrap_or_else(|problem| reporter.complain(&problem))
        }
        Command::Watch(request) => watch::watch(request.into_task(), settings, reporter),
        Command::Once(task) => OneShot { reporter, started }.perform(&task, settings),
        Command::Emit(request) => emit::execute(&request, settings, &OneShot { reporter, started }),
        Command::Explain(request) => explain::execute(&request, settings, &OneShot { reporter, started }),
        Command::Snapshot(request) => snapshot::execute(&request, settings, &OneShot { reporter, started }),
    }
}

/// A command that builds once.
pub struct OneShot {
    pub reporter: Arc<Reporter>,
    pub started: Instant,
}

impl OneShot {
    fn perform(&self, task: &Task, settings: Settings) -> Status {
        let (mut executable, target) = (None, settings.options.target);
        let status = self.build(task.path(), settings, |driver| {
            let mut verdict = driver.compile(task.goal());
            executable = driver.deliver(task, Delivery::Once, &mut verdict);
            verdict
        });
        match (task, executable) {
            (Task::Run { args, .. }, Some(executable)) => {
                run_to_end(executable, target, args).unwrap_or_else(|problem| self.reporter.complain(&problem))
            }
            _ => status,
        }
    }

    pub fn build(&self, path: Option<&Path>, settings: Settings, work: impl FnOnce(&mut Driver) -> Verdict) -> Status {
        let mut driver = match Driver::open(path, settings, self.reporter.clone()) {
            Ok(driver) => driver,
            Err(problem) => return self.reporter.finish(&Verdict::new(vec![*problem]), None, self.started),
        };
        let built = bug::catch(|| {
            driver.reload(&mut Unwatched);
            let verdict = work(&mut driver);
            driver.save();
            verdict
        });
        let status = match built {
            Ok(verdict) => self.reporter.finish(&verdict, Some(&driver.project), self.started),
            Err(bug) => driver.give_up(&bug, self.started),
        };
        driver.close();
        status
    }
}

fn run_to_end(executable: Executable, target: Target, args: &[OsString]) -> Result<Status, Problem> {
    if target == Target::Wasm {
        let (module, name) = (engine::read(executable.path())?, executable.path().into());
        // A temporary module goes now, so that nothing stays behind however this process ends.
        drop(executable);
        return engine::run(&module, &[&[name], args].concat());
    }
    let status = program::start(executable, target, args)?.wait();
    let status = status.map_err(|cause| problem::error("io", format!("cannot wait for the program: {cause}")))?;
    Ok(Status::Program(program::exit_code(status)))
}
