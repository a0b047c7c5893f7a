//! Ends watches and plugins' processes on Ctrl-C, SIGTERM and SIGHUP.

use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, Once, PoisonError, Weak};

use crate::status::Status;

const INTERRUPTED: i32 = 128 + libc::SIGINT;

/// A process gets one handler for life, while an embedder may watch many times.
static LISTENERS: Mutex<Vec<Weak<Sender<Status>>>> = Mutex::new(Vec::new());

/// A signal sends a status to `end` for as long as the result lives.
pub fn listen(end: Sender<Status>) -> Arc<Sender<Status>> {
    let end = Arc::new(end);
    LISTENERS.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::downgrade(&end));
    install();
    end
}

/// From now on, a signal leaves no plugin's process behind.
pub fn install() {
    static INSTALL: Once = Once::new();
    // This fails only if an embedder has set a handler, which then decides.
    INSTALL.call_once(|| _ = ctrlc::set_handler(notify_listeners));
}

fn notify_listeners() {
    let listeners = std::mem::take(&mut *LISTENERS.lock().unwrap_or_else(PoisonError::into_inner));
    let told = listeners.iter().filter_map(Weak::upgrade).filter(|end| end.send(Status::Success).is_ok());
    // With no watch left to end, or on a second signal, do as a process without a handler would.
    if told.count() == 0 {
        chiba_plugin_process::kill_all();
        std::process::exit(INTERRUPTED);
    }
}
