//! Operators, with exact results at every width.

use chiba_ir::bir::{self, BinaryOp, UnaryOp, Value};
use wasm_encoder::BlockType;

use super::function::Emitter;
use super::{Emitted, is_signed, machine_type, unknown};
use crate::fragment::Machine::{self, F32, F64, I32, I64};

impl Emitter<'_, '_> {
    pub fn unary(&mut self, op: UnaryOp, operand: Value) -> Emitted {
        let ty = self.locals.ty(operand);
        let machine = machine_type(ty);
        self.push(operand);
        let mut out = self.out();
        match (op, machine) {
            (UnaryOp::Not, _) if ty == bir::Type::Bool => {
                out.i32_eqz();
                return Ok(());
            }
            (UnaryOp::Not, I32) => out.i32_const(-1).i32_xor(),
            (UnaryOp::Not, I64) => out.i64_const(-1).i64_xor(),
            (UnaryOp::Neg, I32) => out.i32_const(-1).i32_mul(),
            (UnaryOp::Neg, I64) => out.i64_const(-1).i64_mul(),
            (UnaryOp::Neg, F32) => out.f32_neg(),
            (UnaryOp::Neg, F64) => out.f64_neg(),
            (UnaryOp::Sqrt, F32) => out.f32_sqrt(),
            (UnaryOp::Sqrt, F64) => out.f64_sqrt(),
            (UnaryOp::Floor, F32) => out.f32_floor(),
            (UnaryOp::Floor, F64) => out.f64_floor(),
            (UnaryOp::Abs, F32) => out.f32_abs(),
            (UnaryOp::Abs, F64) => out.f64_abs(),
            _ => return unknown(op),
        };
        self.normalize(ty);
        Ok(())
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Emitted {
        let ty = self.locals.ty(left);
        if op == BinaryOp::Div && is_signed(ty) && self.locals.known(right).is_none_or(|divisor| divisor == -1) {
            return self.signed_division(left, right);
        }
        self.push(left);
        match (op, ty) {
            (BinaryOp::Shl | BinaryOp::Shr, bir::Type::Int(int)) => self.push_shift_count(right, int.bits()),
            _ => self.push(right),
        }
        self.operator(op, ty)?;
        if matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl) {
            self.normalize(ty);
        }
        Ok(())
    }

    /// The engine traps on `MIN / -1`, so a division by -1 becomes a negation.
    fn signed_division(&mut self, left: Value, right: Value) -> Emitted {
        let ty = self.locals.ty(left);
        self.push(right);
        self.push_int(machine_type(ty), -1);
        self.operator(BinaryOp::Eq, ty)?;
        self.out().if_(BlockType::Result(machine_type(ty).into()));
        self.unary(UnaryOp::Neg, left)?;
        self.out().else_();
        self.push_all(&[left, right]);
        self.operator(BinaryOp::Div, ty)?;
        self.out().end();
        Ok(())
    }

    /// The engine takes a count modulo 32 or 64 by itself.
    fn push_shift_count(&mut self, count: Value, bits: u32) {
        let wanted: Machine = if bits == 64 { I64 } else { I32 };
        if let Some(known) = self.locals.known(count) {
            return self.push_int(wanted, known.rem_euclid(bits.into()));
        }
        self.push(count);
        self.resize_integer(self.locals.ty(count), wanted);
        if bits < 32 {
            self.out().i32_const(bits.cast_signed() - 1).i32_and();
        }
    }

    /// The bare instruction for two operands on the stack. Pointers and `bool` count as unsigned.
    pub fn operator(&mut self, op: BinaryOp, ty: bir::Type) -> Emitted {
        let mut out = self.out();
        macro_rules! choose {
            ($($op:ident: $i32:ident $u32:ident $i64:ident $u64:ident $($f32:ident $f64:ident)?,)*) => {
                match (op, machine_type(ty), is_signed(ty)) {
                    $(
                        (BinaryOp::$op, I32, true) => out.$i32(),
                        (BinaryOp::$op, I32, false) => out.$u32(),
                        (BinaryOp::$op, I64, true) => out.$i64(),
                        (BinaryOp::$op, I64, false) => out.$u64(),
                        $(
                            (BinaryOp::$op, F32, _) => out.$f32(),
                            (BinaryOp::$op, F64, _) => out.$f64(),
                        )?
                    )*
                    _ => return unknown(op),
                }
            };
        }
        choose! {
            Add: i32_add i32_add i64_add i64_add f32_add f64_add,
            Sub: i32_sub i32_sub i64_sub i64_sub f32_sub f64_sub,
            Mul: i32_mul i32_mul i64_mul i64_mul f32_mul f64_mul,
            Div: i32_div_s i32_div_u i64_div_s i64_div_u f32_div f64_div,
            Rem: i32_rem_s i32_rem_u i64_rem_s i64_rem_u,
            Shl: i32_shl i32_shl i64_shl i64_shl,
            Shr: i32_shr_s i32_shr_u i64_shr_s i64_shr_u,
            And: i32_and i32_and i64_and i64_and,
            Or: i32_or i32_or i64_or i64_or,
            Xor: i32_xor i32_xor i64_xor i64_xor,
            Eq: i32_eq i32_eq i64_eq i64_eq f32_eq f64_eq,
            Ne: i32_ne i32_ne i64_ne i64_ne f32_ne f64_ne,
            Lt: i32_lt_s i32_lt_u i64_lt_s i64_lt_u f32_lt f64_lt,
            Le: i32_le_s i32_le_u i64_le_s i64_le_u f32_le f64_le,
            Gt: i32_gt_s i32_gt_u i64_gt_s i64_gt_u f32_gt f64_gt,
            Ge: i32_ge_s i32_ge_u i64_ge_s i64_ge_u f32_ge f64_ge,
        };
        Ok(())
    }
}
