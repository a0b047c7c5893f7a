//! Drives the real binary in temporary folders, as a user or a script would.

mod cache;
mod commands;
mod embedding;
mod git;
mod inputs;
mod messages;
mod neovim;
mod outputs;
mod packages;
mod patching;
mod plugins;
mod sandbox;
mod scripted;
mod timings;
mod wasm;
mod watch;
