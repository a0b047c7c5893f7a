//! Internal: the language server.
//!
//! One thread reads messages, and one applies edits, checks types and answers requests. Each root package has a second
//! session on a thread of its own, which lowers it and calls its plugins, so that nothing else ever waits for them.

mod client;
mod context;
mod documents;
mod host;
mod library;
mod lines;
mod publisher;
mod requests;
mod server;
mod transport;
mod uri;
mod workspace;

pub use host::{Bell, Host, Loader, Paths, Plan, Refreshed, SourceName, Trust, Unsaved};
pub use server::{Ending, serve};
