//! The machine code and data of one unit, before they have addresses.

use std::ops::Range;

use chiba_lir::{Import, LinkName, Linkage};
use serde::{Deserialize, Serialize};

/// A compiled unit. It holds no address, so it can be placed anywhere, item by item.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code {
    /// The unit's functions in their order, then its data.
    pub(crate) items: Box<[Item]>,
    pub(crate) imports: Box<[Import]>,
    #[serde(with = "serde_bytes")]
    pub(crate) bytes: Box<[u8]>,
    pub(crate) fixups: Box<[Fixup]>,
}

impl Code {
    /// The C functions that it names, those that code generation brought in included.
    pub fn imports(&self) -> impl Iterator<Item = &str> {
        self.imports.iter().filter_map(|import| match import {
            Import::C(name) => Some(name.as_str()),
            Import::Function(_) | Import::Storage { .. } | Import::Wasi(_) => None,
        })
    }

    pub(crate) fn bytes_of(&self, item: &Item) -> &[u8] {
        &self.bytes[item.bytes.start as usize..item.bytes.end as usize]
    }

    pub(crate) fn fixups_of(&self, item: &Item) -> &[Fixup] {
        &self.fixups[item.fixups.start as usize..item.fixups.end as usize]
    }
}

/// A function or a piece of data.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Item {
    pub kind: ItemKind,
    pub align: u32,
    pub bytes: Range<u32>,
    pub fixups: Range<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum ItemKind {
    Function(LinkName, Linkage),
    Constant,
    /// Written by the program, or by the loader.
    Writable,
}

/// A place in an item that needs an address.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fixup {
    /// From the start of the item.
    pub offset: u32,
    pub kind: FixupKind,
    pub referent: Referent,
    pub addend: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum FixupKind {
    /// The distance from the place to the address.
    Relative32,
    Absolute64,
}

/// An index into the items or the imports of the same [`Code`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Referent {
    Item(u32),
    Import(u32),
}
