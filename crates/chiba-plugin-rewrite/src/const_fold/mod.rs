//! The `const-fold` plugin. It works from the leaves up, so one pass leaves nothing to fold.

mod arithmetic;

use chiba_ir::cir::{Arm, Const, Expr, ExprKind, LocalId, Pattern, PatternKind, Statement, Unit};
use chiba_plugin::{Context, Hook, Metadata, Outcome, Plugin};
use rustc_hash::FxHashMap;

/// Folds constants, propagates the scalar ones, and removes branches that cannot be taken.
#[derive(Debug, Clone, Copy, Default)]
pub struct ConstFold;

impl Plugin for ConstFold {
    fn metadata(&self) -> Metadata {
        Metadata::new("const-fold", env!("CARGO_PKG_VERSION"), &[Hook::BeforeBir])
    }

    fn before_bir(&self, unit: &Unit, context: &Context<'_>) -> Outcome<Unit> {
        let mut folded = unit.clone();
        for function in &mut folded.functions {
            Folder::default().fold(&mut function.body);
        }
        if folded == *unit { context.decline("nothing folds") } else { Outcome::Rewrite(folded) }
    }
}

#[derive(Default)]
struct Folder {
    constants: FxHashMap<LocalId, Const>,
}

/// Whether a pattern fits a value.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Never,
    Maybe,
    Always,
    /// Always, and neither computing the value nor binding it is needed any more.
    Trivially,
}

impl Folder {
    fn fold(&mut self, expr: &mut Expr) {
        let replacement = match &mut expr.kind {
            ExprKind::Block { statements, value } => self.block(statements, value),
            ExprKind::Match { value, arms } => self.choose_arm(value, arms),
            ExprKind::If { condition, then, otherwise } => self.choose_branch(condition, then, otherwise),
            _ => {
                expr.for_each_child_mut(|child| self.fold(child));
                self.evaluate(expr).map(|value| Expr::new(ExprKind::Const(value), expr.ty.clone(), expr.origin))
            }
        };
        if let Some(replacement) = replacement {
            *expr = replacement;
        }
    }

    fn evaluate(&self, expr: &Expr) -> Option<Const> {
        match &expr.kind {
            ExprKind::Local(local) => self.constants.get(local).cloned(),
            ExprKind::Unary(op, operand) => arithmetic::unary(*op, constant(operand)?, &expr.ty),
            ExprKind::Binary(op, left, right) => arithmetic::binary(*op, constant(left)?, constant(right)?, &expr.ty),
            ExprKind::Cast(operand) => arithmetic::cast(constant(operand)?, &expr.ty),
            _ => None,
        }
    }

    fn block(&mut self, statements: &mut Vec<Statement>, value: &mut Expr) -> Option<Expr> {
        let had_statements = !statements.is_empty();
        statements.retain_mut(|statement| match statement {
            Statement::Let(pattern, value) => {
                self.fold(value);
                self.fit(pattern, bare(value)) != Fit::Trivially
            }
            Statement::Expr(value) => {
                self.fold(value);
                constant(value).is_none()
            }
            _ => true,
        });
        self.fold(value);
        (had_statements && statements.is_empty()).then(|| value.take())
    }

    fn choose_branch(&mut self, condition: &mut Expr, then: &mut Expr, otherwise: &mut Expr) -> Option<Expr> {
        self.fold(condition);
        let Some(&Const::Bool(holds)) = constant(condition) else {
            self.fold(then);
            self.fold(otherwise);
            return None;
        };
        let taken = if holds { then } else { otherwise };
        self.fold(taken);
        Some(taken.take())
    }

    fn choose_arm(&mut self, value: &mut Expr, arms: &mut Vec<Arm>) -> Option<Expr> {
        self.fold(value);
        let value = bare(value);
        for mut arm in std::mem::take(arms) {
            let fit = self.fit(&arm.pattern, value);
            if fit == Fit::Never {
                continue;
            }
            arm.guard.iter_mut().for_each(|guard| self.fold(guard));
            match arm.guard.as_ref().and_then(constant) {
                Some(Const::Bool(false)) => continue,
                Some(Const::Bool(true)) => arm.guard = None,
                _ => {}
            }
            self.fold(&mut arm.body);
            let is_last = arm.guard.is_none() && fit != Fit::Maybe;
            if is_last && fit == Fit::Trivially && arms.is_empty() {
                return Some(arm.body);
            }
            arms.push(arm);
            if is_last {
                break;
            }
        }
        None
    }

    /// Also learns the locals that the pattern binds to a scalar constant.
    fn fit(&mut self, pattern: &Pattern, value: &Expr) -> Fit {
        match (&pattern.kind, &value.kind) {
            (PatternKind::Wildcard, ExprKind::Const(_)) => Fit::Trivially,
            (PatternKind::Wildcard, ExprKind::Variant { args, .. }) if args.is_empty() => Fit::Trivially,
            (PatternKind::Wildcard, _) => Fit::Always,
            (PatternKind::Bind(local), _) => self.bind(*local, value),
            (PatternKind::As(local, inner), _) => match (self.bind(*local, value), self.fit(inner, value)) {
                (bound, Fit::Trivially) => bound,
                (_, fit) => fit,
            },
            (PatternKind::Const(wanted), ExprKind::Const(given)) if wanted == given => Fit::Trivially,
            (PatternKind::Const(_), ExprKind::Const(_)) => Fit::Never,
            (PatternKind::Variant { name: wanted, .. }, ExprKind::Variant { name, args }) => match args[..] {
                _ if wanted != name => Fit::Never,
                [] => Fit::Trivially,
                _ => Fit::Maybe,
            },
            _ => Fit::Maybe,
        }
    }

    fn bind(&mut self, local: LocalId, value: &Expr) -> Fit {
        match &value.kind {
            ExprKind::Const(
                scalar @ (Const::Unit | Const::Bool(_) | Const::Int(_) | Const::Float(_) | Const::Rune(_)),
            ) => {
                self.constants.insert(local, scalar.clone());
                Fit::Trivially
            }
            _ => Fit::Always,
        }
    }
}

/// Looks through blocks without statements. They are kept where they hinder nothing, so that a unit with nothing
/// to fold is declined.
fn bare(mut expr: &Expr) -> &Expr {
    while let ExprKind::Block { statements, value } = &expr.kind
        && statements.is_empty()
    {
        expr = value;
    }
    expr
}

fn constant(expr: &Expr) -> Option<&Const> {
    match &bare(expr).kind {
        ExprKind::Const(value) => Some(value),
        _ => None,
    }
}
