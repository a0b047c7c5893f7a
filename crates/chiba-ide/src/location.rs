//! Places in the sources, as features give them.

use std::ops::Range;
use std::sync::Arc;

use chiba_pipeline::View;
use chiba_sema::SourceFile;
use chiba_syntax::Span;

/// It holds the file's text, so that turning it into lines and columns needs no session.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    pub file: Arc<str>,
    pub source: Arc<str>,
    pub range: Range<usize>,
}

impl Location {
    pub fn new(view: &View<'_>, file: SourceFile, span: Span) -> Self {
        Self { file: file.path(view.db()).clone(), source: file.text(view.db()).clone(), range: span.range() }
    }
}
