//! `chiba explain`.

mod dot;
mod html;
mod names;
mod selection;
mod table;

use std::path::PathBuf;

use chiba_pipeline::{Diagnostic, Goal, Layer};
use clap::Args;

use self::table::Rewrites;
use crate::args::Input;
use crate::commands::OneShot;
use crate::driver::Driver;
use crate::problem::Problem;
use crate::project::Settings;
use crate::report::Reporter;
use crate::status::Status;

#[derive(Debug, Args)]
pub struct Explain {
    #[command(flatten)]
    input: Input,
    /// Only the SCCs of this definition, such as a.b.f
    #[arg(long, value_name = "DEFINITION")]
    def: Option<String>,
    /// Show what each rewrite changed
    #[arg(long)]
    diff: bool,
    /// Print the graph of SCCs for Graphviz
    #[arg(long, conflicts_with_all = ["diff", "html"])]
    dot: bool,
    /// Write one page with the graph, and each SCC's source, IR and artifacts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn execute(request: &Explain, mut settings: Settings, command: &OneShot) -> Status {
    if request.html.is_some() {
        // Only a step that runs has a time.
        settings.options.no_cache = true;
        command.reporter.start_stopwatch();
    }
    command.build(request.input.path.as_deref(), settings, |driver| {
        let mut verdict = driver.compile(Goal::Check);
        match refusal(request, driver) {
            // An error in the program is the likelier reason why a definition has no code.
            Some(problem) => _ = verdict.attempt(|| Err::<(), _>(problem)),
            None => {
                let shown = show(request, driver, &verdict.diagnostics, &command.reporter);
                verdict.diagnostics.extend(shown.err().map(|it| *it));
            }
        }
        verdict
    })
}

/// Says why no root has the definition that was asked for.
fn refusal(request: &Explain, driver: &mut Driver) -> Option<Problem> {
    let definition = request.def.as_deref()?;
    let mut refusal = None;
    for (_, session) in driver.sessions() {
        if session.journeys(|journeys| !selection::select(journeys, Some(definition)).is_empty()) {
            return None;
        }
        refusal = refusal.or_else(|| session.emit(Layer::Cir, Some(definition), None).err());
    }
    refusal
}

/// A failed build is shown too, as far as it got.
fn show(
    request: &Explain,
    driver: &mut Driver,
    diagnostics: &[Diagnostic],
    reporter: &Reporter,
) -> Result<(), Problem> {
    let definition = request.def.as_deref();
    match &request.html {
        _ if driver.sessions().next().is_none() => {}
        Some(path) => return html::write(path, driver, definition, diagnostics, reporter),
        None if request.dot => reporter.emit(&dot::graph(driver, definition)),
        None => {
            let rewrites = if request.diff { Rewrites::WithDiffs } else { Rewrites::Named };
            table::print(driver, definition, rewrites, reporter);
        }
    }
    Ok(())
}
