//! `[chiba.plugins]`: which plugins run, at which hook, in what order and with what arguments.

mod condition;
mod entry;
mod order;
mod requirement;
mod source;

use std::time::Duration;

pub use condition::Choices;
pub use entry::DEFAULT_TIMEOUT;
use entry::Entry;
use order::Order;
pub use source::{GitReference, GitSource, PluginDependency, PluginSource};

use crate::reader::{Node, Reader, Table};
use crate::{Error, ErrorKind, Span};

pub type Args = serde_json::Map<String, serde_json::Value>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hook {
    BeforeBir,
    BeforeLir,
}

impl Hook {
    pub const ALL: [Self; 2] = [Self::BeforeBir, Self::BeforeLir];

    pub fn name(self) -> &'static str {
        match self {
            Self::BeforeBir => "before-bir",
            Self::BeforeLir => "before-lir",
        }
    }
}

/// A plugin that a manifest may enable.
pub trait Available {
    fn name(&self) -> &str;
    fn version(&self) -> &str;
    fn supports(&self, hook: Hook) -> bool;
    /// Whether only the root's chain may hold it.
    fn needs_root(&self) -> bool;
    fn check_args(&self, args: &Args) -> Result<(), String>;
}

/// The build for which chains are wanted.
#[derive(Debug, Clone, Copy)]
pub struct Selection<'a> {
    pub profile: &'a str,
    /// Every name that the target goes by.
    pub target: &'a [&'a str],
    pub features: &'a [String],
}

/// The plugins that run, in order.
#[derive(Debug)]
pub struct Chains<'a, P> {
    pub before_bir: Vec<Enabled<'a, P>>,
    pub before_lir: Vec<Enabled<'a, P>>,
    pub left_out: Vec<LeftOut<'a, P>>,
}

impl<P: Available> Chains<'_, P> {
    /// The errors in using these chains for `package`, which `root` depends on.
    pub fn check_outside_root(&self, package: &str, root: &str) -> Vec<Error> {
        let misplaced = self.before_bir.iter().chain(&self.before_lir).filter(|enabled| enabled.plugin.needs_root());
        let error = |enabled: &Enabled<'_, P>| {
            let name = enabled.plugin.name();
            let message = format!("plugin `{name}` has `target` scope, which is allowed only in the root's chain");
            Error::new(ErrorKind::PluginScope, message, enabled.span.clone())
                .with_help(format!("this chain is that of `{package}`, which the root `{root}` depends on"))
        };
        misplaced.map(error).collect()
    }
}

/// A plugin whose `when` does not hold.
#[derive(Debug)]
pub struct LeftOut<'a, P> {
    pub plugin: &'a P,
    pub hook: Hook,
    /// Its keys and values.
    pub when: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub struct Enabled<'a, P> {
    pub plugin: &'a P,
    pub args: Args,
    pub timeout: Duration,
    /// The name in its table.
    pub span: Span,
}

/// All that a package's or a workspace's manifest says about plugins.
#[derive(Debug, Clone, Default)]
pub struct PluginTables {
    /// In the order of the text.
    pub dependencies: Vec<PluginDependency>,
    /// An empty `[chiba.plugins]` is a chain too.
    pub chains: Option<Plugins>,
}

impl PluginTables {
    pub(crate) fn read(reader: &mut Reader, document: &Table<'_>) -> Self {
        let mut dependencies = Vec::new();
        for (key, node) in reader.entries(document.get("plugins")) {
            if key.value == "dependencies" {
                let entries = reader.entries(Some(node)).into_iter();
                dependencies.extend(entries.filter_map(|(name, node)| PluginDependency::read(reader, name, node)));
            } else {
                let error = Error::new(ErrorKind::UnknownKey, format!("unknown key `{}`", key.value), key.span);
                let help =
                    "`[plugins]` has only `dependencies`; plugins are enabled and ordered under `[chiba.plugins]`";
                reader.errors.push(error.with_help(help));
            }
        }
        let chiba = document.get("chiba").and_then(|node| reader.record(node, &["plugins", "snapshot"]));
        let chains = chiba.and_then(|chiba| chiba.get("plugins")).map(|node| Plugins::read(reader, node));
        Self { dependencies, chains }
    }
}

/// A `[chiba.plugins]`, as written.
#[derive(Debug, Clone, Default)]
pub struct Plugins {
    order: Option<Order>,
    /// Within a hook, in the order of the file.
    entries: Vec<Entry>,
}

impl Plugins {
    fn read(reader: &mut Reader, node: &Node<'_>) -> Self {
        let keys = ["order", Hook::BeforeBir.name(), Hook::BeforeLir.name()];
        let Some(table) = reader.record(node, &keys) else { return Self::default() };
        let mut entries = Vec::new();
        for hook in Hook::ALL {
            let nodes = reader.tables(table, hook.name(), &format!("chiba.plugins.{}", hook.name()));
            entries.extend(nodes.iter().filter_map(|node| Entry::read(reader, node, hook)));
        }
        Self { order: table.get("order").and_then(|node| Order::read(reader, node)), entries }
    }

    /// Finds each plugin in `catalog`, whose order means nothing. Names, hooks, versions and `order` are checked
    /// whatever the selection; arguments are checked for the plugins that run.
    pub fn resolve<'a, P: Available>(
        &self,
        catalog: &'a [P],
        selection: Selection<'_>,
    ) -> Result<Chains<'a, P>, Vec<Error>> {
        let mut entries: Vec<_> = self.entries.iter().collect();
        if let Some(order) = &self.order {
            order.sort(&mut entries);
        }
        let mut errors = self.duplicates();
        let mut chains = Chains { before_bir: Vec::new(), before_lir: Vec::new(), left_out: Vec::new() };
        errors.extend(entries.iter().filter_map(|entry| entry.resolve(catalog, selection, &mut chains).err()));
        // A misspelt name would also disagree with `order`, and one mistake gives one error.
        if errors.iter().all(|error| error.kind != ErrorKind::UnknownPlugin) {
            errors.extend(self.order.iter().flat_map(|order| order.check(&self.entries, catalog)));
        }
        crate::error::or_sorted(chains, errors)
    }

    /// The names in a `when` that keep its plugin out of every build. They are worth a warning.
    pub fn idle_conditions(&self, choices: Choices<'_>) -> Vec<Error> {
        self.entries.iter().flat_map(|entry| entry.when.obstacles(&entry.name.value, choices)).collect()
    }

    fn duplicates(&self) -> Vec<Error> {
        let at_hook = |hook: Hook| {
            let names = self.entries.iter().filter(|entry| entry.hook == hook).map(|entry| &entry.name);
            order::duplicates(names, hook.name())
        };
        Hook::ALL.into_iter().flat_map(at_hook).collect()
    }
}
