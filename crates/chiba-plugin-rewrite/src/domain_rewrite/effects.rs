//! What can be observed of an expression, and when a side of a rule evaluates its holes.

use chiba_ir::cir::{BinaryOp, Const, Expr, ExprKind, Pattern, PatternKind, Statement};
use chiba_ir::{Symbol, Type};

use super::matcher::children;
use super::typed::Typed;

/// A deeper expression counts as having an effect, so that a long chain of matches takes linear time.
const DEPTH_LIMIT: u32 = 32;

/// Something that happens while a side is evaluated.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Event<'a> {
    Hole(usize, Timing),
    Call(&'a Symbol),
    /// Any other effect, trap or jump.
    Effect,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Timing {
    Once,
    /// Under a branch, a loop, a closure or a delimiter.
    Uncertain,
}

/// The events of one side of `rule`, in their order.
pub(super) fn events<'a>(rule: &Typed, side: &'a Expr) -> Vec<Event<'a>> {
    let mut events = Vec::new();
    collect(rule, side, Timing::Once, &mut events);
    events
}

fn collect<'a>(rule: &Typed, expr: &'a Expr, timing: Timing, events: &mut Vec<Event<'a>>) {
    if let Some(hole) = rule.hole(expr) {
        return events.push(Event::Hole(hole, timing));
    }
    let certain_children = match expr.kind {
        ExprKind::Closure { .. } | ExprKind::Loop { .. } | ExprKind::Reset { .. } | ExprKind::Shift { .. } => 0,
        ExprKind::If { .. } | ExprKind::Match { .. } => 1,
        _ => usize::MAX,
    };
    for (index, child) in children(expr).into_iter().enumerate() {
        collect(rule, child, if index < certain_children { timing } else { Timing::Uncertain }, events);
        // A `let` traps before the next statement, not at the end of its block.
        if let ExprKind::Block { statements, .. } = &expr.kind
            && statements.get(index).is_some_and(may_trap)
        {
            events.push(Event::Effect);
        }
    }
    events.extend(own_event(expr));
}

/// What a node does besides evaluating its children.
fn own_event(expr: &Expr) -> Option<Event<'_>> {
    use ExprKind as K;
    let is_silent = match &expr.kind {
        K::Call { callee, .. } => return Some(Event::Call(callee)),
        K::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) => {
            matches!(expr.ty, Type::Float(_)) || matches!(divisor.kind, K::Const(Const::Int(int)) if int != 0)
        }
        K::Cast(_) => expr.ty != Type::Rune,
        K::Block { statements, .. } => !statements.iter().any(may_trap),
        K::Const(_) | K::Local(_) | K::Static(_) | K::Unary(..) | K::Binary(..) | K::Closure { .. } => true,
        K::Tuple(_) | K::Array(_) | K::Record(_) | K::Variant { .. } | K::Field { .. } | K::Update { .. } => true,
        K::If { .. } | K::Attributed { .. } => true,
        _ => false,
    };
    (!is_silent).then_some(Event::Effect)
}

fn may_trap(statement: &Statement) -> bool {
    fn always_fits(pattern: &Pattern) -> bool {
        match &pattern.kind {
            PatternKind::Wildcard | PatternKind::Bind(_) => true,
            PatternKind::Fields(fields) => fields.iter().all(|(_, part)| always_fits(part)),
            _ => false,
        }
    }
    matches!(statement, Statement::Let(pattern, _) if !always_fits(pattern))
}

/// Whether it has no effect, cannot trap, and calls nothing. It may then run at any time, or never.
pub(super) fn is_inert(expr: &Expr) -> bool {
    is_silent(expr, &mut |_| false)
}

/// Like [`is_inert`], but it may call the functions that `allows`.
pub(super) fn is_silent(expr: &Expr, allows: &mut dyn FnMut(&Symbol) -> bool) -> bool {
    is_silent_within(expr, DEPTH_LIMIT, allows)
}

fn is_silent_within(expr: &Expr, depth: u32, allows: &mut dyn FnMut(&Symbol) -> bool) -> bool {
    let mut is_silent = match own_event(expr) {
        None if matches!(expr.kind, ExprKind::Closure { .. }) => return true,
        None => depth > 0,
        Some(Event::Call(callee)) => depth > 0 && allows(callee),
        Some(_) => false,
    };
    expr.for_each_child(|child| is_silent = is_silent && is_silent_within(child, depth - 1, allows));
    is_silent
}
