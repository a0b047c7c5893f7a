//! The editor's open documents and folders, and how it spells them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{Range, Uri};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::lines::{Encoding, Lines, Origin};
use crate::uri::{self, Key};

pub struct Documents {
    encoding: Encoding,
    open: FxHashMap<Key, OpenDocument>,
    /// An open document keeps its key, whatever happens to the links on its path.
    keys: FxHashMap<Uri, Key>,
    /// It outlasts the document.
    spellings: FxHashMap<Key, Uri>,
    /// By their real paths.
    pub folders: BTreeMap<PathBuf, Uri>,
}

pub struct OpenDocument {
    pub version: Option<i32>,
    pub language: Language,
    pub lines: Arc<Lines>,
}

/// What the editor takes a document for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Chiba,
    Other,
}

impl Language {
    pub fn named(name: Option<&str>) -> Self {
        if name.is_none_or(|name| name.eq_ignore_ascii_case("chiba")) { Self::Chiba } else { Self::Other }
    }
}

#[derive(Deserialize)]
pub struct Edit {
    /// `None` for the whole text.
    range: Option<Range>,
    text: String,
}

impl Documents {
    pub fn new(encoding: Encoding) -> Self {
        let (open, keys, spellings, folders) = Default::default();
        Self { encoding, open, keys, spellings, folders }
    }

    pub fn key(&self, uri: &Uri) -> Key {
        self.keys.get(uri).cloned().unwrap_or_else(|| Key::of(uri))
    }

    pub fn get(&self, key: &Key) -> Option<&OpenDocument> {
        self.open.get(key)
    }

    pub fn text(&self, key: &Key) -> Option<Arc<str>> {
        Some(self.get(key)?.lines.text().clone())
    }

    pub fn file_texts(&self) -> FxHashMap<PathBuf, Arc<str>> {
        self.open.iter().filter_map(|(key, it)| Some((key.path()?.to_owned(), it.lines.text().clone()))).collect()
    }

    pub fn open_keys(&self) -> impl Iterator<Item = &Key> {
        self.open.keys()
    }

    pub fn open(&mut self, uri: Uri, version: Option<i32>, language: Language, text: &str) -> Key {
        let key = self.key(&uri);
        self.open
            .insert(key.clone(), OpenDocument { version, language, lines: self.index(text.into(), Origin::Editor) });
        self.keys.insert(uri.clone(), key.clone());
        self.spellings.insert(key.clone(), uri);
        key
    }

    /// Gives nothing if the document is not open.
    pub fn edit(&mut self, uri: Uri, version: Option<i32>, edits: Vec<Edit>) -> Option<Key> {
        let key = self.key(&uri);
        let (mut lines, language) = self.get(&key).map(|it| (it.lines.clone(), it.language))?;
        for Edit { range, text } in edits {
            let old = lines.text();
            let replaced = range.map_or(0..old.len(), |range| lines.offsets(range));
            lines = self.index([&old[..replaced.start], &text, &old[replaced.end..]].concat().into(), Origin::Editor);
        }
        self.open.insert(key.clone(), OpenDocument { version, language, lines });
        self.spellings.insert(key.clone(), uri);
        Some(key)
    }

    /// Gives nothing if it was not open, or still is by another name.
    pub fn close(&mut self, uri: &Uri) -> Option<Key> {
        let (key, path) = (self.key(uri), uri::to_path(uri));
        self.keys.retain(|other, its_key| *its_key != key || uri::to_path(other) != path);
        if let Some((other, _)) = self.keys.iter().find(|(_, its_key)| **its_key == key) {
            self.spellings.insert(key, other.clone());
            return None;
        }
        self.open.remove(&key).map(|_| key)
    }

    /// As the client spelt it, or else its folder.
    pub fn uri(&self, key: &Key) -> Uri {
        let in_folder = |path: &Path| {
            self.folders.iter().rev().find_map(|(folder, uri)| Some(uri::join(uri, path.strip_prefix(folder).ok()?)))
        };
        self.spellings.get(key).cloned().unwrap_or_else(|| match key {
            Key::File(path) => in_folder(path).unwrap_or_else(|| uri::from_path(path)),
            Key::Other(uri) => Uri(uri.clone()),
        })
    }

    /// The index of one of the texts that a file has had.
    pub fn lines(&self, key: &Key, text: &Arc<str>) -> Arc<Lines> {
        match self.get(key) {
            Some(OpenDocument { lines, .. }) if is_same_text(lines.text(), text) => lines.clone(),
            _ => self.index(text.clone(), Origin::Disk),
        }
    }

    fn index(&self, text: Arc<str>, origin: Origin) -> Arc<Lines> {
        Arc::new(Lines::new(text, self.encoding, origin))
    }
}

pub fn is_same_text(a: &Arc<str>, b: &Arc<str>) -> bool {
    Arc::ptr_eq(a, b) || a == b
}
