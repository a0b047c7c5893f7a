//! The ways in which a link fails.

use std::path::PathBuf;
use std::process::ExitStatus;
use std::{fmt, io};

/// Why no executable was written. A `unit` is an index into the slice that was linked.
#[derive(Debug)]
pub enum LinkError {
    /// Reachable code in `unit` calls a C function that no library has, or any WASI function.
    UndefinedForeign {
        name: String,
        unit: usize,
    },
    /// Reachable code in `unit` names a function that no unit defines.
    UndefinedFunction {
        name: String,
        unit: usize,
    },
    /// `unit` defines a public function that an earlier one does too.
    DuplicateFunction {
        name: String,
        unit: usize,
    },
    UndefinedEntry {
        name: String,
    },
    /// The program cannot be reached with 32-bit offsets.
    TooLarge,
    Io {
        path: PathBuf,
        error: io::Error,
    },
    /// The C compiler, which drives the system's linker, could not be started.
    LinkerNotFound {
        program: String,
        error: io::Error,
    },
    LinkerFailed {
        program: String,
        status: ExitStatus,
        output: String,
    },
    UnsupportedHost,
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UndefinedForeign { name, .. } => {
                write!(f, "the foreign function `{}` does not exist on the native target", name.escape_debug())
            }
            Self::UndefinedFunction { name, .. } => write!(f, "the function `{name}` is used but has no code"),
            Self::DuplicateFunction { name, .. } => write!(f, "the function `{name}` is defined twice"),
            Self::UndefinedEntry { name } => write!(f, "the entry function `{name}` has no code"),
            Self::TooLarge => f.write_str("the program's code and data take more than 2 GiB"),
            Self::Io { path, error } => write!(f, "cannot write `{}`: {error}", path.display()),
            Self::LinkerNotFound { program, error } => {
                write!(f, "cannot run the linker `{program}`: {error}; install a C compiler, or name one in `CC`")
            }
            Self::LinkerFailed { program, status, output } => {
                write!(f, "the linker `{program}` failed ({status})")?;
                output.lines().try_for_each(|line| write!(f, "\n{line}"))
            }
            Self::UnsupportedHost => crate::write_unsupported_host(f),
        }
    }
}

impl std::error::Error for LinkError {}
