//! Drives the real binary in temporary folders, as a user or a script would.

mod bugs;
mod cache;
mod closed_pipes;
mod commands;
mod embedding;
mod explain;
mod explain_page;
mod git;
mod inputs;
mod ir_input;
mod ir_mutations;
mod messages;
mod neovim;
mod outputs;
mod packages;
mod patching;
mod permissions;
mod plugins;
mod sandbox;
mod saved_forms;
mod scripted;
mod snapshots;
mod timings;
mod wasm;
mod watch;
mod why;
