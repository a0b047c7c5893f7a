//! A resident compiler: give it files and a configuration, and build as often as they change.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use chiba_ir::Symbol;

use crate::cancel::{Cancelled, Canceller};
use crate::config::{Config, PackageName};
use crate::database::{Database, Db};
use crate::driver::files::Files;
use crate::driver::link::Linker;
use crate::driver::namespaces::{Namespaces, StartChange};
use crate::driver::packages::{Packages, Reach};
use crate::driver::units::{self, Node, Units};
use crate::driver::wide::WideCalls;
use crate::driver::{Dirty, diagnostics, emit, statics};
use crate::queries::{self, Crashes, Exit, Fault, TakenOver};
use crate::report::{Diagnostic, Goal, Layer, Linked, Observer, PluginArtifact, Severity};

/// Passes recurse over deep trees, and salsa over long chains of queries. Pages that are not touched cost nothing.
const WORKER_STACK_BYTES: usize = 512 << 20;

pub struct Session {
    pool: rayon::ThreadPool,
    state: State,
}

struct State {
    db: Database,
    packages: Packages,
    files: Files,
    namespaces: Namespaces,
    units: Units,
    wide_calls: WideCalls,
    dirty: Dirty,
    link_artifacts: Vec<PluginArtifact>,
}

impl Session {
    pub fn new(jobs: NonZeroUsize, observer: Arc<dyn Observer>) -> std::io::Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.get()).stack_size(WORKER_STACK_BYTES).build();
        let (mut db, mut files) = (Database::new(observer), Files::default());
        let packages = Packages::new(&mut db, &mut files);
        let (namespaces, units, wide_calls, dirty, link_artifacts) = Default::default();
        let state = State { db, packages, files, namespaces, units, wide_calls, dirty, link_artifacts };
        let mut session = Self { pool: pool.map_err(std::io::Error::other)?, state };
        session.configure(Config::default());
        Ok(session)
    }

    /// The files of a package that is no longer named are dropped.
    pub fn configure(&mut self, config: Config) {
        let State { db, packages, files, namespaces, units, dirty, .. } = &mut self.state;
        let reach = packages.configure(db, files, &config);
        if reach >= Reach::Units {
            units.mark_all_dirty();
        }
        if reach == Reach::Everything {
            files.touch_all();
            dirty.namespaces.extend(namespaces.all());
        }
    }

    /// Sets a file of the root package. `path` is what diagnostics show, and names one file in the whole session.
    pub fn set_file(&mut self, path: &str, text: Arc<str>) {
        let State { db, packages, files, .. } = &mut self.state;
        files.set(db, path, packages.root, text);
    }

    /// Sets a file of one of [`Config::packages`].
    pub fn set_file_in(&mut self, package: &PackageName, path: &str, text: Arc<str>) {
        let State { db, packages, files, .. } = &mut self.state;
        let (package, _) = packages.get(db, package);
        files.set(db, path, package, text);
    }

    pub fn remove_file(&mut self, path: &str) {
        self.state.files.remove(&mut self.state.db, path);
    }

    pub fn canceller(&self) -> Canceller {
        self.state.db.shared().canceller.clone()
    }

    /// Gives all current diagnostics, in the order of their places.
    pub fn try_build(&mut self, goal: Goal) -> Result<Vec<Diagnostic>, Cancelled> {
        let canceller = self.canceller();
        let mut found = self.in_pool(|state| canceller.catch(|| state.build(goal)))?;
        diagnostics::sort(&mut found);
        Ok(found)
    }

    /// Like [`try_build`](Self::try_build), and goes on after a cancellation.
    pub fn build(&mut self, goal: Goal) -> Vec<Diagnostic> {
        loop {
            if let Ok(diagnostics) = self.try_build(goal) {
                return diagnostics;
            }
        }
    }

    /// Whether the last build, which had no error, was of a program and not a library.
    pub fn has_entry(&self) -> bool {
        self.state.db.shared().options.start(&self.state.db).is_some()
    }

    /// The packages of the last build, other than the root, that are programs themselves.
    pub fn packages_with_entry(&self) -> Vec<PackageName> {
        let State { db, packages, files, .. } = &self.state;
        packages.named().filter(|&(_, package)| files.has_entry(db, package)).map(|(name, _)| name.clone()).collect()
    }

    /// Runs the plugins' link steps, and replaces `out` in one step or not at all. The last build must have reached
    /// [`Goal::Code`] with no error.
    pub fn link(&mut self, out: &Path) -> Result<Linked, Box<Diagnostic>> {
        self.in_pool(|state| {
            let mut linker = Linker::new(&state.db, &state.units);
            let linked = linker.link(out)?;
            state.link_artifacts = linker.artifacts;
            Ok(linked)
        })
    }

    /// The artifacts of the last build, which had no error, and of its link.
    pub fn artifacts(&self) -> Vec<PluginArtifact> {
        let notable = self.state.units.notable(&self.state.db);
        let of_units = take_overs(&notable).flat_map(|TakenOver { culprit, result, .. }| {
            result.artifacts.iter().map(|artifact| PluginArtifact::new(&culprit.plugin, artifact))
        });
        of_units.chain(self.state.link_artifacts.iter().cloned()).collect()
    }

    /// The text of a layer as first made, or `after` a plugin: of the units that hold `def`, or else of all the
    /// workspace's. The last build must have had no error.
    pub fn emit(&mut self, layer: Layer, def: Option<&str>, after: Option<&str>) -> Result<String, Box<Diagnostic>> {
        self.in_pool(|state| emit::emit(&state.db, &state.units, layer, def, after))
    }

    fn in_pool<R: Send>(&mut self, work: impl FnOnce(&mut State) -> R + Send) -> R {
        let state = &mut self.state;
        self.pool.install(move || work(state))
    }
}

impl State {
    fn build(&mut self, goal: Goal) -> Vec<Diagnostic> {
        if goal == Goal::Syntax {
            return self
                .files
                .syntax_diagnostics(&self.db)
                .iter()
                .map(|it| diagnostics::from_checker(&self.db, it))
                .collect();
        }
        self.link_artifacts.clear();
        self.units.recycle(&mut self.db);
        self.packages.plugins.forget_timeouts(&self.db);
        self.dirty.units.extend(Crashes::forget(&mut self.db));
        self.dirty.units.extend(Crashes::forget_deadlocks(&mut self.db));
        self.check();
        self.lower();
        self.reorder_statics();

        let mut found = self.diagnostics();
        if goal == Goal::Code && !has_errors(&found) {
            let faults = self.units.compile(&self.db);
            found.extend(faults.iter().filter_map(|fault| diagnostics::from_fault(&self.db, fault, false)));
        }
        found
    }

    fn check(&mut self) {
        let Self { db, files, namespaces, units, dirty, .. } = self;
        let contributions = files.refresh(db);
        namespaces.apply(db, contributions, dirty);
        let roots = namespaces.check(db, dirty);
        roots.removed.into_iter().for_each(|path| units.remove_root(db, &Symbol::new(path)));
        roots.added.into_iter().for_each(|path| units.add_root(db, &Symbol::new(path)));
        self.follow_start(roots.start);
    }

    fn follow_start(&mut self, change: StartChange) {
        if change == StartChange::Changed {
            self.units.remove_root(&self.db, &queries::entry_symbol());
            if self.db.shared().options.start(&self.db).is_some() {
                self.units.add_root(&mut self.db, &queries::entry_symbol());
            }
        }
    }

    fn reorder_statics(&mut self) {
        let reads = statics::reads_after_plugins(&self.db, &self.units);
        let change = self.namespaces.set_reads_after_plugins(&mut self.db, reads);
        self.follow_start(change);
        if change == StartChange::Changed {
            self.lower();
        }
    }

    fn lower(&mut self) {
        // Two wide plugins in opposite orders may each ask for the other's units. One then goes first, and what it
        // learns later may make it demand a unit that missed a call.
        const MOST_ROUNDS: usize = 16;
        let Self { db, units, wide_calls, dirty, .. } = self;
        for _ in 0..MOST_ROUNDS {
            wide_calls.run(db, units.roots(), &mut dirty.units);
            units.mark_dirty(db, std::mem::take(&mut dirty.units));
            units.lower(db);
            if !units.notable(db).iter().any(|node| matches!(node.state, units::State::Left(Exit::Waiting(_)))) {
                return;
            }
        }
        panic!("the plugins of wide scope do not settle");
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        let db = &self.db;
        let checked = self.files.diagnostics().chain(self.namespaces.diagnostics());
        let mut found: Vec<Diagnostic> = checked.map(|diagnostic| diagnostics::from_checker(db, diagnostic)).collect();
        let is_ill_typed = has_errors(&found);

        let notable = self.units.notable(db);
        let mut faults: Vec<Arc<Fault>> = db.shared().crashes.faults();
        for node in &notable {
            found.extend(
                node.trail.warnings.iter().map(|warning| diagnostics::from_warning(db, &warning.0, &warning.1)),
            );
            if let units::State::Left(Exit::Failed(fault)) = &node.state {
                faults.push(fault.clone());
            }
        }
        found.extend(faults.iter().filter_map(|fault| diagnostics::from_fault(db, fault, is_ill_typed)));
        found.extend(diagnostics::artifact_clashes(db, take_overs(&notable)));
        assert!(faults.is_empty() || has_errors(&found), "a unit could not be lowered, and no error says why");
        found
    }
}

fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
}

fn take_overs<'a>(nodes: &[&'a Node]) -> impl Iterator<Item = &'a TakenOver> {
    nodes.iter().flat_map(|node| &node.trail.take_overs).map(|taken| &**taken)
}
