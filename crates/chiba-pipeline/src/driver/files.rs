//! The source files, and which namespaces each adds to.

use std::sync::Arc;

use chiba_digest::Digest;
use chiba_sema::{Diagnostic, Package, SourceFile, Standing};
use chiba_syntax::surface::Name;
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::Setter;
use serde::{Deserialize, Serialize};

use super::workers;
use crate::database::{Database, Db};
use crate::report::Phase;

#[derive(Default)]
pub(crate) struct Files {
    by_path: FxHashMap<Arc<str>, SourceFile>,
    /// Those that exist. A removed file keeps its input for when it comes back.
    present: FxHashSet<SourceFile>,
    changed: FxHashSet<SourceFile>,
    namespaces: FxHashMap<SourceFile, Vec<Name>>,
    with_entry: FxHashSet<SourceFile>,
    /// Only for files that have some.
    diagnostics: FxHashMap<SourceFile, Vec<Diagnostic>>,
}

/// A changed file's part in one namespace.
pub(crate) struct Contribution {
    pub namespace: Name,
    pub file: SourceFile,
    pub change: Change,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    Joined,
    Edited,
    Left,
}

/// A file as a checkpoint holds it.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedFile {
    path: Arc<str>,
    package: Digest,
    /// `None` if it has diagnostics, which only parsing it again can give.
    text: Option<Digest>,
    namespaces: Vec<Name>,
    has_entry: bool,
}

fn package_digest(db: &Database, file: SourceFile) -> Digest {
    Digest::of(&(file.package(db).name(db), file.package(db).standing(db)))
}

impl Files {
    pub fn set(&mut self, db: &mut Database, path: &str, package: Package, text: Arc<str>) {
        let file = match self.by_path.get(path) {
            Some(&file) if file.package(db) != package => {
                // A file never changes its package, so that its namespaces see it leave.
                self.remove(db, path);
                self.by_path.remove(file.path(db));
                SourceFile::new(db, path.into(), package, text)
            }
            Some(&file) if self.present.contains(&file) && *file.text(db) == text => return,
            Some(&file) => {
                file.set_text(db).to(text);
                file
            }
            None => SourceFile::new(db, path.into(), package, text),
        };
        db.shared().with_history(|history| history.note_edit(path));
        self.by_path.insert(file.path(db).clone(), file);
        self.present.insert(file);
        self.changed.insert(file);
    }

    pub fn get(&self, path: &str) -> Option<SourceFile> {
        self.by_path.get(path).copied().filter(|file| self.present.contains(file))
    }

    /// Removes the files of `package` that `keep` does not accept.
    pub fn retain(&mut self, db: &mut Database, package: Package, keep: impl Fn(&str) -> bool) {
        let own = self.present.iter().filter(|file| file.package(db) == package);
        let unwanted: Vec<Arc<str>> = own.map(|file| file.path(db).clone()).filter(|path| !keep(path)).collect();
        unwanted.iter().for_each(|path| self.remove(db, path));
    }

    /// Whether a file of the package has a function that could be its entry.
    pub fn has_entry(&self, db: &Database, package: Package) -> bool {
        self.with_entry.iter().any(|file| file.package(db) == package)
    }

    pub fn remove(&mut self, db: &mut Database, path: &str) {
        if let Some(&file) = self.by_path.get(path).filter(|file| self.present.remove(*file)) {
            file.set_text(db).to(Arc::default());
            db.shared().with_history(|history| history.note_edit(path));
            self.changed.insert(file);
        }
    }

    pub fn touch_all(&mut self) {
        self.changed.extend(&self.present);
    }

    pub fn have_changed(&self) -> bool {
        !self.changed.is_empty()
    }

    pub fn save(&self, db: &Database) -> Vec<SavedFile> {
        let save = |&file: &SourceFile| SavedFile {
            path: file.path(db).clone(),
            package: package_digest(db, file),
            text: (!self.diagnostics.contains_key(&file)).then(|| Digest::of_bytes(file.text(db).as_bytes())),
            namespaces: self.namespaces[&file].clone(),
            has_entry: self.with_entry.contains(&file),
        };
        self.present.iter().map(save).collect()
    }

    /// Takes the saved files as already parsed, and those that differ from them as changed. Gives the namespaces'
    /// files as they were, or nothing if a file has gone to another package.
    pub fn restore(&mut self, db: &Database, root: Package, saved: Vec<SavedFile>) -> Option<Vec<Contribution>> {
        let has_moved =
            |it: &SavedFile| self.by_path.get(&it.path).is_some_and(|&file| package_digest(db, file) != it.package);
        if saved.iter().any(has_moved) {
            return None;
        }
        let mut contributions = Vec::new();
        for SavedFile { path, text, namespaces, has_entry, .. } in saved {
            // A file that is gone only has to leave its namespaces, so its package does not matter.
            let file =
                *self.by_path.entry(path.clone()).or_insert_with(|| SourceFile::new(db, path, root, Arc::default()));
            if self.present.contains(&file) && text == Some(Digest::of_bytes(file.text(db).as_bytes())) {
                self.changed.remove(&file);
            } else {
                self.changed.insert(file);
            }
            let joined = |namespace: &Name| Contribution { namespace: namespace.clone(), file, change: Change::Joined };
            contributions.extend(namespaces.iter().map(joined));
            self.namespaces.insert(file, namespaces);
            self.with_entry.extend(has_entry.then_some(file));
        }
        Some(contributions)
    }

    /// Parses the changed files.
    pub fn refresh(&mut self, db: &Database) -> Vec<Contribution> {
        let changed: Vec<SourceFile> = self.changed.iter().copied().collect();
        let parsed = workers::map_in_phase(db, Phase::Parsing, &changed, |db, &file| {
            (chiba_sema::declared_namespaces(db, file), chiba_sema::file_diagnostics(db, file))
        });
        let mut contributions = Vec::new();
        for (file, (mut now, diagnostics)) in changed.into_iter().zip(parsed) {
            if !self.present.contains(&file) {
                now.clear();
            }
            if chiba_sema::declares_entry(db, file) {
                self.with_entry.insert(file);
            } else {
                self.with_entry.remove(&file);
            }
            let before = self.namespaces.insert(file, now.clone()).unwrap_or_default();
            let mut add = |namespace: &Name, change| {
                contributions.push(Contribution { namespace: namespace.clone(), file, change })
            };
            before.iter().filter(|name| now.binary_search(name).is_err()).for_each(|name| add(name, Change::Left));
            now.iter().for_each(|name| {
                add(name, if before.binary_search(name).is_ok() { Change::Edited } else { Change::Joined })
            });
            if diagnostics.is_empty() {
                self.diagnostics.remove(&file);
            } else {
                self.diagnostics.insert(file, diagnostics);
            }
        }
        self.changed.clear();
        contributions
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.values().flatten()
    }

    pub fn syntax_diagnostics(&self, db: &Database) -> Vec<Diagnostic> {
        let files: Vec<SourceFile> =
            self.present.iter().copied().filter(|file| file.package(db).standing(db) != Standing::Prelude).collect();
        workers::map_in_phase(db, Phase::Parsing, &files, |db, &file| chiba_sema::syntax_diagnostics(db, file)).concat()
    }
}
