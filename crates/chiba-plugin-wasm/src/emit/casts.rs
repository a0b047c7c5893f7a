//! The conversions of `as`.

use chiba_ir::IntType;
use chiba_ir::bir::{self, Value};
use wasm_encoder::InstructionSink;

use super::function::Emitter;
use super::{is_signed, machine_type};
use crate::fragment::Machine::{self, F32, F64, I32, I64};

/// Makes a value of `ty` from any bits on the stack: a narrow integer is extended, and a `bool` becomes 0 or 1.
pub fn normalize(out: &mut InstructionSink<'_>, ty: bir::Type) {
    match ty {
        bir::Type::Bool => out.i32_const(0).i32_ne(),
        bir::Type::Int(IntType::I8) => out.i32_extend8_s(),
        bir::Type::Int(IntType::I16) => out.i32_extend16_s(),
        bir::Type::Int(IntType::U8) => out.i32_const(0xff).i32_and(),
        bir::Type::Int(IntType::U16) => out.i32_const(0xffff).i32_and(),
        _ => out,
    };
}

impl Emitter<'_, '_> {
    pub fn normalize(&mut self, ty: bir::Type) {
        normalize(&mut self.out(), ty);
    }

    pub fn cast(&mut self, operand: Value, target: bir::Type) {
        let source = self.locals.ty(operand);
        self.push(operand);
        match (machine_type(source), machine_type(target)) {
            (F32, F32) | (F64, F64) => {}
            (F32, F64) => _ = self.out().f64_promote_f32(),
            (F64, F32) => _ = self.out().f32_demote_f64(),
            (from @ (F32 | F64), I32 | I64) => self.float_to_integer(from, target),
            (I32 | I64, to @ (F32 | F64)) => self.integer_to_float(source, to),
            (I32 | I64, to @ (I32 | I64)) => {
                self.resize_integer(source, to);
                self.normalize(target);
            }
        }
    }

    pub fn bitcast(&mut self, operand: Value) {
        self.push(operand);
        match machine_type(self.locals.ty(operand)) {
            I32 => self.out().f32_reinterpret_i32(),
            I64 => self.out().f64_reinterpret_i64(),
            F32 => self.out().i32_reinterpret_f32(),
            F64 => self.out().i64_reinterpret_f64(),
        };
    }

    pub fn resize_integer(&mut self, source: bir::Type, to: Machine) {
        match (machine_type(source), to) {
            (I64, I32) => _ = self.out().i32_wrap_i64(),
            (I32, I64) if is_signed(source) => _ = self.out().i64_extend_i32_s(),
            (I32, I64) => _ = self.out().i64_extend_i32_u(),
            _ => {}
        }
    }

    fn integer_to_float(&mut self, source: bir::Type, to: Machine) {
        let mut out = self.out();
        match (to, machine_type(source), is_signed(source)) {
            (F32, I32, true) => out.f32_convert_i32_s(),
            (F32, I32, false) => out.f32_convert_i32_u(),
            (F32, _, true) => out.f32_convert_i64_s(),
            (F32, _, false) => out.f32_convert_i64_u(),
            (_, I32, true) => out.f64_convert_i32_s(),
            (_, I32, false) => out.f64_convert_i32_u(),
            (_, _, true) => out.f64_convert_i64_s(),
            (_, _, false) => out.f64_convert_i64_u(),
        };
    }

    fn float_to_integer(&mut self, from: Machine, target: bir::Type) {
        if let bir::Type::Int(int) = target
            && int.bits() < 32
        {
            self.clamp(from, int);
        }
        let mut out = self.out();
        match (machine_type(target), from, is_signed(target)) {
            (I32, F32, true) => out.i32_trunc_sat_f32_s(),
            (I32, F32, false) => out.i32_trunc_sat_f32_u(),
            (I32, _, true) => out.i32_trunc_sat_f64_s(),
            (I32, _, false) => out.i32_trunc_sat_f64_u(),
            (_, F32, true) => out.i64_trunc_sat_f32_s(),
            (_, F32, false) => out.i64_trunc_sat_f32_u(),
            (_, _, true) => out.i64_trunc_sat_f64_s(),
            (_, _, false) => out.i64_trunc_sat_f64_u(),
        };
    }

    /// The engine saturates to 32 bits at least. A NaN passes through, and so still becomes zero.
    fn clamp(&mut self, float: Machine, int: IntType) {
        let (least, greatest) = int.range().into_inner();
        let (least, greatest, mut out) = (least as f32, greatest as f32, self.out());
        match float {
            F32 => out.f32_const(least.into()).f32_max().f32_const(greatest.into()).f32_min(),
            _ => out.f64_const(f64::from(least).into()).f64_max().f64_const(f64::from(greatest).into()).f64_min(),
        };
    }
}
