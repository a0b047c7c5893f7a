//! Integer arithmetic and comparisons. A result may share its location with any operand.

use chiba_lir::Type::{I8, I16, I32, I64};
use chiba_lir::{BinaryOp, Condition, Reg, Type, UnaryOp};

use super::Emitter;
use super::encode::{Alu, Assembler, Extended, Flags, LEA, MOV_LOAD, MOVSXD, NEG, NOT, Opcode, Operand, Shift, TEST};
use super::floats::{self, SignBit};
use super::registers::{Location, R11, RAX, RCX, RDX, Register};

const IMUL: Opcode = Opcode(0x0faf);
const IMUL_IMMEDIATE: Opcode = Opcode(0x69);
const DIV: Extended = Extended(Opcode(0xf7), 6);
const IDIV: Extended = Extended(Opcode(0xf7), 7);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

/// The width at which to compute where the upper bits do not matter.
fn word(ty: Type) -> Type {
    if ty == I64 { I64 } else { I32 }
}

impl Assembler {
    /// Extends an integer to 64 bits.
    pub(super) fn widen(&mut self, sign: Sign, ty: Type, to: Register, from: Operand) {
        let (opcode, width) = match (sign, ty) {
            (Sign::Signed, I8) => (Opcode(0x0fbe), I64),
            (Sign::Signed, I16) => (Opcode(0x0fbf), I64),
            (Sign::Signed, I32) => (MOVSXD, I64),
            (Sign::Unsigned, I8) => (Opcode(0x0fb6), I8),
            (Sign::Unsigned, I16) => (Opcode(0x0fb7), I32),
            _ => (MOV_LOAD, ty),
        };
        self.op(opcode, width, to, from);
    }
}

impl Emitter<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, to: Location, operand: Reg) {
        let instruction = match op {
            UnaryOp::Neg => NEG,
            UnaryOp::Not => NOT,
            UnaryOp::FNeg => return self.change_sign(SignBit::Flip, to, operand),
            UnaryOp::FAbs => return self.change_sign(SignBit::Clear, to, operand),
            UnaryOp::FSqrt => return self.square_root(to, operand),
            UnaryOp::FFloor => return self.floor(to, operand),
        };
        let register = to.register_or(RAX);
        self.asm.load(register, self.location(operand));
        self.asm.op1(instruction, word(self.type_of(operand)), register);
        self.asm.copy(to, register.into());
    }

    pub(super) fn binary(&mut self, op: BinaryOp, to: Location, left: Reg, right: Reg) {
        match op {
            BinaryOp::Add => self.alu(Alu::Add, to, left, right),
            BinaryOp::Sub => self.alu(Alu::Sub, to, left, right),
            BinaryOp::And => self.alu(Alu::And, to, left, right),
            BinaryOp::Or => self.alu(Alu::Or, to, left, right),
            BinaryOp::Xor => self.alu(Alu::Xor, to, left, right),
            BinaryOp::Mul => self.multiply(to, left, right),
            BinaryOp::SDiv => self.divide(Sign::Signed, RAX, to, left, right),
            BinaryOp::UDiv => self.divide(Sign::Unsigned, RAX, to, left, right),
            BinaryOp::SRem => self.divide(Sign::Signed, RDX, to, left, right),
            BinaryOp::URem => self.divide(Sign::Unsigned, RDX, to, left, right),
            BinaryOp::Shl => self.shift(Shift::Left, to, left, right),
            BinaryOp::SShr => self.shift(Shift::RightSigned, to, left, right),
            BinaryOp::UShr => self.shift(Shift::Right, to, left, right),
            BinaryOp::FAdd => self.float_binary(floats::ADD, to, left, right),
            BinaryOp::FSub => self.float_binary(floats::SUB, to, left, right),
            BinaryOp::FMul => self.float_binary(floats::MUL, to, left, right),
            BinaryOp::FDiv => self.float_binary(floats::DIV, to, left, right),
        }
    }

    /// The operands of a commutative operator, in the better order.
    fn commuted(&self, to: Location, left: Reg, right: Reg) -> (Location, Location) {
        let (left, right) = (self.location(left), self.location(right));
        if right == to || left.immediate().is_some() { (right, left) } else { (left, right) }
    }

    fn alu(&mut self, op: Alu, to: Location, left: Reg, right: Reg) {
        let ty = word(self.type_of(left));
        let (left, right) =
            if op == Alu::Sub { (self.location(left), self.location(right)) } else { self.commuted(to, left, right) };
        let register = if right == to && left != to { RAX } else { to.register_or(RAX) };
        match (left, right.immediate()) {
            (Location::Register(base), Some(value)) if op == Alu::Add && base != register => {
                self.asm.op(LEA, ty, register, Operand::Memory(base, value));
            }
            (_, Some(value)) => {
                self.asm.load(register, left);
                self.asm.alu_immediate(op, ty, register, value);
            }
            (_, None) => {
                self.asm.load(register, left);
                let right = self.asm.operand(right, R11);
                self.asm.alu(op, ty, register, right);
            }
        }
        self.asm.copy(to, register.into());
    }

    fn multiply(&mut self, to: Location, left: Reg, right: Reg) {
        let (ty, register) = (word(self.type_of(left)), to.register_or(RAX));
        let (left, right) = self.commuted(to, left, right);
        match right.immediate() {
            Some(factor) if factor > 0 && factor.count_ones() == 1 => {
                self.asm.load(register, left);
                self.asm.shift_immediate(Shift::Left, ty, register, factor.ilog2() as u8);
            }
            Some(factor) => {
                let left = self.asm.operand(left, RAX);
                self.asm.op(IMUL_IMMEDIATE, ty, register, left);
                self.asm.immediate(ty, factor);
            }
            None => {
                self.asm.load(register, left);
                let right = self.asm.operand(right, R11);
                self.asm.op(IMUL, ty, register, right);
            }
        }
        self.asm.copy(to, register.into());
    }

    /// The machine leaves the quotient in `rax` and the remainder in `rdx`, and `result` is one of them.
    fn divide(&mut self, sign: Sign, result: Register, to: Location, left: Reg, right: Reg) {
        let ty = word(self.type_of(left));
        self.extend(sign, RAX.into(), left);
        self.extend(sign, R11.into(), right);
        let may_be_minus_one = !matches!(self.location(right), Location::Constant(divisor) if divisor != -1);
        if sign == Sign::Signed && result == RDX && may_be_minus_one {
            // `MIN % -1` would fault, and any remainder by -1 is that of zero.
            self.asm.alu_immediate(Alu::Cmp, ty, R11, -1);
            let other = self.asm.skip(Some(Flags::NOT_EQUAL));
            self.asm.load(RAX, Location::Constant(0));
            self.asm.land(other);
        }
        self.asm.push(RDX);
        match sign {
            // `cdq` or `cqo`.
            Sign::Signed => self.asm.op_in_opcode(0x99, ty, RAX),
            Sign::Unsigned => self.asm.load(RDX, Location::Constant(0)),
        }
        self.asm.op1(if sign == Sign::Signed { IDIV } else { DIV }, ty, R11);
        self.asm.load(RAX, result.into());
        self.asm.pop(RDX);
        self.asm.copy(to, RAX.into());
    }

    fn shift(&mut self, shift: Shift, to: Location, left: Reg, right: Reg) {
        let (ty, count) = (self.type_of(left), self.location(right));
        let mask = ty.bits() as u8 - 1;
        if let Location::Constant(count) = count {
            let register = to.register_or(RAX);
            self.asm.load(register, self.location(left));
            self.asm.shift_immediate(shift, ty, register, count as u8 & mask);
            return self.asm.copy(to, register.into());
        }
        self.asm.load(RAX, self.location(left));
        self.asm.load(R11, RCX.into());
        self.asm.load(RCX, count);
        if ty != word(ty) {
            self.asm.alu_immediate(Alu::And, I32, RCX, mask.into());
        }
        self.asm.op1(Extended(Opcode(0xd3), shift as u8), ty, RAX);
        self.asm.load(RCX, R11.into());
        self.asm.copy(to, RAX.into());
    }

    /// To 64 bits.
    pub(super) fn extend(&mut self, sign: Sign, to: Location, operand: Reg) {
        let (ty, from, register) = (self.type_of(operand), self.location(operand), to.register_or(RAX));
        match from {
            Location::Constant(bits) if sign == Sign::Unsigned => {
                self.asm.copy(to, Location::Constant(ty.truncate(bits.cast_unsigned()).cast_signed()));
            }
            _ if ty == I64 || matches!(from, Location::Constant(_)) => self.asm.copy(to, from),
            _ => {
                let from = self.asm.operand(from, register);
                self.asm.widen(sign, ty, register, from);
                self.asm.copy(to, register.into());
            }
        }
    }

    pub(super) fn compare(&mut self, condition: Condition, to: Location, left: Reg, right: Reg) {
        self.flags = match condition {
            Condition::Eq | Condition::FEq => Flags::EQUAL,
            Condition::Ne | Condition::FNe => Flags::NOT_EQUAL,
            Condition::SLt => Flags::LESS,
            Condition::SLe => Flags::GREATER.inverse(),
            Condition::SGt => Flags::GREATER,
            Condition::SGe => Flags::LESS.inverse(),
            Condition::ULt => Flags::BELOW,
            Condition::ULe => Flags::ABOVE.inverse(),
            Condition::UGt | Condition::FGt | Condition::FLt => Flags::ABOVE,
            Condition::UGe | Condition::FGe | Condition::FLe => Flags::BELOW.inverse(),
        };
        match condition {
            Condition::FEq | Condition::FNe => self.float_equality(left, right),
            Condition::FGt | Condition::FGe => self.float_order(left, right),
            // A NaN looks like less, so only greater can be asked for.
            Condition::FLt | Condition::FLe => self.float_order(right, left),
            _ => self.compare_integers(self.type_of(left), self.location(left), self.location(right)),
        }
        if to != Location::Flags {
            let register = to.register_or(RAX);
            self.asm.op(Opcode(0x0f90 | u32::from(self.flags.0)), I8, RAX, RAX);
            self.asm.widen(Sign::Unsigned, I8, register, RAX.into());
            self.asm.copy(to, register.into());
        }
    }

    /// Destroys `rax` only to hold `left`, and `r11` only to hold `right`.
    pub(super) fn compare_integers(&mut self, ty: Type, left: Location, right: Location) {
        match (left, right.immediate()) {
            (Location::Register(left), Some(0)) => self.asm.op(TEST.sized(ty), ty, left, left),
            (_, Some(value)) => {
                let left = self.asm.operand(left, RAX);
                self.asm.alu_immediate(Alu::Cmp, ty, left, value);
            }
            (_, None) => {
                let (left, right) = (self.asm.in_register(left, RAX), self.asm.operand(right, R11));
                self.asm.alu(Alu::Cmp, ty, left, right);
            }
        }
    }

    /// Floats too go through the general registers, which have a conditional move.
    pub(super) fn select(&mut self, to: Location, condition: Reg, then: Reg, otherwise: Reg) {
        let (then, otherwise) = (self.location(then), self.location(otherwise));
        match self.location(condition) {
            Location::Constant(0) => self.asm.copy(to, otherwise),
            Location::Constant(_) | Location::Address(_) => self.asm.copy(to, then),
            tested => {
                self.asm.load(RAX, otherwise);
                self.asm.load(R11, then);
                self.compare_integers(self.type_of(condition), tested, Location::Constant(0));
                self.asm.move_if(Flags::NOT_EQUAL, RAX, R11);
                self.asm.copy(to, RAX.into());
            }
        }
    }
}
