//! What a name can mean, and all that it means inside one namespace.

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
    search(reader, namespace, name, &mut FxHashMap::default())
}

/// `searched` has the results for namespaces with re-exports, which are empty while their search is under way.
fn search(
    reader: &Reader<'_>,
    namespace: &str,
    name: &str,
    searched: &mut FxHashMap<Name, Vec<Binding>>,
) -> Vec<Binding> {
    let mut found = Vec::new();
    let Some(contents) = reader.contents(namespace) else { return found };
    found.extend(contents.get(name).map(|entry| Binding::Item(entry.declared.clone())));
    found.extend(contents.constructors.get(name).into_iter().flatten().cloned().map(Binding::Constructor));
    found.extend(contents.handlers.get(name).into_iter().flatten().cloned().map(Binding::Item));
    if !found.is_empty() || contents.reexports.is_empty() {
        return found;
    }
    if let Some(known) = searched.get(namespace) {
        return known.clone();
    }
    searched.insert(namespace.into(), Vec::new());
    for (path, names) in &contents.reexports {
        let is_named = names.contains(name);
        let Some(parent) = find_namespace(reader, namespace, path) else {
            let ty = is_named.then(|| find_data_type(reader, namespace, path)).flatten();
            found.extend(ty.and_then(|ty| constructor_of(ty, name)));
            continue;
        };
        for binding in reader.db.world().stack.room().run(|| search(reader, &parent, name, searched)) {
            // A re-exported type brings its constructors, and a function its string prefixes.
            let is_brought = matches!(&binding,
                Binding::Constructor(Constructor { ty: id, .. }) | Binding::Item(Declared { id, .. })
                    if names.contains(id.key()));
            if (is_named || is_brought) && !found.contains(&binding) {
                found.push(binding);
            }
        }
        if is_named {
            found.extend(find_namespace(reader, namespace, &format!("{path}.{name}")).map(Binding::Namespace));
        }
    }
    searched.insert(namespace.into(), found.clone());
    found
}
