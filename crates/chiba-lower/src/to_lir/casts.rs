//! The conversions of `as`.

use std::cmp::Ordering;

use chiba_ir::{IntType, bir};
use chiba_lir::{Condition, Conversion, Inst, Reg, Type};

use super::function::FunctionLowering;
use super::{Operand, is_signed, machine_type};

impl FunctionLowering<'_, '_> {
    pub fn cast(&mut self, operand: Operand, target: bir::Type) -> Reg {
        let (from, to) = (machine_type(operand.ty), machine_type(target));
        match (from.is_float(), to.is_float(), target) {
            _ if from == to => operand.reg,
            (true, true, _) => self.convert(Conversion::Resize, to, operand.reg),
            (true, false, bir::Type::Int(int)) if int.bits() < 32 => self.float_to_narrow_integer(operand.reg, int),
            (true, false, _) if is_signed(target) => self.convert(Conversion::FloatToSigned, to, operand.reg),
            (true, false, _) => self.convert(Conversion::FloatToUnsigned, to, operand.reg),
            (false, true, _) => self.integer_to_float(operand, to),
            (false, false, _) => self.resize_integer(operand, to),
        }
    }

    fn resize_integer(&mut self, operand: Operand, to: Type) -> Reg {
        let conversion = match to.bits().cmp(&machine_type(operand.ty).bits()) {
            Ordering::Equal => return operand.reg,
            Ordering::Less => Conversion::Truncate,
            Ordering::Greater if is_signed(operand.ty) => Conversion::SignExtend,
            Ordering::Greater => Conversion::ZeroExtend,
        };
        self.convert(conversion, to, operand.reg)
    }

    /// All but `u64` fit an `i64`, whose conversion is one instruction.
    fn integer_to_float(&mut self, operand: Operand, to: Type) -> Reg {
        let fits_i64 = is_signed(operand.ty) || machine_type(operand.ty) != Type::I64;
        let wide = self.resize_integer(operand, Type::I64);
        self.convert(if fits_i64 { Conversion::SignedToFloat } else { Conversion::UnsignedToFloat }, to, wide)
    }

    /// LIR saturates to 32 bits at least, so the rest of the way is a clamp.
    fn float_to_narrow_integer(&mut self, float: Reg, int: IntType) -> Reg {
        let mut value = self.convert(Conversion::FloatToSigned, Type::I32, float);
        let (least, greatest) = int.range().into_inner();
        for (beyond, bound) in [(Condition::SLt, least), (Condition::SGt, greatest)] {
            let bound = self.out.int(Type::I32, bound);
            let condition = self.out.value(Inst::Compare(beyond, value, bound));
            value = self.out.value(Inst::Select { condition, then: bound, otherwise: value });
        }
        self.convert(Conversion::Truncate, machine_type(bir::Type::Int(int)), value)
    }

    fn convert(&mut self, conversion: Conversion, to: Type, operand: Reg) -> Reg {
        self.out.value(Inst::Convert(conversion, to, operand))
    }
}
