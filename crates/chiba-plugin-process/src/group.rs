//! A plugin's process, with all that it starts.
//!
//! Each group is led by a guard: a shell that waits for a pipe from the compiler to close, and then kills the
//! group. So nothing outlives the compiler, however that ends. `PR_SET_PDEATHSIG` would not do: it follows the
//! spawning thread, and misses the plugin's children. The guard also keeps the group's id from being reused.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

static GROUPS: Mutex<Vec<Weak<Mutex<Members>>>> = Mutex::new(Vec::new());

/// Kills and reaps every plugin process. Calls in progress fail, and later ones start new processes. It takes
/// locks, so it is for a thread, not for a signal handler.
pub fn kill_all() {
    let groups: Vec<_> = lock(&GROUPS).iter().filter_map(Weak::upgrade).collect();
    groups.iter().for_each(|members| lock(members).kill());
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Dropping it kills it.
pub(crate) struct Group(Arc<Mutex<Members>>);

struct Members {
    /// `None` once it is reaped.
    guard: Option<Child>,
    plugin: Option<Child>,
}

impl Group {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let mut guard = Command::new("/bin/sh");
        guard.args(["-c", "read -r line; kill -s KILL 0"]).env_clear().current_dir("/").process_group(0);
        let guard = guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        command.process_group(guard.id().cast_signed());
        let mut members = Members { guard: Some(guard), plugin: None };
        members.plugin = Some(command.spawn()?);

        let members = Arc::new(Mutex::new(members));
        let mut groups = lock(&GROUPS);
        groups.retain(|group| group.strong_count() > 0);
        groups.push(Arc::downgrade(&members));
        Ok(Self(members))
    }

    /// How the plugin's own process ended, if it has.
    pub fn status(&self) -> Option<ExitStatus> {
        lock(&self.0).plugin.as_mut()?.try_wait().ok()?
    }

    pub fn kill(&self) {
        lock(&self.0).kill();
    }
}

impl Members {
    fn kill(&mut self) {
        let Some(mut guard) = self.guard.take() else { return };
        // SAFETY: the call takes no pointer. The guard is not reaped yet, so the id is still this group's.
        unsafe { libc::killpg(guard.id().cast_signed(), libc::SIGKILL) };
        if let Some(plugin) = &mut self.plugin {
            // It may have left the group. Both calls fail only if it is gone already.
            _ = plugin.kill();
            _ = plugin.wait();
        }
        _ = guard.wait();
    }
}

impl Drop for Members {
    fn drop(&mut self) {
        self.kill();
    }
}
