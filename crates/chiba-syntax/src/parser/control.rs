//! Expressions that start with a keyword.

use super::{LineEnds, Mark, Parser, Place};
use crate::{NodeKind as N, TokenKind as T};

impl Parser<'_> {
    pub(super) fn keyword_expr(&mut self) -> N {
        let rest: fn(&mut Self) -> N = match self.kind() {
            T::If => return self.if_chain(),
            T::Match => Self::rest_of_match,
            T::For => Self::rest_of_for,
            T::Break => |p| p.rest_of_jump(N::BreakExpr),
            T::Continue => |p| p.rest_of_jump(N::ContinueExpr),
            T::Return => Self::rest_of_return,
            T::Reset | T::Resetn => Self::rest_of_reset,
            T::Shift => Self::rest_of_shift,
            T::Unsafe => Self::rest_of_unsafe,
            T::Asm => Self::rest_of_asm,
            _ => {
                self.expected("an expression");
                return self.leaf(N::MissingExpr, 0);
            }
        };
        let mark = self.mark();
        self.bump();
        let kind = rest(self);
        self.finish(mark, kind)
    }

    /// A loop, since a chain of `else if` may be far longer than nesting may be deep.
    fn if_chain(&mut self) -> N {
        let mut outer = Vec::new();
        let mut mark = self.mark();
        while self.if_link(mark) {
            outer.push(mark);
            mark = self.mark();
        }
        let innermost = self.finish(mark, N::IfExpr);
        outer.into_iter().rev().fold(innermost, |_, mark| self.finish(mark, N::IfExpr))
    }

    /// Says whether it stopped after an `else` that another `if` follows.
    fn if_link(&mut self, mark: Mark) -> bool {
        self.bump();
        let is_let = self.eat(T::Let);
        if is_let {
            self.pattern();
            self.expect(T::Eq, "`=`");
        }
        self.head("a condition");
        self.block();
        if !self.eat(T::Else) {
            if is_let {
                let help = "add `else { … }` for the values that do not match";
                self.report_at(
                    self.lexemes[mark.lexeme].span,
                    "`if let` must have an `else`",
                    "this has no `else`",
                    help,
                );
            }
            return false;
        }
        if self.at(T::If) {
            return true;
        }
        self.block();
        false
    }

    fn head(&mut self, what: &str) {
        let next = self.after(self.pos);
        let body_comes_at_once = self.at(T::LBrace)
            && match self.kind_at(next) {
                T::End | T::Else | T::Semi => true,
                kind => (kind.is_word() || kind == T::Int) && self.lexemes[next].starts_line(),
            };
        if body_comes_at_once {
            self.missing(what);
            self.leaf(N::MissingExpr, 0);
        } else {
            self.in_place(Place::Head, Self::expr);
        }
    }

    fn label(&mut self) {
        if self.is_atom(self.pos) {
            self.leaf(N::Label, 2);
        }
    }

    fn rest_of_jump(&mut self, kind: N) -> N {
        let starts_arm = self.context.place == Place::ArmBody && matches!(self.nth(2), T::FatArrow | T::If);
        if !self.after_line_end() && !starts_arm {
            self.label();
        }
        kind
    }

    fn rest_of_return(&mut self) -> N {
        self.expr();
        N::ReturnExpr
    }

    fn rest_of_for(&mut self) -> N {
        self.label();
        if self.kind_at(self.after_attributes(self.pos)) != T::LBrace {
            self.in_place(Place::Head, Self::expr);
        }
        self.block();
        N::ForExpr
    }

    fn rest_of_reset(&mut self) -> N {
        self.label();
        self.block();
        N::ResetExpr
    }

    fn rest_of_shift(&mut self) -> N {
        self.label();
        match self.kind() {
            T::Ident => self.leaf(N::NamePat, 1),
            T::Underscore => self.leaf(N::WildcardPat, 1),
            _ => self.no_name("a name for the continuation", N::MissingPat),
        };
        self.block();
        N::ShiftExpr
    }

    fn rest_of_unsafe(&mut self) -> N {
        self.block();
        N::UnsafeExpr
    }

    fn rest_of_match(&mut self) -> N {
        self.head("a value to match");
        if !self.at(T::LBrace) {
            self.missing("`{`");
            return N::MatchExpr;
        }
        let muted = self.recovery.muted;
        let group = self.open(LineEnds::Significant);
        let indent = self.current().indent;
        while self.has_more() {
            // After an error, deeper lines are likely the statements of an arm that lost its `{`.
            self.recovery.muted &= !(self.current().starts_line() && self.current().indent <= indent);
            self.arm();
            self.eat(T::Comma);
        }
        self.close(group, "");
        self.recovery.muted |= muted;
        N::MatchExpr
    }

    fn arm(&mut self) {
        let mark = self.mark();
        self.pattern();
        if self.at(T::If) {
            let guard = self.mark();
            self.bump();
            self.in_place(Place::Guard, Self::expr);
            self.finish(guard, N::Guard);
        }
        if self.eat(T::FatArrow) {
            self.in_place(Place::ArmBody, Self::expr);
        } else if self.at(T::Bar) {
            self.report(self.unexpected_error("`=>`").with_help("there are no or-patterns; give each pattern an arm"));
        } else {
            self.missing("`=>`");
        }
        if self.at(T::Semi) {
            self.report(self.unexpected_error("`,` or a line end").with_help("arms part at commas or line ends"));
        }
        if self.is_damaged(mark) {
            self.skip_rest_of_entry(mark.lexeme, T::Comma);
        }
        self.finish(mark, N::Arm);
    }

    /// `(a: rdi) : (rax) => { "…" "…" }`.
    fn rest_of_asm(&mut self) -> N {
        self.asm_operands(|p| {
            p.expr();
            p.expect(T::Colon, "`:`");
        });
        self.expect(T::Colon, "`:`");
        self.asm_operands(|_| {});
        self.expect(T::FatArrow, "`=>`");
        if !self.at(T::LBrace) {
            self.missing("`{`");
            return N::AsmExpr;
        }
        let group = self.open(LineEnds::Ignored);
        while self.at(T::String) {
            self.plain_string(N::Literal);
            self.eat(T::Comma);
        }
        self.close(group, "a string or ");
        N::AsmExpr
    }

    fn asm_operands(&mut self, before_register: fn(&mut Self)) {
        if !self.at(T::LParen) {
            return self.missing("`(`");
        }
        self.list(|p| {
            let mark = p.mark();
            before_register(p);
            p.name("a register");
            p.finish(mark, N::AsmOperand)
        });
    }
}
