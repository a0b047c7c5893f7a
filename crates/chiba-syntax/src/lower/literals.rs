//! Literals and strings.

use super::Lowering;
use crate::literal::{self, Number, StringOpening};
use crate::surface::{Expr, ExprId, Literal, Sign};
use crate::token::Flaw;
use crate::{Node, NodeKind as N, Span, TokenKind as T};

impl Lowering<'_> {
    /// The value of a node that is one literal, perhaps after a `-`. `None` if it is malformed.
    pub(super) fn literal(&self, node: Node<'_>) -> Option<Literal> {
        if node.first_kind() == T::Colon {
            return Some(Literal::Atom(self.atom(node)));
        }
        let lexeme = node.lexemes().last().filter(|lexeme| lexeme.flaw == Flaw::None)?;
        let text = self.text(lexeme.span);
        Some(match lexeme.kind {
            T::Int | T::Float => match (Number::scan(text).value().ok()?, node.first_kind()) {
                (Literal::Int { magnitude, suffix, .. }, T::Minus) => {
                    Literal::Int { sign: Sign::Minus, magnitude, suffix }
                }
                (Literal::Float { digits, suffix }, T::Minus) => {
                    Literal::Float { digits: format!("-{digits}").into(), suffix }
                }
                (number, _) => number,
            },
            T::Rune => Literal::Rune(literal::rune(&text[1..text.len() - 1]).ok()?),
            T::String => {
                let opening = StringOpening::of(text);
                let value = opening.value(opening.strip_closing(&text[opening.len..]));
                if opening.is_c() { Literal::CString(value) } else { Literal::String(value) }
            }
            kind => Literal::Bool(kind == T::True),
        })
    }

    pub(super) fn literal_expr(&mut self, node: Node<'_>) -> Option<Expr> {
        let literal = self.literal(node)?;
        if let Literal::String(_) = literal
            && let Some(prefix) = self.string_prefix(node)
        {
            return Some(Expr::Prefixed { prefix, parts: [self.add_expr(Expr::Literal(literal), node.span())].into() });
        }
        Some(Expr::Literal(literal))
    }

    /// A prefixed string keeps its empty texts, so that texts and values alternate.
    pub(super) fn interpolated_string(&mut self, node: Node<'_>) -> Expr {
        let opening = StringOpening::of(self.text(node.span()));
        let prefix = self.string_prefix(node);
        let part = |part: Node<'_>| match part.kind() {
            N::StringText => self.string_text(part, opening),
            kind => kind.is_expr().then(|| self.expr(part)),
        };
        let parts = node.children().filter_map(part).collect();
        match prefix {
            Some(prefix) => Expr::Prefixed { prefix, parts },
            None => Expr::Interpolated(parts),
        }
    }

    fn string_text(&mut self, node: Node<'_>, opening: StringOpening<'_>) -> Option<ExprId> {
        let text = self.text(node.span());
        let text = match node.first_kind() {
            T::StringHead => &text[opening.len..],
            T::StringTail => opening.strip_closing(text),
            _ => text,
        };
        let is_needed = !text.is_empty() || !opening.prefix.is_empty();
        is_needed.then(|| self.add_expr(Expr::Literal(Literal::String(opening.value(text))), node.span()))
    }

    fn string_prefix(&mut self, string: Node<'_>) -> Option<ExprId> {
        let opening = StringOpening::of(self.text(string.span()));
        let start = string.span().start;
        let span = Span { start, end: start + opening.prefix.len() as u32 + u32::from(opening.raw) };
        (!opening.prefix.is_empty()).then(|| self.add_expr(Expr::Name(self.text(span).into()), span))
    }
}
