//! The operators on constants that decide branches. The code generator folds the rest.

use chiba_ir::bir::{BinaryOp, Const, Op, Type, UnaryOp, Value};

pub fn fold<'a>(op: &Op, ty: Type, constant: impl Fn(Value) -> Option<&'a Const>) -> Option<Const> {
    let wrapped = |value| if let Type::Int(int) = ty { Some(Const::Int(int.wrap(value))) } else { None };
    let int = |value| if let Const::Int(int) = constant(value)? { Some(*int) } else { None };
    match *op {
        Op::Unary(UnaryOp::Not, operand) if ty == Type::Bool => {
            Some(Const::Bool(*constant(operand)? == Const::Bool(false)))
        }
        Op::Cast(operand) => wrapped(int(operand)?),
        Op::Binary(op, left, right) => {
            let (left, right) = (int(left)?, int(right)?);
            match op {
                BinaryOp::Add => wrapped(left + right),
                BinaryOp::Sub => wrapped(left - right),
                BinaryOp::Mul => wrapped(left.wrapping_mul(right)),
                BinaryOp::Eq => Some(Const::Bool(left == right)),
                BinaryOp::Ne => Some(Const::Bool(left != right)),
                BinaryOp::Lt => Some(Const::Bool(left < right)),
                BinaryOp::Le => Some(Const::Bool(left <= right)),
                BinaryOp::Gt => Some(Const::Bool(left > right)),
                BinaryOp::Ge => Some(Const::Bool(left >= right)),
                _ => None,
            }
        }
        _ => None,
    }
}
