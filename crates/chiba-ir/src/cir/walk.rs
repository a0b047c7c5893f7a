//! Visiting the expressions of a tree.

use super::{Arm, Expr, ExprKind, Origin, Statement, Unit};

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
            | ExprKind::Reset { body: only, .. }
            | ExprKind::Shift { body: only, .. }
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

    /// Replaces each expression for which `replace` gives a new one, children first. A new one is not visited.
    /// Operands can be moved into it with [`take`](Self::take).
    ///
    /// ```
    /// use chiba_ir::cir::{BinaryOp, Const, ExprKind, Unit};
    ///
    /// let mut unit: Unit = "fn main.f(%0: i64): i64 = ((%0 * 1i64) * 1i64)".parse()?;
    /// unit.functions[0].body.rewrite(&mut |expr| match &mut expr.kind {
    ///     ExprKind::Binary(BinaryOp::Mul, left, right) if right.kind == ExprKind::Const(Const::Int(1)) => Some(left.take()),
    ///     _ => None,
    /// });
    /// assert!(matches!(unit.functions[0].body.kind, ExprKind::Local(_)));
    /// # Ok::<(), chiba_ir::ParseError>(())
    /// ```
    pub fn rewrite(&mut self, replace: &mut impl FnMut(&mut Expr) -> Option<Expr>) {
        self.for_each_child_mut(|child| child.rewrite(replace));
        if let Some(new) = replace(self) {
            *self = new;
        }
    }
}

impl Unit {
    /// Its text for people. Origins that do not count up in preorder would be printed, and fill a diff.
    #[doc(hidden)]
    pub fn text_without_origins(&self) -> String {
        let mut unit = self.clone();
        for function in &mut unit.functions {
            let mut next = 0;
            function.body.walk_mut(&mut |expr| (expr.origin, next) = (Origin(next), next + 1));
        }
        unit.to_string()
    }

    /// [`Expr::walk`] over the body of each function.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.functions.iter().for_each(|function| function.body.walk(visit));
    }

    /// [`Expr::walk_mut`] over the body of each function.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.functions.iter_mut().for_each(|function| function.body.walk_mut(visit));
    }

    /// [`Expr::rewrite`] over the body of each function.
    pub fn rewrite(&mut self, replace: &mut impl FnMut(&mut Expr) -> Option<Expr>) {
        self.functions.iter_mut().for_each(|function| function.body.rewrite(replace));
    }
}
