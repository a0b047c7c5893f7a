//! What a session builds, and with which plugins.

use std::sync::Arc;
use std::time::Duration;

use chiba_plugin::{Args, Build, Plugin};

#[derive(Clone, Default)]
pub struct Config {
    pub build: Build,
    pub optimization: Optimization,
    pub allocator: Allocator,
    /// In the manifest's order.
    pub before_bir: Vec<ChainEntry>,
    pub before_lir: Vec<ChainEntry>,
    /// The attributes that any available plugin declares, enabled or not.
    pub attributes: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Optimization {
    #[default]
    Dev,
    Release,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Allocator {
    #[default]
    Fast,
    /// Traps on a double free or a use of a freed count, and on a leak at exit.
    Checked,
}

/// An enabled plugin. Two are the same if they share the `Arc` and have equal arguments.
#[derive(Clone)]
pub struct ChainEntry {
    pub plugin: Arc<dyn Plugin>,
    pub args: Args,
    pub timeout: Duration,
}
