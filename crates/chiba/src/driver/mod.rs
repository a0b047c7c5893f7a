//! Feeds a project to one session for each root package, and takes a build from there to the disk.

mod cancellation;
mod deliver;
mod failures;
mod root;
mod variants;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use chiba_cache::Store;
use chiba_pipeline::bug::{self, Bug, Site};
use chiba_pipeline::{Cancelled, Diagnostic, Goal, Session, Work};
use rustc_hash::{FxHashMap, FxHashSet};

pub use cancellation::Cancellation;
pub use deliver::Delivery;
pub use failures::{FAILURE_FORMAT, Failure};
use root::Root;

use crate::problem::Problem;
use crate::project::{
    Change, Graph, Input, Kind, Lookout, ProcessPlugins, Project, Reading, Settings, Sources, Territory,
    has_input_name, idle_conditions,
};
use crate::report::{Reporter, Verdict};
use crate::status::Status;
use crate::{Process, cache, stack};

pub struct Driver {
    pub project: Project,
    pub settings: Settings,
    pub cancellation: Cancellation,
    /// By each package's place. They are those of the last good graph, so saves are noticed while there is none.
    pub sources: BTreeMap<String, Sources>,
    /// Texts that stand for the manifests at these real paths.
    pub unsaved: FxHashMap<PathBuf, Arc<str>>,
    /// Or what is wrong with the manifests.
    graph: Result<Graph, Vec<Diagnostic>>,
    pub manifest_warnings: Vec<Diagnostic>,
    /// What the graph was made from.
    inputs: Vec<Input>,
    // These three spare each build a loop over all packages.
    tops: Vec<String>,
    /// The places of the packages whose sources have problems.
    troubled: BTreeSet<String>,
    /// The real paths of the manifests, and of the files that are sources by way of a link.
    real_inputs: FxHashSet<PathBuf>,
    plugins: ProcessPlugins,
    /// By name. A package keeps its session while it is no root, since that may last only as long as an error.
    roots: BTreeMap<String, Root>,
    /// The roots of the last build.
    built: BTreeSet<String>,
    cache: Option<Arc<Store>>,
    reporter: Arc<Reporter>,
}

impl Driver {
    /// Finds the project, but reads none of it before `reload`.
    pub fn open(path: Option<&Path>, settings: Settings, reporter: Arc<Reporter>) -> Result<Self, Problem> {
        let project = Project::locate(path)?;
        let cache = cache::open(&project, &settings.options)?;
        Ok(Self::new(project, settings, cache, reporter))
    }

    pub fn new(project: Project, settings: Settings, cache: Option<Arc<Store>>, reporter: Arc<Reporter>) -> Self {
        let sources = BTreeMap::from_iter((project.kind != Kind::Workspace).then(Default::default));
        let (cancellation, inputs, tops, troubled, real_inputs, plugins, roots, built) = Default::default();
        Self {
            cache,
            unsaved: FxHashMap::default(),
            project,
            settings,
            cancellation,
            sources,
            graph: Err(Vec::new()),
            manifest_warnings: Vec::new(),
            inputs,
            tops,
            troubled,
            real_inputs,
            plugins,
            roots,
            built,
            reporter,
        }
    }

    /// Reads the manifests, the plugins and every source.
    pub fn reload(&mut self, lookout: &mut dyn Lookout) -> Change {
        let reporter = self.reporter.clone();
        let _span = reporter.span(Work::Reading);
        bug::during(|| Site::Work(Work::Reading), || self.read_all(lookout))
    }

    fn read_all(&mut self, lookout: &mut dyn Lookout) -> Change {
        let change = self.load_graph(lookout);
        if let Ok(graph) = &self.graph {
            self.roots.retain(|name, _| graph.named.contains(name));
            let mut previous = std::mem::take(&mut self.sources);
            for node in graph.packages.values() {
                let mut sources = previous.remove(&node.place).unwrap_or_default();
                sources.territory = Arc::new(Territory::of(node, graph));
                self.sources.insert(node.place.clone(), sources);
            }
        }
        self.roots.values_mut().for_each(Root::fall_behind);
        let rescans = self.sources.values_mut().map(|sources| sources.rescan(&self.project, lookout));
        let change = rescans.fold(change, Change::max);
        self.take_stock();
        change
    }

    fn take_stock(&mut self) {
        self.tops = self.graph.as_ref().map(Graph::tops).unwrap_or_default();
        self.troubled =
            self.sources.iter().filter(|(_, it)| it.has_problems()).map(|(place, _)| place.clone()).collect();
        let manifests = self.inputs.iter().filter_map(|input| match input {
            Input::File(file) => self.project.root.join(&file.name).canonicalize().ok(),
            Input::Plugin { .. } => None,
        });
        self.real_inputs = self.sources.values().flat_map(Sources::link_targets).cloned().chain(manifests).collect();
    }

    /// Reads the manifests and the plugins.
    pub fn load_graph(&mut self, lookout: &mut dyn Lookout) -> Change {
        let mut reading = Reading { unsaved: Some(&self.unsaved), ..Reading::new(&self.project.root, lookout) };
        let mut graph = Graph::load(&self.project, &mut reading);
        match (&mut graph, &self.project.kind) {
            (None, _) => {}
            (Some(graph), Kind::LoneFile(_)) => {
                graph.packages.values_mut().for_each(|node| node.catalog = self.settings.catalog.clone())
            }
            (Some(graph), kind) => self.plugins.fill(graph, kind, &self.settings, &mut reading),
        }
        let Reading { inputs, errors, .. } = reading;
        let graph = graph.filter(|_| errors.is_empty()).ok_or(errors);
        let change = Change::between(&(&self.inputs, self.graph.as_ref().err()), &(&inputs, graph.as_ref().err()));
        self.manifest_warnings = graph.iter().flat_map(|graph| idle_conditions(graph, &self.project.kind)).collect();
        (self.inputs, self.graph) = (inputs, graph);
        change
    }

    pub fn graph(&self) -> Result<&Graph, Vec<Diagnostic>> {
        self.graph.as_ref().map_err(Vec::clone)
    }

    /// Reads one source of the package at `place`.
    pub fn reread(&mut self, place: &str, name: &str, path: &Path) -> Change {
        let Some(sources) = self.sources.get_mut(place) else { return Change::Same };
        let _span = self.reporter.span(Work::Reading);
        let change = sources.reread(name, path);
        if sources.has_problems() {
            self.troubled.insert(place.to_owned());
        } else {
            self.troubled.remove(place);
        }
        if change == Change::Changed {
            self.roots.values_mut().for_each(|root| root.set_file(place, name, sources.texts.get(name)));
        }
        change
    }

    /// Whether `path` is a source or a manifest, or has the name of one.
    pub fn is_input(&self, path: &Path) -> bool {
        has_input_name(path) || path.canonicalize().is_ok_and(|real| self.has_read(&real))
    }

    /// Whether the file at this real path is a manifest, or a source by way of a link.
    pub fn has_read(&self, real: &Path) -> bool {
        self.real_inputs.contains(real)
    }

    /// What keeps each package's sources from being built.
    pub fn source_problems(&self) -> impl Iterator<Item = Vec<Diagnostic>> {
        self.troubled.iter().map(|place| self.sources[place].problems(&self.project))
    }

    /// For a command that never uses [`Self::cancellation`].
    pub fn compile(&mut self, goal: Goal) -> Verdict {
        self.try_compile(goal).unwrap_or_else(|_| unreachable!("nothing cancels this build"))
    }

    pub fn try_compile(&mut self, goal: Goal) -> Result<Verdict, Cancelled> {
        let verdict = self.compile_from(self.tops.clone(), goal);
        if self.plugins.have_outdated_code() {
            self.cache.iter().for_each(|cache| cache.discard());
        }
        verdict
    }

    fn compile_from(&mut self, mut pending: Vec<String>, goal: Goal) -> Result<Verdict, Cancelled> {
        self.built.clear();
        let mut reports: Vec<_> = pending.iter().filter_map(|name| self.prepare(name).err()).collect();
        reports.extend(self.graph().err());
        if reports.is_empty() {
            reports.extend(self.source_problems());
        }
        if reports.iter().all(Vec::is_empty) {
            let reporter = self.reporter.clone();
            let _progress = reporter.show_progress();
            reports.clear();
            while let Some(name) = pending.pop() {
                if self.built.insert(name.clone()) {
                    reports.push(self.build_root(&name, goal, &mut pending)?);
                }
            }
        }
        reports.push(self.manifest_warnings.clone());
        Ok(Verdict::merged(reports))
    }

    /// Leaves all that has been built to later processes.
    pub fn save(&mut self) {
        if let Some(cache) = self.cache.as_ref().filter(|_| !self.plugins.have_outdated_code()) {
            let _span = self.reporter.span(Work::Saving);
            self.roots.values_mut().for_each(|root| root.session.save());
            cache.flush();
        }
    }

    /// Reports a bug, and drops all that it may have spoilt: the sessions, and what they have put in the cache since the
    /// last save. The project must be read again before the next build.
    pub fn give_up(&mut self, bug: &Bug, started: Instant) -> Status {
        let roots = std::mem::take(&mut self.roots);
        self.built.clear();
        _ = stack::on_deep_stack(|| bug::catch(|| drop(roots)));
        self.cache.iter().for_each(|cache| cache.discard());
        self.reporter.finish_with_bug(bug, started)
    }

    pub fn close(mut self) {
        self.roots.values_mut().for_each(|root| root.session.remove_spare());
        if self.settings.process == Process::Owned {
            // Freeing a large program's database takes long, and the process is about to end.
            std::mem::forget(self);
            chiba_plugin_process::kill_all();
        }
    }

    /// The sessions of the last build, with the names of their roots.
    pub fn sessions(&mut self) -> impl Iterator<Item = (&str, &mut Session)> {
        let built = self.roots.iter_mut().filter(|(name, _)| self.built.contains(*name));
        built.map(|(name, root)| (name.as_str(), &mut root.session))
    }

    /// Adds to `pending` the members that turn out to be programs.
    fn build_root(&mut self, name: &str, goal: Goal, pending: &mut Vec<String>) -> Result<Vec<Diagnostic>, Cancelled> {
        if let Err(errors) = self.prepare(name) {
            return Ok(errors);
        }
        let (Ok(graph), Some(root)) = (&self.graph, self.roots.get_mut(name)) else { unreachable!("it is prepared") };
        let mut diagnostics = self.cancellation.build(&mut root.session, goal)?;
        if goal != Goal::Syntax && graph.named.len() > 1 {
            let programs = root.session.packages_with_entry().into_iter().map(|package| package.to_string());
            pending.extend(programs.filter(|package| graph.named.contains(package)));
        }
        if goal != Goal::Syntax && !matches!(self.project.kind, Kind::LoneFile(_)) {
            failures::save(
                &failures::Scene { graph, config: &root.config, folder: &root.folder, settings: &self.settings },
                &mut diagnostics,
            );
        }
        Ok(diagnostics)
    }

    /// Brings the session of a root up to date with the graph and the sources.
    fn prepare(&mut self, name: &str) -> Result<(), Vec<Diagnostic>> {
        if self.roots.get(name).is_some_and(Root::is_current) {
            return Ok(());
        }
        let graph = self.graph.as_ref().map_err(Vec::clone)?;
        let plan = self.settings.plan(graph, &self.project.kind, name)?;
        let mut root = match self.roots.remove(name) {
            Some(root) => root,
            None => Root::new(self.settings.options.jobs(), self.reporter.clone(), self.cache.clone())
                .map_err(|problem| vec![*problem])?,
        };
        root.folder = self.project.folder_of(&graph.packages[name]);
        root.catch_up(&plan, self.settings.config(&plan), &self.sources);
        self.roots.insert(name.to_owned(), root);
        Ok(())
    }
}
