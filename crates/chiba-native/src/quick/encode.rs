//! The bytes of x86-64 instructions, and the labels and symbols that they name.

use chiba_lir::{BlockId, Symbol, Type};

use super::registers::Register;

/// An opcode of one byte, or of `0x0f` and another. A third byte above them is a prefix.
#[derive(Clone, Copy)]
pub struct Opcode(pub u32);

pub const MOV_LOAD: Opcode = Opcode(0x8b);
pub const MOV_STORE: Opcode = Opcode(0x89);
pub const MOV_IMMEDIATE: Opcode = Opcode(0xc7);
pub const LEA: Opcode = Opcode(0x8d);
pub const TEST: Opcode = Opcode(0x85);
pub const MOVSXD: Opcode = Opcode(0x63);
pub const MOVAPS: Opcode = Opcode(0x0f28);
pub const XORPS: Opcode = Opcode(0x0f57);
pub const MOVQ_TO_VECTOR: Opcode = Opcode(0x66_0f6e);
pub const MOVQ_FROM_VECTOR: Opcode = Opcode(0x66_0f7e);

impl Opcode {
    /// The form of an integer instruction for this width. That for bytes is one less.
    pub fn sized(self, ty: Type) -> Self {
        match ty {
            Type::I8 => Self(self.0 - 1),
            Type::I16 => Self(0x66_0000 | self.0),
            _ => self,
        }
    }

    /// The form of an SSE instruction for one float of this type.
    pub fn scalar(self, ty: Type) -> Self {
        Self(if ty == Type::F32 { 0xf3_0000 } else { 0xf2_0000 } | self.0)
    }
}

pub const SSE_LOAD: Opcode = Opcode(0x0f10);
pub const SSE_STORE: Opcode = Opcode(0x0f11);

/// An instruction with one operand, whose register field is more of the opcode.
#[derive(Clone, Copy)]
pub struct Extended(pub Opcode, pub u8);

pub const NOT: Extended = Extended(Opcode(0xf7), 2);
pub const NEG: Extended = Extended(Opcode(0xf7), 3);
pub const CALL_INDIRECT: Extended = Extended(Opcode(0xff), 2);
pub const JUMP_INDIRECT: Extended = Extended(Opcode(0xff), 4);
pub const PUSH: Extended = Extended(Opcode(0xff), 6);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

#[derive(Clone, Copy)]
pub enum Shift {
    Left = 4,
    Right = 5,
    RightSigned = 7,
}

/// A condition code.
#[derive(Clone, Copy)]
pub struct Flags(pub u8);

impl Flags {
    pub const OVERFLOW: Self = Self(0);
    pub const BELOW: Self = Self(2);
    pub const EQUAL: Self = Self(4);
    pub const NOT_EQUAL: Self = Self(5);
    pub const ABOVE: Self = Self(7);
    pub const SIGN: Self = Self(8);
    pub const PARITY: Self = Self(10);
    pub const LESS: Self = Self(12);
    pub const GREATER: Self = Self(15);

    pub fn inverse(self) -> Self {
        Self(self.0 ^ 1)
    }
}

#[derive(Clone, Copy)]
pub enum Operand {
    Register(Register),
    Memory(Register, i32),
    /// No immediate may follow it, since it counts from the end of the instruction.
    Global(Symbol, i32),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

#[derive(Clone, Copy)]
pub struct Label(u32);

impl Label {
    pub fn of(block: BlockId) -> Self {
        Self(block.0)
    }
}

const UNBOUND: u32 = u32::MAX;

/// Four bytes that the linker fills with the distance from them to `symbol + addend`.
pub struct SymbolUse {
    pub offset: u32,
    pub symbol: Symbol,
    pub addend: i32,
}

/// Four bytes for the distance from their end to a label.
struct LabelUse {
    offset: u32,
    label: Label,
}

/// A short jump forwards, over code of a fixed size.
#[must_use]
pub struct Skip(usize);

#[derive(Default)]
pub struct Assembler {
    pub bytes: Vec<u8>,
    pub symbol_uses: Vec<SymbolUse>,
    labels: Vec<u32>,
    label_uses: Vec<LabelUse>,
}

impl Assembler {
    pub(super) fn reset(&mut self, blocks: usize) {
        self.bytes.clear();
        self.symbol_uses.clear();
        self.label_uses.clear();
        self.labels.clear();
        self.labels.resize(blocks, UNBOUND);
    }

    pub(super) fn put<const N: usize>(&mut self, bytes: [u8; N]) {
        self.bytes.extend_from_slice(&bytes);
    }

    /// `ty` decides only the REX prefix: `I64` makes the instruction wide, and `I8` reaches every low byte.
    pub(super) fn op(&mut self, opcode: Opcode, ty: Type, register: Register, operand: impl Into<Operand>) {
        self.encode(opcode, ty, register.0 & 15, operand.into());
    }

    fn encode(&mut self, Opcode(opcode): Opcode, ty: Type, field: u8, operand: Operand) {
        let base = match operand {
            Operand::Register(base) | Operand::Memory(base, _) => base.0 & 15,
            Operand::Global(..) => 0,
        };
        if opcode > 0xffff {
            self.put([(opcode >> 16) as u8]);
        }
        let rex = u8::from(ty == Type::I64) << 3 | field >> 3 << 2 | base >> 3;
        if rex != 0 || ty == Type::I8 && (field | base) >= 4 {
            self.put([0x40 | rex]);
        }
        if opcode & 0xff00 != 0 {
            self.put([0x0f]);
        }
        let (opcode, fields) = (opcode as u8, (field & 7) << 3 | base & 7);
        match operand {
            Operand::Register(_) => self.put([opcode, 0xc0 | fields]),
            Operand::Memory(_, offset) => {
                let is_bare = offset == 0 && base & 7 != 5;
                let short = i8::try_from(offset);
                let mode = if short.is_ok() { u8::from(!is_bare) } else { 2 };
                self.put([opcode, mode << 6 | fields]);
                if base & 7 == 4 {
                    self.put([0x24]);
                }
                match short {
                    Ok(_) if is_bare => {}
                    Ok(offset) => self.put(offset.to_le_bytes()),
                    Err(_) => self.put(offset.to_le_bytes()),
                }
            }
            Operand::Global(symbol, offset) => {
                self.put([opcode, fields | 5]);
                self.distance_to_symbol(symbol, offset);
            }
        }
    }

    pub(super) fn op1(&mut self, Extended(opcode, field): Extended, ty: Type, operand: impl Into<Operand>) {
        self.encode(opcode.sized(ty), ty, field, operand.into());
    }

    /// An instruction whose opcode holds its register.
    pub(super) fn op_in_opcode(&mut self, opcode: u8, ty: Type, register: Register) {
        let rex = u8::from(ty == Type::I64) << 3 | register.0 >> 3;
        if rex != 0 {
            self.put([0x40 | rex]);
        }
        self.put([opcode | register.0 & 7]);
    }

    pub(super) fn push(&mut self, register: Register) {
        self.op_in_opcode(0x50, Type::I32, register);
    }

    pub(super) fn pop(&mut self, register: Register) {
        self.op_in_opcode(0x58, Type::I32, register);
    }

    pub(super) fn immediate(&mut self, ty: Type, value: i32) {
        match ty {
            Type::I8 => self.put([value as u8]),
            Type::I16 => self.put((value as u16).to_le_bytes()),
            _ => self.put(value.to_le_bytes()),
        }
    }

    pub(super) fn alu(&mut self, op: Alu, ty: Type, register: Register, operand: impl Into<Operand>) {
        self.op(Opcode((op as u32) << 3 | 3).sized(ty), ty, register, operand);
    }

    pub(super) fn alu_immediate(&mut self, op: Alu, ty: Type, operand: impl Into<Operand>, value: i32) {
        let is_short = ty != Type::I8 && i8::try_from(value).is_ok();
        self.op1(Extended(Opcode(if is_short { 0x83 } else { 0x81 }), op as u8), ty, operand);
        self.immediate(if is_short { Type::I8 } else { ty }, value);
    }

    pub(super) fn shift_immediate(&mut self, shift: Shift, ty: Type, register: Register, count: u8) {
        self.op1(Extended(Opcode(0xc1), shift as u8), ty, register);
        self.put([count]);
    }

    pub(super) fn move_if(&mut self, flags: Flags, register: Register, operand: impl Into<Operand>) {
        self.op(Opcode(0x0f40 | u32::from(flags.0)), Type::I64, register, operand);
    }

    pub(super) fn distance_to_symbol(&mut self, symbol: Symbol, offset: i32) {
        self.symbol_uses.push(SymbolUse { offset: self.bytes.len() as u32, symbol, addend: offset - 4 });
        self.put([0; 4]);
    }

    pub(super) fn distance_to_label(&mut self, label: Label) {
        self.label_uses.push(LabelUse { offset: self.bytes.len() as u32, label });
        self.put([0; 4]);
    }

    pub(super) fn new_label(&mut self) -> Label {
        self.labels.push(UNBOUND);
        Label(self.labels.len() as u32 - 1)
    }

    pub(super) fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.bytes.len() as u32;
    }

    /// Without flags it always jumps.
    pub(super) fn jump(&mut self, flags: Option<Flags>, label: Label) {
        let distance = i64::from(self.labels[label.0 as usize]) - (self.bytes.len() as i64 + 2);
        match (i8::try_from(distance), flags) {
            (Ok(distance), _) => return self.put([short_jump(flags), distance.cast_unsigned()]),
            (Err(_), Some(flags)) => self.put([0x0f, 0x80 | flags.0]),
            (Err(_), None) => self.put([0xe9]),
        }
        self.distance_to_label(label);
    }

    pub(super) fn skip(&mut self, flags: Option<Flags>) -> Skip {
        self.put([short_jump(flags), 0]);
        Skip(self.bytes.len())
    }

    pub(super) fn land(&mut self, Skip(from): Skip) {
        self.bytes[from - 1] = i8::try_from(self.bytes.len() - from).expect("a skip is short").cast_unsigned();
    }

    pub(super) fn resolve_labels(&mut self) {
        for &LabelUse { offset, label } in &self.label_uses {
            let distance = self.labels[label.0 as usize].wrapping_sub(offset + 4);
            self.bytes[offset as usize..][..4].copy_from_slice(&distance.to_le_bytes());
        }
    }
}

fn short_jump(flags: Option<Flags>) -> u8 {
    flags.map_or(0xeb, |flags| 0x70 | flags.0)
}
