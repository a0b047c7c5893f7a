//! Keeps a panic to the piece of work that it happened in.

use std::panic::{self, AssertUnwindSafe};

use chiba_pipeline::{Diagnostic, Severity};
use lsp_server::{ErrorCode, ResponseError};

use crate::transport::error;

/// What to tell the user.
#[derive(Debug, Clone)]
pub struct Panic(pub String);

pub fn catch<R>(work: impl FnOnce() -> R) -> Result<R, Panic> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let cause = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Panic(format!("the compiler has a bug; please report it: {}", cause.unwrap_or("it panicked")))
    })
}

impl Panic {
    pub fn diagnostic(self) -> Diagnostic {
        unplaced_error("internal", self.0)
    }
}

impl From<Panic> for ResponseError {
    fn from(panic: Panic) -> Self {
        error(ErrorCode::InternalError, panic.0)
    }
}

pub fn unplaced_error(code: &'static str, message: String) -> Diagnostic {
    let (labels, notes, help, plugin) = Default::default();
    Diagnostic { severity: Severity::Error, code, message, labels, notes, help, plugin }
}
