//! Writing the module. Its functions are the imports, then those of the program, then the entrances.

use wasm_encoder::{
    ConstExpr, DataSection, ElementSection, Elements, Encode, EntityType, ExportKind, ExportSection, FunctionSection,
    GlobalSection, GlobalType, ImportSection, MemorySection, MemoryType, Module, NameMap, NameSection, RefType,
    Section, TableSection, TableType, TypeSection, ValType,
};

use super::data;
use super::entrances::{Entrance, MEMORY};
use super::reach::{Filling, Program, Reached};
use super::relink::Image;
use crate::fragment::{HOLE_BYTES, opcode};

const PAGE_BYTES: u64 = 1 << 16;

pub fn write(program: Program<'_>, stack_bytes: u32) -> Image {
    let entrances = program.entrances();
    let mut module = Module::new();
    module
        .section(&program.type_section())
        .section(&program.import_section())
        .section(&program.function_section(&entrances))
        .section(&program.table_section())
        .section(&program.memory_section())
        .section(&global_section(stack_bytes))
        .section(&program.export_section(&entrances))
        .section(&program.element_section());
    let (code, starts) = program.code(&entrances);
    let mut after_code = Vec::new();
    program.data_section().append_to(&mut after_code);
    program.name_section(&entrances).append_to(&mut after_code);
    Image { before_code: module.finish(), code, after_code, starts, positions: program.positions }
}

fn global_section(stack_bytes: u32) -> GlobalSection {
    let mut section = GlobalSection::new();
    let ty = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
    section.global(ty, &ConstExpr::i32_const(stack_bytes.cast_signed())).global(ty, &ConstExpr::i32_const(0));
    section
}

impl Program<'_> {
    /// The index in the module of one of the program's functions.
    pub fn index(&self, function: u32) -> u32 {
        self.imports.items.len() as u32 + function
    }

    /// The type of `_start` comes last.
    fn type_section(&self) -> TypeSection {
        let mut section = TypeSection::new();
        for ty in &self.types.items {
            section.ty().function(ty.params.iter().map(|&param| param.into()), ty.result.map(ValType::from));
        }
        section.ty().function([], []);
        section
    }

    fn import_section(&self) -> ImportSection {
        let mut section = ImportSection::new();
        for &(import, ty) in &self.imports.items {
            section.import(import.module, import.name, EntityType::Function(ty));
        }
        section
    }

    fn function_section(&self, entrances: &[Entrance<'_>]) -> FunctionSection {
        let mut section = FunctionSection::new();
        for ty in self.functions.iter().map(|reached| reached.ty).chain(entrances.iter().map(|it| it.ty)) {
            section.function(ty);
        }
        section
    }

    fn table_section(&self) -> TableSection {
        let mut section = TableSection::new();
        let minimum = self.table.items.len() as u64;
        let maximum = Some(minimum);
        section.table(TableType { element_type: RefType::FUNCREF, table64: false, minimum, maximum, shared: false });
        section
    }

    fn memory_section(&self) -> MemorySection {
        let mut section = MemorySection::new();
        let minimum = self.data.end().div_ceil(PAGE_BYTES);
        section.memory(MemoryType { minimum, maximum: None, memory64: false, shared: false, page_size_log2: None });
        section
    }

    fn export_section(&self, entrances: &[Entrance<'_>]) -> ExportSection {
        let mut section = ExportSection::new();
        section.export(MEMORY, ExportKind::Memory, 0);
        for (entrance, index) in entrances.iter().zip(self.index(self.functions.len() as u32)..) {
            section.export(entrance.name, ExportKind::Func, index);
        }
        section
    }

    fn element_section(&self) -> ElementSection {
        let mut section = ElementSection::new();
        let functions = self.table.items.iter().map(|&function| self.index(function)).collect();
        section.active(None, &ConstExpr::i32_const(0), Elements::Functions(functions));
        section
    }

    /// See [`Image::code`] and [`Image::starts`].
    fn code(&self, entrances: &[Entrance<'_>]) -> (Vec<u8>, Vec<usize>) {
        let mut code = Vec::new();
        (self.functions.len() + entrances.len()).encode(&mut code);
        let mut starts = vec![code.len()];
        for reached in &self.functions {
            reached.function.body.encode(&mut code);
            let body = code.len() - reached.function.body.len();
            self.fill_holes(reached, &mut code[body..]);
            starts.push(code.len());
        }
        entrances.iter().for_each(|entrance| entrance.code.encode(&mut code));
        (code, starts)
    }

    fn fill_holes(&self, reached: &Reached<'_>, body: &mut [u8]) {
        for (hole, &filling) in reached.function.holes.iter().zip(&reached.fillings) {
            let offset = hole.offset as usize;
            let number = match filling {
                Filling::Number(number) => number,
                Filling::Function(callee) => {
                    // Such a callee never returns, but WASM would refuse the tail call.
                    let results_differ =
                        self.functions[callee as usize].function.ty.result != reached.function.ty.result;
                    if results_differ && body[offset - 1] == opcode::RETURN_CALL {
                        body[offset - 1] = opcode::CALL;
                    }
                    self.index(callee)
                }
            };
            for (index, byte) in body[offset..][..HOLE_BYTES].iter_mut().enumerate() {
                let continues = if index + 1 < HOLE_BYTES { 0x80 } else { 0 };
                *byte = (number >> (7 * index)) as u8 & 0x7f | continues;
            }
        }
    }

    fn data_section(&self) -> DataSection {
        let mut section = DataSection::new();
        section.active(0, &ConstExpr::i32_const(data::START.cast_signed()), self.data.bytes.iter().copied());
        section
    }

    fn name_section(&self, entrances: &[Entrance<'_>]) -> NameSection {
        let imports = self.imports.items.iter().map(|(import, _)| import.name);
        let functions = self.functions.iter().map(|reached| &*reached.function.name);
        let mut names = NameMap::new();
        (0..)
            .zip(imports.chain(functions).chain(entrances.iter().map(|it| it.name)))
            .for_each(|(index, name)| names.append(index, name));
        let mut section = NameSection::new();
        section.functions(&names);
        section
    }
}
