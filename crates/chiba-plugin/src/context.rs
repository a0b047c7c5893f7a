//! All that a plugin may read besides its unit.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use chiba_ir::{Declarations, Layout, NamedType, Path, Signature, Symbol, Type, cir};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Outcome, Warning};

/// A plugin's arguments from the manifest, with those of the profile merged in.
pub type Args = serde_json::Map<String, serde_json::Value>;

/// What is being built.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Build {
    /// The name of the package that the unit belongs to.
    pub package: String,
    /// The target's triple.
    pub target: String,
    /// The profile's name, such as `dev`.
    pub profile: String,
    /// The package's enabled features, sorted.
    pub features: Vec<String>,
}

impl Build {
    /// Makes one from its parts.
    pub fn new(package: String, target: String, profile: String, features: Vec<String>) -> Self {
        Self { package, target, profile, features }
    }
}

/// Another unit, as it stands at the asking plugin's place in that unit's chain.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Callee {
    /// The unit that holds the function.
    Unit(Arc<cir::Unit>),
    /// The plugin with this name took it over.
    TakenOver(String),
    /// It does not exist or has an error, or it was asked for at `before-lir`.
    Unavailable,
}

/// The compiler's side of a [`Context`]. It is no part of the stable interface.
pub trait Host: Declarations {
    /// See [`Context::callee`].
    fn callee(&self, function: &Symbol) -> Callee;

    /// See [`Context::compile`].
    fn compile(&self, definition: &str, type_args: &[Type]) -> Result<Arc<cir::Function>, String>;

    /// See [`Context::time_left`].
    fn time_left(&self) -> Duration {
        Duration::MAX
    }

    /// See [`Context::is_cancelled`].
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// What a plugin said beside its outcome. It is no part of the stable interface.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Remarks {
    /// In the order in which they were given.
    pub warnings: Vec<Warning>,
    /// Why it declined.
    pub reason: Option<String>,
}

/// One unit of a call that has many.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Job<'a, U> {
    /// The unit's IR.
    pub unit: &'a U,
    /// Its package, and where its warnings go.
    pub context: &'a Context<'a>,
}

impl<'a, U> Job<'a, U> {
    #[doc(hidden)]
    pub fn new(unit: &'a U, context: &'a Context<'a>) -> Self {
        Self { unit, context }
    }
}

/// A plugin's view of the build. The compiler records each question as a dependency of the answer.
pub struct Context<'a> {
    build: &'a Build,
    args: &'a Args,
    host: &'a dyn Host,
    remarks: RefCell<Remarks>,
}

impl<'a> Context<'a> {
    #[doc(hidden)]
    pub fn new(build: &'a Build, args: &'a Args, host: &'a dyn Host) -> Self {
        Self { build, args, host, remarks: RefCell::default() }
    }

    #[doc(hidden)]
    pub fn take_remarks(&self) -> Remarks {
        self.remarks.take()
    }

    /// What is being built.
    pub fn build(&self) -> &Build {
        self.build
    }

    /// The plugin's own arguments.
    pub fn args(&self) -> &Args {
        self.args
    }

    /// The arguments as a type of the plugin's own; see [`parse_args`].
    pub fn args_as<T: DeserializeOwned>(&self) -> Result<T, Error> {
        parse_args(self.args)
    }

    /// The CIR of the unit that holds `function`.
    pub fn callee(&self, function: &Symbol) -> Callee {
        self.host.callee(function)
    }

    /// Checks the text of one Chiba `def`, and gives its CIR. It sees the prelude, and public items by their full
    /// paths. If it is generic and `type_args` is empty, its type parameters appear as the named types `$0`, `$1`
    /// and so on, and operators on them as they would on numbers.
    pub fn compile(&self, definition: &str, type_args: &[Type]) -> Result<Arc<cir::Function>, Error> {
        self.host.compile(definition, type_args).map_err(Error::new)
    }

    /// Adds a warning to whatever the outcome will be.
    pub fn warn(&self, warning: Warning) {
        self.remarks.borrow_mut().warnings.push(warning);
    }

    /// Declines, with a reason for those who ask why.
    pub fn decline<U>(&self, reason: impl Into<String>) -> Outcome<U> {
        self.remarks.borrow_mut().reason = Some(reason.into());
        Outcome::Decline
    }

    /// What is left of the call's time limit. The time in which the compiler answers questions does not count.
    pub fn time_left(&self) -> Duration {
        self.host.time_left()
    }

    /// Whether the answer is no longer wanted. A long call should ask now and then, and return anything if so.
    pub fn is_cancelled(&self) -> bool {
        self.host.is_cancelled()
    }
}

/// Reads arguments into a type that derives `Deserialize`, for [`Plugin::check_args`](crate::Plugin::check_args).
///
/// ```
/// #[derive(serde::Deserialize)]
/// struct Settings {
///     level: u8,
/// }
///
/// let mut args = chiba_plugin::Args::new();
/// assert!(chiba_plugin::parse_args::<Settings>(&args).is_err());
/// args.insert("level".into(), 2.into());
/// assert_eq!(chiba_plugin::parse_args::<Settings>(&args)?.level, 2);
/// # Ok::<(), chiba_plugin::Error>(())
/// ```
pub fn parse_args<T: DeserializeOwned>(args: &Args) -> Result<T, Error> {
    T::deserialize(args).map_err(|error| Error::new(error.to_string()))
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
