//! The plugins that a test enables, held to the rules of a manifest.

use std::sync::Arc;

use chiba_manifest::{Available, DEFAULT_TIMEOUT, Error, ErrorKind};
use chiba_pipeline::{ChainEntry, Config, Diagnostic};
use chiba_plugin::{Args, Hook, Plugin};

use crate::args::Target;
use crate::catalog::{Catalog, Origin, Registered};
use crate::{Compiler, problem};

#[derive(Debug, Clone, Default)]
pub struct Chain(Vec<Entry>);

#[derive(Debug, Clone)]
struct Entry {
    hook: Hook,
    name: String,
    /// `None` if it is built in.
    own: Option<Registered>,
    args: Args,
}

impl Chain {
    pub fn add_own(&mut self, hook: Hook, plugin: impl Plugin + 'static) {
        let (metadata, plugin) = (plugin.metadata(), Arc::new(plugin));
        let own = Registered { plugin, process: None, verdicts: None, metadata, origin: Origin::BuiltIn };
        self.0.push(Entry { hook, name: own.name().to_owned(), own: Some(own), args: Args::new() });
    }

    pub fn add_built_in(&mut self, hook: Hook, name: &str) {
        self.0.push(Entry { hook, name: name.to_owned(), own: None, args: Args::new() });
    }

    pub fn last_args(&mut self) -> Option<&mut Args> {
        self.0.last_mut().map(|entry| &mut entry.args)
    }

    /// With the chains and the known attributes filled in.
    pub fn config(&self, target: Target) -> Result<Config, Vec<Diagnostic>> {
        let built_in = Compiler::new().catalog;
        let mut chain = self.clone();
        let can_link = |entry: &Entry| {
            entry.hook == Hook::BeforeLir && entry.find(&built_in).is_ok_and(|plugin| plugin.metadata.has_link_step)
        };
        if target == Target::Wasm && !self.0.iter().any(can_link) {
            chain.add_built_in(Hook::BeforeLir, "wasm");
        }
        let mut config = Config { attributes: built_in.attributes().collect(), ..Config::default() };
        for (index, entry) in chain.0.iter().enumerate() {
            let plugin = entry.check(&built_in, &chain.0[..index]).map_err(|error| {
                vec![Diagnostic { help: error.help, ..*problem::error(error.kind.code(), error.message) }]
            })?;
            config.attributes.extend(plugin.metadata.attributes.iter().cloned());
            let (plugin, args) = (plugin.plugin.clone(), entry.args.clone());
            let enabled = if entry.hook == Hook::BeforeBir { &mut config.before_bir } else { &mut config.before_lir };
            enabled.push(ChainEntry { plugin, code: None, args, timeout: DEFAULT_TIMEOUT });
        }
        Ok(config)
    }
}

impl Entry {
    fn find<'a>(&'a self, built_in: &'a Catalog) -> Result<&'a Registered, Error> {
        self.own.as_ref().or_else(|| built_in.find(&self.name)).ok_or_else(|| {
            let known = Vec::from_iter(built_in.plugins().iter().map(Available::name));
            let message = format!("no plugin `{}` is built in", self.name);
            Error::unplaced(ErrorKind::UnknownPlugin, message).suggesting(&self.name, &known)
        })
    }

    fn check<'a>(&'a self, built_in: &'a Catalog, earlier: &[Self]) -> Result<&'a Registered, Error> {
        let (plugin, name, hook) = (self.find(built_in)?, &self.name, self.hook.name());
        let (kind, message) = if !plugin.metadata.hooks.contains(&self.hook) {
            (ErrorKind::WrongHook, format!("plugin `{name}` does not support the hook `{hook}`"))
        } else if earlier.iter().any(|other| other.hook == self.hook && other.name == self.name) {
            (ErrorKind::DuplicatePlugin, format!("plugin `{name}` is in `{hook}` twice"))
        } else if let Err(fault) = plugin.check_args(&self.args) {
            (ErrorKind::PluginArgs, format!("bad arguments for plugin `{name}`: {fault}"))
        } else {
            return Ok(plugin);
        };
        Err(Error::unplaced(kind, message))
    }
}
