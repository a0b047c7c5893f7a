//! All that a session knows between builds, and the course of one build.

use std::sync::Arc;

use chiba_digest::Digest;
use chiba_ir::Symbol;
use chiba_native::OptLevel;

use super::checkpoint::Checkpoint;
use super::direct::Resident;
use super::files::Files;
use super::namespaces::{Namespaces, RootChanges, StartChange};
use super::packages::{Packages, Reach};
use super::take_overs::TakeOvers;
use super::units::{self, Generation, Units};
use super::wide::WideCalls;
use super::{Dirty, diagnostics, statics};
use crate::bug::{self, Site};
use crate::config::Config;
use crate::database::{Database, Db};
use crate::queries::{self, Crashes, Exit, Fault, Key, Kind};
use crate::report::{Diagnostic, Goal, Phase, Severity};
use crate::timing::{Span, Work};
use crate::why::History;

pub(crate) struct State {
    pub db: Database,
    pub packages: Packages,
    pub files: Files,
    pub units: Units,
    pub take_overs: TakeOvers,
    pub resident: Resident,
    pub namespaces: Namespaces,
    /// The farthest that any build will go.
    pub farthest: Goal,
    wide_calls: WideCalls,
    dirty: Dirty,
    config: Digest,
    progress: Progress,
    /// The statics, or what their initialisers call, may have changed.
    static_order_is_stale: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Progress {
    /// Nothing has been checked.
    New,
    /// A build has begun, or the configuration has changed since the last one.
    Underway,
    /// A build has ended, and the cache has no checkpoint of it.
    Done,
    Saved,
}

impl State {
    pub fn new(mut db: Database) -> Self {
        let mut files = Files::default();
        let packages = Packages::new(&mut db, &mut files);
        let (units, take_overs, namespaces, wide_calls, dirty) = Default::default();
        let (config, progress, static_order_is_stale) = (Config::default().digest(), Progress::New, true);
        Self {
            db,
            packages,
            files,
            units,
            take_overs,
            resident: Resident::default(),
            namespaces,
            farthest: Goal::Code,
            wide_calls,
            dirty,
            config,
            progress,
            static_order_is_stale,
        }
    }

    pub fn configure(&mut self, config: &Config) {
        let reach = self.packages.configure(&mut self.db, &mut self.files, config);
        if reach >= Reach::Units {
            self.units.mark_all_dirty();
            self.static_order_is_stale = true;
        }
        if reach == Reach::Everything {
            self.files.touch_all();
            self.dirty.unresolved.extend(self.namespaces.all());
        }
        self.config = config.digest();
        self.db.shared().with_history(|history| history.configure(config));
        if reach > Reach::Nothing && self.progress != Progress::New {
            self.progress = Progress::Underway;
        }
    }

    pub fn build(&mut self, goal: Goal) -> Vec<Diagnostic> {
        if goal == Goal::Syntax {
            let _span = Span::begin(&*self.db.shared().observer, || Work::Phase(Phase::Parsing));
            let found = self.files.syntax_diagnostics(&self.db);
            return found.iter().map(|it| diagnostics::from_checker(&self.db, it)).collect();
        }
        self.db.shared().with_history(History::begin_build);
        let was_saved = matches!(self.progress, Progress::New | Progress::Saved);
        self.begin();
        let mut was_saved = was_saved && !self.files.have_changed();
        let roots = self.check_with(Namespaces::check_all);
        self.follow_roots(roots);
        if goal == Goal::Types {
            return self.type_diagnostics();
        }
        assert_ne!(self.farthest, Goal::Types, "this session lowers nothing");
        self.take_overs.set_linked(Vec::new());
        self.packages.plugins.forget_timeouts(&self.db);
        self.dirty.units.extend(Crashes::forget(&mut self.db));
        self.dirty.units.extend(Crashes::forget_deadlocks(&mut self.db));
        self.units.generation = self.generation(goal);
        self.timed(Work::Phase(Phase::Lowering), |state| {
            state.lower();
            state.reorder_statics();
        });

        was_saved &= self.follow_units() == 0;
        let mut found = self.diagnostics();
        if goal == Goal::Code && !has_errors(&found) {
            let faults = self.timed(Work::Phase(Phase::Generating), |state| state.units.compile(&state.db));
            found.extend(faults.iter().filter_map(|fault| diagnostics::from_fault(&self.db, fault, false)));
            was_saved &= self.follow_units() == 0;
        }
        self.db.shared().with_history(History::end_build);
        self.progress = if was_saved { Progress::Saved } else { Progress::Done };
        found
    }

    /// Gives the diagnostics of the files that have changed since the last check, and some of others.
    pub fn check_edits(&mut self) -> Vec<Diagnostic> {
        self.begin();
        let (edited, roots) = self.check_with(Namespaces::check_edited);
        self.follow_roots(roots);
        let checked = self.files.diagnostics().chain(self.namespaces.diagnostics_of(edited.into_iter()));
        checked.map(|diagnostic| diagnostics::from_checker(&self.db, diagnostic)).collect()
    }

    /// After this, any query of the front end may be asked.
    pub fn resolve_names(&mut self) {
        self.begin();
        self.check_with(|_, _, _| ());
    }

    fn begin(&mut self) {
        if std::mem::replace(&mut self.progress, Progress::Underway) == Progress::New {
            self.timed(Work::Restoring, Self::restore);
        }
    }

    fn check_with<R>(&mut self, check: impl FnOnce(&mut Namespaces, &mut Database, &mut Dirty) -> R) -> R {
        self.units.recycle(&mut self.db);
        let contributions = self.timed(Work::Phase(Phase::Parsing), |state| state.files.refresh(&state.db));
        self.timed(Work::Phase(Phase::Checking), |Self { db, namespaces, dirty, .. }| {
            namespaces.apply(db, contributions, dirty);
            namespaces.resolve_all(db, dirty);
            check(namespaces, db, dirty)
        })
    }

    fn type_diagnostics(&self) -> Vec<Diagnostic> {
        let checked = self.files.diagnostics().chain(self.namespaces.diagnostics());
        checked.map(|diagnostic| diagnostics::from_checker(&self.db, diagnostic)).collect()
    }

    /// Call it after checking.
    fn generation(&self, goal: Goal) -> Generation {
        let (db, mut checked) = (&self.db, self.files.diagnostics().chain(self.namespaces.diagnostics()));
        let is_sound = checked.all(|diagnostic| diagnostic.code.severity() != chiba_sema::Severity::Error);
        if goal == Goal::Code && is_sound && !db.shared().options.has_plugins(db) {
            Generation::AtOnce
        } else {
            Generation::Later
        }
    }

    fn timed<R>(&mut self, work: Work, run: impl FnOnce(&mut Self) -> R) -> R {
        let observer = self.db.shared().observer.clone();
        let _span = Span::begin(&*observer, || work.clone());
        bug::during(|| Site::Work(work.clone()), || run(self))
    }

    /// Tells those who keep track of the live units which have changed, and gives their number.
    fn follow_units(&mut self) -> usize {
        let changed = self.units.take_changed();
        self.take_overs.update(&self.units, &changed);
        self.resident.note(&changed);
        changed.len()
    }

    /// With a plugin of wide scope there is none, since each build must then walk all units.
    fn checkpoint_key(&self) -> Option<Key> {
        let db = &self.db;
        Key::of(db, Kind::Checkpoint, || self.config).filter(|_| !db.shared().options.has_wide_plugins(db))
    }

    fn restore(&mut self) {
        if let Some(checkpoint) = self.checkpoint_key().and_then(|key| key.recall::<Checkpoint>(&self.db)) {
            // A cause is found by comparing, so every step must first be recalled with its inputs.
            if let Some(history) = &self.db.shared().history {
                return history.lock().start_warm();
            }
            let Self { db, packages, files, namespaces, units, dirty, .. } = self;
            checkpoint.restore(db, packages.root, files, namespaces, units, dirty);
            self.follow_units();
        }
    }

    /// Puts a checkpoint in the cache, if nothing has changed since the last build and that left nothing to try again.
    pub fn save(&mut self) {
        let is_settled =
            self.progress == Progress::Done && !self.files.have_changed() && self.db.shared().crashes.is_empty();
        if let Some(key) = self.checkpoint_key().filter(|_| is_settled) {
            key.remember(&self.db, &Checkpoint::of(&self.db, &self.files, &self.namespaces, &self.units));
            self.progress = Progress::Saved;
        }
    }

    fn follow_roots(&mut self, roots: RootChanges) {
        let Self { db, units, .. } = self;
        if self.farthest == Goal::Types {
            return;
        }
        roots.removed.into_iter().for_each(|path| units.remove_root(db, &Symbol::new(path)));
        roots.added.into_iter().for_each(|path| units.add_root(db, &Symbol::new(path)));
        self.follow_start(roots.start);
    }

    fn follow_start(&mut self, change: StartChange) {
        // The optimiser inlines the values of statics only in a program.
        if change == StartChange::Toggled && self.db.shared().options.opt_level(&self.db) != OptLevel::None {
            self.units.mark_all_dirty();
        }
        if change != StartChange::Same {
            let entry = queries::entry_symbol();
            self.static_order_is_stale = true;
            if self.db.shared().options.start(&self.db).is_some() {
                self.units.add_root(&mut self.db, &entry);
            } else {
                self.units.remove_root(&self.db, &entry);
            }
            self.dirty.units.extend(self.db.shared().units.get(&entry).map(|unit| *unit));
        }
    }

    fn reorder_statics(&mut self) {
        if self.units.take_reshaped() | std::mem::take(&mut self.static_order_is_stale) {
            let reads = statics::reads_after_plugins(&self.db, &self.units);
            let change = self.namespaces.set_reads_after_plugins(&mut self.db, reads);
            self.follow_start(change);
            if change != StartChange::Same {
                self.lower();
            }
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
            if !units.troubled().any(|node| matches!(node.state, units::State::Left(Exit::Waiting(_)))) {
                return;
            }
        }
        panic!("the plugins of wide scope do not settle");
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        let db = &self.db;
        let mut found = self.type_diagnostics();
        let is_ill_typed = has_errors(&found);

        let mut faults: Vec<Arc<Fault>> = db.shared().crashes.faults();
        for node in self.units.troubled() {
            found.extend(
                node.trail.warnings.iter().map(|warning| diagnostics::from_warning(db, &warning.0, &warning.1)),
            );
            if let units::State::Left(Exit::Failed(fault)) = &node.state {
                faults.push(fault.clone());
            }
        }
        found.extend(faults.iter().filter_map(|fault| diagnostics::from_fault(db, fault, is_ill_typed)));
        if self.take_overs.have_clashes() {
            found.extend(diagnostics::artifact_clashes(db, self.take_overs.all()));
        }
        assert!(faults.is_empty() || has_errors(&found), "a unit could not be lowered, and no error says why");
        found
    }
}

fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
}
