//! Copying values between locations, one at a time or all at once.

use chiba_lir::Type::{F64, I32, I64};

use super::encode::{
    Alu, Assembler, LEA, MOV_IMMEDIATE, MOV_LOAD, MOV_STORE, MOVAPS, MOVQ_FROM_VECTOR, MOVQ_TO_VECTOR, Operand,
    SSE_LOAD, SSE_STORE, XORPS,
};
use super::registers::{Location, RAX, RBP, REGISTER_COUNT, Register, XMM14};

impl Assembler {
    /// Copies all 64 bits. Slot to slot destroys `xmm14`. A constant or an address may destroy the flags, and `rax`
    /// too unless it goes to a general register.
    pub(super) fn copy(&mut self, to: Location, from: Location) {
        match (to, from) {
            (Location::Register(to), _) => self.load(to, from),
            (Location::Stack(offset), Location::Register(from)) => {
                let (opcode, ty) = if from.is_vector() { (SSE_STORE.scalar(F64), F64) } else { (MOV_STORE, I64) };
                self.op(opcode, ty, from, Operand::Memory(RBP, offset));
            }
            (Location::Stack(_), _) if to == from => {}
            (Location::Stack(offset), _) => {
                if let Some(value) = from.immediate() {
                    self.op(MOV_IMMEDIATE, I64, RAX, Operand::Memory(RBP, offset));
                    return self.immediate(I64, value);
                }
                let through = if matches!(from, Location::Stack(_)) { XMM14 } else { RAX };
                self.load(through, from);
                self.copy(to, through.into());
            }
            _ => debug_assert_eq!(to, Location::Nowhere),
        }
    }

    pub(super) fn load(&mut self, to: Register, from: Location) {
        match (to.is_vector(), from) {
            (_, Location::Register(from)) if from == to => {}
            (false, Location::Register(from)) if from.is_vector() => self.op(MOVQ_FROM_VECTOR, I64, from, to),
            (false, Location::Register(from)) => self.op(MOV_LOAD, I64, to, from),
            (true, Location::Register(from)) if from.is_vector() => self.op(MOVAPS, F64, to, from),
            (true, Location::Register(from)) => self.op(MOVQ_TO_VECTOR, I64, to, from),
            (false, Location::Stack(offset)) => self.op(MOV_LOAD, I64, to, Operand::Memory(RBP, offset)),
            (true, Location::Stack(offset)) => self.op(SSE_LOAD.scalar(F64), F64, to, Operand::Memory(RBP, offset)),
            (false, Location::Constant(bits)) => self.load_constant(to, bits),
            (false, Location::Address(symbol)) => self.op(LEA, I64, to, Operand::Global(symbol, 0)),
            (true, Location::Constant(0)) => self.op(XORPS, F64, to, to),
            (true, Location::Constant(_) | Location::Address(_)) => {
                self.load(RAX, from);
                self.load(to, RAX.into());
            }
            (_, Location::Nowhere | Location::Flags) => unreachable!("a value that is used has a place"),
        }
    }

    fn load_constant(&mut self, to: Register, bits: i64) {
        if bits == 0 {
            self.alu(Alu::Xor, I32, to, to);
        } else if let Ok(bits) = u32::try_from(bits) {
            self.op_in_opcode(0xb8, I32, to);
            self.put(bits.to_le_bytes());
        } else if let Ok(bits) = i32::try_from(bits) {
            self.op(MOV_IMMEDIATE, I64, RAX, to);
            self.put(bits.to_le_bytes());
        } else {
            self.op_in_opcode(0xb8, I64, to);
            self.put(bits.to_le_bytes());
        }
    }

    /// The register that the value is in, or else `scratch` with a copy of it.
    pub(super) fn in_register(&mut self, from: Location, scratch: Register) -> Register {
        let register = from.register_or(scratch);
        self.load(register, from);
        register
    }

    /// Likewise, but a value may stay in its slot.
    pub(super) fn operand(&mut self, from: Location, scratch: Register) -> Operand {
        match from {
            Location::Stack(offset) => Operand::Memory(RBP, offset),
            _ => self.in_register(from, scratch).into(),
        }
    }
}

/// Copies that must seem to happen at once. No two have the same destination.
#[derive(Default)]
pub struct Moves {
    pending: Vec<(Location, Location)>,
    /// By [`cell`]. All are back to the default after [`emit`](Self::emit).
    cells: Vec<Cell>,
}

#[derive(Default, Clone, Copy)]
struct Cell {
    readers: u32,
    awaits: Option<Location>,
}

/// Numbers the locations that can be written.
fn cell(location: Location) -> Option<usize> {
    match location {
        Location::Register(register) => Some(register.index()),
        Location::Stack(offset) => Some(REGISTER_COUNT + offset.unsigned_abs() as usize / 4 + usize::from(offset < 0)),
        _ => None,
    }
}

impl Moves {
    pub fn add(&mut self, to: Location, from: Location) {
        if is_needed(to, from) {
            self.pending.push((to, from));
        }
    }

    /// Destroys `rax`, `xmm14` and the flags.
    pub fn emit(&mut self, asm: &mut Assembler) {
        let mut pending = std::mem::take(&mut self.pending);
        if let [(to, from)] = pending[..] {
            asm.copy(to, from);
        } else {
            for &(to, from) in &pending {
                if let (Some(to), Some(source)) = (cell(to), cell(from)) {
                    self.cells.resize(self.cells.len().max(to.max(source) + 1), Cell::default());
                    self.cells[to].awaits = Some(from);
                    self.cells[source].readers += 1;
                }
            }
            let between_cells = || pending.iter().filter(|&&(_, from)| cell(from).is_some());
            between_cells().for_each(|&(to, _)| self.emit_chain(asm, to, Location::Nowhere));
            // Only cycles are left.
            for &(to, _) in between_cells() {
                if let Some(first) = self.cell_at(to).filter(|first| first.awaits.is_some()) {
                    first.readers = 0;
                    asm.load(RAX, to);
                    self.emit_chain(asm, to, to);
                }
            }
            pending.iter().filter(|&&(_, from)| cell(from).is_none()).for_each(|&(to, from)| asm.copy(to, from));
        }
        pending.clear();
        self.pending = pending;
    }

    /// Fills `to` if nothing still reads it, then its source, and so on. What `set_aside` held is in `rax`.
    fn emit_chain(&mut self, asm: &mut Assembler, mut to: Location, set_aside: Location) {
        while let Some(from) = self.cell_at(to).filter(|cell| cell.readers == 0).and_then(|cell| cell.awaits.take()) {
            if from == set_aside {
                return asm.copy(to, RAX.into());
            }
            asm.copy(to, from);
            self.cell_at(from).expect("it was counted").readers -= 1;
            to = from;
        }
    }

    fn cell_at(&mut self, location: Location) -> Option<&mut Cell> {
        self.cells.get_mut(cell(location)?)
    }
}

pub fn is_needed(to: Location, from: Location) -> bool {
    to != from && to != Location::Nowhere
}
