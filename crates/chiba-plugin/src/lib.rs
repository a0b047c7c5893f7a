//! The interface for Chiba compiler plugins.
//!
//! A [`Plugin`] is called once for each unit at each [`Hook`] for which the manifest enables it, and answers
//! with an [`Outcome`]. The answer is memoized, so it must follow from the unit and the [`Context`] alone.

mod context;
mod outcome;

pub use chiba_ir as ir;
pub use context::{Args, Build, Callee, Context, Host};
pub use outcome::{Artifact, Error, Outcome, TakeOver};

use chiba_ir::{bir, cir};

/// A point in lowering at which plugins run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Hook {
    /// Sees CIR.
    BeforeBir,
    /// Sees BIR.
    BeforeLir,
}

impl Hook {
    /// Its name in manifests and messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::BeforeBir => "before-bir",
            Self::BeforeLir => "before-lir",
        }
    }
}

/// What a plugin says about itself.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    /// The name by which manifests enable it.
    pub name: String,
    /// A semantic version.
    pub version: String,
    /// The hooks that it supports.
    pub hooks: Vec<Hook>,
    /// The source attributes that it reads, which are then not reported as unknown.
    pub attributes: Vec<String>,
}

impl Metadata {
    /// Describes a plugin that reads no attribute.
    pub fn new(name: impl Into<String>, version: impl Into<String>, hooks: &[Hook]) -> Self {
        Self { name: name.into(), version: version.into(), hooks: hooks.to_vec(), attributes: Vec::new() }
    }

    /// Declares an attribute that the plugin reads.
    pub fn with_attribute(mut self, name: impl Into<String>) -> Self {
        self.attributes.push(name.into());
        self
    }
}

/// A participant in lowering. It is called from several threads at once; a panic counts as its error.
pub trait Plugin: Send + Sync {
    /// Its name, version, hooks and attributes.
    fn metadata(&self) -> Metadata;

    /// Checks the arguments that a manifest gives it. By default it takes none.
    fn check_args(&self, args: &Args) -> Result<(), Error> {
        match args.keys().next() {
            None => Ok(()),
            Some(key) => Err(Error::new(format!("it takes no arguments, but `{key}` is given"))),
        }
    }

    /// Answers for a unit at [`Hook::BeforeBir`].
    fn before_bir(&self, _unit: &cir::Unit, _context: &Context<'_>) -> Outcome<cir::Unit> {
        Outcome::Decline
    }

    /// Answers for a unit at [`Hook::BeforeLir`].
    fn before_lir(&self, _unit: &bir::Unit, _context: &Context<'_>) -> Outcome<bir::Unit> {
        Outcome::Decline
    }
}
