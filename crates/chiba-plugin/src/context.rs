//! All that a plugin may read besides its unit.

use std::sync::Arc;

use chiba_ir::{Declarations, Layout, NamedType, Path, Signature, Symbol, Type, cir};

/// A plugin's arguments from the manifest, with those of the profile merged in.
pub type Args = serde_json::Map<String, serde_json::Value>;

/// What is being built.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Build {
    /// The name of the package that the unit is built for.
    pub package: String,
    /// The target's triple.
    pub target: String,
    /// The profile's name, such as `dev`.
    pub profile: String,
    /// The enabled features, sorted.
    pub features: Vec<String>,
}

impl Build {
    /// Makes one from its parts.
    pub fn new(package: String, target: String, profile: String, features: Vec<String>) -> Self {
        Self { package, target, profile, features }
    }
}

/// Another unit, as it stands at the asking plugin's place in that unit's chain.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Callee {
    /// The unit that holds the function.
    Unit(Arc<cir::Unit>),
    /// The plugin with this name took it over.
    TakenOver(String),
    /// It does not exist or has an error, or it was asked for at `before-lir`.
    Unavailable,
}

/// The compiler's side of a [`Context`].
pub trait Host: Declarations {
    /// See [`Context::callee`].
    fn callee(&self, function: &Symbol) -> Callee;
}

/// A plugin's view of the build. The compiler records each question as a dependency of the answer.
pub struct Context<'a> {
    build: &'a Build,
    args: &'a Args,
    host: &'a dyn Host,
}

impl<'a> Context<'a> {
    /// Makes the context for one call.
    pub fn new(build: &'a Build, args: &'a Args, host: &'a dyn Host) -> Self {
        Self { build, args, host }
    }

    /// What is being built.
    pub fn build(&self) -> &Build {
        self.build
    }

    /// The plugin's own arguments.
    pub fn args(&self) -> &Args {
        self.args
    }

    /// The CIR of the unit that holds `function`.
    pub fn callee(&self, function: &Symbol) -> Callee {
        self.host.callee(function)
    }
}

impl Declarations for Context<'_> {
    fn signature(&self, function: &Symbol) -> Option<Signature> {
        self.host.signature(function)
    }

    fn static_type(&self, path: &Path) -> Option<Type> {
        self.host.static_type(path)
    }

    fn layout(&self, ty: &NamedType) -> Option<Arc<Layout>> {
        self.host.layout(ty)
    }
}
