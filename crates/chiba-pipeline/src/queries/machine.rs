//! The steps after the hooks: `lir` and `code`.

use std::sync::{Arc, Mutex};

use chiba_native::{Code, CodegenError, OptLevel};
use chiba_plugin::recording::Ir;

use super::{Fault, Key, Kind, Packed, Version, begin, causes, release};
use crate::bug::UnitStep;
use crate::database::Db;
use crate::report::StepKind;
use crate::why::{Obtained, Slot};

/// The BIR that machine code is made from. In a release build it holds all that was inlined.
pub(super) fn final_bir<'db>(db: &'db dyn Db, version: Version<'db>) -> &'db Packed {
    match db.shared().options.opt_level(db) {
        OptLevel::None => version.ir(db),
        OptLevel::Speed => release::optimised(db, version),
    }
}

fn to_lir<'db>(db: &'db dyn Db, version: Version<'db>) -> chiba_lir::Unit {
    let lower = || {
        let Ir::Bir(source) = final_bir(db, version).unpack() else { unreachable!("LIR is made from BIR") };
        chiba_lower::to_lir(&source, db.shared().options.heap(db))
    };
    UnitStep::Lir.of(|| version.scc(db), lower)
}

/// LIR is large, quick to make and seldom wanted twice, so its first reader takes it away.
#[salsa::tracked(no_eq)]
fn lir<'db>(db: &'db dyn Db, version: Version<'db>) -> Mutex<Option<chiba_lir::Unit>> {
    let _span = begin(db, version.scc(db), StepKind::Lir, causes::of_lir(db, version, Obtained::Ran));
    Mutex::new(Some(to_lir(db, version)))
}

pub(crate) fn take_lir<'db>(db: &'db dyn Db, version: Version<'db>) -> chiba_lir::Unit {
    let made = lir(db, version).lock().ok().and_then(|mut unit| unit.take());
    made.unwrap_or_else(|| to_lir(db, version))
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Compiled {
    pub code: Arc<Code>,
    /// Where the cache has it, if there is one.
    pub key: Option<Key>,
}

impl Compiled {
    pub fn recall(db: &dyn Db, key: Key) -> Option<Self> {
        Some(Self { code: key.recall(db)?, key: Some(key) })
    }
}

pub(crate) fn code<'db>(db: &'db dyn Db, version: Version<'db>) -> Result<Compiled, Arc<Fault>> {
    let compiled = UnitStep::Code.of(|| version.scc(db), || machine_code(db, version).clone());
    causes::note_use(db, version, None, |_| Slot::Lir);
    compiled
}

#[salsa::tracked]
fn machine_code<'db>(db: &'db dyn Db, version: Version<'db>) -> Result<Compiled, Arc<Fault>> {
    let level = db.shared().options.opt_level(db);
    let key = Key::of(db, Kind::Code, || (final_bir(db, version).digest(), level, db.shared().options.heap(db)));
    if let Some(recalled) = key.and_then(|key| Compiled::recall(db, key)) {
        causes::of_lir(db, version, Obtained::Recalled);
        return Ok(recalled);
    }
    let unit = take_lir(db, version);
    let _span = begin(db, version.scc(db), StepKind::Code, causes::of_code(db, version));
    let too_large = |error| match error {
        CodegenError::TooLarge | CodegenError::UnsupportedHost => {
            Arc::new(Fault::TooLarge { function: version.unit(db).symbol(db).clone(), message: error.to_string() })
        }
        // No input causes these, since large functions do not go through Cranelift.
        CodegenError::InvalidLir(_) | CodegenError::Function { .. } => panic!("{error}"),
    };
    let code = Arc::new(chiba_native::compile(&unit, level).map_err(too_large)?);
    key.into_iter().for_each(|key| key.remember(db, &code));
    Ok(Compiled { code, key })
}
