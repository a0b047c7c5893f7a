//! Offers of bare names, in the order of a lookup.

use chiba_ir::Path;
use chiba_syntax::Span;
use chiba_syntax::surface::{Name, Pat, Visibility};

use super::offers::{Offers, Thing};
use crate::items::{Class, Declared, Dialect, ItemId};
use crate::names::{Binding, Imported, Want, members};
use crate::ty::{Head, Prim, Ty};

/// What a name stands for where it is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Value,
    Type,
    Pattern,
    Import,
}

impl Role {
    /// Types and namespaces go anywhere, since a path may start with them.
    fn takes(self, class: Class) -> bool {
        match class {
            Class::Type => true,
            Class::Method => false,
            Class::Function | Class::Static => matches!(self, Self::Value | Self::Import),
        }
    }
}

impl Offers<'_, '_> {
    /// What the name at `span` could be.
    pub fn names(&mut self, role: Role, span: Span) {
        let draft = self.draft;
        match (role, &draft.code) {
            (Role::Import, _) => return self.import_roots(),
            (Role::Value, Some(code)) => {
                self.expected = code.expr_at(span).and_then(|id| code.types.expected.get(&id));
                for &local in draft.locals.iter().rev() {
                    if let Pat::Name(name) | Pat::Bind { name, .. } = &code.body[local] {
                        self.add(name, || Thing::Local(code.types.pats[local.0 as usize].clone()));
                    }
                }
            }
            (Role::Pattern, Some(code)) => {
                if let Some(ty) = code.pattern_type_at(span).filter(|ty| ty.head().is_some()) {
                    return self.patterns_of(ty);
                }
            }
            _ => {}
        }
        if role == Role::Type {
            let listed = draft.generics.iter().filter(|name| name.starts_with(char::is_alphabetic));
            listed.for_each(|name| self.add(name, || Thing::TypeParameter));
        }
        if draft.self_type.is_some() {
            self.add("Self", || Thing::TypeParameter);
        }
        draft.block_imports.iter().rev().for_each(|imported| self.imported(imported, role));
        for (namespace, imported) in &draft.scope.layers {
            self.contents(namespace, role);
            self.imported(imported, role);
        }
        self.prelude(role);
        // A path may start with any namespace, but few do.
        if !self.typed.is_empty() {
            self.namespaces_under("", role);
        }
    }

    /// An import starts with a namespace, or now and then with a `data` type that needs none.
    fn import_roots(&mut self) {
        self.namespaces_under("", Role::Import);
        let draft = self.draft;
        let near = [draft.scope.namespace(), Path::PRELUDE].into_iter().filter_map(|it| draft.reader.contents(it));
        for it in near.flat_map(|contents| contents.entries()).map(|entry| &entry.declared) {
            if !self.typed.is_empty() && !it.constructors.is_empty() && self.can_see(it.visibility, &it.id) {
                self.add(it.id.key(), || Thing::Item(it.id.clone()));
            }
        }
    }

    /// The name that a row around the place gives to its whole type.
    pub fn row_name(&mut self, name: &str) {
        self.add(name, || Thing::TypeParameter);
    }

    /// A parameter is mostly a new name, so it gets constructors only once it starts as one does.
    pub fn clause_patterns(&mut self, span: Span) {
        if !self.typed.is_empty() {
            self.names(Role::Pattern, span);
            self.keep_started_constructors();
        }
    }

    /// Only its own constructors can match a value of a known type.
    fn patterns_of(&mut self, ty: &Ty) {
        if ty.prim() == Some(Prim::Bool) {
            self.keywords(&["true", "false"]);
        }
        let Some(id) = ty.named() else { return };
        self.constructors(id, Thing::Case);
        let found = self.draft.lookup().find_quietly(id.key(), Want::Type);
        if matches!(found, Some(Binding::Item(declared)) if declared.id == *id) {
            self.add(id.key(), || Thing::Item(id.clone()));
        }
    }

    pub(super) fn constructors(&mut self, id: &ItemId, thing: fn(ItemId, usize) -> Thing) {
        let variants = self.draft.reader.type_def(id).map_or(&[][..], |def| def.variants());
        for (index, variant) in variants.iter().enumerate() {
            if self.can_see(variant.visibility, id) {
                self.add(&variant.name, || thing(id.clone(), index));
            }
        }
    }

    pub(super) fn can_see(&self, visibility: Visibility, owner: &ItemId) -> bool {
        visibility == Visibility::Public || owner.namespace() == self.draft.scope.namespace()
    }

    fn imported(&mut self, imported: &Imported, role: Role) {
        // The key of a string's prefix has quotes in it.
        let is_wanted = |name: &&Name| self.admits(name).is_some() && !name.contains('"');
        let mut names: Vec<&Name> = imported.named.keys().filter(is_wanted).collect();
        names.sort_unstable();
        for name in names {
            imported.named[name].iter().for_each(|binding| self.binding(name, binding, role));
        }
        imported.globs.iter().for_each(|namespace| self.contents(namespace, role));
    }

    fn prelude(&mut self, role: Role) {
        if self.draft.scope.dialect == Dialect::Ordinary {
            self.contents(Path::PRELUDE, role);
        } else if let Some(contents) = self.draft.reader.contents(Path::PRELUDE) {
            for name in contents.entries().iter().map(|entry| entry.declared.id.key()) {
                let found = self.admits(name).and_then(|_| self.draft.lookup().find_quietly(name, Want::Type));
                found.iter().for_each(|binding| self.binding(name, binding, role));
            }
        }
        if role != Role::Pattern {
            Head::builtin_names().chain(["Str"]).for_each(|name| self.add(name, || Thing::Builtin));
        }
    }

    /// All that a namespace declares or re-exports.
    pub(super) fn contents(&mut self, namespace: &str, role: Role) {
        let reader = &self.draft.reader;
        let Some(contents) = reader.contents(namespace) else { return };
        contents.entries().iter().for_each(|entry| self.declared(&entry.declared, role));
        for name in contents.reexports.values().flatten() {
            for binding in members(reader, namespace, name) {
                match &binding {
                    Binding::Item(declared) => self.declared(declared, role),
                    other => self.binding(name, other, role),
                }
            }
        }
    }

    /// An item, and the constructors that come with it.
    fn declared(&mut self, declared: &Declared, role: Role) {
        let id = &declared.id;
        for constructor in declared.constructors.iter().filter(|_| role != Role::Type) {
            if self.can_see(constructor.visibility, id) {
                self.add(&constructor.name, || Thing::Constructor(id.clone(), constructor.index as usize));
            }
        }
        if role.takes(declared.class) && self.can_see(declared.visibility, id) {
            self.add(id.key(), || Thing::Item(id.clone()));
        }
    }

    fn binding(&mut self, name: &str, binding: &Binding, role: Role) {
        match binding {
            _ if !binding.is_visible_from(self.draft.scope.namespace()) => {}
            Binding::Item(it) if role.takes(it.class) => self.add(name, || Thing::Item(it.id.clone())),
            Binding::Constructor(it) if role != Role::Type => {
                self.add(name, || Thing::Constructor(it.ty.clone(), it.index as usize));
            }
            Binding::Namespace(path) => self.add(name, || Thing::Namespace(path.clone())),
            Binding::Builtin(_) => self.add(name, || Thing::Builtin),
            Binding::Item(_) | Binding::Constructor(_) => {}
        }
    }
}
