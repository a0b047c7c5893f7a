//! Visiting the parts of an expression.

use super::{Body, BracketArg, Expr, ExprId, Ident, Statement};

impl Body {
    /// Takes `a.b.c` apart from the right: into the names `c` and `b`, the expressions that they end, and `a`.
    pub fn unwind_members(&self, id: ExprId) -> (Vec<Ident>, Vec<ExprId>, ExprId) {
        let (mut names, mut exprs, mut root) = (Vec::new(), Vec::new(), id);
        while let Expr::Member { base, name } = &self[root] {
            names.push(name.clone());
            exprs.push(root);
            root = *base;
        }
        (names, exprs, root)
    }
}

impl Expr {
    /// Visits the direct child expressions in source order.
    pub fn for_each_child(&self, mut visit: impl FnMut(ExprId)) {
        match self {
            Expr::Missing
            | Expr::Literal(_)
            | Expr::Name(_)
            | Expr::Hole
            | Expr::Break(_)
            | Expr::Continue(_)
            | Expr::Asm => {}
            Expr::Damaged(child)
            | Expr::Member { base: child, .. }
            | Expr::Deref(child)
            | Expr::Unary(_, child)
            | Expr::Cast { value: child, .. }
            | Expr::Via(child)
            | Expr::Return(child)
            | Expr::Reset { body: child, .. }
            | Expr::Shift { body: child, .. }
            | Expr::Unsafe(child)
            | Expr::Attributed { value: child, .. } => visit(*child),
            Expr::Binary(_, left, right)
            | Expr::Pipe { value: left, target: right }
            | Expr::Assign { place: left, value: right } => [*left, *right].into_iter().for_each(visit),
            Expr::Prefixed { prefix, parts } => [prefix].into_iter().chain(parts).copied().for_each(visit),
            Expr::Interpolated(parts) | Expr::Tuple(parts) | Expr::Array(parts) => {
                parts.iter().copied().for_each(visit);
            }
            Expr::Record { head, fields } => head.iter().copied().chain(fields.iter().map(|f| f.1)).for_each(visit),
            Expr::Update { base, fields } => {
                visit(*base);
                fields.iter().for_each(|(_, value)| visit(*value));
            }
            Expr::Brackets { base, args } => {
                visit(*base);
                for arg in args {
                    if let BracketArg::Expr(arg) = arg {
                        visit(*arg);
                    }
                }
            }
            Expr::Slice { base, start, end } => [*base, *start, *end].into_iter().for_each(visit),
            Expr::Call { callee, args } => {
                visit(*callee);
                args.iter().copied().for_each(visit);
            }
            Expr::Lambda(lambda) => visit(lambda.body),
            Expr::Block { statements, tail } => {
                for statement in statements {
                    if let Statement::Let { value, .. } | Statement::Expr(value) = statement {
                        visit(*value);
                    }
                }
                tail.iter().copied().for_each(visit);
            }
            Expr::If { condition, then, otherwise } => {
                [*condition, *then].into_iter().chain(*otherwise).for_each(visit);
            }
            Expr::IfLet { value, then, otherwise, .. } => [*value, *then, *otherwise].into_iter().for_each(visit),
            Expr::Match { value, arms } => {
                visit(*value);
                arms.iter().flat_map(|arm| arm.guard.into_iter().chain([arm.body])).for_each(visit);
            }
            Expr::For { condition, body, .. } => condition.iter().copied().chain([*body]).for_each(visit),
        }
    }
}
