//! Patterns.

use super::{ListShape, Parser};
use crate::literal::StringOpening;
use crate::{NodeKind as N, TokenKind as T};

impl Parser<'_> {
    pub(super) fn pattern(&mut self) -> N {
        self.nested(N::MissingPat, |p| {
            let mark = p.mark();
            match p.kind() {
                T::Ident | T::SelfValue if p.nth(1) == T::At => p.bind_pattern(),
                T::Ident if matches!(p.nth(1), T::Dot | T::LParen | T::LBrace) => p.path_pattern(),
                T::Ident | T::SelfValue => p.leaf(N::NamePat, 1),
                T::Underscore => p.leaf(N::WildcardPat, 1),
                T::Int | T::Rune | T::True | T::False => p.leaf(N::LiteralPat, 1),
                T::String => p.plain_string(N::LiteralPat),
                T::Minus if p.nth(1) == T::Int => p.leaf(N::LiteralPat, 2),
                T::Colon if p.is_atom(p.pos) => p.leaf(N::LiteralPat, 2),
                T::LParen => {
                    let shape = p.list(Self::pattern);
                    p.finish(mark, if shape == ListShape::Single { N::ParenPat } else { N::TuplePat })
                }
                T::LBrace => {
                    p.list(|p| p.field(Self::pattern));
                    p.finish(mark, N::RecordPat)
                }
                T::Float => {
                    let help = "compare it in a guard: `x if x == 1.5 => …`";
                    p.report_at(p.current().span, "a float cannot be a pattern", "not a pattern", help);
                    p.leaf(N::MissingPat, 1)
                }
                _ => p.no_name("a pattern", N::MissingPat),
            }
        })
    }

    fn bind_pattern(&mut self) -> N {
        let mark = self.mark();
        self.leaf(N::Name, 1);
        self.bump();
        if self.at(T::Ident) && self.nth(1) == T::At {
            let message = "a pattern can have only one name before `@`";
            self.report_at(self.current().span, message, "a second name", "remove one of the names");
        }
        self.pattern();
        self.finish(mark, N::BindPat)
    }

    fn path_pattern(&mut self) -> N {
        let mark = self.mark();
        self.path("a pattern");
        if self.at(T::LBrace) {
            self.list(|p| p.field(Self::pattern));
            return self.finish(mark, N::RecordPat);
        }
        if self.at(T::LParen) {
            self.list(Self::pattern);
        }
        self.finish(mark, N::VariantPat)
    }

    /// `name: value` or `name`, in a record expression or pattern.
    pub(super) fn field(&mut self, value: impl FnOnce(&mut Self) -> N) -> N {
        let mark = self.mark();
        let may_stand_alone = self.at(T::Ident);
        if self.field_name() == N::Name {
            if self.eat(T::Colon) {
                value(self);
            } else if !may_stand_alone || self.at(T::Eq) {
                self.missing("`:`");
            }
        }
        self.finish(mark, N::Field)
    }

    /// A string where a prefix could have no meaning.
    pub(super) fn plain_string(&mut self, kind: N) -> N {
        if !StringOpening::of(self.text_at(self.pos)).prefix.is_empty() {
            self.report_at(
                self.current().span,
                "this string cannot have a prefix",
                "not a plain string",
                "remove the prefix",
            );
        }
        self.leaf(kind, 1)
    }
}
