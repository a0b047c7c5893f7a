//! Looking up a name or a dotted path outside the locals.

use chiba_ir::Path;
use chiba_syntax::surface::{Ident, Integrity, Name, Visibility};

use super::imports::{Imported, Scope, find_namespace};
use crate::diagnostic::{Code, Diagnostic, Problems};
use crate::items::{Class, Constructor, Declared, Dialect};
use crate::reads::Reader;
use crate::ty::{Head, Known};

/// Names that the prelude will get with the rest of the language.
const NOT_YET_IN_PRELUDE: &[&str] = &[
    "Atomic",
    "Relaxed",
    "Acquire",
    "Release",
    "AcqRel",
    "SeqCst",
    "Cont1",
    "ContN",
    "Range",
    "Tuple",
    "adt_to_tuple",
    "tuple_to_adt",
];

#[derive(Debug, Clone, PartialEq, Eq)]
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

    /// Lower is better; `None` is no use.
    fn rank(&self, want: Want) -> Option<u8> {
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

    fn full_name(&self) -> String {
        match self {
            Self::Item(declared) => declared.id.path().to_string(),
            Self::Constructor(constructor) => format!("{}.{}", constructor.ty.path(), constructor.name),
            Self::Namespace(name) => name.to_string(),
            Self::Builtin(_) => "a built-in type".into(),
        }
    }
}

/// All that `name` means in a namespace, private things and re-exports included.
pub(super) fn members(reader: &Reader<'_>, namespace: &str, name: &str) -> Vec<Binding> {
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
        let Some(parent) = find_namespace(reader, namespace, &parent.join(".")) else { continue };
        if last == name {
            collect_members(reader, &parent, name, seen, found);
            found.extend(find_namespace(reader, namespace, &path.join(".")).map(Binding::Namespace));
        } else {
            // A re-exported type brings its constructors.
            let mut others = Vec::new();
            collect_members(reader, &parent, name, seen, &mut others);
            let belongs = |binding: &Binding| matches!(binding, Binding::Constructor(it) if it.ty.key() == last);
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
    for Declared { id, class, visibility, constructors } in contents.entries().iter().map(|entry| &entry.declared) {
        if *class != Class::Method && visible(*visibility) {
            names.push(Name::new(id.key()));
            names.extend(constructors.iter().filter(|it| visible(it.visibility)).map(|it| it.name.clone()));
        }
    }
    names
}

/// The best of the bindings at one level of the lookup order.
enum Choice {
    None,
    One(Binding),
    Several(Vec<Binding>),
}

fn choose(mut bindings: Vec<Binding>, want: Want) -> Choice {
    let Some(best) = bindings.iter().filter_map(|binding| binding.rank(want)).min() else { return Choice::None };
    bindings.retain(|binding| binding.rank(want) == Some(best));
    // A variant that is named twice has its own error.
    if bindings.len() > 1 && bindings.iter().any(|binding| binding.full_name() != bindings[0].full_name()) {
        Choice::Several(bindings)
    } else {
        Choice::One(bindings.swap_remove(0))
    }
}

pub(crate) struct Lookup<'a, 'db> {
    pub reader: &'a Reader<'db>,
    pub scope: &'a Scope,
    /// The `use` statements of the blocks around the place, innermost last.
    pub block_imports: &'a [Imported],
}

impl Lookup<'_, '_> {
    fn visible_members(&self, namespace: &str, name: &str) -> Vec<Binding> {
        let mut found = members(self.reader, namespace, name);
        found.retain(|binding| binding.is_visible_from(self.scope.namespace()));
        found
    }

    fn among_imports(&self, imported: &Imported, name: &str, want: Want) -> Choice {
        match choose(imported.named.get(name).cloned().unwrap_or_default(), want) {
            Choice::None => {
                choose(imported.globs.iter().flat_map(|glob| self.visible_members(glob, name)).collect(), want)
            }
            choice => choice,
        }
    }

    fn in_prelude(&self, name: &str, want: Want) -> Choice {
        if let Some(head) = Head::builtin(name) {
            return choose(vec![Binding::Builtin(head)], want);
        }
        let mut found = self.visible_members(Path::PRELUDE, name);
        if self.scope.dialect != Dialect::Ordinary {
            // These are the types of the language's own literals and views.
            found.retain(|binding| {
                matches!(binding, Binding::Item(it) if Known::of(&it.id).is_some_and(|known| known != Known::Vec))
            });
        }
        choose(found, want)
    }

    fn search(&self, name: &str, want: Want) -> Choice {
        let blocks = self.block_imports.iter().rev().map(|imported| self.among_imports(imported, name, want));
        let layers = self.scope.layers.iter().map(|(namespace, imported)| {
            match choose(self.visible_members(namespace, name), want) {
                Choice::None => self.among_imports(imported, name, want),
                choice => choice,
            }
        });
        blocks
            .chain(layers)
            .find(|choice| !matches!(choice, Choice::None))
            .unwrap_or_else(|| self.in_prelude(name, want))
    }

    /// Looks up a bare name, for which finding nothing is no error.
    pub fn find(&self, ident: &Ident, want: Want, problems: &mut Problems) -> Option<Binding> {
        settle(self.search(&ident.name, want), ident, problems)
    }

    /// Resolves the longest start of `path` that names something, and says how many steps that took. `locals`
    /// gives more names to suggest.
    pub fn path(
        &self,
        path: &[Ident],
        want: Want,
        locals: &dyn Fn() -> Vec<Name>,
        problems: &mut Problems,
    ) -> Option<(Binding, usize)> {
        let first = path.first()?;
        let found = self.find(first, if path.len() == 1 { want } else { Want::Qualifier }, problems);
        let starts: Vec<String> = match &found {
            Some(Binding::Namespace(name)) => vec![name.to_string()],
            None | Some(Binding::Item(Declared { class: Class::Function, .. })) if path.len() > 1 => {
                let inner = self.scope.layers.iter().map(|(namespace, _)| format!("{namespace}.{}", first.name));
                inner.chain([first.name.to_string()]).collect()
            }
            _ => Vec::new(),
        };
        let mut failure = None;
        for start in starts {
            for (namespace, taken) in self.namespaces_along(start, path).into_iter().rev() {
                let want = if taken + 1 == path.len() { want } else { Want::Qualifier };
                let all = members(self.reader, &namespace, &path[taken].name);
                let visible = all.iter().filter(|it| it.is_visible_from(self.scope.namespace())).cloned().collect();
                match settle(choose(visible, want), &path[taken], problems) {
                    Some(Binding::Namespace(inner)) => {
                        return self.path_inside(&inner, path, taken + 1, want, problems);
                    }
                    Some(binding) => return Some((binding, taken + 1)),
                    None => failure = failure.or(Some((namespace, taken))),
                }
            }
        }
        match (failure, found) {
            (Some((namespace, taken)), _) => self.report_missing_member(&namespace, &path[taken], want, problems),
            (None, None | Some(Binding::Namespace(_))) => self.report_unknown(first, want, locals(), problems),
            (None, Some(binding)) => return Some((binding, 1)),
        }
        None
    }

    /// Continues a path in a namespace that another re-exports.
    fn path_inside(
        &self,
        namespace: &str,
        path: &[Ident],
        taken: usize,
        want: Want,
        problems: &mut Problems,
    ) -> Option<(Binding, usize)> {
        let step = path.get(taken)?;
        let want = if taken + 1 < path.len() { Want::Qualifier } else { want };
        match settle(choose(self.visible_members(namespace, &step.name), want), step, problems) {
            Some(Binding::Namespace(inner)) => self.path_inside(&inner, path, taken + 1, want, problems),
            Some(binding) => Some((binding, taken + 1)),
            None => {
                self.report_missing_member(namespace, step, want, problems);
                None
            }
        }
    }

    /// The namespaces that `path` passes when its first step means `start`, each with the steps taken so far.
    fn namespaces_along(&self, mut name: String, path: &[Ident]) -> Vec<(Name, usize)> {
        let mut passed = Vec::new();
        for (taken, step) in path.iter().enumerate().skip(1) {
            if self.reader.contents(&name).is_some() {
                passed.push((Name::new(&name), taken));
            }
            name.extend([".", &step.name]);
        }
        passed
    }

    fn report_missing_member(&self, namespace: &str, ident: &Ident, want: Want, problems: &mut Problems) {
        let name = &ident.name;
        if members(self.reader, namespace, name).iter().any(|binding| binding.rank(want).is_some()) {
            let diagnostic = Diagnostic::new(Code::Private, ident.site, format!("`{namespace}.{name}` is private"));
            problems.report(diagnostic.label("it cannot be used outside its namespace"));
        } else if self.is_damaged(namespace) {
            problems.taint();
        } else {
            let (code, what) = want.describe();
            let diagnostic =
                Diagnostic::new(code, ident.site, format!("the namespace `{namespace}` has no {what} `{name}`"));
            problems.report(diagnostic.suggest(name, exported_names(self.reader, namespace, self.scope.namespace())));
        }
    }

    fn is_damaged(&self, namespace: &str) -> bool {
        self.reader.contents(namespace).is_some_and(|contents| contents.integrity == Integrity::Damaged)
    }

    fn report_unknown(&self, ident: &Ident, want: Want, mut candidates: Vec<Name>, problems: &mut Problems) {
        let name = &ident.name;
        let imports = || self.block_imports.iter().chain(self.scope.layers.iter().map(|(_, imported)| imported));
        let own = self.scope.layers.iter().map(|(namespace, _)| namespace);
        let open: Vec<&Name> = own.chain(imports().flat_map(|imported| &imported.globs)).collect();
        let has_it = |namespace: &str| members(self.reader, namespace, name).iter().any(|it| it.rank(want).is_some());
        if let Some(namespace) = open.iter().find(|namespace| has_it(namespace)) {
            return self.report_missing_member(namespace, ident, want, problems);
        }
        if self.scope.integrity == Integrity::Damaged
            || imports().any(|imported| imported.integrity == Integrity::Damaged)
            || open.iter().any(|namespace| self.is_damaged(namespace))
        {
            return problems.taint();
        }
        if NOT_YET_IN_PRELUDE.contains(&name.as_str()) {
            return problems.report(Diagnostic::new(
                Code::Unsupported,
                ident.site,
                format!("`{name}` is not supported"),
            ));
        }

        let prelude = (self.scope.dialect == Dialect::Ordinary).then_some(Path::PRELUDE);
        for namespace in open.iter().map(|namespace| namespace.as_str()).chain(prelude) {
            candidates.extend(exported_names(self.reader, namespace, self.scope.namespace()));
        }
        candidates.extend(imports().flat_map(|imported| imported.named.keys().cloned()));
        candidates.extend(Head::builtin_names().map(Name::new_static));
        let (code, what) = want.describe();
        let mut diagnostic = Diagnostic::new(code, ident.site, format!("cannot find the {what} `{name}`"))
            .label("not found in this scope")
            .suggest(name, candidates);
        if prelude.is_none() && !self.visible_members(Path::PRELUDE, name).is_empty() {
            diagnostic = diagnostic.note("the prelude has it, but this file's attributes turn the prelude off");
        }
        problems.report(diagnostic);
    }
}

impl Want {
    fn describe(self) -> (Code, &'static str) {
        match self {
            Self::Value | Self::Qualifier => (Code::UnknownName, "name"),
            Self::Type => (Code::UnknownType, "type"),
            Self::Constructor => (Code::UnknownName, "constructor"),
        }
    }
}

/// Reports a clash, and goes on with one of its sides.
fn settle(choice: Choice, ident: &Ident, problems: &mut Problems) -> Option<Binding> {
    match choice {
        Choice::None => None,
        Choice::One(binding) => Some(binding),
        Choice::Several(bindings) => {
            let mut names: Vec<String> = bindings.iter().map(|binding| format!("`{}`", binding.full_name())).collect();
            names.sort();
            names.dedup();
            let diagnostic = Diagnostic::new(Code::AmbiguousName, ident.site, format!("`{}` is ambiguous", ident.name));
            problems
                .report(diagnostic.label(format!("it could be {}", names.join(" or "))).help("write the full path"));
            bindings.into_iter().next()
        }
    }
}
