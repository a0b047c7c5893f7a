//! Finds the `Ref`s, tuples and records that need not be allocated.

use chiba_ir::cir::{Expr, ExprKind, Intrinsic, LocalId, PatternKind, Statement};
use rustc_hash::FxHashSet;

/// The expression under any attributes.
pub fn bare(mut expr: &Expr) -> &Expr {
    while let ExprKind::Attributed { value, .. } = &expr.kind {
        expr = value;
    }
    expr
}

pub fn as_local(expr: &Expr) -> Option<LocalId> {
    if let ExprKind::Local(local) = bare(expr).kind { Some(local) } else { None }
}

/// The first value of the `Ref` that `expr` makes, if it makes one.
pub fn as_new_ref(expr: &Expr) -> Option<&Expr> {
    if let ExprKind::Intrinsic { op: Intrinsic::RefNew, args } = &bare(expr).kind { args.first() } else { None }
}

pub fn is_literal_aggregate(expr: &Expr) -> bool {
    matches!(bare(expr).kind, ExprKind::Tuple(_) | ExprKind::Record(_))
}

/// The locals of `body`, its closures aside, that name a new `Ref` which is only read and assigned, or a literal
/// tuple or record which is only projected.
pub fn unallocated_locals(body: &Expr) -> FxHashSet<LocalId> {
    let mut found = FxHashSet::default();
    visit(body, &mut found);
    found
}

fn visit(expr: &Expr, found: &mut FxHashSet<LocalId>) {
    if let ExprKind::Local(local) = &expr.kind {
        found.remove(local);
    } else if let ExprKind::Closure { body, .. } = &expr.kind {
        body.walk(&mut |inner| {
            if let ExprKind::Local(local) = &inner.kind {
                found.remove(local);
            }
        });
    } else if let Some(others) = operands_after_opened_local(expr) {
        others.iter().for_each(|other| visit(other, found));
    } else {
        if let ExprKind::Block { statements, .. } = &expr.kind {
            found.extend(statements.iter().filter_map(candidate));
        }
        expr.for_each_child(|child| visit(child, found));
    }
}

fn candidate(statement: &Statement) -> Option<LocalId> {
    if let Statement::Let(pattern, value) = statement
        && let PatternKind::Bind(local) = pattern.kind
        && (as_new_ref(value).is_some() || is_literal_aggregate(value))
    {
        Some(local)
    } else {
        None
    }
}

/// If `expr` only looks inside a local, its other operands.
fn operands_after_opened_local(expr: &Expr) -> Option<&[Expr]> {
    if let ExprKind::Field { base, .. } = &expr.kind {
        as_local(base).map(|_| &[][..])
    } else if let ExprKind::Intrinsic { op: Intrinsic::RefGet | Intrinsic::RefSet, args } = &expr.kind {
        let (cell, others) = args.split_first()?;
        as_local(cell).map(|_| others)
    } else {
        None
    }
}
