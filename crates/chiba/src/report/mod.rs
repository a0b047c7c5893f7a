//! All that a command says, for people or as JSON.

pub mod diff;
mod github;
mod human;
mod json;
pub mod lines;
pub mod mismatches;
mod progress;
mod tally;
mod terminal;
mod trace;
mod verdict;
mod why;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use chiba_pipeline::bug::Bug;
use chiba_pipeline::{Diagnostic, Observer, Phase, Severity, Span, Step, StepKind, Why, Work};
use serde::Serialize;

pub use human::{Renderer, one_line};
pub use json::SccFields;
pub use terminal::{Palette, printable, write_stderr};
pub use verdict::Verdict;

use crate::args::{MessageFormat, Options};
use crate::problem::{self, Problem};
use crate::project::Project;
use crate::status::Status;
use lines::LineIndexes;
use progress::{Progress, Showing};
use tally::Tally;
use terminal::Tone;
use trace::Trace;

/// When a build ends with a line for people.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Summary {
    Always,
    /// Only to count errors and warnings, since the command's own output follows.
    OfDiagnostics,
    /// Always, and with the number of SCCs redone.
    Rebuild,
}

pub struct Reporter {
    options: Options,
    summary: Summary,
    palette: Palette,
    tally: Tally,
    /// Only for people at a terminal.
    progress: Option<Progress>,
    trace: Option<Trace>,
    stopwatch: OnceLock<Mutex<Vec<(Work, Duration)>>>,
    /// Why standard output takes no more.
    stdout_fault: OnceLock<io::Error>,
}

impl Reporter {
    pub fn new(options: &Options, summary: Summary) -> Self {
        let shows_sccs = summary == Summary::Rebuild && options.message_format == MessageFormat::Human;
        let shows_progress = chats(options) && !options.steps && terminal::can_redraw();
        Self {
            options: options.clone(),
            summary,
            palette: Palette::choose(options.color),
            tally: if shows_sccs { Tally::with_sccs() } else { Tally::default() },
            progress: shows_progress.then(Progress::new),
            trace: None,
            stopwatch: OnceLock::new(),
            stdout_fault: OnceLock::new(),
        }
    }

    /// Begins the trace, if one is wanted, with its clock at `origin`.
    pub fn open_trace(&mut self, origin: Instant) -> Result<(), Problem> {
        self.trace = self.options.timings.as_deref().map(|path| Trace::create(path, origin)).transpose()?;
        Ok(())
    }

    pub fn start_stopwatch(&self) {
        self.stopwatch.get_or_init(Mutex::default);
    }

    /// How long each piece of work has taken since [`Self::start_stopwatch`] or the last call.
    pub fn take_times(&self) -> Vec<(Work, Duration)> {
        let times = self.stopwatch.get().map(|times| times.lock().unwrap_or_else(PoisonError::into_inner));
        times.map(|mut times| std::mem::take(&mut *times)).unwrap_or_default()
    }

    pub fn span(&self, work: Work) -> Span<'_> {
        Span::begin(self, || work)
    }

    pub fn flush_trace(&self) {
        if let Some(Err(problem)) = self.trace.as_ref().map(Trace::flush) {
            self.diagnostics(&[problem::as_warning(*problem)], None);
        }
    }

    /// The bar, if one is wanted, goes away with the result.
    pub fn show_progress(&self) -> Option<Showing<'_>> {
        self.progress.as_ref().map(Progress::show)
    }

    /// Takes the terminal's echo of Ctrl-C away, so that the shell's prompt begins its line.
    pub fn erase_interrupt(&self) {
        if self.progress.is_some() {
            terminal::clear_line();
        }
    }

    /// Reports the end of a build.
    pub fn finish(&self, verdict: &Verdict, project: Option<&Project>, started: Instant) -> Status {
        let elapsed = started.elapsed();
        self.diagnostics(&verdict.diagnostics, project);
        self.sum_up(verdict, project, started, elapsed, "")
    }

    /// Reports the end of a build that a bug has cut short.
    pub fn finish_with_bug(&self, bug: &Bug, started: Instant) -> Status {
        let (elapsed, verdict) = (started.elapsed(), Verdict::new(vec![bug.diagnostic()]));
        match self.options.message_format {
            MessageFormat::Human => self.diagnostics(&verdict.diagnostics, None),
            MessageFormat::Json => self.write_stdout(&json::bug(bug)),
        }
        self.sum_up(&verdict, None, started, elapsed, "");
        Status::Bug
    }

    /// `remark` ends the line for people.
    fn sum_up(
        &self,
        verdict: &Verdict,
        project: Option<&Project>,
        started: Instant,
        elapsed: Duration,
        remark: &str,
    ) -> Status {
        let executed = self.tally.take();
        self.trace.iter().for_each(|trace| trace.add_build(started));
        self.flush_trace();
        let outputs_from = |base: &Path| Vec::from_iter(verdict.outputs.iter().map(|path| relative(path, base)));
        if self.options.message_format == MessageFormat::Json {
            let outputs = outputs_from(project.map_or(Path::new(""), |project| &project.root));
            self.write_stdout(&json::finished(verdict, &outputs, elapsed, &executed));
        } else if self.summary != Summary::OfDiagnostics || !verdict.diagnostics.is_empty() {
            let here = std::env::current_dir().unwrap_or_default();
            let text = human::summary(verdict, &outputs_from(&here), elapsed, executed.sccs) + remark;
            let (tone, verb) = if verdict.is_ok() { (Tone::Good, "Finished") } else { (Tone::Bad, "Failed") };
            self.chat(tone, verb, &text);
        }
        self.unless_output_failed(if verdict.is_ok() { Status::Success } else { Status::WrongInput })
    }

    pub fn unless_output_failed(&self, status: Status) -> Status {
        match self.stdout_fault.get() {
            Some(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                let problem = problem::error("io", format!("cannot write to standard output: {cause}"));
                write_stderr(&human::Renderer::new(self.palette, None).render(&problem));
                Status::WrongInput
            }
            _ => status,
        }
    }

    /// Reports an error that belongs to no build.
    pub fn complain(&self, problem: &Diagnostic) -> Status {
        self.diagnostics(std::slice::from_ref(problem), None);
        Status::WrongInput
    }

    pub fn status(&self, verb: &str, text: &str) {
        self.chat(Tone::Good, verb, text);
    }

    /// Prints what `emit` was asked for.
    pub fn emit(&self, text: &str) {
        match self.options.message_format {
            MessageFormat::Human => self.write_stdout(text),
            MessageFormat::Json => self.write_stdout(&json::emitted(text)),
        }
    }

    /// Prints one result of a command that is no build.
    pub fn result(&self, result: &(impl Display + Serialize)) {
        match self.options.message_format {
            MessageFormat::Human => self.write_stdout(&printable(&result.to_string())),
            MessageFormat::Json => self.write_stdout(&json::line(result)),
        }
    }

    /// Prints text for people that is already printable, and may be coloured. It is left out of JSON.
    pub fn show(&self, text: &str) {
        if self.options.message_format == MessageFormat::Human {
            self.write_stdout(text);
        }
    }

    /// Introduces the next results to people.
    pub fn heading(&self, text: &str) {
        if self.options.message_format == MessageFormat::Human {
            self.write_stdout(&format!("{text}\n"));
        }
    }

    pub fn is_stdout_closed(&self) -> bool {
        self.stdout_fault.get().is_some()
    }

    /// Whether the stream that takes the reports of builds has no reader.
    pub fn is_unheard(&self) -> bool {
        match self.options.message_format {
            MessageFormat::Human => terminal::is_stderr_closed(),
            MessageFormat::Json => self.is_stdout_closed(),
        }
    }

    pub fn diagnostics(&self, diagnostics: &[Diagnostic], project: Option<&Project>) {
        if self.options.message_format == MessageFormat::Json {
            let mut lines = LineIndexes::default();
            diagnostics.iter().for_each(|diagnostic| self.write_stdout(&json::diagnostic(diagnostic, &mut lines)));
        } else {
            human::Renderer::new(self.palette, project).render_all(diagnostics, write_stderr);
        }
    }

    fn chat(&self, tone: Tone, verb: &str, text: &str) {
        if chats(&self.options) {
            write_stderr(&self.palette.status_line(tone, verb, text));
        }
    }

    fn write_stdout(&self, text: &str) {
        let mut stdout = io::stdout().lock();
        if !self.is_stdout_closed()
            && let Err(cause) = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush())
        {
            _ = self.stdout_fault.set(cause);
        }
    }
}

impl Observer for Reporter {
    fn step(&self, step: Step) {
        self.tally.count(&step);
        match self.options.message_format {
            _ if !self.options.steps => {}
            MessageFormat::Json => self.write_stdout(&json::step(&step)),
            MessageFormat::Human if step.why.as_ref().is_some_and(Why::is_first_build) => {}
            MessageFormat::Human => {
                write_stderr(&self.palette.status_line(Tone::Aside, step_name(&step.kind), &human::step(&step)));
            }
        }
    }

    fn wants_causes(&self) -> bool {
        self.options.explains_steps
    }

    fn begin(&self, phase: Phase, count: usize) {
        self.progress.iter().for_each(|progress| progress.begin(phase, count));
    }

    fn advance(&self) {
        self.progress.iter().for_each(Progress::advance);
    }

    fn clock(&self) -> Option<Instant> {
        (self.trace.is_some() || self.stopwatch.get().is_some()).then(Instant::now)
    }

    fn timed(&self, work: Work, began: Instant) {
        self.trace.iter().for_each(|trace| trace.add(&work, began));
        if let Some(times) = self.stopwatch.get() {
            times.lock().unwrap_or_else(PoisonError::into_inner).push((work, began.elapsed()));
        }
    }
}

fn chats(options: &Options) -> bool {
    options.message_format == MessageFormat::Human && !options.quiet
}

fn relative<'a>(path: &'a Path, base: &Path) -> &'a Path {
    path.strip_prefix(base).unwrap_or(path)
}

fn phase_name(phase: Phase) -> &'static str {
    match phase {
        Phase::Parsing => "Parsing",
        Phase::Checking => "Checking",
        Phase::Lowering => "Lowering",
        Phase::Generating => "Generating",
    }
}

fn step_name(kind: &StepKind) -> &'static str {
    match kind {
        StepKind::Cir => "cir",
        StepKind::Plugin { .. } => "plugin",
        StepKind::Bir => "bir",
        StepKind::Lir => "lir",
        StepKind::Code => "code",
    }
}

fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
    }
}
