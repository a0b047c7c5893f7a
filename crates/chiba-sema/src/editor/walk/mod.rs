//! Finds the names in a file, and what each refers to.
//!
//! Headers are read as they were parsed, since a function that is joined from clauses keeps only one of each type. Bodies
//! are read as they were checked.

mod body;
mod header;
mod members;
mod paths;

use std::ops::Range;

use chiba_syntax::Span;
use chiba_syntax::surface::{self, Ident, ItemEntry, Name, SourceMap};
use rustc_hash::FxHashSet;

pub(super) use self::header::foreign_parameter_name;
pub(super) use self::paths::target_of;
use super::mention::{Form, Kind, Mention, Role, Target};
use crate::db::{Db, SourceFile};
use crate::files::surface_of;
use crate::items::{Item, ItemId, collected, key_with_arguments, plain_key};
use crate::names::{Imported, Lookup, Scope, scope};
use crate::reads::Reader;
use crate::ty::Ty;

/// Which names are wanted. No other is looked up.
#[derive(Debug, Clone)]
pub struct Search<'a> {
    /// A name that only touches it counts.
    pub range: Range<usize>,
    /// Empty for any name.
    pub names: &'a [&'a str],
}

impl<'a> Search<'a> {
    pub fn within(range: Range<usize>) -> Self {
        Self { range, names: &[] }
    }

    pub fn named(names: &'a [&'a str]) -> Self {
        Self { range: 0..usize::MAX, names }
    }

    fn touches(&self, range: &Range<usize>) -> bool {
        range.start <= self.range.end && self.range.start <= range.end
    }

    fn may_find(&self, text: &str, range: Range<usize>) -> bool {
        self.touches(&range)
            && (self.names.is_empty() || self.names.iter().any(|name| text[range.clone()].contains(name)))
    }

    /// The items of a region in which it may find something.
    pub(super) fn items<'r>(&self, text: &str, region: &'r surface::Region) -> Vec<&'r ItemEntry> {
        // An item lies between the names of its neighbours.
        let name_at = |index: usize| region.items.get(index).map(|entry| name_span(entry).range());
        let extent = |index: usize| {
            let start = index.checked_sub(1).and_then(name_at).map_or(0, |name| name.end);
            start..name_at(index + 1).map_or(text.len(), |name| name.start)
        };
        let entries = region.items.iter().enumerate();
        entries.filter(|&(index, _)| self.may_find(text, extent(index))).map(|(_, entry)| entry).collect()
    }
}

/// The names that a search finds, in the order of the text. In `{x, …}`, the value comes before the field.
pub fn mentions(db: &dyn Db, file: SourceFile, search: &Search<'_>) -> Vec<Mention> {
    let mut found = Vec::new();
    walk(db, file, search, &mut |mention, _| found.push(mention));
    put_in_order(&mut found);
    found
}

pub(super) fn put_in_order(mentions: &mut Vec<Mention>) {
    mentions.sort_by_key(|mention| (mention.span, mention.form == Form::ShortField));
    // The imports of a group share their first steps.
    mentions.dedup_by(|a, b| a.span == b.span && a.target == b.target);
}

/// A local or a label that is in scope.
pub(super) struct Bound {
    pub name: Name,
    pub target: Target,
    /// Equal for the names that are bound at once.
    pub group: usize,
}

/// What is in scope at a name.
pub(super) struct Surroundings<'a, 'db> {
    pub reader: &'a Reader<'db>,
    pub scope: &'db Scope,
    block_imports: Vec<Imported>,
    /// Innermost last.
    pub bound: Vec<Bound>,
    pub owner: Option<ItemId>,
    /// The owner's type parameters, then the rows around the name.
    pub generics: Vec<Name>,
}

impl<'db> Surroundings<'_, 'db> {
    pub fn lookup(&self) -> Lookup<'_, 'db> {
        Lookup { reader: self.reader, scope: self.scope, block_imports: &self.block_imports }
    }
}

type Visit<'a> = dyn FnMut(Mention, &Surroundings<'_, '_>) + 'a;

struct Walker<'a, 'v, 'db> {
    around: Surroundings<'a, 'db>,
    file: SourceFile,
    text: &'db str,
    map: &'db SourceMap,
    self_type: Option<Ty>,
    search: &'a Search<'a>,
    visit: &'a mut Visit<'v>,
}

pub(super) fn walk(db: &dyn Db, file: SourceFile, search: &Search<'_>, visit: &mut Visit<'_>) {
    let (reader, text) = (Reader::untracked(db), &**file.text(db));
    if !search.may_find(text, 0..text.len()) {
        return;
    }
    for region in &surface_of(db, file).regions {
        let Some(scope) = scope_of(&reader, file, region) else { continue };
        let around = Surroundings {
            reader: &reader,
            scope,
            block_imports: Vec::new(),
            bound: Vec::new(),
            owner: None,
            generics: Vec::new(),
        };
        let mut walker = Walker { around, file, text, map: &region.map, self_type: None, search, visit };
        walker.namespace_header(region);
        region.imports.iter().for_each(|import| walker.import(import));
        let mut walked = FxHashSet::default();
        for entry in search.items(text, region) {
            let (id, item) = identify(&reader, file, region, entry);
            walker.header(entry, id, item);
            if let Some(item) = item.filter(|&item| walked.insert(item)) {
                walker.body(item);
            }
        }
    }
}

/// A region that `compile_if` leaves out has none.
fn scope_of<'db>(reader: &Reader<'db>, file: SourceFile, written: &surface::Region) -> Option<&'db Scope> {
    let db = reader.db;
    let (namespace, _) = reader.namespace(&written.namespace)?;
    let mut regions = collected(db, namespace).regions(db).iter();
    let region =
        regions.find(|it| it.source(db).as_ref().is_some_and(|it| it.file == file && it.map == written.map))?;
    Some(scope(db, *region))
}

pub(super) fn name_span(entry: &ItemEntry) -> Span {
    entry.map.span(entry.item.name.site)
}

/// The identity of a parsed item, and the checked item that it is or is a clause of. One that is disabled, or defined
/// again, is none.
pub(super) fn identify<'db>(
    reader: &Reader<'db>,
    file: SourceFile,
    region: &surface::Region,
    entry: &ItemEntry,
) -> (ItemId, Option<Item<'db>>) {
    let plain = plain_key(&entry.item);
    let contents = reader.contents(&region.namespace);
    let found = contents.and_then(|it| it.get(&plain).or_else(|| it.get(&key_with_arguments(&entry.item)?)));
    let Some(found) = found else { return (ItemId::new(&region.namespace, &plain), None) };
    let is_own = names_of(reader.db, found.item).contains(&(file, name_span(entry)));
    (found.declared.id.clone(), is_own.then_some(found.item))
}

/// Where the item's name is declared: once for each clause.
pub(super) fn names_of<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<(SourceFile, Span)> {
    let Some(source) = item.source(db) else { return Vec::new() };
    let mut sites: Vec<_> = item.body(db).iter().flat_map(|body| &body.clauses).map(|it| it.name.site).collect();
    if sites.is_empty() {
        sites.push(item.header(db).name.site);
    }
    sites.into_iter().map(|site| (source.file, source.map.span(site))).collect()
}

impl Walker<'_, '_, '_> {
    fn span(&self, ident: &Ident) -> Span {
        self.map.span(ident.site)
    }

    fn wants(&self, span: Span) -> bool {
        let Search { names, .. } = self.search;
        self.search.touches(&span.range()) && (names.is_empty() || names.contains(&&self.text[span.range()]))
    }

    fn emit(&mut self, mention: Mention) {
        if self.wants(mention.span) {
            (self.visit)(Mention { owner: self.around.owner.clone(), ..mention }, &self.around);
        }
    }

    fn define(&mut self, name: &Ident, target: Target, kind: Kind, form: Form) {
        self.emit(Mention::new(self.span(name), target, kind, form).role(Role::Definition));
    }
}
