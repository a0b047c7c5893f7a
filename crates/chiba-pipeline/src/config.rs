//! What a session builds, and with which plugins.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use chiba_digest::Digest;
use chiba_plugin::{Args, Build, Metadata, Plugin};

/// The root package, and the packages that it needs.
#[derive(Clone, Default)]
pub struct Config {
    /// With the root's name and features.
    pub build: Build,
    pub optimization: Optimization,
    pub allocator: Allocator,
    /// The root's chains, in the manifest's order.
    pub before_bir: Vec<ChainEntry>,
    pub before_lir: Vec<ChainEntry>,
    /// The attributes that any available plugin declares, enabled or not.
    pub attributes: Vec<String>,
    /// The packages whose namespaces the root may name.
    pub dependencies: Vec<PackageName>,
    /// All that the root depends on, however indirectly.
    pub packages: Vec<PackageConfig>,
}

impl Config {
    /// It holds no path, so that a checkout may move.
    pub(crate) fn digest(&self) -> Digest {
        let Self { build, optimization, allocator, before_bir, before_lir, attributes, dependencies, packages } = self;
        let build = (&build.package, &build.target, &build.profile, &build.features);
        Digest::of(&(build, optimization, allocator, before_bir, before_lir, attributes, dependencies, packages))
    }
}

/// Names one of [`Config::packages`].
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PackageName(pub Arc<str>);

impl fmt::Display for PackageName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A package other than the root. Its namespace `main` and its entry are its own program's, and are left out.
#[derive(Clone, Hash)]
pub struct PackageConfig {
    pub name: PackageName,
    pub lowering: Lowering,
    /// Sorted.
    pub features: Vec<String>,
    pub dependencies: Vec<PackageName>,
    /// `None` if it goes through the root's. The session drops the plugins with a link step from these, and ends them
    /// with the root's. No plugin here may have `target` scope.
    pub chains: Option<Chains>,
}

/// Which of a package's definitions are lowered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lowering {
    /// All that are not generic, as for the root.
    All,
    OnDemand,
}

#[derive(Clone, Default, Hash)]
pub struct Chains {
    pub before_bir: Vec<ChainEntry>,
    pub before_lir: Vec<ChainEntry>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Optimization {
    #[default]
    Dev,
    Release,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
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
    /// Stands for its code in the cache's keys. One that is linked into the compiler needs none.
    pub code: Option<Digest>,
    pub args: Args,
    pub timeout: Duration,
}

impl ChainEntry {
    /// All of the plugin's identity but its arguments.
    pub(crate) fn identity(&self, metadata: &Metadata) -> Digest {
        Digest::of(&(&metadata.name, &metadata.version, metadata.scope, metadata.has_link_step, self.code))
    }
}

impl Hash for ChainEntry {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.identity(&self.plugin.metadata()), digest_of_args(&self.args)).hash(state);
    }
}

/// The `Hash` and `==` of JSON take `0`, `0.0` and `-0.0` for one another, which a plugin can tell apart.
pub(crate) fn digest_of_args(args: &Args) -> Digest {
    Digest::of(&format!("{args:?}"))
}

/// Such a target has no default path, so a plugin's link step must make its program.
pub(crate) fn is_for_wasm(build: &Build) -> bool {
    build.target.starts_with("wasm")
}
