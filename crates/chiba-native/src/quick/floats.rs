//! Float arithmetic, comparisons and conversions, in SSE2.

use chiba_lir::Type::{F32, F64, I32, I64};
use chiba_lir::{Reg, Type};

use super::Emitter;
use super::encode::{Alu, Extended, Flags, NOT, Opcode, Operand, Shift, XORPS};
use super::integers::Sign;
use super::registers::{Location, R11, RAX, Register, XMM14, XMM15};

pub const ADD: Opcode = Opcode(0x0f58);
pub const MUL: Opcode = Opcode(0x0f59);
pub const SUB: Opcode = Opcode(0x0f5c);
pub const DIV: Opcode = Opcode(0x0f5e);
const SQRT: Opcode = Opcode(0x0f51);
const ANDPS: Opcode = Opcode(0x0f54);
const RESIZE: Opcode = Opcode(0x0f5a);
const FROM_INTEGER: Opcode = Opcode(0x0f2a);
/// Rounds towards zero. What does not fit gives the least integer.
const TO_INTEGER: Opcode = Opcode(0x0f2c);
const COMPARE_TO_MASK: Opcode = Opcode(0x0fc2);
const FLIP_BIT: Extended = Extended(Opcode(0x0fba), 7);

const ZERO: Location = Location::Constant(0);

pub enum SignBit {
    Flip,
    Clear,
}

impl Emitter<'_> {
    pub(super) fn float_binary(&mut self, opcode: Opcode, to: Location, left: Reg, right: Reg) {
        let (ty, left, right) = (self.type_of(left), self.location(left), self.location(right));
        let register = if right == to && left != to { XMM14 } else { to.register_or(XMM14) };
        self.asm.load(register, left);
        let right = self.asm.operand(right, XMM15);
        self.asm.op(opcode.scalar(ty), ty, register, right);
        self.asm.copy(to, register.into());
    }

    /// Changes a copy of the operand where the result belongs.
    fn in_place(&mut self, to: Location, operand: Reg, change: impl FnOnce(&mut Self, Type, Register)) {
        let register = to.register_or(XMM14);
        self.asm.load(register, self.location(operand));
        change(self, self.type_of(operand), register);
        self.asm.copy(to, register.into());
    }

    pub(super) fn change_sign(&mut self, change: SignBit, to: Location, operand: Reg) {
        self.in_place(to, operand, |this, ty, register| {
            let sign = 1 << (ty.bits() - 1);
            let (opcode, mask) = match change {
                SignBit::Flip => (XORPS, sign),
                SignBit::Clear => (ANDPS, !sign),
            };
            this.asm.load(XMM15, Location::Constant(mask));
            this.asm.op(opcode, ty, register, XMM15);
        });
    }

    pub(super) fn square_root(&mut self, to: Location, operand: Reg) {
        self.in_place(to, operand, |this, ty, register| this.asm.op(SQRT.scalar(ty), ty, register, register));
    }

    pub(super) fn resize(&mut self, to: Location, operand: Reg) {
        self.in_place(to, operand, |this, ty, register| this.asm.op(RESIZE.scalar(ty), ty, register, register));
    }

    /// What is whole already, or too large to be anything else, stays as it is.
    pub(super) fn floor(&mut self, to: Location, operand: Reg) {
        self.in_place(to, operand, |this, ty, register| {
            this.truncate_to_rax(ty, I64, register);
            let too_large = this.asm.skip(Some(Flags::OVERFLOW));
            this.rax_to_float(ty, XMM15);
            this.order(ty, register, XMM15.into());
            let whole = this.asm.skip(Some(Flags::EQUAL));
            let positive = this.asm.skip(Some(Flags::ABOVE));
            this.asm.alu_immediate(Alu::Sub, I64, RAX, 1);
            this.asm.land(positive);
            this.rax_to_float(ty, register);
            this.asm.land(whole);
            this.asm.land(too_large);
        });
    }

    /// Sets the flags as an integer comparison would, with a NaN unequal.
    pub(super) fn float_equality(&mut self, left: Reg, right: Reg) {
        let ty = self.type_of(left);
        self.asm.load(XMM14, self.location(left));
        let right = self.asm.operand(self.location(right), XMM15);
        self.asm.op(COMPARE_TO_MASK.scalar(ty), ty, XMM14, right);
        self.asm.put([0]);
        self.asm.load(RAX, XMM14.into());
        self.asm.alu_immediate(Alu::Cmp, I32, RAX, -1);
    }

    pub(super) fn float_order(&mut self, left: Reg, right: Reg) {
        let first = self.asm.in_register(self.location(left), XMM14);
        let second = self.asm.operand(self.location(right), XMM15);
        self.order(self.type_of(left), first, second);
    }

    /// Sets the flags as for unsigned integers. A NaN gives below, equal and parity at once.
    fn order(&mut self, ty: Type, left: Register, right: Operand) {
        self.asm.op(Opcode(if ty == F64 { 0x66_0f2e } else { 0x0f2e }), ty, left, right);
    }

    fn rax_to_float(&mut self, ty: Type, to: Register) {
        // Or the conversion would wait for the register's last value.
        self.asm.load(to, ZERO);
        self.asm.op(FROM_INTEGER.scalar(ty), I64, to, RAX);
    }

    /// Sets the overflow flag if the result is the least integer.
    fn truncate_to_rax(&mut self, float: Type, integer: Type, from: Register) {
        self.asm.op(TO_INTEGER.scalar(float), integer, RAX, from);
        self.asm.alu_immediate(Alu::Cmp, integer, RAX, 1);
    }

    pub(super) fn signed_to_float(&mut self, ty: Type, to: Location, operand: Reg) {
        let register = to.register_or(XMM14);
        self.extend(Sign::Signed, RAX.into(), operand);
        self.rax_to_float(ty, register);
        self.asm.copy(to, register.into());
    }

    pub(super) fn unsigned_to_float(&mut self, ty: Type, to: Location, operand: Reg) {
        let register = to.register_or(XMM14);
        self.extend(Sign::Unsigned, RAX.into(), operand);
        self.rax_to_float(ty, register);
        if self.type_of(operand) == I64 {
            self.compare_integers(I64, RAX.into(), ZERO);
            let fits = self.asm.skip(Some(Flags::SIGN.inverse()));
            // Half of it, with the lowest bit kept so that it rounds the same way, and then doubled.
            self.asm.load(R11, RAX.into());
            self.asm.alu_immediate(Alu::And, I32, R11, 1);
            self.asm.shift_immediate(Shift::Right, I64, RAX, 1);
            self.asm.alu(Alu::Or, I64, RAX, R11);
            self.rax_to_float(ty, register);
            self.asm.op(ADD.scalar(ty), ty, register, register);
            self.asm.land(fits);
        }
        self.asm.copy(to, register.into());
    }

    pub(super) fn float_to_signed(&mut self, ty: Type, to: Location, operand: Reg) {
        let (float, register) = (self.type_of(operand), self.asm.in_register(self.location(operand), XMM14));
        self.truncate_to_rax(float, ty, register);
        let fits = self.asm.skip(Some(Flags::OVERFLOW.inverse()));
        self.asm.load(R11, ZERO);
        self.asm.load(XMM15, ZERO);
        self.order(float, register, XMM15.into());
        self.asm.move_if(Flags::PARITY, RAX, R11);
        let not_positive = self.asm.skip(Some(Flags::BELOW));
        self.asm.op1(NOT, ty, RAX);
        self.asm.land(not_positive);
        self.asm.land(fits);
        self.asm.copy(to, RAX.into());
    }

    pub(super) fn float_to_unsigned(&mut self, ty: Type, to: Location, operand: Reg) {
        let float = self.type_of(operand);
        self.asm.load(XMM14, self.location(operand));
        self.asm.load(RAX, ZERO);
        self.asm.load(XMM15, ZERO);
        self.order(float, XMM14, XMM15.into());
        let not_positive = self.asm.skip(Some(Flags::ABOVE.inverse()));
        self.asm.load(R11, Location::Constant(ty.truncate(u64::MAX).cast_signed()));
        self.truncate_to_rax(float, I64, XMM14);
        if ty == I32 {
            self.asm.alu(Alu::Cmp, I64, RAX, R11);
            self.asm.move_if(Flags::ABOVE, RAX, R11);
        } else {
            let fits = self.asm.skip(Some(Flags::OVERFLOW.inverse()));
            let half = 1_u64 << 63;
            let half = if float == F32 { (half as f32).to_bits().into() } else { (half as f64).to_bits() };
            self.asm.load(XMM15, Location::Constant(half.cast_signed()));
            self.asm.op(SUB.scalar(float), float, XMM14, XMM15);
            self.asm.op(TO_INTEGER.scalar(float), I64, RAX, XMM14);
            // The carry takes the old bit, which is set if even the rest did not fit.
            self.asm.op1(FLIP_BIT, I64, RAX);
            self.asm.put([63]);
            self.asm.move_if(Flags::BELOW, RAX, R11);
            self.asm.land(fits);
        }
        self.asm.land(not_positive);
        self.asm.copy(to, RAX.into());
    }
}
