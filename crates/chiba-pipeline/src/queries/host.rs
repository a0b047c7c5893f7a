//! The compiler's side of a plugin call: its questions, and the fence around its panics.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use chiba_ir::{Declarations, Layout, NamedType, Path, Signature, Symbol, Type};
use chiba_plugin::{Callee, Hook, Host};
use chiba_sema::{Owner, Subject, Unit, UnitDeclarations};

use super::{Exit, Ir, Through, cir_after};
use crate::database::{Db, PluginSlot, unit_of};

thread_local! {
    static IN_PLUGIN: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is running a plugin's own code, whose panic is reported as a diagnostic.
pub fn in_plugin() -> bool {
    IN_PLUGIN.get()
}

pub(super) struct QueryHost<'db> {
    db: &'db dyn Db,
    unit: Unit,
    plugin: PluginSlot,
    hook: Hook,
    declarations: UnitDeclarations<'db>,
    time_spent: Cell<Duration>,
}

impl<'db> QueryHost<'db> {
    pub fn new(db: &'db dyn Db, unit: Unit, plugin: PluginSlot, hook: Hook) -> Self {
        Self { db, unit, plugin, hook, declarations: UnitDeclarations::new(db, unit), time_spent: Cell::default() }
    }

    pub fn declarations(&self) -> &dyn Declarations {
        &self.declarations
    }

    /// The time that went into answering the plugin, which does not count against it.
    pub fn time_spent(&self) -> Duration {
        self.time_spent.get()
    }

    /// Runs the plugin, and gives the message of its panic. The compiler's own panics and cancellations pass.
    pub fn guard<R>(&self, call: impl FnOnce() -> R) -> Result<R, String> {
        IN_PLUGIN.set(true);
        let result = catch_unwind(AssertUnwindSafe(call));
        let was_in_plugin = IN_PLUGIN.replace(false);
        result.map_err(|payload| {
            if !was_in_plugin {
                resume_unwind(payload);
            }
            let text = payload
                .downcast_ref::<&str>()
                .copied()
                .or_else(|| payload.downcast_ref::<String>().map(String::as_str));
            text.unwrap_or("no message").to_owned()
        })
    }

    fn answer<R>(&self, work: impl FnOnce() -> R) -> R {
        let started = Instant::now();
        IN_PLUGIN.set(false);
        let result = work();
        IN_PLUGIN.set(true);
        self.time_spent.set(self.time_spent.get() + started.elapsed());
        result
    }
}

impl Declarations for QueryHost<'_> {
    fn signature(&self, function: &Symbol) -> Option<Signature> {
        self.answer(|| self.declarations.signature(function))
    }

    fn static_type(&self, path: &Path) -> Option<Type> {
        self.answer(|| self.declarations.static_type(path))
    }

    fn layout(&self, ty: &NamedType) -> Option<Arc<Layout>> {
        self.answer(|| self.declarations.layout(ty))
    }
}

impl Host for QueryHost<'_> {
    fn callee(&self, function: &Symbol) -> Callee {
        if self.hook != Hook::BeforeBir {
            return Callee::Unavailable;
        }
        self.answer(|| callee(self.db, CalleeProbe::new(self.db, self.unit, self.plugin, function.clone())).clone())
    }
}

#[salsa::tracked]
struct CalleeProbe<'db> {
    #[returns(copy)]
    asker: Unit,
    #[returns(copy)]
    plugin: PluginSlot,
    function: Symbol,
}

/// A query of its own, since it reads the order and the asking invocation must not. It runs only plugins that come
/// before the asking one, so it cannot wait for itself.
#[salsa::tracked]
fn callee<'db>(db: &'db dyn Db, probe: CalleeProbe<'db>) -> Callee {
    let mut symbol = probe.function(db).clone();
    loop {
        let unit = unit_of(db, &symbol);
        // If the input is recycled, the symbol's unit must be looked up again, even though its answer is the same.
        unit.symbol(db);
        db.world().record_read(Subject::Unit(unit), Owner::Unit(probe.asker(db)));
        return match cir_after(db, unit, Through::Before(probe.plugin(db))).map(|(version, _)| version.ir(db)) {
            Ok(Ir::Cir(unit)) => Callee::Unit(unit.clone()),
            Err(Exit::TakenOver(taken)) => Callee::TakenOver(taken.culprit.plugin.to_string()),
            Ok(Ir::Bir(_)) | Err(Exit::Failed(_)) => Callee::Unavailable,
            Err(Exit::MemberOf(leader)) => {
                symbol = leader;
                continue;
            }
        };
    }
}
