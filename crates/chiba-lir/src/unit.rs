//! Units, and the functions, data and imports in them.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Inst, Terminator, Type};

/// What is compiled and replaced as one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unit {
    /// No two are equal.
    pub imports: Box<[Import]>,
    pub data: Box<[Data]>,
    /// No two have the same name.
    pub functions: Box<[Function]>,
}

/// The name by which the linker finds something. It may hold any character.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct LinkName(Arc<str>);

impl LinkName {
    /// The text, without any quoting.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for LinkName {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for LinkName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Something that the linker supplies. Each kind has a namespace of its own.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Import {
    /// A public function of any unit.
    Function(LinkName),
    /// Zeroed memory aligned to 8, which exists because it is named. It has the largest size that is asked for.
    Storage { name: LinkName, bytes: u32 },
    /// A C function. Each call brings its own signature, and the address cannot be taken.
    C(LinkName),
    /// A WASI function, which no native program has.
    Wasi(LinkName),
}

impl Import {
    /// Whether it is a function with the C calling convention.
    pub fn is_foreign(&self) -> bool {
        matches!(self, Self::C(_) | Self::Wasi(_))
    }
}

/// How a unit refers to something that has an address.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Symbol {
    Function(FunctionId),
    Data(DataId),
    Import(ImportId),
}

/// Initialised memory, aligned to 8 and private to its unit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Data {
    pub access: Access,
    pub bytes: Box<[u8]>,
    /// In ascending order, without overlap.
    pub relocations: Box<[Relocation]>,
}

/// Whether the program may store into a data item.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Constant,
    Writable,
}

/// Has the linker write `symbol + addend` over the 8 bytes at `offset`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u32,
    pub symbol: Symbol,
    pub addend: i32,
}

/// A function with Chiba's calling convention. Its address is even.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    pub name: LinkName,
    pub linkage: Linkage,
    pub result: Option<Type>,
    /// Nothing jumps to the first. Every other is the successor of an earlier one, so all are reachable and
    /// definitions come before their uses.
    pub blocks: Box<[Block]>,
}

impl Function {
    /// The types of its parameters, which are those of its first block.
    pub fn params(&self) -> &[Type] {
        self.blocks.first().map_or(&[], |entry| &entry.params)
    }
}

/// Who may name a function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Linkage {
    /// Any unit, through [`Import::Function`].
    Public,
    /// Its own unit. The name is only for debuggers.
    Local,
    /// As `Local`, and it keeps every register. It gives nothing, takes one integer, and is only called directly.
    Preserving,
}

/// A run of instructions with one way in and one terminator.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    pub heat: Heat,
    pub params: Box<[Type]>,
    pub insts: Box<[Inst]>,
    pub terminator: Terminator,
}

/// A hint for laying out blocks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Heat {
    Normal,
    /// Seldom run, and best kept out of the way.
    Cold,
}

macro_rules! indexes {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            /// The number, for indexing.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

indexes! {
    /// An index into [`Unit::functions`].
    FunctionId,
    /// An index into [`Unit::data`].
    DataId,
    /// An index into [`Unit::imports`].
    ImportId,
    /// An index into [`Function::blocks`].
    BlockId,
    /// A virtual register. Block parameters and instruction results take the numbers from zero up, in the order
    /// in which they stand in their function, so no definition needs to store its own.
    Reg,
}
