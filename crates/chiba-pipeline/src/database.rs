//! The salsa database, and the inputs of the steps after checking.

use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};

use chiba_ir::{Path, Symbol, Type};
use chiba_native::OptLevel;
use chiba_plugin::{Args, Build, Hook, Plugin};
use chiba_sema::{Unit, World};
use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use crate::queries::Crashes;
use crate::report::Observer;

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
    /// Each symbol has one unit, whoever asks for it.
    pub units: DashMap<Symbol, Unit, FxBuildHasher>,
    pub crashes: Crashes,
}

#[salsa::input]
pub(crate) struct Options {
    pub build: Build,
    #[returns(copy)]
    pub opt_level: OptLevel,
    #[returns(copy)]
    pub before_bir: Chain,
    #[returns(copy)]
    pub before_lir: Chain,
    pub start: Option<Start>,
}

/// The plugins of one hook. An invocation depends on `sorted` alone, so a new order does not disturb it.
#[salsa::input]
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
    pub timeout_ms: AtomicU64,
    /// It is not called again in this build.
    pub has_timed_out: AtomicBool,
}

impl std::fmt::Debug for Runner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

/// What the entry stub does.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Start {
    pub statics: Vec<(Path, Type)>,
    pub entry: Symbol,
    pub result: Type,
}

impl Options {
    pub fn chain(self, db: &dyn Db, hook: Hook) -> Chain {
        if hook == Hook::BeforeBir { self.before_bir(db) } else { self.before_lir(db) }
    }
}

impl Database {
    pub fn new(observer: Arc<dyn Observer>) -> Self {
        let db = Self { storage: salsa::Storage::default(), shared: Arc::default() };
        let [before_bir, before_lir] = [(); 2].map(|()| Chain::new(&db, Vec::new(), Vec::new()));
        db.shared.get_or_init(|| Shared {
            world: World::new(&db),
            options: Options::new(&db, Build::default(), OptLevel::None, before_bir, before_lir, None),
            observer,
            units: DashMap::default(),
            crashes: Crashes::default(),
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
