//! The ELF headers. Their size follows the number of C functions alone, so each patch makes them anew.

use object::elf::{self, Dyn64, FileHeader64, ProgramHeader64, Rela64, SectionHeader64, Sym64, SymbolSection};
use object::{I64, LittleEndian as LE, U16, U32, U64, pod};

use super::glibc::LOADER;
use super::imports::Imports;
use super::parts::{PAGE, Part, Parts};
use super::region::Full;

/// The dynamic section starts the data, since the loader writes to it.
pub const DYNAMIC_BYTES: usize = 16 * size_of::<Dyn64<LE>>();
const SEGMENTS: usize = 9;
const SEGMENTS_AT: usize = size_of::<FileHeader64<LE>>();
const SEGMENTS_BYTES: usize = SEGMENTS * size_of::<ProgramHeader64<LE>>();
const SYMBOL_BYTES: u64 = size_of::<Sym64<LE>>() as u64;
const RELOCATION_BYTES: u64 = size_of::<Rela64<LE>>() as u64;

/// The sections that others refer to, by their index in [`sections`].
#[derive(Clone, Copy)]
pub enum Section {
    None = 0,
    ImportSymbols = 3,
    ImportNames = 4,
    Text = 9,
    Names = 14,
    HeaderNames = 15,
}

#[derive(Clone, Copy, Default)]
struct Place {
    offset: u64,
    /// Zero if it is not loaded.
    address: u64,
    len: u64,
}

impl Place {
    fn within(parts: &Parts, part: Part, start: usize, len: usize) -> Self {
        let address = if part < Part::Symbols { u64::from(parts[part].base) + start as u64 } else { 0 };
        Self { offset: parts.offset_in_file(part) + start as u64, address, len: len as u64 }
    }

    fn whole(parts: &Parts, part: Part) -> Self {
        Self::within(parts, part, 0, parts[part].capacity as usize)
    }
}

/// Where the loader's tables are.
struct Tables {
    loader: Place,
    hash: Place,
    symbols: Place,
    names: Place,
    versions: Place,
    needs: Place,
    relocations: Place,
    dynamic: Place,
    libraries: Vec<u32>,
}

pub fn write(parts: &mut Parts) -> Result<(), Full> {
    let (imports, mut head) = (Imports::of(parts), vec![0; SEGMENTS_AT + SEGMENTS_BYTES]);
    let mut append = |bytes: &[u8]| {
        head.resize(head.len().next_multiple_of(8), 0);
        head.extend_from_slice(bytes);
        Place::within(parts, Part::Head, head.len() - bytes.len(), bytes.len())
    };
    let tables = Tables {
        loader: append(&[LOADER.as_bytes(), b"\0"].concat()),
        hash: append(&imports.hash),
        symbols: append(&imports.symbols),
        names: append(&imports.names),
        versions: append(&imports.versions),
        needs: append(&imports.needs),
        relocations: append(&imports.relocations),
        dynamic: Place::within(parts, Part::Data, 0, DYNAMIC_BYTES),
        libraries: imports.libraries,
    };
    head[..SEGMENTS_AT].copy_from_slice(pod::bytes_of(&file_header(parts)));
    head[SEGMENTS_AT..][..SEGMENTS_BYTES].copy_from_slice(pod::bytes_of_slice(&segments(parts, &tables)));
    let (dynamic, tail) = (dynamic(&tables), sections(parts, &tables));
    [(Part::Head, head), (Part::Data, dynamic), (Part::Tail, tail)].into_iter().try_for_each(|(part, bytes)| {
        let region = &mut parts[part];
        region.write_within_capacity(region.base, &bytes)
    })
}

fn file_header(parts: &Parts) -> FileHeader64<LE> {
    FileHeader64 {
        e_ident: elf::Ident {
            magic: elf::ELFMAG,
            class: elf::ELFCLASS64,
            data: elf::ELFDATA2LSB,
            version: elf::EV_CURRENT,
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            padding: [0; 7],
        },
        e_type: U16::new(LE, elf::ET_EXEC),
        e_machine: U16::new(LE, elf::EM_X86_64),
        e_version: U32::new(LE, elf::EV_CURRENT.0.into()),
        e_entry: U64::new(LE, parts.start.into()),
        e_phoff: U64::new(LE, SEGMENTS_AT as u64),
        e_shoff: U64::new(LE, parts.offset_in_file(Part::Tail)),
        e_flags: Default::default(),
        e_ehsize: U16::new(LE, SEGMENTS_AT as u16),
        e_phentsize: U16::new(LE, size_of::<ProgramHeader64<LE>>() as u16),
        e_phnum: U16::new(LE, SEGMENTS as u16),
        e_shentsize: U16::new(LE, size_of::<SectionHeader64<LE>>() as u16),
        e_shnum: U16::new(LE, Section::HeaderNames as u16 + 1),
        e_shstrndx: U16::new(LE, SymbolSection(Section::HeaderNames as u16)),
    }
}

fn segments(parts: &Parts, tables: &Tables) -> [ProgramHeader64<LE>; SEGMENTS] {
    let segment = |kind, flags, place: Place, align: u32| ProgramHeader64 {
        p_type: U32::new(LE, kind),
        p_flags: U32::new(LE, flags),
        p_offset: U64::new(LE, place.offset),
        p_vaddr: U64::new(LE, place.address),
        p_paddr: U64::new(LE, place.address),
        p_filesz: U64::new(LE, place.len),
        p_memsz: U64::new(LE, place.len),
        p_align: U64::new(LE, align.into()),
    };
    let load = |part, flags| ProgramHeader64 {
        p_filesz: U64::new(LE, parts.len_in_file(part)),
        ..segment(elf::PT_LOAD, flags, Place::whole(parts, part), PAGE)
    };
    let (read, write) = (elf::PF_R, elf::PF_R | elf::PF_W);
    [
        segment(elf::PT_PHDR, read, Place::within(parts, Part::Head, SEGMENTS_AT, SEGMENTS_BYTES), 8),
        segment(elf::PT_INTERP, read, tables.loader, 1),
        load(Part::Head, read),
        load(Part::Constants, read),
        load(Part::Text, read | elf::PF_X),
        load(Part::Data, write),
        load(Part::Zeros, write),
        segment(elf::PT_DYNAMIC, write, tables.dynamic, 8),
        segment(elf::PT_GNU_STACK, write, Place::default(), 16),
    ]
}

fn dynamic(tables: &Tables) -> Vec<u8> {
    let needed = tables.libraries.iter().map(|&name| (elf::DT_NEEDED, name.into()));
    let entries = needed.chain([
        (elf::DT_HASH, tables.hash.address),
        (elf::DT_SYMTAB, tables.symbols.address),
        (elf::DT_SYMENT, SYMBOL_BYTES),
        (elf::DT_STRTAB, tables.names.address),
        (elf::DT_STRSZ, tables.names.len),
        (elf::DT_VERSYM, tables.versions.address),
        (elf::DT_VERNEED, tables.needs.address),
        (elf::DT_VERNEEDNUM, tables.libraries.len() as u64),
        (elf::DT_RELA, tables.relocations.address),
        (elf::DT_RELASZ, tables.relocations.len),
        (elf::DT_RELAENT, RELOCATION_BYTES),
        // Through it, a debugger finds the libraries.
        (elf::DT_DEBUG, 0),
        (elf::DT_NULL, 0),
    ]);
    let entries: Vec<_> = entries.map(|it| Dyn64 { d_tag: I64::new(LE, it.0), d_val: U64::new(LE, it.1) }).collect();
    pod::bytes_of_slice(&entries).to_vec()
}

/// The section headers, and then their names.
fn sections(parts: &Parts, tables: &Tables) -> Vec<u8> {
    let (hidden, loaded) = (elf::SectionFlags(0), elf::SHF_ALLOC);
    let (executable, writable) = (loaded | elf::SHF_EXECINSTR, loaded | elf::SHF_WRITE);
    let whole = |part| Place::whole(parts, part);
    let data = Place::within(parts, Part::Data, DYNAMIC_BYTES, parts[Part::Data].capacity as usize - DYNAMIC_BYTES);
    let count = parts.symbols.count();
    let symbols = Place::within(parts, Part::Symbols, 0, count * SYMBOL_BYTES as usize);
    let (none, import_symbols, import_names) = (Section::None, Section::ImportSymbols, Section::ImportNames);
    // The last three are the section that it refers to, a count that its kind defines, and the size of an entry.
    let rows = [
        ("", elf::SHT_NULL, hidden, Place::default(), none, 0, 0),
        (".interp", elf::SHT_PROGBITS, loaded, tables.loader, none, 0, 0),
        (".hash", elf::SHT_HASH, loaded, tables.hash, import_symbols, 0, 4),
        (".dynsym", elf::SHT_DYNSYM, loaded, tables.symbols, import_names, 1, SYMBOL_BYTES),
        (".dynstr", elf::SHT_STRTAB, loaded, tables.names, none, 0, 0),
        (".gnu.version", elf::SHT_GNU_VERSYM, loaded, tables.versions, import_symbols, 0, 2),
        (".gnu.version_r", elf::SHT_GNU_VERNEED, loaded, tables.needs, import_names, tables.libraries.len(), 0),
        (".rela.dyn", elf::SHT_RELA, loaded, tables.relocations, import_symbols, 0, RELOCATION_BYTES),
        (".rodata", elf::SHT_PROGBITS, loaded, whole(Part::Constants), none, 0, 0),
        (".text", elf::SHT_PROGBITS, executable, whole(Part::Text), none, 0, 0),
        (".dynamic", elf::SHT_DYNAMIC, writable, tables.dynamic, import_names, 0, size_of::<Dyn64<LE>>() as u64),
        (".data", elf::SHT_PROGBITS, writable, data, none, 0, 0),
        (".bss", elf::SHT_NOBITS, writable, whole(Part::Zeros), none, 0, 0),
        (".symtab", elf::SHT_SYMTAB, hidden, symbols, Section::Names, count, SYMBOL_BYTES),
        (".strtab", elf::SHT_STRTAB, hidden, whole(Part::Names), none, 0, 0),
        (".shstrtab", elf::SHT_STRTAB, hidden, Place::default(), none, 0, 0),
    ];
    let (headers_len, mut names) = (rows.len() * size_of::<SectionHeader64<LE>>(), Vec::new());
    let headers = rows.map(|(name, kind, flags, mut place, link, info, entry_bytes)| {
        let name_at = names.len() as u32;
        names.extend(name.bytes().chain([0]));
        if name == ".shstrtab" {
            place = Place::within(parts, Part::Tail, headers_len, names.len());
        }
        SectionHeader64 {
            sh_name: U32::new(LE, name_at),
            sh_type: U32::new(LE, kind),
            sh_flags: U64::new(LE, flags),
            sh_addr: U64::new(LE, place.address),
            sh_offset: U64::new(LE, place.offset),
            sh_size: U64::new(LE, place.len),
            sh_link: U32::new(LE, link as u32),
            sh_info: U32::new(LE, info as u32),
            sh_addralign: U64::new(LE, if kind == elf::SHT_NULL { 0 } else { 8 }),
            sh_entsize: U64::new(LE, entry_bytes),
        }
    });
    [pod::bytes_of_slice(&headers), &names].concat()
}
