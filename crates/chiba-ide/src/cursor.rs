//! The name under a cursor.

use chiba_pipeline::View;
use chiba_sema::SourceFile;
use chiba_sema::editor::{self, Form, Kind, Mention, Search};

/// The file, if the offset is a place in it.
pub fn file_at(view: &View<'_>, file: &str, offset: usize) -> Option<SourceFile> {
    view.file(file).filter(|file| file.text(view.db()).is_char_boundary(offset))
}

/// What the name at the offset, or else the one that ends there, refers to. Some names have several meanings, as in
/// `{x, …}`, and the main one is first.
pub fn mentions_at(view: &View<'_>, file: SourceFile, offset: usize) -> Vec<Mention> {
    let mut found = editor::mentions(view.db(), file, &Search::within(offset..offset + 1));
    // A label begins at its colon.
    found.retain(|it| it.span.start as usize <= offset + usize::from(it.kind == Kind::Label));
    let best = found.iter().max_by_key(|it| (it.form != Form::Implied || it.kind != Kind::Method, it.span));
    let span = best.map(|mention| mention.span);
    found.retain(|mention| Some(mention.span) == span);
    found
}

pub fn mention_at(view: &View<'_>, file: &str, offset: usize) -> Option<(SourceFile, Mention)> {
    let file = file_at(view, file, offset)?;
    Some((file, mentions_at(view, file, offset).into_iter().next()?))
}
