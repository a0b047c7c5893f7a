//! The ways in which a call gets no answer.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use chiba_encoding::NotUtf8;
use chiba_plugin::wire::{PROTOCOL, RpcError};
use chiba_plugin::{Error, ErrorKind};
use serde_json::Value;

use crate::pipes::MAX_LINE;

/// How many characters of a stray line are shown.
const QUOTED: usize = 120;

#[derive(Debug)]
pub(crate) enum Fault {
    TimedOut,
    Cancelled,
    /// Without a status, it closed its output but ran on.
    Ended(Option<ExitStatus>),
    Junk(String),
    Encoding(NotUtf8, String),
    LongLine,
    WrongId {
        sent: u64,
        received: Value,
    },
    Refused {
        method: &'static str,
        error: RpcError,
    },
    Malformed {
        method: &'static str,
        problem: String,
    },
    WrongProtocol(Value),
    Io(io::Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl Fault {
    pub fn to_error(&self) -> Error {
        let kind = if matches!(self, Self::TimedOut) { ErrorKind::Timeout } else { ErrorKind::Crash };
        Error::new(self.message()).with_kind(kind)
    }

    fn message(&self) -> String {
        match self {
            Self::TimedOut => "it timed out before it answered".into(),
            Self::Cancelled => "it was stopped, because the build was cancelled".into(),
            Self::Ended(None) => "it closed its standard output before it answered".into(),
            Self::Ended(Some(status)) => match (status.code(), status.signal()) {
                (Some(code), _) => format!("it exited with status {code} before it answered"),
                (None, signal) => format!("it was killed by signal {} before it answered", signal.unwrap_or_default()),
            },
            Self::Junk(line) => format!("it printed a line that is not a JSON-RPC message: {line}"),
            Self::Encoding(fault @ NotUtf8::Byte { .. }, line) => format!("it printed {line}, which is {fault}"),
            Self::Encoding(wide, _) => format!("its output is {wide}"),
            Self::LongLine => format!("it printed a line of more than {} MiB", MAX_LINE >> 20),
            Self::WrongId { sent, received } => {
                format!("it answered request {sent} with the id {}", quote(received.to_string().as_bytes()))
            }
            Self::Refused { method, error: RpcError { code, message } } => {
                format!("it answered `{method}` with JSON-RPC error {code}: {message}")
            }
            Self::Malformed { method, problem } => format!("its answer to `{method}` is malformed: {problem}"),
            Self::WrongProtocol(version) => {
                format!("it speaks protocol version {version}, but this compiler speaks version {PROTOCOL}")
            }
            Self::Io(error) => format!("its pipes failed: {error}"),
        }
    }
}

/// The start of a line, in backticks.
pub(crate) fn quote(line: &[u8]) -> String {
    let line = line.trim_ascii();
    let text = String::from_utf8_lossy(&line[..line.len().min(4 * QUOTED + 4)]);
    let start: String = text.chars().take(QUOTED).collect();
    format!("`{}{}`", printable(&start), if start.len() < text.len() { "…" } else { "" })
}

/// Keeps a plugin's output from steering the terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}
