//! Expressions.

use super::{Lowering, children_where, end_of};
use crate::surface::{Arm, BinaryOp, BracketArg, Expr, ExprId, Ident, Lambda, ResetKind, UnaryOp};
use crate::{Node, NodeKind as N, Span, TokenKind as T};

impl Lowering<'_> {
    pub(super) fn expr(&mut self, node: Node<'_>) -> ExprId {
        if node.kind() == N::ParenExpr {
            return self.child_expr(node);
        }
        let expr = self.expr_kind(node).unwrap_or(Expr::Missing);
        self.add_expr(expr, node.span())
    }

    pub(super) fn missing_expr(&mut self, span: Span) -> ExprId {
        self.add_expr(Expr::Missing, span)
    }

    pub(super) fn child_expr(&mut self, parent: Node<'_>) -> ExprId {
        let [child] = self.child_exprs(parent);
        child
    }

    /// The first `COUNT` expressions under `parent`, with `Missing` for those that it lacks.
    fn child_exprs<const COUNT: usize>(&mut self, parent: Node<'_>) -> [ExprId; COUNT] {
        let mut children = children_where(parent, N::is_expr);
        std::array::from_fn(|_| match children.next() {
            Some(child) => self.expr(child),
            None => self.missing_expr(end_of(parent)),
        })
    }

    fn later_exprs(&mut self, parent: Node<'_>, skip: usize) -> Box<[ExprId]> {
        children_where(parent, N::is_expr).skip(skip).map(|child| self.expr(child)).collect()
    }

    fn optional_expr(&mut self, parent: Node<'_>, index: usize) -> Option<ExprId> {
        children_where(parent, N::is_expr).nth(index).map(|child| self.expr(child))
    }

    fn expr_kind(&mut self, node: Node<'_>) -> Option<Expr> {
        match node.kind() {
            N::Literal => self.literal_expr(node),
            N::NameExpr => Some(Expr::Name(self.name(node))),
            N::BinaryExpr => self.binary(node),
            N::UnaryExpr => self.unary(node),
            N::MemberExpr => Some(self.member(node)),
            N::CallExpr => Some(Expr::Call { callee: self.child_expr(node), args: self.later_exprs(node, 1) }),
            N::DerefExpr => Some(Expr::Deref(self.child_expr(node))),
            N::IfExpr => Some(self.conditional(node)),
            N::Block => Some(self.block(node)),
            _ => self.rarer_expr_kind(node),
        }
    }

    /// Apart from the kinds that make long chains, to keep the stack frames of those small.
    fn rarer_expr_kind(&mut self, node: Node<'_>) -> Option<Expr> {
        Some(match node.kind() {
            N::InterpolatedString => self.interpolated_string(node),
            N::HoleExpr => Expr::Hole,
            N::TupleExpr => Expr::Tuple(self.later_exprs(node, 0)),
            N::ArrayExpr => Expr::Array(self.later_exprs(node, 0)),
            N::RecordExpr => Expr::Record { head: self.optional_expr(node, 0), fields: self.fields(node) },
            N::UpdateExpr => Expr::Update { base: self.child_expr(node), fields: self.fields(node) },
            N::BracketsExpr => Expr::Brackets { base: self.child_expr(node), args: self.bracket_args(node) },
            N::SliceExpr => {
                let [base, start, end] = self.child_exprs(node);
                Expr::Slice { base, start, end }
            }
            N::CastExpr => Expr::Cast { value: self.child_expr(node), ty: Box::new(self.child_type(node)) },
            N::ViaExpr => Expr::Via(self.child_expr(node)),
            N::LambdaExpr | N::TrailingClosure => self.lambda(node),
            N::MatchExpr => Expr::Match {
                value: self.child_expr(node),
                arms: node.children_of(N::Arm).map(|arm| self.arm(arm)).collect(),
            },
            N::ForExpr => self.for_loop(node),
            N::BreakExpr => Expr::Break(self.label(node)),
            N::ContinueExpr => Expr::Continue(self.label(node)),
            N::ReturnExpr => Expr::Return(self.child_expr(node)),
            N::ResetExpr => Expr::Reset {
                kind: if node.first_kind() == T::Reset { ResetKind::OneShot } else { ResetKind::MultiShot },
                tag: self.label(node).map(Box::new),
                body: self.child_expr(node),
            },
            N::ShiftExpr => Expr::Shift {
                tag: self.label(node).map(Box::new),
                continuation: self.child_pattern(node),
                body: self.child_expr(node),
            },
            N::UnsafeExpr => Expr::Unsafe(self.child_expr(node)),
            N::AsmExpr => Expr::Asm,
            N::AttributedExpr => {
                Expr::Attributed { attributes: self.attributes(node).into(), value: self.child_expr(node) }
            }
            _ => return None,
        })
    }

    fn binary(&mut self, node: Node<'_>) -> Option<Expr> {
        let operator = node.children().next()?.kind_after();
        let [left, right] = self.child_exprs(node);
        Some(match operator {
            T::BarGt => Expr::Pipe { value: left, target: self.pipe_target(node, right) },
            T::ColonEq => Expr::Assign { place: left, value: right },
            _ => Expr::Binary(binary_op(operator)?, left, right),
        })
    }

    /// In `x |> (f(a))` the call stays whole, and its result is what takes `x`.
    fn pipe_target(&mut self, pipe: Node<'_>, target: ExprId) -> ExprId {
        let group = children_where(pipe, N::is_expr).nth(1).filter(|right| right.kind() == N::ParenExpr);
        match group.filter(|&group| children_where(group, N::is_expr).any(|inner| inner.kind() == N::CallExpr)) {
            Some(group) => self.add_expr(Expr::Block { statements: Box::default(), tail: Some(target) }, group.span()),
            None => target,
        }
    }

    fn unary(&mut self, node: Node<'_>) -> Option<Expr> {
        Some(match node.lexemes() {
            [minus, operand] if minus.kind == T::Minus && operand.kind == T::Int => Expr::Literal(self.literal(node)?),
            _ if node.first_kind() == T::Minus => Expr::Unary(UnaryOp::Neg, self.child_expr(node)),
            _ => Expr::Unary(UnaryOp::Not, self.child_expr(node)),
        })
    }

    fn member(&mut self, node: Node<'_>) -> Expr {
        let base = self.child_expr(node);
        match self.child_ident(node) {
            Some(name) => Expr::Member { base, name },
            None => Expr::Damaged(base),
        }
    }

    fn fields(&mut self, record: Node<'_>) -> Box<[(Ident, ExprId)]> {
        let field = |field| {
            let name = self.child_ident(field)?;
            let value = self.optional_expr(field, 0);
            let value = value.unwrap_or_else(|| self.add_expr(Expr::Name(name.name.clone()), field.span()));
            Some((name, value))
        };
        record.children_of(N::Field).filter_map(field).collect()
    }

    fn bracket_args(&mut self, node: Node<'_>) -> Box<[BracketArg]> {
        let arg = |arg: Node<'_>| match arg.kind() {
            kind if kind.is_type() => Some(BracketArg::Type(self.ty(arg))),
            kind => kind.is_expr().then(|| BracketArg::Expr(self.expr(arg))),
        };
        node.children().skip(1).filter_map(arg).collect()
    }

    fn lambda(&mut self, node: Node<'_>) -> Expr {
        let params =
            node.children_of(N::Param).map(|param| (self.child_pattern(param), self.annotation(param))).collect();
        let result = self.annotation(node);
        let body = if node.kind() == N::TrailingClosure {
            let block = self.block(node);
            self.add_expr(block, node.span())
        } else {
            self.child_expr(node)
        };
        Expr::Lambda(Box::new(Lambda { params, result, body }))
    }

    fn conditional(&mut self, node: Node<'_>) -> Expr {
        if children_where(node, N::is_pattern).next().is_some() {
            let pattern = self.child_pattern(node);
            let [value, then, otherwise] = self.child_exprs(node);
            return Expr::IfLet { pattern, value, then, otherwise };
        }
        let [condition, then] = self.child_exprs(node);
        Expr::If { condition, then, otherwise: self.optional_expr(node, 2) }
    }

    fn arm(&mut self, node: Node<'_>) -> Arm {
        Arm {
            pattern: self.child_pattern(node),
            guard: node.child(N::Guard).map(|guard| self.child_expr(guard)),
            body: self.child_expr(node),
        }
    }

    fn for_loop(&mut self, node: Node<'_>) -> Expr {
        let label = self.label(node).map(Box::new);
        let first = self.child_expr(node);
        match self.optional_expr(node, 1) {
            Some(body) => Expr::For { label, condition: Some(first), body },
            None => Expr::For { label, condition: None, body: first },
        }
    }

    fn label(&mut self, owner: Node<'_>) -> Option<Ident> {
        let label = owner.child(N::Label)?;
        Some(Ident { name: self.atom(label), site: self.site(label.span()) })
    }
}

fn binary_op(token: T) -> Option<BinaryOp> {
    Some(match token {
        T::Plus => BinaryOp::Add,
        T::Minus => BinaryOp::Sub,
        T::Star => BinaryOp::Mul,
        T::Slash => BinaryOp::Div,
        T::Percent => BinaryOp::Rem,
        T::Shl => BinaryOp::Shl,
        T::Shr => BinaryOp::Shr,
        T::Amp => BinaryOp::BitAnd,
        T::Bar => BinaryOp::BitOr,
        T::Caret => BinaryOp::BitXor,
        T::EqEq => BinaryOp::Eq,
        T::BangEq => BinaryOp::Ne,
        T::Lt => BinaryOp::Lt,
        T::LtEq => BinaryOp::Le,
        T::Gt => BinaryOp::Gt,
        T::GtEq => BinaryOp::Ge,
        T::AmpAmp => BinaryOp::And,
        T::BarBar => BinaryOp::Or,
        _ => return None,
    })
}
