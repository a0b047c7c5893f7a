//! Inferred types, shown where they could be written.

use std::ops::Range;

use chiba_pipeline::View;
use chiba_sema::editor::{self, TypeHint};

/// Those of `let`s, of lambdas' parameters and of unwritten signatures, from the range's start to its end.
pub fn inlay_hints(view: &View<'_>, file: &str, range: Range<usize>) -> Vec<TypeHint> {
    view.file(file).map_or_else(Vec::new, |file| editor::type_hints(view.db(), file, range))
}
