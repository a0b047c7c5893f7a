//! Messages in and out. `lsp_server`'s own reader would end at the first malformed one, and trusts any length.

use std::io::{self, BufRead, Read, Write};

use chiba_pipeline::bug::Bug;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response, ResponseError};
use serde_json::value::RawValue;
use serde_json::{Value, json};

const LENGTH_HEADER: &str = "content-length:";

pub type Reply<T> = Result<T, ResponseError>;

pub fn error(code: ErrorCode, message: impl Into<String>) -> ResponseError {
    ResponseError { code: code as i32, message: message.into(), data: None }
}

pub enum Incoming {
    Request(Request),
    Notification(Notification),
    /// The answer to a request of ours.
    Response,
    /// With its id, or null.
    Malformed(Value, ResponseError),
}

/// Gives nothing at the end of the input.
pub fn read(input: &mut impl BufRead) -> Option<Incoming> {
    let malformed = |message: String| Some(Incoming::Malformed(Value::Null, error(ErrorCode::ParseError, message)));
    let Some(length) = read_headers(input)? else {
        return malformed("the message has no valid `Content-Length` header".into());
    };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok().filter(|&read| read as u64 == length)?;
    match serde_json::from_slice(&body).or_else(|_| serde_json::from_str(&repaired(&body))) {
        Ok(message) => Some(classify(message)),
        Err(fault) => malformed(format!("the message is not valid JSON: {fault}")),
    }
}

/// Gives the length that they declare, if any.
fn read_headers(input: &mut impl BufRead) -> Option<Option<u64>> {
    let (mut length, mut has_begun) = (None, false);
    loop {
        let mut line = Vec::new();
        input.read_until(b'\n', &mut line).ok().filter(|&read| read > 0)?;
        let line = String::from_utf8_lossy(line.trim_ascii()).to_ascii_lowercase();
        if line.is_empty() && has_begun {
            return Some(length);
        }
        has_begun |= !line.is_empty();
        // The body of a message without a length runs into the next one's header.
        if let Some((_, value)) = line.rsplit_once(LENGTH_HEADER) {
            length = value.trim().parse().ok();
        }
    }
}

/// An editor's buffer may hold stray bytes, or half of a surrogate pair. Each becomes U+FFFD, since dropping the edit
/// would leave the two sides with different texts.
fn repaired(body: &[u8]) -> String {
    let text = String::from_utf8_lossy(body);
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut repaired, mut rest) = (String::new(), &*text);
    while let Some(start) = rest.find('\\') {
        repaired.push_str(&rest[..start]);
        rest = &rest[start..];
        let length = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => 12,
            (Some(0xD800..0xE000), _) => {
                repaired.push(char::REPLACEMENT_CHARACTER);
                rest = &rest[6..];
                continue;
            }
            _ => rest.ceil_char_boundary(2),
        };
        repaired.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    repaired + rest
}

fn classify(mut message: Value) -> Incoming {
    let is_response = message.get("result").or(message.get("error")).is_some();
    let mut take = |key| message.get_mut(key).map(Value::take).unwrap_or_default();
    let (id, method, params) = (take("id"), take("method"), take("params"));
    match (serde_json::from_value(id.clone()), method) {
        (Ok(id), Value::String(method)) => Incoming::Request(Request { id, method, params }),
        (_, Value::String(method)) if id.is_null() => Incoming::Notification(Notification { method, params }),
        (_, Value::Null) if is_response => Incoming::Response,
        _ => {
            let message = "a message is an object with a `method`, and an `id` that is a string or a 32-bit integer";
            let id = if id.is_number() || id.is_string() { id } else { Value::Null };
            Incoming::Malformed(id, error(ErrorCode::InvalidRequest, message))
        }
    }
}

pub fn bug_error(bug: Bug) -> ResponseError {
    error(ErrorCode::InternalError, bug.to_string())
}

pub struct Output {
    sink: io::BufWriter<Box<dyn Write>>,
    requests_made: i32,
    is_closed: bool,
}

impl Output {
    pub fn new(sink: Box<dyn Write>) -> Self {
        Self { sink: io::BufWriter::with_capacity(1 << 16, sink), requests_made: 0, is_closed: false }
    }

    /// Whether a write has failed, which means that the client has gone.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    pub fn respond(&mut self, id: RequestId, response_result: Reply<Value>) {
        self.send(Response { id, response_result });
    }

    pub fn respond_with(&mut self, id: &RequestId, result: &RawValue) {
        self.send_body(&format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, json!(id)));
    }

    pub fn refuse(&mut self, id: &Value, error: &ResponseError) {
        self.send_body(&json!({ "jsonrpc": "2.0", "id": id, "error": error }).to_string());
    }

    fn send_body(&mut self, body: &str) {
        let written = write!(self.sink, "Content-Length: {}\r\n\r\n{body}", body.len());
        self.is_closed |= written.and_then(|()| self.sink.flush()).is_err();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification { method: method.into(), params });
    }

    pub fn request(&mut self, method: &str, params: Value) {
        self.requests_made += 1;
        self.send(Request { id: self.requests_made.into(), method: method.into(), params });
    }

    fn send(&mut self, message: impl Into<Message>) {
        self.is_closed |= message.into().write(&mut self.sink).is_err();
    }
}
