//! `cargo xtask bench`: times the real binary, and its peers in the same run. docs/performance.md gives the method.

mod c;
mod client;
mod figures;
mod plot;
mod process;
mod program;
mod release;
mod trial;
mod typing;

use std::num::NonZeroUsize;
use std::path::{self, PathBuf};
use std::process::Command;
use std::{fs, thread};

use clap::{Args, ValueEnum};

use crate::{Result, cargo};
use figures::{Figure, Figures, Measure};
use program::{Program, Style};
use trial::Trial;

#[derive(Args)]
pub struct Options {
    /// The compiler to time [default: a release build of this checkout]
    #[arg(long, value_name = "PATH")]
    chiba: Option<PathBuf>,
    /// The programs' sizes, in modules of about a hundred functions
    #[arg(long, value_name = "SIZES", value_delimiter = ',', default_value = "10,100,1000")]
    modules: Vec<NonZeroUsize>,
    /// Which programs
    #[arg(long, value_name = "STYLES", value_delimiter = ',', default_value = "plain,rich")]
    programs: Vec<Style>,
    /// Which suites [default: all]
    #[arg(long, value_name = "SUITES", value_delimiter = ',')]
    only: Vec<Suite>,
    /// The largest size for snapshot, swap, wasm and gcc, each of which needs a cold build of its own
    #[arg(long, value_name = "MODULES", default_value = "100")]
    slow_up_to: usize,
    /// How many edits of each kind to time under watch
    #[arg(long, value_name = "N", default_value = "15")]
    edits: NonZeroUsize,
    /// How many rebuilds of each kind to time in new processes
    #[arg(long, value_name = "N", default_value = "3")]
    rebuilds: NonZeroUsize,
    /// How many keystrokes to time, at least, for each kind of answer of the language server
    #[arg(long, value_name = "N", default_value = "300")]
    keystrokes: NonZeroUsize,
    /// After how many edits memory is read the second time
    #[arg(long, value_name = "N", default_value = "10000")]
    memory_edits: usize,
    /// Threads for chiba, and jobs for make [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Where the plot goes
    #[arg(long, value_name = "FILE", default_value = "target/performance.svg")]
    plot: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Suite {
    /// A cold build, then rebuilds in new processes
    OneShot,
    /// A cold build, then checks of unchanged snapshots
    Snapshot,
    /// Edits of a constant and a signature, and new functions
    Watch,
    /// Swapping two plugins under watch
    Swap,
    /// Edits under watch, for WebAssembly
    Wasm,
    /// Resident memory after many edits, for the first program and size only
    Memory,
    /// Diagnostics, hover and completion while typing
    Lsp,
    Tcc,
    Gcc,
    /// How fast release programs run, against `gcc -O2`
    Release,
}

impl Options {
    fn jobs(&self) -> NonZeroUsize {
        self.jobs.or_else(|| thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }

    fn suites(&self) -> Vec<Suite> {
        let wanted = Suite::value_variants().iter().filter(|suite| self.only.is_empty() || self.only.contains(suite));
        wanted.copied().filter(|suite| suite.tools().iter().all(|tool| is_installed(tool))).collect()
    }

    fn covers(&self, suite: Suite, style: Style, modules: usize) -> bool {
        let is_small = modules <= self.slow_up_to;
        match suite {
            Suite::OneShot | Suite::Watch | Suite::Lsp => true,
            Suite::Snapshot | Suite::Swap | Suite::Wasm => is_small,
            Suite::Memory => style == self.programs[0] && modules == self.modules[0].get(),
            Suite::Tcc => style == Style::Plain,
            Suite::Gcc => style == Style::Plain && is_small,
            Suite::Release => false,
        }
    }
}

impl Suite {
    fn tools(self) -> &'static [&'static str] {
        match self {
            Self::Tcc => &["tcc"],
            Self::Gcc => &["gcc", "make"],
            Self::Release => &["gcc"],
            _ => &[],
        }
    }
}

pub fn run(options: &Options) -> Result<()> {
    let chiba = options.chiba.as_deref().map_or_else(cargo::build_chiba, |given| Ok(path::absolute(given)?))?;
    let (suites, mut all) = (options.suites(), Figures::new());
    if suites.contains(&Suite::Release) {
        println!("{}", release::table(&chiba)?);
        if suites.len() == 1 {
            return Ok(());
        }
    }
    for &style in &options.programs {
        for modules in options.modules.iter().map(|modules| modules.get()) {
            let figures = all.entry(style).or_default().entry(modules).or_default();
            let lines = Program::new(style, modules).files().map(|(_, text)| text.lines().count()).sum();
            figures.insert(Measure::Lines, Figure::Count(lines));
            let mut trial = Trial { options, chiba: &chiba, style, modules, figures };
            for &suite in suites.iter().filter(|suite| options.covers(**suite, style, modules)) {
                eprintln!("{style:?} program of {modules} modules: {suite:?}");
                trial.run(suite)?;
            }
        }
    }
    print!("{}", figures::tables(&all));
    let plot = &options.plot;
    let written = plot.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(plot, plot::svg(&all)));
    written.map_err(|cause| format!("cannot write {}: {cause}", plot.display()))?;
    eprintln!("The plot is in {}", plot.display());
    Ok(())
}

fn is_installed(tool: &str) -> bool {
    let is_found = Command::new(tool).arg("-v").output().is_ok();
    if !is_found {
        eprintln!("{tool} is not installed, so its figures are left out");
    }
    is_found
}
