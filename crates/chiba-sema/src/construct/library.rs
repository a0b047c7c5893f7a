//! The calls into the prelude for which operators, indexes and conversions stand.

use std::sync::Arc;

use chiba_ir::bir::Helper;
use chiba_ir::cir::{BinaryOp, Expr, ExprKind, Intrinsic, Statement};
use chiba_ir::{Field, FloatType, IntType, Path, Symbol, Type};

use super::node;
use crate::ty::Known;

pub(super) fn site_type() -> Type {
    Type::Ptr(Arc::new(Type::Int(IntType::U8)))
}

pub(super) fn known(ty: &Type) -> Option<(Known, &[Type])> {
    let Type::Named(named) = ty else { return None };
    Some((Known::at(named.path.as_str())?, &named.args))
}

pub(super) fn is(ty: &Type, wanted: Known) -> bool {
    known(ty).is_some_and(|(known, _)| known == wanted)
}

pub(super) fn tuple_fields(parts: &[Type]) -> Vec<Field> {
    parts.iter().zip(1..).map(|(part, number)| Field::new(format!("_{number}").as_str().into(), part.clone())).collect()
}

/// Calls the prelude's function `key`. `args` is not empty.
pub(super) fn call(key: &str, type_args: &[Type], args: Vec<Expr>, ty: Type) -> Expr {
    call_symbol(Symbol::instance(Path::new(&format!("{}.{key}", Path::PRELUDE)), type_args), args, ty)
}

pub(super) fn call_symbol(callee: Symbol, args: Vec<Expr>, ty: Type) -> Expr {
    let origin = args[0].origin;
    Expr::new(ExprKind::Call { callee, args }, ty, origin)
}

/// Turns a string or an array into a view of all of it, and a continuation into a function. Leaves all else as it is.
pub(super) fn view(value: Expr) -> Expr {
    match value.ty.clone() {
        Type::String => call("String.as_str", &[], vec![value], Known::Str.ir(Vec::new())),
        Type::Array(element) => {
            let args = vec![Type::clone(&element)];
            call("Array.as_slice", &args.clone(), vec![value], Known::Slice.ir(args))
        }
        Type::Continuation(continuation) => reinterpret(value, continuation.as_function()),
        _ => value,
    }
}

pub(super) fn reinterpret(value: Expr, ty: Type) -> Expr {
    node::intrinsic(Intrinsic::Reinterpret, vec![value], ty)
}

pub(super) fn is_scalar(ty: &Type) -> bool {
    matches!(ty, Type::Bool | Type::Rune | Type::Int(_) | Type::Float(_) | Type::Ptr(_))
        || super::snippets::is_placeholder(ty)
}

pub(super) fn primitive(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    let ty = if op.is_comparison() { Type::Bool } else { left.ty.clone() };
    node::wrap(left, ty, |left| ExprKind::Binary(op, left, Box::new(right)))
}

/// `left == right`, for two values of one type.
pub(super) fn equality(left: Expr, right: Expr) -> Expr {
    match left.ty.clone() {
        Type::Unit | Type::Never => {
            let origin = left.origin;
            node::block(vec![Statement::Expr(left), Statement::Expr(right)], node::boolean(true, origin))
        }
        Type::String => call_symbol(Helper::StringEquals.symbol(), vec![left, right], Type::Bool),
        Type::Symbol => equality(reinterpret(left, Type::String), reinterpret(right, Type::String)),
        Type::Array(_) => equality(view(left), view(right)),
        ty if is_scalar(&ty) => primitive(BinaryOp::Eq, left, right),
        ty => match known(&ty) {
            Some((Known::Str, _)) => call("views_equal", &[], vec![left, right], Type::Bool),
            Some((Known::Slice, element)) => call("slices_equal", element, vec![left, right], Type::Bool),
            _ => call("equals", std::slice::from_ref(&ty), vec![left, right], Type::Bool),
        },
    }
}

/// `<` and its kin on strings and their views.
pub(super) fn text_order(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    let order = call("compare_views", &[], vec![view(left), view(right)], Type::Int(IntType::I64));
    let zero = node::integer(0, IntType::I64, order.origin);
    primitive(op, order, zero)
}

/// The remainder is exact, so that of two `f32`s can be found as `f64`s.
pub(super) fn float_remainder(left: Expr, right: Expr) -> Expr {
    let (ty, wide) = (left.ty.clone(), Type::Float(FloatType::F64));
    let operands = [left, right].map(|operand| node::cast(operand, wide.clone()));
    node::cast(call("float_remainder", &[], operands.into(), wide), ty)
}
