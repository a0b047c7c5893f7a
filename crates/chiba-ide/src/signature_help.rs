//! The signature of the call whose arguments are being written.

use std::ops::Range;

use chiba_pipeline::View;
use chiba_sema::editor::draft::Calling;
use chiba_syntax::{Element, Node, NodeKind as N, TokenKind as T};

use crate::docs::docs_above;
use crate::unfinished::Mended;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SignatureHelp {
    pub label: String,
    /// The bytes of `label` that show each parameter. A method's receiver is not among them.
    pub params: Vec<Range<usize>>,
    /// An index into `params`, which is past their end if the call has too many arguments.
    pub active: usize,
    pub docs: Option<String>,
}

pub fn signature_help(view: &View<'_>, file: &str, offset: usize) -> Option<SignatureHelp> {
    let file = view.file(file)?;
    let text = Some(file.text(view.db())).filter(|text| text.is_char_boundary(offset))?;
    let (copy, offset) = (Mended::closed_at(text.to_string(), offset), u32::try_from(offset).ok()?);
    // An unclosed call ends with its last token, which may be some way before the cursor.
    let last = copy.token_before(offset)?;
    let inwards: Vec<Node<'_>> = copy.tree.nodes_at(last.span.start).collect();
    let is_in_block = |node: &Node<'_>| {
        matches!(node.kind(), N::Block | N::TrailingClosure)
            && !(last.kind == T::RBrace && node.span().end == last.span.end)
    };
    let outwards = inwards.into_iter().rev().take_while(|node| !is_in_block(node));
    let mut calls = outwards.filter_map(|node| Some((node, argument_at(node, offset)?))).peekable();
    calls.peek()?;
    let draft = copy.draft(view, file, last.span.start)?;
    let (Calling { callee, piped }, argument) = calls.find_map(|(call, it)| Some((draft.calling(call.span())?, it)))?;
    let docs = callee.origin.and_then(|(file, name)| docs_above(file.text(view.db()), name));
    Some(SignatureHelp { label: callee.label, params: callee.params, active: piped + argument, docs })
}

/// How many arguments are before `offset`, if that is in the parentheses of a call or of a constructor's pattern.
fn argument_at(node: Node<'_>, offset: u32) -> Option<usize> {
    let elements = matches!(node.kind(), N::CallExpr | N::VariantPat).then(|| node.elements())?;
    elements.into_iter().fold(None, |argument, element| match element {
        Element::Token(token) if token.span.end <= offset => match token.kind {
            T::LParen => Some(0),
            T::Comma => argument.map(|index| index + 1),
            T::RParen => None,
            _ => argument,
        },
        _ => argument,
    })
}
