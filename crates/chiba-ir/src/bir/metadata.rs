//! A summary of what a BIR unit defines and needs.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Function, Import, Inst, Linkage, Op, Ownership, Shape, Signature, Type, Unit, Value};
use crate::{Path, Symbol};

/// The lowering metadata of a unit. Lists are in order of first appearance, without repeats, unless they say otherwise.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metadata {
    /// The functions that it defines.
    pub definitions: Vec<Definition>,
    /// The functions of other units that it calls by name, sorted. Run-time helpers that instructions imply are
    /// not listed.
    pub callees: Vec<Symbol>,
    /// The foreign functions that it calls, once for each signature.
    pub imports: Vec<(Import, Signature)>,
    /// The statics that it reads or writes.
    pub globals: Vec<(Path, Type)>,
    /// The shapes of the objects that it makes or looks into, apart from arrays and closures.
    pub shapes: Vec<Shape>,
}

/// A function of the unit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Definition {
    /// Its name.
    pub symbol: Symbol,
    /// Who may name it.
    pub linkage: Linkage,
    /// The source definition that it came from.
    pub origin: Path,
    /// What it takes and gives.
    pub signature: Signature,
}

impl Unit {
    /// Summarises the unit, which should have been verified: an undefined operand is left out.
    pub fn metadata(&self) -> Metadata {
        let mut metadata = Metadata {
            definitions: Vec::new(),
            callees: self.callees(),
            imports: Vec::new(),
            globals: Vec::new(),
            shapes: Vec::new(),
        };
        self.functions.iter().for_each(|function| metadata.add_function(function));
        remove_repeats(&mut metadata.imports);
        remove_repeats(&mut metadata.globals);
        remove_repeats(&mut metadata.shapes);
        metadata
    }
}

impl Metadata {
    fn add_function(&mut self, function: &Function) {
        self.definitions.push(Definition {
            symbol: function.symbol.clone(),
            linkage: function.linkage,
            origin: function.origin.clone(),
            signature: function.signature.clone(),
        });
        let insts = || function.blocks.iter().flat_map(|block| &block.insts);
        let params = function.blocks.iter().flat_map(|block| &block.params).copied();
        let types = params.chain(insts().filter_map(|inst| inst.result)).collect();
        insts().for_each(|inst| self.add_inst(inst, &types));
    }

    fn add_inst(&mut self, inst: &Inst, types: &FxHashMap<Value, Type>) {
        let type_of = |value: &Value| types.get(value).copied();
        let result = inst.result.map(|(_, ty)| ty);
        match &inst.op {
            Op::CallImport { import, args } => {
                let params = args.iter().filter_map(type_of).map(|ty| (ty, Ownership::Owned));
                self.imports.push((import.clone(), Signature::new(params.collect(), result)));
            }
            Op::GlobalGet(path) => self.globals.extend(result.map(|ty| (path.clone(), ty))),
            Op::GlobalSet(path, value) => self.globals.extend(type_of(value).map(|ty| (path.clone(), ty))),
            Op::New { fields, .. } => self.shapes.push(fields.iter().filter_map(type_of).collect()),
            Op::Field { shape, .. } | Op::SetField { shape, .. } => self.shapes.push(shape.clone()),
            _ => {}
        }
    }
}

fn remove_repeats<T: Clone + Eq + std::hash::Hash>(items: &mut Vec<T>) {
    let mut seen = FxHashSet::default();
    items.retain(|item| seen.insert(item.clone()));
}
