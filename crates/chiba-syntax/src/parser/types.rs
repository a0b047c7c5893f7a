//! Types and bounds.

use super::{LineEnds, ListShape, Mark, Parser, Place, Separator};
use crate::{NodeKind as N, TokenKind as T};

/// Whose a `=>` after parentheses is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FatArrow {
    /// A function type's.
    Own,
    /// Perhaps the lambda's or the arm's that the type stands in.
    Shared,
}

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> N {
        self.marked_type(FatArrow::Own)
    }

    pub(super) fn lambda_result_type(&mut self) -> N {
        self.marked_type(FatArrow::Shared)
    }

    pub(super) fn cast_type(&mut self) -> N {
        self.marked_type(if self.context.place == Place::Guard { FatArrow::Shared } else { FatArrow::Own })
    }

    pub(super) fn annotation(&mut self) {
        if self.eat(T::Colon) {
            self.ty();
        }
    }

    pub(super) fn required_annotation(&mut self) {
        if self.expect(T::Colon, "`:`") {
            self.ty();
        }
    }

    /// A `send` after a function type marks the function, not its result.
    fn marked_type(&mut self, arrow: FatArrow) -> N {
        let mark = self.mark();
        let kind = self.unmarked_type(arrow);
        if !self.after_line_end() && self.send_mark() { self.finish(mark, N::MarkedType) } else { kind }
    }

    pub(super) fn send_mark(&mut self) -> bool {
        let len = self.send_mark_len(self.pos);
        if len > 0 {
            self.leaf(N::SendMark, len);
        }
        len > 0
    }

    fn unmarked_type(&mut self, arrow: FatArrow) -> N {
        self.nested(N::MissingType, |p| {
            let mark = p.mark();
            match p.kind() {
                T::Ident if p.opens_continuation_type(p.pos) => {
                    p.bump();
                    p.list(Self::ty);
                    p.function_result(mark, arrow)
                }
                T::Ident => p.path_type(),
                T::LParen => p.parenthesized_type(arrow),
                T::LBrace => p.record_type(),
                T::Dyn => {
                    p.bump();
                    p.bounds();
                    p.finish(mark, N::DynType)
                }
                T::Colon if p.is_atom(p.pos) => p.leaf(N::AtomType, 2),
                _ => {
                    p.expected("a type");
                    p.leaf(N::MissingType, 0)
                }
            }
        })
    }

    fn path_type(&mut self) -> N {
        let mark = self.mark();
        self.path("a type");
        if self.continues_with(T::LBracket) {
            if self.nth(1) == T::RBracket {
                self.report_empty_brackets("a type");
            }
            self.list(Self::ty);
        }
        self.finish(mark, N::PathType)
    }

    pub(super) fn report_empty_brackets(&mut self, what: &str) {
        self.pos += 1;
        self.missing(what);
        self.pos -= 1;
    }

    fn parenthesized_type(&mut self, arrow: FatArrow) -> N {
        let mark = self.mark();
        let shape = self.list(Self::ty);
        let is_function = match self.kind() {
            T::FatArrow if arrow == FatArrow::Shared => {
                // `(A)` is no tuple, so in `(A) => () => …` it is a list of parameters.
                let returns_parentheses =
                    self.nth(1) == T::LParen && self.kind_at(self.after(self.pos + 1)) == T::FatArrow;
                (shape == ListShape::Single && returns_parentheses) || self.another_arrow_follows(self.pos)
            }
            kind => matches!(kind, T::FatArrow | T::Arrow),
        };
        if is_function {
            return self.function_result(mark, arrow);
        }
        self.finish(mark, if shape == ListShape::Single { N::ParenType } else { N::TupleType })
    }

    fn function_result(&mut self, mark: Mark, arrow: FatArrow) -> N {
        if !self.eat(T::FatArrow) {
            self.expect(T::Arrow, "`->`");
        }
        self.unmarked_type(arrow);
        self.finish(mark, N::FunctionType)
    }

    fn record_type(&mut self) -> N {
        let mark = self.mark();
        let group = self.open(LineEnds::Ignored);
        let is_row = self.at(T::Ident) && self.nth(1) == T::Bar;
        if is_row {
            self.leaf(N::Name, 1);
            self.bump();
        }
        self.rest_of_list(group, Separator::Comma, |p| {
            let mark = p.mark();
            if p.field_name() == N::Name {
                p.required_annotation();
            }
            p.finish(mark, N::TypeMember)
        });
        self.finish(mark, if is_row { N::RowType } else { N::RecordType })
    }

    pub(super) fn field_name(&mut self) -> N {
        if self.kind().is_word() {
            return self.leaf(N::Name, 1);
        }
        self.expected("a field's name");
        N::Skipped
    }

    pub(super) fn bounds(&mut self) {
        let mark = self.mark();
        self.bound();
        while self.eat(T::Plus) {
            self.bound();
        }
        self.finish(mark, N::Bounds);
    }

    fn bound(&mut self) {
        let mark = self.mark();
        if self.send_mark() {
            return;
        }
        if self.at(T::Ident) {
            self.path_type();
        } else if !self.at(T::LBrace) {
            self.expected("a bound");
        } else if self.record_type() != N::RowType {
            let help = "name the whole type before the members, as in `{r | x: i64}`";
            self.report_at(self.span_from(mark), "expected a row, found a record type", "not a bound", help);
        }
    }
}
