//! What the functions of a fragment refer to, each listed when it is first named.

use chiba_ir::Symbol;
use chiba_ir::bir::{self, Helper};
use rustc_hash::FxHashMap;

use crate::fragment::Reference;

pub struct References<'a> {
    own: FxHashMap<&'a Symbol, u32>,
    indexes: FxHashMap<Reference<'a>, u32>,
    /// These two spare printing a symbol at each call.
    functions: FxHashMap<&'a Symbol, u32>,
    helpers: FxHashMap<Helper, u32>,
}

impl<'a> References<'a> {
    pub fn new(unit: &'a bir::Unit) -> Self {
        Self {
            own: unit.functions.iter().map(|function| &function.symbol).zip(0..).collect(),
            indexes: FxHashMap::default(),
            functions: FxHashMap::default(),
            helpers: FxHashMap::default(),
        }
    }

    pub fn finish(self) -> Vec<Reference<'a>> {
        let mut references: Vec<_> = self.indexes.into_iter().collect();
        references.sort_unstable_by_key(|&(_, index)| index);
        references.into_iter().map(|(reference, _)| reference).collect()
    }

    pub fn add(&mut self, reference: Reference<'a>) -> u32 {
        let next = self.indexes.len() as u32;
        *self.indexes.entry(reference).or_insert(next)
    }

    /// The place in the unit of one of its own functions.
    pub fn own(&self, function: &Symbol) -> u32 {
        self.own[function]
    }

    pub fn function(&mut self, function: &'a Symbol) -> u32 {
        if let Some(&known) = self.functions.get(function) {
            return known;
        }
        let index = self.add(match self.own.get(function) {
            Some(&own) => Reference::Own(own),
            None => Reference::Function(function.to_string().into()),
        });
        self.functions.insert(function, index);
        index
    }

    pub fn helper(&mut self, helper: Helper) -> u32 {
        if let Some(&known) = self.helpers.get(&helper) {
            return known;
        }
        let index = self.add(Reference::Function(helper.symbol().to_string().into()));
        self.helpers.insert(helper, index);
        index
    }
}
