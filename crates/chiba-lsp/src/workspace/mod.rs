//! The projects that the open folders and documents belong to.

mod background;
mod checker;
mod discovery;
mod lasting;
mod project;
mod root;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::path::{Path, PathBuf};
use std::time::Instant;

use chiba_manifest::{LOCK_FILE, SOURCE_EXTENSION, WORKSPACE_FILE};
use lsp_types::Uri;

#[cfg(test)]
pub use self::background::new_session;
use self::checker::Checker;
pub use self::checker::Stage;
pub use self::discovery::Scout;
pub use self::project::{Names, Project};
pub use self::root::{Plugins, Root};
use crate::documents::{Documents, Language};
use crate::host::{Bell, Host, Refreshed, Trust};
use crate::library::Library;
use crate::uri::Key;

pub struct Services<'a> {
    pub host: &'a dyn Host,
    pub trust: Trust,
    pub bell: Bell,
}

pub struct Workspace<'a> {
    services: Services<'a>,
    pub documents: Documents,
    pub library: Library,
    /// By the manifest, or the lone file.
    pub projects: BTreeMap<Key, Project>,
    scout: Scout,
    /// The manifests that were found below the open folders. Some may be gone.
    found: BTreeSet<PathBuf>,
    /// Which projects there are may have changed.
    is_unsettled: bool,
}

/// What [`Workspace::settle`] found to have changed.
#[derive(Default)]
pub struct News {
    pub diagnostics: bool,
    pub lenses: bool,
    pub has_reloaded: bool,
}

impl<'a> Workspace<'a> {
    pub fn new(services: Services<'a>, documents: Documents, scout: Scout) -> Self {
        let library = Library::new(&services.host.cache_folder());
        Self {
            services,
            documents,
            library,
            scout,
            projects: BTreeMap::new(),
            found: BTreeSet::new(),
            is_unsettled: true,
        }
    }

    pub fn add_folder(&mut self, uri: Uri) {
        if let Key::File(folder) = Key::of(&uri) {
            self.found.extend(self.scout.search(&folder));
            self.documents.folders.insert(folder, uri);
            self.is_unsettled = true;
        }
    }

    pub fn remove_folder(&mut self, uri: &Uri) {
        let (key, folders) = (Key::of(uri), &mut self.documents.folders);
        folders.retain(|folder, spelling| spelling != uri && key.path() != Some(folder));
        self.found.retain(|path| folders.keys().any(|folder| discovery::is_searched(folder, path)));
        self.is_unsettled = true;
    }

    pub fn take_edit(&mut self, key: &Key) {
        self.projects.values_mut().for_each(|project| project.take_document(key, &self.documents));
    }

    /// A document has been opened or closed.
    pub fn take_presence(&mut self, key: &Key) {
        self.take_edit(key);
        self.is_unsettled = true;
    }

    /// Something has happened on the disk at this real path.
    pub fn note(&mut self, path: &Path) {
        self.projects.values_mut().flat_map(|project| &mut project.loader).for_each(|loader| loader.note(path));
        self.search(path);
    }

    fn search(&mut self, path: &Path) {
        if self.documents.folders.keys().any(|folder| discovery::is_searched(folder, path)) {
            self.found.extend(self.scout.search(path));
        }
        self.is_unsettled |= discovery::is_manifest(path) || !path.is_file();
    }

    /// Passes every change on to the roots, and takes in what they found. It calls `on_load` before it reads a new one.
    pub fn settle(&mut self, on_load: &mut dyn FnMut()) -> News {
        self.scout.take_news().iter().for_each(|path| self.search(path));
        let (mut news, had_plugins) = (News::default(), self.roots().any(|root| root.plugins != Plugins::None));
        for project in self.projects.values_mut() {
            let refreshed = project.refresh(&self.services, &self.documents);
            news.diagnostics |= !matches!(refreshed, Refreshed::Nothing);
            self.is_unsettled |= matches!(refreshed, Refreshed::Everything);
        }
        if mem::take(&mut self.is_unsettled) {
            self.choose_projects(on_load);
            (news.diagnostics, news.has_reloaded) = (true, true);
        }
        for project in self.projects.values_mut() {
            for root in project.roots.values_mut() {
                if root.collect() {
                    news.diagnostics = true;
                    news.lenses |= root.plugins != Plugins::None;
                }
            }
            news.diagnostics |= project.check(&self.services, &self.documents);
        }
        News { lenses: news.lenses || news.has_reloaded && had_plugins, ..news }
    }

    fn choose_projects(&mut self, on_load: &mut dyn FnMut()) {
        let mut old = mem::take(&mut self.projects);
        // Workspaces go first, since their members need no projects of their own.
        let mut manifests = Vec::from_iter(self.manifests());
        manifests.sort_by_key(|manifest| !manifest.ends_with(WORKSPACE_FILE));
        let mut members = BTreeSet::new();
        for manifest in manifests {
            if manifest.ends_with(WORKSPACE_FILE) || !manifest.parent().is_some_and(|it| members.contains(it)) {
                let key = Key::File(manifest.clone());
                let kept = old.remove(&key);
                let project = kept.unwrap_or_else(|| {
                    on_load();
                    Project::load(&manifest, &self.services, &self.documents)
                });
                members.extend(project.members.values().cloned());
                self.projects.insert(key, project);
            }
        }
        let is_lone = |key: &&Key| self.is_source(key) && self.projects.values().all(|it| it.source_at(key).is_none());
        for key in self.documents.open_keys().filter(is_lone).cloned().collect::<Vec<_>>() {
            let text = self.documents.text(&key).unwrap_or_default();
            let project = old.remove(&key).unwrap_or_else(|| Project::lone(&key, text, &self.services));
            self.projects.insert(key, project);
        }
        // With nothing else open, questions about the prelude still need a session.
        if self.projects.values().all(|project| project.roots.is_empty())
            && self.documents.open_keys().any(|key| self.library_name(key).is_some())
        {
            let key = Key::Other(String::new());
            let project = old.remove(&key).unwrap_or_else(|| Project::lone(&key, "".into(), &self.services));
            self.projects.insert(key, project);
        }
    }

    fn manifests(&self) -> BTreeSet<PathBuf> {
        let is_known = |key: &&Key| self.library_name(key).is_none();
        let of_documents = self.documents.open_keys().filter(is_known).filter_map(|key| key.path()?.parent());
        let starts = self.documents.folders.keys().map(PathBuf::as_path).chain(of_documents);
        self.found.iter().filter(|path| path.is_file()).cloned().chain(starts.flat_map(discovery::above)).collect()
    }

    /// Clients send manifests too.
    fn is_source(&self, key: &Key) -> bool {
        let name = match key {
            Key::File(path) => path.to_string_lossy(),
            Key::Other(uri) => uri.into(),
        };
        let is_manifest = name.ends_with(".toml") || name.ends_with(LOCK_FILE);
        let is_called_chiba = self.documents.get(key).is_some_and(|it| it.language == Language::Chiba);
        (name.ends_with(SOURCE_EXTENSION) || is_called_chiba && !is_manifest) && self.library_name(key).is_none()
    }

    pub fn library_name(&self, key: &Key) -> Option<String> {
        self.library.name_of(key.path()?)
    }

    /// Stops all work.
    pub fn close(self) {
        self.roots().for_each(Root::stop);
        // Freeing a large program's database takes long.
        if self.services.host.ends_process() {
            mem::forget(self);
        }
    }

    pub fn roots(&self) -> impl Iterator<Item = &Root> {
        self.projects.values().flat_map(|project| project.roots.values())
    }

    pub fn checker_at(&mut self, stage: Stage) -> Option<&mut Checker> {
        let roots = self.projects.values_mut().flat_map(|project| project.roots.values_mut());
        roots.map(|root| &mut root.checker).find(|checker| checker.stage() == Some(stage))
    }

    /// Until when a publication is to wait for plugins, if that time is still to come.
    pub fn awaited_until(&self) -> Option<Instant> {
        self.roots().filter_map(Root::awaited_until).filter(|&deadline| deadline > Instant::now()).min()
    }

    pub fn skipped_plugins(&self) -> BTreeSet<String> {
        self.projects.values().flat_map(|project| &project.loader).flat_map(|it| it.skipped_plugins()).collect()
    }
}
