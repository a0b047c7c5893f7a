//! `chiba explain`.

mod html;
mod selection;

use std::path::PathBuf;

use clap::Args;

use crate::args::Input;
use crate::commands::OneShot;
use crate::project::Settings;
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
        let mut verdict = driver.compile(chiba_pipeline::Goal::Check);
        let written =
            request.html.as_deref().map(|path| html::write(path, driver, request.def.as_deref(), &command.reporter));
        verdict.diagnostics.extend(written.and_then(Result::err).map(|problem| *problem));
        verdict
    })
}
