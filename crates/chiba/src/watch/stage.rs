//! What must be wound up before a watch may end: output being written, and the running program.

use std::ffi::OsString;
use std::mem::MaybeUninit;
use std::process::Child;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{io, thread};

use crate::args::Target;
use crate::output::Executable;
use crate::program;
use crate::report::Reporter;

#[derive(Default)]
pub struct Stage(Mutex<State>);

#[derive(Default)]
enum State {
    #[default]
    Idle,
    Running(Child),
    Closed,
}

impl Stage {
    /// Does `work` unless the watch has ended, and holds off the end meanwhile.
    pub fn while_open<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let state = self.state();
        (!matches!(*state, State::Closed)).then(work)
    }

    pub fn start_program(
        self: &Arc<Self>,
        executable: Executable,
        target: Target,
        args: &[OsString],
        reporter: &Arc<Reporter>,
    ) {
        let mut state = self.state();
        let State::Idle = *state else { return };
        match program::start(executable, target, args) {
            Ok(child) => {
                let (id, stage, reporter) = (child.id(), self.clone(), reporter.clone());
                *state = State::Running(child);
                // Without this thread the program's end goes unannounced, and nothing worse.
                _ = thread::Builder::new().spawn(move || stage.announce_exit(id, &reporter));
            }
            Err(problem) => _ = reporter.complain(&problem),
        }
    }

    pub fn stop_program(&self) {
        self.state().stop_program();
    }

    pub fn close(&self) {
        let mut state = self.state();
        state.stop_program();
        *state = State::Closed;
    }

    fn announce_exit(&self, id: u32, reporter: &Reporter) {
        await_exit(id);
        let status = match &mut *self.state() {
            State::Running(child) if child.id() == id => child.try_wait(),
            _ => return,
        };
        if let Ok(Some(status)) = status {
            reporter.status("Exited", &format!("with status {}", program::exit_code(status)));
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn stop_program(&mut self) {
        if let Self::Running(child) = self {
            _ = child.kill();
            _ = child.wait();
            *self = Self::Idle;
        }
    }
}

/// Leaves the child to be reaped by its owner, so that its id cannot be reused before a `kill`.
fn await_exit(id: u32) {
    let mut info = MaybeUninit::<libc::siginfo_t>::zeroed();
    // SAFETY: `info` is valid for writing one `siginfo_t`.
    while unsafe { libc::waitid(libc::P_PID, id, info.as_mut_ptr(), libc::WEXITED | libc::WNOWAIT) } != 0
        && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
}
