//! The protocol between the compiler and a plugin in another process, which `docs/protocol.md` describes. The
//! Rust items are no part of the stable interface.

#![allow(missing_docs)]

mod answer;
mod call;
mod message;
mod question;
mod value;

pub use answer::{Answer, Answers, LinkAnswer, Verdict};
pub use call::{CheckArgs, Hello, Link, Offered, Run, RunAll};
pub use message::{Message, RpcError, from_json, request_line, response_line, to_json};
pub use question::{Asker, RemoteHost, answer_question};
pub use value::IrFormat;

/// The version of the protocol. New fields and methods do not change it.
pub const PROTOCOL: u32 = 1;

/// A JSON value, kept as text so that no integer loses bits and no depth is too great.
pub type Json = Box<serde_json::value::RawValue>;

/// A value that was read from a message, or what is wrong with it.
pub type Decoded<T> = Result<T, String>;

/// The names of the methods that the compiler calls.
pub mod method {
    pub const HELLO: &str = "hello";
    pub const RUN: &str = "run";
    pub const RUN_ALL: &str = "run-all";
    pub const LINK: &str = "link";
    pub const CHECK_ARGS: &str = "check-args";
}
