//! As much of an editor as the benchmark needs.

use std::io::BufReader;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Instant;
use std::{iter, thread};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use super::Result;
use super::process::{self, PATIENCE};

/// A `chiba lsp`. It is killed on drop.
pub struct Client {
    process: Child,
    /// With the times at which they were read.
    messages: Receiver<(Message, Instant)>,
    /// The parameters of the last `publishDiagnostics` that was read for the awaited file.
    published: Option<(Value, Instant)>,
    uri: String,
    /// Counts on from one file to the next, so that late diagnostics are never taken for new ones.
    version: i32,
    requests: i32,
}

impl Client {
    pub fn start(command: &mut Command, root: &Path) -> Result<Self> {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut stdout = BufReader::new(process.stdout.take().expect("it is piped"));
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            iter::from_fn(|| Message::read(&mut stdout).ok()?).try_for_each(|it| sender.send((it, Instant::now())))
        });
        let mut client = Self { process, messages, published: None, uri: String::new(), version: 0, requests: 0 };
        let capabilities = json!({ "textDocument": { "publishDiagnostics": { "versionSupport": true } } });
        client.request("initialize", json!({ "rootUri": uri(root), "capabilities": capabilities }))?;
        client.notify("initialized", json!({}))?;
        Ok(client)
    }

    /// Closes the file before it, unsaved.
    pub fn open(&mut self, path: &Path, text: &str) -> Result<()> {
        let before = std::mem::replace(&mut self.uri, uri(path));
        if !before.is_empty() {
            self.notify("textDocument/didClose", json!({ "textDocument": { "uri": before } }))?;
        }
        self.version += 1;
        let document = json!({ "uri": self.uri, "languageId": "chiba", "version": self.version, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }))
    }

    pub fn insert(&mut self, at: Position, key: char) -> Result<()> {
        self.version += 1;
        let change = json!({ "range": { "start": at.json(), "end": at.json() }, "text": key });
        let document = json!({ "uri": self.uri, "version": self.version });
        self.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": [change] }))
    }

    pub fn ask(&mut self, method: &str, at: Position) -> Result<(Value, Instant)> {
        self.request(method, json!({ "textDocument": { "uri": self.uri }, "position": at.json() }))
    }

    /// Those of the open file as it is now.
    pub fn diagnostics(&mut self) -> Result<(Value, Instant)> {
        loop {
            match self.published.take() {
                Some((mut params, time)) if params["version"] == self.version => {
                    return Ok((params["diagnostics"].take(), time));
                }
                _ => _ = self.receive()?,
            }
        }
    }

    pub fn peak_kb(&self) -> Result<u64> {
        process::memory_kb(&self.process, "VmHWM:")
    }

    fn request(&mut self, method: &str, params: Value) -> Result<(Value, Instant)> {
        self.requests += 1;
        self.send(Request::new(self.requests.into(), method.to_owned(), params).into())?;
        loop {
            if let (response @ Message::Response(_), time) = self.receive()? {
                let mut response = serde_json::to_value(response)?;
                let result = response.get_mut("result").map(Value::take);
                return Ok((result.ok_or_else(|| format!("{method} failed: {response}"))?, time));
            }
        }
    }

    fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        self.send(Notification::new(method.to_owned(), params).into())
    }

    fn send(&mut self, message: Message) -> Result<()> {
        Ok(message.write(self.process.stdin.as_mut().expect("it is piped"))?)
    }

    fn receive(&mut self) -> Result<(Message, Instant)> {
        let received = self.messages.recv_timeout(PATIENCE);
        let (message, time) = received.map_err(|cause| format!("the server did not answer: {cause}"))?;
        if let Message::Notification(Notification { method, params }) = &message
            && method == "textDocument/publishDiagnostics"
            && params["uri"] == self.uri
            && self.published.as_ref().is_none_or(|(earlier, _)| earlier["version"] != params["version"])
        {
            self.published = Some((params.clone(), time));
        }
        Ok((message, time))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

impl Position {
    fn json(self) -> Value {
        json!({ "line": self.line, "character": self.character })
    }
}

fn uri(path: &Path) -> String {
    let escape = |&byte: &u8| match byte {
        b'/' | b'.' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    format!("file://{}", path.as_os_str().as_encoded_bytes().iter().map(escape).collect::<String>())
}
