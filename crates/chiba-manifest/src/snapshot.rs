//! `[chiba.snapshot]`: what `chiba snapshot` records.

use globset::{Glob, GlobMatcher};

use crate::reader::{Node, Reader, Table, Text};
use crate::sources::check_glob_size;
use crate::{Error, ErrorKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SnapshotLayer {
    Cir,
    Bir,
    Lir,
    Artifacts,
}

impl SnapshotLayer {
    const ALL: [Self; 4] = [Self::Cir, Self::Bir, Self::Lir, Self::Artifacts];

    fn name(self) -> &'static str {
        match self {
            Self::Cir => "cir",
            Self::Bir => "bir",
            Self::Lir => "lir",
            Self::Artifacts => "artifacts",
        }
    }

    fn read(reader: &mut Reader, Text { value, span }: Text) -> Option<Self> {
        let layer = Self::ALL.into_iter().find(|layer| layer.name() == value);
        if layer.is_none() {
            let error = Error::new(ErrorKind::InvalidValue, format!("there is no layer `{value}`"), span);
            reader.errors.push(error.suggesting(&value, &Self::ALL.map(Self::name)));
        }
        layer
    }
}

/// A key that is left out is `None`. The names of targets and profiles are the caller's to check.
#[derive(Debug, Clone, Default)]
pub struct SnapshotTable {
    pub definitions: Option<Vec<DefinitionPattern>>,
    layers: Option<Vec<SnapshotLayer>>,
    pub targets: Option<Vec<Text>>,
    pub profiles: Option<Vec<Text>>,
}

impl SnapshotTable {
    pub(crate) fn read(reader: &mut Reader, document: &Table<'_>) -> Option<Self> {
        let node = document.get("chiba")?.get_ref().as_table()?.get("snapshot")?;
        let table = reader.record(node, &["definitions", "layers", "targets", "profiles"])?;
        let [definitions, layers] = ["definitions", "layers"].map(|key| reader.texts(table.get(key)?));
        let [targets, profiles] = ["targets", "profiles"].map(|key| read_some(reader, key, table.get(key)?));
        Some(Self {
            definitions: definitions
                .map(|texts| texts.into_iter().filter_map(|text| DefinitionPattern::read(reader, text)).collect()),
            layers: layers
                .map(|texts| texts.into_iter().filter_map(|text| SnapshotLayer::read(reader, text)).collect()),
            targets,
            profiles,
        })
    }

    pub fn layers(&self) -> &[SnapshotLayer] {
        self.layers.as_deref().unwrap_or(&SnapshotLayer::ALL)
    }

    /// Whether the definition with this full path is recorded.
    pub fn covers(&self, path: &str) -> bool {
        self.definitions.as_ref().is_none_or(|patterns| patterns.iter().any(|pattern| pattern.matches(path)))
    }
}

fn read_some(reader: &mut Reader, key: &str, node: &Node<'_>) -> Option<Vec<Text>> {
    if node.get_ref().as_array().is_some_and(|items| items.is_empty()) {
        return reader.invalid(format!("`{key}` is empty; leave it out to follow the command line"), node.span());
    }
    reader.texts(node)
}

/// A glob over full paths, in which `*` crosses dots.
#[derive(Debug, Clone)]
pub struct DefinitionPattern {
    pub written: Text,
    matcher: GlobMatcher,
}

impl DefinitionPattern {
    fn read(reader: &mut Reader, written: Text) -> Option<Self> {
        let glob = check_glob_size(&written.value)
            .and_then(|()| Glob::new(&written.value).map_err(|error| error.kind().to_string()));
        match glob {
            Ok(glob) => Some(Self { written, matcher: glob.compile_matcher() }),
            Err(fault) => reader.invalid(format!("bad glob `{}`: {fault}", written.value), written.span),
        }
    }

    pub fn matches(&self, path: &str) -> bool {
        self.matcher.is_match(path)
    }
}
