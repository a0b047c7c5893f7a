//! Values of a caller's type that are used as text, and so may be either a `String` or a `str`.

use chiba_syntax::surface::{Expr, ExprId, Site};

use super::Checker;
use crate::ty::{Access, Known, Ty};

fn text_view() -> Ty {
    Known::Str.ty(Vec::new())
}

impl Checker<'_, '_> {
    /// Whether nothing is lost if callers decide an unknown. Code on a known type can do more than obligations can,
    /// and the other members of a group may have no type parameter for it.
    fn can_stay_open(&self, ty: &Ty) -> bool {
        self.members.list.len() == 1
            && self.table.is_unconstrained(ty)
            && !self.table.is_needed(ty)
            && self.is_in_signature(ty)
    }

    fn is_parameter(&self, ty: &Ty) -> bool {
        self.own.params.iter().any(|param| self.table.shallow(param) == self.table.shallow(ty))
    }

    /// Whether an unknown that must pass for a view is better left to callers than made that view. A parameter's own
    /// type can be the view, since its argument is converted; a part of one is not.
    pub(super) fn leaves_view_to_callers(&self, ty: &Ty) -> bool {
        self.can_stay_open(ty) && (!self.is_parameter(ty) || self.table.is_asked(ty, &Access::View))
    }

    pub(super) fn require_view(&mut self, site: Site, actual: &Ty, view: &Ty) {
        self.require(site, actual, Access::View, view);
        if let Site::Expr(id) = site {
            self.out.coercions.insert(id, view.clone());
        }
    }

    pub(super) fn require_text(&mut self, site: Site, actual: &Ty) {
        self.require_view(site, actual, &text_view());
    }

    /// The other operand of a `+` or a comparison that has text on one side.
    pub(super) fn operand_beside_text(&self, id: ExprId) -> Option<(ExprId, &Ty, &Ty)> {
        let Expr::Binary(_, left, right) = self.body[id] else { return None };
        let type_of = |side: ExprId| Some(self.table.shallow(self.expr_types[side.0 as usize].as_ref()?));
        [(left, right), (right, left)]
            .into_iter()
            .find_map(|(other, text)| Some((other, type_of(other)?, type_of(text).filter(|ty| ty.is_text())?)))
    }

    /// That operand, if its type is best left to callers.
    pub(super) fn open_operand(&self, id: ExprId) -> Option<ExprId> {
        let (operand, ty, text) = self.operand_beside_text(id)?;
        let is_open = if text.is_view() { self.leaves_view_to_callers(ty) } else { self.can_stay_open(ty) };
        is_open.then_some(operand)
    }

    /// Does such an operation on the views of both sides.
    pub(super) fn operands_as_views(&mut self, id: ExprId) -> Option<Ty> {
        let (_, ty, _) = self.operand_beside_text(id)?;
        if self.table.is_slice(ty) {
            let _ = self.table.unify(&ty.clone(), &text_view());
            return Some(self.same_operands(id));
        }
        let (Expr::Binary(op, left, right), open) = (&self.body[id], self.open_operand(id)?) else { return None };
        for side in [*left, *right] {
            let ty = self.infer_shallow(side);
            if side == open { self.require_text(side.into(), &ty) } else { self.coerce_now(side, &ty, &text_view()) }
        }
        Some(self.operate_on(id, *op, text_view()))
    }
}
