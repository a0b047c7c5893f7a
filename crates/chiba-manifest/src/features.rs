//! The `[features]` table.

use std::collections::{BTreeMap, BTreeSet};

use crate::reader::{Node, Reader, Text};
use crate::{Error, ErrorKind};

const DEFAULT: &str = "default";

/// Each feature, with those that it turns on.
#[derive(Debug, Clone, Default)]
pub struct Features(BTreeMap<String, Vec<Text>>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DefaultFeatures {
    On,
    Off,
}

impl Features {
    pub(crate) fn read(reader: &mut Reader, node: Option<&Node<'_>>) -> Self {
        let entries = node.and_then(|node| reader.table(node)).into_iter().flatten();
        let entries = entries.map(|(name, node)| (name.get_ref().to_string(), reader.texts(node).unwrap_or_default()));
        let features = Self(entries.collect());
        for implied in features.0.values().flatten().filter(|implied| !features.0.contains_key(&implied.value)) {
            reader.errors.push(features.unknown(&implied.value).with_label(implied.span.clone(), ""));
        }
        features
    }

    /// The requested features with all that they turn on, sorted. `default` is a list of features, not one itself.
    pub fn enable(&self, requested: &[String], defaults: DefaultFeatures) -> Result<Vec<String>, Vec<Error>> {
        let mut pending: Vec<&str> = requested.iter().map(String::as_str).collect();
        let unknown = pending.iter().filter(|name| **name != DEFAULT && !self.0.contains_key(**name));
        let errors = unknown.map(|name| self.unknown(name)).collect();
        pending.extend((defaults == DefaultFeatures::On).then_some(DEFAULT));
        let mut enabled = BTreeSet::new();
        while let Some(name) = pending.pop() {
            if enabled.insert(name) {
                pending.extend(self.0.get(name).into_iter().flatten().map(|implied| implied.value.as_str()));
            }
        }
        enabled.remove(DEFAULT);
        crate::error::or_sorted(enabled.into_iter().map(str::to_owned).collect(), errors)
    }

    fn unknown(&self, name: &str) -> Error {
        let known: Vec<_> = self.0.keys().map(String::as_str).filter(|name| *name != DEFAULT).collect();
        Error::unplaced(ErrorKind::UnknownFeature, format!("the package has no feature `{name}`"))
            .with_help("features are declared under `[features]` in the manifest")
            .suggesting(name, &known)
    }
}
