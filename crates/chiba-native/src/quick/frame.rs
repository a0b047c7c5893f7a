//! Entering and leaving a function.

use chiba_lir::Type::{I32, I64};
use chiba_lir::{BlockId, Callee, Condition, Inst, Reg, Symbol, Terminator};

use super::Emitter;
use super::encode::{Alu, Flags, LEA, Label, MOV_STORE, Operand};
use super::registers::{Arguments, Location, R11, RAX, RBP, RSP};

const PAGE: i32 = 4096;
const LEAVE: u8 = 0xc9;
const RETURN: u8 = 0xc3;
const RETURN_AND_POP: u8 = 0xc2;

impl Emitter<'_> {
    pub(super) fn prologue(&mut self) {
        self.asm.push(RBP);
        self.asm.load(RBP, RSP.into());
        let deepest = self.frame.size + self.liveness.outgoing;
        if deepest > PAGE
            && let Some((limit, overflow)) = self.stack_check()
        {
            // The function's own check would come too late for a frame that jumps the margin below the limit.
            self.asm.op(LEA, I64, RAX, Operand::Memory(RBP, -deepest));
            self.asm.alu(Alu::Cmp, I64, RAX, Operand::Global(limit, 0));
            self.asm.jump(Some(Flags::BELOW), Label::of(overflow));
        }
        self.frame.callee_saved.members().for_each(|register| self.asm.push(register));
        self.reserve(self.bytes_below_pushes());
        let mut places = Arguments::default();
        for (param, &ty) in self.liveness.params_of(BlockId(0)).zip(self.function.params()) {
            self.moves.add(self.location(param), places.place(ty));
        }
        self.moves.emit(self.asm);
    }

    /// If the function starts by comparing the stack pointer with a limit: where the limit is, and the block for an
    /// overflow, which needs no frame.
    fn stack_check(&self) -> Option<(Symbol, BlockId)> {
        let entry = &self.function.blocks[0];
        let nth = |index| Reg(entry.params.len() as u32 + index);
        let [Inst::Address(limit), ref rest @ ..] = entry.insts[..] else { return None };
        let Terminator::Branch { condition, ref then, .. } = entry.terminator else { return None };
        let load = Inst::Load { ty: I64, base: nth(0), offset: 0 };
        let overflow = &self.function.blocks[then.block.index()];
        let needs_no_frame = overflow.insts.iter().all(|inst| match inst {
            Inst::Const(..) | Inst::Address(_) => true,
            Inst::Call(None, call) => {
                let is_fixed = |&arg: &Reg| matches!(self.location(arg), Location::Constant(_) | Location::Address(_));
                matches!(call.callee, Callee::Direct(_)) && call.args.iter().all(is_fixed)
            }
            _ => false,
        });
        let is_check = *rest == [Inst::StackPointer, load, Inst::Compare(Condition::ULt, nth(1), nth(2))]
            && condition == nth(3)
            && overflow.terminator == Terminator::Unreachable;
        (is_check && needs_no_frame).then_some((limit, then.block))
    }

    fn bytes_below_pushes(&self) -> i32 {
        self.frame.size - self.frame.callee_saved.size() * 8
    }

    /// Touches each page on the way down, so that a guard page cannot be jumped.
    fn reserve(&mut self, bytes: i32) {
        if bytes >= PAGE {
            self.asm.load(RAX, Location::Constant((bytes / PAGE).into()));
            let again = self.asm.new_label();
            self.asm.bind(again);
            self.asm.alu_immediate(Alu::Sub, I64, RSP, PAGE);
            self.asm.op(MOV_STORE, I32, RAX, Operand::Memory(RSP, 0));
            self.asm.alu_immediate(Alu::Sub, I32, RAX, 1);
            self.asm.jump(Some(Flags::NOT_EQUAL), again);
        }
        self.move_stack_pointer(-(bytes % PAGE));
    }

    pub(super) fn move_stack_pointer(&mut self, bytes: i32) {
        if bytes != 0 {
            self.asm.alu_immediate(Alu::Add, I64, RSP, bytes);
        }
    }

    pub(super) fn restore_callee_saved(&mut self) {
        for (register, index) in self.frame.callee_saved.members().zip(1..) {
            self.asm.load(register, Location::Stack(-8 * index));
        }
    }

    /// Leaves the return address on top of the stack.
    pub(super) fn leave(&mut self) {
        let mut pushed = self.frame.callee_saved;
        if pushed.size() == 0 && self.frame.size > 0 {
            return self.asm.put([LEAVE]);
        }
        self.move_stack_pointer(self.bytes_below_pushes());
        while let Some(register) = pushed.highest() {
            self.asm.pop(register);
            pushed.0 ^= 1 << register.0;
        }
        self.asm.pop(RBP);
    }

    /// The callee pops its own arguments.
    pub(super) fn leave_and_return(&mut self) {
        self.leave();
        match u16::try_from(self.frame.incoming).map(u16::to_le_bytes) {
            Ok([0, 0]) => self.asm.put([RETURN]),
            Ok([low, high]) => self.asm.put([RETURN_AND_POP, low, high]),
            Err(_) => {
                self.asm.pop(R11);
                self.move_stack_pointer(self.frame.incoming);
                self.asm.push(R11);
                self.asm.put([RETURN]);
            }
        }
    }
}
