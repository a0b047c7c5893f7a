//! A package, a workspace or a lone file, with a session for each of its roots.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chiba_pipeline::{Diagnostic, Severity, bug};
use rustc_hash::FxHashMap;

use super::Services;
use super::root::Root;
use crate::documents::Documents;
use crate::host::{Loader, Paths, Plan, Refreshed, SourceName};
use crate::uri::Key;

/// The root of a lone file, or of a package whose manifest cannot be read.
const UNNAMED: &str = "";

/// The errors that a source which cannot be read would cause in those that use it.
const OF_MISSING_SOURCE: [&str; 4] = ["unknown-import", "unknown-method", "unknown-name", "unknown-type"];

/// The text of each source, with its package's place, by name.
type Sources = BTreeMap<String, (String, Arc<str>)>;

pub struct Project {
    /// `None` for a lone file.
    pub loader: Option<Box<dyn Loader>>,
    pub names: Names,
    pub roots: BTreeMap<String, Root>,
    /// The real folders of the packages that it stands for, as of the last manifests without an error.
    pub members: BTreeMap<String, PathBuf>,
    tops: Vec<String>,
    /// The open documents that are its sources.
    open: FxHashMap<Key, SourceName>,
    problems: Vec<Diagnostic>,
    /// What keeps a root from being planned. One that has been goes on with its last plan.
    unplanned: BTreeMap<String, Vec<Diagnostic>>,
}

/// What the names in a project's sessions stand for.
pub struct Names {
    /// The manifest or the lone file.
    pub home: Key,
    /// `None` for a lone file.
    paths: Option<Paths>,
}

impl Names {
    pub fn key(&self, name: &str) -> Key {
        self.paths.as_ref().map_or_else(|| self.home.clone(), |paths| Key::File(paths.of(name)))
    }
}

impl Project {
    fn new(home: Key, fill: impl FnOnce(&mut Self)) -> Self {
        let (loader, roots, members, tops, open, problems, unplanned) = Default::default();
        let mut project =
            Self { loader, names: Names { home, paths: None }, roots, members, tops, open, problems, unplanned };
        if let Err(bug) = bug::catch(|| fill(&mut project)) {
            project.problems.push(bug.diagnostic());
        }
        project
    }

    pub fn load(manifest: &Path, services: &Services<'_>, documents: &Documents) -> Self {
        Self::new(Key::File(manifest.to_owned()), |project| {
            project.loader = Some(services.host.open(manifest, services.trust, services.bell.clone()));
            project.refresh(services, documents);
        })
    }

    pub fn lone(key: &Key, text: Arc<str>, services: &Services<'_>) -> Self {
        let name = key.path().and_then(Path::file_name).map_or("untitled.chiba".into(), |it| it.to_string_lossy());
        Self::new(key.clone(), |project| {
            project.open.insert(key.clone(), SourceName { place: String::new(), name: name.to_string() });
            project.follow(
                UNNAMED,
                lone_plan(&name, services),
                &[(name.into(), (String::new(), text))].into(),
                services,
            );
        })
    }

    /// Takes in what has changed on the disk.
    pub fn refresh(&mut self, services: &Services<'_>, documents: &Documents) -> Refreshed {
        let Some(loader) = &mut self.loader else { return Refreshed::Nothing };
        let refreshed = loader.refresh(&|| documents.file_texts());
        match &refreshed {
            Refreshed::Nothing => return refreshed,
            Refreshed::Sources(sources) => {
                sources.iter().for_each(|source| self.pass_on(source, documents.text(&self.names.key(&source.name))));
            }
            Refreshed::Everything => self.reload(services, documents),
        }
        self.problems = self.loader.iter().flat_map(|loader| loader.problems()).collect();
        refreshed
    }

    fn reload(&mut self, services: &Services<'_>, documents: &Documents) {
        let Some(loader) = &self.loader else { return };
        self.names.paths = Some(loader.paths());
        self.open = documents.open_keys().filter_map(|key| Some((key.clone(), loader.claim(key.path()?)?))).collect();
        if let Some(members) = loader.members() {
            (self.members, self.tops) = (members, loader.tops());
            self.roots.retain(|name, _| self.members.contains_key(name));
        }
        self.unplanned.clear();
        let mut roots: BTreeSet<String> = self.roots.keys().chain(&self.tops).cloned().collect();
        if roots.is_empty() {
            roots.insert(UNNAMED.to_owned());
        }
        roots.iter().for_each(|name| self.plan(name, services, documents));
    }

    fn plan(&mut self, name: &str, services: &Services<'_>, documents: &Documents) {
        let Some(loader) = &self.loader else { return };
        let plan = loader.plan(name).map(Some).unwrap_or_else(|errors| {
            self.unplanned.insert(name.to_owned(), errors);
            // A package whose manifest has never been right is still of use without its plugins, or even alone.
            let alone = || (name == UNNAMED && loader.sources("").is_some()).then(|| lone_plan(name, services));
            self.roots.get(name).map(Root::last_plan).or_else(|| loader.plan_without_plugins(name)).or_else(alone)
        });
        let Some(plan) = plan else { return };
        let mut sources = Sources::new();
        for place in plan.owners.keys() {
            let saved = loader.sources(place).into_iter().flatten();
            sources.extend(saved.map(|(name, text)| (name.clone(), (place.clone(), text.clone()))));
        }
        for (key, SourceName { place, name }) in &self.open {
            sources.extend(documents.text(key).map(|text| (name.clone(), (place.clone(), text))));
        }
        self.follow(name, plan, &sources, services);
    }

    fn follow(&mut self, name: &str, plan: Plan, sources: &Sources, services: &Services<'_>) {
        let new = || Root::new(services.host.jobs(), services.bell.clone());
        match self.roots.remove(name).map_or_else(new, io::Result::Ok) {
            Ok(root) => self.roots.entry(name.to_owned()).or_insert(root).follow(plan, sources),
            Err(cause) => {
                let error = unplaced_error("io", format!("cannot start the compiler's threads: {cause}"));
                self.unplanned.insert(name.to_owned(), vec![error]);
            }
        }
    }

    /// A document has been opened, edited or closed.
    pub fn take_document(&mut self, key: &Key, documents: &Documents) {
        let text = documents.text(key);
        if let Some((loader, path)) = self.loader.as_mut().zip(key.path())
            && loader.has_manifest(path)
        {
            loader.invalidate();
        }
        let Some(source) = self.source_at(key) else { return };
        if text.is_some() {
            self.open.insert(key.clone(), source.clone());
        } else {
            self.open.remove(key);
        }
        self.pass_on(&source, text);
    }

    fn pass_on(&mut self, source: &SourceName, unsaved: Option<Arc<str>>) {
        let saved = || self.loader.as_ref()?.sources(&source.place)?.get(&source.name).cloned();
        let text = unsaved.or_else(saved);
        self.roots.values_mut().for_each(|root| root.set_source(source, text.as_ref()));
    }

    pub fn source_at(&self, key: &Key) -> Option<SourceName> {
        self.open.get(key).cloned().or_else(|| self.loader.as_ref()?.claim(key.path()?))
    }

    /// Starts on what has changed, and says whether a check has ended. A member that turns out to be a program becomes
    /// a root, since other roots leave out its `main`.
    pub fn check(&mut self, services: &Services<'_>, documents: &Documents) -> bool {
        self.roots.values_mut().for_each(Root::start);
        let has_changed = self.roots.values_mut().fold(false, |any, root| root.checker.take_news() | any);
        if has_changed && self.members.len() > 1 {
            let programs = self.roots.values().flat_map(|root| root.checker.session.packages_with_entry());
            let programs = programs.map(|name| name.to_string()).filter(|name| self.members.contains_key(name));
            let wanted: BTreeSet<String> = programs.chain(self.tops.iter().cloned()).collect();
            self.roots.retain(|name, _| wanted.contains(name));
            for name in wanted {
                if !self.roots.contains_key(&name) && !self.unplanned.contains_key(&name) {
                    self.plan(&name, services, documents);
                    self.roots.get_mut(&name).map(Root::start);
                }
            }
        }
        has_changed
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        // The editor may hold a package's first source.
        let problems = self.problems.iter().filter(|it| it.code != "no-sources" || self.open.is_empty());
        let own = problems.chain(self.unplanned.values().flatten());
        let is_open = |name: &str| self.open.values().any(|source| source.name == name);
        let lacks_source = self.loader.as_ref().is_some_and(|loader| loader.lacks_source(&is_open));
        let found = self.roots.values().flat_map(Root::diagnostics);
        own.chain(found.filter(move |it| !(lacks_source && OF_MISSING_SOURCE.contains(&it.code))))
    }
}

fn lone_plan(name: &str, services: &Services<'_>) -> Plan {
    Plan { config: services.host.lone_config(name), owners: [(String::new(), None)].into() }
}

fn unplaced_error(code: &'static str, message: String) -> Diagnostic {
    let (labels, notes, help, plugin) = Default::default();
    Diagnostic { severity: Severity::Error, code, message, labels, notes, help, plugin }
}
