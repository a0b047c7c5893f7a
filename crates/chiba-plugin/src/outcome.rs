//! A plugin's four answers.

use chiba_ir::Symbol;

use crate::Error;

/// A plugin's answer for one unit, where `U` is the unit type of the hook's IR.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome<U> {
    /// The unit is none of this plugin's business. The next plugin gets it unchanged.
    Decline,
    /// The unit is replaced, once the verifier accepts the new one.
    Rewrite(U),
    /// The plugin made the unit's result, and nothing else runs for the unit.
    TakeOver(TakeOver<U>),
    /// The build fails, and nothing else runs for the unit.
    Error(Error),
}

impl<U> Outcome<U> {
    /// Converts the IR of a rewrite or of host code.
    pub fn map<V>(self, convert: impl FnOnce(U) -> V) -> Outcome<V> {
        match self {
            Self::Decline => Outcome::Decline,
            Self::Rewrite(unit) => Outcome::Rewrite(convert(unit)),
            Self::Error(error) => Outcome::Error(error),
            Self::TakeOver(TakeOver { artifacts, calls, access }) => {
                let access = match access {
                    Access::None => Access::None,
                    Access::Host(unit) => Access::Host(convert(unit)),
                    Access::Object(name) => Access::Object(name),
                };
                Outcome::TakeOver(TakeOver { artifacts, calls, access })
            }
        }
    }
}

/// The result of a unit that was taken over.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TakeOver<U> {
    /// The files to write into the plugin's output folder. Its link step gets them too.
    pub artifacts: Vec<Artifact>,
    /// The functions of other units that the artifacts call, which are then lowered too.
    pub calls: Vec<Symbol>,
    /// How code on the default path calls the unit.
    pub access: Access<U>,
}

/// How code on the default path calls a unit that was taken over.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access<U> {
    /// It cannot. Only the plugin's own link step joins the unit to others.
    None,
    /// Through this IR, which has the unit's functions and signatures. It skips the rest of the hook.
    Host(U),
    /// Through the artifact of this name, a native object file. It defines a C function for each function of the
    /// unit, and may call those of [`TakeOver::calls`], all under their [`c_name`].
    Object(String),
}

impl<U> Default for TakeOver<U> {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl<U> TakeOver<U> {
    /// A result that calls nothing, and that the default path cannot call.
    pub fn new(artifacts: Vec<Artifact>) -> Self {
        Self { artifacts, calls: Vec::new(), access: Access::None }
    }

    /// Adds functions that the artifacts call.
    #[must_use]
    pub fn with_calls(mut self, calls: impl IntoIterator<Item = Symbol>) -> Self {
        self.calls.extend(calls);
        self
    }

    /// See [`Access::Host`].
    #[must_use]
    pub fn with_host(self, host: U) -> Self {
        Self { access: Access::Host(host), ..self }
    }

    /// Adds an artifact through which the unit is called; see [`Access::Object`].
    #[must_use]
    pub fn with_object(mut self, object: Artifact) -> Self {
        self.access = Access::Object(object.name.clone());
        self.artifacts.push(object);
        self
    }
}

/// A function's name in a native object: its symbol, with `_` for all but ASCII letters and digits.
pub fn c_name(function: &Symbol) -> String {
    function.to_string().replace(|character: char| !character.is_ascii_alphanumeric(), "_")
}

/// A file that a take-over or a link step produced.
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
