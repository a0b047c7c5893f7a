//! The contents of memory when the module starts.

use chiba_ir::IntType;
use chiba_ir::bir::Type;
use chiba_ir::bir::memory::{self, Placement};
use rustc_hash::FxHashMap;

/// Nothing lies where an immediate points, so its count reads as zero.
pub const START: u32 = (u16::MAX as u32 + 1) * 2 + ALIGNMENT as u32;

const ALIGNMENT: usize = 8;

/// Every static gets room for the widest value.
const STATIC_BYTES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Datum<'a> {
    Text(&'a str),
    String(&'a str),
    /// With this in its code slot.
    Closure(u32),
    Static(&'a str),
    RuntimeState,
}

#[derive(Default)]
pub struct Data<'a> {
    /// From [`START`] on.
    pub bytes: Vec<u8>,
    addresses: FxHashMap<Datum<'a>, u32>,
}

impl<'a> Data<'a> {
    pub fn end(&self) -> u64 {
        u64::from(START) + self.bytes.len() as u64
    }

    pub fn address(&mut self, datum: Datum<'a>) -> u32 {
        *self.addresses.entry(datum).or_insert_with(|| {
            let offset = self.bytes.len();
            append(&mut self.bytes, datum);
            self.bytes.resize(self.bytes.len().next_multiple_of(ALIGNMENT), 0);
            START.wrapping_add(offset as u32)
        })
    }
}

fn append(bytes: &mut Vec<u8>, datum: Datum<'_>) {
    // An object starts with a count that nothing releases, so it is never freed.
    let object = |header: u32| [1, header].into_iter().flat_map(u32::to_le_bytes);
    match datum {
        Datum::Text(text) => bytes.extend(text.bytes().chain([0])),
        Datum::String(text) => {
            let (len, capacity) = (text.len() as u64, text.len() as u64);
            bytes.extend(object(memory::array_header(Type::Int(IntType::U8))));
            bytes.extend([len, capacity].into_iter().flat_map(u64::to_le_bytes).chain(text.bytes()));
        }
        Datum::Closure(code) => {
            bytes.extend(object(Placement::of_closure(&[]).header(0)).chain(u64::from(code).to_le_bytes()));
        }
        Datum::Static(_) => bytes.extend([0; STATIC_BYTES]),
        Datum::RuntimeState => bytes.extend([0; memory::RUNTIME_STATE_BYTES as usize]),
    }
}
