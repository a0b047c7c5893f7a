//! A plugin's four answers.

use std::fmt;

use chiba_ir::Symbol;
use chiba_ir::cir::Origin;

/// A plugin's answer for one unit, where `U` is the unit type of the hook's IR.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome<U> {
    /// The unit is none of this plugin's business. The next plugin gets it unchanged.
    Decline,
    /// The unit is replaced, once the verifier accepts the new one.
    Rewrite(U),
    /// The plugin made the unit's result, and nothing else runs for the unit.
    TakeOver(TakeOver),
    /// The build fails, and nothing else runs for the unit.
    Error(Error),
}

/// The result of a unit that was taken over.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TakeOver {
    /// The files to write into the plugin's output folder.
    pub artifacts: Vec<Artifact>,
    /// The functions of other units that the artifacts call, which are then lowered too.
    pub calls: Vec<Symbol>,
}

impl TakeOver {
    /// A result that calls nothing.
    pub fn new(artifacts: Vec<Artifact>) -> Self {
        Self { artifacts, calls: Vec::new() }
    }

    /// Adds functions that the artifacts call.
    pub fn with_calls(mut self, calls: impl IntoIterator<Item = Symbol>) -> Self {
        self.calls.extend(calls);
        self
    }
}

/// A file that a take-over produced.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Artifact {
    /// A relative path with `/`, which stays inside the plugin's folder and is used once in a build.
    pub name: String,
    /// The file's contents.
    pub bytes: Vec<u8>,
}

impl Artifact {
    /// Makes one from its parts.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), bytes: bytes.into() }
    }
}

/// Why a plugin fails the build.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// What is wrong.
    pub message: String,
    /// The function at fault, which may belong to another unit. Without one, the unit's first is shown.
    pub function: Option<Symbol>,
    /// The expression at fault in that function.
    pub origin: Option<Origin>,
}

impl Error {
    /// An error about the whole unit.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), function: None, origin: None }
    }

    /// Points the error at a function.
    pub fn in_function(self, function: Symbol) -> Self {
        Self { function: Some(function), origin: None, ..self }
    }

    /// Points the error at an expression of a function.
    pub fn at(self, function: Symbol, origin: Origin) -> Self {
        Self { function: Some(function), origin: Some(origin), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
