//! What a name can mean, and all that it means inside one namespace.

use chiba_syntax::surface::{Name, Visibility};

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
    let mut found = Vec::new();
    collect_members(reader, namespace, name, &mut Vec::new(), &mut found);
    found
}

fn collect_members(
    reader: &Reader<'_>,
    namespace: &str,
    name: &str,
    seen: &mut Vec<(Name, Name)>,
    found: &mut Vec<Binding>,
) {
    let Some(contents) = reader.contents(namespace) else { return };
    let before = found.len();
    found.extend(contents.get(name).map(|entry| Binding::Item(entry.declared.clone())));
    found.extend(contents.constructors.get(name).into_iter().flatten().cloned().map(Binding::Constructor));
    found.extend(contents.handlers.get(name).into_iter().flatten().cloned().map(Binding::Item));
    if found.len() > before || contents.reexports.is_empty() {
        return;
    }
    let key = (Name::new(namespace), Name::new(name));
    if seen.contains(&key) {
        return;
    }
    seen.push(key);
    for path in &contents.reexports {
        let Some((last, parent)) = path.split_last() else { continue };
        let parent = parent.join(".");
        let Some(parent) = find_namespace(reader, namespace, &parent) else {
            let ty = (last == name).then(|| find_data_type(reader, namespace, &parent)).flatten();
            found.extend(ty.and_then(|ty| constructor_of(ty, name)));
            continue;
        };
        if last == name {
            collect_members(reader, &parent, name, seen, found);
            found.extend(find_namespace(reader, namespace, &path.join(".")).map(Binding::Namespace));
        } else {
            // A re-exported type brings its constructors, and a function its string prefixes.
            let mut others = Vec::new();
            collect_members(reader, &parent, name, seen, &mut others);
            let belongs = |binding: &Binding| matches!(binding, Binding::Constructor(Constructor { ty: id, .. }) | Binding::Item(Declared { id, .. }) if id.key() == last);
            found.extend(others.into_iter().filter(belongs));
        }
    }
    if found.len() > before {
        // Only a search that is under way or that failed must not be repeated.
        seen.retain(|(other, other_name)| other != namespace || other_name != name);
    }
}

/// The names of a namespace that `from` can use, for suggestions.
pub(super) fn exported_names(reader: &Reader<'_>, namespace: &str, from: &str) -> Vec<Name> {
    let Some(contents) = reader.contents(namespace) else { return Vec::new() };
    let visible = |visibility| visibility == Visibility::Public || namespace == from;
    let mut names = Vec::new();
    for Declared { id, class, visibility, constructors, .. } in contents.entries().iter().map(|entry| &entry.declared) {
        if *class != Class::Method && visible(*visibility) {
            names.push(Name::new(id.key()));
            names.extend(constructors.iter().filter(|it| visible(it.visibility)).map(|it| it.name.clone()));
        }
    }
    names
}
