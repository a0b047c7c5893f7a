//! The list of what could be written at a place: filtered as it grows, then ordered, cut and described.

use chiba_syntax::Span;
use chiba_syntax::surface::{ItemKind, Name};
use rustc_hash::FxHashSet;

use super::Draft;
use super::calls::Callable;
use crate::db::SourceFile;
use crate::editor::describe::generic_name;
use crate::editor::places::member;
use crate::items::{Class, ItemId};
use crate::names::spell_constructor;
use crate::ty::{Head, Ty};

/// The longest list that is given.
const MOST_OFFERS: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OfferKind {
    Local,
    Field,
    Method,
    Function,
    Static,
    Constructor,
    Data,
    /// Any type but a `data` type or a parameter.
    Type,
    TypeParameter,
    Namespace,
    Keyword,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Offer {
    pub name: Name,
    /// What to write: the name, or a path where the name alone would mean something else.
    pub text: String,
    pub kind: OfferKind,
    /// Its type or its signature.
    pub detail: String,
    /// Where its name is declared.
    pub origin: Option<(SourceFile, Span)>,
}

/// Whether a list has all that matches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Complete,
    Incomplete,
}

pub(super) enum Thing {
    Local(Ty),
    /// With the type that declares it.
    Field(Ty, Option<ItemId>),
    /// A member of a row or a `dyn`.
    Member(Ty),
    Item(ItemId),
    Constructor(ItemId, usize),
    /// A constructor that may need its type's name before it.
    Case(ItemId, usize),
    Builtin,
    TypeParameter,
    Namespace(Name),
    Keyword,
}

/// How a name matches what is typed, the best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Closeness {
    Whole,
    Start,
    StartInOtherCase,
    /// The letters come in order, from the start of one of its words.
    Scattered,
}

fn closeness(typed: &str, name: &str) -> Option<Closeness> {
    if let Some(rest) = name.strip_prefix(typed) {
        return Some(if rest.is_empty() { Closeness::Whole } else { Closeness::Start });
    }
    let (typed, name) = (typed.as_bytes(), name.as_bytes());
    if name.get(..typed.len())?.eq_ignore_ascii_case(typed) {
        return Some(Closeness::StartInOtherCase);
    }
    let starts_word = |at: usize| at == 0 || name[at - 1] == b'_' || name[at].is_ascii_uppercase();
    let first = (0..name.len()).find(|&at| name[at].eq_ignore_ascii_case(&typed[0]) && starts_word(at))?;
    let mut rest = name[first..].iter();
    typed.iter().all(|letter| rest.any(|it| it.eq_ignore_ascii_case(letter))).then_some(Closeness::Scattered)
}

/// Of two things with one name, the one that is added first hides the other, and else comes before it.
pub struct Offers<'a, 'db> {
    pub(super) draft: &'a Draft<'db>,
    pub(super) typed: &'a str,
    /// What gives a value of this type comes first.
    pub(super) expected: Option<&'a Ty>,
    found: Vec<(Closeness, Name, Thing)>,
    seen: FxHashSet<Name>,
    /// For each closeness. It stops one past the limit, which shows that the list is cut.
    counts: [usize; 4],
}

impl<'db> Draft<'db> {
    /// Starts a list of the names that match `typed`.
    pub fn offers<'a>(&'a self, typed: &'a str) -> Offers<'a, 'db> {
        Offers { draft: self, typed, expected: None, found: Vec::new(), seen: FxHashSet::default(), counts: [0; 4] }
    }
}

impl Offers<'_, '_> {
    /// Keeps a name out of the list.
    pub fn exclude(&mut self, name: &str) {
        self.seen.insert(name.into());
    }

    pub fn keywords(&mut self, keywords: &[&str]) {
        keywords.iter().for_each(|keyword| self.add(keyword, || Thing::Keyword));
    }

    pub(super) fn admits(&self, name: &str) -> Option<Closeness> {
        closeness(self.typed, name).filter(|&it| self.counts[it as usize] <= MOST_OFFERS && !self.seen.contains(name))
    }

    pub(super) fn add(&mut self, name: &str, thing: impl FnOnce() -> Thing) {
        if let Some(closeness) = self.admits(name) {
            self.counts[closeness as usize] += 1;
            self.seen.insert(name.into());
            self.found.push((closeness, name.into(), thing()));
        }
    }

    pub(super) fn keep_started_constructors(&mut self) {
        self.found.retain(|(closeness, _, thing)| {
            *closeness <= Closeness::Start && matches!(thing, Thing::Constructor(..) | Thing::Case(..) | Thing::Keyword)
        });
    }

    /// The best first.
    pub fn finish(mut self) -> (Vec<Offer>, Extent) {
        let mut found = std::mem::take(&mut self.found);
        let extent = if found.len() > MOST_OFFERS { Extent::Incomplete } else { Extent::Complete };
        found.sort_by_cached_key(|(closeness, _, thing)| (*closeness, !self.fits(thing)));
        let offers = found.into_iter().take(MOST_OFFERS).filter_map(|(_, name, thing)| self.describe(name, &thing));
        (offers.collect(), extent)
    }

    fn fits(&self, thing: &Thing) -> bool {
        let Some(expected) = self.expected.filter(|ty| ty.head().is_some()) else { return false };
        let reader = &self.draft.reader;
        let passes = |ty: &Ty| ty.head().is_some() && ty.overlaps(expected);
        let gives = |ty: &Ty| passes(ty) || ty.view().is_some_and(|view| passes(&view));
        match thing {
            Thing::Local(ty) | Thing::Field(ty, _) | Thing::Member(ty) => gives(ty),
            Thing::Constructor(id, _) | Thing::Case(id, _) => expected.named() == Some(id),
            Thing::Item(id) => match reader.contents(id.namespace()).and_then(|it| it.get(id.key())) {
                Some(entry) if entry.declared.class != Class::Type => gives(&reader.scheme(entry.item).result),
                _ => expected.named() == Some(id),
            },
            Thing::Builtin | Thing::TypeParameter | Thing::Namespace(_) | Thing::Keyword => false,
        }
    }

    fn describe(&self, name: Name, thing: &Thing) -> Option<Offer> {
        let draft = self.draft;
        let mut text = name.to_string();
        let (kind, detail, origin) = match thing {
            Thing::Local(ty) => (OfferKind::Local, draft.show(ty), None),
            Thing::Field(ty, owner) => {
                let origin = owner.as_ref().and_then(|id| member(&draft.reader, id, &name));
                (OfferKind::Field, draft.show(ty), origin)
            }
            Thing::Member(ty) if ty.unmarked().args_of(&Head::Function).is_some() => {
                (OfferKind::Method, draft.show(ty), None)
            }
            Thing::Member(ty) => (OfferKind::Field, draft.show(ty), None),
            Thing::Item(id) => {
                let (kind, detail) = self.describe_item(id)?;
                (kind, detail, draft.origin(id))
            }
            Thing::Constructor(id, index) | Thing::Case(id, index) => {
                if let Thing::Case(..) = thing {
                    text = spell_constructor(&draft.lookup(), id, &name);
                }
                let Callable { label, origin, .. } = draft.constructor(id, *index)?;
                (OfferKind::Constructor, label, origin)
            }
            Thing::Builtin => (OfferKind::Type, "built-in type".into(), None),
            Thing::TypeParameter => (OfferKind::TypeParameter, "type parameter".into(), None),
            Thing::Namespace(path) => (OfferKind::Namespace, format!("namespace {path}"), None),
            Thing::Keyword => (OfferKind::Keyword, "keyword".into(), None),
        };
        Some(Offer { name, text, kind, detail, origin })
    }

    fn describe_item(&self, id: &ItemId) -> Option<(OfferKind, String)> {
        let reader = &self.draft.reader;
        let item = reader.item(id)?;
        let header = item.header(reader.db);
        let ty = |keyword: &str| format!("{keyword} {}", generic_name(header));
        Some(match &header.kind {
            ItemKind::Function(function) => {
                let kind = if function.receiver.is_some() { OfferKind::Method } else { OfferKind::Function };
                (kind, self.draft.function(id)?.label)
            }
            ItemKind::Static { .. } => (OfferKind::Static, reader.scheme(item).result.show(&[])),
            ItemKind::Alias(target) => (OfferKind::Type, format!("{} = {target}", ty("type"))),
            ItemKind::Record { .. } => (OfferKind::Type, ty("type")),
            ItemKind::Data { .. } => (OfferKind::Data, ty("data")),
            ItemKind::Union { .. } => (OfferKind::Type, ty("union")),
            ItemKind::Interface => (OfferKind::Type, ty("interface")),
        })
    }
}
