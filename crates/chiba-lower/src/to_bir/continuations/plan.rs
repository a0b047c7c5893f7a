//! Decides how each delimiter and each continuation is lowered, from how the continuations are used.

use chiba_ir::cir::{Const, DelimiterId, Expr, ExprKind, LocalId, Statement};
use chiba_ir::{ContinuationKind, Type};
use rustc_hash::FxHashMap;

use crate::to_bir::escape::{as_local, bare};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    /// Each of its continuations is a [`Resumption::Jump`].
    InLine,
    /// A call that waits for an answer does so on the stack.
    Stack,
    /// It waits in an object, since a shift to an outer delimiter may capture it.
    Frames,
}

#[derive(Clone, Copy)]
pub enum Resumption {
    /// It is called only in tail position, if at all.
    Jump(Guard),
    /// It is only called.
    Call(Guard),
    Object(ContinuationKind),
}

/// What remembers that a one-shot continuation has been called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guard {
    /// No second call is possible, or it is allowed.
    None,
    Variable,
    /// Its calls may lie in different continuations.
    Cell,
}

#[derive(Default)]
pub struct Plan {
    /// Only those that a shift names.
    delimiters: FxHashMap<DelimiterId, Delimiter>,
    continuations: FxHashMap<LocalId, Continuation>,
}

#[derive(Clone, Copy, Default)]
pub struct Delimiter {
    pub is_multi_shot: bool,
    pub is_crossed: bool,
    pub has_objects: bool,
    /// A multi-shot continuation of an outer delimiter may hold a part of it.
    is_replayed: bool,
    has_landings: bool,
}

#[derive(Clone, Copy)]
struct Continuation {
    delimiter: DelimiterId,
    /// How many loops are around its shift.
    loops: u32,
    calls: u32,
    is_called_in_loop: bool,
    is_awaited: bool,
    is_called_under_other: bool,
    escapes: bool,
    holds_shift: bool,
}

impl Plan {
    pub fn of(body: &Expr) -> Self {
        let mut survey = Survey::default();
        body.walk(&mut |expr| {
            if let ExprKind::Shift { delimiter, .. } = expr.kind {
                survey.plan.delimiters.entry(delimiter).or_default();
            }
        });
        if survey.plan.delimiters.is_empty() {
            return survey.plan;
        }
        survey.expr(body, Position::Inner);
        let Self { delimiters, continuations } = &mut survey.plan;
        for continuation in continuations.values_mut() {
            let delimiter = delimiters.entry(continuation.delimiter).or_default();
            // Only its own delimiter pops a frame.
            continuation.escapes |= delimiter.is_crossed && continuation.is_called_under_other;
            delimiter.has_objects |= continuation.escapes;
            delimiter.has_landings |= continuation.escapes || continuation.is_awaited;
        }
        survey.plan
    }

    pub fn is_in_line(&self) -> bool {
        !self.delimiters.values().any(|delimiter| delimiter.has_landings)
    }

    pub fn delimiter(&self, id: DelimiterId) -> Delimiter {
        self.delimiters.get(&id).copied().unwrap_or_default()
    }

    pub fn strategy(&self, id: DelimiterId) -> Strategy {
        match self.delimiter(id) {
            Delimiter { has_landings: false, .. } => Strategy::InLine,
            Delimiter { is_crossed: false, .. } => Strategy::Stack,
            Delimiter { .. } => Strategy::Frames,
        }
    }

    pub fn resumption(&self, local: LocalId) -> Resumption {
        let it = self.continuations[&local];
        let delimiter = self.delimiter(it.delimiter);
        let repeats = it.calls > 1 || it.is_called_in_loop;
        let guard = match () {
            () if delimiter.is_multi_shot || it.calls == 0 => Guard::None,
            () if delimiter.is_replayed || repeats && it.holds_shift => Guard::Cell,
            () if repeats && it.is_awaited => Guard::Variable,
            () => Guard::None,
        };
        match (it.escapes, it.is_awaited) {
            (true, _) if delimiter.is_multi_shot => Resumption::Object(ContinuationKind::MultiShot),
            (true, _) => Resumption::Object(ContinuationKind::OneShot),
            (false, true) => Resumption::Call(guard),
            (false, false) => Resumption::Jump(guard),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    /// Its value is this delimiter's answer.
    Answer(DelimiterId),
    Inner,
}

#[derive(Default)]
struct Survey {
    plan: Plan,
    open: Vec<DelimiterId>,
    loops: u32,
}

impl Survey {
    fn expr(&mut self, expr: &Expr, position: Position) {
        match &expr.kind {
            ExprKind::Local(local) => self.escape(*local),
            ExprKind::Closure { body, .. } => {
                body.walk(&mut |inner| as_local(inner).into_iter().for_each(|local| self.escape(local)));
            }
            ExprKind::Apply { callee, args } if let Some(local) = as_local(callee) => {
                self.call(local, position);
                args.iter().for_each(|arg| self.expr(arg, Position::Inner));
            }
            ExprKind::Reset { id, kind, body } if let Some(delimiter) = self.plan.delimiters.get_mut(id) => {
                delimiter.is_multi_shot = *kind == ContinuationKind::MultiShot;
                self.open.push(*id);
                self.expr(body, Position::Inner);
                self.open.pop();
            }
            ExprKind::Shift { delimiter, continuation, body } => self.shift(*delimiter, continuation.local, body),
            ExprKind::Reset { body: value, .. } | ExprKind::Attributed { value, .. } => self.expr(value, position),
            ExprKind::Block { statements, value } => {
                let tail = match (statements.last(), &bare(value).kind) {
                    (Some(Statement::Expr(last)), ExprKind::Const(Const::Unit)) if last.ty == Type::Unit => last,
                    _ => value,
                };
                self.children(expr, position, |child| std::ptr::eq(child, tail));
            }
            ExprKind::If { condition, .. } => self.children(expr, position, |child| !std::ptr::eq(child, &**condition)),
            ExprKind::Match { value, arms } => {
                self.expr(value, Position::Inner);
                for arm in arms {
                    arm.guard.iter().for_each(|guard| self.expr(guard, Position::Inner));
                    self.expr(&arm.body, position);
                }
            }
            ExprKind::Loop { body, .. } => {
                self.loops += 1;
                self.expr(body, Position::Inner);
                self.loops -= 1;
            }
            _ => self.children(expr, position, |_| false),
        }
    }

    fn children(&mut self, expr: &Expr, position: Position, is_tail: impl Fn(&Expr) -> bool) {
        expr.for_each_child(|child| self.expr(child, if is_tail(child) { position } else { Position::Inner }));
    }

    fn escape(&mut self, local: LocalId) {
        if let Some(continuation) = self.plan.continuations.get_mut(&local) {
            continuation.escapes = true;
        }
    }

    fn call(&mut self, local: LocalId, position: Position) {
        let Some(it) = self.plan.continuations.get_mut(&local) else { return };
        it.calls += 1;
        it.is_called_in_loop |= self.loops > it.loops;
        it.is_awaited |= position != Position::Answer(it.delimiter);
        it.is_called_under_other |= self.open.last() != Some(&it.delimiter);
    }

    fn shift(&mut self, delimiter: DelimiterId, local: LocalId, body: &Expr) {
        let kept = self.open.iter().rposition(|&open| open == delimiter).map_or(0, |at| at + 1);
        let (crossed, is_multi_shot) = (self.open.split_off(kept), self.plan.delimiter(delimiter).is_multi_shot);
        for &id in &crossed {
            let inner = self.plan.delimiters.entry(id).or_default();
            inner.is_crossed = true;
            inner.is_replayed |= is_multi_shot;
        }
        let continuation = Continuation {
            delimiter,
            loops: self.loops,
            calls: 0,
            is_called_in_loop: false,
            is_awaited: false,
            is_called_under_other: false,
            escapes: false,
            holds_shift: false,
        };
        self.plan.continuations.insert(local, continuation);
        let known = self.plan.continuations.len();
        self.expr(body, Position::Answer(delimiter));
        let holds_shift = self.plan.continuations.len() > known;
        self.plan.continuations.entry(local).and_modify(|it| it.holds_shift = holds_shift);
        self.open.extend(crossed);
    }
}
