//! Looking up a name or a dotted path outside the locals.

use chiba_ir::Path;
use chiba_syntax::MAX_NAMESPACE_DEPTH;
use chiba_syntax::surface::{Ident, ItemKind, Name};

use super::imports::{Imported, Scope};
use super::members::{Binding, Want, members};
use super::packages::check_dependency;
use super::similar::similar_namespaces;
use crate::diagnostic::{Code, Diagnostic, Problems};
use crate::items::{Constructor, Dialect};
use crate::reads::Reader;
use crate::ty::{Head, Known};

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
    pub(super) fn visible_members(&self, namespace: &str, name: &str) -> Vec<Binding> {
        let mut found = members(self.reader, namespace, name);
        found.retain(|binding| binding.is_visible_from(self.scope.namespace()));
        found
    }

    fn among_imports(&self, imported: &Imported, name: &str, want: Want) -> Choice {
        match choose(imported.named.get(name).cloned().unwrap_or_default(), want) {
            Choice::None => {
                let globs = if want == Want::Constructor { &imported.globs_with_constructors } else { &imported.globs };
                choose(globs.iter().flat_map(|glob| self.visible_members(glob, name)).collect(), want)
            }
            choice => choice,
        }
    }

    /// All that a bare name could mean here, hidden or not, apart from the prelude.
    pub fn offered(&self, name: &str) -> Vec<Binding> {
        let imports = || self.block_imports.iter().chain(self.scope.layers.iter().map(|(_, imported)| imported));
        let own = self.scope.layers.iter().map(|(namespace, _)| namespace);
        let open = own.chain(imports().flat_map(|imported| &imported.globs));
        let named = imports().filter_map(|imported| imported.named.get(name)).flatten().cloned();
        named.chain(open.flat_map(|namespace| self.visible_members(namespace, name))).collect()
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

    /// A constructor such as `Json.Array` hides a type before a dot only if what follows is one of its own methods.
    fn qualifier(&self, name: &str, next: &str) -> Choice {
        let choice = self.search(name, Want::Qualifier);
        let yields = |binding: &Binding| {
            let Binding::Constructor(Constructor { ty, index, .. }) = binding else { return false };
            let Some(contents) = self.reader.contents(ty.namespace()) else { return false };
            let is_value = matches!(self.reader.header(ty).map(|header| &header.kind),
                Some(ItemKind::Data { variants, .. }) if variants[*index as usize].payload.is_empty());
            !is_value || contents.get(&format!("{}.{next}", ty.key())).is_none()
        };
        let may_yield = match &choice {
            Choice::None => false,
            Choice::One(binding) => yields(binding),
            Choice::Several(bindings) => bindings.iter().all(yields),
        };
        match may_yield.then(|| self.search(name, Want::Type)) {
            None | Some(Choice::None) => choice,
            Some(ty) => ty,
        }
    }

    /// Looks up a bare name, for which finding nothing is no error.
    pub fn find(&self, ident: &Ident, want: Want, problems: &mut Problems) -> Option<Binding> {
        settle(self.search(&ident.name, want), ident, problems)
    }

    /// The one meaning of a bare name, unless it has none or several.
    pub fn find_quietly(&self, name: &str, want: Want) -> Option<Binding> {
        if let Choice::One(binding) = self.search(name, want) { Some(binding) } else { None }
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
        let found = match path.get(1) {
            // Type arguments stand between the name and its dot.
            None if want == Want::Qualifier => settle(self.qualifier(&first.name, ""), first, problems),
            None => self.find(first, want, problems),
            Some(next) => settle(self.qualifier(&first.name, &next.name), first, problems),
        };
        let starts: Vec<String> = match &found {
            Some(Binding::Namespace(name)) => vec![name.to_string()],
            found if path.len() > 1 && found.as_ref().is_none_or(Binding::yields_to_namespace) => {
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
                let member = settle(choose(visible, want), &path[taken], problems);
                // An import has been checked already.
                if member.is_some() && !matches!(found, Some(Binding::Namespace(_))) {
                    check_dependency(self.reader, self.scope.namespace(), &namespace, first.site, problems);
                }
                match member {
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
            (None, None | Some(Binding::Namespace(_))) => {
                let mut candidates = locals();
                if path.len() > 1 {
                    let namespaces = similar_namespaces(self.reader, self.scope.namespace(), &first.name);
                    candidates.extend(namespaces.iter().filter_map(|name| name.split('.').next()).map(Name::new));
                }
                self.report_unknown(first, want, candidates, problems);
            }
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
        for (taken, step) in path.iter().enumerate().skip(1).take(MAX_NAMESPACE_DEPTH + 1) {
            if self.reader.contents(&name).is_some() {
                passed.push((Name::new(&name), taken));
            }
            name.extend([".", &step.name]);
        }
        passed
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
            let help = match &bindings[0] {
                Binding::Constructor(it) => format!("name its type too, as in `{}.{}`", it.ty.key(), it.name),
                _ => "write the full path".into(),
            };
            problems.report(diagnostic.label(format!("it could be {}", names.join(" or "))).help(help));
            bindings.into_iter().next()
        }
    }
}
