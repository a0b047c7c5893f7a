//! The imports of a region, resolved once for all of its items.

use std::hash::{Hash, Hasher};

use chiba_digest::InOrder;
use chiba_ir::Path;
use chiba_syntax::surface::{Import, ImportKind, Integrity, Name, Visibility};
use rustc_hash::{FxHashMap, FxHashSet};

use super::dotted;
use super::members::{Binding, members};
use super::packages::check_dependency;
use super::similar::{similar_names, similar_namespaces};
use crate::db::Db;
use crate::diagnostic::{Code, Diagnostic, Problems};
use crate::items::{Declared, Dialect, Region};
use crate::reads::{Reader, View};

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Scope {
    /// The region's own namespace and imports, then those around it.
    pub layers: Vec<(Name, Imported)>,
    pub dialect: Dialect,
    /// Damaged if an import is missing or wrong, so that any name might have come from it.
    pub integrity: Integrity,
    pub problems: Problems,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Imported {
    pub named: FxHashMap<Name, Vec<Binding>>,
    pub globs: Vec<Name>,
    /// Those of `globs` that may have a constructor. Each variable's name is sought among these.
    pub globs_with_constructors: Vec<Name>,
    /// Every namespace that is imported from, whose methods are thereby visible.
    pub sources: Vec<Name>,
    pub integrity: Integrity,
}

impl Hash for Imported {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { named, globs, globs_with_constructors, sources, integrity } = self;
        (InOrder(named), globs, globs_with_constructors, sources, integrity).hash(state);
    }
}

impl Scope {
    pub fn namespace(&self) -> &Name {
        &self.layers[0].0
    }

    /// The other namespaces whose methods are visible.
    pub fn method_sources(&self) -> impl Iterator<Item = &Name> {
        let outer = self.layers[1..].iter().map(|(namespace, _)| namespace);
        outer.chain(self.layers.iter().flat_map(|(_, imported)| &imported.sources))
    }
}

#[salsa::tracked]
pub(crate) fn scope<'db>(db: &'db dyn Db, region: Region<'db>) -> Scope {
    let reader = Reader::new(db, region.owner(db));
    let written = region.imports(db);
    let mut scope = Scope {
        layers: Vec::new(),
        dialect: written.dialect,
        integrity: written.integrity,
        problems: Problems::default(),
    };
    for (namespace, imports) in &written.layers {
        let mut problems = Problems::default();
        let imported = Imported::resolve(&reader, namespace, imports, &mut problems);
        if imported.integrity == Integrity::Damaged {
            scope.integrity = Integrity::Damaged;
        }
        // An outer region reports its own.
        if scope.layers.is_empty() {
            scope.problems = problems;
        }
        scope.layers.push((namespace.clone(), imported));
    }
    scope
}

/// A path in a `use` is a full one, or else starts inside the importing namespace.
pub(crate) fn find_namespace(reader: &Reader<'_>, from: &str, path: &str) -> Option<Name> {
    [Name::new(path), format!("{from}.{path}").into()].into_iter().find(|name| reader.contents(name).is_some())
}

/// The `data` type that a path in a `use` ends with. A bare name is the importing namespace's, or the prelude's.
pub(crate) fn find_data_type<'db>(reader: &Reader<'db>, from: &str, path: &str) -> Option<&'db Declared> {
    let find = |namespace: &str, name| Some(&reader.contents(namespace)?.get(name)?.declared);
    let found = match path.rsplit_once('.') {
        Some((namespace, name)) => find(&find_namespace(reader, from, namespace)?, name),
        None => find(from, path).or_else(|| find(Path::PRELUDE, path)),
    };
    found.filter(|declared| !declared.constructors.is_empty())
}

pub(crate) fn constructor_of(ty: &Declared, name: &str) -> Option<Binding> {
    ty.constructors.iter().find(|constructor| constructor.name == name).cloned().map(Binding::Constructor)
}

impl Imported {
    pub fn resolve(reader: &Reader<'_>, from: &str, imports: &[Import], problems: &mut Problems) -> Self {
        let mut imported = Self::default();
        for import in imports {
            let known_sources = imported.sources.len();
            let added = match import.kind {
                ImportKind::Glob => imported.add_glob(reader, from, import),
                ImportKind::Named => imported.add_named(reader, from, import),
            };
            if let Some(source) = imported.sources.get(known_sources) {
                check_dependency(reader, from, source, import.site, problems);
            }
            if let Err(diagnostic) = added {
                if diagnostic.code == Code::UnknownImport {
                    imported.integrity = Integrity::Damaged;
                }
                diagnostic.list_in(problems);
            }
        }
        for list in [&mut imported.globs, &mut imported.sources] {
            let mut seen = FxHashSet::default();
            list.retain(|name| seen.insert(name.clone()));
        }
        let may_have_constructors = |it: View<'_, '_>| !it.constructors.is_empty() || !it.reexports.is_empty();
        let globs = imported.globs.iter().filter(|glob| reader.contents(glob).is_some_and(may_have_constructors));
        imported.globs_with_constructors = globs.cloned().collect();
        imported
    }

    fn add_glob(&mut self, reader: &Reader<'_>, from: &str, import: &Import) -> Result<(), Refusal> {
        let path = dotted(&import.path);
        if let Some(namespace) = find_namespace(reader, from, &path) {
            self.open(namespace);
            return Ok(());
        }
        let ty = find_data_type(reader, from, &path).ok_or_else(|| no_namespace(reader, from, import))?;
        self.sources.push(ty.id.namespace().into());
        for constructor in ty.constructors.iter() {
            let binding = Binding::Constructor(constructor.clone());
            if binding.is_visible_from(from) {
                self.bind(&constructor.name, binding);
            }
        }
        Ok(())
    }

    fn open(&mut self, namespace: Name) {
        self.globs.push(namespace.clone());
        self.sources.push(namespace);
    }

    fn add_named(&mut self, reader: &Reader<'_>, from: &str, import: &Import) -> Result<(), Refusal> {
        let Some((last, parent)) = import.path.split_last() else { return Ok(()) };
        let path = dotted(&import.path);
        let whole = find_namespace(reader, from, &path);
        let parent_path = dotted(parent);
        let mut parent = find_namespace(reader, from, &parent_path);
        let mut found = parent.as_ref().map(|parent| members(reader, parent, &last.name)).unwrap_or_default();
        if let Some(ty) =
            (found.is_empty() && whole.is_none()).then(|| find_data_type(reader, from, &parent_path)).flatten()
        {
            found.extend(constructor_of(ty, &last.name));
            if found.is_empty() {
                let message = format!("`{parent_path}` has no constructor `{}`", last.name);
                let names = ty.constructors.iter().map(|constructor| &constructor.name);
                return Err(Diagnostic::new(Code::UnknownImport, last.site, message).suggest(&last.name, names).into());
            }
            parent = Some(ty.id.namespace().into());
        }
        if let Some(namespace) = whole {
            self.bind(&last.name, Binding::Namespace(namespace.clone()));
            self.open(namespace);
            found.retain(|binding| binding.is_visible_from(from));
        } else if found.is_empty() {
            let Some(parent) = parent else { return Err(no_namespace(reader, from, import)) };
            let message = format!("the namespace `{parent}` has no `{}`", last.name);
            let diagnostic = Diagnostic::new(Code::UnknownImport, last.site, message);
            let is_hidden = reader.contents(&parent).is_some_and(View::is_damaged);
            let diagnostic =
                (!is_hidden).then(|| diagnostic.suggest(&last.name, similar_names(reader, &parent, from, &last.name)));
            return Err(Refusal { code: Code::UnknownImport, diagnostic: diagnostic.map(Box::new) });
        }

        // What is re-exported must be visible from everywhere.
        let viewer = if import.visibility == Visibility::Public { "" } else { from };
        let is_private = !found.is_empty() && !found.iter().any(|binding| binding.is_visible_from(viewer));
        if !found.is_empty() {
            self.sources.extend(parent);
        }
        for binding in found.into_iter().filter(|binding| is_private || binding.is_visible_from(from)) {
            if let Binding::Item(declared) = &binding {
                declared.prefixes.iter().for_each(|prefix| self.bind(prefix, binding.clone()));
                for constructor in declared.constructors.iter() {
                    let binding = Binding::Constructor(constructor.clone());
                    if is_private || binding.is_visible_from(from) {
                        self.bind(&constructor.name, binding);
                    }
                }
            }
            self.bind(&last.name, binding);
        }
        if is_private {
            let diagnostic = Diagnostic::new(Code::Private, last.site, format!("`{path}` is private"));
            return Err(diagnostic.label("it cannot be used outside its namespace").into());
        }
        Ok(())
    }

    fn bind(&mut self, name: &Name, binding: Binding) {
        self.named.entry(name.clone()).or_default().push(binding);
    }
}

/// Why an import failed. It has no diagnostic if a syntax error elsewhere is the likely cause.
struct Refusal {
    code: Code,
    diagnostic: Option<Box<Diagnostic>>,
}

impl Refusal {
    fn list_in(self, problems: &mut Problems) {
        match self.diagnostic {
            Some(diagnostic) => problems.report(*diagnostic),
            None => problems.taint(),
        }
    }
}

impl From<Diagnostic> for Refusal {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { code: diagnostic.code, diagnostic: Some(Box::new(diagnostic)) }
    }
}

fn no_namespace(reader: &Reader<'_>, from: &str, import: &Import) -> Refusal {
    let path = dotted(&import.path);
    let mut diagnostic = Diagnostic::new(Code::UnknownImport, import.site, format!("cannot find `{path}`"))
        .label("no file declares such a namespace");
    for length in (import.path.len().saturating_sub(1)..=import.path.len()).rev() {
        if diagnostic.help.is_none() {
            let start = dotted(&import.path[..length]);
            diagnostic = diagnostic.suggest(&start, similar_namespaces(reader, from, &start));
        }
    }
    diagnostic.into()
}
