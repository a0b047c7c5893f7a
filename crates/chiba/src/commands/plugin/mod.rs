//! `chiba plugin`.

mod answer;
mod list;
mod new;
mod replay;
mod replay_text;

use std::path::Path;
use std::sync::Arc;

use chiba_pipeline::Diagnostic;

pub use self::replay::Replay;
use crate::args::PluginCommand;
use crate::driver::Driver;
use crate::project::{Settings, Unwatched};
use crate::report::Reporter;
use crate::status::Status;

pub fn execute(command: PluginCommand, settings: Settings, reporter: &Arc<Reporter>) -> Status {
    let status = match command {
        PluginCommand::List(input) => {
            with_manifests(input.path.as_deref(), settings, reporter, |driver| list::print(driver, reporter))
        }
        PluginCommand::New(request) => {
            new::create(&request, reporter).map_or_else(|it| reporter.complain(&it), |()| Status::Success)
        }
        PluginCommand::Replay(request) => {
            replay::replay(&request, settings, reporter).unwrap_or_else(|problem| reporter.complain(&problem))
        }
    };
    reporter.unless_output_failed(status)
}

/// Reads a project's manifests and plugins, but none of its sources.
fn with_manifests(
    path: Option<&Path>,
    settings: Settings,
    reporter: &Arc<Reporter>,
    work: impl FnOnce(&Driver) -> Result<Status, Vec<Diagnostic>>,
) -> Status {
    let mut driver = match Driver::open(path, settings, reporter.clone()) {
        Ok(driver) => driver,
        Err(problem) => return reporter.complain(&problem),
    };
    driver.load_graph(&mut Unwatched);
    work(&driver).unwrap_or_else(|errors| {
        reporter.diagnostics(&errors, Some(&driver.project));
        Status::WrongInput
    })
}
