//! Guards what docs/compatibility.md promises. Each module is a release's clients and files, as a user of that release
//! would have them. A later release adds a module, and edits none.

#[allow(dead_code, reason = "other tests use the rest")]
#[path = "../lsp/client.rs"]
mod client;
#[allow(dead_code, reason = "other tests use the rest")]
#[path = "../cli/sandbox.rs"]
mod sandbox;

mod v0_1;
