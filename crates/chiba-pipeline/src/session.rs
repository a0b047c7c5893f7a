//! A resident compiler: give it files and a configuration, and build as often as they change.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use chiba_cache::Store;
use chiba_sema::Db as _;

use crate::bug::{self, Site};
use crate::cancel::{Cancelled, Canceller};
use crate::config::{Config, PackageName};
use crate::database::{Database, Db};
use crate::driver::journeys::Journeys;
use crate::driver::link::{Destination, Linker};
use crate::driver::state::State;
use crate::driver::{diagnostics, emit};
use crate::report::{ArtifactChange, Diagnostic, Goal, Layer, Linked, Observer, PluginArtifact};
use crate::timing::Work;
use crate::view::View;

/// Passes recurse over deep trees, and salsa over chains of queries; see [`chiba_sema::Stack`] for the longest.
const WORKER_STACK_BYTES: usize = 512 << 20;

pub struct Session {
    pool: rayon::ThreadPool,
    state: State,
}

impl Session {
    pub fn new(jobs: NonZeroUsize, observer: Arc<dyn Observer>, cache: Option<Arc<Store>>) -> std::io::Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.get()).stack_size(WORKER_STACK_BYTES).build();
        let state = State::new(Database::new(observer, cache));
        let mut session = Self { pool: pool.map_err(std::io::Error::other)?, state };
        session.configure(Config::default());
        Ok(session)
    }

    /// Keeps no track of units, which would pile up in a session that never goes past [`Goal::Types`].
    #[must_use]
    pub fn for_types_alone(mut self) -> Self {
        self.state.farthest = Goal::Types;
        self
    }

    /// How many inputs stand for units, live or not. It must not grow with the number of edits.
    pub fn unit_count(&self) -> usize {
        self.state.db.shared().units.len()
    }

    /// The files of a package that is no longer named are dropped.
    pub fn configure(&mut self, config: Config) {
        self.state.configure(&config);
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

    /// The first part of a build to [`Goal::Types`], which puts off the namespaces whose files are as they were. Of its
    /// diagnostics, only those in the files that have been set since the last check are current, and even there a
    /// `static-cycle` waits for the whole build.
    pub fn check_edits(&mut self) -> Result<Vec<Diagnostic>, Cancelled> {
        let canceller = self.canceller();
        self.in_pool(|state| canceller.catch(|| state.check_edits()))
    }

    /// Brings names up to date, and asks a question. Types are inferred as it needs them.
    pub fn inspect<R: Send>(&mut self, ask: impl FnOnce(&View<'_>) -> R + Send) -> Result<R, Cancelled> {
        let canceller = self.canceller();
        self.in_pool(|state| {
            canceller.catch(|| {
                state.resolve_names();
                ask(&View(state))
            })
        })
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
        self.link_to(out, None)
    }

    /// Like [`link`](Self::link), for a path that later builds will go to as well. Where it can, it patches in only what
    /// has changed, for which it keeps a spare copy in `hiding_place`, or else beside `out`.
    pub fn relink(&mut self, out: &Path, hiding_place: &Path) -> Result<Linked, Box<Diagnostic>> {
        self.link_to(out, Some(hiding_place))
    }

    fn link_to(&mut self, out: &Path, hiding_place: Option<&Path>) -> Result<Linked, Box<Diagnostic>> {
        self.in_pool_for(Work::Linking, |state| {
            let mut linker = Linker::new(&state.db, &state.units, &state.take_overs);
            let linked = linker.link(match hiding_place {
                Some(hiding_place) => Destination::Lasting { out, hiding_place, resident: &mut state.resident },
                None => Destination::Once(out),
            })?;
            state.take_overs.set_linked(linker.artifacts);
            Ok(linked)
        })
    }

    /// Whether only a failure to write could stop [`relink`](Self::relink). The last build must be of a program.
    pub fn is_sure_to_relink(&mut self) -> bool {
        self.in_pool_for(Work::Linking, |state| {
            Linker::new(&state.db, &state.units, &state.take_overs).rehearse(&mut state.resident)
        })
    }

    /// Removes the copy that [`relink`](Self::relink) keeps, as dropping the session would.
    pub fn remove_spare(&mut self) {
        self.state.resident.remove_spare();
    }

    /// The artifacts of the last build, which had no error, and of its link.
    pub fn artifacts(&self) -> Vec<PluginArtifact> {
        self.state.take_overs.artifacts()
    }

    /// How [`artifacts`](Self::artifacts) may have changed since the last call, if there was one.
    pub fn take_artifact_changes(&mut self) -> Option<Vec<ArtifactChange>> {
        self.state.take_overs.take_artifact_changes()
    }

    /// Puts the state of the last build in the cache, which must then be flushed. Each step puts its own result there.
    pub fn save(&mut self) {
        self.in_pool_for(Work::Saving, State::save);
    }

    /// The text of a layer as first made, or `after` a plugin: of the units that hold `def`, or else of all the
    /// workspace's. The last build must have had no error.
    pub fn emit(&mut self, layer: Layer, def: Option<&str>, after: Option<&str>) -> Result<String, Box<Diagnostic>> {
        self.in_pool(|state| emit::emit(&state.db, &state.units, layer, def, after))
    }

    /// Asks how the SCCs of the last build were lowered.
    pub fn journeys<R: Send>(&mut self, ask: impl FnOnce(&Journeys<'_>) -> R + Send) -> R {
        self.in_pool(|state| ask(&Journeys { db: &state.db, units: &state.units }))
    }

    fn in_pool<R: Send>(&mut self, work: impl FnOnce(&mut State) -> R + Send) -> R {
        let state = &mut self.state;
        let room = state.db.world().stack.room();
        self.pool.install(move || room.run(|| bug::portable(|| work(state))))
    }

    fn in_pool_for<R: Send>(&mut self, purpose: Work, work: impl FnOnce(&mut State) -> R + Send) -> R {
        self.in_pool(|state| bug::during(|| Site::Work(purpose.clone()), || work(state)))
    }
}
