//! Loads and stores.

use chiba_lir::{Reg, Type};

use super::Emitter;
use super::encode::{MOV_IMMEDIATE, MOV_STORE, Operand, SSE_LOAD, SSE_STORE};
use super::integers::Sign;
use super::registers::{Location, R11, RAX};

/// A greater offset from a symbol might put the address out of the linker's reach.
const MAX_SYMBOL_OFFSET: i32 = 1 << 16;

impl Emitter<'_> {
    pub(super) fn load(&mut self, ty: Type, to: Location, base: Reg, offset: i32) {
        let (place, register) = (self.place(base, offset), to.register_or(RAX));
        if register.is_vector() {
            self.asm.op(SSE_LOAD.scalar(ty), ty, register, place);
        } else {
            self.asm.widen(Sign::Unsigned, as_integer(ty), register, place);
        }
        self.asm.copy(to, register.into());
    }

    pub(super) fn store(&mut self, base: Reg, offset: i32, value: Reg) {
        let (place, ty, value) = (self.place(base, offset), self.type_of(value), self.location(value));
        let width = as_integer(ty);
        if let (Some(value), Operand::Memory(..)) = (value.immediate(), place) {
            self.asm.op(MOV_IMMEDIATE.sized(width), width, RAX, place);
            return self.asm.immediate(width, value);
        }
        match self.asm.in_register(value, RAX) {
            register if register.is_vector() => self.asm.op(SSE_STORE.scalar(ty), ty, register, place),
            register => self.asm.op(MOV_STORE.sized(width), width, register, place),
        }
    }

    fn place(&mut self, base: Reg, offset: i32) -> Operand {
        match self.location(base) {
            Location::Address(symbol) if (0..MAX_SYMBOL_OFFSET).contains(&offset) => Operand::Global(symbol, offset),
            base => Operand::Memory(self.asm.in_register(base, R11), offset),
        }
    }
}

/// The integer type of the same width.
pub fn as_integer(ty: Type) -> Type {
    match ty {
        Type::F32 => Type::I32,
        Type::F64 => Type::I64,
        _ => ty,
    }
}
