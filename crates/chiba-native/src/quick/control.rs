//! Terminators: jumps, branches and switches.

use chiba_lir::Type::{I32, I64};
use chiba_lir::{BlockId, Reg, Target, Terminator};

use super::Emitter;
use super::encode::{Alu, Flags, JUMP_INDIRECT, Label, MOVSXD, Operand};
use super::integers::Sign;
use super::moves::is_needed;
use super::registers::{Location, R11, RAX, Register};
use crate::switch::{Case, Search};

const UNDEFINED_INSTRUCTION: [u8; 2] = [0x0f, 0x0b];
/// `lea r11, [rip + ...]`
const LEA_R11: [u8; 3] = [0x4c, 0x8d, 0x1d];
/// `lea r11, [r11 + 4 * rax + 4]`
const LEA_END_OF_ENTRY: [u8; 5] = [0x4d, 0x8d, 0x5c, 0x83, 0x04];

impl Emitter<'_> {
    pub(super) fn terminator(&mut self, terminator: &Terminator) {
        match terminator {
            Terminator::Jump(target) => self.take_edge(target, self.next_block),
            Terminator::Branch { condition, then, otherwise } => self.branch(*condition, then, otherwise),
            Terminator::Switch { value, cases, default } => {
                self.extend(Sign::Unsigned, RAX.into(), *value);
                self.switch(cases, *default, self.next_block);
            }
            Terminator::Return(value) => {
                if let Some(value) = *value {
                    self.asm.load(Register::for_result(self.type_of(value)), self.location(value));
                }
                self.leave_and_return();
            }
            Terminator::TailCall(call) => self.tail_call(call),
            Terminator::Unreachable => self.asm.put(UNDEFINED_INSTRUCTION),
        }
    }

    fn branch(&mut self, condition: Reg, then: &Target, otherwise: &Target) {
        let flags = match self.location(condition) {
            Location::Flags => self.flags,
            tested => {
                self.compare_integers(self.type_of(condition), tested, Location::Constant(0));
                Flags::NOT_EQUAL
            }
        };
        // An edge without moves can be taken by the conditional jump itself.
        let is_then_last = match (self.has_moves(then), self.has_moves(otherwise)) {
            (true, false) => true,
            (false, true) => false,
            _ => Some(then.block) == self.next_block,
        };
        let (flags, first, last) =
            if is_then_last { (flags.inverse(), otherwise, then) } else { (flags, then, otherwise) };
        if self.has_moves(first) {
            let past = self.asm.new_label();
            self.asm.jump(Some(flags.inverse()), past);
            self.take_edge(first, None);
            self.asm.bind(past);
        } else {
            self.asm.jump(Some(flags), Label::of(first.block));
        }
        self.take_edge(last, self.next_block);
    }

    fn has_moves(&self, target: &Target) -> bool {
        let mut pairs = self.liveness.params_of(target.block).zip(&target.args);
        pairs.any(|(param, &arg)| is_needed(self.location(param), self.location(arg)))
    }

    fn take_edge(&mut self, target: &Target, follows: Option<BlockId>) {
        if !target.args.is_empty() {
            for (param, &arg) in self.liveness.params_of(target.block).zip(&target.args) {
                self.moves.add(self.location(param), self.location(arg));
            }
            self.moves.emit(self.asm);
        }
        self.go_to(target.block, follows);
    }

    fn go_to(&mut self, block: BlockId, follows: Option<BlockId>) {
        if Some(block) != follows {
            self.asm.jump(None, Label::of(block));
        }
    }

    /// On the value in `rax`.
    fn switch(&mut self, cases: &[Case], default: BlockId, follows: Option<BlockId>) {
        match Search::among(cases) {
            Search::OneByOne => {
                for &(bits, block) in cases {
                    self.compare_rax(bits);
                    self.asm.jump(Some(Flags::EQUAL), Label::of(block));
                }
                self.go_to(default, follows);
            }
            Search::Bisect => {
                let (lower, upper) = cases.split_at(cases.len() / 2);
                let below = self.asm.new_label();
                self.compare_rax(upper[0].0);
                self.asm.jump(Some(Flags::BELOW), below);
                self.switch(upper, default, None);
                self.asm.bind(below);
                self.switch(lower, default, follows);
            }
            Search::Table => self.jump_table(cases, default),
        }
    }

    fn compare_rax(&mut self, bits: u64) {
        self.compare_integers(I64, RAX.into(), Location::Constant(bits.cast_signed()));
    }

    /// Each entry is the distance from its own end to a block.
    fn jump_table(&mut self, cases: &[Case], default: BlockId) {
        let (least, greatest) = (cases[0].0, cases[cases.len() - 1].0);
        if least != 0 {
            self.asm.load(R11, Location::Constant(least.cast_signed()));
            self.asm.alu(Alu::Sub, I64, RAX, R11);
        }
        self.compare_rax(greatest - least);
        self.asm.jump(Some(Flags::ABOVE), Label::of(default));
        let table = self.asm.new_label();
        self.asm.put(LEA_R11);
        self.asm.distance_to_label(table);
        self.asm.put(LEA_END_OF_ENTRY);
        self.asm.op(MOVSXD, I64, RAX, Operand::Memory(R11, -4));
        self.asm.alu(Alu::Add, I64, RAX, R11);
        self.asm.op1(JUMP_INDIRECT, I32, RAX);
        self.asm.bind(table);
        let mut rest = cases.iter().peekable();
        for bits in least..=greatest {
            let block = rest.next_if(|case| case.0 == bits).map_or(default, |case| case.1);
            self.asm.distance_to_label(Label::of(block));
        }
    }
}
