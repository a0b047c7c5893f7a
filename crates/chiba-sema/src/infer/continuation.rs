//! `reset`, `resetn` and `shift`.

use chiba_ir::ContinuationKind;
use chiba_syntax::surface::{Expr, ExprId, PatId, ResetKind};

use super::Checker;
use crate::names::Res;
use crate::ty::{Head, Ty};

pub(crate) fn continuation_kind(kind: ResetKind) -> ContinuationKind {
    match kind {
        ResetKind::OneShot => ContinuationKind::OneShot,
        ResetKind::MultiShot => ContinuationKind::MultiShot,
    }
}

impl Checker<'_, '_> {
    pub(super) fn reset(&mut self, id: ExprId, body: ExprId, expected: Option<&Ty>) -> Ty {
        if !self.resolution.resets_with_shifts.contains(&id) {
            return self.pass_through(body, expected);
        }
        let answer = self.continuation_part(expected);
        // One of its answers may be a view, as with `return`.
        self.table.allow_view(&answer);
        // Its shifts find the answer type here.
        self.set_type(id, answer.clone());
        self.apart(|this| this.check(body, &answer));
        answer
    }

    pub(super) fn shift(&mut self, id: ExprId, continuation: PatId, body: ExprId, expected: Option<&Ty>) -> Ty {
        let Res::Delimiter(reset) = self.resolution.of(id) else { return self.abandon([]) };
        let Expr::Reset { kind, .. } = self.body[reset] else { return self.abandon([]) };
        let (param, answer) = (self.continuation_part(expected), self.infer(reset, None));
        let ty = Ty::app(Head::Continuation(continuation_kind(kind)), vec![param.clone(), answer.clone()]);
        self.bind_irrefutable(continuation, &ty);
        self.apart(|this| this.check(body, &answer));
        param
    }

    /// An expected view decides nothing, since the continuation may be needed with what the view is of.
    fn continuation_part(&mut self, expected: Option<&Ty>) -> Ty {
        if let Some(expected) = expected.filter(|ty| !ty.is_view()) {
            return expected.clone();
        }
        let part = self.fresh();
        if expected.is_some() {
            self.table.allow_view(&part);
        }
        part
    }
}
