//! Runs a plugin as a process of its own.

use std::io::{self, BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::thread;

use serde_json::Value;

use crate::recording::Call;
use crate::wire::{
    Answer, Answers, Asker, CheckArgs, Decoded, Hello, IrFormat, Json, Link, LinkAnswer, Message, RemoteHost, RpcError,
    Run, RunAll, Verdict, from_json, method, request_line, response_line, to_json,
};
use crate::{Error, ErrorKind, Outcome, Plugin};

/// As much as a plugin has inside the compiler, so that it may recurse over any tree.
const STACK_SIZE: usize = 512 << 20;

/// Answers the compiler on standard input and output until it closes them. Return the result from `main`.
///
/// The plugin must print to standard error only. The compiler takes its name, hooks and scope from its
/// `chiba-plugin.toml`, and not from [`Plugin::metadata`].
pub fn serve(plugin: impl Plugin) -> ExitCode {
    let served = thread::scope(|scope| {
        let work = || serve_on(&plugin, io::stdin().lock(), io::stdout());
        let worker = thread::Builder::new().name("plugin".into()).stack_size(STACK_SIZE).spawn_scoped(scope, work)?;
        worker.join().unwrap_or_else(|_| Err(io::Error::other("it panicked")))
    });
    match served {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("the plugin cannot serve the compiler: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Like [`serve`], on any pair of streams.
pub fn serve_on(plugin: &dyn Plugin, input: impl BufRead, output: impl Write) -> io::Result<()> {
    let mut connection = Connection { input, output, last_id: 0 };
    while let Some(line) = connection.receive()? {
        let (id, result) = match Message::parse(&line) {
            Some(Message::Request { id, method, params }) => {
                let result = catch_unwind(AssertUnwindSafe(|| dispatch(plugin, &method, &params, &mut connection)));
                let result = result.unwrap_or_else(|panic| {
                    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                    Err(RpcError::internal(format!("it panicked: {}", text.unwrap_or("no message"))))
                });
                (id, result)
            }
            Some(Message::Notification | Message::Response { .. }) => continue,
            None => (Value::Null, Err(RpcError { code: RpcError::PARSE_ERROR, message: NOT_A_MESSAGE.into() })),
        };
        connection.send(&response_line(&id, &result))?;
    }
    Ok(())
}

const NOT_A_MESSAGE: &str = "the line is not a JSON-RPC message";

fn dispatch(plugin: &dyn Plugin, name: &str, params: &Json, asker: &mut dyn Asker) -> Result<Json, RpcError> {
    let invalid = RpcError::invalid_params;
    Ok(match name {
        method::HELLO => to_json(&Hello::result()),
        method::RUN => to_json(&run(plugin, from_json(params).and_then(Run::read).map_err(invalid)?, asker)?.pop()),
        method::RUN_ALL => {
            let outcomes = run(plugin, from_json(params).and_then(RunAll::read).map_err(invalid)?, asker)?;
            to_json(&Answers { outcomes })
        }
        method::LINK => {
            let result = plugin.link(&from_json(params).and_then(Link::read).map_err(invalid)?);
            result.as_ref().err().map_or(Ok(()), check_is_answer)?;
            to_json(&LinkAnswer::new(&result))
        }
        method::CHECK_ARGS => {
            let CheckArgs { args } = from_json(params).map_err(invalid)?;
            to_json(&Verdict::new(plugin.check_args(&args).err().as_ref()))
        }
        _ => return Err(RpcError::method_not_found(name)),
    })
}

fn run(plugin: &dyn Plugin, (call, format): (Call, IrFormat), asker: &mut dyn Asker) -> Result<Vec<Answer>, RpcError> {
    let host = RemoteHost::new(asker);
    let replies = call.make(plugin, &host);
    host.finish().map_err(RpcError::internal)?;
    for reply in &replies {
        if let Outcome::Error(error) = &reply.outcome {
            check_is_answer(error)?;
        }
    }
    Ok(replies.iter().map(|reply| Answer::new(reply, format)).collect())
}

/// The compiler remembers an `error` outcome, so a breakdown must travel as a JSON-RPC error.
fn check_is_answer(error: &Error) -> Result<(), RpcError> {
    if error.kind == ErrorKind::Answer { Ok(()) } else { Err(RpcError::internal(error.message.clone())) }
}

struct Connection<R, W> {
    input: R,
    output: W,
    last_id: u64,
}

impl<R: BufRead, W: Write> Connection<R, W> {
    fn send(&mut self, line: &str) -> io::Result<()> {
        self.output.write_all(line.as_bytes())?;
        self.output.flush()
    }

    /// The next line that is not blank.
    fn receive(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        while self.input.read_until(b'\n', &mut line)? > 0 {
            if !line.trim_ascii().is_empty() {
                return Ok(Some(line));
            }
            line.clear();
        }
        Ok(None)
    }
}

impl<R: BufRead, W: Write> Asker for Connection<R, W> {
    fn ask(&mut self, method: &str, params: &Json) -> Decoded<Json> {
        self.last_id += 1;
        self.send(&request_line(self.last_id, method, params)).map_err(|error| error.to_string())?;
        loop {
            let line = self.receive().map_err(|error| error.to_string())?.ok_or("the compiler has gone")?;
            match Message::parse(&line).ok_or(NOT_A_MESSAGE)? {
                Message::Notification => {}
                Message::Response { id, result } if id == self.last_id => return result.map_err(|error| error.message),
                Message::Response { .. } | Message::Request { .. } => return Err("a message came out of turn".into()),
            }
        }
    }
}
