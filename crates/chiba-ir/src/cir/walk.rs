//! Visiting the expressions of a tree.

use super::{Arm, Expr, ExprKind, Statement};

macro_rules! each_child {
    ($kind:expr, $visit:ident) => {
        match $kind {
            ExprKind::Const(_)
            | ExprKind::Local(_)
            | ExprKind::Static(_)
            | ExprKind::Break(_)
            | ExprKind::Continue(_) => {}
            ExprKind::Unary(_, only)
            | ExprKind::Cast(only)
            | ExprKind::Return(only)
            | ExprKind::Closure { body: only, .. }
            | ExprKind::Field { base: only, .. }
            | ExprKind::Loop { body: only, .. }
            | ExprKind::Attributed { value: only, .. } => $visit(only),
            ExprKind::Binary(_, left, right) => {
                $visit(left);
                $visit(right);
            }
            ExprKind::Call { args, .. }
            | ExprKind::Intrinsic { args, .. }
            | ExprKind::Foreign { args, .. }
            | ExprKind::Variant { args, .. }
            | ExprKind::Tuple(args)
            | ExprKind::Array(args) => {
                for arg in args {
                    $visit(arg);
                }
            }
            ExprKind::Apply { callee, args } => {
                $visit(callee);
                for arg in args {
                    $visit(arg);
                }
            }
            ExprKind::Record(fields) => {
                for (_, value) in fields {
                    $visit(value);
                }
            }
            ExprKind::Update { base, fields } => {
                $visit(base);
                for (_, value) in fields {
                    $visit(value);
                }
            }
            ExprKind::Block { statements, value } => {
                for statement in statements {
                    let (Statement::Let(_, value) | Statement::Expr(value)) = statement;
                    $visit(value);
                }
                $visit(value);
            }
            ExprKind::If { condition, then, otherwise } => {
                $visit(condition);
                $visit(then);
                $visit(otherwise);
            }
            ExprKind::Match { value, arms } => {
                $visit(value);
                for Arm { guard, body, .. } in arms {
                    if let Some(guard) = guard {
                        $visit(guard);
                    }
                    $visit(body);
                }
            }
        }
    };
}

impl Expr {
    /// Visits the direct children, in the order of evaluation.
    pub fn for_each_child<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        each_child!(&self.kind, visit);
    }

    /// Like [`for_each_child`](Self::for_each_child), for changing them.
    pub fn for_each_child_mut(&mut self, mut visit: impl FnMut(&mut Expr)) {
        each_child!(&mut self.kind, visit);
    }

    /// Visits this expression and all inside it, in preorder.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.for_each_child(|child| child.walk(visit));
    }

    /// Like [`walk`](Self::walk), for changing them. The children of the changed expression are visited.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        visit(self);
        self.for_each_child_mut(|child| child.walk_mut(visit));
    }
}
