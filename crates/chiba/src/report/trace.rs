//! The file of `--timings`, in the Chrome trace-event format.
//!
//! Each write puts new events and a new ending where the old ending was, so the file is whole between writes.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use chiba_pipeline::{Scc, Work};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{phase_name, step_name};
use crate::problem::{self, Problem};
use crate::project::has_input_name;

const BEGINNING: &str = r#"{"traceEvents":[
{"ph":"M","name":"process_name","pid":1,"args":{"name":"chiba"}}"#;
const ENDING: &[u8] = b"\n]}\n";
const MOST_PENDING_BYTES: usize = 1 << 18;

pub struct Trace {
    path: PathBuf,
    origin: Instant,
    writer: Mutex<Writer>,
}

struct Writer {
    /// `None` once a write has failed.
    file: Option<File>,
    /// Until it is reported.
    fault: Option<io::Error>,
    ending_offset: u64,
    pending: Vec<u8>,
    threads: FxHashMap<ThreadId, usize>,
}

#[derive(Serialize)]
struct Event<'a> {
    name: &'a str,
    pid: usize,
    tid: usize,
    #[serde(flatten)]
    kind: Kind,
    args: Details<'a>,
}

#[derive(Serialize)]
#[serde(tag = "ph")]
enum Kind {
    #[serde(rename = "M")]
    Metadata,
    /// In microseconds.
    #[serde(rename = "X")]
    Span { cat: &'static str, ts: f64, dur: f64 },
}

#[derive(Default, Serialize)]
struct Details<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hook: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    scc: Vec<String>,
    /// How many SCCs a wide call had.
    #[serde(skip_serializing_if = "Option::is_none")]
    sccs: Option<usize>,
}

impl Details<'_> {
    fn of(sccs: &[Scc]) -> Self {
        match sccs {
            [scc] => Self { scc: scc.iter().map(ToString::to_string).collect(), ..Self::default() },
            _ => Self { sccs: Some(sccs.len()), ..Self::default() },
        }
    }
}

impl Trace {
    pub fn create(path: &Path, origin: Instant) -> Result<Self, Problem> {
        let refuse = |why| Err(problem::error("bad-output", format!("`--timings {}` {why}", path.display())));
        if has_input_name(path) || path.canonicalize().is_ok_and(|real| has_input_name(&real)) {
            return refuse("names a source or a manifest");
        }
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return refuse("is not a regular file");
        }
        let file = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(path));
        let file = Some(file.map_err(problem::cannot("write", path))?);
        let writer = Writer { file, fault: None, ending_offset: 0, pending: BEGINNING.into(), threads: <_>::default() };
        let trace = Self { path: path.to_owned(), origin, writer: Mutex::new(writer) };
        trace.flush().map(|()| trace)
    }

    pub fn add(&self, work: &Work, began: Instant) {
        let phase = |name| ("phase", name, Details::default());
        let (category, name, details) = match work {
            Work::Reading => phase("Reading"),
            Work::Restoring => phase("Restoring"),
            Work::Phase(it) => phase(phase_name(*it)),
            Work::Linking => phase("Linking"),
            Work::Saving => phase("Saving"),
            Work::Step(scc, kind) => ("step", step_name(kind), Details::of(std::slice::from_ref(scc))),
            Work::Call { plugin, hook, sccs } => {
                ("plugin", &**plugin, Details { hook: Some(hook.name()), ..Details::of(sccs) })
            }
        };
        self.add_span(category, name, details, began);
    }

    pub fn add_build(&self, began: Instant) {
        self.add_span("build", "Build", Details::default(), began);
    }

    /// Fails at most once; the trace then ends where it is.
    pub fn flush(&self) -> Result<(), Problem> {
        let mut writer = self.writer();
        writer.flush();
        writer.fault.take().map(problem::cannot("write", &self.path)).map_or(Ok(()), Err)
    }

    fn add_span(&self, cat: &'static str, name: &str, args: Details<'_>, began: Instant) {
        let micros = |time: Duration| time.as_nanos() as f64 / 1000.0;
        let kind = Kind::Span { cat, ts: micros(began - self.origin), dur: micros(began.elapsed()) };
        let mut writer = self.writer();
        let tid = writer.this_thread();
        writer.push(&Event { name, pid: 1, tid, kind, args });
    }

    fn writer(&self) -> MutexGuard<'_, Writer> {
        self.writer.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Writer {
    /// Its number in the trace, which learns its name on first use.
    fn this_thread(&mut self) -> usize {
        let (thread, next) = (thread::current(), self.threads.len() + 1);
        let tid = *self.threads.entry(thread.id()).or_insert(next);
        if tid == next {
            let args = Details { name: Some(thread.name().unwrap_or("worker").to_owned()), ..Details::default() };
            self.push(&Event { name: "thread_name", pid: 1, tid, kind: Kind::Metadata, args });
        }
        tid
    }

    fn push(&mut self, event: &Event<'_>) {
        self.pending.extend(b",\n");
        serde_json::to_writer(&mut self.pending, event).expect("an event has only text keys");
        if self.pending.len() > MOST_PENDING_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let added = self.pending.len() as u64;
        self.pending.extend(ENDING);
        if let Some(file) = &self.file {
            match file.write_all_at(&self.pending, self.ending_offset) {
                Ok(()) => self.ending_offset += added,
                Err(cause) => {
                    // The old ending needs no new room.
                    _ = file.write_all_at(ENDING, self.ending_offset);
                    _ = file.set_len(self.ending_offset + ENDING.len() as u64);
                    (self.file, self.fault) = (None, Some(cause));
                }
            }
        }
        self.pending.clear();
    }
}
