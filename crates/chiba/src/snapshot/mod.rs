//! `chiba snapshot`.

pub mod text;

use clap::Args;

use crate::args::Input;
use crate::commands::OneShot;
use crate::project::Settings;
use crate::status::Status;

#[derive(Debug, Args)]
pub struct Snapshot {
    #[command(flatten)]
    input: Input,
    /// Rewrite the snapshots, and delete those that no longer apply
    #[arg(long)]
    update: bool,
}

pub fn execute(request: &Snapshot, settings: Settings, command: &OneShot) -> Status {
    command.build(request.input.path.as_deref(), settings, |driver| driver.compile(chiba_pipeline::Goal::Check))
}
