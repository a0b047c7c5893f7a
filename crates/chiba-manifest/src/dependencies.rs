//! The `[dependencies]` table.

use crate::reader::{Node, Reader, Text};
use crate::{DefaultFeatures, Error, ErrorKind};

#[derive(Debug, Clone)]
pub struct Dependency {
    /// The package must have this name.
    pub name: Text,
    /// Its folder, relative to the manifest's.
    pub path: Text,
    pub features: Vec<Text>,
    pub default_features: DefaultFeatures,
}

impl Dependency {
    pub(crate) fn read_all(reader: &mut Reader, node: Option<&Node<'_>>) -> Vec<Self> {
        reader.entries(node).into_iter().filter_map(|(name, node)| Self::read(reader, name, node)).collect()
    }

    fn read(reader: &mut Reader, name: Text, node: &Node<'_>) -> Option<Self> {
        if node.get_ref().is_str() {
            let error = Error::new(ErrorKind::InvalidValue, "a package can only come from a path", node.span());
            reader.errors.push(error.with_help(format!("write `{0} = {{ path = \"../{0}\" }}`", name.value)));
            return None;
        }
        let table = reader.record(node, &["path", "features", "default-features"])?;
        let features = table.get("features").and_then(|node| reader.texts(node)).unwrap_or_default();
        let default_features = match table.get("default-features").and_then(|node| reader.boolean(node)) {
            Some(false) => DefaultFeatures::Off,
            Some(true) | None => DefaultFeatures::On,
        };
        Some(Self { name, path: reader.required_text(node, table, "path")?, features, default_features })
    }
}
