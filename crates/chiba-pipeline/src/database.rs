//! The salsa database, and the inputs of the steps after checking.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use chiba_cache::Store;
use chiba_digest::Digest;
use chiba_ir::{Path, Symbol, Type};
use chiba_lower::HeapAccess;
use chiba_native::OptLevel;
use chiba_plugin::{Args, Build, Hook, Plugin, Scope};
use chiba_sema::{Package, Unit, World};
use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::cancel::Canceller;
use crate::config::PackageName;
use crate::queries::{Crashes, WideAnswer};
use crate::report::Observer;
use crate::why::{History, SharedHistory};

#[salsa::db]
pub(crate) trait Db: chiba_sema::Db {
    fn shared(&self) -> &Shared;
}

#[salsa::db]
#[derive(Clone)]
pub(crate) struct Database {
    storage: salsa::Storage<Self>,
    /// Set once, just after the storage that its inputs live in.
    shared: Arc<OnceLock<Shared>>,
}

/// What all workers share outside salsa.
pub(crate) struct Shared {
    world: World,
    pub options: Options,
    pub observer: Arc<dyn Observer>,
    pub cache: Option<Arc<Store>>,
    /// Each symbol has one unit, whoever asks for it.
    pub units: DashMap<Symbol, Unit, FxBuildHasher>,
    pub crashes: Crashes,
    pub wide_answers: DashMap<(PluginSlot, Unit), WideAnswer, FxBuildHasher>,
    pub canceller: Canceller,
    /// Only if the observer wants causes.
    pub history: Option<SharedHistory>,
}

impl Shared {
    /// Does nothing if there is no history. `tell` must ask no query.
    pub fn with_history(&self, tell: impl FnOnce(&mut History)) {
        if let Some(history) = &self.history {
            tell(&mut history.lock());
        }
    }

    /// Tells the history, if there is one, that `asker` needs these.
    pub fn note_needs<'a, I: IntoIterator<Item = &'a Symbol>>(
        &self,
        db: &dyn Db,
        asker: Unit,
        needs: impl FnOnce() -> I,
    ) {
        if let Some(history) = &self.history {
            let (asker, needs) = (asker.symbol(db), Vec::from_iter(needs()));
            let mut history = history.lock();
            needs.into_iter().for_each(|needed| history.note_need(asker, needed));
        }
    }
}

#[salsa::input]
pub(crate) struct Options {
    #[returns(copy)]
    pub opt_level: OptLevel,
    #[returns(copy)]
    pub heap: HeapAccess,
    /// Also that of the prelude, of generated code and of the sources that plugins ship.
    #[returns(copy)]
    pub root: Lane,
    pub other_lanes: Vec<(Package, Lane)>,
    pub start: Option<Start>,
}

/// The way that one package's units take.
#[salsa::input(debug)]
pub(crate) struct Lane {
    pub build: Arc<Build>,
    #[returns(copy)]
    pub before_bir: Chain,
    #[returns(copy)]
    pub before_lir: Chain,
}

/// The plugins of one hook. An invocation depends on `sorted` alone, so a new order does not disturb it.
#[salsa::input(debug)]
pub(crate) struct Chain {
    pub order: Vec<PluginSlot>,
    pub sorted: Vec<PluginSlot>,
}

/// A plugin's identity at one hook: setting either field runs its invocations again.
#[salsa::input(debug)]
pub(crate) struct PluginSlot {
    pub runner: Arc<Runner>,
    pub args: Args,
}

/// A plugin, with the state that is no part of its identity.
pub(crate) struct Runner {
    pub name: Arc<str>,
    pub plugin: Arc<dyn Plugin>,
    /// Stands for it in the cache.
    pub identity: Digest,
    pub scope: Scope,
    pub has_link_step: bool,
    /// The package whose manifest enables it; `None` for the root.
    pub owner: Option<PackageName>,
    pub timeout_ms: AtomicU64,
    /// It is not called again in this build, at either hook or in any package.
    pub has_timed_out: Arc<AtomicBool>,
}

impl Runner {
    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.load(Ordering::Relaxed))
    }
}

impl std::fmt::Debug for Runner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

/// What the entry stub does.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Start {
    pub statics: Vec<(Path, Type)>,
    pub entry: Symbol,
    pub result: Type,
}

impl PluginSlot {
    pub fn is_wide(self, db: &dyn Db) -> bool {
        self.runner(db).scope != Scope::Scc
    }
}

impl Lane {
    pub fn empty(db: &dyn salsa::Database) -> Self {
        let [before_bir, before_lir] = [(); 2].map(|()| Chain::new(db, Vec::new(), Vec::new()));
        Self::new(db, Arc::default(), before_bir, before_lir)
    }

    pub fn chain(self, db: &dyn Db, hook: Hook) -> Chain {
        if hook == Hook::BeforeBir { self.before_bir(db) } else { self.before_lir(db) }
    }

    /// The plugins of both hooks, in order.
    pub fn plugins(self, db: &dyn Db) -> impl Iterator<Item = PluginSlot> {
        self.before_bir(db).order(db).iter().chain(self.before_lir(db).order(db)).copied()
    }
}

impl Options {
    /// The root's comes last.
    pub fn lanes(self, db: &dyn Db) -> impl Iterator<Item = Lane> {
        self.other_lanes(db).iter().map(|&(_, lane)| lane).chain([self.root(db)])
    }

    pub fn has_plugins(self, db: &dyn Db) -> bool {
        self.lanes(db).any(|lane| lane.plugins(db).next().is_some())
    }

    pub fn has_wide_plugins(self, db: &dyn Db) -> bool {
        self.lanes(db).flat_map(|lane| lane.plugins(db)).any(|plugin| plugin.is_wide(db))
    }
}

impl Database {
    pub fn new(observer: Arc<dyn Observer>, cache: Option<Arc<Store>>) -> Self {
        let db = Self { storage: salsa::Storage::default(), shared: Arc::default() };
        db.shared.get_or_init(|| Shared {
            world: World::new(&db),
            options: Options::new(&db, OptLevel::None, HeapAccess::Calls, Lane::empty(&db), Vec::new(), None),
            history: observer.wants_causes().then(SharedHistory::default),
            observer,
            cache,
            units: DashMap::default(),
            crashes: Crashes::default(),
            wide_answers: DashMap::default(),
            canceller: Canceller::default(),
        });
        db
    }
}

/// The unit of a symbol, made on first use.
pub(crate) fn unit_of(db: &dyn Db, symbol: &Symbol) -> Unit {
    *db.shared().units.entry(symbol.clone()).or_insert_with(|| Unit::new(db, symbol.clone()))
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl chiba_sema::Db for Database {
    fn world(&self) -> &World {
        &self.shared().world
    }
}

#[salsa::db]
impl Db for Database {
    fn shared(&self) -> &Shared {
        self.shared.get().expect("`new` sets it")
    }
}
