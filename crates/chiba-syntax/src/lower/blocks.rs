//! Blocks and statements, where syntax errors are fenced in.

use super::{Lowering, end_of};
use crate::surface::{Expr, ExprId, Integrity, Pat, Statement};
use crate::{Node, NodeKind as N, TokenKind as T};

impl Lowering<'_> {
    pub(super) fn block(&mut self, node: Node<'_>) -> Expr {
        let mut statements = Vec::with_capacity(node.children().count());
        let mut last = None;
        for child in node.children() {
            match child.kind() {
                N::LetStatement => {
                    statements.push(Statement::Let {
                        pattern: self.child_pattern(child),
                        ty: self.annotation(child).map(Box::new),
                        value: self.contained_expr(child),
                    });
                    if child.integrity() == Integrity::Damaged {
                        self.bind_skipped_names(child, &mut statements);
                    }
                }
                N::Use if child.integrity() == Integrity::Whole => {
                    statements.extend(self.imports(child).into_iter().map(|import| Statement::Use(Box::new(import))));
                }
                N::Use | N::ExprStatement => statements.push(Statement::Expr(self.contained_expr(child))),
                N::MissingExpr => {}
                _ => continue,
            }
            last = Some(child);
        }
        let tail = last.and_then(|last| self.tail(last, &mut statements));
        Expr::Block { statements: statements.into(), tail }
    }

    /// Gives an unknown value to each name that the parser passed over before a `let`'s `=`, so that its uses are no errors.
    fn bind_skipped_names(&mut self, broken: Node<'_>, statements: &mut Vec<Statement>) {
        let Some(skipped) = broken.children().last().filter(|last| last.kind() == N::Skipped) else { return };
        let head = broken.lexemes().iter().take_while(|lexeme| !matches!(lexeme.kind, T::Eq | T::ColonEq));
        for word in head.filter(|lexeme| lexeme.kind == T::Ident && lexeme.span.start >= skipped.span().start) {
            // Unlike a bare name, `name @ _` cannot turn out to be a constructor.
            let anything = self.add_pat(Pat::Wildcard, word.span);
            let pattern = self.add_pat(Pat::Bind { name: self.text(word.span).into(), pattern: anything }, word.span);
            statements.push(Statement::Let { pattern, ty: None, value: self.missing_expr(end_of(broken)) });
        }
    }

    fn tail(&mut self, last: Node<'_>, statements: &mut Vec<Statement>) -> Option<ExprId> {
        let is_damaged = last.integrity() == Integrity::Damaged;
        let has_semicolon = last.lexemes().last().is_some_and(|lexeme| lexeme.kind == T::Semi);
        if last.kind() == N::ExprStatement
            && (is_damaged || !has_semicolon)
            && let Some(Statement::Expr(tail)) = statements.pop()
        {
            return Some(tail);
        }
        is_damaged.then(|| self.missing_expr(end_of(last)))
    }

    /// The expression of a statement or a body, under the statement's attributes, and fenced in if that has an error.
    pub(super) fn contained_expr(&mut self, owner: Node<'_>) -> ExprId {
        let attributes = self.attributes(owner);
        let mut value = self.child_expr(owner);
        if !attributes.is_empty() {
            let span = self.map.span(value.into());
            value = self.add_expr(Expr::Attributed { attributes: attributes.into(), value }, span);
        }
        if owner.integrity() == Integrity::Damaged {
            value = self.add_expr(Expr::Damaged(value), owner.span());
        }
        value
    }
}
