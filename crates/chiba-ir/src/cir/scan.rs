//! Gathering the facts that follow from one function's own body.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::{
    BinaryOp, ClosureFacts, Const, DelimiterId, Expr, ExprKind, Function, FunctionFacts, Intrinsic, LocalFacts,
    LocalId, Origin, Pattern, PatternKind, Purity, Sendable, Statement,
};
use crate::{Path, Symbol, Type};

/// The facts about `function` as if its callees were pure, did not trap, and did not call it.
pub(super) fn own_facts(function: &Function) -> FunctionFacts {
    let mut scan = Scan::default();
    function.params.iter().for_each(|param| scan.bind(param.local, &param.ty));
    scan.expr(&function.body, Use::PassesOn);
    let is_private = |cell: &LocalId| scan.cells.contains(cell) && !scan.locals[cell].0.escapes;
    let is_effectful = scan.has_effect || !scan.cells.iter().chain(&scan.accessed_cells).all(is_private);
    let closure = |(origin, captures): (_, BTreeSet<_>)| {
        let send = Sendable::all(captures.iter().map(|local| scan.locals[local].0.send));
        ClosureFacts { origin, captures: Vec::from_iter(captures), send }
    };
    let closures = scan.closures.into_iter().map(closure).collect();
    FunctionFacts {
        symbol: function.symbol.clone(),
        purity: if is_effectful { Purity::Effectful } else { Purity::Pure },
        may_trap: scan.may_trap,
        is_recursive: false,
        callees: scan.callees.into_iter().cloned().collect(),
        statics: scan.statics.into_iter().cloned().collect(),
        locals: scan.locals.into_values().map(|(facts, _)| facts).collect(),
        closures,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Looks,
    PassesOn,
}

#[derive(Default)]
struct Scan<'a> {
    has_effect: bool,
    may_trap: bool,
    callees: BTreeSet<&'a Symbol>,
    statics: BTreeSet<&'a Path>,
    /// Each local, with the number of closures around its binding.
    locals: BTreeMap<LocalId, (LocalFacts, usize)>,
    /// The locals that a `let` binds to a new `Ref`.
    cells: FxHashSet<LocalId>,
    accessed_cells: FxHashSet<LocalId>,
    closures: Vec<(Origin, BTreeSet<LocalId>)>,
    /// Indexes into `closures`, the outermost first.
    open_closures: Vec<usize>,
    /// Those of the delimiters that are still open.
    continuations: Vec<(DelimiterId, LocalId)>,
}

impl<'a> Scan<'a> {
    fn bind(&mut self, local: LocalId, ty: &Type) {
        let facts = LocalFacts { local, uses: 0, escapes: false, send: Sendable::of(ty) };
        self.locals.insert(local, (facts, self.open_closures.len()));
    }

    fn use_local(&mut self, local: LocalId, how: Use) {
        let Some((facts, depth)) = self.locals.get_mut(&local) else { return };
        let capturing = self.open_closures.get(*depth..).unwrap_or_default();
        facts.uses = facts.uses.saturating_add(1);
        facts.escapes |= how == Use::PassesOn || !capturing.is_empty();
        for &closure in capturing.iter().rev() {
            if !self.closures[closure].1.insert(local) {
                break;
            }
        }
    }

    fn pattern(&mut self, pattern: &Pattern) {
        match &pattern.kind {
            PatternKind::Wildcard | PatternKind::Const(_) => {}
            PatternKind::Bind(local) => self.bind(*local, &pattern.ty),
            PatternKind::As(local, inner) => {
                self.bind(*local, &pattern.ty);
                self.pattern(inner);
            }
            PatternKind::Fields(fields) => fields.iter().for_each(|(_, field)| self.pattern(field)),
            PatternKind::Variant { args, .. } => args.iter().for_each(|arg| self.pattern(arg)),
        }
    }

    fn expr(&mut self, expr: &'a Expr, how: Use) {
        self.may_trap |= may_trap(expr);
        match &expr.kind {
            ExprKind::Local(local) => self.use_local(*local, how),
            ExprKind::Static(path) => _ = self.statics.insert(path),
            ExprKind::Call { callee, .. } => _ = self.callees.insert(callee),
            ExprKind::Apply { .. } | ExprKind::Foreign { .. } => self.has_effect = true,
            ExprKind::Intrinsic { op, args } => self.intrinsic(*op, args),
            ExprKind::Match { arms, .. } => arms.iter().for_each(|arm| self.pattern(&arm.pattern)),
            ExprKind::Block { statements, value } => {
                statements.iter().for_each(|statement| self.statement(statement));
                return self.expr(value, Use::PassesOn);
            }
            ExprKind::Closure { params, body } => {
                self.open_closures.push(self.closures.len());
                self.closures.push((expr.origin, BTreeSet::new()));
                params.iter().for_each(|param| self.bind(param.local, &param.ty));
                self.expr(body, Use::PassesOn);
                self.open_closures.pop();
                return;
            }
            ExprKind::Reset { id, body, .. } => return self.reset(*id, body),
            ExprKind::Shift { delimiter, continuation, .. } => {
                self.bind(continuation.local, &continuation.ty);
                self.continuations.push((*delimiter, continuation.local));
            }
            _ => {}
        }
        let (mut next, rest) = uses_of_children(&expr.kind);
        expr.for_each_child(|child| self.expr(child, std::mem::replace(&mut next, rest)));
    }

    fn reset(&mut self, id: DelimiterId, body: &'a Expr) {
        let outer = self.continuations.len();
        self.expr(body, Use::PassesOn);
        let own: Vec<_> = self.continuations.extract_if(outer.., |(delimiter, _)| *delimiter == id).collect();
        if own.iter().any(|(_, continuation)| self.locals[continuation].0.escapes) {
            body.walk(&mut |expr| {
                if let ExprKind::Local(local) = &expr.kind
                    && let Some((facts, _)) = self.locals.get_mut(local)
                {
                    facts.escapes = true;
                }
            });
        }
    }

    fn statement(&mut self, statement: &'a Statement) {
        let (Statement::Let(_, value) | Statement::Expr(value)) = statement;
        match (statement, &value.kind) {
            (
                Statement::Let(Pattern { kind: PatternKind::Bind(cell), .. }, _),
                ExprKind::Intrinsic { op: Intrinsic::RefNew, args },
            ) => {
                self.cells.insert(*cell);
                args.iter().for_each(|arg| self.expr(arg, Use::PassesOn));
            }
            _ => self.expr(value, Use::PassesOn),
        }
        if let Statement::Let(pattern, _) = statement {
            self.may_trap |= !always_fits(pattern);
            self.pattern(pattern);
        }
    }

    fn intrinsic(&mut self, op: Intrinsic, args: &[Expr]) {
        use Intrinsic::*;
        match (op, args.first().map(|arg| &arg.kind)) {
            (RefGet | RefSet, Some(ExprKind::Local(cell))) => _ = self.accessed_cells.insert(*cell),
            (ArrayLen | ArrayGet | Reinterpret | PtrOffset | Here, _) => {}
            _ => self.has_effect = true,
        }
    }
}

/// How a node uses its first child, and its others.
fn uses_of_children(kind: &ExprKind) -> (Use, Use) {
    use Intrinsic::{ArrayGet, ArrayLen, RefGet, RefSet};
    match kind {
        ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Cast(_) | ExprKind::Field { .. } => {
            (Use::Looks, Use::Looks)
        }
        ExprKind::If { .. }
        | ExprKind::Apply { .. }
        | ExprKind::Intrinsic { op: RefGet | RefSet | ArrayLen | ArrayGet, .. } => (Use::Looks, Use::PassesOn),
        _ => (Use::PassesOn, Use::PassesOn),
    }
}

fn may_trap(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) => {
            let is_safe = matches!(divisor.kind, ExprKind::Const(Const::Int(value)) if value != 0);
            matches!(divisor.ty, Type::Int(_)) && !is_safe
        }
        ExprKind::Cast(_) => expr.ty == Type::Rune,
        ExprKind::Match { arms, .. } => !arms.iter().any(|arm| arm.guard.is_none() && always_fits(&arm.pattern)),
        ExprKind::Intrinsic { op, .. } => matches!(op, Intrinsic::ArrayGet | Intrinsic::ArrayNew),
        ExprKind::Apply { .. } | ExprKind::Foreign { .. } => true,
        _ => false,
    }
}

fn always_fits(pattern: &Pattern) -> bool {
    match &pattern.kind {
        PatternKind::Wildcard | PatternKind::Bind(_) | PatternKind::Const(Const::Unit) => true,
        PatternKind::As(_, inner) => always_fits(inner),
        PatternKind::Fields(fields) => fields.iter().all(|(_, field)| always_fits(field)),
        PatternKind::Const(_) | PatternKind::Variant { .. } => false,
    }
}
