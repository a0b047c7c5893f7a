//! The plugins that a manifest may enable.

use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use chiba_manifest::{Available, Hook};
use chiba_plugin::{Args, Metadata, Plugin, Scope};
use chiba_plugin_process::ProcessPlugin;

use crate::editor::Verdicts;

#[derive(Debug, Clone, Default)]
pub struct Catalog(Vec<Registered>);

#[derive(Clone)]
pub struct Registered {
    /// The session knows a plugin by this pointer, so every configuration shares it.
    pub plugin: Arc<dyn Plugin>,
    /// The same plugin, if it runs in another process.
    pub process: Option<Arc<ProcessPlugin>>,
    /// What checks the arguments of `process`, in an editor.
    pub verdicts: Option<Arc<Verdicts>>,
    pub metadata: Metadata,
    pub origin: Origin,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    BuiltIn,
    /// Relative to the project's folder.
    Path(String),
    Git {
        url: String,
        commit: String,
    },
}

impl Catalog {
    pub fn register(&mut self, plugin: impl Plugin + 'static) {
        let metadata = plugin.metadata();
        self.insert(Registered {
            plugin: Arc::new(plugin),
            process: None,
            verdicts: None,
            metadata,
            origin: Origin::BuiltIn,
        });
    }

    /// It takes the place of any plugin with the same name.
    pub fn insert(&mut self, plugin: Registered) {
        self.0.retain(|other| other.name() != plugin.name());
        self.0.push(plugin);
    }

    pub fn plugins(&self) -> &[Registered] {
        &self.0
    }

    pub fn find(&self, name: &str) -> Option<&Registered> {
        self.0.iter().find(|plugin| plugin.name() == name)
    }

    /// The source attributes that any of the plugins reads.
    pub fn attributes(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(|entry| &entry.metadata.attributes).cloned()
    }
}

impl Registered {
    pub fn process(plugin: Arc<ProcessPlugin>, origin: Origin) -> Self {
        Self { metadata: plugin.metadata(), process: Some(plugin.clone()), verdicts: None, plugin, origin }
    }

    /// Takes the place of a plugin that may not run. Its attributes and sources stay known.
    pub fn stand_in(metadata: Metadata, origin: Origin) -> Self {
        Self { plugin: Arc::new(StandIn(metadata.clone())), process: None, verdicts: None, metadata, origin }
    }

    pub fn unfetched(name: &str, url: &str) -> Self {
        let metadata = Metadata::new(name, "0.0.0", &[chiba_plugin::Hook::BeforeBir, chiba_plugin::Hook::BeforeLir]);
        Self::stand_in(metadata, Origin::Git { url: url.to_owned(), commit: String::new() })
    }

    pub fn is_stand_in(&self) -> bool {
        self.process.is_none() && self.origin != Origin::BuiltIn
    }
}

/// It declines every unit.
struct StandIn(Metadata);

impl Plugin for StandIn {
    fn metadata(&self) -> Metadata {
        self.0.clone().with_scope(Scope::Scc)
    }

    fn check_args(&self, _args: &Args) -> Result<(), chiba_plugin::Error> {
        Ok(())
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn => f.write_str("built-in"),
            Self::Path(folder) => write!(f, "path {}", if folder.is_empty() { "." } else { folder }),
            Self::Git { url, commit } => write!(f, "git {url} {commit}"),
        }
    }
}

impl Available for Registered {
    fn name(&self) -> &str {
        &self.metadata.name
    }

    fn version(&self) -> &str {
        &self.metadata.version
    }

    fn supports(&self, hook: Hook) -> bool {
        self.metadata.hooks.contains(&match hook {
            Hook::BeforeBir => chiba_plugin::Hook::BeforeBir,
            Hook::BeforeLir => chiba_plugin::Hook::BeforeLir,
        })
    }

    /// A dependency's entry for a plugin with a link step is ignored, whatever its scope.
    fn needs_root(&self) -> bool {
        self.metadata.scope == Scope::Target && !self.metadata.has_link_step
    }

    fn check_args(&self, args: &Args) -> Result<(), String> {
        let check = || match self.verdicts.as_ref().zip(self.process.as_ref()) {
            Some((verdicts, process)) => verdicts.check(process, args),
            None => self.plugin.check_args(args),
        };
        match panic::catch_unwind(AssertUnwindSafe(check)) {
            Ok(verdict) => verdict.map_err(|error| error.message),
            Err(_) => Err("it panicked while checking them".to_owned()),
        }
    }
}

impl fmt::Debug for Registered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.metadata.fmt(f)
    }
}
