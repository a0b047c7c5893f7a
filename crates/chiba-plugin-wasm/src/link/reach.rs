//! Finding what the program uses, and numbering it.

use chiba_plugin::Error;
use rustc_hash::FxHashMap;

use super::Numbering;
use super::data::{Data, Datum};
use crate::fragment::{Fragment, Function, FunctionType, Import, Reference, Visibility};

/// A fragment, and a function in it.
type FunctionId = (usize, usize);

/// What a hole stands for.
#[derive(Clone, Copy)]
pub enum Filling {
    /// An index into [`Program::functions`]. In the module, the imports come before those.
    Function(u32),
    Number(u32),
}

pub struct Reached<'a> {
    pub function: &'a Function<'a>,
    pub ty: u32,
    /// One for each hole.
    pub fillings: Vec<Filling>,
}

#[derive(Default)]
pub struct Program<'a> {
    /// The entry is the first.
    pub functions: Vec<Reached<'a>>,
    pub types: Numbering<&'a FunctionType>,
    /// Each with the index of its type.
    pub imports: Numbering<(&'a Import<'a>, u32)>,
    /// Indexes into `functions`.
    pub table: Numbering<u32>,
    pub data: Data<'a>,
}

struct Search<'a> {
    fragments: &'a [Fragment<'a>],
    by_name: FxHashMap<&'a str, FunctionId>,
    found: Numbering<FunctionId>,
    program: Program<'a>,
}

impl<'a> Program<'a> {
    pub fn reach(fragments: &'a [Fragment<'a>], entry: &str) -> Result<Self, Error> {
        let by_name = by_name(fragments)?;
        let entry = *by_name.get(entry).ok_or_else(|| Error::new(format!("the entry `{entry}` has no WASM code")))?;
        let mut search = Search { fragments, by_name, found: Numbering::default(), program: Self::default() };
        search.found.number(entry);
        while let Some(&next) = search.found.items.get(search.program.functions.len()) {
            search.visit(next)?;
        }
        if search.program.data.end() > i32::MAX as u64 {
            return Err(Error::new("the program's constants take more than 2 GiB"));
        }
        Ok(search.program)
    }
}

fn by_name<'a>(fragments: &'a [Fragment<'a>]) -> Result<FxHashMap<&'a str, FunctionId>, Error> {
    let mut by_name = FxHashMap::default();
    for (home, fragment) in fragments.iter().enumerate() {
        for (index, function) in fragment.functions.iter().enumerate() {
            if function.visibility != Visibility::Fragment && by_name.insert(&*function.name, (home, index)).is_some() {
                return Err(Error::new(format!("two units define `{}`", function.name)));
            }
        }
    }
    Ok(by_name)
}

impl<'a> Search<'a> {
    fn visit(&mut self, (home, index): FunctionId) -> Result<(), Error> {
        let fragment = &self.fragments[home];
        let function = &fragment.functions[index];
        let references = function.holes.iter().map(|hole| &fragment.references[hole.reference as usize]);
        let fillings = references.map(|it| self.resolve(it, home, function)).collect::<Result<_, _>>()?;
        let ty = self.program.types.number(&function.ty);
        self.program.functions.push(Reached { function, ty, fillings });
        Ok(())
    }

    fn resolve(&mut self, reference: &'a Reference<'a>, home: usize, user: &Function<'_>) -> Result<Filling, Error> {
        let datum = match *reference {
            Reference::Own(index) => return Ok(Filling::Function(self.found.number((home, index as usize)))),
            Reference::Function(ref name) => {
                let callee = *self.by_name.get(&**name).ok_or_else(|| missing(name, user))?;
                return Ok(Filling::Function(self.found.number(callee)));
            }
            Reference::Import(ref import) => {
                let ty = self.program.types.number(&import.ty);
                return Ok(Filling::Number(self.program.imports.number((import, ty))));
            }
            Reference::Type(ref ty) => return Ok(Filling::Number(self.program.types.number(ty))),
            Reference::Code(index) => return Ok(Filling::Number(self.code((home, index as usize)))),
            Reference::Closure(index) => Datum::Closure(self.code((home, index as usize))),
            Reference::Text(text) => Datum::Text(text),
            Reference::String(text) => Datum::String(text),
            Reference::Static(path) => Datum::Static(path),
            Reference::RuntimeState => Datum::RuntimeState,
        };
        Ok(Filling::Number(self.program.data.address(datum)))
    }

    /// A closure's code slot, which passes for an immediate.
    fn code(&mut self, function: FunctionId) -> u32 {
        self.program.table.number(self.found.number(function)) << 1 | 1
    }
}

fn missing(callee: &str, caller: &Function<'_>) -> Error {
    Error::new(format!("`{}` calls `{callee}`, which has no WASM code", caller.name))
        .with_note("a plugin that takes over a unit of a WASM build must supply host code for its callers")
}
