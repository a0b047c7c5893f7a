//! Blocks, branches and loops.

use chiba_syntax::surface::{Arm, Expr, ExprId, Statement};

use super::{Checker, Flow, Meaning};
use crate::ty::Ty;

impl Checker<'_, '_> {
    pub(super) fn block(&mut self, statements: &[Statement], tail: Option<ExprId>, expected: Option<&Ty>) -> Ty {
        let (ty, flow) = self.apart(|this| {
            statements.iter().for_each(|statement| this.statement(statement));
            // A syntax error may have made a statement of the block's value.
            let is_damaged = |statement: &Statement| {
                matches!(*statement, Statement::Expr(value) | Statement::Let { value, .. }
                    if matches!(this.body[value], Expr::Damaged(_) | Expr::Missing))
            };
            match tail {
                Some(tail) => this.pass_through(tail, expected),
                None if statements.iter().any(is_damaged) => Ty::Error,
                None => Ty::UNIT,
            }
        });
        self.flow = self.flow.max(flow);
        if flow == Flow::Diverges { Ty::NEVER } else { ty }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Use(_) => {}
            Statement::Expr(expr) => _ = self.infer(*expr, None),
            Statement::Let { pattern, ty, value } => {
                let ty = match ty {
                    None => self.infer(*value, None),
                    Some(written) => {
                        let ty = self.annotation(written.site);
                        self.check_because(*value, &ty, |_| Some(written.site.into()));
                        ty
                    }
                };
                self.bind_irrefutable(*pattern, &ty);
            }
        }
    }

    /// Checks code that may not run, or whose flow is wanted on its own.
    pub(super) fn apart<R>(&mut self, check: impl FnOnce(&mut Self) -> R) -> (R, Flow) {
        let outer = std::mem::replace(&mut self.flow, Flow::Continues);
        let result = check(self);
        (result, std::mem::replace(&mut self.flow, outer))
    }

    fn branch(&mut self, body: ExprId, expected: Option<&Ty>) {
        self.apart(|this| this.pass_through(body, expected));
    }

    fn common_type(&mut self, branches: &[ExprId], expected: Option<&Ty>) -> Ty {
        match expected {
            Some(expected) if branches.iter().any(|&branch| self.infer_shallow(branch) != Ty::NEVER) => {
                expected.clone()
            }
            Some(_) => Ty::NEVER,
            None => self.join(branches).unwrap_or(Ty::NEVER),
        }
    }

    /// Checks `if … else if …` as one, since its values are all joined or, with no final `else`, all dropped.
    pub(super) fn if_chain(&mut self, first: ExprId, expected: Option<&Ty>) -> Ty {
        let (mut links, mut rest) = (Vec::new(), Some(first));
        while let Some(link) = rest {
            rest = match self.body[link] {
                Expr::If { otherwise, .. } => otherwise,
                Expr::IfLet { otherwise, .. } => Some(otherwise),
                _ => break,
            };
            links.push(link);
        }
        let expected = expected.filter(|_| rest.is_some());
        let mut branches = Vec::new();
        for &link in &links {
            let (then, flow) = self.apart(|this| this.test(link));
            if link == first {
                self.flow = self.flow.max(flow);
            }
            self.branch(then, expected);
            branches.push(then);
        }
        let ty = match rest {
            Some(last) => {
                self.branch(last, expected);
                branches.push(last);
                self.common_type(&branches, expected)
            }
            None => {
                self.out.meanings.extend(links.iter().map(|&link| (link, Meaning::DropsValues)));
                Ty::UNIT
            }
        };
        links.into_iter().for_each(|link| self.set_type(link, ty.clone()));
        ty
    }

    /// Checks the head of an `if`, and gives the branch that it guards.
    fn test(&mut self, link: ExprId) -> ExprId {
        match self.body[link] {
            Expr::If { condition, then, .. } => {
                self.check(condition, &Ty::BOOL);
                then
            }
            Expr::IfLet { pattern, value, then, .. } => {
                let ty = self.scrutinee(value);
                self.pattern(pattern, &ty);
                then
            }
            _ => link,
        }
    }

    /// The type against which patterns are checked. A value that never arrives fits any.
    fn scrutinee(&mut self, value: ExprId) -> Ty {
        let ty = self.infer(value, None);
        if self.is_never(&ty) { self.fresh() } else { ty }
    }

    pub(super) fn match_expr(&mut self, id: ExprId, value: ExprId, arms: &[Arm], expected: Option<&Ty>) -> Ty {
        let ty = self.scrutinee(value);
        for arm in arms {
            self.pattern(arm.pattern, &ty);
            if let Some(guard) = arm.guard {
                self.apart(|this| this.check(guard, &Ty::BOOL));
            }
            self.branch(arm.body, expected);
        }
        if !self.out.problems.is_muted() {
            self.out.matches.push(id);
        }
        let bodies: Vec<ExprId> = arms.iter().map(|arm| arm.body).collect();
        self.common_type(&bodies, expected)
    }

    pub(super) fn for_expr(&mut self, id: ExprId, condition: Option<ExprId>, body: ExprId) -> Ty {
        if let Some(condition) = condition {
            self.check(condition, &Ty::BOOL);
        }
        self.branch(body, None);
        if condition.is_some() || self.resolution.loops_with_breaks.contains(&id) { Ty::UNIT } else { Ty::NEVER }
    }
}
