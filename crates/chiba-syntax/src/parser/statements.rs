//! Blocks and statements.

use super::lookahead::Braces;
use super::{Group, LineEnds, Parser};
use crate::token::Flaw;
use crate::{NodeKind as N, TokenKind as T};

impl Parser<'_> {
    /// The block that a keyword calls for.
    pub(super) fn block(&mut self) -> N {
        self.attributed(|p| {
            if !p.at(T::LBrace) {
                let mut error = p.missing_error("`{`");
                if p.at(T::Eq) {
                    error = error.with_help("`==` compares two values");
                }
                p.report(error);
                return p.leaf(N::MissingExpr, 0);
            }
            if p.nth(2) == T::Colon && p.classify_braces() == Braces::Record {
                let help = "in the head of an `if`, `match` or `for`, put `Name { … }` in parentheses; \
                            a record that is a block's value needs braces of its own";
                p.report_at(p.current().span, "expected a block, found a record", "this opens a record", help);
                let mark = p.mark();
                p.list(|p| p.field(Self::expr));
                return p.finish(mark, N::RecordExpr);
            }
            p.plain_block()
        })
    }

    pub(super) fn plain_block(&mut self) -> N {
        let mark = self.mark();
        let group = self.open(LineEnds::Significant);
        self.statements(group);
        self.finish(mark, N::Block)
    }

    pub(super) fn closure(&mut self) -> N {
        let mark = self.mark();
        let group = self.open(LineEnds::Significant);
        if !self.eat(T::BarBar) {
            self.bump();
            while !self.at(T::Bar) && self.has_more() {
                self.param();
                if !self.eat(T::Comma) {
                    break;
                }
            }
            if !self.expect(T::Bar, "`,` or `|`") {
                self.skip_until(|p| p.at(T::Bar) || p.current().starts_line());
                self.eat(T::Bar);
            }
        }
        self.statements(group);
        self.finish(mark, N::TrailingClosure)
    }

    /// Up to and including the `}`.
    fn statements(&mut self, group: Group) {
        let muted = self.recovery.muted;
        while self.has_more() {
            if !self.eat(T::Semi) {
                self.statement();
            }
        }
        self.recovery.muted = muted;
        if group.opener.flaw == Flaw::Unpaired {
            let mark = self.mark();
            self.close(group, "");
            self.finish_contained(mark, N::MissingExpr);
        } else {
            self.close(group, "");
        }
    }

    fn statement(&mut self) {
        self.recovery.muted &= !self.current().starts_line();
        let mark = self.mark();
        self.attributes();
        let kind = match self.kind() {
            T::Let => self.let_statement(),
            T::Use => self.import(self.mark()),
            T::Ident if self.at_foreign_let() => {
                self.report(self.unexpected_error("a statement").with_help("a local is declared with `let`"));
                self.let_statement()
            }
            T::Private | T::Public => self.local_item(),
            _ if self.at_item() => self.local_item(),
            _ => {
                self.expr();
                N::ExprStatement
            }
        };
        if !(self.at(T::Semi) || self.at(T::End) || self.current().starts_line()) {
            let mut error = self.unexpected_error("`;` or a line end");
            if self.at(T::Eq) {
                error = error.with_help("values are immutable; `r := value` stores into a `Ref`");
            }
            self.report(error);
        }
        if self.is_damaged(mark) {
            self.skip_rest_of_entry(mark.lexeme, T::Semi);
        }
        self.eat(T::Semi);
        self.finish_contained(mark, kind);
    }

    /// As in `var x = 1`.
    fn at_foreign_let(&self) -> bool {
        self.nth(1) == T::Ident && self.nth(2) == T::Eq && !self.lexemes[self.pos + 1].starts_line()
    }

    fn let_statement(&mut self) -> N {
        self.bump();
        if self.nth(1) == T::Ident && self.is_contextual(self.pos, "mut") {
            let help = "keep what changes in a `Ref`: `let x = Ref.new(0)`";
            self.report_at(self.current().span, "there is no `let mut`", "locals are immutable", help);
            self.leaf(N::Skipped, 1);
        }
        let pattern = self.mark();
        if self.pattern() == N::LiteralPat {
            let help = "`let` binds names; use `match` or `==` to test a value";
            self.report_at(
                self.span_from(pattern),
                "expected a name or a pattern, found a literal",
                "binds nothing",
                help,
            );
        }
        self.annotation();
        if self.at(T::Comma) {
            self.report(self.missing_error("`=`").with_help("several names stand in parentheses: `let (a, b) = …`"));
        }
        if self.expect(T::Eq, "`=`") {
            if self.at(T::Return) {
                let error = self.missing_error("a value");
                self.report(error.with_help("`return` leaves before the `let` binds anything"));
            }
            self.expr();
        }
        N::LetStatement
    }

    /// A local `def` becomes a `let` with no value, so that its uses find the name.
    fn local_item(&mut self) -> N {
        let span = self.current().span;
        if self.at(T::Def) && self.nth(1) == T::Ident {
            let help = "move it to the top level, or use a lambda: `let f = (x) => …`";
            self.report_at(span, "there are no local functions", "`def` inside a block", help);
            self.bump();
            self.leaf(N::NamePat, 1);
            return N::LetStatement;
        }
        self.report_at(
            span,
            "an item cannot be declared inside a block",
            "not a statement",
            "move it to the top level",
        );
        N::ExprStatement
    }
}
