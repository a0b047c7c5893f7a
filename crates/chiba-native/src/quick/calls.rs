//! Calls and tail calls, in Cranelift's `tail` convention or in C's. They differ only in who pops the arguments.

use chiba_lir::Type::{I32, I64};
use chiba_lir::{Call, Callee, Reg, Type};

use super::Emitter;
use super::encode::{CALL_INDIRECT, Extended, JUMP_INDIRECT, LEA, MOV_LOAD, Operand, PUSH};
use super::registers::{Arguments, FIRST_STACK_ARGUMENT, Location, R11, RAX, RBP, RSP, Register, Registers};
use crate::convention::{callee_and_args, is_foreign};

const CALL: u8 = 0xe8;
const JUMP: u8 = 0xe9;

impl Emitter<'_> {
    pub(super) fn call(&mut self, call: &Call, result: Option<Type>, to: Location, saved: Registers) {
        let slots_end = self.frame.slots_end;
        let saves = || saved.members().zip((1..).map(|index| Location::Stack(-slots_end - 8 * index)));
        saves().for_each(|(register, slot)| self.asm.copy(slot, register.into()));
        let (callee, pushed) = self.pass_arguments(call);
        let is_foreign = is_foreign(self.unit, call);
        if is_foreign && matches!(callee, Callee::Indirect(_)) {
            // What the linker's stub does for a direct call, in case the callee is variadic.
            self.asm.load(RAX, Location::Constant(8));
        }
        self.transfer(callee, CALL, CALL_INDIRECT);
        if is_foreign {
            self.move_stack_pointer(pushed);
        }
        if let Some(ty) = result {
            self.asm.copy(to, Register::for_result(ty).into());
        }
        saves().for_each(|(register, slot)| self.asm.load(register, slot));
    }

    pub(super) fn tail_call(&mut self, call: &Call) {
        let (callee, pushed) = self.pass_arguments(call);
        if pushed == 0 && self.frame.incoming == 0 {
            self.leave();
        } else {
            // The top of the callee's frame is built below this one, and moved up to end where the old arguments did.
            self.push(Location::Stack(8));
            self.push(Location::Stack(0));
            self.restore_callee_saved();
            let new_base = self.frame.incoming - pushed;
            for offset in (0..(FIRST_STACK_ARGUMENT + pushed) / 8).rev().map(|word| word * 8) {
                self.asm.op(MOV_LOAD, I64, RAX, Operand::Memory(RSP, offset));
                self.asm.copy(Location::Stack(new_base + offset), RAX.into());
            }
            self.asm.op(LEA, I64, RSP, Operand::Memory(RBP, new_base));
            self.asm.pop(RBP);
        }
        self.transfer(callee, JUMP, JUMP_INDIRECT);
    }

    /// Leaves the address of an indirect callee in `r11`, and gives the bytes that were pushed.
    fn pass_arguments(&mut self, call: &Call) -> (Callee, i32) {
        let (callee, args) = callee_and_args(self.unit, call, |reg| self.type_of(reg) == I64);
        let mut places = Arguments::default();
        // Empty, and so not allocated, for nearly every call.
        let mut on_stack: Vec<Reg> = Vec::new();
        for &arg in args {
            match places.place(self.type_of(arg)) {
                Location::Stack(_) => on_stack.push(arg),
                register => self.moves.add(register, self.location(arg)),
            }
        }
        if on_stack.len() % 2 == 1 {
            self.asm.push(RAX);
        }
        on_stack.into_iter().rev().for_each(|arg| self.push(self.location(arg)));
        if let Callee::Indirect(address) = callee {
            self.asm.load(R11, self.location(address));
        }
        self.moves.emit(self.asm);
        (callee, places.stack_bytes())
    }

    fn push(&mut self, value: Location) {
        match value {
            Location::Stack(offset) => self.asm.op1(PUSH, I32, Operand::Memory(RBP, offset)),
            Location::Register(register) if !register.is_vector() => self.asm.push(register),
            _ => {
                self.asm.load(RAX, value);
                self.asm.push(RAX);
            }
        }
    }

    fn transfer(&mut self, callee: Callee, direct: u8, indirect: Extended) {
        match callee {
            Callee::Direct(symbol) => {
                self.asm.put([direct]);
                self.asm.distance_to_symbol(symbol, 0);
            }
            Callee::Indirect(_) => self.asm.op1(indirect, I32, R11),
        }
    }
}
