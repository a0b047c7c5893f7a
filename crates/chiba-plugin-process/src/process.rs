//! The conversation with one live process.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use chiba_plugin::wire::{self, Hello, IrFormat, Json, Message, PROTOCOL, RpcError, method};
use chiba_plugin::{Context, Error};

use crate::Description;
use crate::fault::{Fault, quote};
use crate::files::find_executable;
use crate::group::Group;
use crate::patience::Patience;
use crate::pipes::Pipes;

/// The id of the first request after `hello`.
pub(crate) const FIRST_CALL_ID: u64 = 2;
/// How long a process that has closed its output gets to exit, so that its status can be shown.
const EXIT_WAIT: Duration = Duration::from_millis(500);

pub(crate) struct Request<'a> {
    pub method: &'static str,
    pub params: Json,
    /// Answers the plugin's own requests.
    pub context: Option<&'a Context<'a>>,
}

/// Dropping it kills it.
pub(crate) struct Process {
    group: Group,
    pipes: Pipes,
    format: IrFormat,
    last_id: u64,
    /// How many bytes were written since the last request began.
    written: usize,
}

impl Process {
    pub fn spawn(folder: &Path, description: &Description) -> io::Result<Self> {
        let executable = find_executable(folder, &description.program);
        let mut command = Command::new(executable.ok_or_else(|| io::Error::other("it is not on `PATH`"))?);
        command.arg0(&description.program).args(&description.arguments);
        command.current_dir(folder).env("PYTHONDONTWRITEBYTECODE", "1");
        let pipes = Pipes::attach(&mut command)?;
        Ok(Self { group: Group::spawn(command)?, pipes, format: description.format, last_id: 0, written: 0 })
    }

    pub fn greet(&mut self, patience: &mut Patience<'_>) -> Result<(), Fault> {
        let method = method::HELLO;
        let request = Request { method, params: wire::to_json(&Hello::params()), context: None };
        let result = self.call(&request, patience)?.map_err(|error| Fault::Refused { method, error })?;
        let hello: Hello = wire::from_json(&result).map_err(|problem| Fault::Malformed { method, problem })?;
        if hello.protocol == PROTOCOL { Ok(()) } else { Err(Fault::WrongProtocol(hello.protocol)) }
    }

    /// Sends a request, and serves the plugin's own until it answers.
    pub fn call(
        &mut self,
        request: &Request<'_>,
        patience: &mut Patience<'_>,
    ) -> Result<Result<Json, RpcError>, Fault> {
        self.last_id += 1;
        self.written = 0;
        self.send(&wire::request_line(self.last_id, request.method, &request.params), patience)?;
        loop {
            match self.receive(patience)? {
                Message::Notification => {}
                Message::Response { id, result } if id == self.last_id => return Ok(result),
                // A null id says that the request could not be read.
                Message::Response { id, result: Err(error) } if id.is_null() => return Ok(Err(error)),
                Message::Response { id, .. } => return Err(Fault::WrongId { sent: self.last_id, received: id }),
                Message::Request { id, method, params } => {
                    let result = match request.context {
                        Some(context) => {
                            patience.excusing(|| wire::answer_question(&method, &params, context, self.format))
                        }
                        None => Err(RpcError::method_not_found(&method)),
                    };
                    self.send(&wire::response_line(&id, &result), patience)?;
                }
            }
        }
    }

    /// Stops early if the process has ended; what it printed then tells why.
    fn send(&mut self, line: &str, patience: &mut Patience<'_>) -> Result<(), Fault> {
        let mut unsent = line.as_bytes();
        loop {
            let count = self.pipes.write(unsent)?;
            self.written += count;
            unsent = &unsent[count..];
            if unsent.is_empty() || self.pipes.output_is_closed() || self.has_ended() {
                return Ok(());
            }
            self.pipes.wait(unsent, patience.next_wait()?)?;
        }
    }

    fn receive(&mut self, patience: &mut Patience<'_>) -> Result<Message, Fault> {
        loop {
            while let Some(line) = self.pipes.take_line() {
                // The UTF-8 writers of some platforms begin with a byte order mark.
                let line = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line);
                if !line.trim_ascii().is_empty() {
                    return parse(line);
                }
            }
            // A child may hold the output open after the plugin itself has ended.
            let is_over = self.pipes.output_is_closed()
                || self.pipes.wait(&[], patience.next_wait()?)? == 0
                    && self.has_ended()
                    && self.pipes.read_output()? == 0;
            if is_over {
                return Err(Fault::Ended(self.wait_for_exit(Instant::now() + EXIT_WAIT)));
            }
        }
    }

    pub fn has_ended(&self) -> bool {
        self.group.status().is_some()
    }

    /// Whether it has read nothing of the last request.
    pub fn missed_request(&self) -> bool {
        self.pipes.unread() >= self.written
    }

    /// Asks it to exit.
    pub fn close_input(&mut self) {
        self.pipes.close_input();
    }

    pub fn wait_for_exit(&mut self, deadline: Instant) -> Option<ExitStatus> {
        while !self.has_ended() && Instant::now() < deadline {
            self.pipes.wait(&[], Duration::from_millis(1)).ok()?;
        }
        self.group.status()
    }

    /// What it wrote to standard error since this was last called, as a note for an error.
    pub fn take_log(&mut self) -> Option<String> {
        let log = self.pipes.take_log();
        (!log.is_empty()).then(|| format!("its standard error:\n{log}"))
    }

    /// Kills it, and tells all that is known about its failure.
    pub fn fail(mut self, fault: &Fault) -> Error {
        self.group.kill();
        let mut error = fault.to_error();
        if matches!(fault, Fault::TimedOut | Fault::Ended(_)) && !self.pipes.rest().is_empty() {
            error.notes.push(format!("it printed {} with no line end", quote(self.pipes.rest())));
        }
        error.notes.extend(self.take_log());
        error
    }
}

fn parse(line: &[u8]) -> Result<Message, Fault> {
    Message::parse(line).ok_or_else(|| match chiba_encoding::decode(line) {
        Ok(_) => Fault::Junk(quote(line)),
        Err(fault) => Fault::Encoding(fault, quote(line)),
    })
}
