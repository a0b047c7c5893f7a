//! Takes the figures of one program at one size.

use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use super::figures::{Figure, Measure, Peer, Row};
use super::process::{self, Folder, OUTPUT, Watch};
use super::program::{Edit, Plugins, Program, Style};
use super::{Options, Result, Suite, c, typing};

/// Lets the compiler's threads fall asleep before an edit, as they do while a person types.
pub const PAUSE: Duration = Duration::from_millis(20);
const EDITS_TO_SETTLE: usize = 100;

pub struct Trial<'a> {
    pub options: &'a Options,
    pub chiba: &'a Path,
    pub style: Style,
    pub modules: usize,
    pub figures: &'a mut Row,
}

#[derive(Clone, Copy)]
enum Target {
    Native,
    Wasm,
}

impl Trial<'_> {
    pub fn run(&mut self, suite: Suite) -> Result<()> {
        let program = Program::new(self.style, self.modules);
        match suite {
            Suite::OneShot => self.one_shot(program),
            Suite::Snapshot => self.snapshot(&program),
            Suite::Watch => self.watch(program, Target::Native, &[Edit::Constant, Edit::Signature, Edit::NewFunction]),
            Suite::Swap => {
                let mut program = program;
                program.plugins = Plugins::FoldFirst;
                self.watch(program, Target::Native, &[Edit::PluginSwap])
            }
            Suite::Wasm => self.watch(program, Target::Wasm, &[Edit::Constant]),
            Suite::Memory => [Edit::Constant, Edit::NewName].into_iter().try_for_each(|edit| self.memory(edit)),
            Suite::Lsp => {
                let (jobs, keystrokes) = (self.options.jobs().to_string(), self.options.keystrokes.get());
                typing::measure(self.chiba, &jobs, &program, keystrokes).map(|figures| self.figures.extend(figures))
            }
            Suite::Tcc => self.peer(program, Peer::Tcc),
            Suite::Gcc => self.peer(program, Peer::Gcc),
            Suite::Release => unreachable!("it has programs of its own"),
        }
    }

    fn one_shot(&mut self, mut program: Program) -> Result<()> {
        let folder = Folder::with(program.files())?;
        let mut command = self.chiba(&folder, &["build"], Target::Native);
        let mut build = |program: &Program| -> Result<_> {
            let cost = process::cost_of(&mut command)?;
            self.check(&folder, program, Target::Native).map(|()| cost)
        };
        let cold = build(&program)?;
        let unchanged = median(self.options.rebuilds, || Ok(build(&program)?.time))?;
        let edited = median(self.options.rebuilds, || {
            folder.save(&program.edit(Edit::Constant))?;
            Ok(build(&program)?.time)
        })?;
        self.figures.extend([
            (Measure::Cold, Figure::Time(cold.time)),
            (Measure::PeakMemory, Figure::Memory(cold.peak_kb)),
            (Measure::Unchanged, unchanged),
            (Measure::OneShotEdit, edited),
        ]);
        Ok(())
    }

    fn snapshot(&mut self, program: &Program) -> Result<()> {
        let (built, folder) = (Folder::with(program.files())?, Folder::with(program.files())?);
        let cold = process::cost_of(&mut self.chiba(&built, &["build"], Target::Native))?.time;
        self.check(&built, program, Target::Native)?;
        let snapshot = |words: &[&str]| -> Result<_> {
            let mut command = folder.command(self.chiba, words);
            Ok(process::cost_of(command.args(["--quiet", "-j", &self.options.jobs().to_string()]))?.time)
        };
        let update = Figure::Time(snapshot(&["snapshot", "--update"])?);
        let check = median(self.options.rebuilds, || snapshot(&["snapshot"]))?;
        self.figures.entry(Measure::Cold).or_insert(Figure::Time(cold));
        self.figures.extend([(Measure::SnapshotUpdate, update), (Measure::SnapshotCheck, check)]);
        Ok(())
    }

    fn watch(&mut self, mut program: Program, target: Target, edits: &[Edit]) -> Result<()> {
        let (folder, watch) = self.start_watch(&program, target)?;
        for &edit in edits {
            let time = median(self.options.edits, || {
                let saved = folder.save(&program.edit(edit))?;
                let time = watch.finished()? - saved;
                self.check(&folder, &program, target).map(|()| time)
            })?;
            let measure = match target {
                Target::Native => Measure::Watch(edit),
                Target::Wasm => Measure::WasmEdit,
            };
            self.figures.insert(measure, time);
        }
        Ok(())
    }

    fn memory(&mut self, edit: Edit) -> Result<()> {
        let mut program = Program::new(self.style, self.modules);
        let (folder, watch) = self.start_watch(&program, Target::Native)?;
        let mut done = 0;
        for edits in [EDITS_TO_SETTLE.min(self.options.memory_edits), self.options.memory_edits] {
            for _ in std::mem::replace(&mut done, edits)..edits {
                folder.save(&program.edit(edit))?;
                watch.finished()?;
            }
            self.figures.insert(Measure::Resident(edit, edits), Figure::Memory(watch.resident_kb()?));
            self.check(&folder, &program, Target::Native)?;
        }
        Ok(())
    }

    fn peer(&mut self, mut program: Program, peer: Peer) -> Result<()> {
        let folder = Folder::with(c::files(&program))?;
        let mut command = match peer {
            Peer::Tcc => {
                let mut command = folder.command("tcc", &["-o", OUTPUT, "main.c"]);
                command.args((0..self.modules).map(|index| format!("part{index}.c")));
                command
            }
            Peer::Gcc => folder.command("make", &["-s", &format!("-j{}", self.options.jobs()), "CC=gcc", "CFLAGS=-O0"]),
        };
        let mut build = |program: &Program| -> Result<_> {
            let time = process::cost_of(&mut command)?.time;
            self.check(&folder, program, Target::Native).map(|()| time)
        };
        let cold = Figure::Time(build(&program)?);
        let edited = median(self.options.rebuilds, || {
            folder.save(&c::file(program.edit_constant()))?;
            build(&program)
        })?;
        self.figures.extend([(Measure::PeerCold(peer), cold), (Measure::PeerEdit(peer), edited)]);
        Ok(())
    }

    fn start_watch(&self, program: &Program, target: Target) -> Result<(Folder, Watch)> {
        let folder = Folder::with(program.files())?;
        let watch = Watch::start(&mut self.chiba(&folder, &["watch", "build"], target))?;
        watch.finished()?;
        self.check(&folder, program, target)?;
        Ok((folder, watch))
    }

    fn chiba(&self, folder: &Folder, words: &[&str], target: Target) -> Command {
        let target = match target {
            Target::Native => "native",
            Target::Wasm => "wasm",
        };
        let mut command = folder.command(self.chiba, words);
        command.args(["--quiet", "--out", OUTPUT, "--target", target, "-j", &self.options.jobs().to_string()]);
        command
    }

    fn check(&self, folder: &Folder, program: &Program, target: Target) -> Result<()> {
        let mut command = match target {
            Target::Native => folder.command(folder.path(OUTPUT), &[]),
            Target::Wasm => folder.command(self.chiba, &["run-module", OUTPUT, "--", OUTPUT]),
        };
        process::expect_output(&mut command, program.output())
    }
}

fn median(count: NonZeroUsize, mut time: impl FnMut() -> Result<Duration>) -> Result<Figure> {
    let samples = (0..count.get()).map(|_| {
        thread::sleep(PAUSE);
        time()
    });
    let mut times = samples.collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(Figure::Time(times[times.len() / 2]))
}
