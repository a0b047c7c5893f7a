//! From a name to its definition, and to its other mentions.

use std::ops::Range;

use chiba_pipeline::View;
use chiba_sema::editor::{self, Form, Mention, Role, Target};
use chiba_syntax::Span;

use crate::Location;
use crate::cursor::{file_at, mention_at, mentions_at};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference {
    pub location: Location,
    pub role: Role,
}

/// A function has one for each clause, and a namespace one for each file. In `{x, …}` the field's comes last.
pub fn definition(view: &View<'_>, file: &str, offset: usize) -> Vec<Location> {
    let Some(file) = file_at(view, file, offset) else { return Vec::new() };
    let mut mentions = mentions_at(view, file, offset);
    // A pattern in shorthand is its binding's own definition, so the field is what is asked for.
    if mentions.len() > 1 {
        mentions.retain(|mention| mention.role != Role::Definition);
    }
    let places = mentions.iter().flat_map(|mention| editor::definitions(view.db(), file, mention));
    places.map(|(file, span)| Location::new(view, file, span)).collect()
}

/// The first definition of the very thing that [`references`] and [`rename`](crate::rename) act on. From there, another
/// program that has the same file can be asked about it too.
pub fn home(view: &View<'_>, file: &str, offset: usize) -> Option<Location> {
    // The member of a plain record has no single definition.
    let (file, mention) = mention_at(view, file, offset).filter(|(_, it)| !matches!(it.target, Target::Member(..)))?;
    let places = editor::definitions(view.db(), file, &mention);
    let (file, span) = places.into_iter().find(|(_, span)| !span.range().is_empty())?;
    // The last step of a namespace's header is the one that names it.
    let length = mention.target.name(view.db()).len() as u32;
    Some(Location::new(view, file, Span { start: span.end.saturating_sub(length), ..span }))
}

/// Every mention, definitions included, by file and then by place.
pub fn references(view: &View<'_>, file: &str, offset: usize) -> Vec<Reference> {
    let Some((file, Mention { target, .. })) = mention_at(view, file, offset) else { return Vec::new() };
    let files = editor::files_in_reach(view.db(), file, &target);
    let found = view.map(&files, |db, &file| editor::mentions_of(db, file, &target));
    let all = files.into_iter().zip(found).flat_map(|(file, found)| found.into_iter().map(move |it| (file, it)));
    all.map(|(file, it)| Reference { location: Location::new(view, file, it.span), role: it.role }).collect()
}

/// The mentions in the same file.
pub fn highlights(view: &View<'_>, file: &str, offset: usize) -> Vec<(Range<usize>, Role)> {
    let Some((file, own)) = mention_at(view, file, offset) else { return Vec::new() };
    let mut found = editor::mentions_of(view.db(), file, &own.target);
    // A search by name does not find `Self`.
    if own.form == Form::Implied && !found.iter().any(|mention| mention.span == own.span) {
        found.insert(found.partition_point(|mention| mention.span < own.span), own);
    }
    found.into_iter().map(|mention| (mention.span.range(), mention.role)).collect()
}
