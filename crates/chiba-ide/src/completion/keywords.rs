//! The keywords that may stand at a place.

use chiba_syntax::{NodeKind as N, Span, TokenKind as T};

use crate::unfinished::Mended;

const ITEMS: &[&str] = &["private", "public", "def", "type", "data", "union", "use", "namespace"];
const EXPRESSIONS: &[&str] = &["if", "match", "for", "return", "true", "false", "reset", "resetn", "unsafe"];

/// `outwards` has the kinds of the nodes around a name, from the name's own.
pub(super) fn in_expression(outwards: &[N]) -> impl Iterator<Item = &'static [&'static str]> {
    let same_body = || outwards.iter().take_while(|kind| !matches!(kind, N::LambdaExpr | N::TrailingClosure));
    let lists: [(bool, &[&str]); 5] = [
        (outwards.get(1) == Some(&N::ExprStatement), &["let", "use"]),
        (true, EXPRESSIONS),
        (same_body().any(|&kind| kind == N::ForExpr), &["break", "continue"]),
        (same_body().any(|&kind| kind == N::ResetExpr), &["shift"]),
        (outwards.get(1) == Some(&N::DefBody), &["extern"]),
    ];
    lists.into_iter().filter(|(applies, _)| *applies).map(|(_, list)| list)
}

/// For a word of which the parser could make nothing.
pub(super) fn among_skipped(copy: &Mended, word: Span, outwards: &[N]) -> &'static [&'static str] {
    let is_between_items =
        matches!(outwards.iter().find(|&&kind| kind != N::Skipped), Some(N::File | N::NamespaceBody));
    match copy.token_before(word.start).map(|token| token.kind) {
        Some(T::Private | T::Public) => &ITEMS[2..],
        _ if starts_item(copy, word) || (is_between_items && starts_line(copy, word)) => ITEMS,
        Some(T::LBrace) if is_between_items => ITEMS,
        Some(T::RBrace) => &["else", "as"],
        Some(T::Else) => &["if"],
        _ if follows_operand(copy, word) => &["as"],
        _ => &[],
    }
}

fn starts_line(copy: &Mended, word: Span) -> bool {
    copy.token_before(word.start).is_none_or(|it| copy.text[it.span.end as usize..word.start as usize].contains('\n'))
}

/// Whether the word stands at the margin.
pub(super) fn starts_item(copy: &Mended, word: Span) -> bool {
    copy.text[..word.start as usize].ends_with('\n')
}

pub(super) fn follows_operand(copy: &Mended, word: Span) -> bool {
    let kind = copy.token_before(word.start).map(|token| token.kind);
    let ends_operand =
        matches!(kind, Some(T::Ident | T::Int | T::Float | T::DotStar | T::RParen | T::RBracket | T::RBrace));
    (ends_operand || kind == Some(T::Else)) && !starts_line(copy, word)
}
