//! Turns a panic of the compiler into a short notice and its own exit status.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::fmt::Write;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::{Mutex, Once, PoisonError};

use crate::Process;
use crate::report::{printable, write_stderr};
use crate::status::Status;

/// Kept rather than printed, because only the place that catches a panic knows whether it is a bug.
static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

pub fn install_panic_hook(process: Process) {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| match process {
            // It becomes that plugin's diagnostic.
            _ if chiba_pipeline::in_plugin() => {}
            Process::Owned => *LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner) = describe(info),
            Process::Shared => previous(info),
        }));
    });
}

pub fn guard(command: impl FnOnce() -> Status) -> Status {
    panic::catch_unwind(AssertUnwindSafe(command)).unwrap_or_else(|_| {
        let details = LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner);
        write_stderr(&format!(
            "error: the compiler has a bug, and stopped\n{}\
             note: please report it, with the input and the command; this is chiba {}\n",
            printable(&details),
            env!("CARGO_PKG_VERSION"),
        ));
        Status::Bug
    })
}

fn describe(info: &PanicHookInfo<'_>) -> String {
    let mut text = format!("note: {}\n", info.payload_as_str().unwrap_or("it panicked"));
    if let Some(location) = info.location() {
        _ = writeln!(text, "note: at {location}");
    }
    let backtrace = Backtrace::capture();
    if backtrace.status() == BacktraceStatus::Captured {
        _ = write!(text, "{backtrace}");
    }
    text
}
