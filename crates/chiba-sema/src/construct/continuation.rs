//! `reset`, `resetn` and `shift`.

use chiba_ir::cir::{DelimiterId, ExprKind, Param, PatternKind};
use chiba_syntax::surface::{ExprId, PatId, ResetKind};

use super::Builder;
use crate::infer::continuation_kind;
use crate::names::Res;

impl Builder<'_, '_> {
    pub(super) fn reset(&mut self, source: ExprId, kind: ResetKind, body: ExprId) -> ExprKind {
        let id = DelimiterId(self.delimiters.len() as u32);
        self.delimiters.insert(source, id);
        ExprKind::Reset { id, kind: continuation_kind(kind), body: Box::new(self.expr(body)) }
    }

    pub(super) fn shift(&mut self, source: ExprId, continuation: PatId, body: ExprId) -> ExprKind {
        let Res::Delimiter(reset) = self.resolution.of(source) else { unreachable!("a sound `shift` has a `reset`") };
        let pattern = self.pattern(continuation);
        let local = if let PatternKind::Bind(local) = pattern.kind { local } else { self.locals.fresh() };
        let continuation = Box::new(Param::new(local, pattern.ty));
        ExprKind::Shift { delimiter: self.delimiters[&reset], continuation, body: Box::new(self.expr(body)) }
    }
}
