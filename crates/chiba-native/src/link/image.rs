//! Placing all that the entry can reach into sections, and binding it together.

use chiba_lir::{Import, Linkage};
use rustc_hash::FxHashMap;

use super::{Export, LinkError};
use crate::code::{Code, FixupKind, Item, ItemKind, Referent};

/// `push rbp; mov rbp, rsp; call entry; xor eax, eax; pop rbp; ret`. Chiba's convention takes the first two
/// arguments where C does, and saves the same registers.
pub const MAIN: [u8; 13] = [0x55, 0x48, 0x89, 0xe5, 0xe8, 0, 0, 0, 0, 0x31, 0xc0, 0x5d, 0xc3];
pub const MAIN_CALL_OFFSET: usize = 5;

/// `mov al, 8; jmp function`. Every C call goes through one, since a variadic callee reads from `al` how many
/// vector registers may hold arguments, and Cranelift does not set it.
const C_STUB: [u8; 7] = [0xb0, 0x08, 0xe9, 0, 0, 0, 0];
pub const C_STUB_JUMP_OFFSET: usize = 3;

/// A jump counts from the end of its 4-byte operand.
pub const JUMP_ADDEND: i32 = -4;

const BREAKPOINT: u8 = 0xcc;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Text,
    Constants,
    Data,
    Zeros,
}

#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub section: Section,
    pub offset: usize,
}

/// An address that only the system's linker can fill in.
pub struct Relocation {
    pub at: Place,
    pub kind: FixupKind,
    pub to: Place,
    pub addend: i32,
}

/// A function in the text, for debuggers.
#[derive(PartialEq, Eq)]
pub struct Label<'a> {
    pub name: &'a str,
    pub offset: usize,
    pub len: usize,
}

pub struct CFunction<'a> {
    pub name: &'a str,
    /// A unit whose reachable code calls it.
    pub unit: usize,
    /// The offset of its stub in the text.
    pub stub: usize,
}

/// The whole program. Its text starts with [`MAIN`].
#[derive(Default)]
pub struct Image<'a> {
    pub text: Vec<u8>,
    pub constants: Vec<u8>,
    pub data: Vec<u8>,
    pub zeros: usize,
    /// Enough for every item.
    pub align: u32,
    pub relocations: Vec<Relocation>,
    pub labels: Vec<Label<'a>>,
    pub c_functions: Vec<CFunction<'a>>,
    /// The functions that other objects may call, under their C names.
    pub exports: Vec<Label<'a>>,
}

impl<'a> Image<'a> {
    pub fn lay_out(units: &'a [&'a Code], exports: &'a [Export], entry: &str) -> Result<Self, LinkError> {
        let mut layout = Layout::new(units)?;
        let entry = *layout.public.get(entry).ok_or_else(|| LinkError::UndefinedEntry { name: entry.into() })?;
        let entry = layout.place_item(entry);
        let at = Place { section: Section::Text, offset: MAIN_CALL_OFFSET };
        layout.image.bind(Relocation { at, kind: FixupKind::Relative32, to: entry, addend: JUMP_ADDEND });
        for Export { c_name, function } in exports {
            let id = *layout
                .public
                .get(function.as_str())
                .ok_or_else(|| LinkError::UndefinedEntry { name: function.clone() })?;
            let label = Label { name: c_name, offset: layout.place_item(id).offset, len: 0 };
            if !layout.image.exports.contains(&label) {
                layout.image.exports.push(label);
            }
        }
        while let Some((id, place)) = layout.unbound.pop() {
            layout.bind_item(id, place)?;
        }
        let image = layout.image;
        let len = image.text.len() + image.constants.len() + image.data.len() + image.zeros;
        i32::try_from(len).map(|_| image).map_err(|_| LinkError::TooLarge)
    }

    fn append(&mut self, kind: &'a ItemKind, bytes: &[u8], align: u32) -> Place {
        let (section, contents, padding) = match kind {
            ItemKind::Function(..) => (Section::Text, &mut self.text, BREAKPOINT),
            ItemKind::Constant => (Section::Constants, &mut self.constants, 0),
            ItemKind::Writable => (Section::Data, &mut self.data, 0),
        };
        let offset = contents.len().next_multiple_of(align as usize);
        contents.resize(offset, padding);
        contents.extend_from_slice(bytes);
        self.align = self.align.max(align);
        if let ItemKind::Function(name, _) = kind {
            self.labels.push(Label { name: name.as_str(), offset, len: bytes.len() });
        }
        Place { section, offset }
    }

    fn bind(&mut self, relocation: Relocation) {
        let Relocation { at, kind, to, addend } = relocation;
        if (kind, at.section, to.section) == (FixupKind::Relative32, Section::Text, Section::Text) {
            let distance = (to.offset.wrapping_sub(at.offset) as i32).wrapping_add(addend);
            self.text[at.offset..][..4].copy_from_slice(&distance.to_le_bytes());
        } else {
            self.relocations.push(relocation);
        }
    }
}

#[derive(Clone, Copy)]
struct ItemId {
    unit: usize,
    index: usize,
}

/// Gives each thing its place when it is first named.
struct Layout<'a> {
    units: &'a [&'a Code],
    public: FxHashMap<&'a str, ItemId>,
    /// The size of each storage, and its place once it has one.
    storage: FxHashMap<&'a str, (u32, Option<Place>)>,
    stubs: FxHashMap<&'a str, Place>,
    /// Where each unit's items start in `places`.
    first_items: Vec<usize>,
    places: Vec<Option<Place>>,
    /// Items that have a place, but whose fixups are still open.
    unbound: Vec<(ItemId, Place)>,
    image: Image<'a>,
}

impl<'a> Layout<'a> {
    fn new(units: &'a [&'a Code]) -> Result<Self, LinkError> {
        let text_len = units.iter().map(|code| code.bytes.len() + code.items.len() * 16).sum();
        let mut layout = Self {
            units,
            public: FxHashMap::with_capacity_and_hasher(units.len(), Default::default()),
            storage: FxHashMap::default(),
            stubs: FxHashMap::default(),
            first_items: Vec::with_capacity(units.len()),
            places: Vec::new(),
            unbound: Vec::new(),
            image: Image { text: Vec::with_capacity(text_len), ..Image::default() },
        };
        layout.image.text.extend(MAIN);
        for (unit, code) in units.iter().enumerate() {
            layout.declare(unit, code)?;
        }
        Ok(layout)
    }

    fn declare(&mut self, unit: usize, code: &'a Code) -> Result<(), LinkError> {
        self.first_items.push(self.places.len());
        self.places.resize(self.places.len() + code.items.len(), None);
        for (index, item) in code.items.iter().enumerate() {
            if let ItemKind::Function(name, Linkage::Public) = &item.kind
                && self.public.insert(name.as_str(), ItemId { unit, index }).is_some()
            {
                return Err(LinkError::DuplicateFunction { name: name.to_string(), unit });
            }
        }
        for import in &code.imports {
            if let Import::Storage { name, bytes } = import {
                let (largest, _) = self.storage.entry(name.as_str()).or_default();
                *largest = *bytes.max(largest);
            }
        }
        Ok(())
    }

    fn item(&self, id: ItemId) -> (&'a Code, &'a Item) {
        let code = self.units[id.unit];
        (code, &code.items[id.index])
    }

    fn place_item(&mut self, id: ItemId) -> Place {
        let (code, item) = self.item(id);
        *self.places[self.first_items[id.unit] + id.index].get_or_insert_with(|| {
            let place = self.image.append(&item.kind, code.bytes_of(item), item.align);
            self.unbound.push((id, place));
            place
        })
    }

    fn bind_item(&mut self, id: ItemId, place: Place) -> Result<(), LinkError> {
        let (code, item) = self.item(id);
        for fixup in code.fixups_of(item) {
            let to = match fixup.referent {
                Referent::Item(index) => self.place_item(ItemId { unit: id.unit, index: index as usize }),
                Referent::Import(index) => self.place_import(&code.imports[index as usize], id.unit)?,
            };
            let at = Place { offset: place.offset + fixup.offset as usize, ..place };
            self.image.bind(Relocation { at, kind: fixup.kind, to, addend: fixup.addend });
        }
        Ok(())
    }

    fn place_import(&mut self, import: &'a Import, unit: usize) -> Result<Place, LinkError> {
        match import {
            Import::Function(name) => match self.public.get(name.as_str()) {
                Some(&id) => Ok(self.place_item(id)),
                None => Err(LinkError::UndefinedFunction { name: name.to_string(), unit }),
            },
            Import::Storage { name, .. } => Ok(self.place_storage(name.as_str())),
            Import::C(name) if can_name_c_function(name.as_str()) => Ok(self.place_stub(name.as_str(), unit)),
            Import::C(name) | Import::Wasi(name) => Err(LinkError::UndefinedForeign { name: name.to_string(), unit }),
        }
    }

    fn place_storage(&mut self, name: &'a str) -> Place {
        let (bytes, place) = self.storage.entry(name).or_default();
        *place.get_or_insert_with(|| {
            let offset = self.image.zeros;
            self.image.zeros += (*bytes as usize).next_multiple_of(8);
            Place { section: Section::Zeros, offset }
        })
    }

    fn place_stub(&mut self, name: &'a str, unit: usize) -> Place {
        *self.stubs.entry(name).or_insert_with(|| {
            let offset = self.image.text.len();
            self.image.text.extend(C_STUB);
            self.image.c_functions.push(CFunction { name, unit, stub: offset });
            Place { section: Section::Text, offset }
        })
    }
}

/// ELF cannot hold a NUL, and `main` would be the program's own.
fn can_name_c_function(name: &str) -> bool {
    !name.is_empty() && name != "main" && !name.contains(char::is_control)
}
