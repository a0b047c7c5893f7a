//! How objects lie in memory, on every target.
//!
//! A reference takes 8 bytes. If its low bit is set it is an immediate, `tag << 1 | 1`. Otherwise it points at
//! a `u32` count and a `u32` header: the tag in bits 0 to 15, the allocator's size class in bits 16 to 20 (zero
//! as generated), and the number of slots in bits 21 to 31. The slots are the fields that hold objects. They
//! come first, so that one routine frees every object. A closure's first slot is its code, made odd by adding
//! one so that it passes for an immediate.
//!
//! ```
//! use chiba_ir::bir::Type;
//! use chiba_ir::bir::memory::Placement;
//!
//! let placement = Placement::of_object(&[Type::Bool, Type::Object]);
//! assert_eq!((placement.offsets, placement.slots, placement.bytes), (vec![16, 8], 1, 24));
//! ```

use rustc_hash::FxHashMap;

use super::{Shape, Type};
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
/// The offset in the run-time state of the allocator's free lists: for each size class, the `u64` address of a free
/// block, or zero. A free block starts with the address of the next. The checking allocator leaves all lists empty.
#[doc(hidden)]
pub const FREE_LISTS_OFFSET: u32 = 256;
/// The lowest bit of the size class in the header.
#[doc(hidden)]
pub const SIZE_CLASS_SHIFT: u32 = 16;

const SIZE_CLASSES: u32 = 32;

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

    /// The free list that may serve the object, unless it is too large for any.
    #[doc(hidden)]
    pub fn size_class(&self) -> Option<u32> {
        Some(self.bytes / 8).filter(|&words| words < SIZE_CLASSES)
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

/// What a shape describes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[doc(hidden)]
pub enum Holder {
    /// The fields of an object.
    Object,
    /// The captures of a closure.
    Closure,
}

impl Holder {
    /// Places a shape.
    pub fn place(self, shape: &[Type]) -> Placement {
        match self {
            Self::Object => Placement::of_object(shape),
            Self::Closure => Placement::of_closure(shape),
        }
    }
}

/// Places each shape once, which keeps the reading of every field of a wide object linear.
#[derive(Debug, Default)]
#[doc(hidden)]
pub struct Placements {
    /// By the shape's address, since hashing it would cost as much as placing it. Holding it keeps that address taken.
    known: FxHashMap<(Holder, usize), (Shape, Placement)>,
}

impl Placements {
    /// The offset of a field. Panics if the shape has no such field.
    pub fn offset(&mut self, holder: Holder, shape: &Shape, index: u32) -> u32 {
        let entry = self.known.entry((holder, shape.as_ptr().addr()));
        entry.or_insert_with(|| (shape.clone(), holder.place(shape))).1.offsets[index as usize]
    }
}
