//! How objects lie in memory, on every target.
//!
//! A reference takes 8 bytes. If its low bit is set it is an immediate, `tag << 1 | 1`. Otherwise it points at
//! a `u32` count and a `u32` header: the tag in bits 0 to 15, the allocator's size class in bits 16 to 20 (zero
//! as generated), and the number of slots in bits 21 to 31. The slots are the fields that hold objects. They
//! come first, so that one routine frees every object. A closure's first slot is its code, made odd by adding
//! one so that it passes for an immediate.

use super::Type;
use crate::FloatType;

/// The offset of the `u32` header, and of the `u16` tag in it.
pub const HEADER_OFFSET: u32 = 4;
/// The offset of the first slot.
pub const FIELDS_OFFSET: u32 = 8;
/// The offset of an array's `u64` length.
pub const ARRAY_LEN_OFFSET: u32 = 8;
/// The offset of an array's `u64` capacity.
pub const ARRAY_CAPACITY_OFFSET: u32 = 16;
/// The offset of an array's first element.
pub const ARRAY_DATA_OFFSET: u32 = 24;
/// The most slots that one object can have.
pub const MAX_SLOTS: u32 = 2046;
/// The size of the run-time state, which starts as zeros. Its first `u64` is the lowest usable stack address.
pub const RUNTIME_STATE_BYTES: u32 = 4096;

/// The number of slots that marks an array of objects.
const ARRAY_OF_OBJECTS: u32 = MAX_SLOTS + 1;

/// The bytes that a value takes in an object or an array.
pub fn size_of(ty: Type) -> u32 {
    match ty {
        Type::Bool => 1,
        Type::Int(int) => int.bits() / 8,
        Type::Float(FloatType::F32) => 4,
        Type::Float(FloatType::F64) | Type::Ptr | Type::Object => 8,
    }
}

/// The header of an array.
pub fn array_header(element: Type) -> u32 {
    header(0, if element == Type::Object { ARRAY_OF_OBJECTS } else { 0 })
}

fn header(tag: u16, slots: u32) -> u32 {
    u32::from(tag) | slots << 21
}

/// Where the fields of an object lie.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// The offset of each field of the shape.
    pub offsets: Vec<u32>,
    /// The number of slots.
    pub slots: u32,
    /// The object's size: a multiple of 8, the header included.
    pub bytes: u32,
}

impl Placement {
    /// Places the fields of a tuple, a record, a variant or a cell.
    pub fn of_object(shape: &[Type]) -> Self {
        Self::after_slots(0, shape)
    }

    /// Places the captures of a closure, after its code.
    pub fn of_closure(shape: &[Type]) -> Self {
        Self::after_slots(1, shape)
    }

    /// The header of an object with this placement.
    pub fn header(&self, tag: u16) -> u32 {
        header(tag, self.slots)
    }

    fn after_slots(reserved: u32, shape: &[Type]) -> Self {
        let slots = reserved + shape.iter().filter(|&&ty| ty == Type::Object).count() as u32;
        let mut next_slot = FIELDS_OFFSET + reserved * 8;
        let mut next_scalar = FIELDS_OFFSET + slots * 8;
        let place = |&ty: &Type| {
            let next = if ty == Type::Object { &mut next_slot } else { &mut next_scalar };
            let offset = next.next_multiple_of(size_of(ty));
            *next = offset + size_of(ty);
            offset
        };
        let offsets = shape.iter().map(place).collect();
        Self { offsets, slots, bytes: next_scalar.next_multiple_of(8) }
    }
}
