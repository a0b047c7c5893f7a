//! The checks that follow inference, and the verdict on each item.

mod atomics;
pub(crate) mod attributes;
mod bridge;
mod continuations;
mod entry;
mod exhaustive;
mod export;
mod gaps;
mod needs;
mod operators;
mod send;
mod statics;
mod unions;
mod usefulness;
mod uses;
mod witnesses;

use chiba_syntax::surface::{Integrity, ItemKind};

pub(crate) use atomics::{AtomicRule, is_ordering};
pub(crate) use bridge::{fitting_variants, tag_of};
pub use entry::choose_entry;
pub(crate) use entry::{MAIN, entry_candidate};
pub(crate) use exhaustive::missing_cases;
pub(crate) use needs::{Need, Prover, display_method};
pub(crate) use send::mark_of;
pub use statics::initialisation_order;
pub(crate) use statics::static_dependencies;
pub(crate) use unions::is_laid_out;
pub(crate) use uses::{Obligation, obligations};

use crate::db::Db;
use crate::declared::{signature, type_def};
use crate::diagnostic::{Code, Diagnostic, Place, Problems};
use crate::infer::{inference, scheme};
use crate::items::{Item, ItemId};
use crate::names::{prefixes, resolution};
use crate::reads::Reader;
use crate::ty::Head;

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Verdict {
    pub problems: Problems,
    /// The `to_string` and operator methods that the instances of its generic callees will call.
    pub implied_callees: Vec<ItemId>,
}

/// Resolves the names of one item, which can be done beside all others.
pub fn resolve_item<'db>(db: &'db dyn Db, item: Item<'db>) {
    if is_definition(db, item) {
        resolution(db, item);
    }
}

/// Infers one item, which can be done beside all others.
pub fn infer_item<'db>(db: &'db dyn Db, item: Item<'db>) {
    if is_definition(db, item) {
        crate::graph::references(db, item);
    }
}

/// Finishes the checks of one item, once the SCCs of its namespace are known.
pub fn check_item<'db>(db: &'db dyn Db, item: Item<'db>) {
    verdict(db, item);
}

fn is_definition<'db>(db: &'db dyn Db, item: Item<'db>) -> bool {
    matches!(item.header(db).kind, ItemKind::Function(_) | ItemKind::Static { .. })
}

#[salsa::tracked]
pub(crate) fn verdict<'db>(db: &'db dyn Db, item: Item<'db>) -> Verdict {
    let mut verdict = Verdict::default();
    prefixes::check_marks(item.header(db), &mut verdict.problems);
    if !is_definition(db, item) {
        verdict.problems.absorb(&type_def(db, item).problems);
        uses::check_type(db, item, &mut verdict.problems);
        unions::check(db, item, &mut verdict.problems);
        export::check(db, item, &mut verdict.problems);
        return verdict;
    }
    let reader = Reader::for_item(db, item);
    let inference = inference(db, item);
    for earlier in [&signature(db, item).problems, &resolution(db, item).problems, &inference.problems] {
        verdict.problems.absorb(earlier);
    }
    if signature(db, item).integrity == Integrity::Damaged {
        verdict.problems.taint();
        return verdict;
    }
    if let Some(body) = item.body(db) {
        continuations::check(db, item, body, inference, &mut verdict.problems);
        exhaustive::check(&reader, body, inference, &mut verdict.problems);
        verdict.implied_callees =
            uses::check(&reader, item, body, inference, &scheme(db, item).generics, &mut verdict.problems);
    }
    check_static(db, item, &mut verdict.problems);
    export::check(db, item, &mut verdict.problems);
    check_method(&reader, item, &mut verdict.problems);
    verdict
}

fn check_static<'db>(db: &'db dyn Db, item: Item<'db>, problems: &mut Problems) {
    let header = item.header(db);
    let is_cell =
        matches!(header.kind, ItemKind::Static { .. }) && scheme(db, item).result.args_of(&Head::Ref).is_some();
    if is_cell && !attributes::has(&header.attributes, attributes::WORLD_LOCAL) {
        let diagnostic =
            Diagnostic::new(Code::WorldLocal, header.name.site, "a static `Ref` must be marked `#[world_local]`");
        problems.report(diagnostic.help("put `#[world_local]` on the line before it"));
    }
}

fn check_method<'db>(reader: &Reader<'db>, item: Item<'db>, problems: &mut Problems) {
    let (id, name) = (item.id(reader.db), &item.header(reader.db).name);
    let Some((receiver, head)) = reader.signature(item).receiver.as_ref().and_then(|ty| Some((ty, ty.head()?))) else {
        return;
    };
    operators::check_declaration(reader, item, receiver, problems);
    let same_name = reader.methods(id.namespace()).map_or(&[][..], |table| table.get(&head, &name.name));
    let overlapping =
        same_name.iter().take_while(|other| other.id != *id).find(|other| other.receiver.overlaps(receiver));
    // A function of an inner namespace that is named like the type has this method's path.
    let shadowing = reader.entry_at(id.path()).map(|entry| &entry.declared.id).filter(|other| *other != id);
    if let Some(other) = overlapping.map(|method| &method.id).or(shadowing) {
        let message = format!("`{}` is defined twice", id.key());
        let mut diagnostic = Diagnostic::new(Code::DuplicateDefinition, name.site, message).label("defined again here");
        if let Some(header) = reader.header(other) {
            diagnostic = diagnostic.also(Place::Item(other.clone(), header.name.site), "also defined here");
        }
        problems.report(diagnostic);
    }
}
