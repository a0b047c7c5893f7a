//! Blocks, branches and loops.

use chiba_ir::Type;
use chiba_ir::cir::{Arm, Expr, ExprKind, LoopId, Origin, Pattern, PatternKind, Statement};
use chiba_syntax::surface::{self, ExprId, PatId};

use super::{Builder, node};
use crate::infer::Meaning;
use crate::names::Res;

impl Builder<'_, '_> {
    pub(super) fn block(
        &mut self,
        written: &[surface::Statement],
        tail: Option<ExprId>,
        ty: &Type,
        origin: Origin,
    ) -> Expr {
        let mut statements: Vec<Statement> = written.iter().filter_map(|statement| self.statement(statement)).collect();
        let mut value = tail.map_or_else(|| node::unit(origin), |tail| self.expr(tail));
        if *ty == Type::Never && value.ty != Type::Never {
            value = match statements.pop() {
                Some(Statement::Expr(last)) if tail.is_none() && last.ty == Type::Never => last,
                last => {
                    statements.extend(last);
                    statements.extend(tail.map(|_| Statement::Expr(value)));
                    // What leaves the block is nested in some statement, and this end is never reached.
                    let endless = ExprKind::Loop { id: self.fresh_loop(), body: Box::new(node::unit(origin)) };
                    Expr::new(endless, Type::Never, origin)
                }
            };
        }
        node::block(statements, value)
    }

    fn statement(&mut self, statement: &surface::Statement) -> Option<Statement> {
        Some(match statement {
            surface::Statement::Use(_) => return None,
            surface::Statement::Expr(expr) => Statement::Expr(self.expr(*expr)),
            surface::Statement::Let { pattern, value, .. } => {
                let value = self.expr(*value);
                Statement::Let(self.pattern(*pattern), value)
            }
        })
    }

    pub(super) fn branches(&mut self, id: ExprId, then: ExprId, otherwise: Option<ExprId>) -> [Expr; 2] {
        let both =
            [self.expr(then), otherwise.map_or_else(|| node::unit(Origin(id.0)), |otherwise| self.expr(otherwise))];
        if self.inference.meanings.get(&id) == Some(&Meaning::DropsValues) { both.map(node::discard) } else { both }
    }

    pub(super) fn if_let(
        &mut self,
        id: ExprId,
        pattern: PatId,
        value: ExprId,
        then: ExprId,
        otherwise: ExprId,
    ) -> ExprKind {
        let value = Box::new(self.expr(value));
        let pattern = self.pattern(pattern);
        let other = Pattern::new(PatternKind::Wildcard, pattern.ty.clone());
        let [then, otherwise] = self.branches(id, then, Some(otherwise));
        ExprKind::Match { value, arms: vec![Arm::new(pattern, None, then), Arm::new(other, None, otherwise)] }
    }

    pub(super) fn match_expr(&mut self, value: ExprId, arms: &[surface::Arm]) -> ExprKind {
        let value = Box::new(self.expr(value));
        let arm = |arm: &surface::Arm| {
            Arm::new(self.pattern(arm.pattern), arm.guard.map(|guard| self.expr(guard)), self.expr(arm.body))
        };
        ExprKind::Match { value, arms: arms.iter().map(arm).collect() }
    }

    fn fresh_loop(&mut self) -> LoopId {
        self.loop_count += 1;
        LoopId(self.loop_count - 1)
    }

    pub(super) fn for_expr(&mut self, source: ExprId, condition: Option<ExprId>, body: ExprId) -> ExprKind {
        let id = self.fresh_loop();
        self.loops.insert(source, id);
        let condition = condition.map(|condition| self.expr(condition));
        let mut body = node::discard(self.expr(body));
        if let Some(condition) = condition {
            let leave = Expr::new(ExprKind::Break(id), Type::Never, Origin(source.0));
            body = node::branch(condition, body, leave, Type::Unit);
        }
        ExprKind::Loop { id, body: Box::new(body) }
    }

    pub(super) fn target_loop(&self, jump: ExprId) -> LoopId {
        let Res::Loop(target) = self.resolution.of(jump) else { unreachable!("a jump of a sound body has a loop") };
        self.loops[&target]
    }
}
