//! Operators: the sign moves from the type into the operation.

use chiba_ir::bir;
use chiba_lir::{BinaryOp, Condition, Inst, Reg, Type, UnaryOp};

use super::function::FunctionLowering;
use super::{Operand, is_signed, machine_type};

impl FunctionLowering<'_, '_> {
    pub fn unary(&mut self, op: bir::UnaryOp, operand: Operand) -> Reg {
        let op = match op {
            bir::UnaryOp::Not if operand.ty == bir::Type::Bool => {
                return self.out.compare_with(Condition::Eq, Type::I8, operand.reg, 0);
            }
            bir::UnaryOp::Not => UnaryOp::Not,
            bir::UnaryOp::Neg => by_kind(operand.ty, UnaryOp::Neg, UnaryOp::Neg, UnaryOp::FNeg),
            bir::UnaryOp::Sqrt => UnaryOp::FSqrt,
            bir::UnaryOp::Floor => UnaryOp::FFloor,
            bir::UnaryOp::Abs => UnaryOp::FAbs,
            _ => unreachable!("unknown unary operator {op:?}"),
        };
        self.out.value(Inst::Unary(op, operand.reg))
    }

    pub fn binary(&mut self, op: bir::BinaryOp, left: Operand, right: Operand) -> Reg {
        use {BinaryOp as B, Condition as C};
        let ty = left.ty;
        let compute = |op| Inst::Binary(op, left.reg, right.reg);
        let compare = |condition| Inst::Compare(condition, left.reg, right.reg);
        let inst = match op {
            bir::BinaryOp::Add => compute(by_kind(ty, B::Add, B::Add, B::FAdd)),
            bir::BinaryOp::Sub => compute(by_kind(ty, B::Sub, B::Sub, B::FSub)),
            bir::BinaryOp::Mul => compute(by_kind(ty, B::Mul, B::Mul, B::FMul)),
            bir::BinaryOp::Div if is_signed(ty) => return self.signed_division(left, right),
            bir::BinaryOp::Div => compute(by_kind(ty, B::SDiv, B::UDiv, B::FDiv)),
            bir::BinaryOp::Rem => compute(if is_signed(ty) { B::SRem } else { B::URem }),
            bir::BinaryOp::Shl => compute(B::Shl),
            bir::BinaryOp::Shr => compute(if is_signed(ty) { B::SShr } else { B::UShr }),
            bir::BinaryOp::And => compute(B::And),
            bir::BinaryOp::Or => compute(B::Or),
            bir::BinaryOp::Xor => compute(B::Xor),
            bir::BinaryOp::Eq => compare(by_kind(ty, C::Eq, C::Eq, C::FEq)),
            bir::BinaryOp::Ne => compare(by_kind(ty, C::Ne, C::Ne, C::FNe)),
            bir::BinaryOp::Lt => compare(by_kind(ty, C::SLt, C::ULt, C::FLt)),
            bir::BinaryOp::Le => compare(by_kind(ty, C::SLe, C::ULe, C::FLe)),
            bir::BinaryOp::Gt => compare(by_kind(ty, C::SGt, C::UGt, C::FGt)),
            bir::BinaryOp::Ge => compare(by_kind(ty, C::SGe, C::UGe, C::FGe)),
            _ => unreachable!("unknown binary operator {op:?}"),
        };
        self.out.value(inst)
    }

    /// The machine faults on `MIN / -1`, so a division by -1 becomes a negation.
    fn signed_division(&mut self, left: Operand, right: Operand) -> Reg {
        match right.known {
            Some(-1) => self.out.value(Inst::Unary(UnaryOp::Neg, left.reg)),
            Some(_) => self.out.value(Inst::Binary(BinaryOp::SDiv, left.reg, right.reg)),
            None => {
                let ty = machine_type(left.ty);
                let condition = self.out.compare_with(Condition::Eq, ty, right.reg, -1);
                let one = self.out.int(ty, 1);
                let divisor = self.out.value(Inst::Select { condition, then: one, otherwise: right.reg });
                let negated = self.out.value(Inst::Unary(UnaryOp::Neg, left.reg));
                let dividend = self.out.value(Inst::Select { condition, then: negated, otherwise: left.reg });
                self.out.value(Inst::Binary(BinaryOp::SDiv, dividend, divisor))
            }
        }
    }
}

/// Pointers and `bool` count as unsigned.
fn by_kind<T>(ty: bir::Type, signed: T, unsigned: T, float: T) -> T {
    match (machine_type(ty).is_float(), is_signed(ty)) {
        (true, _) => float,
        (false, true) => signed,
        (false, false) => unsigned,
    }
}
