//! A plugin's three standard streams, none of which can block the compiler.

use std::io::{self, BufRead, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::process::Command;
use std::time::Duration;

use crate::fault::{Fault, printable};

pub(crate) const MAX_LINE: usize = 256 << 20;
/// How much of standard error is kept.
const LOG_TAIL: usize = 4 << 10;
/// What a pipe usually holds.
const CHUNK: usize = 64 << 10;
/// The most that a pipe can be made to hold without privileges.
const MAX_PIPE: usize = 1 << 20;

/// Each stream is `None` once it is closed.
pub(crate) struct Pipes {
    input: Option<PipeWriter>,
    /// With this copy of the plugin's end, a write never raises `SIGPIPE`, and what was not read can be counted.
    input_reader: PipeReader,
    output: Option<PipeReader>,
    errors: Option<PipeReader>,
    chunk: Box<[u8]>,
    received: Vec<u8>,
    /// Where the next line starts in `received`, and how far that is known to have no line end.
    line_start: usize,
    searched: usize,
    log: Vec<u8>,
}

impl Pipes {
    /// Gives `command` the other ends. It must be dropped once it is spawned.
    pub fn attach(command: &mut Command) -> io::Result<Self> {
        let (input_reader, input) = io::pipe()?;
        let (output, output_writer) = io::pipe()?;
        let (errors, errors_writer) = io::pipe()?;
        [input.as_raw_fd(), output.as_raw_fd(), errors.as_raw_fd()].into_iter().try_for_each(set_non_blocking)?;
        command.stdin(input_reader.try_clone()?).stdout(output_writer).stderr(errors_writer);
        Ok(Self {
            input: Some(input),
            input_reader,
            output: Some(output),
            errors: Some(errors),
            chunk: vec![0; CHUNK].into(),
            received: Vec::new(),
            line_start: 0,
            searched: 0,
            log: Vec::new(),
        })
    }

    /// Writes as much as fits, and says how much that was.
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.input.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write(bytes) {
            Err(error) if is_passing(&error) => Ok(0),
            result => result,
        }
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// How many of the written bytes the plugin has not read.
    pub fn unread(&self) -> usize {
        let mut count: libc::c_int = 0;
        // SAFETY: the descriptor is open, and `FIONREAD` writes one `c_int`.
        unsafe { libc::ioctl(self.input_reader.as_raw_fd(), libc::FIONREAD, &raw mut count) };
        count.try_into().unwrap_or(0)
    }

    pub fn output_is_closed(&self) -> bool {
        self.output.is_none()
    }

    /// Waits until something can be read, or some of `unsent` can be written, and reads it. It says how many bytes
    /// of standard output came.
    pub fn wait(&mut self, unsent: &[u8], limit: Duration) -> Result<usize, Fault> {
        let entry = |fd: Option<RawFd>, events| libc::pollfd { fd: fd.unwrap_or(-1), events, revents: 0 };
        let mut entries = [
            entry(self.output.as_ref().map(AsRawFd::as_raw_fd), libc::POLLIN),
            entry(self.errors.as_ref().map(AsRawFd::as_raw_fd), libc::POLLIN),
            entry(self.input.as_ref().filter(|_| !unsent.is_empty()).map(AsRawFd::as_raw_fd), libc::POLLOUT),
        ];
        let millis = limit.as_micros().div_ceil(1000).try_into().unwrap_or(libc::c_int::MAX);
        // SAFETY: the pointer and the length are those of a live array.
        if unsafe { libc::poll(entries.as_mut_ptr(), entries.len() as libc::nfds_t, millis) } < 0 {
            let error = io::Error::last_os_error();
            return if is_passing(&error) { Ok(0) } else { Err(error.into()) };
        }
        if entries[1].revents != 0 {
            self.read_errors();
        }
        if entries[0].revents != 0 { self.read_output() } else { Ok(0) }
    }

    pub fn read_output(&mut self) -> Result<usize, Fault> {
        self.received.drain(..self.line_start);
        self.searched -= std::mem::take(&mut self.line_start);
        if self.received.len() > MAX_LINE {
            return Err(Fault::LongLine);
        }
        let count = read_some(&mut self.output, &mut self.chunk);
        self.received.extend_from_slice(&self.chunk[..count]);
        Ok(count)
    }

    /// The next whole line of standard output.
    pub fn take_line(&mut self) -> Option<&[u8]> {
        self.searched += (&self.received[self.searched..]).skip_until(b'\n').ok()?;
        if self.searched == self.line_start || self.received[self.searched - 1] != b'\n' {
            return None;
        }
        let start = std::mem::replace(&mut self.line_start, self.searched);
        Some(&self.received[start..self.searched])
    }

    /// What came after the last line that was taken.
    pub fn rest(&self) -> &[u8] {
        self.received[self.line_start..].trim_ascii()
    }

    /// The end of what the plugin wrote to standard error since this was last called.
    pub fn take_log(&mut self) -> String {
        // The plugin may go on writing, so only what the pipe can have held is read.
        for _ in 0..MAX_PIPE / CHUNK {
            if self.read_errors() < CHUNK {
                break;
            }
        }
        let log = std::mem::take(&mut self.log);
        printable(String::from_utf8_lossy(&log).trim_end())
    }

    fn read_errors(&mut self) -> usize {
        let count = read_some(&mut self.errors, &mut self.chunk);
        self.log.extend_from_slice(&self.chunk[count.saturating_sub(LOG_TAIL)..count]);
        self.log.drain(..self.log.len().saturating_sub(LOG_TAIL));
        count
    }
}

/// Closes the pipe at its end, or if it fails.
fn read_some(pipe: &mut Option<PipeReader>, buffer: &mut [u8]) -> usize {
    match pipe.as_mut().map(|pipe| pipe.read(buffer)) {
        Some(Ok(count @ 1..)) => return count,
        Some(Err(error)) if is_passing(&error) => {}
        _ => *pipe = None,
    }
    0
}

fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}

fn set_non_blocking(fd: RawFd) -> io::Result<()> {
    // SAFETY: the call takes no pointer, and the caller holds the descriptor open.
    if unsafe { libc::fcntl(fd, libc::F_SETFL, libc::O_NONBLOCK) } < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}
