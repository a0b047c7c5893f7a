//! The tables from which the loader binds C functions, all of them at the start.

use object::elf::{self, Rela64, Sym64, SymbolInfo, Vernaux, Verneed, VersionIndex};
use object::{I64, LittleEndian as LE, U16, U32, U64, pod};

use super::glibc::{LIBRARIES, Version};
use super::parts::Parts;

/// The versions below it have a fixed meaning.
const FIRST_VERSION: usize = 2;

#[derive(Default)]
pub struct Imports {
    pub hash: Vec<u8>,
    pub symbols: Vec<u8>,
    pub names: Vec<u8>,
    pub versions: Vec<u8>,
    pub needs: Vec<u8>,
    pub relocations: Vec<u8>,
    /// The offsets in `names` of those that are used.
    pub libraries: Vec<u32>,
}

impl Imports {
    pub fn of(parts: &Parts) -> Self {
        let (symbols, names, versions) = (vec![0; size_of::<Sym64<LE>>()], vec![0], vec![0; 2]);
        let mut tables = Self { symbols, names, versions, ..Self::default() };
        let mut versions: Vec<Version> = Vec::new();
        for ((name, function), index) in parts.c_functions.iter().zip(1..) {
            let symbol = Sym64::<LE> {
                st_name: U32::new(LE, tables.add_name(name.as_str())),
                st_info: SymbolInfo::new(elf::STB_GLOBAL, elf::STT_FUNC),
                ..Default::default()
            };
            tables.symbols.extend_from_slice(pod::bytes_of(&symbol));
            tables.relocations.extend_from_slice(pod::bytes_of(&Rela64 {
                r_offset: U64::new(LE, function.slot.into()),
                r_info: Rela64::r_info(LE, false, index, elf::R_X86_64_GLOB_DAT),
                r_addend: I64::new(LE, 0),
            }));
            let version = versions.iter().position(|&known| known == function.version).unwrap_or_else(|| {
                versions.push(function.version);
                versions.len() - 1
            });
            tables.versions.extend(((FIRST_VERSION + version) as u16).to_le_bytes());
        }
        let used: Vec<&str> = LIBRARIES.into_iter().filter(|&it| versions.iter().any(|of| of.library == it)).collect();
        for (library, following) in used.iter().zip((0..used.len()).rev()) {
            tables.add_need(library, &versions, following);
        }
        // One empty bucket and a chain for each symbol, since the executable exports nothing.
        let count = parts.c_functions.len() + 1;
        tables.hash = [1, count as u32].map(u32::to_le_bytes).concat();
        tables.hash.resize((3 + count) * 4, 0);
        tables
    }

    fn add_need(&mut self, library: &str, versions: &[Version], libraries_following: usize) {
        const RECORD: usize = size_of::<Verneed<LE>>();
        let own: Vec<_> = versions.iter().zip(FIRST_VERSION..).filter(|(it, _)| it.library == library).collect();
        let step = |following: usize, records: usize| U32::new(LE, (following.min(1) * records * RECORD) as u32);
        let file = self.add_name(library);
        self.libraries.push(file);
        self.needs.extend_from_slice(pod::bytes_of(&Verneed {
            vn_version: U16::new(LE, 1),
            vn_cnt: U16::new(LE, own.len() as u16),
            vn_file: U32::new(LE, file),
            vn_aux: U32::new(LE, RECORD as u32),
            vn_next: step(libraries_following, own.len() + 1),
        }));
        for (&(version, index), following) in own.iter().zip((0..own.len()).rev()) {
            let record = Vernaux {
                vna_hash: U32::new(LE, elf::hash(version.name.as_bytes())),
                vna_flags: Default::default(),
                vna_other: U16::new(LE, VersionIndex(index as u16)),
                vna_name: U32::new(LE, self.add_name(version.name)),
                vna_next: step(following, 1),
            };
            self.needs.extend_from_slice(pod::bytes_of(&record));
        }
    }

    fn add_name(&mut self, name: &str) -> u32 {
        let offset = self.names.len() as u32;
        self.names.extend(name.bytes().chain([0]));
        offset
    }
}
