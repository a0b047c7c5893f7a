//! `[chiba.plugins]`: which plugins run, at which hook, in what order and with what arguments.

mod entry;
mod order;

use std::time::Duration;

use entry::Entry;
use order::Order;

use crate::reader::{Node, Reader};
use crate::{Error, ErrorKind};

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
}

#[derive(Debug)]
pub struct Enabled<'a, P> {
    pub plugin: &'a P,
    pub args: Args,
    pub timeout: Duration,
}

/// The plugin tables of a manifest, as written.
#[derive(Debug, Clone, Default)]
pub struct Plugins {
    order: Option<Order>,
    /// Within a hook, in the order of the file.
    entries: Vec<Entry>,
}

impl Plugins {
    pub(crate) fn read(reader: &mut Reader, node: Option<&Node<'_>>) -> Self {
        let keys = ["order", Hook::BeforeBir.name(), Hook::BeforeLir.name()];
        let Some(table) = node.and_then(|node| reader.record(node, &keys)) else { return Self::default() };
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
        let mut chains = Chains { before_bir: Vec::new(), before_lir: Vec::new() };
        for entry in entries {
            match (entry.resolve(catalog, selection), entry.hook) {
                (Ok(enabled), Hook::BeforeBir) => chains.before_bir.extend(enabled),
                (Ok(enabled), Hook::BeforeLir) => chains.before_lir.extend(enabled),
                (Err(error), _) => errors.push(error),
            }
        }
        // A misspelt name would also disagree with `order`, and one mistake gives one error.
        if errors.iter().all(|error| error.kind != ErrorKind::UnknownPlugin) {
            errors.extend(self.order.iter().flat_map(|order| order.check(&self.entries, catalog)));
        }
        crate::error::or_sorted(chains, errors)
    }

    fn duplicates(&self) -> Vec<Error> {
        let at_hook = |hook: Hook| {
            let names = self.entries.iter().filter(|entry| entry.hook == hook).map(|entry| &entry.name);
            order::duplicates(names, hook.name())
        };
        Hook::ALL.into_iter().flat_map(at_hook).collect()
    }
}
