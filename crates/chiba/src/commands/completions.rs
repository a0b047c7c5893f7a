//! `chiba completions`.

use clap::builder::PossibleValuesParser;
use clap::{Command, CommandFactory};
use clap_complete::Shell;

use crate::args::{Cli, Target};
use crate::report::Reporter;
use crate::status::Status;

const NAME: &str = "chiba";

pub fn print(shell: Shell, reporter: &Reporter) -> Status {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut offered(), NAME, &mut script);
    reporter.emit(&String::from_utf8_lossy(&script));
    reporter.unless_output_failed(Status::Success)
}

/// The generators would offer hidden commands, and cannot see the values of `--target`.
fn offered() -> Command {
    let whole = Cli::command();
    let shown = whole.get_subcommands().filter(|command| !command.is_hide_set());
    let command = Command::new(NAME).version(env!("CARGO_PKG_VERSION")).args(whole.get_arguments()).subcommands(shown);
    command.mut_arg("target", |arg| arg.value_parser(PossibleValuesParser::new(Target::ALL.map(Target::name))))
}
