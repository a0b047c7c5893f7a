//! A project for the language server: read by a driver that builds nothing, and watched as `chiba watch` does.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use chiba_lsp::{Bell, Loader, Paths, Plan, Refreshed, SourceName, Unsaved};
use chiba_manifest::SOURCE_EXTENSION;
use chiba_pipeline::Diagnostic;
use notify::event::Flag;
use notify::{Event, EventKind};
use rustc_hash::FxHashMap;

use super::Verdicts;
use crate::driver::Driver;
use crate::project::{self, Graph, relative_name};
use crate::watch::{Inbox, Places};

pub struct ProjectLoader {
    driver: Driver,
    inbox: Arc<Inbox>,
    places: Places,
    paths: Paths,
    /// The sources that are not where their names say, by their real paths.
    linked: FxHashMap<PathBuf, SourceName>,
    /// Each package's real folder, with its place.
    folders: FxHashMap<PathBuf, String>,
    is_read: bool,
}

impl ProjectLoader {
    pub fn new(mut driver: Driver, bell: Bell) -> Self {
        let inbox = Arc::new(Inbox::ringing(bell));
        let recipient = inbox.clone();
        driver.settings.verdicts = Some(Arc::new(Verdicts::new(Arc::new(move || call_for_reload(&recipient)))));
        // The client may still tell of changes.
        let places = Places::new(inbox.clone()).unwrap_or_else(|_| Places::deaf(inbox.clone()));
        let (paths, linked, folders) = Default::default();
        Self { driver, inbox, places, paths, linked, folders, is_read: false }
    }

    fn reload(&mut self, unsaved: Unsaved<'_>) -> Refreshed {
        self.driver.unsaved = unsaved();
        self.places.reload(&mut self.driver);
        self.is_read = true;
        self.paths = Paths { base: self.driver.project.root.clone(), elsewhere: FxHashMap::default() };
        (self.linked, self.folders) = Default::default();
        for (place, sources) in &self.driver.sources {
            self.folders.insert(self.paths.of(place), place.clone());
            for (name, path) in &sources.paths {
                if self.paths.of(name) != *path {
                    self.paths.elsewhere.insert(name.clone(), path.clone());
                    self.linked.insert(path.clone(), SourceName { place: place.clone(), name: name.clone() });
                }
            }
        }
        Refreshed::Everything
    }
}

impl Loader for ProjectLoader {
    fn note(&mut self, path: &Path) {
        self.inbox.post(Ok(Event::new(EventKind::Any).add_path(path.to_owned())));
    }

    fn invalidate(&mut self) {
        call_for_reload(&self.inbox);
    }

    fn refresh(&mut self, unsaved: Unsaved<'_>) -> Refreshed {
        let changes = self.inbox.take(Some(Duration::ZERO)).unwrap_or_default();
        let is_misplaced = |((_, name), path): (&(String, String), &PathBuf)| self.paths.of(name) != *path;
        if !self.is_read || changes.call_for_reload() || changes.files().iter().any(is_misplaced) {
            return self.reload(unsaved);
        }
        let reread = |((place, name), path): (&(String, String), &PathBuf)| {
            self.driver.reread(place, name, path);
            SourceName { place: place.clone(), name: name.clone() }
        };
        if changes.is_empty() {
            Refreshed::Nothing
        } else {
            Refreshed::Sources(changes.files().iter().map(reread).collect())
        }
    }

    fn problems(&self) -> Vec<Diagnostic> {
        let problems = self.driver.graph().err().unwrap_or_else(|| self.driver.source_problems().flatten().collect());
        problems.into_iter().chain(self.driver.manifest_warnings.clone()).chain(self.places.warning.clone()).collect()
    }

    fn lacks_source(&self, is_open: &dyn Fn(&str) -> bool) -> bool {
        self.driver.sources.values().any(|sources| sources.lacks_any_but(is_open))
    }

    fn members(&self) -> Option<BTreeMap<String, PathBuf>> {
        let graph = self.driver.graph().ok()?;
        Some(graph.named.iter().map(|name| (name.clone(), graph.packages[name].folder.clone())).collect())
    }

    fn tops(&self) -> Vec<String> {
        self.driver.graph().map(|graph| graph.tops()).unwrap_or_default()
    }

    fn plan(&self, root: &str) -> Result<Plan, Vec<Diagnostic>> {
        plan(&self.driver, root)
    }

    fn plan_without_plugins(&self, root: &str) -> Option<Plan> {
        let Driver { settings, project, .. } = &self.driver;
        let plan = settings.plan_without_plugins(graph_with(&self.driver, root).ok()?, &project.kind, root)?;
        Some(for_server(&self.driver, &plan))
    }

    fn skipped_plugins(&self) -> Vec<String> {
        let packages = self.driver.graph().into_iter().flat_map(|graph| graph.packages.values());
        let plugins = packages.flat_map(|node| node.catalog.plugins());
        plugins.filter(|plugin| plugin.is_stand_in()).map(|plugin| plugin.metadata.name.clone()).collect()
    }

    fn paths(&self) -> Paths {
        self.paths.clone()
    }

    fn claim(&self, path: &Path) -> Option<SourceName> {
        let in_folder = |folder: &Path| {
            let place = self.folders.get(folder)?;
            let (territory, name) = (&self.driver.sources[place].territory, relative_name(folder, path));
            let is_reached = name.match_indices('/').all(|(end, _)| territory.reaches_into(&name[..end]));
            let source = || SourceName { place: place.clone(), name: territory.full_name(&name) };
            (is_reached && territory.contains(&name)).then(source)
        };
        self.linked.get(path).cloned().or_else(|| path.ancestors().skip(1).find_map(in_folder))
    }

    fn has_manifest(&self, path: &Path) -> bool {
        !path.as_os_str().as_encoded_bytes().ends_with(SOURCE_EXTENSION.as_bytes()) && self.driver.has_read(path)
    }

    fn sources(&self, place: &str) -> Option<&BTreeMap<String, Arc<str>>> {
        self.driver.sources.get(place).map(|sources| &sources.texts)
    }
}

pub fn plan(driver: &Driver, root: &str) -> Result<Plan, Vec<Diagnostic>> {
    Ok(for_server(driver, &driver.settings.plan(graph_with(driver, root)?, &driver.project.kind, root)?))
}

fn graph_with<'a>(driver: &'a Driver, root: &str) -> Result<&'a Graph, Vec<Diagnostic>> {
    Some(driver.graph()?).filter(|graph| graph.packages.contains_key(root)).ok_or_else(Vec::new)
}

fn for_server(driver: &Driver, plan: &project::Plan<'_>) -> Plan {
    Plan { config: driver.settings.config(plan), owners: plan.owners() }
}

fn call_for_reload(inbox: &Arc<Inbox>) {
    inbox.post(Ok(Event::new(EventKind::Other).set_flag(Flag::Rescan)));
}
