//! `type`, `data`, `union` and `interface`.

use super::{LineEnds, Parser, Separator};
use crate::{NodeKind as N, TokenKind as T};

impl Parser<'_> {
    /// The current token is `keyword`, or stands in its place.
    pub(super) fn declaration(&mut self, keyword: T) -> N {
        self.bump();
        self.name("a type's name");
        self.generic_params();
        self.send_mark();
        let has_eq = self.eat(T::Eq);
        let opens_row = self.nth(1) == T::Ident && self.nth(2) == T::Bar;
        if keyword == T::Type && has_eq && (!self.at(T::LBrace) || opens_row) {
            self.ty();
            return N::AliasDecl;
        }
        let (kind, separator, member): (_, _, fn(&mut Self) -> N) = match keyword {
            T::Union => (N::UnionDecl, Separator::Comma, Self::field_decl),
            T::Interface => (N::InterfaceDecl, Separator::CommaOrLineEnd, Self::method_decl),
            T::Data if !self.at_field_decls() => (N::DataDecl, Separator::CommaOrLineEnd, Self::variant_decl),
            _ => (N::RecordDecl, Separator::Comma, Self::field_decl),
        };
        if self.at(T::LBrace) {
            let group =
                self.open(if separator == Separator::Comma { LineEnds::Ignored } else { LineEnds::Significant });
            self.rest_of_list(group, separator, member);
        } else {
            self.missing(if keyword == T::Type { "`=` or `{`" } else { "`{`" });
        }
        kind
    }

    fn at_field_decls(&self) -> bool {
        let first = self.after_attributes(self.pos + 1);
        let has_visibility = matches!(self.kind_at(first), T::Private | T::Public);
        self.at(T::LBrace)
            && (self.kind_at(first + 1) == T::Colon || (has_visibility && self.kind_at(first + 2) == T::Colon))
    }

    pub(super) fn generic_params(&mut self) {
        if self.at(T::LBracket) {
            self.list(|p| {
                let mark = p.mark();
                p.name("a type parameter");
                if p.eat(T::Colon) {
                    p.bounds();
                }
                p.finish(mark, N::GenericParam)
            });
        }
    }

    fn member_modifiers(&mut self) {
        self.attributes();
        if matches!(self.kind(), T::Private | T::Public) && self.nth(1) != T::Colon {
            self.leaf(N::Visibility, 1);
        }
    }

    fn field_decl(&mut self) -> N {
        let mark = self.mark();
        self.member_modifiers();
        if self.eat(T::Underscore) || self.field_name() == N::Name {
            self.required_annotation();
        }
        self.finish(mark, N::FieldDecl)
    }

    fn variant_decl(&mut self) -> N {
        let mark = self.mark();
        self.member_modifiers();
        self.name("a variant");
        if self.continues_with(T::LParen) {
            self.list(Self::payload_decl);
        }
        self.finish(mark, N::VariantDecl)
    }

    fn payload_decl(&mut self) -> N {
        let mark = self.mark();
        self.attributes();
        if self.kind().is_word() && self.nth(1) == T::Colon {
            self.leaf(N::Name, 1);
            self.bump();
        }
        self.ty();
        self.finish(mark, N::PayloadDecl)
    }

    fn method_decl(&mut self) -> N {
        let mark = self.mark();
        self.member_modifiers();
        self.field_name();
        self.generic_params();
        if self.at(T::LParen) {
            self.param_list();
        }
        self.annotation();
        self.finish(mark, N::MethodDecl)
    }
}
