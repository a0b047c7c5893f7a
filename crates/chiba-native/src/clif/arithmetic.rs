//! The instructions that map one to one.

use chiba_lir::{BinaryOp, Condition, Conversion, Type, UnaryOp};
use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value, types};

use super::machine_type;

pub fn constant(cursor: &mut FuncCursor<'_>, ty: Type, bits: u64) -> Value {
    match ty {
        Type::F32 => cursor.ins().f32const(Ieee32::with_bits(bits as u32)),
        Type::F64 => cursor.ins().f64const(Ieee64::with_bits(bits)),
        Type::I8 | Type::I16 | Type::I32 | Type::I64 => cursor.ins().iconst(machine_type(ty), bits.cast_signed()),
    }
}

pub fn unary(cursor: &mut FuncCursor<'_>, op: UnaryOp, x: Value) -> Value {
    let ins = cursor.ins();
    match op {
        UnaryOp::Neg => ins.ineg(x),
        UnaryOp::Not => ins.bnot(x),
        UnaryOp::FNeg => ins.fneg(x),
        UnaryOp::FAbs => ins.fabs(x),
        UnaryOp::FSqrt => ins.sqrt(x),
        UnaryOp::FFloor => ins.floor(x),
    }
}

pub fn binary(cursor: &mut FuncCursor<'_>, op: BinaryOp, x: Value, y: Value) -> Value {
    let ins = cursor.ins();
    match op {
        BinaryOp::Add => ins.iadd(x, y),
        BinaryOp::Sub => ins.isub(x, y),
        BinaryOp::Mul => ins.imul(x, y),
        BinaryOp::SDiv => ins.sdiv(x, y),
        BinaryOp::UDiv => ins.udiv(x, y),
        BinaryOp::SRem => ins.srem(x, y),
        BinaryOp::URem => ins.urem(x, y),
        BinaryOp::And => ins.band(x, y),
        BinaryOp::Or => ins.bor(x, y),
        BinaryOp::Xor => ins.bxor(x, y),
        BinaryOp::Shl => ins.ishl(x, y),
        BinaryOp::SShr => ins.sshr(x, y),
        BinaryOp::UShr => ins.ushr(x, y),
        BinaryOp::FAdd => ins.fadd(x, y),
        BinaryOp::FSub => ins.fsub(x, y),
        BinaryOp::FMul => ins.fmul(x, y),
        BinaryOp::FDiv => ins.fdiv(x, y),
    }
}

pub fn compare(cursor: &mut FuncCursor<'_>, condition: Condition, x: Value, y: Value) -> Value {
    let ins = cursor.ins();
    match condition {
        Condition::Eq => ins.icmp(IntCC::Equal, x, y),
        Condition::Ne => ins.icmp(IntCC::NotEqual, x, y),
        Condition::SLt => ins.icmp(IntCC::SignedLessThan, x, y),
        Condition::SLe => ins.icmp(IntCC::SignedLessThanOrEqual, x, y),
        Condition::SGt => ins.icmp(IntCC::SignedGreaterThan, x, y),
        Condition::SGe => ins.icmp(IntCC::SignedGreaterThanOrEqual, x, y),
        Condition::ULt => ins.icmp(IntCC::UnsignedLessThan, x, y),
        Condition::ULe => ins.icmp(IntCC::UnsignedLessThanOrEqual, x, y),
        Condition::UGt => ins.icmp(IntCC::UnsignedGreaterThan, x, y),
        Condition::UGe => ins.icmp(IntCC::UnsignedGreaterThanOrEqual, x, y),
        Condition::FEq => ins.fcmp(FloatCC::Equal, x, y),
        Condition::FNe => ins.fcmp(FloatCC::NotEqual, x, y),
        Condition::FLt => ins.fcmp(FloatCC::LessThan, x, y),
        Condition::FLe => ins.fcmp(FloatCC::LessThanOrEqual, x, y),
        Condition::FGt => ins.fcmp(FloatCC::GreaterThan, x, y),
        Condition::FGe => ins.fcmp(FloatCC::GreaterThanOrEqual, x, y),
    }
}

pub fn convert(cursor: &mut FuncCursor<'_>, conversion: Conversion, to: Type, x: Value) -> Value {
    let (ins, to) = (cursor.ins(), machine_type(to));
    match conversion {
        Conversion::Truncate => ins.ireduce(to, x),
        Conversion::SignExtend => ins.sextend(to, x),
        Conversion::ZeroExtend => ins.uextend(to, x),
        Conversion::Resize if to == types::F64 => ins.fpromote(to, x),
        Conversion::Resize => ins.fdemote(to, x),
        Conversion::SignedToFloat => ins.fcvt_from_sint(to, x),
        Conversion::UnsignedToFloat => ins.fcvt_from_uint(to, x),
        Conversion::FloatToSigned => ins.fcvt_to_sint_sat(to, x),
        Conversion::FloatToUnsigned => ins.fcvt_to_uint_sat(to, x),
        Conversion::Bitcast => ins.bitcast(to, MemFlagsData::new(), x),
    }
}
