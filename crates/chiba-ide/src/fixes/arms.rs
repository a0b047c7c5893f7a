//! Where new arms go in a `match`.

use chiba_syntax::{Element, NodeKind as N, Span, TokenKind as T};

use super::Edit;
use super::layout::Layout;

pub(super) fn add(layout: &Layout<'_>, span: Span, arms: &[String]) -> Option<Edit> {
    let node = layout.tree.nodes_at(span.start).find(|node| node.kind() == N::MatchExpr && node.span() == span)?;
    let tokens = node.elements().into_iter().filter_map(|it| if let Element::Token(it) = it { Some(it) } else { None });
    let tokens: Vec<_> = tokens.collect();
    let open = tokens.iter().find(|token| token.kind == T::LBrace)?.span.end as usize;
    let close = tokens.last().filter(|token| token.kind == T::RBrace)?.span.start as usize;
    let (last, outer) = (node.children_of(N::Arm).last().map(|arm| arm.span().range()), layout.indent_at(open));
    let has_commas = tokens.iter().any(|token| token.kind == T::Comma);
    let lines = |indent: &str| {
        let comma = if has_commas { "," } else { "" };
        arms.iter().map(|arm| [layout.line_end, indent, arm, comma].concat()).collect::<String>()
    };
    Some(match last {
        Some(last) if !layout.text[open..last.start].contains('\n') => {
            Edit::insert(last.end, arms.iter().flat_map(|arm| [", ", arm]).collect())
        }
        Some(last) => Edit::insert(layout.after_trailers(last.end), lines(layout.indent_at(last.start))),
        None => {
            let start = open + layout.text[open..close].trim_end().len();
            Edit { range: start..close, text: lines(&[outer, layout.indent_step()].concat()) + layout.line_end + outer }
        }
    })
}
