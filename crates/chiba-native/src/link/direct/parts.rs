//! The regions that make up an executable, and the code that the linker adds to them.
//!
//! Each region has a fixed address, far from the others, so an item's address is final before any size is known. The
//! executable is thus not position-independent, and the loader has only C functions to bind.

use std::ops::{Index, IndexMut, Range};

use chiba_lir::LinkName;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::glibc::{self, Version};
use super::region::Region;
use super::symbols::{SymbolId, Symbols};
use super::{Obstacle, headers};
use crate::code::{Item, ItemKind};
use crate::link::image::{MAIN, MAIN_CALL_OFFSET};

pub const PAGE: u32 = 4096;
/// The room for a jump, and the least that a function takes.
pub const JUMP_BYTES: u32 = 16;

/// `xor ebp, ebp; mov r9, rdx; pop rsi; mov rdx, rsp; and rsp, -16; push rax; push rsp; xor r8d, r8d; xor ecx, ecx;
/// lea rdi, [main]; call __libc_start_main; hlt`
const START: [u8; 33] =
    *b"\x31\xed\x49\x89\xd1\x5e\x48\x89\xe2\x48\x83\xe4\xf0\x50\x54\x45\x31\xc0\x31\xc9\x48\x8d\x3d....\xe8....\xf4";
const START_MAIN_OFFSET: usize = 23;
const START_CALL_OFFSET: usize = 28;
/// `mov al, 8; jmp [slot]`. A variadic callee reads from `al` how many vector registers may hold arguments.
const C_STUB: [u8; 8] = [0xb0, 0x08, 0xff, 0x25, 0, 0, 0, 0];
const JUMP: [u8; 5] = [0xe9, 0, 0, 0, 0];

/// In the order of the file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// The file's header, and the tables that the loader reads.
    Head,
    Constants,
    Text,
    Data,
    Zeros,
    Symbols,
    Names,
    /// The section headers.
    Tail,
}

impl Part {
    pub const ALL: [Self; 8] =
        [Self::Head, Self::Constants, Self::Text, Self::Data, Self::Zeros, Self::Symbols, Self::Names, Self::Tail];

    pub fn of(item: &Item) -> Self {
        match item.kind {
            ItemKind::Function(..) => Self::Text,
            ItemKind::Constant => Self::Constants,
            ItemKind::Writable => Self::Data,
        }
    }

    fn empty(self) -> Region {
        const MOST: u32 = 0x1f00_0000;
        match self {
            Self::Head => Region::new(0x40_0000, 0xc0_0000, 1),
            Self::Constants => Region::new(0x100_0000, MOST, 8),
            Self::Text => Region::new(0x2000_0000, MOST, JUMP_BYTES),
            Self::Data => Region::new(0x4000_0000, MOST, 8),
            Self::Zeros => Region::new(0x6000_0000, MOST, 8),
            Self::Symbols | Self::Names | Self::Tail => Region::new(0, MOST, 1),
        }
    }

    fn least_slack(self) -> u32 {
        match self {
            Self::Text => 8 * PAGE,
            Self::Head | Self::Constants | Self::Data | Self::Zeros | Self::Symbols | Self::Names => PAGE,
            Self::Tail => 0,
        }
    }
}

/// Some bytes of a part, by offset.
pub type Extent = (Part, Range<usize>);

pub struct CFunction {
    pub version: Version,
    /// Where the loader puts its address.
    pub slot: u32,
    stub: u32,
}

pub struct Parts {
    regions: [Region; Part::ALL.len()],
    pub symbols: Symbols,
    pub c_functions: IndexMap<LinkName, CFunction, FxBuildHasher>,
    /// The address of `_start`.
    pub start: u32,
}

impl Index<Part> for Parts {
    type Output = Region;

    fn index(&self, part: Part) -> &Region {
        &self.regions[part as usize]
    }
}

impl IndexMut<Part> for Parts {
    fn index_mut(&mut self, part: Part) -> &mut Region {
        &mut self.regions[part as usize]
    }
}

impl Parts {
    pub fn new(expected_text: usize) -> Result<Self, Obstacle> {
        let (symbols, c_functions) = Default::default();
        let mut parts = Self { regions: Part::ALL.map(Part::empty), symbols, c_functions, start: 0 };
        parts[Part::Text].bytes.reserve(expected_text + expected_text / 4 + Part::Text.least_slack() as usize);
        parts[Part::Data].allocate(headers::DYNAMIC_BYTES, 8)?;
        // The empty name.
        parts[Part::Names].allocate(1, 1)?;
        Ok(parts)
    }

    pub fn add_symbol(&mut self, name: &str, address: u32, len: usize) -> Result<SymbolId, Obstacle> {
        let [.., table, names, _] = &mut self.regions;
        Ok(self.symbols.add(table, names, name, address, len)?)
    }

    pub fn remove_symbol(&mut self, id: SymbolId) {
        let [.., table, names, _] = &mut self.regions;
        self.symbols.remove(table, names, id);
    }

    pub fn add_start(&mut self, entry: u32) -> Result<(), Obstacle> {
        let start_main = self.c_stub(&"__libc_start_main".into())?;
        let main = self.add_code("main", MAIN, &[(MAIN_CALL_OFFSET, entry)])?;
        self.start = self.add_code("_start", START, &[(START_MAIN_OFFSET, main), (START_CALL_OFFSET, start_main)])?;
        Ok(())
    }

    /// The address by which code calls a C function.
    pub fn c_stub(&mut self, name: &LinkName) -> Result<u32, Obstacle> {
        if let Some(function) = self.c_functions.get(name) {
            return Ok(function.stub);
        }
        let version = glibc::find(name.as_str())?;
        let slot = self[Part::Data].allocate(8, 8)?.address;
        let stub = self.add_code(&format!("{}@plt", name.as_str()), C_STUB, &[(C_STUB.len() - 4, slot)])?;
        self.c_functions.insert(name.clone(), CFunction { version, slot, stub });
        Ok(stub)
    }

    pub fn write_jump(&mut self, from: u32, to: u32) {
        self.write_code(from, JUMP, &[(JUMP.len() - 4, to)]);
    }

    fn add_code<const N: usize>(&mut self, name: &str, code: [u8; N], to: &[(usize, u32)]) -> Result<u32, Obstacle> {
        let address = self[Part::Text].allocate(N, 1)?.address;
        self.add_symbol(name, address, N)?;
        self.write_code(address, code, to);
        Ok(address)
    }

    /// Each of `targets` is the offset of a relative operand, and the address that it is to reach.
    fn write_code<const N: usize>(&mut self, address: u32, mut code: [u8; N], targets: &[(usize, u32)]) {
        for &(offset, target) in targets {
            let distance = target.wrapping_sub(address + offset as u32 + 4);
            code[offset..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        self[Part::Text].write(address, &code);
    }

    /// Gives each part its length in the file.
    pub fn seal(&mut self) -> Result<(), Obstacle> {
        // The headers need the other parts' lengths, but their own does not depend on those.
        headers::write(self)?;
        for part in Part::ALL {
            self[part].seal(part.least_slack(), if part < Part::Symbols { PAGE } else { 8 });
        }
        headers::write(self)?;
        self.take_written();
        Ok(())
    }

    /// Fails if over half of the file is dead, since it then pays to lay it out again.
    pub fn finish_patch(&mut self) -> Result<(), Obstacle> {
        let dead: u64 = self.regions.iter().map(|region| u64::from(region.free_bytes())).sum();
        if dead > self.file_len() / 2 { Err(Obstacle::Space) } else { Ok(headers::write(self)?) }
    }

    pub fn take_written(&mut self) -> Vec<Extent> {
        let regions = Part::ALL.into_iter().zip(&mut self.regions);
        regions.flat_map(|(part, region)| region.take_written().map(move |range| (part, range))).collect()
    }

    pub fn len_in_file(&self, part: Part) -> u64 {
        if part == Part::Zeros { 0 } else { self[part].capacity.into() }
    }

    pub fn offset_in_file(&self, part: Part) -> u64 {
        Part::ALL[..part as usize].iter().map(|&before| self.len_in_file(before)).sum()
    }

    pub fn file_len(&self) -> u64 {
        self.offset_in_file(Part::Tail) + self.len_in_file(Part::Tail)
    }
}
