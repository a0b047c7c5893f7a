//! A plugin's errors and warnings.

use std::fmt;

use chiba_ir::Symbol;
use chiba_ir::cir::Origin;

/// Why a plugin fails the build.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// What is wrong.
    pub message: String,
    /// More to show under the message.
    pub notes: Vec<String>,
    /// The function at fault, which may belong to another unit. Without one, the unit's first is shown.
    pub function: Option<Symbol>,
    /// The expression at fault in that function.
    pub origin: Option<Origin>,
    /// Whether the next build may reuse it.
    pub kind: ErrorKind,
}

/// Whether an error is a plugin's answer, or stands for the lack of one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// It follows from the input, and is remembered like any outcome.
    Answer,
    /// The plugin broke down. The next build tries again.
    Crash,
    /// The plugin ran out of time. The next build tries again, but this one does not call it any more.
    Timeout,
}

/// A remark that does not fail the build. It may go with any outcome.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// What may be wrong.
    pub message: String,
    /// More to show under the message.
    pub notes: Vec<String>,
    /// The function that it is about. Without one, the unit's first is shown.
    pub function: Option<Symbol>,
    /// The expression that it is about in that function.
    pub origin: Option<Origin>,
}

impl Error {
    /// An error about the whole unit.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), notes: Vec::new(), function: None, origin: None, kind: ErrorKind::Answer }
    }

    /// Says whether the next build may reuse it.
    #[must_use]
    pub fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }
}

impl Warning {
    /// A warning about the whole unit.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), notes: Vec::new(), function: None, origin: None }
    }
}

macro_rules! placeable {
    ($($name:ident),*) => {$(
        impl $name {
            /// Points it at a function.
            #[must_use]
            pub fn in_function(self, function: Symbol) -> Self {
                Self { function: Some(function), origin: None, ..self }
            }

            /// Points it at an expression of a function.
            #[must_use]
            pub fn at(self, function: Symbol, origin: Origin) -> Self {
                Self { function: Some(function), origin: Some(origin), ..self }
            }

            /// Adds a note.
            #[must_use]
            pub fn with_note(mut self, note: impl Into<String>) -> Self {
                self.notes.push(note.into());
                self
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.message)
            }
        }
    )*};
}
placeable!(Error, Warning);

impl std::error::Error for Error {}
