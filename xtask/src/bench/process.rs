//! Runs compilers and their programs in a temporary folder.

use std::io::{BufRead, BufReader, Write};
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use serde_json::Value;
use tempfile::TempDir;

use super::Result;
use super::program::File;

/// Only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(600);
/// What every compiler is told to write.
pub const OUTPUT: &str = "program";

pub struct Folder(TempDir);

pub struct Cost {
    pub time: Duration,
    pub peak_kb: u64,
}

impl Folder {
    pub fn with(mut files: impl Iterator<Item = File>) -> Result<Self> {
        let folder = Self(TempDir::new()?);
        fs::create_dir(folder.path("src"))?;
        files.try_for_each(|file| folder.save(&file).map(drop))?;
        Ok(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Gives the time just before the file was closed.
    pub fn save(&self, (name, text): &File) -> Result<Instant> {
        let mut file = fs::File::create(self.path(name))?;
        file.write_all(text.as_bytes())?;
        Ok(Instant::now())
    }

    pub fn command(&self, program: impl AsRef<Path>, args: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(args).current_dir(self.0.path()).env_remove("CHIBA_CACHE_DIR").stdin(Stdio::null());
        command
    }
}

/// Runs a command that must succeed.
pub fn cost_of(command: &mut Command) -> Result<Cost> {
    let (started, mut status, mut usage) = (Instant::now(), 0, MaybeUninit::<libc::rusage>::zeroed());
    let id = command.spawn().map_err(|cause| format!("cannot run {command:?}: {cause}"))?.id();
    // SAFETY: both pointers are valid for writing, and the id is that of our own child, which is not yet reaped.
    if unsafe { libc::wait4(id as libc::pid_t, &mut status, 0, usage.as_mut_ptr()) } < 0 {
        return Err(io::Error::last_os_error().into());
    }
    let time = started.elapsed();
    if status != 0 {
        return Err(format!("{command:?} failed").into());
    }
    // SAFETY: it holds only integers, and was zeroed.
    Ok(Cost { time, peak_kb: unsafe { usage.assume_init() }.ru_maxrss as u64 })
}

pub fn expect_output(command: &mut Command, expected: i64) -> Result<()> {
    let ran = command.stderr(Stdio::inherit()).output()?;
    let printed = String::from_utf8_lossy(&ran.stdout);
    if !ran.status.success() || printed.trim() != expected.to_string() {
        return Err(
            format!("the program is stale or wrong: it printed {printed:?}, not {expected} ({})", ran.status).into()
        );
    }
    Ok(())
}

/// `field` heads a line of the process's status.
pub fn memory_kb(process: &Child, field: &str) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", process.id()))?;
    let line = status.lines().find_map(|line| line.strip_prefix(field)).ok_or("the compiler has ended")?;
    Ok(line.trim_end_matches("kB").trim().parse()?)
}

/// A `chiba watch` that prints JSON. It is killed on drop.
pub struct Watch {
    process: Child,
    /// With the times at which they were read.
    lines: Receiver<(String, Instant)>,
}

impl Watch {
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut process = command.args(["--message-format", "json"]).stdout(Stdio::piped()).spawn()?;
        let stdout = BufReader::new(process.stdout.take().expect("it is piped"));
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            stdout.lines().map_while(io::Result::ok).try_for_each(|it| sender.send((it, Instant::now())))
        });
        Ok(Self { process, lines })
    }

    /// When the next build ended, which must have nothing to complain of.
    pub fn finished(&self) -> Result<Instant> {
        let (line, time) = self.lines.recv_timeout(PATIENCE).map_err(|cause| format!("no build ended: {cause}"))?;
        let message: Value = serde_json::from_str(&line)?;
        if message["ok"] == true { Ok(time) } else { Err(format!("the watch said {line}").into()) }
    }

    pub fn resident_kb(&self) -> Result<u64> {
        memory_kb(&self.process, "VmRSS:")
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
