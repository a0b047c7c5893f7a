//! Operators, postfix forms and the simple primaries.

use super::lookahead::Braces;
use super::{LineEnds, ListShape, Mark, Parser, Place, Separator};
use crate::token::Flaw;
use crate::{NodeKind as N, TokenKind as T};

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Power {
    None,
    Assign,
    Pipe,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Range,
    Compare,
    Sum,
    Shift,
    Product,
}

fn power(kind: T) -> Power {
    match kind {
        T::ColonEq => Power::Assign,
        T::BarGt => Power::Pipe,
        T::BarBar => Power::Or,
        T::AmpAmp => Power::And,
        T::Bar => Power::BitOr,
        T::Caret => Power::BitXor,
        T::Amp => Power::BitAnd,
        T::EqEq | T::BangEq | T::Lt | T::LtEq | T::Gt | T::GtEq => Power::Compare,
        T::Plus | T::Minus => Power::Sum,
        T::Shl | T::Shr | T::As | T::Via => Power::Shift,
        T::Star | T::Slash | T::Percent => Power::Product,
        _ => Power::None,
    }
}

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> N {
        self.expr_above(Power::None)
    }

    /// An expression whose operators all bind tighter than `floor`.
    fn expr_above(&mut self, floor: Power) -> N {
        let mark = self.mark();
        let kind = self.operand();
        self.operators(mark, kind, floor)
    }

    /// Extends the expression of `kind` that began at `mark`.
    fn operators(&mut self, mark: Mark, mut kind: N, floor: Power) -> N {
        loop {
            let operator = self.kind();
            let power = power(operator);
            if power <= floor || (operator == T::Minus && (self.after_line_end() || self.at_next_arm())) {
                return kind;
            }
            self.bump();
            let outer = match operator {
                T::As => {
                    self.cast_type();
                    N::CastExpr
                }
                T::Via => {
                    self.path("a path");
                    N::ViaExpr
                }
                T::ColonEq => {
                    self.nested(N::MissingExpr, Self::expr);
                    N::BinaryExpr
                }
                _ => {
                    self.expr_above(power);
                    N::BinaryExpr
                }
            };
            kind = self.finish(mark, outer);
        }
    }

    fn operand(&mut self) -> N {
        self.nested(N::MissingExpr, |p| {
            let mark = p.mark();
            if matches!(p.kind(), T::Minus | T::Bang) {
                p.bump();
                p.operand();
                return p.finish(mark, N::UnaryExpr);
            }
            let mut kind = p.primary();
            while let Some(outer) = p.postfix(kind) {
                kind = p.finish(mark, outer);
            }
            kind
        })
    }

    /// Parses what extends an operand of kind `base`, and gives the kind of the whole.
    fn postfix(&mut self, base: N) -> Option<N> {
        match self.kind() {
            T::Dot => {
                self.bump();
                self.member_name("a field or a method");
                Some(N::MemberExpr)
            }
            T::DotStar => {
                self.bump();
                Some(N::DerefExpr)
            }
            T::LParen if !self.after_line_end() && !self.at_next_arm() => {
                self.list(Self::expr);
                self.trailing_closure();
                Some(N::CallExpr)
            }
            T::LBracket if !self.after_line_end() => Some(self.brackets()),
            T::LBrace if self.at_named_record(base) => {
                if let Braces::Update { bar } = self.classify_braces() {
                    let (message, help) = ("a changed copy names no type", "write just `{ base | field: value }`");
                    self.report_at(self.lexemes[bar].span, message, "the copy keeps the type of its base", help);
                }
                self.list(|p| p.field(Self::expr));
                Some(N::RecordExpr)
            }
            _ => None,
        }
    }

    fn at_named_record(&self, head: N) -> bool {
        matches!(head, N::NameExpr | N::MemberExpr | N::BracketsExpr)
            && self.context.place != Place::Head
            && !(self.after_line_end() || self.at_next_arm() || self.opens_closure(self.pos))
    }

    fn trailing_closure(&mut self) {
        let is_unclosed_attribute = self.at(T::HashBracket) && self.current().flaw == Flaw::Unpaired;
        if !self.current().starts_line()
            && (is_unclosed_attribute || self.opens_closure(self.after_attributes(self.pos)))
        {
            self.attributed(|p| if p.opens_closure(p.pos) { p.closure() } else { p.leaf(N::MissingExpr, 0) });
        }
    }

    fn brackets(&mut self) -> N {
        if self.nth(1) == T::RBracket {
            self.report_empty_brackets("an index or a type");
        }
        let group = self.open(LineEnds::Ignored);
        let first = self.pos;
        let mut kind = N::BracketsExpr;
        self.rest_of_list(group, Separator::Comma, |p| {
            if p.at_type_argument() {
                return p.ty();
            }
            let mark = p.mark();
            let start = p.expr_above(Power::Range);
            if mark.lexeme != first || !p.eat(T::DotDot) {
                return p.operators(mark, start, Power::None);
            }
            kind = N::SliceExpr;
            p.expr_above(Power::Range);
            if !p.at(T::End) && p.current().flaw != Flaw::Unpaired && !p.after_line_end() {
                p.missing("`]`");
            }
            kind
        });
        kind
    }

    fn primary(&mut self) -> N {
        let mark = self.mark();
        match self.kind() {
            T::Ident | T::SelfValue => self.leaf(N::NameExpr, 1),
            T::Int | T::Float | T::Rune | T::String | T::True | T::False => self.leaf(N::Literal, 1),
            T::Colon if self.is_atom(self.pos) => self.leaf(N::Literal, 2),
            T::Underscore => self.leaf(N::HoleExpr, 1),
            T::StringHead => self.interpolated_string(),
            T::LParen if self.at_lambda() => self.lambda(),
            T::LParen => {
                let shape = self.list(Self::expr);
                self.finish(mark, if shape == ListShape::Single { N::ParenExpr } else { N::TupleExpr })
            }
            T::LBracket => {
                self.list(Self::expr);
                self.finish(mark, N::ArrayExpr)
            }
            T::LBrace => self.braces(),
            T::HashBracket => self.attributed(Self::attribute_target),
            kind if self.recovery.misused_keyword == Some(kind) && !self.at_item() => {
                self.fault();
                self.leaf(N::MissingExpr, 1)
            }
            _ => self.keyword_expr(),
        }
    }

    pub(super) fn attributed(&mut self, target: impl FnOnce(&mut Self) -> N) -> N {
        if !self.at(T::HashBracket) {
            return target(self);
        }
        let mark = self.mark();
        self.attributes();
        target(self);
        self.finish(mark, N::AttributedExpr)
    }

    fn attribute_target(&mut self) -> N {
        let is_block = matches!(self.kind(), T::LBrace | T::Unsafe | T::Reset | T::Resetn | T::If | T::Match | T::For);
        if !(is_block || (self.at(T::LParen) && self.at_lambda())) {
            self.expected("a block or a lambda after an attribute");
        }
        self.primary()
    }

    fn interpolated_string(&mut self) -> N {
        let mark = self.mark();
        self.leaf(N::StringText, 1);
        while self.at(T::InterpolationStart) {
            let group = self.open(LineEnds::Ignored);
            self.expr();
            self.close(group, "");
            if matches!(self.kind(), T::StringMiddle | T::StringTail) {
                self.leaf(N::StringText, 1);
            }
        }
        self.finish(mark, N::InterpolatedString)
    }

    fn lambda(&mut self) -> N {
        let mark = self.mark();
        self.list(Self::param);
        if self.eat(T::Colon) {
            self.lambda_result_type();
        }
        if self.expect(T::FatArrow, "`=>`") {
            self.expr();
        }
        self.finish(mark, N::LambdaExpr)
    }

    fn braces(&mut self) -> N {
        let mark = self.mark();
        match self.classify_braces() {
            Braces::Block => self.plain_block(),
            Braces::Record => {
                self.list(|p| p.field(Self::expr));
                self.finish(mark, N::RecordExpr)
            }
            Braces::Update { bar } => {
                let group = self.open(LineEnds::Ignored);
                let limit = std::mem::replace(&mut self.context.limit, bar);
                self.expr();
                if !self.at(T::End) {
                    self.missing("`|`");
                    self.skip_until(|_| false);
                }
                self.context.limit = limit;
                self.bump();
                self.rest_of_list(group, Separator::Comma, |p| p.field(Self::expr));
                self.finish(mark, N::UpdateExpr)
            }
            Braces::Closure => {
                let message = "a closure in braces must follow a call's `)` on the same line";
                self.report_at(self.current().span, message, "not after a call", "elsewhere, write `(x) => …`");
                self.closure()
            }
        }
    }
}
