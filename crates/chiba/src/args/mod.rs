//! The grammar of the command line.

mod target;
pub mod variant;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use chiba_manifest::BaseProfile;
use chiba_pipeline::Goal;
use clap::error::ErrorKind;
use clap::{Args, ColorChoice, CommandFactory, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;

pub use self::target::Target;
use crate::commands::{Emit, Replay};
use crate::explain::Explain;
use crate::snapshot::Snapshot;
use crate::status::Status;

pub const RUN_MODULE: &str = "run-module";
/// Each worker reserves a large stack, so a mistyped `-j` must not be taken at its word.
const MOST_JOBS: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// An incremental compiler for the Chiba language
#[derive(Debug, Parser)]
#[command(name = "chiba", version, args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Make a package that runs
    New {
        /// The folder to make, which also names the package
        name: PathBuf,
    },
    #[command(flatten)]
    Once(Task),
    /// Check, build or run again on every change
    Watch(Watch),
    /// Empty the cache, and remove what builds have made
    Clean(Input),
    /// Print one layer of the program
    Emit(Emit),
    /// Show each SCC's way through the plugins
    Explain(Explain),
    /// Compare the lowering with the package's snapshots/ folder
    Snapshot(Snapshot),
    /// List, make or debug plugins
    #[command(subcommand)]
    Plugin(PluginCommand),
    /// Serve an editor on standard input and output, by the Language Server Protocol
    Lsp {
        /// Accepted for the clients that pass it; there is no other transport
        #[arg(long)]
        stdio: bool,
    },
    /// Print a script that completes commands and options in a shell
    Completions { shell: Shell },
    /// Run a WebAssembly module, for `watch run`
    #[command(name = RUN_MODULE, hide = true)]
    RunModule {
        module: PathBuf,
        /// The program's name, and then its arguments
        #[arg(last = true)]
        args: Vec<OsString>,
    },
}

#[derive(Debug, Subcommand)]
pub enum PluginCommand {
    /// Show the plugins that each package goes through
    List(Input),
    /// Make a plugin that works
    New(NewPlugin),
    /// Repeat a call in which a plugin failed, or run a plugin on IR text
    Replay(Replay),
}

#[derive(Debug, Args)]
pub struct NewPlugin {
    /// The folder to make, which also names the plugin
    pub name: PathBuf,
    /// What it is written in
    #[arg(long, default_value = "python")]
    pub lang: Language,
    /// Where it runs
    #[arg(long, default_value = "before-bir")]
    pub hook: HookName,
    /// The folder of the chiba-plugin crate, for Rust [default: the one that came with this compiler]
    #[arg(long, value_name = "PATH")]
    pub chiba_plugin: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Language {
    Python,
    Rust,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum HookName {
    BeforeBir,
    BeforeLir,
}

#[derive(Debug, Args)]
#[command(after_help = "With no command, it builds.")]
pub struct Watch {
    #[command(subcommand)]
    task: Option<Task>,
    #[command(flatten)]
    input: Input,
    /// Report each step that runs, with the change that made it run
    #[arg(long, global = true)]
    why: bool,
}

#[derive(Debug, Subcommand)]
pub enum Task {
    /// Report diagnostics, and write no executable
    Check {
        #[command(flatten)]
        input: Input,
        /// Stop after parsing
        #[arg(long)]
        syntax_only: bool,
    },
    /// Build an executable
    Build {
        #[command(flatten)]
        input: Input,
        /// Where the executable goes
        #[arg(long, short, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Build a program and run it
    Run {
        #[command(flatten)]
        input: Input,
        /// The program's arguments
        #[arg(last = true)]
        args: Vec<OsString>,
    },
}

#[derive(Debug, Args)]
pub struct Input {
    /// A .chiba file, a package or a workspace [default: the nearest manifest at or above this folder]
    pub path: Option<PathBuf>,
}

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Shared options")]
pub struct Options {
    /// What the program runs on
    #[arg(long, global = true, default_value = "native", value_parser = Target::parse)]
    pub target: Target,
    /// Optimise; short for --profile release
    #[arg(long, global = true, conflicts_with = "profile")]
    release: bool,
    /// The profile to build with [default: dev]
    #[arg(long, global = true, value_name = "NAME", value_parser = parse_profile)]
    profile: Option<String>,
    /// Features to turn on, parted by commas
    #[arg(long, global = true, value_name = "NAMES", value_delimiter = ',')]
    features: Vec<String>,
    /// Leave the package's default features off
    #[arg(long, global = true)]
    pub no_default_features: bool,
    /// How many threads to use [default: one for each core]
    #[arg(long, short, global = true, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Use no cache on disk
    #[arg(long, global = true)]
    pub no_cache: bool,
    /// Make the program trap on a leak or a double free
    #[arg(long, global = true)]
    pub check_memory: bool,
    /// Print diagnostics only
    #[arg(long, short, global = true)]
    pub quiet: bool,
    /// When to colour messages
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    #[arg(num_args = 0..=1, default_missing_value = "always")]
    pub color: ColorChoice,
    /// Text on standard error, or a JSON object a line on standard output
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human")]
    pub message_format: MessageFormat,
    /// Report each step that really runs
    #[arg(long, global = true)]
    pub steps: bool,
    /// From `watch --why`.
    #[arg(skip)]
    pub explains_steps: bool,
    /// Write a trace of where the time goes, which Perfetto opens
    #[arg(long, global = true, value_name = "FILE")]
    pub timings: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum MessageFormat {
    Human,
    Json,
}

/// Prints the help or the complaint itself if there is no command to run.
pub fn parse(args: impl Iterator<Item = OsString>) -> Result<Cli, Status> {
    let parsed = Cli::try_parse_from(std::iter::once("chiba".into()).chain(args)).and_then(Cli::checked);
    parsed.map_err(|error| {
        _ = error.print();
        if error.use_stderr() { Status::WrongUsage } else { Status::Success }
    })
}

impl Cli {
    fn checked(mut self) -> Result<Self, clap::Error> {
        self.options.explains_steps = matches!(self.command, Command::Watch(Watch { why: true, .. }));
        self.options.steps |= self.options.explains_steps;
        let conflict = match &self.command {
            Command::Emit(emit) if let Some(conflict) = emit.conflict() => conflict,
            Command::Watch(Watch { task: Some(_), input: Input { path: Some(_) }, .. }) => {
                "give the path after check, build or run"
            }
            // Clap misses this conflict when the subcommand stands between the two.
            _ if self.options.release && self.options.profile.is_some() => "give --release or --profile, not both",
            _ => return Ok(self),
        };
        Err(Self::command().error(ErrorKind::ArgumentConflict, conflict))
    }
}

impl Watch {
    pub fn into_task(self) -> Task {
        self.task.unwrap_or(Task::Build { input: self.input, out: None })
    }
}

impl Task {
    pub fn path(&self) -> Option<&Path> {
        let (Self::Check { input, .. } | Self::Build { input, .. } | Self::Run { input, .. }) = self;
        input.path.as_deref()
    }

    pub fn goal(&self) -> Goal {
        match self {
            Self::Check { syntax_only: true, .. } => Goal::Syntax,
            Self::Check { .. } => Goal::Check,
            Self::Build { .. } | Self::Run { .. } => Goal::Code,
        }
    }
}

impl Options {
    pub fn profile(&self) -> &str {
        let base = if self.release { BaseProfile::Release } else { BaseProfile::Dev };
        self.profile.as_deref().unwrap_or(base.name())
    }

    pub fn features(&self) -> Vec<String> {
        self.features.iter().flat_map(|names| names.split_whitespace()).map(str::to_owned).collect()
    }

    pub fn jobs(&self) -> NonZeroUsize {
        self.jobs.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN).min(MOST_JOBS)
    }
}

fn parse_profile(name: &str) -> Result<String, String> {
    chiba_manifest::check_file_name(name).map(|()| name.to_owned())
}
