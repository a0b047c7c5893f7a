//! JSON-RPC 2.0, one message a line.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{Decoded, Json};

#[derive(Debug)]
pub enum Message {
    Request { id: Value, method: String, params: Json },
    Notification,
    Response { id: Value, result: Result<Json, RpcError> },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RpcError {
    pub code: i64,
    pub message: String,
}

impl RpcError {
    pub const PARSE_ERROR: i64 = -32700;
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const INTERNAL: i64 = -32603;

    pub fn method_not_found(method: &str) -> Self {
        Self { code: Self::METHOD_NOT_FOUND, message: format!("there is no method `{method}`") }
    }

    pub fn invalid_params(message: String) -> Self {
        Self { code: Self::INVALID_PARAMS, message }
    }

    pub fn internal(message: String) -> Self {
        Self { code: Self::INTERNAL, message }
    }
}

#[derive(Deserialize)]
struct Envelope {
    #[serde(default, deserialize_with = "present")]
    id: Option<Value>,
    method: Option<String>,
    params: Option<Json>,
    #[serde(default, deserialize_with = "present")]
    result: Option<Json>,
    error: Option<RpcError>,
}

/// Tells a `null` from a missing field.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

impl Message {
    /// Gives `None` if the line is no JSON-RPC message.
    pub fn parse(line: &[u8]) -> Option<Self> {
        // serde would also read a struct from a list.
        let text = str::from_utf8(line).ok().filter(|text| text.trim_start().starts_with('{'))?;
        let Envelope { id, method, params, result, error } = serde_json::from_str(text).ok()?;
        Some(match (id, method) {
            (Some(id), Some(method)) => Self::Request { id, method, params: params.unwrap_or_default() },
            (None, Some(_)) => Self::Notification,
            (id, None) => Self::Response { id: id?, result: error.map(Err).or(result.map(Ok))? },
        })
    }
}

/// A request with its line end. `method` must need no escapes.
pub fn request_line(id: u64, method: &str, params: &Json) -> String {
    format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"method\":\"{method}\",\"params\":{params}}}\n")
}

/// A response with its line end.
pub fn response_line(id: &Value, result: &Result<Json, RpcError>) -> String {
    match result {
        Ok(result) => format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"result\":{result}}}\n"),
        Err(error) => format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"error\":{}}}\n", to_json(error)),
    }
}

pub fn to_json(value: &impl Serialize) -> Json {
    serde_json::value::to_raw_value(value).expect("the protocol's types have only strings as keys")
}

pub fn from_json<T: DeserializeOwned>(json: &Json) -> Decoded<T> {
    serde_json::from_str(json.get()).map_err(|error| without_place(&error))
}

/// The place counts from the start of a part of the message, so it would mislead.
pub(super) fn without_place(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let place = format!(" at line {} column {}", error.line(), error.column());
    text.strip_suffix(&place).unwrap_or(&text).to_owned()
}
