//! A prefixed string is a call of its handler.

use std::sync::Arc;

use chiba_ir::Type;
use chiba_ir::cir::{Expr, ExprKind, Origin};
use chiba_syntax::surface::ExprId;

use super::{Builder, library};
use crate::ty::Known;

impl Builder<'_, '_> {
    pub(super) fn prefixed(&mut self, prefix: ExprId, parts: &[ExprId], ty: Type) -> Expr {
        let Type::Function(handler) = self.type_of(prefix) else { unreachable!("a sound handler is a function") };
        let origin = Origin(prefix.0);
        let args = match &handler.params[..] {
            [whole] if is_text(whole) => vec![fit(self.interpolation(parts, origin), whole)],
            [all] => vec![self.sequence(parts.iter(), all, origin)],
            both => (0..2).map(|at| self.sequence(parts.iter().skip(at).step_by(2), &both[at], origin)).collect(),
        };
        self.call_path(&self.inference.meanings[&prefix], args, ty, origin)
    }

    /// The parts as a value of `ty`, which is an array or a slice.
    fn sequence<'p>(&mut self, parts: impl Iterator<Item = &'p ExprId>, ty: &Type, origin: Origin) -> Expr {
        let element = match (ty, library::known(ty)) {
            (Type::Array(element), _) => &**element,
            (_, Some((_, [element]))) => element,
            _ => unreachable!("a sound handler takes arrays or slices"),
        };
        let convert = |&part| if is_text(element) { fit(self.display(part), element) } else { self.expr(part) };
        let elements = ExprKind::Array(parts.map(convert).collect());
        fit(Expr::new(elements, Type::Array(Arc::new(element.clone())), origin), ty)
    }
}

fn is_text(ty: &Type) -> bool {
    *ty == Type::String || library::is(ty, Known::Str)
}

fn fit(value: Expr, ty: &Type) -> Expr {
    if value.ty == *ty { value } else { library::view(value) }
}
