//! Drives `chiba lsp` over its standard input and output, as an editor would.

mod client;
#[expect(dead_code, reason = "the tests of the command line use the rest")]
#[path = "../cli/sandbox.rs"]
mod sandbox;
#[path = "../cli/scripted.rs"]
mod scripted;

mod assists;
mod bugs;
mod diagnostics;
mod disk;
mod lowering;
mod navigation;
mod plugins;
mod projects;
mod protocol;
