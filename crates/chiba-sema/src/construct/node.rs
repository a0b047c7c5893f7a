//! Short ways to make CIR nodes. A node that wraps another takes its origin.

use chiba_ir::cir::{Const, Expr, ExprKind, Intrinsic, LocalId, Origin, Pattern, PatternKind, Statement};
use chiba_ir::{IntType, Type};

pub(super) const USIZE: Type = Type::Int(IntType::Usize);

#[derive(Default)]
pub(super) struct Locals(u32);

impl Locals {
    pub fn fresh(&mut self) -> LocalId {
        self.0 += 1;
        LocalId(self.0 - 1)
    }

    /// Evaluates `value` as the next of `statements`, and gives an expression that reads it.
    pub fn hold(&mut self, value: Expr, statements: &mut Vec<Statement>) -> Expr {
        if matches!(value.kind, ExprKind::Local(_)) {
            return value;
        }
        let local = self.fresh();
        let read = Expr::new(ExprKind::Local(local), value.ty.clone(), value.origin);
        statements.push(Statement::Let(Pattern::new(PatternKind::Bind(local), value.ty.clone()), value));
        read
    }
}

pub(super) fn unit(origin: Origin) -> Expr {
    Expr::new(ExprKind::Const(Const::Unit), Type::Unit, origin)
}

pub(super) fn boolean(value: bool, origin: Origin) -> Expr {
    Expr::new(ExprKind::Const(Const::Bool(value)), Type::Bool, origin)
}

pub(super) fn integer(value: i128, ty: IntType, origin: Origin) -> Expr {
    Expr::new(ExprKind::Const(Const::Int(value)), Type::Int(ty), origin)
}

pub(super) fn wrap(inner: Expr, ty: Type, kind: impl FnOnce(Box<Expr>) -> ExprKind) -> Expr {
    let origin = inner.origin;
    Expr::new(kind(Box::new(inner)), ty, origin)
}

pub(super) fn cast(value: Expr, ty: Type) -> Expr {
    if value.ty == ty || value.ty == Type::Never { value } else { wrap(value, ty, ExprKind::Cast) }
}

pub(super) fn field(base: Expr, name: &str, ty: Type) -> Expr {
    wrap(base, ty, |base| ExprKind::Field { base, name: name.into() })
}

/// `args` is not empty.
pub(super) fn intrinsic(op: Intrinsic, args: Vec<Expr>, ty: Type) -> Expr {
    let origin = args[0].origin;
    Expr::new(ExprKind::Intrinsic { op, args }, ty, origin)
}

pub(super) fn branch(condition: Expr, then: Expr, otherwise: Expr, ty: Type) -> Expr {
    wrap(condition, ty, |condition| ExprKind::If { condition, then: Box::new(then), otherwise: Box::new(otherwise) })
}

pub(super) fn diverges(statement: &Statement) -> bool {
    matches!(statement, Statement::Let(_, value) | Statement::Expr(value) if value.ty == Type::Never)
}

pub(super) fn block(statements: Vec<Statement>, value: Expr) -> Expr {
    if statements.is_empty() {
        return value;
    }
    let ty = if statements.iter().any(diverges) { Type::Never } else { value.ty.clone() };
    wrap(value, ty, |value| ExprKind::Block { statements, value })
}

/// Evaluates `value` for its effect alone.
pub(super) fn discard(value: Expr) -> Expr {
    let origin = value.origin;
    match value.kind {
        _ if matches!(value.ty, Type::Unit | Type::Never) => value,
        ExprKind::Block { mut statements, value } => {
            statements.push(Statement::Expr(*value));
            block(statements, unit(origin))
        }
        _ => block(vec![Statement::Expr(value)], unit(origin)),
    }
}
