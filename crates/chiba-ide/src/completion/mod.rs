//! What could be written at the cursor.
//!
//! A made-up word is put there first. It gives a dangling dot its name, so that the dot does not take one from the next
//! line, and it leaves a node whose place in the tree says what kind of thing is wanted.

mod context;
mod keywords;

use std::ops::Range;

use chiba_pipeline::View;
use chiba_sema::editor::draft::Offer;
pub use chiba_sema::editor::draft::{Extent, OfferKind};
use chiba_syntax::{NodeKind as N, Span, Token, TokenKind as T};

use crate::docs::docs_above;
use crate::unfinished::Mended;

const MARKER: &str = "cursor_7c1e";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Completions {
    /// The best first. Each matches the part of the word before the cursor.
    pub items: Vec<Completion>,
    /// The word at the cursor, which an item replaces.
    pub range: Range<usize>,
    pub extent: Extent,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Completion {
    pub label: String,
    /// What replaces the range.
    pub text: String,
    pub kind: OfferKind,
    /// Its type or its signature.
    pub detail: String,
    pub docs: Option<String>,
}

/// `None` where no name can stand, as in a comment or in the text of a string.
pub fn completions(view: &View<'_>, file: &str, offset: usize) -> Option<Completions> {
    let file = view.file(file)?;
    let (before, after) = file.text(view.db()).split_at_checked(offset)?;
    let rest_of_word = after.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(after.len());
    let copy = Mended::closed_at([before, MARKER, after].concat(), offset + MARKER.len() + rest_of_word);
    let word = copy.tree.token_at(u32::try_from(offset).ok()?).filter(|token| token.kind == T::Ident)?.span;
    let copy = without_skipped_start(&copy, word).unwrap_or(copy);

    let draft = copy.draft(view, file, word.start)?;
    let mut offers = draft.offers(&before[word.start as usize..]);
    offers.exclude(&copy.text[word.range()]);
    context::gather(&copy, word, &mut offers);
    let (offers, extent) = offers.finish();
    let complete = |Offer { name, text, kind, detail, origin }| {
        let docs = origin.and_then(|(file, name)| docs_above(file.text(view.db()), name));
        Completion { label: name.into(), text, kind, detail, docs }
    };
    let range = word.start as usize..word.end as usize - MARKER.len();
    Some(Completions { items: offers.into_iter().map(complete).collect(), range, extent })
}

/// After an error the parser skips the rest of a statement. With all before the word's own operand blanked out, it
/// gets to the word.
fn without_skipped_start(copy: &Mended, word: Span) -> Option<Mended> {
    let path: Vec<_> = copy.tree.nodes_at(word.start).collect();
    path.last().filter(|node| node.kind() == N::Skipped)?;
    let is_statement = |kind| matches!(kind, N::LetStatement | N::ExprStatement | N::DefBody);
    let statement = path.iter().rev().find(|node| is_statement(node.kind()))?.span();
    let is_step = |token: &Token| matches!(token.kind, T::Dot | T::DotStar | T::Ident | T::SelfValue);
    let glued = |start: u32| copy.tree.token_at(start.checked_sub(1)?).filter(is_step).map(|token| token.span.start);
    let operand = std::iter::successors(Some(word.start), |&start| glued(start)).last()?;
    if keywords::starts_item(copy, word) || (operand == word.start && keywords::follows_operand(copy, word)) {
        return None;
    }
    let (before, blank) = (copy.text.get(..statement.start as usize)?, operand.checked_sub(statement.start)?);
    let text = [before, &" ".repeat(blank as usize), &copy.text[operand as usize..]].concat();
    Some(Mended::parse(text))
}
