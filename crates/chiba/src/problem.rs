//! Makes diagnostics for faults that lie outside the compiler proper.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use chiba_pipeline::{Diagnostic, Label, Severity};

pub type Problem = Box<Diagnostic>;

pub fn error(code: &'static str, message: impl Into<String>) -> Problem {
    Box::new(Diagnostic {
        severity: Severity::Error,
        code,
        message: message.into(),
        labels: Vec::new(),
        notes: Vec::new(),
        help: None,
        plugin: None,
    })
}

pub fn error_with_help(code: &'static str, message: impl Into<String>, help: impl Into<String>) -> Problem {
    Box::new(Diagnostic { help: Some(help.into()), ..*error(code, message) })
}

pub fn as_warning(problem: Diagnostic) -> Diagnostic {
    Diagnostic { severity: Severity::Warning, ..problem }
}

pub fn no_thread(cause: io::Error) -> Problem {
    error("io", format!("cannot start a thread: {cause}"))
}

/// For `map_err`: "cannot `verb` `path`", with the system's reason.
pub fn cannot(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Problem {
    move |cause| error("io", format!("cannot {verb} `{}`: {cause}", path.display()))
}

pub fn label(file: &str, source: &Arc<str>, range: Range<usize>, text: &str) -> Label {
    Label { file: file.into(), source: source.clone(), range, text: text.to_owned() }
}
