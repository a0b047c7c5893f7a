//! Development tasks, run as `cargo xtask TASK`.

mod bench;
mod cargo;
mod dist;
#[path = "../../benches/workload.rs"]
mod workload;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Development tasks
#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Time builds and edits, print the figures and plot them
    Bench(bench::Options),
    /// Pack a release build, with its docs and the crates that plugins need, into an archive
    Dist(dist::Options),
    /// Write a large synthetic package, for measuring builds
    Generate {
        /// How many modules, each of about a hundred functions
        modules: usize,
        /// The package's folder, which must be new or empty
        dir: PathBuf,
    },
}

fn main() -> ExitCode {
    let done = match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::Dist(options) => dist::run(&options),
        Task::Generate { modules, dir } => generate(modules, &dir)
            .map(|lines| println!("wrote {lines} lines to {}", dir.display()))
            .map_err(|cause| format!("cannot write to {}: {cause}", dir.display()).into()),
    };
    done.inspect_err(|cause| eprintln!("error: {cause}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Gives the number of lines written.
fn generate(modules: usize, dir: &Path) -> io::Result<usize> {
    if fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(io::ErrorKind::DirectoryNotEmpty.into());
    }
    fs::create_dir_all(dir.join("src"))?;
    let files = workload::package(modules);
    files.iter().try_for_each(|(path, text)| fs::write(dir.join(path), text))?;
    Ok(files.iter().map(|(_, text)| text.lines().count()).sum())
}
