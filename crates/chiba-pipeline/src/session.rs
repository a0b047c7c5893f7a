//! A resident compiler: give it files and a configuration, and build as often as they change.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use chiba_ir::{Symbol, bir};
use chiba_sema::FileKind;

use crate::config::Config;
use crate::database::{Database, Db};
use crate::driver::files::Files;
use crate::driver::namespaces::Namespaces;
use crate::driver::settings::{PluginSlots, Reach};
use crate::driver::units::Units;
use crate::driver::{Dirty, diagnostics, emit, link};
use crate::queries::{Crashes, Exit, Fault, TakenOver};
use crate::report::{Diagnostic, Goal, Layer, Linked, Observer, PluginArtifact, Severity};

/// Passes recurse over deep trees, and salsa over long chains of queries. Pages that are not touched cost nothing.
const WORKER_STACK_BYTES: usize = 512 << 20;

pub struct Session {
    pool: rayon::ThreadPool,
    state: State,
}

struct State {
    db: Database,
    plugins: PluginSlots,
    files: Files,
    namespaces: Namespaces,
    units: Units,
    dirty: Dirty,
}

impl Session {
    pub fn new(jobs: NonZeroUsize, observer: Arc<dyn Observer>) -> std::io::Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.get()).stack_size(WORKER_STACK_BYTES).build();
        let (mut db, mut files) = (Database::new(observer), Files::default());
        for &(path, text) in chiba_sema::PRELUDE {
            files.set(&mut db, path, FileKind::Prelude, text.into());
        }
        let (plugins, namespaces, units, dirty) = Default::default();
        let state = State { db, plugins, files, namespaces, units, dirty };
        let mut session = Self { pool: pool.map_err(std::io::Error::other)?, state };
        session.configure(Config::default());
        Ok(session)
    }

    pub fn configure(&mut self, config: Config) {
        let State { db, plugins, files, namespaces, units, dirty, .. } = &mut self.state;
        let reach = plugins.configure(db, config);
        if reach >= Reach::Units {
            units.mark_all_dirty();
        }
        if reach == Reach::Everything {
            files.touch_all();
            dirty.namespaces.extend(namespaces.all());
        }
    }

    /// `path` is relative to the root, with `/`.
    pub fn set_file(&mut self, path: &str, text: Arc<str>) {
        self.state.files.set(&mut self.state.db, path, FileKind::Workspace, text);
    }

    pub fn remove_file(&mut self, path: &str) {
        self.state.files.remove(&mut self.state.db, path);
    }

    /// Gives all current diagnostics, in the order of their places.
    pub fn build(&mut self, goal: Goal) -> Vec<Diagnostic> {
        let mut found = self.in_pool(|state| state.build(goal));
        diagnostics::sort(&mut found);
        found
    }

    /// Whether the last build, which had no error, was of a program and not a library.
    pub fn has_entry(&self) -> bool {
        self.state.db.shared().options.start(&self.state.db).is_some()
    }

    /// Replaces `out` in one step or not at all. The last build must have reached [`Goal::Code`] with no error.
    pub fn link(&mut self, out: &Path) -> Result<Linked, Box<Diagnostic>> {
        if !self.has_entry() {
            return Ok(Linked::Library);
        }
        self.in_pool(|state| link::link(&state.db, &state.units, out)).map(|()| Linked::Executable)
    }

    /// The artifacts of the last build, which had no error.
    pub fn artifacts(&self) -> Vec<PluginArtifact> {
        take_overs(&self.state.units.exits(&self.state.db)).flat_map(|taken| taken.artifacts.iter().cloned()).collect()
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
        self.units.recycle(&mut self.db);
        self.retry_crashes();
        self.check();
        self.units.mark_dirty(&self.db, std::mem::take(&mut self.dirty.units));
        self.units.lower(&mut self.db);

        let db = &self.db;
        let checked = self.files.diagnostics().chain(self.namespaces.diagnostics());
        let mut found: Vec<Diagnostic> = checked.map(|diagnostic| diagnostics::from_checker(db, diagnostic)).collect();
        let is_ill_typed = has_errors(&found);
        let (exits, crashes) = (self.units.exits(db), db.shared().crashes.faults());
        let faults: Vec<&Fault> = exits
            .iter()
            .filter_map(|exit| if let Exit::Failed(fault) = exit { Some(&**fault) } else { None })
            .chain(crashes.iter().map(|fault| &**fault))
            .collect();
        found.extend(faults.iter().filter_map(|fault| diagnostics::from_fault(db, fault, is_ill_typed)));
        found.extend(diagnostics::artifact_clashes(db, take_overs(&exits)));
        if !has_errors(&found) {
            assert!(faults.is_empty(), "a unit could not be lowered, and no error says why");
            if goal == Goal::Code {
                found.extend(
                    self.units.compile(db).iter().filter_map(|fault| diagnostics::from_fault(db, fault, false)),
                );
            }
        }
        found
    }

    fn retry_crashes(&mut self) {
        self.plugins.forget_timeouts(&self.db);
        self.dirty.units.extend(Crashes::forget(&mut self.db));
    }

    fn check(&mut self) {
        let Self { db, files, namespaces, units, dirty, .. } = self;
        let contributions = files.refresh(db);
        namespaces.apply(db, contributions, dirty);
        let roots = namespaces.check(db, dirty);
        roots.removed.into_iter().for_each(|path| units.remove_root(db, &Symbol::new(path)));
        roots.added.into_iter().for_each(|path| units.add_root(db, &Symbol::new(path)));
        if roots.start_has_changed {
            let stub = Symbol::new(bir::Function::ENTRY);
            units.remove_root(db, &stub);
            if db.shared().options.start(db).is_some() {
                units.add_root(db, &stub);
            }
        }
    }
}

fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
}

fn take_overs<'a>(exits: &[&'a Exit]) -> impl Iterator<Item = &'a TakenOver> {
    exits.iter().filter_map(|&exit| if let Exit::TakenOver(taken) = exit { Some(&**taken) } else { None })
}
