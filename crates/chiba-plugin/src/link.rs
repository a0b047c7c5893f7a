//! A plugin's own link step.

use std::sync::Arc;
use std::time::Duration;

use chiba_ir::Symbol;

use crate::{Args, Artifact, Build};

/// All that a plugin took over in one build.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkRequest {
    /// What is being built.
    pub build: Build,
    /// The plugin's own arguments.
    pub args: Args,
    /// The time that the step may take.
    pub timeout: Duration,
    /// Sorted by their first member.
    pub units: Vec<Arc<LinkUnit>>,
    /// The function that starts the program, if it is among `units`. The step must then give a program.
    pub entry: Option<Symbol>,
}

impl LinkRequest {
    /// Makes one from its parts.
    pub fn new(build: Build, args: Args, timeout: Duration, units: Vec<Arc<LinkUnit>>, entry: Option<Symbol>) -> Self {
        Self { build, args, timeout, units, entry }
    }
}

/// One unit that was taken over.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkUnit {
    /// Its members, sorted.
    pub scc: Vec<Symbol>,
    /// As the take-over gave them.
    pub artifacts: Vec<Artifact>,
}

impl LinkUnit {
    /// Makes one from its parts.
    pub fn new(scc: Vec<Symbol>, artifacts: Vec<Artifact>) -> Self {
        Self { scc, artifacts }
    }
}

/// What a link step made.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Linked {
    /// The build's output, in place of a native executable. It is used only if the request has an entry.
    pub program: Option<Vec<u8>>,
    /// More files for the plugin's output folder.
    pub artifacts: Vec<Artifact>,
}

impl Linked {
    /// Makes one from its parts.
    pub fn new(program: Option<Vec<u8>>, artifacts: Vec<Artifact>) -> Self {
        Self { program, artifacts }
    }
}
