//! Compares a pattern with an expression, apart from origins and the names of what they bind.

use std::mem::discriminant;

use chiba_ir::Type;
use chiba_ir::cir::{Arm, DelimiterId, Expr, ExprKind, LocalId, LoopId, Param, Pattern, PatternKind, Statement};

pub(super) struct Match<'e> {
    /// What each hole stands for.
    pub holes: Vec<&'e Expr>,
    /// What each placeholder type stands for.
    pub type_args: Vec<Type>,
}

pub(super) fn hole_index(holes: &[Param], expr: &Expr) -> Option<usize> {
    let ExprKind::Local(local) = expr.kind else { return None };
    holes.iter().position(|hole| hole.local == local)
}

pub(super) fn fit<'e>(pattern: &Expr, holes: &[Param], generics: usize, expr: &'e Expr) -> Option<Match<'e>> {
    // Nearly every node fails here, before anything is allocated.
    match (&pattern.kind, &expr.kind) {
        (ExprKind::Call { callee: wanted, .. }, ExprKind::Call { callee, .. }) if wanted.path != callee.path => None,
        (ExprKind::Binary(wanted, ..), ExprKind::Binary(op, ..)) if wanted != op => None,
        (wanted, given) if discriminant(wanted) != discriminant(given) => None,
        _ => {
            let (bound, types) = (vec![None; holes.len()], vec![None; generics]);
            let mut matcher = Matcher { holes, bound, types, ..Matcher::default() };
            matcher.expr(pattern, expr).then_some(())?;
            let holes = matcher.bound.into_iter().collect::<Option<_>>()?;
            Some(Match { holes, type_args: matcher.types.into_iter().collect::<Option<_>>()? })
        }
    }
}

#[derive(Default)]
struct Matcher<'p, 'e> {
    holes: &'p [Param],
    bound: Vec<Option<&'e Expr>>,
    types: Vec<Option<Type>>,
    /// What the pattern binds, with its counterpart in the expression.
    locals: Vec<(LocalId, LocalId)>,
    loops: Vec<(LoopId, LoopId)>,
    delimiters: Vec<(DelimiterId, DelimiterId)>,
}

fn pairwise<W, G>(wanted: &[W], given: &[G], mut fits: impl FnMut(&W, &G) -> bool) -> bool {
    wanted.len() == given.len() && wanted.iter().zip(given).all(|(wanted, given)| fits(wanted, given))
}

fn counterpart<T: Copy + PartialEq>(pairs: &[(T, T)], id: T) -> T {
    pairs.iter().find(|pair| pair.0 == id).map_or(id, |pair| pair.1)
}

pub(super) fn children(expr: &Expr) -> Vec<&Expr> {
    let mut children = Vec::new();
    expr.for_each_child(|child| children.push(child));
    children
}

impl<'e> Matcher<'_, 'e> {
    fn expr(&mut self, wanted: &Expr, given: &'e Expr) -> bool {
        if let Some(hole) = hole_index(self.holes, wanted) {
            return self.ty(&wanted.ty, &given.ty) && self.fill(hole, given);
        }
        self.node(&wanted.kind, &given.kind)
            && self.ty(&wanted.ty, &given.ty)
            && pairwise(&children(wanted), &children(given), |wanted, given| self.expr(wanted, given))
    }

    fn fill(&mut self, hole: usize, given: &'e Expr) -> bool {
        // Such a local would be out of scope in the replacement.
        let mut uses_inner_local = false;
        if !self.locals.is_empty() {
            given.walk(&mut |expr| {
                uses_inner_local |= self.locals.iter().any(|pair| expr.kind == ExprKind::Local(pair.1));
            });
        }
        !uses_inner_local
            && self.bound[hole].replace(given).is_none_or(|earlier| Matcher::default().expr(earlier, given))
    }

    /// Compares all but the children.
    fn node(&mut self, wanted: &ExprKind, given: &ExprKind) -> bool {
        use ExprKind as K;
        match (wanted, given) {
            (K::Const(_) | K::Static(_), _) => wanted == given,
            (K::Local(a), K::Local(b)) => counterpart(&self.locals, *a) == *b,
            (K::Unary(a, _), K::Unary(b, _)) => a == b,
            (K::Binary(a, ..), K::Binary(b, ..)) => a == b,
            (K::Call { callee: a, .. }, K::Call { callee: b, .. }) => {
                a.path == b.path && self.all_types(&a.type_args, &b.type_args)
            }
            (K::Intrinsic { op: a, .. }, K::Intrinsic { op: b, .. }) => a == b,
            (K::Foreign { import: a, .. }, K::Foreign { import: b, .. }) => a == b,
            (K::Closure { params: a, .. }, K::Closure { params: b, .. }) => {
                pairwise(a, b, |a, b| self.bind(a.local, b.local))
            }
            (K::Record(a), K::Record(b)) | (K::Update { fields: a, .. }, K::Update { fields: b, .. }) => {
                pairwise(a, b, |a, b| a.0 == b.0)
            }
            (K::Variant { name: a, .. }, K::Variant { name: b, .. })
            | (K::Field { name: a, .. }, K::Field { name: b, .. }) => a == b,
            (K::Block { statements: a, .. }, K::Block { statements: b, .. }) => {
                pairwise(a, b, |a, b| self.statement(a, b))
            }
            (K::Match { arms: a, .. }, K::Match { arms: b, .. }) => pairwise(a, b, |a, b| self.arm(a, b)),
            (K::Loop { id: a, .. }, K::Loop { id: b, .. }) => {
                self.loops.push((*a, *b));
                true
            }
            (K::Break(a), K::Break(b)) | (K::Continue(a), K::Continue(b)) => counterpart(&self.loops, *a) == *b,
            (K::Reset { id: a, kind: wanted, .. }, K::Reset { id: b, kind: given, .. }) => {
                self.delimiters.push((*a, *b));
                wanted == given
            }
            (
                K::Shift { delimiter: a, continuation: wanted, .. },
                K::Shift { delimiter: b, continuation: given, .. },
            ) => counterpart(&self.delimiters, *a) == *b && self.bind(wanted.local, given.local),
            (K::Attributed { attributes: a, .. }, K::Attributed { attributes: b, .. }) => a == b,
            (K::Cast(_) | K::Apply { .. } | K::Tuple(_) | K::Array(_) | K::If { .. } | K::Return(_), _) => {
                discriminant(wanted) == discriminant(given)
            }
            _ => false,
        }
    }

    fn statement(&mut self, wanted: &Statement, given: &Statement) -> bool {
        match (wanted, given) {
            (Statement::Let(wanted, _), Statement::Let(given, _)) => self.pattern(wanted, given),
            (Statement::Expr(_), Statement::Expr(_)) => true,
            _ => false,
        }
    }

    fn arm(&mut self, wanted: &Arm, given: &Arm) -> bool {
        wanted.guard.is_some() == given.guard.is_some() && self.pattern(&wanted.pattern, &given.pattern)
    }

    fn pattern(&mut self, wanted: &Pattern, given: &Pattern) -> bool {
        use PatternKind as K;
        self.ty(&wanted.ty, &given.ty)
            && match (&wanted.kind, &given.kind) {
                (K::Wildcard | K::Const(_), _) => wanted.kind == given.kind,
                (K::Bind(a), K::Bind(b)) => self.bind(*a, *b),
                (K::As(a, wanted), K::As(b, given)) => self.bind(*a, *b) && self.pattern(wanted, given),
                (K::Fields(a), K::Fields(b)) => pairwise(a, b, |a, b| a.0 == b.0 && self.pattern(&a.1, &b.1)),
                (K::Variant { name: a, args: wanted }, K::Variant { name: b, args: given }) => {
                    a == b && pairwise(wanted, given, |wanted, given| self.pattern(wanted, given))
                }
                _ => false,
            }
    }

    /// Binders always fit each other.
    fn bind(&mut self, wanted: LocalId, given: LocalId) -> bool {
        self.locals.push((wanted, given));
        true
    }

    fn ty(&mut self, wanted: &Type, given: &Type) -> bool {
        if self.types.is_empty() {
            return wanted == given;
        }
        if let Some(slot) = placeholder(wanted).and_then(|index| self.types.get_mut(index)) {
            return *given != Type::Never && slot.get_or_insert_with(|| given.clone()) == given;
        }
        match (wanted, given) {
            (Type::Array(a), Type::Array(b)) | (Type::Ref(a), Type::Ref(b)) | (Type::Ptr(a), Type::Ptr(b)) => {
                self.ty(a, b)
            }
            (Type::Tuple(a), Type::Tuple(b)) => self.all_types(a, b),
            (Type::Record(a), Type::Record(b)) => pairwise(a, b, |a, b| a.name == b.name && self.ty(&a.ty, &b.ty)),
            (Type::Function(a), Type::Function(b)) => {
                self.all_types(&a.params, &b.params) && self.ty(&a.result, &b.result)
            }
            (Type::Continuation(a), Type::Continuation(b)) => {
                a.kind == b.kind && self.ty(&a.param, &b.param) && self.ty(&a.answer, &b.answer)
            }
            (Type::Named(a), Type::Named(b)) => a.path == b.path && self.all_types(&a.args, &b.args),
            _ => wanted == given,
        }
    }

    fn all_types(&mut self, wanted: &[Type], given: &[Type]) -> bool {
        pairwise(wanted, given, |wanted, given| self.ty(wanted, given))
    }
}

fn placeholder(ty: &Type) -> Option<usize> {
    let Type::Named(named) = ty else { return None };
    named.path.as_str().strip_prefix('$')?.parse().ok()
}
