//! The `[features]` table, and which features a root's packages end up with.

use std::collections::{BTreeMap, BTreeSet};

use crate::reader::{Reader, Table, Text};
use crate::{Error, ErrorKind, Manifest};

/// It can be asked for like a feature, but only lists others.
pub const DEFAULT_FEATURES: &str = "default";

/// Each feature, with those that it turns on: its own package's, or a dependency's as `dep/feature`.
#[derive(Debug, Clone, Default)]
pub struct Features(BTreeMap<String, Vec<Text>>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DefaultFeatures {
    On,
    Off,
}

impl Features {
    pub(crate) fn read(reader: &mut Reader, document: &Table<'_>) -> Self {
        let mut features = Self::default();
        for (name, node) in reader.entries(document.get("features")) {
            if name.value.contains('/') {
                reader.invalid::<()>("a feature's name cannot hold `/`", name.span);
            }
            features.0.insert(name.value, reader.texts(node).unwrap_or_default());
        }
        let dependencies = document.get("dependencies").and_then(|node| node.get_ref().as_table());
        let dependencies: Vec<&str> = dependencies.into_iter().flatten().map(|(key, _)| &**key.get_ref()).collect();
        for implied in features.0.values().flatten() {
            let error = match implied.value.split_once('/') {
                None => features.check("the package", &implied.value).err(),
                Some((name, _)) if dependencies.contains(&name) => None,
                Some((name, _)) => {
                    let error = Error::unplaced(ErrorKind::UnknownFeature, format!("`{name}` is not a dependency"));
                    Some(error.suggesting(name, &dependencies))
                }
            };
            reader.errors.extend(error.map(|error| error.with_label(implied.span.clone(), "")));
        }
        features
    }

    pub fn declares(&self, name: &str) -> bool {
        name == DEFAULT_FEATURES || self.0.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).filter(|name| *name != DEFAULT_FEATURES)
    }

    /// The error calls the package `owner`, and has no place.
    pub fn check(&self, owner: &str, name: &str) -> Result<(), Error> {
        if self.declares(name) {
            return Ok(());
        }
        Err(Error::unplaced(ErrorKind::UnknownFeature, format!("{owner} has no feature `{name}`"))
            .with_help("features are declared under `[features]` in the manifest")
            .suggesting(name, &self.names().collect::<Vec<_>>()))
    }
}

impl Manifest {
    /// The errors in what this manifest asks of its dependencies' features.
    pub fn check_features_of<'a>(&self, find: impl Fn(&str) -> Option<&'a Self>) -> Vec<Error> {
        let listed = self.dependencies.iter().flat_map(|dependency| {
            dependency.features.iter().map(|feature| ((&*dependency.name.value, &*feature.value), &feature.span))
        });
        let implied = self.features.0.values().flatten();
        let implied = implied.filter_map(|text| Some((text.value.split_once('/')?, &text.span)));
        let errors = listed.chain(implied).filter_map(|((package, feature), span)| {
            let error = find(package)?.features.check(&format!("the package `{package}`"), feature).err()?;
            Some(error.with_label(span.clone(), ""))
        });
        errors.collect()
    }
}

/// Each package that `root` needs, itself too, with every feature that any of them or `requests` asks of it, sorted.
/// A request is a package and a feature; one for a package that the root does not need is ignored.
pub fn unify_features<'a>(
    root: &'a str,
    requests: &[(&'a str, &'a str)],
    find: impl Fn(&str) -> &'a Manifest,
) -> BTreeMap<&'a str, Vec<String>> {
    let mut enabled: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::from([(root, BTreeSet::new())]);
    let (mut packages, mut pending) = (vec![root], requests.to_vec());
    while let Some(package) = packages.pop() {
        for dependency in &find(package).dependencies {
            let name = &*dependency.name.value;
            if enabled.insert(name, BTreeSet::new()).is_none() {
                packages.push(name);
            }
            pending.extend(dependency.features.iter().map(|feature| (name, &*feature.value)));
            pending.extend((dependency.default_features == DefaultFeatures::On).then_some((name, DEFAULT_FEATURES)));
        }
    }
    while let Some((package, feature)) = pending.pop() {
        if enabled.get_mut(package).is_some_and(|features| features.insert(feature)) {
            let implied = find(package).features.0.get(feature).into_iter().flatten();
            pending.extend(implied.map(|text| text.value.split_once('/').unwrap_or((package, &text.value))));
        }
    }
    let owned =
        |names: BTreeSet<&str>| names.into_iter().filter(|it| *it != DEFAULT_FEATURES).map(Into::into).collect();
    enabled.into_iter().map(|(package, features)| (package, owned(features))).collect()
}
