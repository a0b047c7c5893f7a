//! Keeps panics off the terminal until it is known whose fault they are.

use std::panic;
use std::sync::Once;

use chiba_pipeline::bug;

use crate::Process;
use crate::report::{printable, write_stderr};
use crate::status::Status;

pub fn install_panic_hook(process: Process) {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            // A plugin's panic becomes that plugin's diagnostic.
            if !chiba_pipeline::in_plugin() {
                bug::note_panic(info);
                if process == Process::Shared {
                    previous(info);
                }
            }
        }));
    });
}

/// The last resort, for a bug that comes before there is a reporter, or lies in it.
pub fn guard(command: impl FnOnce() -> Status) -> Status {
    bug::catch(command).unwrap_or_else(|bug| {
        write_stderr(&printable(&format!("error: {bug}\n")));
        Status::Bug
    })
}
