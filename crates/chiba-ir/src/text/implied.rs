//! The types that CIR text leaves out. The printer and the parser both ask here, so they cannot disagree.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::cir::{Expr, ExprKind, Intrinsic, LocalId, Statement};
use crate::{Field, IntType, Signature, Type};

/// The types of the locals that the text of a function has bound so far.
pub(super) type Locals = FxHashMap<LocalId, Type>;

/// The type that follows from a node and its children. Constants and casts spell out their own.
pub(super) fn implied_type(kind: &ExprKind, locals: &Locals) -> Option<Type> {
    Some(match kind {
        ExprKind::Const(_)
        | ExprKind::Cast(_)
        | ExprKind::Static(_)
        | ExprKind::Call { .. }
        | ExprKind::Foreign { .. }
        | ExprKind::Reset { .. }
        | ExprKind::Variant { .. } => return None,
        ExprKind::Local(local) => locals.get(local)?.clone(),
        ExprKind::Binary(op, ..) if op.is_comparison() => Type::Bool,
        ExprKind::Unary(_, first)
        | ExprKind::Binary(_, first, _)
        | ExprKind::Update { base: first, .. }
        | ExprKind::Attributed { value: first, .. } => first.ty.clone(),
        ExprKind::Apply { callee, .. } => match &callee.ty {
            Type::Function(signature) => signature.result.clone(),
            Type::Continuation(continuation) => continuation.answer.clone(),
            _ => return None,
        },
        ExprKind::Shift { continuation, .. } => match &continuation.ty {
            Type::Continuation(continuation) => continuation.param.clone(),
            _ => return None,
        },
        ExprKind::Intrinsic { op, args } => intrinsic_result(*op, args.first().map(|arg| &arg.ty))?,
        ExprKind::Closure { params, body } => {
            let params = params.iter().map(|param| param.ty.clone()).collect();
            Type::Function(Arc::new(Signature::new(params, body.ty.clone())))
        }
        ExprKind::Tuple(items) => Type::Tuple(items.iter().map(|item| item.ty.clone()).collect()),
        ExprKind::Array(items) => Type::Array(Arc::new(items.first()?.ty.clone())),
        ExprKind::Record(fields) => {
            let mut fields: Vec<_> = fields.iter().map(|(name, it)| Field::new(name.clone(), it.ty.clone())).collect();
            fields.sort_by(|a, b| a.name.cmp(&b.name));
            Type::Record(fields.into())
        }
        ExprKind::Field { base, name } => base.ty.structural_field(name)?.clone(),
        ExprKind::Block { statements, value } => {
            let diverges = |(Statement::Let(_, step) | Statement::Expr(step)): &Statement| step.ty == Type::Never;
            if statements.iter().any(diverges) { Type::Never } else { value.ty.clone() }
        }
        ExprKind::If { then, otherwise, .. } => joined([&**then, otherwise]),
        ExprKind::Match { arms, .. } => joined(arms.iter().map(|arm| &arm.body)),
        ExprKind::Loop { .. } => Type::Unit,
        ExprKind::Break(_) | ExprKind::Continue(_) | ExprKind::Return(_) => Type::Never,
    })
}

fn joined<'a>(branches: impl IntoIterator<Item = &'a Expr>) -> Type {
    branches.into_iter().map(|branch| &branch.ty).find(|&ty| *ty != Type::Never).cloned().unwrap_or(Type::Never)
}

fn intrinsic_result(op: Intrinsic, first: Option<&Type>) -> Option<Type> {
    use Intrinsic::*;
    Some(match (op, first) {
        (ArrayLen | ArrayCapacity | StackAddress, _) => Type::Int(IntType::Usize),
        (ArraySetLen | ArrayWrite | KeepAlive, _) => Type::Unit,
        (RuntimeState | Here, _) => Type::Ptr(Arc::new(Type::Int(IntType::U8))),
        (RefNew, Some(content)) => Type::Ref(Arc::new(content.clone())),
        (RefGet | RefSet, Some(Type::Ref(inner)))
        | (ArrayGet | ArrayRead | ArrayTake, Some(Type::Array(inner)))
        | (PtrRead | PtrWrite, Some(Type::Ptr(inner))) => Type::clone(inner),
        (ArrayData, Some(Type::Array(element))) => Type::Ptr(element.clone()),
        (PtrOffset, Some(pointer)) => pointer.clone(),
        _ => return None,
    })
}
