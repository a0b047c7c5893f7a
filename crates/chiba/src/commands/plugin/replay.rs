//! `chiba plugin replay`: makes a failed call again, with the plugin as it is now.

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use chiba_manifest::PACKAGE_FILE;
use chiba_plugin::ir::{Declarations, Layout, NamedType, Signature, Symbol, Type, cir};
use chiba_plugin::recording::{Ir, Recording, Reply};
use chiba_plugin::{Args, Callee, Error, Host, Outcome, Plugin, Remarks};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::answer::{Answer, text_of};
use super::replay_text;
use crate::commands::ir_input::IrInput;
use crate::driver::{FAILURE_FORMAT, Failure};
use crate::problem::{self, Problem};
use crate::project::{Settings, read_text};
use crate::report::Reporter;
use crate::stack::DEEP_STACK_BYTES;
use crate::status::Status;

/// Lets a plugin that keeps to the time limit report its own time-out, with what it knows.
const GRACE: Duration = Duration::from_secs(2);
/// More than any IR needs, and few enough for the stack.
const MOST_NESTING: usize = 200_000;

#[derive(Debug, clap::Args)]
pub struct Replay {
    /// A call that a build saved under failures/, a .cir or .bir file, or - for IR on standard input
    file: PathBuf,
    /// The plugin to run on each unit of the IR
    #[arg(long, value_name = "NAME")]
    plugin: Option<String>,
    /// The package that knows the plugin [default: the one that holds a saved call, or else the nearest]
    #[arg(long, value_name = "PATH")]
    pub(super) package: Option<PathBuf>,
    /// The plugin's arguments as a JSON object, in place of the manifest's
    #[arg(long, value_name = "JSON", requires = "plugin", value_parser = parse_args)]
    pub(super) args: Option<Args>,
    /// Print the IR as the plugin leaves it, in place of the outcomes
    #[arg(long, requires = "plugin")]
    pub(super) emit: bool,
}

fn parse_args(json: &str) -> Result<Args, String> {
    serde_json::from_str(json).map_err(|fault| format!("expected a JSON object, such as {{\"limit\": 3}}: {fault}"))
}

pub fn replay(request: &Replay, settings: Settings, reporter: &Arc<Reporter>) -> Result<Status, Problem> {
    let misuse = match (IrInput::at(&request.file), &request.plugin) {
        (Some(input), Some(name)) => return replay_text::replay(request, input, name, settings, reporter),
        (None, None) => return replay_failure(request, settings, reporter),
        (Some(_), None) => "IR text needs `--plugin NAME`, the plugin to run on it",
        (None, Some(_)) => "`--plugin` goes with a `.cir` or `.bir` file; a saved call names its own plugin",
    };
    reporter.complain(&problem::error("usage", misuse));
    Ok(Status::WrongUsage)
}

fn replay_failure(request: &Replay, settings: Settings, reporter: &Arc<Reporter>) -> Result<Status, Problem> {
    let failure = read(&request.file)?;
    let package = request.package.clone().or_else(|| manifest_of_saver(&request.file));
    Ok(super::with_manifests(package.as_deref(), settings, reporter, |driver| {
        let package = driver.graph()?.packages.get(&failure.package);
        let Some(plugin) = package.and_then(|package| package.catalog.find(&failure.plugin)) else {
            let message = format!("the package `{}` no longer has a plugin `{}`", failure.package, failure.plugin);
            let help = "`--package PATH` names the package whose build saved the call";
            return Err(vec![*problem::error_with_help("unknown-plugin", message, help)]);
        };
        let replies = call(plugin.plugin.clone(), &failure).map_err(|problem| vec![*problem])?;
        let mut status = Status::Success;
        for ((unit, _), reply) in failure.recording.call.units.iter().zip(replies) {
            let reply = Reply { outcome: verified(reply.outcome, &failure.recording), ..reply };
            if let Outcome::Error(_) = reply.outcome {
                status = Status::WrongInput;
            }
            reporter.result(&Answer::new(&failure.plugin, unit, reply));
        }
        Ok(status)
    }))
}

/// The file holds no path, so that it stays good in another checkout.
fn manifest_of_saver(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    file.ancestors().map(|folder| folder.join(PACKAGE_FILE)).find(|manifest| manifest.exists())
}

fn read(file: &Path) -> Result<Failure, Problem> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }

    let refuse =
        |fault: String| problem::error("bad-recording", format!("cannot replay `{}`: {fault}", file.display()));
    let text = read_text(file, &file.to_string_lossy())?;
    match parse::<Header>(&text).map_err(refuse)?.format {
        FAILURE_FORMAT if nesting(&text) > MOST_NESTING => Err(refuse("it nests too deeply".to_owned())),
        FAILURE_FORMAT => parse(&text).map_err(refuse),
        other => Err(refuse(format!("it has format {other}, but this compiler reads format {FAILURE_FORMAT}"))),
    }
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let mut reader = serde_json::Deserializer::from_str(text.trim_start_matches('\u{FEFF}'));
    reader.disable_recursion_limit();
    T::deserialize(&mut reader).map_err(|fault| format!("it is not a saved call: {fault}"))
}

fn nesting(json: &str) -> usize {
    let (mut bytes, mut depth, mut deepest, mut is_quoted) = (json.bytes(), 0usize, 0, false);
    while let Some(byte) = bytes.next() {
        match (byte, is_quoted) {
            (b'\\', true) => _ = bytes.next(),
            (b'"', _) => is_quoted = !is_quoted,
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// The call has a thread of its own, which is left behind if it never returns.
fn call(plugin: Arc<dyn Plugin>, failure: &Failure) -> Result<Vec<Reply>, Problem> {
    let limit = Duration::from_millis(failure.timeout_ms);
    let (recording, (sender, receiver)) = (failure.recording.clone(), mpsc::channel());
    let work = move || {
        let host = Replaying::new(&recording, limit);
        _ = sender.send(panic::catch_unwind(AssertUnwindSafe(|| recording.call.make(&*plugin, &host))));
    };
    thread::Builder::new().stack_size(DEEP_STACK_BYTES).spawn(work).map_err(problem::no_thread)?;
    let message = match receiver.recv_timeout(limit.saturating_add(GRACE)) {
        Ok(Ok(replies)) => return Ok(replies),
        Ok(Err(payload)) => {
            let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
            format!("it panicked: {}", text.unwrap_or("with no message"))
        }
        Err(_) => format!("it gave no answer in {} ms", failure.timeout_ms),
    };
    let reply = Reply { outcome: Outcome::Error(Error::new(message)), remarks: Remarks::default() };
    Ok(vec![reply; failure.recording.call.units.len()])
}

/// A fault counts only if the recording had all that the verifier asked for.
fn verified(outcome: Outcome<Ir>, recording: &Recording) -> Outcome<Ir> {
    let host = Replaying::new(recording, Duration::MAX);
    let verdict = match &outcome {
        Outcome::Rewrite(Ir::Cir(unit)) => unit.verify(&host),
        Outcome::Rewrite(Ir::Bir(unit)) => unit.verify(&host),
        _ => Ok(()),
    };
    match (verdict, &outcome) {
        (Err(fault), Outcome::Rewrite(ir)) if !host.has_missed.load(Relaxed) => {
            Outcome::Error(Error::new(format!("its rewrite is not valid IR: {fault}")).with_note(text_of(ir)))
        }
        _ => outcome,
    }
}

/// Gives the recorded answers, under a time limit.
struct Replaying<'a> {
    recording: &'a Recording,
    started: Instant,
    limit: Duration,
    has_missed: AtomicBool,
}

impl<'a> Replaying<'a> {
    fn new(recording: &'a Recording, limit: Duration) -> Self {
        Self { recording, started: Instant::now(), limit, has_missed: AtomicBool::new(false) }
    }

    fn noted<T>(&self, answer: Option<T>) -> Option<T> {
        self.has_missed.fetch_or(answer.is_none(), Relaxed);
        answer
    }
}

impl Declarations for Replaying<'_> {
    fn signature(&self, function: &Symbol) -> Option<Signature> {
        self.noted(self.recording.signature(function))
    }

    fn static_type(&self, path: &chiba_plugin::ir::Path) -> Option<Type> {
        self.noted(self.recording.static_type(path))
    }

    fn layout(&self, ty: &NamedType) -> Option<Arc<Layout>> {
        self.noted(self.recording.layout(ty))
    }
}

impl Host for Replaying<'_> {
    fn callee(&self, function: &Symbol) -> Callee {
        self.recording.callee(function)
    }

    fn compile(&self, definition: &str, type_args: &[Type]) -> Result<Arc<cir::Function>, String> {
        self.recording.compile(definition, type_args)
    }

    fn time_left(&self) -> Duration {
        self.limit.saturating_sub(self.started.elapsed())
    }
}
