//! Writing an image as a relocatable ELF object.

use object::elf::{self, RelocationType};
use object::write::{Object, Relocation, SectionId, StandardSection, Symbol, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope,
};

use super::image::{C_STUB_JUMP_OFFSET, Image, JUMP_ADDEND, Label, MAIN, Section};
use crate::code::FixupKind;

pub fn object_file(image: &Image<'_>) -> Vec<u8> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    // Without a file symbol, a linker records the name of the temporary file.
    object.add_file_symbol(b"chiba".to_vec());
    let sections = add_sections(&mut object, image);
    let text = sections[Section::Text as usize];

    // Chiba's symbols are all local, so none can take the place of a C symbol.
    for label in &image.labels {
        add_function(&mut object, label, SymbolScope::Compilation, SymbolSection::Section(text));
    }
    let main = Label { name: "main", offset: 0, len: MAIN.len() };
    for label in image.exports.iter().chain([&main]) {
        add_function(&mut object, label, SymbolScope::Dynamic, SymbolSection::Section(text));
    }

    for relocation in &image.relocations {
        let symbol = object.section_symbol(sections[relocation.to.section as usize]);
        let addend = relocation.to.offset as i64 + i64::from(relocation.addend);
        let r_type = match relocation.kind {
            FixupKind::Relative32 => elf::R_X86_64_PC32,
            FixupKind::Absolute64 => elf::R_X86_64_64,
        };
        relocate(&mut object, (sections[relocation.at.section as usize], relocation.at.offset), r_type, symbol, addend);
    }
    for function in &image.c_functions {
        let label = Label { name: function.name, offset: 0, len: 0 };
        let symbol = add_function(&mut object, &label, SymbolScope::Dynamic, SymbolSection::Undefined);
        let at = (text, function.stub + C_STUB_JUMP_OFFSET);
        relocate(&mut object, at, elf::R_X86_64_PLT32, symbol, JUMP_ADDEND.into());
    }
    object.write().expect("ELF can express these sections and symbols")
}

/// In the order of [`Section`].
fn add_sections<'a>(object: &mut Object<'a>, image: &'a Image<'_>) -> [SectionId; 4] {
    use StandardSection::{Data, ReadOnlyData, Text, UninitializedData};
    let sections @ [text, constants, data, zeros] =
        [Text, ReadOnlyData, Data, UninitializedData].map(|section| object.section_id(section));
    for (section, contents) in [(text, &image.text), (constants, &image.constants), (data, &image.data)] {
        object.set_section_data(section, contents.as_slice(), image.align.into());
    }
    object.append_section_bss(zeros, image.zeros as u64, image.align.into());
    // Its presence asks for a stack that is not executable.
    object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
    sections
}

fn add_function(object: &mut Object<'_>, label: &Label<'_>, scope: SymbolScope, section: SymbolSection) -> SymbolId {
    object.add_symbol(Symbol {
        name: label.name.replace('\0', "\\0").into_bytes(),
        value: label.offset as u64,
        size: label.len as u64,
        kind: SymbolKind::Text,
        scope,
        weak: false,
        section,
        flags: SymbolFlags::None,
    })
}

fn relocate(object: &mut Object<'_>, at: (SectionId, usize), r_type: RelocationType, symbol: SymbolId, addend: i64) {
    let relocation = Relocation { offset: at.1 as u64, symbol, addend, flags: RelocationFlags::Elf { r_type } };
    object.add_relocation(at.0, relocation).expect("x86-64 has this relocation");
}
