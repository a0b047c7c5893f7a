//! Edits that put a diagnostic right.

mod arms;
mod imports;
mod layout;

use std::cell::LazyCell;
use std::ops::Range;

use chiba_pipeline::View;
use chiba_sema::Code;
use chiba_sema::editor::repairs::{Repair, repairables};
use chiba_syntax::{NodeKind as N, Span};

use self::layout::Layout;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    /// The code and the place of the diagnostic that it is for.
    pub code: &'static str,
    pub range: Range<usize>,
    /// In the same file. They do not overlap.
    pub edits: Vec<Edit>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    fn insert(at: usize, text: String) -> Self {
        Self { range: at..at, text }
    }
}

/// The fixes for the diagnostics that touch any of the ranges.
pub fn quick_fixes(view: &View<'_>, file: &str, ranges: &[Range<usize>]) -> Vec<Fix> {
    let Some(file) = view.file(file) else { return Vec::new() };
    let layout = LazyCell::new(|| Layout::new(file.text(view.db())));
    let mut fixes = Vec::new();
    for found in repairables(view.db(), file, ranges) {
        let made = found.repairs.iter().filter_map(|repair| write(&layout, found.code, repair));
        let (code, range) = (found.code.name(), found.span.range());
        fixes.extend(made.map(|(title, edits)| Fix { title, code, range: range.clone(), edits }));
    }
    fixes
}

fn write(layout: &Layout<'_>, code: Code, repair: &Repair) -> Option<(String, Vec<Edit>)> {
    Some(match repair {
        Repair::Import { namespace, name } => {
            let path = name.as_ref().map_or(namespace.to_string(), |name| format!("{namespace}.{name}"));
            (format!("Import `{path}`"), vec![imports::add(layout, &path, name.as_deref())])
        }
        Repair::AddArms { span, patterns, panic } => {
            let title = if patterns.len() == 1 { "Add the missing match arm" } else { "Add the missing match arms" };
            let arms: Vec<String> = patterns.iter().map(|pattern| format!("{pattern} => {panic}(\"todo\")")).collect();
            (title.into(), vec![arms::add(layout, *span, &arms)?])
        }
        Repair::Respell { written, meant, places } => {
            let edits = places.iter().map(|&place| respell(layout, code, place, written, meant));
            (format!("Change to `{meant}`"), edits.collect::<Option<_>>()?)
        }
    })
}

fn respell(layout: &Layout<'_>, code: Code, place: Span, written: &str, meant: &str) -> Option<Edit> {
    let inwards: Vec<_> = layout.tree.nodes_at(place.start).collect();
    let start = match inwards.iter().find(|node| node.kind() == N::Use).and_then(|import| import.child(N::Name)) {
        // The place may be one name in the braces of `use a.{f, g}`, though the path before them is at fault.
        Some(first) if layout.text[place.range()] != *written => first.span().start as usize,
        _ => place.start as usize + layout.text[place.range()].find(written)?,
    };
    let range = Some(start..start + written.len()).filter(|range| layout.text.get(range.clone()) == Some(written))?;
    // In `{ x }` the one word is both a field and a variable, and only one of them is misspelt.
    let is_short_field = inwards.iter().any(|node| node.kind() == N::Field && node.span().range() == range);
    let text = match code {
        _ if !is_short_field => meant.into(),
        Code::UnknownField => format!("{meant}: {written}"),
        _ => format!("{written}: {meant}"),
    };
    Some(Edit { range, text })
}
