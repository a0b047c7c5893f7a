//! The types of CIR's constants, operators and intrinsics.

use std::sync::Arc;

use super::cir_node::{check_args, gives};
use super::{Checked, check_float, check_int, ensure};
use crate::cir::{BinaryOp, Const, Expr, Intrinsic, UnaryOp};
use crate::{FloatType, IntType, Type};

const USIZE: Type = Type::Int(IntType::Usize);
const BYTE: Type = Type::Int(IntType::U8);

pub(super) fn is_scalar(ty: &Type) -> bool {
    matches!(ty, Type::Int(_) | Type::Float(_) | Type::Bool | Type::Rune | Type::Ptr(_))
}

pub(super) fn check_const(value: &Const, ty: &Type) -> Checked {
    match (value, ty) {
        (Const::Int(value), Type::Int(int)) => check_int(*value, *int),
        (Const::Float(bits), Type::Float(float)) => check_float(*bits, *float),
        (Const::Unit, Type::Unit)
        | (Const::Bool(_), Type::Bool)
        | (Const::Rune(_), Type::Rune)
        | (Const::String(_), Type::String)
        | (Const::Atom(_), Type::Symbol) => Ok(()),
        _ => Err(format!("this constant cannot have type `{ty}`")),
    }
}

pub(super) fn check_unary(op: UnaryOp, operand: &Type, ty: &Type) -> Checked {
    let works = match op {
        UnaryOp::Neg => matches!(operand, Type::Int(_) | Type::Float(_)),
        UnaryOp::Not => matches!(operand, Type::Int(_) | Type::Bool),
        UnaryOp::Sqrt | UnaryOp::Floor | UnaryOp::Abs => matches!(operand, Type::Float(_)),
    };
    ensure!(works, "`{}` does not work on `{operand}`", op.word());
    gives(format_args!("`{}`", op.word()), operand, ty)
}

pub(super) fn check_binary(op: BinaryOp, left: &Type, right: &Type, ty: &Type) -> Checked {
    use BinaryOp::*;
    let works = match op {
        Shl | Shr => matches!((left, right), (Type::Int(_), Type::Int(_))),
        _ if left != right => false,
        Add | Sub | Mul | Div => matches!(left, Type::Int(_) | Type::Float(_)),
        Rem => matches!(left, Type::Int(_)),
        And | Or | Xor => matches!(left, Type::Int(_) | Type::Bool),
        Eq | Ne | Lt | Le | Gt | Ge => is_scalar(left),
    };
    ensure!(works, "`{}` does not work on `{left}` and `{right}`", op.sign());
    gives(format_args!("`{}`", op.sign()), if op.is_comparison() { &Type::Bool } else { left }, ty)
}

pub(super) fn check_cast(from: &Type, to: &Type) -> Checked {
    use Type::*;
    match (from, to) {
        (Int(_) | Float(_), Int(_) | Float(_))
        | (Bool | Rune | Ptr(_), Int(_))
        | (Int(_), Rune | Ptr(_))
        | (Ptr(_), Ptr(_)) => Ok(()),
        _ => Err(format!("`{from}` cannot be cast to `{to}`")),
    }
}

pub(super) fn check_intrinsic(op: Intrinsic, args: &[Expr], ty: &Type) -> Checked {
    let first = args.first().map(|arg| &arg.ty);
    let name = format_args!("`{}`", op.name());
    let Some((params, result)) = intrinsic_signature(op, first, ty) else {
        return Err(match first {
            Some(first) => format!("{name} cannot take `{first}` and give `{ty}`"),
            None => format!("{name} cannot take nothing and give `{ty}`"),
        });
    };
    check_args(name, args, &params)?;
    gives(name, &result, ty)
}

/// The signature of the one instance of `op` that could have this first operand and this result.
fn intrinsic_signature(op: Intrinsic, first: Option<&Type>, result: &Type) -> Option<(Vec<Type>, Type)> {
    use Intrinsic::*;
    match (op, result) {
        (RuntimeState | Here, _) => return Some((vec![], Type::Ptr(Arc::new(BYTE)))),
        (StackAddress, _) => return Some((vec![], USIZE)),
        (ArrayNew, Type::Array(_)) => return Some((vec![USIZE], result.clone())),
        _ => {}
    }
    let first = first?;
    let (mut params, result) = match (op, first) {
        (RefNew, _) => (vec![], Type::Ref(Arc::new(first.clone()))),
        (KeepAlive, _) => (vec![], Type::Unit),
        (Reinterpret, Type::Continuation(continuation)) => (vec![], continuation.as_function()),
        (Reinterpret, _) if share_bits(first, result) => (vec![], result.clone()),
        (RefGet, Type::Ref(content)) => (vec![], Type::clone(content)),
        (RefSet, Type::Ref(content)) => (vec![Type::clone(content)], Type::clone(content)),
        (ArrayLen | ArrayCapacity, Type::Array(_)) => (vec![], USIZE),
        (ArrayGet | ArrayRead | ArrayTake, Type::Array(element)) => (vec![USIZE], Type::clone(element)),
        (ArraySetLen, Type::Array(_)) => (vec![USIZE], Type::Unit),
        (ArrayWrite, Type::Array(element)) => (vec![USIZE, Type::clone(element)], Type::Unit),
        (ArrayData, Type::Array(element)) => (vec![], Type::Ptr(element.clone())),
        (PtrRead, Type::Ptr(target)) if is_scalar(target) => (vec![], Type::clone(target)),
        (PtrWrite, Type::Ptr(target)) if is_scalar(target) => (vec![Type::clone(target)], Type::clone(target)),
        (PtrOffset, Type::Ptr(_)) => (vec![Type::Int(IntType::Isize)], first.clone()),
        _ => return None,
    };
    params.insert(0, first.clone());
    Some((params, result))
}

fn share_bits(from: &Type, to: &Type) -> bool {
    let is_bytes =
        |ty: &Type| matches!(ty, Type::String | Type::Symbol) || matches!(ty, Type::Array(it) if **it == BYTE);
    match (from, to) {
        (Type::Float(float), Type::Int(int)) | (Type::Int(int), Type::Float(float)) => {
            matches!((float, int), (FloatType::F32, IntType::U32) | (FloatType::F64, IntType::U64))
        }
        (Type::Int(IntType::U32), Type::Rune) => true,
        _ => is_bytes(from) && is_bytes(to),
    }
}
