//! Placing what the entry can reach, and replacing it unit by unit.
//!
//! An item gets a place when placed code first names it. A first layout is therefore a walk from the entry, which the
//! order of the units does not affect. A patch may leave code that is no longer reached, so if it fails, only a new
//! layout can tell whether the program is at fault.

use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::sync::Arc;

use chiba_lir::{Import, LinkName, Linkage};
use rustc_hash::FxHashMap;

use super::parts::{JUMP_BYTES, Part, Parts};
use super::region::Span;
use super::symbols::SymbolId;
use super::{Obstacle, warm};
use crate::code::{Code, FixupKind, Item, ItemKind, Referent};

const STORAGE_ALIGN: u32 = 8;

pub struct Layout<K> {
    pub parts: Parts,
    indices: FxHashMap<K, u32>,
    units: Vec<Option<Unit>>,
    vacant: Vec<u32>,
    functions: FxHashMap<LinkName, Function>,
    storage: FxHashMap<LinkName, Storage>,
    /// Items that have a place, but are not yet written there.
    unwritten: Vec<ItemId>,
}

#[derive(Clone, Copy)]
struct ItemId {
    unit: u32,
    index: u32,
}

struct Unit {
    code: Arc<Code>,
    spots: Box<[Option<Spot>]>,
    /// The address of each import that placed code names, and zero for the others.
    imports: Box<[u32]>,
}

#[derive(Clone, Copy)]
struct Spot {
    /// What other items know it by.
    address: u32,
    /// Where its bytes are. The length is zero if that is a home, which the item does not own.
    body: Span,
    symbol: Option<SymbolId>,
}

/// A public function.
#[derive(Default)]
struct Function {
    definition: Option<ItemId>,
    /// Its address while it has callers, so that they need no patch. If it outgrows this, a jump stays here.
    home: Option<Span>,
    /// How many imports are bound to the home.
    callers: u32,
}

#[derive(Default)]
struct Storage {
    bytes: u32,
    span: Option<Span>,
    importers: u32,
}

impl<K: Hash + Eq> Layout<K> {
    pub fn new(mut units: Vec<(K, Arc<Code>)>, entry: &str) -> Result<Self, Obstacle> {
        // Any order gives the same result, and that of memory misses the cache least.
        units.sort_unstable_by_key(|(_, code)| Arc::as_ptr(code));
        let mut layout = Self {
            parts: Parts::new(units.iter().map(|(_, code)| code.bytes.len() + code.items.len() * 16).sum())?,
            indices: FxHashMap::with_capacity_and_hasher(units.len(), Default::default()),
            units: Vec::with_capacity(units.len()),
            vacant: Vec::new(),
            functions: FxHashMap::with_capacity_and_hasher(units.len(), Default::default()),
            storage: FxHashMap::default(),
            unwritten: Vec::new(),
        };
        let mut units = units.into_iter();
        while !units.as_slice().is_empty() {
            warm::names(units.as_slice().iter().take(warm::BATCH).map(|(_, code)| &**code));
            units.by_ref().take(warm::BATCH).try_for_each(|(key, code)| layout.declare(key, code))?;
        }
        let entry = layout.bind_function(&entry.into())?;
        layout.parts.add_start(entry)?;
        layout.write_items()?;
        layout.parts.seal()?;
        Ok(layout)
    }

    /// Replaces, adds or removes each of these units. After a failure the layout is of no use.
    pub fn update(&mut self, mut changes: Vec<(K, Option<Arc<Code>>)>) -> Result<(), Obstacle> {
        changes.retain(|(key, code)| self.indices.get(key).map(|&index| &self.unit(index).code) != code.as_ref());
        let mut undefined = Vec::new();
        changes.iter().for_each(|(key, _)| self.retire(key, &mut undefined));
        changes.into_iter().filter_map(|(key, code)| Some((key, code?))).try_for_each(|it| self.declare(it.0, it.1))?;
        for name in undefined {
            let function = self.functions.get_mut(&name).expect("a function is kept until here");
            if function.callers > 0 {
                let id = function.definition.ok_or(Obstacle::Program)?;
                self.place(id)?;
                continue;
            }
            self.parts[Part::Text].free(function.home.take().unwrap_or_default());
            if function.definition.is_none() {
                self.functions.remove(&name);
            }
        }
        self.write_items()?;
        self.parts.finish_patch()
    }

    fn unit(&self, index: u32) -> &Unit {
        self.units[index as usize].as_ref().expect("the index is in use")
    }

    fn unit_mut(&mut self, index: u32) -> &mut Unit {
        self.units[index as usize].as_mut().expect("the index is in use")
    }

    fn declare(&mut self, key: K, code: Arc<Code>) -> Result<(), Obstacle> {
        let unit = self.vacant.pop().unwrap_or_else(|| {
            self.units.push(None);
            self.units.len() as u32 - 1
        });
        for (item, index) in code.items.iter().zip(0..) {
            if let Some(name) = public_name(item)
                && self.functions.entry(name.clone()).or_default().definition.replace(ItemId { unit, index }).is_some()
            {
                return Err(Obstacle::Program);
            }
        }
        for import in &code.imports {
            if let Import::Storage { name, bytes } = import {
                let storage = self.storage.entry(name.clone()).or_default();
                storage.bytes = storage.bytes.max(*bytes);
                storage.importers += 1;
                if storage.span.is_some_and(|span| span.len < *bytes) {
                    return Err(Obstacle::Space);
                }
            }
        }
        let (spots, imports) = (vec![None; code.items.len()].into(), vec![0; code.imports.len()].into());
        self.units[unit as usize] = Some(Unit { code, spots, imports });
        self.indices.insert(key, unit);
        Ok(())
    }

    /// Frees all that a unit holds but the homes of its public functions, whose names it adds to `undefined`.
    fn retire(&mut self, key: &K, undefined: &mut Vec<LinkName>) {
        let Some(index) = self.indices.remove(key) else { return };
        let Unit { code, spots, imports } = self.units[index as usize].take().expect("the index is in use");
        self.vacant.push(index);
        for (item, spot) in code.items.iter().zip(spots) {
            if let Some(spot) = spot {
                self.parts[Part::of(item)].free(spot.body);
                spot.symbol.into_iter().for_each(|symbol| self.parts.remove_symbol(symbol));
            }
            if let Some(name) = public_name(item) {
                self.functions.get_mut(name).expect("it was declared").definition = None;
                undefined.push(name.clone());
            }
        }
        for (import, address) in code.imports.iter().zip(imports) {
            match import {
                Import::Function(name) if address != 0 => {
                    self.functions.get_mut(name).expect("it has a caller").callers -= 1;
                }
                Import::Storage { name, .. } => {
                    let Entry::Occupied(mut storage) = self.storage.entry(name.clone()) else { continue };
                    storage.get_mut().importers -= 1;
                    if storage.get().importers == 0 {
                        self.parts[Part::Zeros].free(storage.remove().span.unwrap_or_default());
                    }
                }
                Import::Function(_) | Import::C(_) | Import::Wasi(_) => {}
            }
        }
    }

    fn place(&mut self, id: ItemId) -> Result<u32, Obstacle> {
        let Unit { code, spots, .. } = self.units[id.unit as usize].as_mut().expect("the index is in use");
        let (item, spot) = (&code.items[id.index as usize], &mut spots[id.index as usize]);
        if let Some(spot) = spot {
            return Ok(spot.address);
        }
        let (address, body) = match public_name(item).and_then(|name| self.functions.get_mut(name)) {
            Some(function) => house(&mut self.parts, &mut function.home, item)?,
            None => self.parts[Part::of(item)].allocate(item.bytes.len(), item.align).map(|it| (it.address, it))?,
        };
        let symbol = match &item.kind {
            ItemKind::Function(name, _) => {
                Some(self.parts.add_symbol(name.as_str(), body.address, item.bytes.len())?)
            }
            ItemKind::Constant | ItemKind::Writable => None,
        };
        *spot = Some(Spot { address, body, symbol });
        self.unwritten.push(id);
        Ok(address)
    }

    /// In the order of their placing, which in a first layout is that of their addresses.
    fn write_items(&mut self) -> Result<(), Obstacle> {
        let mut bytes = Vec::new();
        while !self.unwritten.is_empty() {
            for batch in std::mem::take(&mut self.unwritten).chunks(warm::BATCH) {
                warm::bodies(batch.iter().map(|id| &*self.unit(id.unit).code));
                batch.iter().try_for_each(|&id| self.write_item(id, &mut bytes))?;
            }
        }
        Ok(())
    }

    fn write_item(&mut self, id: ItemId, bytes: &mut Vec<u8>) -> Result<(), Obstacle> {
        let unit = self.unit(id.unit);
        let (code, start) = (unit.code.clone(), unit.spots[id.index as usize].expect("it is placed").body.address);
        let item = &code.items[id.index as usize];
        bytes.clear();
        bytes.extend_from_slice(code.bytes_of(item));
        for fixup in code.fixups_of(item) {
            let address = match fixup.referent {
                Referent::Item(index) => self.place(ItemId { index, ..id })?,
                Referent::Import(index) => self.bind_import(id.unit, &code, index as usize)?,
            };
            let (to, field) = (i64::from(address) + i64::from(fixup.addend), &mut bytes[fixup.offset as usize..]);
            match fixup.kind {
                FixupKind::Absolute64 => field[..8].copy_from_slice(&to.to_le_bytes()),
                FixupKind::Relative32 => {
                    let distance = i32::try_from(to - i64::from(start + fixup.offset)).or(Err(Obstacle::Space))?;
                    field[..4].copy_from_slice(&distance.to_le_bytes());
                }
            }
        }
        self.parts[Part::of(item)].write(start, bytes);
        Ok(())
    }

    fn bind_import(&mut self, unit: u32, code: &Code, index: usize) -> Result<u32, Obstacle> {
        if self.unit(unit).imports[index] == 0 {
            self.unit_mut(unit).imports[index] = match &code.imports[index] {
                Import::Function(name) => self.bind_function(name)?,
                Import::Storage { name, .. } => self.bind_storage(name)?,
                Import::C(name) => self.parts.c_stub(name)?,
                Import::Wasi(_) => return Err(Obstacle::Program),
            };
        }
        Ok(self.unit(unit).imports[index])
    }

    fn bind_function(&mut self, name: &LinkName) -> Result<u32, Obstacle> {
        let function = self.functions.get_mut(name).ok_or(Obstacle::Program)?;
        function.callers += 1;
        match (function.home, function.definition) {
            (Some(home), _) => Ok(home.address),
            (None, id) => self.place(id.ok_or(Obstacle::Program)?),
        }
    }

    fn bind_storage(&mut self, name: &LinkName) -> Result<u32, Obstacle> {
        let storage = self.storage.get_mut(name).expect("it was declared");
        let span = match storage.span {
            Some(span) => span,
            None => self.parts[Part::Zeros].allocate(storage.bytes as usize, STORAGE_ALIGN)?,
        };
        Ok(storage.span.insert(span).address)
    }
}

fn public_name(item: &Item) -> Option<&LinkName> {
    if let ItemKind::Function(name, Linkage::Public) = &item.kind { Some(name) } else { None }
}

/// Gives a public function's address, and the place of its body.
fn house(parts: &mut Parts, home: &mut Option<Span>, item: &Item) -> Result<(u32, Span), Obstacle> {
    let text = &mut parts[Part::Text];
    let home = match home {
        Some(home) => home,
        None => home.insert(text.allocate(item.bytes.len(), item.align)?),
    };
    if item.bytes.len() <= home.len as usize && home.address.is_multiple_of(item.align) {
        return Ok((home.address, Span { len: 0, ..*home }));
    }
    text.free(Span { address: home.address + JUMP_BYTES, len: home.len - JUMP_BYTES });
    home.len = JUMP_BYTES;
    let body = text.allocate(item.bytes.len(), item.align)?;
    parts.write_jump(home.address, body.address);
    Ok((home.address, body))
}
