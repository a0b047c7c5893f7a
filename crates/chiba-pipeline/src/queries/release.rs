//! The optimiser's place among the queries.
//!
//! A unit reads its callees' templates, which follow from their own IR after both hooks. It never reads what the
//! optimiser made of a callee, so units may call each other in cycles.

use std::cell::RefCell;
use std::sync::Arc;

use chiba_ir::{Declarations, Path, Symbol};
use chiba_optimise::{Callees, Template};
use chiba_plugin::recording::Ir;
use chiba_sema::{Unit, UnitDeclarations};
use rustc_hash::FxHashMap;

use super::host::read_unit;
use super::{Packed, Version, lowered};
use crate::bug::UnitStep;
use crate::database::Db;

/// A unit's last BIR, with its small callees inlined.
#[salsa::tracked]
pub(super) fn optimised<'db>(db: &'db dyn Db, version: Version<'db>) -> Packed {
    let Ir::Bir(source) = version.ir(db).unpack() else { unreachable!("the optimiser is given BIR") };
    let prober = Prober { db, asker: version.unit(db), read: RefCell::default() };
    let optimised = UnitStep::Optimise.of(|| version.scc(db), || chiba_optimise::optimise(&source, &prober));
    if let Some(history) = &db.shared().history {
        let unit = prober.asker.symbol(db);
        history.lock().note_templates(unit, prober.read.take());
    }
    Packed::new(Ir::Bir(Arc::new(optimised)))
}

struct Prober<'db> {
    db: &'db dyn Db,
    asker: Unit,
    /// Filled only for the history.
    read: RefCell<FxHashMap<Symbol, Option<Arc<Template>>>>,
}

impl Callees for Prober<'_> {
    fn function(&self, symbol: &Symbol) -> Option<Arc<Template>> {
        let template = probe_template(self.db, TemplateProbe::new(self.db, self.asker, symbol.clone()));
        if self.db.shared().history.is_some() {
            self.read.borrow_mut().insert(symbol.clone(), template.clone());
        }
        template.clone()
    }

    fn initialiser(&self, path: &Path) -> Option<Arc<Template>> {
        // A plugin may name storage that no static declares. And only an entry makes every initialiser live.
        UnitDeclarations::new(self.db, self.asker).static_type(path).filter(|_| has_entry(self.db, self.asker))?;
        self.function(&Symbol::new(path.clone()))
    }
}

/// A query of its own, so that a new static does not disturb the optimiser.
#[salsa::tracked(returns(copy))]
fn has_entry(db: &dyn Db, _asker: Unit) -> bool {
    db.shared().options.start(db).is_some()
}

#[salsa::tracked]
struct TemplateProbe<'db> {
    #[returns(copy)]
    asker: Unit,
    function: Symbol,
}

/// What was taken over has none, since its host code is the plugin's to replace. Nor has a member of a larger SCC.
#[salsa::tracked]
fn probe_template<'db>(db: &'db dyn Db, probe: TemplateProbe<'db>) -> Option<Arc<Template>> {
    let callee = lowered(db, read_unit(db, probe.asker(db), probe.function(db)));
    template(db, callee.end.clone().ok().filter(|_| callee.trail.take_overs.is_empty())?).clone()
}

#[salsa::tracked]
fn template<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<Arc<Template>> {
    let Ir::Bir(source) = version.ir(db).unpack() else { unreachable!("a unit's way ends in BIR") };
    UnitStep::Optimise.of(|| version.scc(db), || Template::of(&source)).map(Arc::new)
}
