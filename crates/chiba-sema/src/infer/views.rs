//! Values of a caller's type that meet text or an array, and so may be either the owner or its view.

use chiba_syntax::surface::{Expr, ExprId, Site};

use super::Checker;
use crate::ty::{Access, Requirement, Ty};

impl Checker<'_, '_> {
    /// Whether an unknown that must pass for a view is better left to callers than made that view. A parameter's own
    /// type can be the view, since its argument is converted; a part of one is not.
    pub(super) fn leaves_view_to_callers(&self, ty: &Ty) -> bool {
        let ty = self.table.shallow(ty);
        let is_parameter = self.own.params.iter().any(|param| self.table.shallow(param) == ty);
        self.is_in_signature(ty)
            && (!is_parameter || self.is_from_member(ty) || self.table.asked_of(ty, &Access::View).next().is_some())
    }

    pub(super) fn require_view(&mut self, site: Site, actual: &Ty, view: &Ty) {
        self.require(site, actual, Access::View, view);
        if let Site::Expr(id) = site {
            self.out.coercions.insert(id, view.clone());
        }
    }

    /// Makes the subject of a request for a view that view.
    pub(super) fn assume_view(&mut self, request: usize) {
        let Requirement { subject, ty, .. } = self.table.requests.all[request].requirement.clone();
        let _ = self.table.unify(&subject, &ty);
    }

    /// For a `+` or a comparison of text or an array with a value whose type callers decide: that value, and the view.
    pub(super) fn open_operand(&self, id: ExprId) -> Option<(ExprId, Ty)> {
        let Expr::Binary(_, left, right) = self.body[id] else { return None };
        let type_of = |side: ExprId| Some(self.table.shallow(self.expr_types[side.0 as usize].as_ref()?));
        [(left, right), (right, left)].into_iter().find_map(|(open, known)| {
            let (ty, known) = (type_of(open)?, type_of(known)?);
            let view = known.view().unwrap_or_else(|| known.clone());
            (view.is_view() && self.table.is_unconstrained(ty) && self.is_in_signature(ty)).then_some((open, view))
        })
    }

    /// Does such an operation on the views of both sides.
    pub(super) fn operands_as_views(&mut self, id: ExprId) -> Option<Ty> {
        let (Expr::Binary(op, left, right), (open, view)) = (&self.body[id], self.open_operand(id)?) else {
            return None;
        };
        for side in [*left, *right] {
            let ty = self.infer_shallow(side);
            if side == open { self.require_view(side.into(), &ty, &view) } else { self.coerce_now(side, &ty, &view) }
        }
        Some(self.operate_on(id, *op, view))
    }

    /// Whether the unknown is what a slicing gives, which for text or an array is never the owner.
    pub(super) fn comes_of_slicing(&self, ty: &Ty) -> bool {
        let gives = |call: &Ty| call.args().last().is_some_and(|it| self.table.shallow(it) == self.table.shallow(ty));
        self.table.unmet().any(|it| it.access == Access::Slice && gives(&it.ty))
    }
}
