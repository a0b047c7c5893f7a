//! The items of a namespace, and their identities.

pub(crate) mod clauses;
mod collect;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use chiba_ir::Path;
use chiba_syntax::Span;
use chiba_syntax::surface::{self, Import, Integrity, Name, SourceMap, Visibility};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub(crate) use collect::{collected, key_with_arguments, plain_key};

use crate::db::{Db, Namespace, Package, SourceFile};
use crate::diagnostic::{Diagnostic, Place};
use crate::reads::{Owner, Reader};

/// The stable identity of an item: its namespace, then its name or `Type.method`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ItemId {
    path: Path,
    namespace_len: u32,
}

impl ItemId {
    pub(crate) fn new(namespace: &str, key: &str) -> Self {
        Self { path: Path::new(&[namespace, key].join(".")), namespace_len: namespace.len() as u32 }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn namespace(&self) -> &str {
        &self.path.as_str()[..self.namespace_len as usize]
    }

    pub(crate) fn key(&self) -> &str {
        &self.path.as_str()[self.namespace_len as usize + 1..]
    }

    pub(crate) fn is_prelude(&self) -> bool {
        self.namespace() == Path::PRELUDE
    }
}

impl fmt::Debug for ItemId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.path.as_str())
    }
}

/// An item keeps its identity when it moves within its namespace, and only `source` then changes.
#[salsa::tracked(debug)]
pub struct Item<'db> {
    pub(crate) id: ItemId,
    #[returns(copy)]
    pub(crate) owner: Owner,
    #[tracked]
    pub(crate) header: Arc<surface::Item>,
    #[tracked]
    pub(crate) body: Option<Arc<surface::Body>>,
    #[tracked]
    #[returns(copy)]
    pub(crate) region: Region<'db>,
    #[tracked]
    pub(crate) source: Option<Source>,
}

impl<'db> Item<'db> {
    pub fn path(self, db: &'db dyn Db) -> &'db Path {
        self.id(db).path()
    }

    /// A plugin's text has none, nor has it a `source`.
    pub(crate) fn namespace(self, db: &'db dyn Db) -> Option<Namespace> {
        if let Owner::Namespace(namespace) = self.owner(db) { Some(namespace) } else { None }
    }
}

/// The part of one file that belongs to a namespace.
#[salsa::tracked(debug)]
pub struct Region<'db> {
    #[returns(copy)]
    pub(crate) owner: Owner,
    #[tracked]
    pub(crate) imports: Imports,
    #[tracked]
    pub(crate) source: Option<Source>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    pub file: SourceFile,
    pub map: Arc<SourceMap>,
}

impl Source {
    pub fn place(&self, site: surface::Site) -> Place {
        Place::File(self.file, self.map.span(site))
    }

    /// From its first part to its last.
    pub(crate) fn extent(&self) -> Option<Range<usize>> {
        let parts = self.map.nodes.iter().chain(&self.map.exprs).map(|span| span.range());
        parts.filter(|range| !range.is_empty()).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Dialect {
    Ordinary,
    NoPrelude,
    /// No prelude, and no need for `unsafe`.
    Metal,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Imports {
    /// The region's namespace and imports, then those of each region around it.
    pub layers: Vec<(Name, Vec<Import>)>,
    pub dialect: Dialect,
    pub integrity: Integrity,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Function,
    Method,
    Static,
    Type,
}

/// What name resolution knows of an item.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Declared {
    pub id: ItemId,
    pub class: Class,
    pub visibility: Visibility,
    pub constructors: Arc<[Constructor]>,
    /// The keys of the string prefixes that it handles.
    pub prefixes: Vec<Name>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Constructor {
    pub ty: ItemId,
    pub name: Name,
    pub index: u32,
    pub visibility: Visibility,
}

#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Entry<'db> {
    pub item: Item<'db>,
    pub declared: Declared,
}

/// The names in a namespace. No body, signature or position is in it, so few edits change it.
#[derive(Default, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Contents<'db> {
    pub outline: Outline,
    /// Damaged if a syntax error may have hidden an item.
    pub integrity: Integrity,
    /// Sorted by path.
    entries: Vec<Entry<'db>>,
    by_key: FxHashMap<Name, usize>,
}

/// What can be read of a namespace without asking for an item.
#[derive(Default, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Outline {
    /// `None` once it has no files.
    pub package: Option<Package>,
    pub constructors: FxHashMap<Name, Vec<Constructor>>,
    /// The functions that handle each string prefix, by its key.
    pub handlers: FxHashMap<Name, Vec<Declared>>,
    /// The last steps of the paths of `public use`, by what comes before them.
    pub reexports: BTreeMap<String, BTreeSet<Name>>,
}

impl<'db> Contents<'db> {
    pub fn get(&self, key: &str) -> Option<&Entry<'db>> {
        self.by_key.get(key).map(|&index| &self.entries[index])
    }

    pub fn entries(&self) -> &[Entry<'db>] {
        &self.entries
    }

    /// The functions, methods and statics.
    pub fn definitions(&self) -> impl Iterator<Item = Item<'db>> {
        self.entries.iter().filter(|entry| entry.declared.class != Class::Type).map(|entry| entry.item)
    }
}

#[salsa::tracked]
pub(crate) struct Collected<'db> {
    #[tracked]
    contents: Contents<'db>,
    #[tracked]
    pub(crate) regions: Vec<Region<'db>>,
    #[tracked]
    pub(crate) duplicates: Vec<Diagnostic>,
}

pub(crate) fn contents(db: &dyn Db, namespace: Namespace) -> &Contents<'_> {
    collected(db, namespace).contents(db)
}

/// Every item of the namespace.
pub fn items_of(db: &dyn Db, namespace: Namespace) -> impl Iterator<Item = Item<'_>> {
    contents(db, namespace).entries.iter().map(|entry| entry.item)
}

/// Where a place is in the files as they are now.
pub fn locate(db: &dyn Db, place: &Place) -> Option<(SourceFile, Span)> {
    match place {
        Place::Here(_) => None,
        Place::Item(id, site) => {
            let source = Reader::untracked(db).item(id)?.source(db).as_ref()?;
            Some((source.file, source.map.span(*site)))
        }
        Place::File(file, span) => Some((*file, *span)),
    }
}

/// A place in the item at `path`: `site`, or else its name.
pub fn place_of(db: &dyn Db, path: &Path, site: Option<surface::Site>) -> Option<Place> {
    let entry = Reader::untracked(db).entry_at(path)?;
    Some(Place::Item(entry.declared.id.clone(), site.unwrap_or(entry.item.header(db).name.site)))
}

/// Each function, method and static of a file, with its name's span and the range from its first part to its last.
pub fn definitions_in(db: &dyn Db, file: SourceFile) -> Vec<(Path, Span, Range<usize>)> {
    let (reader, namespaces) = (Reader::untracked(db), crate::declared_namespaces(db, file));
    let entries = namespaces.iter().filter_map(|name| reader.contents(name)).flat_map(|it| it.entries());
    let describe = |item: Item<'_>| {
        let source = item.source(db).as_ref().filter(|source| source.file == file)?;
        Some((item.id(db).path.clone(), source.map.span(item.header(db).name.site), source.extent()?))
    };
    entries.filter(|entry| entry.declared.class != Class::Type).filter_map(|entry| describe(entry.item)).collect()
}

/// The range from the first part of a definition to its last.
pub fn extent_of(db: &dyn Db, path: &Path) -> Option<(SourceFile, Range<usize>)> {
    let source = Reader::untracked(db).definition_at(path)?.item.source(db).as_ref()?;
    Some((source.file, source.extent()?))
}

/// Whether `path` is of something that the workspace does not define.
pub fn is_from_prelude(db: &dyn Db, path: &Path) -> bool {
    Reader::untracked(db).entry_at(path).is_none_or(|entry| entry.declared.id.is_prelude())
}
