//! The quick code generator: x86-64 straight from LIR, with no IR in between.
//!
//! [`liveness`] gives each value one interval, [`allocate`] gives it one location for all of that interval, and one
//! pass then writes the bytes. The bits of a register or slot above its value's width may hold anything.

mod allocate;
mod calls;
mod control;
mod encode;
mod floats;
mod frame;
mod integers;
mod liveness;
mod memory;
mod moves;
mod registers;

use chiba_lir::{BlockId, Conversion, Function, Heat, Inst, Reg, Type, Unit};

use allocate::{Allocator, Frame};
pub use encode::Assembler;
use encode::{Flags, Label};
use liveness::Liveness;
use moves::Moves;
use registers::Location;

/// The working memory, which is kept between functions for the sake of its allocations.
#[derive(Default)]
pub struct Generator {
    liveness: Liveness,
    allocator: Allocator,
    assembler: Assembler,
    moves: Moves,
}

impl Generator {
    pub fn generate(&mut self, unit: &Unit, function: &Function) -> &Assembler {
        let Self { liveness, allocator, assembler: asm, moves } = self;
        liveness.analyse(unit, function);
        let frame = allocator.allocate(liveness, function);
        asm.reset(function.blocks.len());
        let mut emitter =
            Emitter { unit, function, liveness, frame, asm, moves, next_block: None, flags: Flags::NOT_EQUAL };
        emitter.prologue();
        let with_heat = |heat| (0..).map(BlockId).zip(&liveness.blocks).filter(move |(_, block)| block.heat == heat);
        let mut order = with_heat(Heat::Normal).chain(with_heat(Heat::Cold)).map(|(id, _)| id).peekable();
        while let Some(id) = order.next() {
            emitter.next_block = order.peek().copied();
            emitter.block(id);
        }
        self.assembler.resolve_labels();
        &self.assembler
    }
}

struct Emitter<'a> {
    unit: &'a Unit,
    function: &'a Function,
    liveness: &'a Liveness,
    frame: Frame,
    asm: &'a mut Assembler,
    moves: &'a mut Moves,
    /// What control falls into at the end of this block.
    next_block: Option<BlockId>,
    /// The meaning of the value in [`Location::Flags`].
    flags: Flags,
}

impl Emitter<'_> {
    fn block(&mut self, id: BlockId) {
        let (block, facts) = (&self.function.blocks[id.index()], &self.liveness.blocks[id.index()]);
        self.asm.bind(Label::of(id));
        let mut result = Reg(facts.first_value + block.params.len() as u32);
        let mut calls = self.liveness.calls[facts.first_call as usize..].iter();
        for inst in &block.insts {
            let to = if inst.has_result() { self.location(result) } else { Location::Nowhere };
            result.0 += u32::from(inst.has_result());
            match *inst {
                Inst::Call(ty, ref call) => {
                    self.call(call, ty, to, calls.next().expect("each call has a site").saved);
                }
                Inst::Store { base, offset, value } => self.store(base, offset, value),
                Inst::Const(..) | Inst::Address(_) => {}
                _ if to == Location::Nowhere => {}
                Inst::StackPointer => self.asm.copy(to, registers::RSP.into()),
                Inst::Unary(op, operand) => self.unary(op, to, operand),
                Inst::Binary(op, left, right) => self.binary(op, to, left, right),
                Inst::Compare(condition, left, right) => self.compare(condition, to, left, right),
                Inst::Convert(conversion, ty, operand) => self.convert(conversion, ty, to, operand),
                Inst::Select { condition, then, otherwise } => self.select(to, condition, then, otherwise),
                Inst::Load { ty, base, offset } => self.load(ty, to, base, offset),
            }
        }
        self.terminator(&block.terminator);
    }

    fn convert(&mut self, conversion: Conversion, ty: Type, to: Location, operand: Reg) {
        match conversion {
            Conversion::Truncate | Conversion::Bitcast => self.asm.copy(to, self.location(operand)),
            Conversion::SignExtend => self.extend(integers::Sign::Signed, to, operand),
            Conversion::ZeroExtend => self.extend(integers::Sign::Unsigned, to, operand),
            Conversion::Resize => self.resize(to, operand),
            Conversion::SignedToFloat => self.signed_to_float(ty, to, operand),
            Conversion::UnsignedToFloat => self.unsigned_to_float(ty, to, operand),
            Conversion::FloatToSigned => self.float_to_signed(ty, to, operand),
            Conversion::FloatToUnsigned => self.float_to_unsigned(ty, to, operand),
        }
    }

    fn location(&self, reg: Reg) -> Location {
        self.liveness.values[reg.index()].location
    }

    fn type_of(&self, reg: Reg) -> Type {
        self.liveness.values[reg.index()].ty
    }
}
