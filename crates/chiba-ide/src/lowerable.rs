//! The definitions of a file that may have IR.

use std::ops::Range;

use crate::View;

/// A function or a static.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lowerable {
    pub path: String,
    pub name: Range<usize>,
    extent: Range<usize>,
}

/// In the order of the source.
pub fn lowerables(view: &View<'_>, file: &str) -> Vec<Lowerable> {
    let found = view.file(file).into_iter().flat_map(|file| chiba_sema::definitions_in(view.db(), file));
    let mut found: Vec<Lowerable> = found
        .map(|(path, name, extent)| Lowerable { path: path.as_str().into(), name: name.range(), extent })
        .collect();
    found.sort_by_key(|it| it.name.start);
    found
}

/// The one around `offset`, or else one on its line.
pub fn lowerable_at(view: &View<'_>, file: &str, offset: usize) -> Option<Lowerable> {
    let (before, after) = view.file(file)?.text(view.db()).split_at_checked(offset)?;
    let line = before.rfind('\n').map_or(0, |end| end + 1)..offset + after.find('\n').unwrap_or(after.len());
    let near =
        lowerables(view, file).into_iter().filter(|it| it.extent.start <= line.end && line.start < it.extent.end);
    // Keywords come before an extent, and the clauses of a function may lie around another.
    near.min_by_key(|it| {
        (offset.saturating_sub(it.extent.end), it.extent.start.saturating_sub(offset), it.extent.len())
    })
}
