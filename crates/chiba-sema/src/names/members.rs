//! What a name can mean, and all that it means inside one namespace.

use std::collections::BTreeSet;

use chiba_syntax::surface::{Name, Visibility};
use rustc_hash::FxHashMap;

use super::imports::{constructor_of, find_data_type, find_namespace};
use crate::checks::is_ordering;
use crate::items::{Class, Constructor, Declared};
use crate::reads::Reader;
use crate::ty::Head;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Binding {
    Item(Declared),
    Constructor(Constructor),
    Namespace(Name),
    Builtin(Head),
}

/// The position of a name, which decides between things that share it, such as a type and its constructor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Want {
    Value,
    /// Before a dot.
    Qualifier,
    Type,
    Constructor,
}

impl Binding {
    pub fn is_visible_from(&self, namespace: &str) -> bool {
        match self {
            Self::Item(Declared { id, visibility, .. }) | Self::Constructor(Constructor { ty: id, visibility, .. }) => {
                *visibility == Visibility::Public || id.namespace() == namespace
            }
            Self::Namespace(_) | Self::Builtin(_) => true,
        }
    }

    pub fn is_type(&self) -> bool {
        matches!(self, Self::Builtin(_) | Self::Item(Declared { class: Class::Type, .. }))
    }

    /// Whether a namespace of the same name comes first before a dot. It does for the prelude's rarer names, which
    /// programs are likely to want for their own.
    pub(super) fn yields_to_namespace(&self) -> bool {
        match self {
            Self::Item(Declared { id, class, .. }) => {
                *class == Class::Function || matches!(id.path().as_str(), "std.Range" | "std.Atomic")
            }
            Self::Constructor(constructor) => is_ordering(&constructor.ty),
            Self::Builtin(head) => *head == Head::Tuple,
            Self::Namespace(_) => false,
        }
    }

    /// Lower is better; `None` is no use.
    pub(super) fn rank(&self, want: Want) -> Option<u8> {
        match (want, self) {
            (Want::Type, _) => self.is_type().then_some(0),
            (Want::Constructor, _) => matches!(self, Self::Constructor(_)).then_some(0),
            (Want::Value, Self::Namespace(_)) => None,
            (Want::Value, _) if self.is_type() => Some(2),
            (Want::Qualifier, Self::Item(Declared { class: Class::Function, .. })) => Some(3),
            (Want::Qualifier, Self::Namespace(_)) => Some(2),
            (_, Self::Constructor(_)) => Some(1),
            _ => Some(0),
        }
    }

    pub(super) fn full_name(&self) -> String {
        match self {
            Self::Item(declared) => declared.id.path().to_string(),
            Self::Constructor(constructor) => format!("{}.{}", constructor.ty.path(), constructor.name),
            Self::Namespace(name) => name.to_string(),
            Self::Builtin(_) => "a built-in type".into(),
        }
    }
}

/// All that `name` means in a namespace, private things and re-exports included.
pub(crate) fn members(reader: &Reader<'_>, namespace: &str, name: &str) -> Vec<Binding> {
    let mut search =
        Search { reader, name, results: FxHashMap::default(), visits: FxHashMap::default(), flux: Flux::default() };
    loop {
        let found = search.in_namespace(namespace);
        let Flux { met_cycle, has_grown } = std::mem::take(&mut search.flux);
        if !(met_cycle && has_grown) {
            return found;
        }
        search.visits.clear();
    }
}

/// Follows re-exports. Round a cycle it uses the results of the round before, until they grow no more.
struct Search<'a, 'db> {
    reader: &'a Reader<'db>,
    name: &'a str,
    results: FxHashMap<Name, Vec<Binding>>,
    visits: FxHashMap<Name, Visit>,
    flux: Flux,
}

#[derive(PartialEq, Eq)]
enum Visit {
    Underway,
    Done,
}

#[derive(Default)]
struct Flux {
    met_cycle: bool,
    has_grown: bool,
}

impl Search<'_, '_> {
    fn in_namespace(&mut self, namespace: &str) -> Vec<Binding> {
        let (reader, name, mut found) = (self.reader, self.name, Vec::new());
        let Some(contents) = reader.contents(namespace) else { return found };
        found.extend(contents.get(name).map(|entry| Binding::Item(entry.declared.clone())));
        found.extend(contents.constructors.get(name).into_iter().flatten().cloned().map(Binding::Constructor));
        found.extend(contents.handlers.get(name).into_iter().flatten().cloned().map(Binding::Item));
        if !found.is_empty() || contents.reexports.is_empty() {
            return found;
        }
        if let Some(visit) = self.visits.get(namespace) {
            self.flux.met_cycle |= *visit == Visit::Underway;
            return self.results.get(namespace).cloned().unwrap_or_default();
        }
        self.visits.insert(namespace.into(), Visit::Underway);
        for (path, names) in &contents.reexports {
            for binding in self.reexported(namespace, path, names) {
                if !found.contains(&binding) {
                    found.push(binding);
                }
            }
        }
        self.visits.insert(namespace.into(), Visit::Done);
        let before = self.results.insert(namespace.into(), found.clone());
        self.flux.has_grown |= found.len() > before.map_or(0, |before| before.len());
        found
    }

    /// What `public use path.{names}` brings.
    fn reexported(&mut self, namespace: &str, path: &str, names: &BTreeSet<Name>) -> Vec<Binding> {
        let (reader, name, is_named) = (self.reader, self.name, names.contains(self.name));
        let Some(parent) = find_namespace(reader, namespace, path) else {
            let ty = is_named.then(|| find_data_type(reader, namespace, path)).flatten();
            return Vec::from_iter(ty.and_then(|ty| constructor_of(ty, name)));
        };
        let mut found = reader.db.world().stack.room().run(|| self.in_namespace(&parent));
        if is_named {
            found.extend(find_namespace(reader, namespace, &format!("{path}.{name}")).map(Binding::Namespace));
        } else {
            // A re-exported type brings its constructors, and a function its string prefixes.
            found.retain(|binding| match binding {
                Binding::Constructor(Constructor { ty: id, .. }) | Binding::Item(Declared { id, .. }) => {
                    names.contains(id.key())
                }
                Binding::Namespace(_) | Binding::Builtin(_) => false,
            });
        }
        found
    }
}
