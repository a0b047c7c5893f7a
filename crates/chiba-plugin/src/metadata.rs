//! What a plugin says about itself.

use serde::{Deserialize, Serialize};

/// A point in lowering at which plugins run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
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

/// How many units a plugin sees in one call.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Scope {
    /// One.
    #[default]
    Scc,
    /// All those of a package. The prelude and generated code count as the root package's.
    Package,
    /// All those that go through the root package's chain.
    Target,
}

impl Scope {
    /// Its name in manifests and messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scc => "scc",
            Self::Package => "package",
            Self::Target => "target",
        }
    }
}

/// A Chiba file that a plugin ships, for its host code to call.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// The file's name in diagnostics.
    pub name: String,
    /// Its namespaces must be none of the program's.
    pub text: String,
}

/// A plugin's name, and where it can run.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    /// The name by which manifests enable it.
    pub name: String,
    /// A semantic version.
    pub version: String,
    /// The hooks that it supports.
    pub hooks: Vec<Hook>,
    /// How many units it sees in one call.
    pub scope: Scope,
    /// The source attributes that it reads, which are then not reported as unknown.
    pub attributes: Vec<String>,
    /// The files that join the program while it is enabled.
    pub sources: Vec<Source>,
    /// Whether [`Plugin::link`](crate::Plugin::link) is called. Such a plugin ends every package's chain, and is
    /// offered the run-time helpers too.
    pub has_link_step: bool,
}

impl Metadata {
    /// Describes a plugin that sees one SCC at a time.
    pub fn new(name: impl Into<String>, version: impl Into<String>, hooks: &[Hook]) -> Self {
        Self {
            name: name.into(),
            version: version.into(),
            hooks: hooks.to_vec(),
            scope: Scope::Scc,
            attributes: Vec::new(),
            sources: Vec::new(),
            has_link_step: false,
        }
    }

    /// Sets how many units it sees in one call.
    #[must_use]
    pub fn with_scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// Declares an attribute that the plugin reads.
    #[must_use]
    pub fn with_attribute(mut self, name: impl Into<String>) -> Self {
        self.attributes.push(name.into());
        self
    }

    /// Ships a Chiba file.
    #[must_use]
    pub fn with_source(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.sources.push(Source { name: name.into(), text: text.into() });
        self
    }

    /// Declares a link step.
    #[must_use]
    pub fn with_link_step(self) -> Self {
        Self { has_link_step: true, ..self }
    }
}
