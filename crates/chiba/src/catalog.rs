//! The plugins that a manifest may enable.

use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use chiba_manifest::{Available, Hook};
use chiba_plugin::{Args, Metadata, Plugin};

#[derive(Debug, Clone, Default)]
pub struct Catalog(Vec<Registered>);

#[derive(Clone)]
pub struct Registered {
    /// The session knows a plugin by this pointer, so every configuration shares it.
    pub plugin: Arc<dyn Plugin>,
    metadata: Metadata,
}

impl Catalog {
    pub fn register(&mut self, plugin: impl Plugin + 'static) {
        let metadata = plugin.metadata();
        self.0.retain(|other| other.metadata.name != metadata.name);
        self.0.push(Registered { plugin: Arc::new(plugin), metadata });
    }

    pub fn plugins(&self) -> &[Registered] {
        &self.0
    }

    /// The source attributes that any of the plugins reads, sorted.
    pub fn attributes(&self) -> Vec<String> {
        let mut attributes: Vec<_> = self.0.iter().flat_map(|entry| &entry.metadata.attributes).cloned().collect();
        attributes.sort_unstable();
        attributes.dedup();
        attributes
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

    fn check_args(&self, args: &Args) -> Result<(), String> {
        match panic::catch_unwind(AssertUnwindSafe(|| self.plugin.check_args(args))) {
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
