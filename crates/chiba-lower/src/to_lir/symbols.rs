//! The imports and data of the unit being made, each added when it is first named.

use std::sync::LazyLock;

use chiba_ir::bir::memory::{self, Placement};
use chiba_ir::bir::{self, Abi, Helper};
use chiba_ir::{IntType, Path};
use chiba_lir::{Access, Data, DataId, Function, FunctionId, Import, ImportId, LinkName, Relocation, Symbol, Unit};
use rustc_hash::FxHashMap;

use super::detours::Detour;

/// Added to the address of a closure's code, so that it passes for an immediate.
pub const CODE_MARK: i32 = 1;

/// Every static gets room for the widest value.
const STATIC_BYTES: u32 = 8;

/// Shared between units, nearly all of which name some.
static HELPER_NAMES: LazyLock<FxHashMap<Helper, LinkName>> =
    LazyLock::new(|| Helper::ALL.iter().map(|&helper| (helper, link_name(&helper.symbol()))).collect());
static RUNTIME_STATE_NAME: LazyLock<LinkName> = LazyLock::new(|| "runtime state".into());

pub fn link_name(symbol: &chiba_ir::Symbol) -> LinkName {
    symbol.to_string().as_str().into()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum DataKey<'a> {
    Text(&'a str),
    String(&'a str),
    Closure(Symbol),
}

pub struct Symbols<'a> {
    functions: FxHashMap<&'a chiba_ir::Symbol, Symbol>,
    import_ids: FxHashMap<Import, ImportId>,
    imports: Vec<Import>,
    data_ids: FxHashMap<DataKey<'a>, DataId>,
    data: Vec<Data>,
    /// They follow the unit's own functions.
    detours: Vec<Detour>,
    own_functions: usize,
}

impl<'a> Symbols<'a> {
    pub fn new(unit: &'a bir::Unit) -> Self {
        let own = (0..).map(|index| Symbol::Function(FunctionId(index)));
        Self {
            functions: unit.functions.iter().map(|function| &function.symbol).zip(own).collect(),
            import_ids: FxHashMap::default(),
            imports: Vec::new(),
            data_ids: FxHashMap::default(),
            data: Vec::new(),
            detours: Vec::new(),
            own_functions: unit.functions.len(),
        }
    }

    pub fn into_unit(mut self, mut functions: Vec<Function>) -> Unit {
        functions.extend(std::mem::take(&mut self.detours).into_iter().map(|detour| detour.function(&mut self)));
        Unit { imports: self.imports.into(), data: self.data.into(), functions: functions.into() }
    }

    pub fn detour(&mut self, detour: Detour) -> Symbol {
        let position = self.detours.iter().position(|&known| known == detour).unwrap_or_else(|| {
            self.detours.push(detour);
            self.detours.len() - 1
        });
        Symbol::Function(FunctionId((self.own_functions + position) as u32))
    }

    pub fn knows(&self, function: &chiba_ir::Symbol) -> bool {
        self.functions.contains_key(function)
    }

    pub fn function(&mut self, function: &'a chiba_ir::Symbol) -> Symbol {
        if let Some(&known) = self.functions.get(function) {
            return known;
        }
        let symbol = self.import(Import::Function(link_name(function)));
        self.functions.insert(function, symbol);
        symbol
    }

    /// Always an import, so that no local function can hide it.
    pub fn helper(&mut self, helper: Helper) -> Symbol {
        self.import(Import::Function(HELPER_NAMES[&helper].clone()))
    }

    pub fn foreign(&mut self, import: &bir::Import) -> Symbol {
        let name = import.name.as_str().into();
        self.import(match import.abi {
            Abi::C => Import::C(name),
            Abi::Wasi => Import::Wasi(name),
            _ => unreachable!("unknown ABI {:?}", import.abi),
        })
    }

    /// The prefix keeps every path apart from the run-time state.
    pub fn static_storage(&mut self, path: &Path) -> Symbol {
        self.import(Import::Storage { name: format!("static {path}").as_str().into(), bytes: STATIC_BYTES })
    }

    pub fn runtime_state(&mut self) -> Symbol {
        self.import(Import::Storage { name: RUNTIME_STATE_NAME.clone(), bytes: memory::RUNTIME_STATE_BYTES })
    }

    /// Bytes that end with a NUL.
    pub fn text(&mut self, text: &'a str) -> Symbol {
        self.data(DataKey::Text(text), || {
            let bytes = [text.as_bytes(), &[0]].concat().into();
            Data { access: Access::Constant, bytes, relocations: Box::default() }
        })
    }

    /// A static array of bytes.
    pub fn string(&mut self, text: &'a str) -> Symbol {
        self.data(DataKey::String(text), || {
            let mut bytes = static_object(memory::array_header(bir::Type::Int(IntType::U8)), memory::ARRAY_DATA_OFFSET);
            for offset in [memory::ARRAY_LEN_OFFSET, memory::ARRAY_CAPACITY_OFFSET] {
                bytes[offset as usize..][..8].copy_from_slice(&(text.len() as u64).to_le_bytes());
            }
            bytes.extend(text.bytes());
            Data { access: Access::Writable, bytes: bytes.into(), relocations: Box::default() }
        })
    }

    /// A static closure over `code`, with no captures.
    pub fn closure(&mut self, code: Symbol) -> Symbol {
        self.data(DataKey::Closure(code), || {
            let placement = Placement::of_closure(&[]);
            let bytes = static_object(placement.header(0), placement.bytes).into();
            let code = Relocation { offset: memory::FIELDS_OFFSET, symbol: code, addend: CODE_MARK };
            Data { access: Access::Writable, bytes, relocations: [code].into() }
        })
    }

    fn import(&mut self, import: Import) -> Symbol {
        Symbol::Import(*self.import_ids.entry(import).or_insert_with_key(|import| {
            self.imports.push(import.clone());
            ImportId(self.imports.len() as u32 - 1)
        }))
    }

    fn data(&mut self, key: DataKey<'a>, make: impl FnOnce() -> Data) -> Symbol {
        Symbol::Data(*self.data_ids.entry(key).or_insert_with(|| {
            self.data.push(make());
            DataId(self.data.len() as u32 - 1)
        }))
    }
}

/// It starts with a count that nothing releases, so it is never freed.
fn static_object(header: u32, len: u32) -> Vec<u8> {
    let mut bytes = [1, header].map(u32::to_le_bytes).concat();
    bytes.resize(len as usize, 0);
    bytes
}
