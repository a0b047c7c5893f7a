//! Operators on constants. `None` leaves the work to the program: it traps, or gives a NaN, whose bits vary.

use std::cmp::Ordering;

use chiba_ir::cir::{BinaryOp, Const, UnaryOp};
use chiba_ir::{FloatType, IntType, Type};

pub(super) fn unary(op: UnaryOp, operand: &Const, ty: &Type) -> Option<Const> {
    match (op, operand, ty) {
        (UnaryOp::Not, Const::Bool(value), _) => Some(Const::Bool(!value)),
        (UnaryOp::Not, Const::Int(value), Type::Int(int)) => Some(Const::Int(int.wrap(!value))),
        (UnaryOp::Neg, Const::Int(value), Type::Int(int)) => Some(Const::Int(int.wrap(value.wrapping_neg()))),
        (_, Const::Float(bits), Type::Float(width)) => float(float_unary(op, f64::from_bits(*bits))?, *width),
        _ => None,
    }
}

pub(super) fn binary(op: BinaryOp, left: &Const, right: &Const, ty: &Type) -> Option<Const> {
    if op.is_comparison() {
        return compare(op, left, right).map(Const::Bool);
    }
    match (left, right, ty) {
        (Const::Int(a), Const::Int(b), Type::Int(int)) => Some(Const::Int(int.wrap(int_binary(op, *a, *b, *int)?))),
        (Const::Float(a), Const::Float(b), Type::Float(width)) => {
            float(float_binary(op, f64::from_bits(*a), f64::from_bits(*b))?, *width)
        }
        (Const::Bool(a), Const::Bool(b), _) => match op {
            BinaryOp::And => Some(Const::Bool(a & b)),
            BinaryOp::Or => Some(Const::Bool(a | b)),
            BinaryOp::Xor => Some(Const::Bool(a ^ b)),
            _ => None,
        },
        _ => None,
    }
}

pub(super) fn cast(operand: &Const, to: &Type) -> Option<Const> {
    match (operand, to) {
        (Const::Int(value), Type::Int(int)) => Some(Const::Int(int.wrap(*value))),
        (Const::Bool(value), Type::Int(_)) => Some(Const::Int(i128::from(*value))),
        (Const::Rune(rune), Type::Int(int)) => Some(Const::Int(int.wrap(u32::from(*rune).into()))),
        (Const::Int(value), Type::Rune) => char::from_u32(u32::try_from(*value).ok()?).map(Const::Rune),
        // Going through `f64` would round twice.
        (Const::Int(value), Type::Float(FloatType::F32)) => float(f64::from(*value as f32), FloatType::F32),
        (Const::Int(value), Type::Float(width)) => float(*value as f64, *width),
        (Const::Float(bits), Type::Float(width)) => float(f64::from_bits(*bits), *width),
        (Const::Float(bits), Type::Int(int)) => {
            Some(Const::Int((f64::from_bits(*bits) as i128).clamp(*int.range().start(), *int.range().end())))
        }
        _ => None,
    }
}

/// Rounds to `width`. An `f64` has more than twice the digits of an `f32`, so computing one basic operation in
/// `f64` and rounding again gives the same as computing it in `f32`.
fn float(value: f64, width: FloatType) -> Option<Const> {
    match width {
        _ if value.is_nan() => None,
        FloatType::F32 => Some(Const::Float(f64::from(value as f32).to_bits())),
        FloatType::F64 => Some(Const::Float(value.to_bits())),
        _ => None,
    }
}

fn float_unary(op: UnaryOp, value: f64) -> Option<f64> {
    match op {
        UnaryOp::Neg => Some(-value),
        UnaryOp::Sqrt => Some(value.sqrt()),
        UnaryOp::Floor => Some(value.floor()),
        UnaryOp::Abs => Some(value.abs()),
        _ => None,
    }
}

fn float_binary(op: BinaryOp, a: f64, b: f64) -> Option<f64> {
    match op {
        BinaryOp::Add => Some(a + b),
        BinaryOp::Sub => Some(a - b),
        BinaryOp::Mul => Some(a * b),
        BinaryOp::Div => Some(a / b),
        _ => None,
    }
}

/// Gives a number whose low bits are the result.
fn int_binary(op: BinaryOp, a: i128, b: i128, ty: IntType) -> Option<i128> {
    let count = b.rem_euclid(ty.bits().into());
    match op {
        BinaryOp::Add => Some(a.wrapping_add(b)),
        BinaryOp::Sub => Some(a.wrapping_sub(b)),
        BinaryOp::Mul => Some(a.wrapping_mul(b)),
        BinaryOp::Div => a.checked_div(b),
        BinaryOp::Rem => a.checked_rem(b),
        BinaryOp::Shl => Some(a << count),
        BinaryOp::Shr => Some(a >> count),
        BinaryOp::And => Some(a & b),
        BinaryOp::Or => Some(a | b),
        BinaryOp::Xor => Some(a ^ b),
        _ => None,
    }
}

fn compare(op: BinaryOp, left: &Const, right: &Const) -> Option<bool> {
    let order = match (left, right) {
        (Const::Int(a), Const::Int(b)) => a.partial_cmp(b),
        (Const::Bool(a), Const::Bool(b)) => a.partial_cmp(b),
        (Const::Rune(a), Const::Rune(b)) => a.partial_cmp(b),
        (Const::Float(a), Const::Float(b)) => f64::from_bits(*a).partial_cmp(&f64::from_bits(*b)),
        _ => return None,
    };
    match op {
        BinaryOp::Eq => Some(order.is_some_and(Ordering::is_eq)),
        BinaryOp::Ne => Some(order.is_none_or(Ordering::is_ne)),
        BinaryOp::Lt => Some(order.is_some_and(Ordering::is_lt)),
        BinaryOp::Le => Some(order.is_some_and(Ordering::is_le)),
        BinaryOp::Gt => Some(order.is_some_and(Ordering::is_gt)),
        BinaryOp::Ge => Some(order.is_some_and(Ordering::is_ge)),
        _ => None,
    }
}
