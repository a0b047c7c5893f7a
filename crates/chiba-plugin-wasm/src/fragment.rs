//! What a unit becomes: function bodies with holes for whatever only the link step can number.

use std::borrow::Cow;

use chiba_plugin::{Artifact, Error};
use serde::{Deserialize, Serialize};

/// A hole is a LEB128 number padded to this length. Below 2^31 it reads the same signed and unsigned.
pub const HOLE_BYTES: usize = 5;

/// The global that holds the bytes of stack that are left for the function being called.
pub const STACK_GLOBAL: u32 = 0;

const MAX_FILE_STEM: usize = 80;

#[derive(Serialize, Deserialize)]
pub struct Fragment<'a> {
    #[serde(borrow)]
    pub references: Vec<Reference<'a>>,
    #[serde(borrow)]
    pub functions: Vec<Function<'a>>,
}

#[derive(Serialize, Deserialize)]
pub struct Function<'a> {
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    pub visibility: Visibility,
    #[serde(borrow)]
    pub export: Option<Export<'a>>,
    pub ty: FunctionType,
    /// Its locals and code, as the code section holds them.
    #[serde(borrow)]
    pub body: Cow<'a, [u8]>,
    pub holes: Vec<Hole>,
}

/// How the host calls a function.
#[derive(Serialize, Deserialize, PartialEq)]
pub struct Export<'a> {
    pub name: &'a str,
    pub params: Vec<chiba_ir::bir::Type>,
}

/// Who may call a function.
#[derive(Serialize, Deserialize, PartialEq, Eq)]
pub enum Visibility {
    Fragment,
    Module,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Hole {
    /// Where it starts in the body.
    pub offset: u32,
    /// An index into [`Fragment::references`].
    pub reference: u32,
}

/// What fills a hole. A `u32` is an index into [`Fragment::functions`].
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reference<'a> {
    /// The index of one of the fragment's own functions.
    Own(u32),
    /// The index of a function that any fragment may define.
    Function(#[serde(borrow)] Cow<'a, str>),
    /// The index of an imported function.
    Import(#[serde(borrow)] Import<'a>),
    /// The index of a type.
    Type(FunctionType),
    /// What a closure holds for its code: the function's index in the table, as an immediate.
    Code(u32),
    /// The address of a closure with no captures.
    Closure(u32),
    /// The address of bytes that end with a NUL.
    Text(&'a str),
    /// The address of a string object.
    String(&'a str),
    /// The address of the storage of the static with this path.
    Static(&'a str),
    /// The address of the run-time state.
    RuntimeState,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Import<'a> {
    pub module: &'a str,
    pub name: &'a str,
    pub ty: FunctionType,
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FunctionType {
    pub params: Vec<Machine>,
    pub result: Option<Machine>,
}

/// The type of a WASM value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Machine {
    I32,
    I64,
    F32,
    F64,
}

impl From<Machine> for wasm_encoder::ValType {
    fn from(ty: Machine) -> Self {
        match ty {
            Machine::I32 => Self::I32,
            Machine::I64 => Self::I64,
            Machine::F32 => Self::F32,
            Machine::F64 => Self::F64,
        }
    }
}

impl<'a> Fragment<'a> {
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_extend(self, Vec::new()).expect("a vector takes any number of bytes")
    }

    pub fn read(artifact: &'a Artifact) -> Result<Self, Error> {
        let fragment = postcard::from_bytes(&artifact.bytes).ok().filter(Self::is_consistent);
        fragment.ok_or_else(|| Error::new(format!("`{}` is not a WASM fragment", artifact.name)))
    }

    /// The hash keeps apart symbols that differ only in case, in punctuation, or far from their start.
    pub fn file_name(&self) -> String {
        let shared = self.functions.iter().filter(|function| function.visibility != Visibility::Fragment);
        let symbol = shared.map(|function| &*function.name).min().unwrap_or_default();
        let safe = |(index, c): (usize, char)| if c.is_ascii_alphanumeric() || c == '.' && index > 0 { c } else { '_' };
        let stem: String = symbol.chars().enumerate().take(MAX_FILE_STEM).map(safe).collect();
        format!("{stem}-{}.fragment", &blake3::hash(symbol.as_bytes()).to_hex()[..24])
    }

    fn is_consistent(&self) -> bool {
        let names_a_function = |reference: &Reference<'_>| match *reference {
            Reference::Own(index) | Reference::Code(index) | Reference::Closure(index) => {
                (index as usize) < self.functions.len()
            }
            _ => true,
        };
        let has_room = |function: &Function<'_>| {
            function.holes.iter().all(|hole| {
                let ends_inside = hole.offset as usize + HOLE_BYTES <= function.body.len();
                hole.offset > 0 && ends_inside && (hole.reference as usize) < self.references.len()
            })
        };
        self.references.iter().all(names_a_function) && self.functions.iter().all(has_room)
    }
}

/// The opcodes that a hole follows.
pub mod opcode {
    pub const CALL: u8 = 0x10;
    pub const CALL_INDIRECT: u8 = 0x11;
    pub const RETURN_CALL: u8 = 0x12;
    pub const RETURN_CALL_INDIRECT: u8 = 0x13;
    pub const I32_CONST: u8 = 0x41;
}
