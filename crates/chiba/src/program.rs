//! Starts a built program.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

use crate::args::{RUN_MODULE, Target};
use crate::output::Executable;
use crate::problem::{self, Problem};

/// The program shares our standard streams. A temporary executable is removed here, as soon as the system has
/// loaded it, so that nothing stays behind however this process ends.
pub fn start(executable: Executable, target: Target, args: &[OsString]) -> Result<Child, Problem> {
    let mut command = match target {
        Target::Native => Command::new(executable.path()),
        Target::Wasm => engine_for(executable.path()).map_err(problem::cannot("run", executable.path()))?,
    };
    command.args(args);
    #[cfg(target_os = "linux")]
    end_with_this_thread(&mut command);
    command.spawn().map_err(problem::cannot("run", executable.path()))
}

/// This executable, as an engine. It inherits the open module, which may be removed or replaced before it is read.
fn engine_for(module: &Path) -> io::Result<Command> {
    let file = File::open(module)?;
    // This name holds even if the compiler has been replaced since it started.
    let this = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = Command::new(this);
    command.args([RUN_MODULE, &format!("/dev/fd/{}", file.as_raw_fd()), "--"]).arg(module);
    // SAFETY: the request takes one integer and touches no memory, and the closure keeps the file open.
    let keep_open = move || match unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETFD, 0) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    };
    // SAFETY: the closure makes one system call, which neither allocates nor locks.
    unsafe { command.pre_exec(keep_open) };
    Ok(command)
}

/// The status as a shell gives it: 128 plus the number of a fatal signal.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().or_else(|| Some(128 + status.signal()?)).map_or(u8::MAX, |code| code as u8)
}

/// Keeps a tool and its children from asking questions on our terminal. Ctrl-C then misses it, so it ends with us.
pub fn leave_terminal(command: &mut Command) {
    let new_session = || {
        // SAFETY: it takes no arguments and touches no memory.
        unsafe { libc::setsid() };
        Ok(())
    };
    // SAFETY: the closure makes one system call, which neither allocates nor locks.
    unsafe { command.pre_exec(new_session) };
    #[cfg(target_os = "linux")]
    end_with_this_thread(command);
}

/// Leaves no program running even if the compiler is killed outright.
#[cfg(target_os = "linux")]
fn end_with_this_thread(command: &mut Command) {
    let parent = std::process::id();
    let ask_for_signal = move || {
        // SAFETY: this request takes one integer and touches no memory.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) };
        let is_orphan = std::os::unix::process::parent_id() != parent;
        if is_orphan { Err(io::Error::from_raw_os_error(libc::ESRCH)) } else { Ok(()) }
    };
    // SAFETY: the closure makes two system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(ask_for_signal) };
}
