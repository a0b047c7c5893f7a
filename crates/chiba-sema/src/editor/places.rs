//! Where a target is defined, and where it could be mentioned.

use chiba_syntax::Span;
use chiba_syntax::surface::{Ident, ItemKind};

use super::mention::{Mention, Role, Target};
use super::walk::{Search, mentions, names_of};
use crate::checks::attributes;
use crate::db::{Db, Namespace, SourceFile};
use crate::files::surface_of;
use crate::infer::TO_STRING;
use crate::items::ItemId;
use crate::operators::Operator;
use crate::reads::{Owner, Reader, Subject};
use crate::stamps::Concerned;

/// Where the target of a mention in `file` is defined: a function at each clause, and a namespace in each file.
pub fn definitions(db: &dyn Db, file: SourceFile, mention: &Mention) -> Vec<(SourceFile, Span)> {
    let reader = Reader::untracked(db);
    match &mention.target {
        Target::Local(file, span) | Target::Label(file, span) => vec![(*file, *span)],
        Target::Item(id) => reader.item(id).map_or_else(Vec::new, |item| names_of(db, item)),
        Target::Field(id, name) | Target::Constructor(id, name) => Vec::from_iter(member(&reader, id, name)),
        Target::Namespace(name) => {
            let files = reader.namespace(name).into_iter().flat_map(|(namespace, _)| namespace.files(db));
            let regions = files.flat_map(|&file| surface_of(db, file).regions.iter().map(move |region| (file, region)));
            regions.filter(|(_, region)| region.namespace == *name).map(|(file, region)| (file, region.span)).collect()
        }
        Target::TypeParameter(_, name) | Target::Member(name, _) => {
            let mut found = mentions(db, file, &Search::named(&[name]));
            // Rows of different items have nothing to do with each other.
            let is_unlisted = matches!(mention.target, Target::Member(_, None));
            found.retain(|it| it.target == mention.target && (!is_unlisted || it.owner == mention.owner));
            let nearest = |role| {
                let mut spans = found.iter().filter(|it| it.role == role).map(|it| it.span);
                spans.clone().rfind(|span| *span <= mention.span).or_else(|| spans.next())
            };
            Vec::from_iter(nearest(Role::Definition).or_else(|| nearest(Role::Write)).map(|span| (file, span)))
        }
        Target::Builtin(_) => Vec::new(),
    }
}

pub(super) fn member(reader: &Reader<'_>, ty: &ItemId, name: &str) -> Option<(SourceFile, Span)> {
    let item = reader.item(ty)?;
    let declared: Vec<&Ident> = match &item.header(reader.db).kind {
        ItemKind::Record { fields, .. } | ItemKind::Union { fields, .. } => {
            fields.iter().flat_map(|it| &it.name).collect()
        }
        ItemKind::Data { variants, .. } => variants.iter().map(|variant| &variant.name).collect(),
        _ => Vec::new(),
    };
    let source = item.source(reader.db).as_ref()?;
    Some((source.file, source.map.span(declared.into_iter().find(|it| it.name == name)?.site)))
}

/// The namespace, and all that have ever read its declarations.
pub(super) fn readers_of(reader: &Reader<'_>, namespace: &str) -> Vec<Namespace> {
    let Some((namespace, _)) = reader.namespace(namespace) else { return Vec::new() };
    let owners = reader.db.world().readers(Subject::Declared(namespace), Concerned::All).into_iter();
    let others = owners.filter_map(|owner| if let Owner::Namespace(it) = owner { Some(it) } else { None });
    others.chain([namespace]).collect()
}

/// The files that could mention a target which `file` mentions, in the order of their paths.
pub fn files_in_reach(db: &dyn Db, file: SourceFile, target: &Target) -> Vec<SourceFile> {
    let namespaces = match target {
        Target::Local(..) | Target::Label(..) | Target::TypeParameter(..) => return vec![file],
        Target::Item(id) | Target::Field(id, _) | Target::Constructor(id, _) => {
            readers_of(&Reader::untracked(db), id.namespace())
        }
        Target::Member(..) | Target::Namespace(_) | Target::Builtin(_) => {
            db.world().buckets().iter().flat_map(|bucket| bucket.namespaces(db)).map(|&(_, it)| it).collect()
        }
    };
    let mut files: Vec<SourceFile> = namespaces.iter().flat_map(|namespace| namespace.files(db)).copied().collect();
    files.sort_by_cached_key(|file| file.path(db));
    files.dedup();
    files
}

/// Whether the language calls a method of this name without spelling it.
pub(super) fn is_implicit_method(name: &str) -> bool {
    name == TO_STRING || Operator::is_method(name)
}

/// The mentions of a target in a file.
pub fn mentions_of(db: &dyn Db, file: SourceFile, target: &Target) -> Vec<Mention> {
    let names = [target.name(db)];
    let has_other_spellings = match target {
        Target::Item(id) => Reader::untracked(db).header(id).is_some_and(|header| {
            Operator::is_method(names[0]) || attributes::has(&header.attributes, attributes::STRING_LITERAL)
        }),
        _ => false,
    };
    let mut found = mentions(db, file, &Search::named(if has_other_spellings { &[] } else { &names }));
    found.retain(|mention| mention.target == *target);
    found
}
