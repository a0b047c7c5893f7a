//! The items of a namespace, merged from its files.

use std::fmt;
use std::sync::Arc;

use chiba_ir::Path;
use chiba_syntax::Span;
use chiba_syntax::surface::{self, Import, Integrity, ItemEntry, ItemKind, Name, ParamKind, SourceMap, Visibility};
use rustc_hash::FxHashMap;

use crate::checks::attributes;
use crate::db::{Db, Namespace, SourceFile};
use crate::diagnostic::{Code, Diagnostic, Place};
use crate::files::{EnabledFile, enabled_file};
use crate::reads::Reader;

/// The stable identity of an item: its namespace, then its name or `Type.method`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    pub(crate) namespace: Namespace,
    #[tracked]
    pub(crate) header: Arc<surface::Item>,
    #[tracked]
    pub(crate) body: Option<Arc<surface::Body>>,
    #[tracked]
    #[returns(copy)]
    pub(crate) region: Region<'db>,
    #[tracked]
    pub(crate) source: Source,
}

/// The part of one file that belongs to a namespace.
#[salsa::tracked(debug)]
pub struct Region<'db> {
    #[returns(copy)]
    pub(crate) namespace: Namespace,
    #[tracked]
    pub(crate) imports: Imports,
    #[tracked]
    pub(crate) source: Source,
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
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Function,
    Method,
    Static,
    Type,
}

/// What name resolution knows of an item.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Declared {
    pub id: ItemId,
    pub class: Class,
    pub visibility: Visibility,
    pub constructors: Vec<Constructor>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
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
    /// Sorted by path.
    entries: Vec<Entry<'db>>,
    by_key: FxHashMap<Name, usize>,
    pub constructors: FxHashMap<Name, Vec<Constructor>>,
    /// The paths of `public use`, sorted.
    pub reexports: Vec<Vec<Name>>,
    /// Damaged if a syntax error may have hidden an item.
    pub integrity: Integrity,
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

struct Written<'db> {
    key: Name,
    entry: &'db ItemEntry,
    region: Region<'db>,
    source: Source,
}

#[salsa::tracked(returns(copy))]
pub(crate) fn collected(db: &dyn Db, namespace: Namespace) -> Collected<'_> {
    let name = namespace.name(db);
    let mut contents = Contents::default();
    let (mut regions, mut written) = (Vec::new(), Vec::new());
    for &file in namespace.files(db) {
        let enabled = enabled_file(db, file);
        for part in enabled.regions.iter().flatten().filter(|part| part.namespace == *name) {
            let region = Region::new(db, namespace, imports_of(enabled, part), Source { file, map: part.map.clone() });
            regions.push(region);
            if part.names == Integrity::Damaged {
                contents.integrity = Integrity::Damaged;
            }
            let reexports = part.imports.iter().filter(|import| import.visibility == Visibility::Public);
            contents
                .reexports
                .extend(reexports.map(|import| import.path.iter().map(|step| step.name.clone()).collect()));
            written.extend(part.items.iter().map(|entry| Written {
                key: plain_key(&entry.item),
                entry,
                region,
                source: Source { file, map: entry.map.clone() },
            }));
        }
    }
    contents.reexports.sort();
    sort_by_distinct_keys(&mut written);

    let mut duplicates = Vec::new();
    for same_key in written.chunk_by(|a, b| a.key == b.key) {
        duplicates.extend(duplicate_diagnostics(same_key));
        let Written { key, entry, region, source } = &same_key[0];
        let declared = declare(ItemId::new(name, key), &entry.item);
        let mut header = entry.item.clone();
        if are_clauses(same_key) {
            Arc::make_mut(&mut header).integrity = Integrity::Damaged;
        }
        let item = Item::new(db, declared.id.clone(), namespace, header, entry.body.clone(), *region, source.clone());
        for constructor in &declared.constructors {
            contents.constructors.entry(constructor.name.clone()).or_default().push(constructor.clone());
        }
        contents.by_key.insert(key.clone(), contents.entries.len());
        contents.entries.push(Entry { item, declared });
    }
    Collected::new(db, contents, regions, duplicates)
}

fn imports_of(file: &EnabledFile, region: &surface::Region) -> Imports {
    let outwards = || std::iter::successors(Some(region), |region| file.regions[region.parent?].as_ref());
    let dialect = if attributes::has(&file.attributes, attributes::METAL) {
        Dialect::Metal
    } else if attributes::has(&file.attributes, attributes::NO_PRELUDE) {
        Dialect::NoPrelude
    } else {
        Dialect::Ordinary
    };
    Imports {
        layers: outwards().map(|region| (region.namespace.clone(), region.imports.clone())).collect(),
        dialect,
        integrity: outwards().map(|region| region.names).find(|&names| names == Integrity::Damaged).unwrap_or_default(),
    }
}

fn receiver_of(item: &surface::Item) -> Option<&surface::Receiver> {
    match &item.kind {
        ItemKind::Function(function) => function.receiver.as_ref(),
        _ => None,
    }
}

fn plain_key(item: &surface::Item) -> Name {
    match receiver_of(item) {
        None => item.name.name.clone(),
        Some(receiver) => format!("{}.{}", crate::names::dotted(&receiver.path), item.name.name).into(),
    }
}

/// Methods such as `Ptr[u8].load` and `Ptr[i32].load` share a plain key, and only those get their arguments in it.
fn sort_by_distinct_keys(written: &mut [Written<'_>]) {
    written.sort_by(|a, b| a.key.cmp(&b.key));
    for clashing in written.chunk_by_mut(|a, b| a.key == b.key).filter(|chunk| chunk.len() > 1) {
        for Written { key, entry, .. } in clashing {
            if let Some(receiver) = receiver_of(&entry.item).filter(|receiver| !receiver.args.is_empty()) {
                let args: Vec<String> = receiver.args.iter().map(|arg| arg.ty.to_string()).collect();
                let ty = crate::names::dotted(&receiver.path);
                *key = format!("{ty}[{}].{}", args.join(", "), entry.item.name.name).into();
            }
        }
    }
    written.sort_by(|a, b| a.key.cmp(&b.key));
}

fn declare(id: ItemId, item: &surface::Item) -> Declared {
    let class = match &item.kind {
        ItemKind::Function(function) if function.receiver.is_some() => Class::Method,
        ItemKind::Function(_) => Class::Function,
        ItemKind::Static { .. } => Class::Static,
        _ => Class::Type,
    };
    let mut constructors = Vec::new();
    if let ItemKind::Data { variants, .. } = &item.kind {
        constructors.extend(variants.iter().zip(0..).map(|(variant, index)| Constructor {
            ty: id.clone(),
            name: variant.name.name.clone(),
            index,
            visibility: if item.visibility == Visibility::Private { Visibility::Private } else { variant.visibility },
        }));
    }
    Declared { id, class, visibility: item.visibility, constructors }
}

fn are_clauses(same_key: &[Written<'_>]) -> bool {
    let has_pattern = |written: &Written<'_>| {
        matches!(&written.entry.item.kind, ItemKind::Function(function)
            if function.params.iter().any(|param| param.kind == ParamKind::Pattern))
    };
    same_key.len() > 1 && same_key.iter().any(has_pattern)
}

fn duplicate_diagnostics(same_key: &[Written<'_>]) -> Vec<Diagnostic> {
    let name_of = |written: &Written<'_>| written.source.place(written.entry.item.name.site);
    if are_clauses(same_key) {
        return vec![Diagnostic::unsupported(name_of(&same_key[1]), "definitions by several clauses")];
    }
    let report = |again: &Written<'_>| {
        Diagnostic::new(Code::DuplicateDefinition, name_of(again), format!("`{}` is defined twice", again.key))
            .label("defined again here")
            .also(name_of(&same_key[0]), "first defined here")
    };
    same_key[1..].iter().map(report).collect()
}

/// Where a place is in the files as they are now.
pub fn locate(db: &dyn Db, place: &Place) -> Option<(SourceFile, Span)> {
    match place {
        Place::Here(_) => None,
        Place::Item(id, site) => {
            let source = Reader::untracked(db).item(id)?.source(db);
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

/// Whether `path` is of something that the workspace does not define.
pub fn is_from_prelude(db: &dyn Db, path: &Path) -> bool {
    Reader::untracked(db).entry_at(path).is_none_or(|entry| entry.declared.id.is_prelude())
}
