//! Lowers blocks, conditions, loops and tail calls.
//!
//! An expression is told where its value goes, so nested branches share one join, and those in a condition or in
//! tail position need none.

use chiba_ir::Type;
use chiba_ir::bir::{Terminator, Value};
use chiba_ir::cir::{Const, Expr, ExprKind, Intrinsic, LoopId, Pattern, PatternKind, Statement, UnaryOp};

use super::emitter::{Diverged, Flow, Label};
use super::escape::{as_local, as_new_ref, bare};
use super::function::{Binding, Lowering};
use super::variables::Variable;

/// Where control goes once an expression has its value.
#[derive(Clone, Copy)]
pub enum Destination {
    Return,
    /// To the label, with the value.
    Keep(Label),
    /// To the label, without it.
    Discard(Label),
    Test {
        yes: Label,
        no: Label,
    },
}

#[derive(Clone, Copy)]
pub struct LoopLabels {
    again: Label,
    done: Label,
}

impl<'a> Lowering<'a, '_> {
    pub fn deliver(&mut self, expr: &'a Expr, to: Destination) -> Diverged {
        let (Ok(diverged) | Err(diverged)) = self.try_deliver(bare(expr), to);
        diverged
    }

    /// Delivers an expression to a new label, and goes on from there.
    pub fn joined(&mut self, expr: &'a Expr, to: fn(Label) -> Destination) -> Flow<Option<Value>> {
        let join = self.out.label();
        self.deliver(expr, to(join));
        Ok(self.out.enter(join)?.first().copied())
    }

    pub fn statements(&mut self, statements: &'a [Statement]) -> Flow<()> {
        statements.iter().try_for_each(|statement| match statement {
            Statement::Let(pattern, value) => self.let_statement(pattern, value),
            Statement::Expr(expr) => self.joined(expr, Destination::Discard).map(drop),
            _ => unreachable!("every statement is listed"),
        })
    }

    pub fn repeat(&mut self, id: LoopId, body: &'a Expr) -> Flow<()> {
        let labels = LoopLabels { again: self.out.label(), done: self.out.label() };
        self.loops.insert(id, labels);
        let header = self.out.open_loop(self.assigned_variables(body));
        self.deliver(body, Destination::Discard(labels.again));
        self.out.close_loop(&header, labels.again);
        self.out.enter(labels.done).map(drop)
    }

    /// Where `expr` jumps, if it is a `Break` or a `Continue`.
    pub fn loop_label(&self, expr: &Expr) -> Option<Label> {
        if let ExprKind::Break(id) = &expr.kind {
            Some(self.loops.get(id)?.done)
        } else if let ExprKind::Continue(id) = &expr.kind {
            Some(self.loops.get(id)?.again)
        } else {
            None
        }
    }

    fn try_deliver(&mut self, expr: &'a Expr, to: Destination) -> Flow<Diverged> {
        if let Some(label) = self.shortcut(expr, to) {
            return Ok(self.out.jump(label, &[]));
        }
        Ok(match (&expr.kind, to) {
            (ExprKind::Block { statements, value }, _) => self.block(statements, value, to)?,
            (ExprKind::If { condition, then, otherwise }, _) => self.conditional(condition, [then, otherwise], to),
            (ExprKind::Match { value, arms }, _) => self.match_arms(value, arms, to)?,
            (ExprKind::Reset { id, body, .. }, _) => self.reset(*id, body, &expr.ty, to)?,
            (ExprKind::Unary(UnaryOp::Not, operand), Destination::Test { yes, no }) => {
                self.deliver(operand, Destination::Test { yes: no, no: yes })
            }
            (ExprKind::Call { callee, args }, Destination::Return) if self.is_tail_result(&expr.ty) => {
                let args = self.call_args(args)?;
                self.out.leave(Terminator::TailCall { callee: callee.clone(), args })
            }
            (ExprKind::Apply { callee, args }, Destination::Return)
                if self.is_tail_result(&expr.ty) && self.control.direct(callee).is_none() =>
            {
                let (closure, args) = (self.operand(callee)?, self.call_args(args)?);
                self.out.leave(Terminator::TailCallClosure { closure, args })
            }
            _ => {
                let value = self.value(expr)?;
                self.hand_over(value, to)?
            }
        })
    }

    pub fn hand_over(&mut self, value: Option<Value>, to: Destination) -> Flow<Diverged> {
        Ok(match to {
            Destination::Return => self.out.leave(Terminator::Return(value)),
            Destination::Keep(label) => self.out.jump(label, value.as_slice()),
            Destination::Discard(label) => self.out.jump(label, &[]),
            Destination::Test { yes, no } => {
                let condition = self.require(value)?;
                self.out.branch(condition, yes, no);
                Diverged
            }
        })
    }

    /// A callee that never returns has a signature of its own, which a tail call must share.
    fn is_tail_result(&self, ty: &Type) -> bool {
        matches!(ty, Type::Never) == matches!(self.result, Type::Never)
    }

    /// Where delivering `expr` leads, if that is all that it does.
    fn shortcut(&self, expr: &Expr, to: Destination) -> Option<Label> {
        match (&expr.kind, to) {
            (ExprKind::Const(Const::Bool(true)), Destination::Test { yes: label, .. })
            | (ExprKind::Const(Const::Bool(false)), Destination::Test { no: label, .. })
            | (ExprKind::Const(Const::Unit), Destination::Keep(label))
            | (ExprKind::Const(_), Destination::Discard(label)) => Some(label),
            (ExprKind::Block { statements, value }, _) if statements.is_empty() => self.loop_label(value),
            _ => self.loop_label(expr),
        }
    }

    fn block(&mut self, statements: &'a [Statement], value: &'a Expr, to: Destination) -> Flow<Diverged> {
        // A last statement that gives what the block gives takes the place of its value, and so may be a tail call.
        if let Some((Statement::Expr(last), earlier)) = statements.split_last()
            && matches!(bare(value).kind, ExprKind::Const(Const::Unit))
            && (matches!(last.ty, Type::Unit | Type::Never) || matches!(to, Destination::Discard(_)))
        {
            self.statements(earlier)?;
            return Ok(self.deliver(last, to));
        }
        self.statements(statements)?;
        Ok(self.deliver(value, to))
    }

    fn conditional(&mut self, condition: &'a Expr, branches: [&'a Expr; 2], to: Destination) -> Diverged {
        let shortcuts = branches.map(|branch| self.shortcut(bare(branch), to));
        let labels @ [yes, no] = shortcuts.map(|shortcut| shortcut.unwrap_or_else(|| self.out.label()));
        self.deliver(condition, Destination::Test { yes, no });
        for ((branch, shortcut), label) in branches.into_iter().zip(shortcuts).zip(labels) {
            if shortcut.is_none() && self.out.enter(label).is_ok() {
                self.deliver(branch, to);
            }
        }
        Diverged
    }

    fn let_statement(&mut self, pattern: &'a Pattern, value: &'a Expr) -> Flow<()> {
        let PatternKind::Bind(local) = pattern.kind else {
            return self.destructure(pattern, value);
        };
        let binding = if !self.unallocated.contains(&local) {
            Binding::Value(self.value(value)?)
        } else if let Some(first) = as_new_ref(value) {
            Binding::Variable(self.value(first)?.map(|first| self.out.variables.declare(first)))
        } else {
            Binding::Members(self.members(value)?.into())
        };
        self.locals.insert(local, binding);
        Ok(())
    }

    /// The variables from outside a loop that its body assigns.
    fn assigned_variables(&self, body: &Expr) -> Vec<Variable> {
        let mut assigned = self.control.variables.clone();
        if self.out.variables.is_empty() {
            return assigned;
        }
        body.walk(&mut |expr| {
            if let ExprKind::Intrinsic { op: Intrinsic::RefSet, args } = &expr.kind
                && let Some(local) = args.first().and_then(as_local)
                && let Some(Binding::Variable(variable)) = self.locals.get(&local)
            {
                assigned.extend(variable);
            }
        });
        assigned.sort_unstable();
        assigned.dedup();
        assigned
    }
}
