//! Turns a panic into a [`Bug`] that says what the compiler was working on.
//!
//! The bug is the panic's payload, so it crosses threads with it. Nothing is noted until something unwinds.

use std::any::Any;
use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::Cell;
use std::fmt;
use std::panic::{AssertUnwindSafe, PanicHookInfo, catch_unwind, resume_unwind};
use std::sync::Arc;

use chiba_ir::Path;
use chiba_syntax::surface::Name;

use crate::driver::diagnostics;
use crate::report::{Diagnostic, Phase, Scc, scc_text};
use crate::timing::Work;

/// What the standard library unwinds with.
pub(crate) type Payload = Box<dyn Any + Send>;

#[derive(Debug, Clone)]
pub struct Bug {
    /// The innermost that is known.
    pub site: Option<Box<Site>>,
    /// The panic's message, and then what [`note_panic`] saw.
    details: Vec<String>,
}

#[derive(Debug, Clone)]
pub enum Site {
    Work(Work),
    File(Arc<str>),
    Namespace(Name),
    Definition(Path),
    /// Between its steps, if none is given.
    Unit(Scc, Option<UnitStep>),
    /// An editor's, by its method.
    Request(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnitStep {
    Cir,
    /// The compiler's side of a call.
    Plugin,
    Bir,
    Optimise,
    Lir,
    Code,
    Verify,
}

thread_local! {
    /// The details of this thread's last panic, of which its payload has only the first.
    static LAST_PANIC: Cell<Vec<String>> = const { Cell::new(Vec::new()) };
}

/// For a panic hook, which alone learns the place and the backtrace.
pub fn note_panic(info: &PanicHookInfo<'_>) {
    let mut details = vec![message_of(info.payload()).to_owned()];
    details.extend(info.location().map(|location| format!("at {location}")));
    let backtrace = Backtrace::capture();
    details.extend((backtrace.status() == BacktraceStatus::Captured).then(|| backtrace.to_string()));
    _ = LAST_PANIC.try_with(|last| last.set(details));
}

pub fn catch<R>(work: impl FnOnce() -> R) -> Result<R, Bug> {
    catch_unwind(AssertUnwindSafe(work)).map_err(Bug::of)
}

/// Blames a panic in `work` on `site`, unless it has a nearer one.
pub fn during<R>(site: impl Fn() -> Site, work: impl FnOnce() -> R) -> R {
    let work = || {
        #[cfg(debug_assertions)]
        panic_if_a_test_asks(&site);
        work()
    };
    pass_on(work, || Some(site().into()))
}

/// For work whose panic goes on in another thread, which would know nothing of it but its message.
pub fn portable<R>(work: impl FnOnce() -> R) -> R {
    pass_on(work, || None)
}

fn pass_on<R>(work: impl FnOnce() -> R, site: impl FnOnce() -> Option<Box<Site>>) -> R {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        if is_cancellation(&payload) {
            resume_unwind(payload);
        }
        let Bug { site: nearer, details } = Bug::of(payload);
        Bug { site: nearer.or_else(site), details }.resume()
    })
}

/// A thread that waited for the query of one that panicked unwinds in this way too.
pub(crate) fn is_cancellation(payload: &Payload) -> bool {
    payload.is::<salsa::Cancelled>()
}

pub(crate) fn message_of(payload: &(dyn Any + Send)) -> &str {
    let text = payload.downcast_ref::<&str>().copied();
    text.or_else(|| payload.downcast_ref::<String>().map(String::as_str)).unwrap_or("no message")
}

#[cfg(debug_assertions)]
fn panic_if_a_test_asks(site: &dyn Fn() -> Site) {
    static WORDS: std::sync::LazyLock<Option<String>> =
        std::sync::LazyLock::new(|| std::env::var("CHIBA_TEST_PANIC").ok());
    assert!(!WORDS.as_ref().is_some_and(|words| site().to_string().contains(words)), "a test asked for this");
}

impl Bug {
    fn of(payload: Payload) -> Self {
        payload.downcast().map(|bug| *bug).unwrap_or_else(|payload| {
            let (message, noted) = (message_of(&*payload), LAST_PANIC.take());
            let is_noted = noted.first().is_some_and(|first| first == message);
            Self { site: None, details: if is_noted { noted } else { vec![message.to_owned()] } }
        })
    }

    pub fn resume(self) -> ! {
        resume_unwind(Box::new(self))
    }

    pub fn diagnostic(&self) -> Diagnostic {
        let site = self.site.as_ref().map(|site| format!(", which it met {site}")).unwrap_or_default();
        let help = format!(
            "please report it on the maintainers' issue tracker, with this message, the command, \
             the version (chiba {}) and the input",
            env!("CARGO_PKG_VERSION")
        );
        let error = diagnostics::error("compiler-bug", format!("the compiler has a bug{site}"));
        Diagnostic { notes: self.details.clone(), help: Some(help), ..error }
    }
}

impl fmt::Display for Bug {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Diagnostic { message, notes, help, .. } = self.diagnostic();
        f.write_str(&message)?;
        notes.iter().try_for_each(|note| write!(f, "\nnote: {note}"))?;
        help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Work(Work::Reading) => f.write_str("while reading the project"),
            Self::Work(Work::Restoring) => f.write_str("while reading the cache"),
            Self::Work(Work::Phase(Phase::Parsing)) => f.write_str("while parsing"),
            Self::Work(Work::Phase(Phase::Checking)) => f.write_str("while checking"),
            Self::Work(Work::Phase(Phase::Lowering)) => f.write_str("while lowering"),
            Self::Work(Work::Phase(Phase::Generating)) => f.write_str("while generating code"),
            Self::Work(Work::Linking) => f.write_str("while linking"),
            Self::Work(Work::Saving) => f.write_str("while writing the cache"),
            Self::Work(Work::Call { plugin, .. }) => write!(f, "while calling the plugin `{plugin}`"),
            Self::File(path) => write!(f, "while parsing `{path}`"),
            Self::Namespace(name) => write!(f, "while checking the namespace `{name}`"),
            Self::Definition(path) => write!(f, "while checking `{path}`"),
            Self::Work(Work::Step(scc, _)) | Self::Unit(scc, None) => write!(f, "while lowering {}", scc_text(scc)),
            Self::Unit(scc, Some(step)) => write!(f, "in the step `{}` of {}", step.name(), scc_text(scc)),
            Self::Request(method) => write!(f, "while answering `{method}`"),
        }
    }
}

impl UnitStep {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cir => "cir",
            Self::Plugin => "plugin",
            Self::Bir => "bir",
            Self::Optimise => "optimise",
            Self::Lir => "lir",
            Self::Code => "code",
            Self::Verify => "verify",
        }
    }

    /// Does this step of an SCC.
    pub(crate) fn of<R>(self, scc: impl Fn() -> Scc, work: impl FnOnce() -> R) -> R {
        during(|| Site::Unit(scc(), Some(self)), work)
    }
}
