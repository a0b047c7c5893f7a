//! The compiler's side of a plugin call: its questions, and the fence around its panics.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use chiba_digest::Digest;
use chiba_ir::{Declarations, Layout, NamedType, Path, Signature, Symbol, Type, cir};
use chiba_plugin::recording::{Exchange, Ir};
use chiba_plugin::{Callee, Error, ErrorKind, Hook, Host};
use chiba_sema::{Owner, Subject, Unit, UnitDeclarations};
use serde::{Deserialize, Serialize};

use super::disk::with_bytes;
use super::{Exit, Through, Walk};
use crate::bug;
use crate::database::{Db, Runner, unit_of};

thread_local! {
    static IN_PLUGIN: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is running a plugin's own code, whose panic is reported as a diagnostic.
pub fn in_plugin() -> bool {
    IN_PLUGIN.get()
}

/// Runs a plugin's code, and turns its panic into its error. The compiler's own panics pass.
pub(crate) fn guard_plugin<R>(call: impl FnOnce() -> R) -> Result<R, Error> {
    IN_PLUGIN.set(true);
    let result = catch_unwind(AssertUnwindSafe(call));
    let was_in_plugin = IN_PLUGIN.replace(false);
    result.map_err(|payload| {
        if !was_in_plugin {
            resume_unwind(payload);
        }
        Error::new(format!("it panicked: {}", bug::message_of(&*payload))).with_kind(ErrorKind::Crash)
    })
}

/// What a plugin asked for beyond declarations, in order, each with the digest of its answer.
#[derive(Serialize, Deserialize)]
pub(crate) struct Requests(Vec<(Request, Option<Digest>)>);

#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Request {
    Callee(Symbol),
    Compile(String, Vec<Type>),
}

impl Requests {
    /// The first that has another answer now. The later ones may follow from that.
    pub fn change_since(&self, old: &Self) -> Option<&Request> {
        let (new, old) = self.0.iter().zip(&old.0).find(|(new, old)| new != old)?;
        (new.0 == old.0).then_some(&new.0)
    }
}

impl Request {
    pub fn callee(&self) -> Option<&Symbol> {
        if let Self::Callee(function) = self { Some(function) } else { None }
    }
}

fn digest_of(answer: &impl Serialize) -> Option<Digest> {
    with_bytes(answer, Digest::of_bytes)
}

pub(super) struct QueryHost<'db> {
    db: &'db dyn Db,
    unit: Unit,
    runner: &'db Runner,
    hook: Hook,
    declarations: UnitDeclarations<'db>,
    exchanges: RefCell<Vec<Exchange>>,
    /// Moved on by the time that goes into answering the plugin, which does not count against it.
    started: Cell<Instant>,
    has_told_of_cancellation: Cell<bool>,
}

impl<'db> QueryHost<'db> {
    pub fn new(db: &'db dyn Db, unit: Unit, runner: &'db Runner, hook: Hook) -> Self {
        Self {
            db,
            unit,
            runner,
            hook,
            declarations: UnitDeclarations::new(db, unit),
            exchanges: RefCell::default(),
            started: Cell::new(Instant::now()),
            has_told_of_cancellation: Cell::new(false),
        }
    }

    pub fn declarations(&self) -> &UnitDeclarations<'db> {
        &self.declarations
    }

    pub fn is_overdue(&self) -> bool {
        self.started.get().elapsed() > self.runner.timeout()
    }

    /// If so, the plugin was free to answer anything.
    pub fn has_told_of_cancellation(&self) -> bool {
        self.has_told_of_cancellation.get()
    }

    /// In the order in which the plugin asked.
    pub fn asked_callees(&self) -> Option<Arc<[Symbol]>> {
        let callee = |exchange: &Exchange| if let Exchange::Callee(it, _) = exchange { Some(it.clone()) } else { None };
        let asked: Vec<Symbol> = self.exchanges.borrow().iter().filter_map(callee).collect();
        (!asked.is_empty()).then(|| asked.into())
    }

    pub fn requests(&self) -> Requests {
        let describe = |exchange: &Exchange| match exchange {
            Exchange::Callee(function, answer) => Some((Request::Callee(function.clone()), digest_of(answer))),
            Exchange::Compile(text, args, answer) => {
                Some((Request::Compile(text.clone(), args.clone()), digest_of(answer)))
            }
            Exchange::Signature(..) | Exchange::StaticType(..) | Exchange::Layout(..) => None,
        };
        Requests(self.exchanges.borrow().iter().filter_map(describe).collect())
    }

    /// Asks again, up to the first answer that differs.
    pub fn agrees_with(&self, requests: Requests) -> bool {
        requests.0.into_iter().all(|(request, digest)| match request {
            Request::Callee(function) => digest_of(&self.callee(&function)) == digest,
            Request::Compile(text, args) => digest_of(&self.compile(&text, &args)) == digest,
        })
    }

    pub fn exchanges(&self) -> Vec<Exchange> {
        self.exchanges.borrow().clone()
    }

    fn answer<R: Clone>(&self, work: impl FnOnce() -> R, exchange: impl FnOnce(R) -> Exchange) -> R {
        let asked = Instant::now();
        let was_in_plugin = IN_PLUGIN.replace(false);
        let answer = work();
        IN_PLUGIN.set(was_in_plugin);
        self.exchanges.borrow_mut().push(exchange(answer.clone()));
        self.started.set(self.started.get() + asked.elapsed());
        answer
    }
}

impl Declarations for QueryHost<'_> {
    fn signature(&self, function: &Symbol) -> Option<Signature> {
        self.answer(|| self.declarations.signature(function), |answer| Exchange::Signature(function.clone(), answer))
    }

    fn static_type(&self, path: &Path) -> Option<Type> {
        self.answer(|| self.declarations.static_type(path), |answer| Exchange::StaticType(path.clone(), answer))
    }

    fn layout(&self, ty: &NamedType) -> Option<Arc<Layout>> {
        self.answer(|| self.declarations.layout(ty), |answer| Exchange::Layout(ty.clone(), answer))
    }
}

impl Host for QueryHost<'_> {
    fn callee(&self, function: &Symbol) -> Callee {
        if self.hook != Hook::BeforeBir {
            return Callee::Unavailable;
        }
        let ask = || {
            let probe = CalleeProbe::new(self.db, self.unit, self.runner.name.clone(), function.clone());
            self.db.world().stack.room().run(|| callee(self.db, probe).clone())
        };
        self.answer(ask, |answer| Exchange::Callee(function.clone(), answer))
    }

    fn compile(&self, definition: &str, type_args: &[Type]) -> Result<Arc<cir::Function>, String> {
        let symbol = Symbol::instance(chiba_sema::snippet_path(definition), type_args);
        let ask = || compiled(self.db, SnippetProbe::new(self.db, self.unit, symbol)).clone();
        self.answer(ask, |answer| Exchange::Compile(definition.into(), type_args.to_vec(), answer))
    }

    fn time_left(&self) -> Duration {
        self.runner.timeout().saturating_sub(self.started.get().elapsed())
    }

    fn is_cancelled(&self) -> bool {
        let is_cancelled = self.db.shared().canceller.is_cancelled();
        self.has_told_of_cancellation.set(self.has_told_of_cancellation.get() || is_cancelled);
        is_cancelled
    }
}

/// Finds a symbol's unit, and makes the asker dirty whenever that is.
pub(super) fn read_unit(db: &dyn Db, asker: Unit, symbol: &Symbol) -> Unit {
    let unit = unit_of(db, symbol);
    // If the input is recycled, the symbol's unit must be looked up again, even though its answer is the same.
    unit.symbol(db);
    db.shared().note_needs(db, asker, || [symbol]);
    db.world().record_read(Subject::Unit(unit), Owner::Unit(asker));
    unit
}

#[salsa::tracked]
struct CalleeProbe<'db> {
    #[returns(copy)]
    asker: Unit,
    plugin: Arc<str>,
    function: Symbol,
}

/// A query of its own, since it reads the order and the asking invocation must not.
#[salsa::tracked]
fn callee<'db>(db: &'db dyn Db, probe: CalleeProbe<'db>) -> Callee {
    let mut symbol = probe.function(db).clone();
    loop {
        let mut walk = Walk::new(db, read_unit(db, probe.asker(db), &symbol));
        let end = walk.cir_after(Through::Before(probe.plugin(db)));
        return match (walk.trail.take_overs.first(), end.map(|version| version.ir(db).unpack())) {
            (Some(taken), _) => Callee::TakenOver(taken.culprit.plugin.to_string()),
            (_, Ok(Ir::Cir(unit))) => Callee::Unit(unit),
            (_, Err(Exit::MemberOf(leader))) => {
                symbol = leader;
                continue;
            }
            _ => Callee::Unavailable,
        };
    }
}

#[salsa::tracked]
struct SnippetProbe<'db> {
    #[returns(copy)]
    asker: Unit,
    symbol: Symbol,
}

/// A text is a unit that is never lowered, so all who ask for it share one check.
#[salsa::tracked]
fn compiled<'db>(db: &'db dyn Db, probe: SnippetProbe<'db>) -> Result<Arc<cir::Function>, String> {
    chiba_sema::snippet(db, read_unit(db, probe.asker(db), probe.symbol(db))).clone()
}
