//! The machine's registers, their roles, and the places where a value can be.

use chiba_lir::{Symbol, Type};

/// The general registers by their hardware numbers, then the vector registers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Register(pub u8);

pub const REGISTER_COUNT: usize = 32;

pub const RCX: Register = Register(1);
pub const RDX: Register = Register(2);
pub const RSP: Register = Register(4);
pub const RBP: Register = Register(5);
pub const XMM0: Register = Register(16);

// These four never hold a value from one instruction of LIR to the next.
pub const RAX: Register = Register(0);
pub const R11: Register = Register(11);
pub const XMM14: Register = Register(30);
pub const XMM15: Register = Register(31);

impl Register {
    pub fn is_vector(self) -> bool {
        self.0 >= XMM0.0
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    /// Where a function leaves a result of this type.
    pub fn for_result(ty: Type) -> Self {
        if ty.is_float() { XMM0 } else { RAX }
    }
}

/// A set of registers, which iterates in ascending order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Registers(pub u32);

/// `rcx`, `rdx`, `rsi`, `rdi` and `r8` to `r10`.
pub const CALLER_SAVED: Registers = Registers(0x07c6);
/// `rbx` and `r12` to `r15`.
pub const CALLEE_SAVED: Registers = Registers(0xf008);
/// `xmm0` to `xmm13`, none of which a call keeps.
pub const VECTORS: Registers = Registers(0x3fff_0000);

impl Registers {
    pub fn contains(self, register: Register) -> bool {
        self.0 >> register.0 & 1 == 1
    }

    pub fn insert(&mut self, register: Register) {
        self.0 |= 1 << register.0;
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn size(self) -> i32 {
        self.0.count_ones() as i32
    }

    pub fn highest(self) -> Option<Register> {
        self.0.checked_ilog2().map(|number| Register(number as u8))
    }

    pub fn members(self) -> impl Iterator<Item = Register> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let lowest = (rest != 0).then(|| Register(rest.trailing_zeros() as u8));
            rest &= rest.wrapping_sub(1);
            lowest
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Location {
    /// The value is never used.
    Nowhere,
    Register(Register),
    /// Eight bytes at this distance from the frame pointer.
    Stack(i32),
    /// Sign-extended, and made again at each use. So is an address.
    Constant(i64),
    Address(Symbol),
    /// A comparison that only the branch right after it reads.
    Flags,
}

impl From<Register> for Location {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl Location {
    /// The register in which to compute a value that belongs here.
    pub fn register_or(self, scratch: Register) -> Register {
        if let Self::Register(register) = self { register } else { scratch }
    }

    pub fn immediate(self) -> Option<i32> {
        if let Self::Constant(bits) = self { bits.try_into().ok() } else { None }
    }
}

/// Deals out the places of arguments, which are the same for C and for Cranelift's `tail` convention.
#[derive(Default)]
pub struct Arguments {
    integers: usize,
    floats: u8,
    pub on_stack: i32,
}

/// From the frame pointer, past the caller's frame pointer and the return address.
pub const FIRST_STACK_ARGUMENT: i32 = 16;

impl Arguments {
    /// The place of the next argument, as the callee sees it.
    pub fn place(&mut self, ty: Type) -> Location {
        const INTEGERS: [u8; 6] = [7, 6, 2, 1, 8, 9];
        if ty.is_float() && self.floats < 8 {
            self.floats += 1;
            Register(XMM0.0 + self.floats - 1).into()
        } else if !ty.is_float() && self.integers < INTEGERS.len() {
            self.integers += 1;
            Register(INTEGERS[self.integers - 1]).into()
        } else {
            self.on_stack += 1;
            Location::Stack(FIRST_STACK_ARGUMENT + (self.on_stack - 1) * 8)
        }
    }

    /// With the padding that keeps the stack aligned.
    pub fn stack_bytes(&self) -> i32 {
        (self.on_stack * 8 + 15) & !15
    }
}
