//! Attributes and their arguments.

use super::{LineEnds, Parser};
use crate::{NodeKind as N, TokenKind as T};

impl Parser<'_> {
    pub(super) fn attributes(&mut self) {
        while self.at(T::HashBracket) {
            self.attribute(N::Attribute);
        }
    }

    pub(super) fn attribute(&mut self, kind: N) {
        let mark = self.mark();
        let group = self.open(LineEnds::Ignored);
        if self.kind().is_word() {
            self.attribute_name();
            if self.at(T::LParen) {
                self.list(Self::attribute_arg);
            }
        } else {
            self.expected("an attribute's name");
        }
        self.close(group, "");
        self.finish(mark, kind);
    }

    fn attribute_name(&mut self) -> N {
        let mut len = 1;
        loop {
            match (self.nth(len), self.nth(len + 1)) {
                (T::Colon, T::Colon) if self.nth(len + 2).is_word() => len += 3,
                (T::Dot, next) if next.is_word() => len += 2,
                _ => return self.leaf(N::AttributeName, len),
            }
        }
    }

    fn attribute_arg(&mut self) -> N {
        self.nested(N::Skipped, |p| {
            let mark = p.mark();
            match p.kind() {
                T::Minus if matches!(p.nth(1), T::Int | T::Float) => p.leaf(N::Literal, 2),
                T::Colon if p.is_atom(p.pos) => p.leaf(N::Literal, 2),
                T::Int | T::Float | T::Rune | T::True | T::False => p.leaf(N::Literal, 1),
                T::String => p.plain_string(N::Literal),
                T::LBracket => {
                    p.list(Self::attribute_arg);
                    p.finish(mark, N::AttributeList)
                }
                T::LBrace => {
                    p.list(Self::table_entry);
                    p.finish(mark, N::AttributeTable)
                }
                kind if kind.is_word() => p.named_attribute_arg(),
                _ => {
                    p.expected("an attribute argument");
                    N::Skipped
                }
            }
        })
    }

    fn named_attribute_arg(&mut self) -> N {
        let mark = self.mark();
        self.attribute_name();
        if self.eat(T::Eq) {
            self.attribute_arg();
            self.finish(mark, N::AttributeKeyValue)
        } else if self.at(T::LParen) {
            self.list(Self::attribute_arg);
            self.finish(mark, N::AttributeCall)
        } else {
            N::AttributeName
        }
    }

    fn table_entry(&mut self) -> N {
        let mark = self.mark();
        if self.kind().is_word() {
            self.attribute_name();
            if self.expect(T::Eq, "`=`") {
                self.attribute_arg();
            }
        } else {
            self.expected("a key");
        }
        self.finish(mark, N::AttributeKeyValue)
    }
}
