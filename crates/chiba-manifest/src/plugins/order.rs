//! The `order` list, which must agree with the plugin tables.

use std::collections::{BTreeMap, BTreeSet};

use super::Available;
use super::entry::{Entry, unknown_plugin};
use crate::error::nearest;
use crate::reader::{Node, Reader, Text};
use crate::{Error, ErrorKind, Span};

/// Stands in `order` for what happens when no plugin steps in.
pub(super) const DEFAULT_PATH: &str = "default-native";

#[derive(Debug, Clone)]
pub(super) struct Order {
    names: Vec<Text>,
    span: Span,
}

impl Order {
    pub fn read(reader: &mut Reader, node: &Node<'_>) -> Option<Self> {
        Some(Self { names: reader.texts(node)?, span: node.span() })
    }

    pub fn sort(&self, entries: &mut [&Entry]) {
        let ranks: BTreeMap<_, _> = self.names.iter().enumerate().map(|(rank, name)| (&name.value, rank)).collect();
        entries.sort_by_key(|entry| ranks.get(&entry.name.value));
    }

    pub fn check(&self, entries: &[Entry], catalog: &[impl Available]) -> Vec<Error> {
        let enabled: BTreeSet<_> = entries.iter().map(|entry| entry.name.value.as_str()).collect();
        let known: Vec<_> = catalog.iter().map(Available::name).chain([DEFAULT_PATH]).collect();
        let mut errors = duplicates(self.names.iter(), "order");
        errors.extend(self.misplaced_default());
        let mut listed = BTreeSet::new();
        for name in &self.names {
            let value = name.value.as_str();
            if !listed.insert(value) || value == DEFAULT_PATH || enabled.contains(value) {
                continue;
            }
            if known.contains(&value) {
                errors.push(not_enabled(name));
            } else {
                // The plugin that was meant is not also reported as missing.
                listed.extend(nearest(value, &known));
                errors.push(unknown_plugin(name, catalog).suggesting(value, &known));
            }
        }
        let unlisted = entries.iter().filter(|entry| listed.insert(&entry.name.value));
        errors.extend(unlisted.map(|entry| self.missing(&entry.name)));
        errors
    }

    fn misplaced_default(&self) -> Option<Error> {
        let name = self.names.split_last()?.1.iter().find(|name| name.value == DEFAULT_PATH)?;
        let message = format!("`{DEFAULT_PATH}` can only be last in `order`");
        let help = "it names the default path, which runs after every plugin";
        Some(Error::new(ErrorKind::PluginOrder, message, name.span.clone()).with_help(help))
    }

    fn missing(&self, name: &Text) -> Error {
        Error::unplaced(ErrorKind::PluginOrder, format!("plugin `{}` is enabled but missing from `order`", name.value))
            .with_label(name.span.clone(), "enabled here")
            .with_label(self.span.clone(), "not listed here")
            .with_help("list every enabled plugin, or remove `order` to run them in the order of their tables")
    }
}

fn not_enabled(name: &Text) -> Error {
    let message = format!("plugin `{}` is in `order` but is not enabled", name.value);
    let help = "enable it with a `[[chiba.plugins.before-bir]]` or `[[chiba.plugins.before-lir]]` table";
    Error::new(ErrorKind::PluginOrder, message, name.span.clone()).with_help(help)
}

pub(super) fn duplicates<'a>(names: impl Iterator<Item = &'a Text>, list: &str) -> Vec<Error> {
    let mut firsts = BTreeMap::new();
    let repeats = names.filter_map(|name| {
        let first = *firsts.entry(&name.value).or_insert(&name.span);
        (*first != name.span).then(|| {
            Error::unplaced(ErrorKind::DuplicatePlugin, format!("plugin `{}` is in `{list}` twice", name.value))
                .with_label(name.span.clone(), "again here")
                .with_label(first.clone(), "first here")
        })
    });
    repeats.collect()
}
