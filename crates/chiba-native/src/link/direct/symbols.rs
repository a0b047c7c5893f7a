//! The symbol table, for debuggers and profilers. It has no gaps: the last symbol takes the place of a removed one.

use object::elf::{self, Sym64, SymbolInfo, SymbolSection};
use object::{LittleEndian as LE, U16, U32, U64, pod};

use super::headers::Section;
use super::region::{Full, Region, Span};

const ENTRY_BYTES: usize = size_of::<Sym64<LE>>();

/// It stays the same when the symbol moves.
#[derive(Clone, Copy)]
pub struct SymbolId(u32);

#[derive(Default)]
pub struct Symbols {
    /// In the order of the table, after its null entry, with the space that each one's name takes.
    order: Vec<(SymbolId, Span)>,
    /// Each id's index in `order`.
    positions: Vec<u32>,
    vacant: Vec<SymbolId>,
    name: Vec<u8>,
}

impl Symbols {
    /// With the null entry.
    pub fn count(&self) -> usize {
        self.order.len() + 1
    }

    pub fn add(
        &mut self,
        table: &mut Region,
        names: &mut Region,
        name: &str,
        address: u32,
        len: usize,
    ) -> Result<SymbolId, Full> {
        self.name.clear();
        if name.contains('\0') {
            self.name.extend(name.replace('\0', "\\0").bytes());
        } else {
            self.name.extend_from_slice(name.as_bytes());
        }
        self.name.push(0);
        let name = names.allocate(self.name.len(), 1)?;
        names.write(name.address, &self.name);
        let entry = Sym64 {
            st_name: U32::new(LE, name.address),
            st_info: SymbolInfo::new(elf::STB_LOCAL, elf::STT_FUNC),
            st_other: Default::default(),
            st_shndx: U16::new(LE, SymbolSection(Section::Text as u16)),
            st_value: U64::new(LE, address.into()),
            st_size: U64::new(LE, len as u64),
        };
        table.write_within_capacity(offset_of(self.order.len()), pod::bytes_of(&entry))?;
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.positions.push(0);
            SymbolId(self.positions.len() as u32 - 1)
        });
        self.positions[id.0 as usize] = self.order.len() as u32;
        self.order.push((id, name));
        Ok(id)
    }

    pub fn remove(&mut self, table: &mut Region, names: &mut Region, id: SymbolId) {
        let position = self.positions[id.0 as usize] as usize;
        names.free(self.order.swap_remove(position).1);
        self.vacant.push(id);
        if let Some((moved, _)) = self.order.get(position) {
            self.positions[moved.0 as usize] = position as u32;
            let mut last = [0; ENTRY_BYTES];
            last.copy_from_slice(&table.bytes[offset_of(self.order.len()) as usize..][..ENTRY_BYTES]);
            table.write(offset_of(position), &last);
        }
    }
}

fn offset_of(position: usize) -> u32 {
    ((position + 1) * ENTRY_BYTES) as u32
}
