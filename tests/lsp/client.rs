//! A client of the real binary. It waits for states, never for times.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

/// Files go by their names in the sandbox, or by a URI.
pub struct Client<'a> {
    pub sandbox: &'a Sandbox,
    process: Child,
    messages: Receiver<Value>,
    /// All that the server has sent so far.
    pub heard: Vec<Value>,
    /// The answer to `initialize`.
    pub introduction: Value,
    versions: BTreeMap<String, i64>,
    requests: i64,
}

impl<'a> Client<'a> {
    /// With the sandbox as its folder, and no capabilities.
    pub fn start(sandbox: &'a Sandbox) -> Self {
        Self::start_with(sandbox, json!({}))
    }

    /// `fields` replace those of the usual parameters of `initialize`.
    pub fn start_with(sandbox: &'a Sandbox, fields: Value) -> Self {
        Self::spawn(sandbox).initialized(fields)
    }

    pub fn initialized(self, fields: Value) -> Self {
        let mut client = self;
        let mut params = json!({ "processId": null, "rootUri": client.uri(""), "capabilities": {} });
        fields.as_object().unwrap().iter().for_each(|(key, value)| params[key] = value.clone());
        client.introduction = client.request("initialize", params);
        client.notify("initialized", json!({}));
        client
    }

    pub fn spawn(sandbox: &'a Sandbox) -> Self {
        Self::spawn_with(sandbox, &[])
    }

    pub fn spawn_with(sandbox: &'a Sandbox, variables: &[(&str, &str)]) -> Self {
        let mut command = sandbox.command("lsp --stdio");
        let mut process =
            command.envs(variables.iter().copied()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(process.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || std::iter::from_fn(|| read_message(&mut output)).try_for_each(|it| sender.send(it)));
        let (heard, introduction, versions, requests) = Default::default();
        Self { sandbox, process, messages, heard, introduction, versions, requests }
    }

    pub fn uri(&self, name: &str) -> String {
        if name.contains(':') { name.to_owned() } else { format!("file://{}", self.sandbox.path(name).display()) }
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.process.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send_body(&mut self, body: &str) {
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_body(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// Gives the request's id.
    pub fn ask(&mut self, method: &str, params: Value) -> i64 {
        self.requests += 1;
        self.send_body(
            &json!({ "jsonrpc": "2.0", "id": self.requests, "method": method, "params": params }).to_string(),
        );
        self.requests
    }

    /// The whole message, with its `result` or its `error`.
    #[track_caller]
    pub fn response(&mut self, id: i64) -> Value {
        self.wait(|heard| heard.iter().rfind(|it| it["id"] == id && it["method"].is_null()).cloned())
    }

    /// The result of a request that must succeed.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        let response = self.response(id);
        response.get("result").unwrap_or_else(|| panic!("`{method}` failed: {response}")).clone()
    }

    /// The parameters of a request about a whole file.
    pub fn document(&self, name: &str) -> Value {
        json!({ "textDocument": { "uri": self.uri(name) } })
    }

    /// The parameters of a request about a place. Both numbers count from zero.
    pub fn at(&self, name: &str, line: u32, character: u32) -> Value {
        json!({ "textDocument": { "uri": self.uri(name) }, "position": { "line": line, "character": character } })
    }

    pub fn open(&mut self, name: &str, text: &str) {
        self.versions.insert(self.uri(name), 1);
        let document = json!({ "uri": self.uri(name), "languageId": "chiba", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn open_saved(&mut self, name: &str) {
        self.open(name, &String::from_utf8(self.sandbox.read(name)).unwrap());
    }

    pub fn replace(&mut self, name: &str, text: &str) {
        self.change(name, json!([{ "text": text }]));
    }

    pub fn edit(&mut self, name: &str, place: [u32; 4], text: &str) {
        self.change(name, json!([{ "range": range(place), "text": text }]));
    }

    pub fn change(&mut self, name: &str, changes: Value) {
        let uri = self.uri(name);
        let version = self.versions.entry(uri.clone()).and_modify(|version| *version += 1).or_default();
        let params = json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": changes });
        self.notify("textDocument/didChange", params);
    }

    pub fn close(&mut self, name: &str) {
        self.versions.remove(&self.uri(name));
        self.notify("textDocument/didClose", self.document(name));
    }

    /// Waits until the file's last list is of its current version and has just these codes, and gives it.
    #[track_caller]
    pub fn expect(&mut self, name: &str, codes: &[&str]) -> Vec<Value> {
        let uri = self.uri(name);
        let version = json!(self.versions.get(&uri));
        self.wait(|heard| {
            let last = params_of(heard, "textDocument/publishDiagnostics").rfind(|it| it["uri"] == uri)?;
            let list = last["diagnostics"].as_array().unwrap();
            (last["version"] == version && list.iter().map(|it| &it["code"]).eq(codes)).then(|| list.clone())
        })
    }

    /// Reads messages until `find` gives something.
    #[track_caller]
    pub fn wait<T>(&mut self, find: impl Fn(&[Value]) -> Option<T>) -> T {
        loop {
            if let Some(found) = find(&self.heard) {
                return found;
            }
            let Ok(message) = self.messages.recv_timeout(PATIENCE) else {
                panic!("it never came; there was only {}", json!(self.heard));
            };
            if message["method"].is_string() && !message["id"].is_null() {
                self.send_body(&json!({ "jsonrpc": "2.0", "id": message["id"], "result": null }).to_string());
            }
            self.heard.push(message);
        }
    }

    /// Ends the input, and gives the server's exit status.
    pub fn hang_up(mut self) -> Option<i32> {
        self.process.wait().unwrap().code()
    }

    /// Says `exit` with the input still open, and gives the server's exit status.
    pub fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        let _input = self.process.stdin.take();
        self.hang_up()
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// From the start's line and character to the end's.
pub fn range([line, character, end_line, end_character]: [u32; 4]) -> Value {
    json!({ "start": { "line": line, "character": character }, "end": { "line": end_line, "character": end_character } })
}

pub fn params_of<'a>(heard: &'a [Value], method: &'a str) -> impl DoubleEndedIterator<Item = &'a Value> {
    heard.iter().filter(move |message| message["method"] == method).map(|message| &message["params"])
}

/// Anything but a message is a failure.
fn read_message(output: &mut BufReader<ChildStdout>) -> Option<Value> {
    let mut header = String::new();
    (0..2).try_for_each(|_| output.read_line(&mut header).ok().filter(|&read| read > 0).map(drop))?;
    let length = header.strip_prefix("Content-Length: ").and_then(|it| it.strip_suffix("\r\n\r\n")).expect(&header);
    let mut body = vec![0; length.parse().unwrap()];
    output.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).unwrap())
}
