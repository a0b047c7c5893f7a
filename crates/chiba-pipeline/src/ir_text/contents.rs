//! The units of a file, and the answers to their questions.

use std::sync::Arc;

use chiba_ir::file::Declaration;
use chiba_ir::{Declarations, Layout, NamedType, Path, Signature, Symbol, Type};
use chiba_plugin::recording::Ir;
use rustc_hash::{FxHashMap, FxHashSet};

use super::implied::{Table, tables_of};
use super::library::{Prelude, Sources};
use super::stand_ins::{has_foreign_types, is_in_prelude};

/// An answer comes from the first that has one: a declaration, a definition, the prelude, a use, the other sources.
pub(super) struct Contents<'db> {
    /// In the order of the text.
    pub units: Vec<Ir>,
    /// The index of each public function's unit.
    pub homes: FxHashMap<Symbol, usize>,
    /// The indices of the units that are there only for their callers.
    pub context: FxHashSet<usize>,
    /// The declaration that makes it a library, if there is one.
    pub library: Option<Declaration>,
    pub declared: Table,
    pub defined: Table,
    pub prelude: Prelude<'db>,
    pub sources: Option<Sources<'db>>,
    used: Table,
    layouts: FxHashMap<NamedType, Arc<Layout>>,
}

impl<'db> Contents<'db> {
    pub fn new(units: Vec<Ir>, prelude: Prelude<'db>, sources: Option<Sources<'db>>) -> Self {
        let homes =
            units.iter().zip(0..).flat_map(|(unit, index)| unit.members().into_iter().map(move |it| (it, index)));
        let (homes, (defined, used)) = (homes.collect(), tables_of(&units));
        let (context, library, declared, layouts) = Default::default();
        Self { units, homes, context, library, declared, defined, prelude, sources, used, layouts }
    }

    pub fn declare(&mut self, declaration: Declaration) {
        match declaration {
            Declaration::Layout(ty, layout) => _ = self.layouts.insert(ty, Arc::new(layout)),
            Declaration::Function(symbol, signature) => _ = self.declared.signatures.insert(symbol, signature),
            Declaration::Static(path, ty) => _ = self.declared.statics.insert(path, ty),
            Declaration::Context(members) => self.context.extend(members.iter().filter_map(|it| self.homes.get(it))),
            Declaration::Library => self.library = Some(declaration),
            Declaration::Unit(_) => {}
        }
    }

    /// The indices of the units that are not context.
    pub fn own(&self) -> Vec<usize> {
        (0..self.units.len()).filter(|index| !self.context.contains(index)).collect()
    }

    pub fn context(&self) -> Vec<usize> {
        (0..self.units.len()).filter(|index| self.context.contains(index)).collect()
    }

    /// The prelude may lack an instance at a stand-in, but any other name that it lacks is a mistake.
    fn may_be_implied(&self, symbol: &Symbol) -> bool {
        !self.homes.contains_key(symbol) && (!is_in_prelude(&symbol.path) || has_foreign_types(&symbol.type_args))
    }
}

impl Declarations for Contents<'_> {
    fn signature(&self, function: &Symbol) -> Option<Signature> {
        let written = self.declared.signatures.get(function).or_else(|| self.defined.signatures.get(function));
        let used = || self.used.signatures.get(function).filter(|_| self.may_be_implied(function)).cloned();
        let known = written.cloned().or_else(|| self.prelude.signature(function)).or_else(used);
        known.or_else(|| self.sources.filter(|_| !self.homes.contains_key(function))?.signature(function))
    }

    fn static_type(&self, path: &Path) -> Option<Type> {
        let symbol = Symbol::new(path.clone());
        let written = self.declared.statics.get(path).or_else(|| self.defined.statics.get(path));
        let used = || self.used.statics.get(path).filter(|_| self.may_be_implied(&symbol)).cloned();
        let known = written.cloned().or_else(|| self.prelude.static_type(path)).or_else(used);
        known.or_else(|| self.sources.filter(|_| !self.homes.contains_key(&symbol))?.static_type(path))
    }

    fn layout(&self, ty: &NamedType) -> Option<Arc<Layout>> {
        self.layouts.get(ty).cloned().or_else(|| self.prelude.layout(ty)).or_else(|| self.sources?.layout(ty))
    }
}
