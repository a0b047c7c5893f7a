//! Finding what the program uses, and numbering it.

use chiba_plugin::Error;
use rustc_hash::FxHashMap;

use super::Numbering;
use super::data::{Data, Datum};
use super::entrances::{MEMORY, START};
use crate::fragment::{Export, Fragment, Function, FunctionType, Import, Reference, Visibility};

/// A fragment, and a function in it.
pub type FunctionId = (usize, usize);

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
    /// The functions that it calls or makes closures of.
    pub callees: Vec<u32>,
    pub names_a_static: bool,
}

#[derive(Default)]
pub struct Program<'a> {
    /// The entry is the first.
    pub functions: Vec<Reached<'a>>,
    /// The index of each in `functions`.
    pub positions: FxHashMap<FunctionId, u32>,
    pub types: Numbering<&'a FunctionType>,
    /// Each with the index of its type.
    pub imports: Numbering<(&'a Import<'a>, u32)>,
    /// Indexes into `functions`.
    pub table: Numbering<u32>,
    pub data: Data<'a>,
    /// Each with an index into `functions`.
    pub exports: Vec<(&'a Export<'a>, u32)>,
}

struct Search<'a> {
    fragments: &'a [Fragment<'a>],
    by_name: FxHashMap<&'a str, FunctionId>,
    found: Numbering<FunctionId>,
    /// Those of the function being visited.
    callees: Vec<u32>,
    program: Program<'a>,
}

impl<'a> Program<'a> {
    pub fn reach(fragments: &'a [Fragment<'a>], entry: &str) -> Result<Self, Error> {
        let by_name = by_name(fragments)?;
        let entry = *by_name.get(entry).ok_or_else(|| Error::new(format!("the entry `{entry}` has no WASM code")))?;
        let mut search =
            Search { fragments, by_name, found: Numbering::default(), callees: Vec::new(), program: Self::default() };
        search.found.number(entry);
        search.add_exports()?;
        while let Some(&next) = search.found.items.get(search.program.functions.len()) {
            search.visit(next)?;
        }
        if search.program.data.end() > i32::MAX as u64 {
            return Err(Error::new("the program's constants take more than 2 GiB"));
        }
        Ok(Self { positions: search.found.numbers, ..search.program })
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
    fn add_exports(&mut self) -> Result<(), Error> {
        let function = |(home, index): FunctionId| &self.fragments[home].functions[index];
        let mut exports: Vec<_> =
            self.by_name.values().filter_map(|&id| Some((function(id).export.as_ref()?, id))).collect();
        exports.sort_unstable_by_key(|&(export, id)| (export.name, &function(id).name));
        let mut owners = FxHashMap::default();
        for (export @ Export { name, .. }, id) in exports {
            let own = &function(id).name;
            if [MEMORY, START].contains(name) {
                return Err(Error::new(format!("`{own}` cannot be exported as `{name}`, a name that WASI reserves")));
            }
            if let Some(other) = owners.insert(name, own) {
                return Err(Error::new(format!("`{other}` and `{own}` are both exported as `{name}`")));
            }
            self.program.exports.push((export, self.found.number(id)));
        }
        Ok(())
    }

    fn visit(&mut self, (home, index): FunctionId) -> Result<(), Error> {
        let fragment = &self.fragments[home];
        let function = &fragment.functions[index];
        let references = function.holes.iter().map(|hole| &fragment.references[hole.reference as usize]);
        let names_a_static = references.clone().any(|it| matches!(it, Reference::Static(_)));
        let fillings = references.map(|it| self.resolve(it, home, function)).collect::<Result<_, _>>()?;
        let ty = self.program.types.number(&function.ty);
        self.program.functions.push(Reached {
            function,
            ty,
            fillings,
            callees: std::mem::take(&mut self.callees),
            names_a_static,
        });
        Ok(())
    }

    fn resolve(&mut self, reference: &'a Reference<'a>, home: usize, user: &Function<'_>) -> Result<Filling, Error> {
        let datum = match *reference {
            Reference::Own(index) => return Ok(Filling::Function(self.callee((home, index as usize)))),
            Reference::Function(ref name) => {
                let callee = *self.by_name.get(&**name).ok_or_else(|| missing(name, user))?;
                return Ok(Filling::Function(self.callee(callee)));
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

    fn callee(&mut self, function: FunctionId) -> u32 {
        let number = self.found.number(function);
        self.callees.push(number);
        number
    }

    /// A closure's code slot, which passes for an immediate.
    fn code(&mut self, function: FunctionId) -> u32 {
        let function = self.callee(function);
        self.program.table.number(function) << 1 | 1
    }
}

fn missing(callee: &str, caller: &Function<'_>) -> Error {
    let error = Error::new(format!("`{}` calls `{callee}`, which has no WASM code", caller.name));
    callee.parse().into_iter().fold(error, Error::in_function)
}
