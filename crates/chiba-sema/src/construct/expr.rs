//! The dispatch over expressions, and values.

use std::sync::Arc;

use chiba_ir::cir::{Const, Expr, ExprKind, Origin};
use chiba_ir::{Name, Type};
use chiba_syntax::surface::{self, ExprId, Ident, Literal};

use super::{Builder, attribute, library, node};
use crate::infer::{Meaning, TO_STRING, constant, index_exprs, peel_type_args};
use crate::names::Res;
use crate::operators::Operator;
use crate::ty::Known;

impl Builder<'_, '_> {
    /// An expression, converted as its use requires.
    pub(super) fn expr(&mut self, id: ExprId) -> Expr {
        let mut value = self.piped.remove(&id).unwrap_or_else(|| self.unconverted(id));
        let Some(target) = self.inference.coercions.get(&id) else { return value };
        let target = self.ty(target);
        match (&value.ty, &value.kind) {
            _ if let Some(witnesses) = self.inference.packs.get(&id) => {
                value = self.pack(value, &self.ty(witnesses), target);
            }
            (Type::Record(_), ExprKind::Record(_)) => value.ty = target,
            (Type::Function(_), _) => value = self.adapter(value, target),
            (Type::Continuation(it), _) if it.as_function() != target => {
                value = self.adapter(library::view(value), target)
            }
            (Type::Record(_), _) => {
                value = node::wrap(value, target, |base| ExprKind::Update { base, fields: Vec::new() })
            }
            _ => value = library::view(value),
        }
        value
    }

    pub(super) fn exprs(&mut self, ids: &[ExprId]) -> Vec<Expr> {
        ids.iter().map(|&id| self.expr(id)).collect()
    }

    pub(super) fn unconverted(&mut self, id: ExprId) -> Expr {
        let mut value = self.meaning(id, self.type_of(id));
        value.origin = Origin(id.0);
        value
    }

    fn meaning(&mut self, id: ExprId, ty: Type) -> Expr {
        use surface::Expr as Source;
        let (body, origin) = (self.body, Origin(id.0));
        if let Res::Local(pattern) = self.resolution.of(id) {
            return Expr::new(ExprKind::Local(self.bindings[pattern.0 as usize]), ty, origin);
        }
        if Operator::of(&body[id]).is_some()
            && let Some(&Meaning::Operator(callee)) = self.inference.meanings.get(&id)
        {
            return self.overloaded(id, callee, ty);
        }
        if matches!(body[id], Source::Name(_) | Source::Member { .. } | Source::Brackets { .. })
            && let Some(meaning) = self.inference.meanings.get(&peel_type_args(body, self.resolution, id).0)
        {
            return self.path_value(meaning, ty, origin);
        }
        let kind = match &body[id] {
            Source::Literal(Literal::CString(text)) => {
                let text = Expr::new(ExprKind::Const(Const::String(format!("{text}\0").into())), Type::String, origin);
                return library::call("cstr.of_literal", &[], vec![text], ty);
            }
            Source::Literal(literal) => ExprKind::Const(self.constant(literal, self.inference.expr_type(id))),
            Source::Interpolated(parts) => return self.interpolation(parts, origin),
            Source::Prefixed { prefix, parts } => return self.prefixed(*prefix, parts, ty),
            Source::Tuple(parts) if parts.is_empty() => ExprKind::Const(Const::Unit),
            Source::Tuple(parts) => ExprKind::Tuple(self.exprs(parts)),
            Source::Array(elements) => ExprKind::Array(self.exprs(elements)),
            Source::Record { fields, .. } => ExprKind::Record(self.fields(fields)),
            Source::Update { base, fields } => {
                ExprKind::Update { base: Box::new(self.expr(*base)), fields: self.fields(fields) }
            }
            Source::Member { base, name } if let Some(witness) = self.witness(id) => {
                let base = self.expr(*base);
                return self.member(base, &name.name, &witness, ty);
            }
            Source::Brackets { base, args } if let Some(witness @ Type::Named(_)) = self.witness(id) => {
                let (base, indexes) = (self.expr(*base), self.exprs(&Vec::from_iter(index_exprs(args))));
                return self.call_member(base, "op_index", &witness, indexes, &ty);
            }
            Source::Slice { base, start, end } if let Some(witness @ Type::Named(_)) = self.witness(id) => {
                let (base, range) = (self.expr(*base), super::overload::range(self.exprs(&[*start, *end]), origin));
                return self.call_member(base, "op_index_slice", &witness, vec![range], &ty);
            }
            Source::Member { base, name } => return node::field(self.expr(*base), &name.name, ty),
            Source::Brackets { base, args } => return self.index(*base, args, ty),
            Source::Slice { base, start, end } => return self.slice(*base, [*start, *end], ty),
            Source::Call { .. } => return self.call(id, ty),
            Source::Pipe { value, .. } => return self.pipe(id, *value, ty),
            Source::Deref(cell) => return self.read_cell(*cell, ty),
            Source::Assign { place, value } => return self.assign(id, *place, *value, ty),
            Source::Unary(op, operand) => return self.unary(*op, *operand),
            Source::Binary(op, left, right) => return self.binary(*op, *left, *right, ty),
            Source::Cast { value, .. } => return self.cast(*value, ty),
            Source::Lambda(lambda) => return self.lambda(lambda, ty),
            Source::Block { statements, tail } => return self.block(statements, *tail, &ty, origin),
            Source::If { condition, then, otherwise } => {
                let condition = self.expr(*condition);
                let [then, otherwise] = self.branches(id, *then, *otherwise);
                return node::branch(condition, then, otherwise, ty);
            }
            Source::IfLet { pattern, value, then, otherwise } => self.if_let(id, *pattern, *value, *then, *otherwise),
            Source::Match { value, arms } => self.match_expr(*value, arms),
            Source::For { condition, body, .. } => self.for_expr(id, *condition, *body),
            Source::Break(_) => ExprKind::Break(self.target_loop(id)),
            Source::Continue(_) => ExprKind::Continue(self.target_loop(id)),
            Source::Return(value) => ExprKind::Return(Box::new(self.expr(*value))),
            Source::Reset { kind, body, .. } => self.reset(id, *kind, *body),
            Source::Shift { continuation, body, .. } => self.shift(id, *continuation, *body),
            Source::Unsafe(inner) => return self.expr(*inner),
            Source::Attributed { attributes, value } => {
                let (value, attributes) = (self.expr(*value), attribute::convert(attributes));
                let ty = value.ty.clone();
                return node::wrap(value, ty, |value| ExprKind::Attributed { attributes, value });
            }
            other => unreachable!("a sound body has no {other:?}"),
        };
        Expr::new(kind, ty, origin)
    }

    pub(super) fn constant(&self, literal: &Literal, ty: &crate::ty::Ty) -> Const {
        let prim = ty.prim().or_else(|| crate::ty::Ty::from_ir(&self.ty(ty), &|_, _| None)?.prim());
        constant(literal, prim).expect("the literals of a sound body fit their types")
    }

    fn fields(&mut self, fields: &[(Ident, ExprId)]) -> Vec<(Name, Expr)> {
        fields.iter().map(|(name, value)| (name.name.as_str().into(), self.expr(*value))).collect()
    }

    fn path_value(&mut self, meaning: &Meaning, ty: Type, origin: Origin) -> Expr {
        match (meaning, &ty) {
            (Meaning::Static(id), _) => Expr::new(ExprKind::Static(id.path().clone()), ty, origin),
            (_, Type::Function(signature)) => self.function_value(meaning, signature.clone(), origin),
            _ => self.call_path(meaning, Vec::new(), ty, origin),
        }
    }

    fn cast(&mut self, value: ExprId, ty: Type) -> Expr {
        let mut value = self.expr(value);
        if library::is(&value.ty, Known::CStr) && value.ty != ty {
            value = node::field(value, "address", library::site_type());
        }
        node::cast(value, ty)
    }

    pub(super) fn interpolation(&mut self, parts: &[ExprId], origin: Origin) -> Expr {
        let mut texts: Vec<Expr> = parts.iter().map(|&part| self.display(part)).collect();
        if texts.len() == 1 {
            return texts.remove(0);
        }
        let texts = Expr::new(ExprKind::Array(texts), Type::Array(Arc::new(Type::String)), origin);
        library::call("join_parts", &[], vec![texts], Type::String)
    }

    pub(super) fn display(&mut self, part: ExprId) -> Expr {
        let value = self.expr(part);
        if let Some(&callee) = self.inference.displays.get(&part) {
            return self.call_function(callee, vec![value], Type::String, Origin(part.0));
        }
        if matches!(value.ty, Type::String | Type::Never) {
            return value;
        }
        if self.has_member_for_display(&value.ty) {
            return self.call_member(value, TO_STRING, &Type::Unit, Vec::new(), &Type::String);
        }
        match self.declarations.display(&value.ty) {
            Some(method) => library::call_symbol(method, vec![value], Type::String),
            None => {
                self.is_incomplete = true;
                value
            }
        }
    }
}
