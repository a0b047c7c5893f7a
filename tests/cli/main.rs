//! Drives the real binary in temporary folders, as a user or a script would.

mod commands;
mod embedding;
mod inputs;
mod messages;
mod outputs;
mod sandbox;
mod watch;
