//! Which functions the host's shared C libraries export, and their default versions.
//!
//! A reference without a version would be bound to a function's oldest one.

use std::ffi::CStr;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;

use object::elf::{self, FileHeader64, SectionHeader64, SectionType, Sym64, Verdaux, Verdef, Versym};
use object::{LittleEndian as LE, pod};

use super::Obstacle;

pub const LOADER: &str = "/lib64/ld-linux-x86-64.so.2";
pub const LIBRARIES: [&str; 2] = ["libc.so.6", "libm.so.6"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Version {
    pub library: &'static str,
    pub name: &'static str,
}

pub fn find(function: &str) -> Result<Version, Obstacle> {
    static READ: [OnceLock<Option<Library>>; LIBRARIES.len()] = [const { OnceLock::new() }; LIBRARIES.len()];
    for (library, read) in LIBRARIES.into_iter().zip(&READ) {
        let exports = read.get_or_init(|| Library::read(library)).as_ref().ok_or(Obstacle::Host)?;
        if let Some(name) = exports.default_version(function) {
            return Ok(Version { library, name });
        }
    }
    Err(Obstacle::CFunction(function.into()))
}

/// The sections that say what a library exports.
struct Library {
    symbols: Vec<u8>,
    names: Vec<u8>,
    versions: Vec<u8>,
    definitions: Vec<u8>,
}

impl Library {
    /// glibc installs its libraries beside its loader.
    fn read(name: &str) -> Option<Self> {
        let path = fs::canonicalize(LOADER).ok().filter(|_| crate::HOST_IS_SUPPORTED)?.with_file_name(name);
        let file = File::open(path).ok()?;
        let file_len = file.metadata().ok()?.len();
        let read = |offset: u64, len: u64| {
            let mut bytes = vec![0; (len <= file_len).then_some(len as usize)?];
            file.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
        };
        let header = read(0, size_of::<FileHeader64<LE>>() as u64)?;
        let (header, _) = pod::from_bytes::<FileHeader64<LE>>(&header).ok()?;
        if header.e_ident.magic != elf::ELFMAG || header.e_machine.get(LE) != elf::EM_X86_64 {
            return None;
        }
        let table_len = usize::from(header.e_shnum.get(LE)) * size_of::<SectionHeader64<LE>>();
        let table = read(header.e_shoff.get(LE), table_len as u64)?;
        let table: &[SectionHeader64<LE>] = pod::slice_from_all_bytes(&table).ok()?;
        let of_kind = |kind: SectionType| table.iter().find(|section| section.sh_type.get(LE) == kind);
        let contents = |section: &SectionHeader64<LE>| read(section.sh_offset.get(LE), section.sh_size.get(LE));
        let symbols = of_kind(elf::SHT_DYNSYM)?;
        Some(Self {
            symbols: contents(symbols)?,
            names: contents(table.get(symbols.sh_link.get(LE) as usize)?)?,
            versions: contents(of_kind(elf::SHT_GNU_VERSYM)?)?,
            definitions: contents(of_kind(elf::SHT_GNU_VERDEF)?)?,
        })
    }

    /// A scan takes microseconds, and a program has few C functions.
    fn default_version(&self, function: &str) -> Option<&str> {
        let symbols: &[Sym64<LE>] = pod::slice_from_all_bytes(&self.symbols).ok()?;
        let versions: &[Versym<LE>] = pod::slice_from_all_bytes(&self.versions).ok()?;
        let first = function.as_bytes().first();
        let (_, version) = symbols.iter().zip(versions).find(|(symbol, version)| {
            let name = symbol.st_name.get(LE);
            self.names.get(name as usize) == first
                && self.names.get(name as usize + function.len()) == Some(&0)
                && self.name(name) == Some(function)
                && symbol.st_shndx.get(LE) != elf::SHN_UNDEF
                && [elf::STT_FUNC, elf::STT_GNU_IFUNC].contains(&symbol.st_type())
                && !version.0.get(LE).is_hidden()
        })?;
        let mut rest = &self.definitions[..];
        loop {
            let (definition, _) = pod::from_bytes::<Verdef<LE>>(rest).ok()?;
            if definition.vd_ndx.get(LE) == version.0.get(LE).index() {
                let (name, _) = pod::from_bytes::<Verdaux<LE>>(rest.get(definition.vd_aux.get(LE) as usize..)?).ok()?;
                return self.name(name.vda_name.get(LE));
            }
            rest = rest.get(definition.vd_next.get(LE) as usize..).filter(|next| next.len() < rest.len())?;
        }
    }

    fn name(&self, offset: u32) -> Option<&str> {
        CStr::from_bytes_until_nul(self.names.get(offset as usize..)?).ok()?.to_str().ok()
    }
}
