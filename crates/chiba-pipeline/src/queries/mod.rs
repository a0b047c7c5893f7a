//! The steps of one unit: `cir`, the before-bir invocations, `bir`, the before-lir invocations, `lir` and `code`.
//!
//! Every step after `cir` is keyed by a [`Version`]. A decline keeps the version and a rewrite makes a new one, so
//! a step's key holds the rewrites that came before it and no more of the plugins' order than that.

mod answer;
mod audit;
mod crashes;
mod hooks;
mod host;

use std::sync::Arc;

use chiba_ir::Symbol;
use chiba_ir::bir::{Helper, Linkage};
use chiba_native::Code;
use chiba_plugin::Hook;
use chiba_sema::{Origins, Plan, Role, Unit, UnitDeclarations};

pub(crate) use audit::audit;
pub(crate) use crashes::Crashes;
pub(crate) use hooks::{Through, run_chain};
pub use host::in_plugin;

use crate::database::Db;
use crate::report::{PluginArtifact, Scc, Step, StepKind};

/// A unit's IR at one point on its way.
#[salsa::tracked]
pub(crate) struct Version<'db> {
    #[returns(copy)]
    pub unit: Unit,
    #[tracked]
    pub ir: Ir,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Ir {
    Cir(Arc<chiba_ir::cir::Unit>),
    Bir(Arc<chiba_ir::bir::Unit>),
}

impl Ir {
    fn hook(&self) -> Hook {
        match self {
            Self::Cir(_) => Hook::BeforeBir,
            Self::Bir(_) => Hook::BeforeLir,
        }
    }

    pub fn scc(&self) -> Scc {
        let mut members: Vec<Symbol> = match self {
            Self::Cir(unit) => unit.functions.iter().map(|function| function.symbol.clone()).collect(),
            Self::Bir(unit) => {
                let public = unit.functions.iter().filter(|function| function.linkage == Linkage::Public);
                public.map(|function| function.symbol.clone()).collect()
            }
        };
        members.sort();
        members.into()
    }
}

/// Why a unit leaves the default path.
#[derive(Debug, Clone, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) enum Exit {
    /// Its symbol belongs to the unit of this one.
    MemberOf(Symbol),
    TakenOver(Arc<TakenOver>),
    Failed(Arc<Fault>),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct TakenOver {
    pub culprit: Culprit,
    pub artifacts: Vec<PluginArtifact>,
    pub calls: Vec<Symbol>,
}

/// A plugin, at the place where it answered.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Culprit {
    pub plugin: Arc<str>,
    pub hook: Hook,
    pub scc: Scc,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// The unit or something that it uses has an error, which is reported there.
    Broken,
    Refused(chiba_sema::Diagnostic),
    /// It is past a limit of lowering or of code generation.
    TooLarge {
        function: Symbol,
        message: String,
    },
    Plugin(Culprit, chiba_plugin::Error),
    /// A panic or a time-out, which the next build must not take for granted. It has no message if the plugin was
    /// not called, having timed out already.
    Crash(Culprit, Option<String>),
}

impl From<Fault> for Exit {
    fn from(fault: Fault) -> Self {
        Self::Failed(Arc::new(fault))
    }
}

fn report(db: &dyn Db, scc: Scc, kind: StepKind) {
    db.shared().observer.step(Step { scc, kind });
}

#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Constructed<'db> {
    pub version: Version<'db>,
    pub role: Role,
    pub origins: Origins,
}

#[salsa::tracked]
pub(crate) fn cir(db: &dyn Db, unit: Unit) -> Result<Constructed<'_>, Exit> {
    let (role, members) = match chiba_sema::plan(db, unit) {
        Plan::Build(role, members) => (*role, members),
        Plan::MemberOf(leader) => return Err(Exit::MemberOf(leader.clone())),
        Plan::Refused(diagnostic) => return Err(Fault::Refused(*diagnostic.clone()).into()),
        Plan::Broken => return Err(Fault::Broken.into()),
    };
    let (ir, origins) = chiba_sema::construct(db, unit, members).ok_or(Fault::Broken)?;
    let ir = Ir::Cir(Arc::new(ir));
    report(db, ir.scc(), StepKind::Cir);
    Ok(Constructed { version: Version::new(db, unit, ir), role, origins })
}

#[salsa::tracked]
fn bir<'db>(db: &'db dyn Db, version: Version<'db>) -> Result<Version<'db>, Exit> {
    let (unit, ir) = (version.unit(db), version.ir(db));
    let Ir::Cir(source) = ir else { return Ok(version) };
    report(db, ir.scc(), StepKind::Bir);
    match chiba_lower::to_bir(source, &UnitDeclarations::new(db, unit)) {
        Ok(lowered) => Ok(Version::new(db, unit, Ir::Bir(Arc::new(lowered)))),
        Err(error) => Err(Fault::TooLarge { function: error.function, message: error.message }.into()),
    }
}

#[salsa::tracked]
fn entry_bir(db: &dyn Db, unit: Unit) -> Result<Version<'_>, Exit> {
    let start = db.shared().options.start(db).as_ref().ok_or(Fault::Broken)?;
    let ir = Ir::Bir(Arc::new(chiba_lower::entry_unit(&start.statics, &start.entry, &start.result)));
    report(db, ir.scc(), StepKind::Bir);
    Ok(Version::new(db, unit, ir))
}

pub(crate) fn is_entry(db: &dyn Db, unit: Unit) -> bool {
    unit.symbol(db).path.as_str() == chiba_ir::bir::Function::ENTRY
}

/// The unit's CIR after some of the before-bir plugins.
pub(crate) fn cir_after(db: &dyn Db, unit: Unit, through: Through) -> Result<(Version<'_>, Role), Exit> {
    let Constructed { version, role, .. } = *cir(db, unit).as_ref().map_err(Exit::clone)?;
    Ok((if role == Role::Source { run_chain(db, version, through)? } else { version }, role))
}

/// The unit's BIR after some of the before-lir plugins.
pub(crate) fn bir_after(db: &dyn Db, unit: Unit, through: Through) -> Result<Version<'_>, Exit> {
    if is_entry(db, unit) {
        return run_chain(db, entry_bir(db, unit).clone()?, through);
    }
    let (source, role) = cir_after(db, unit, Through::All)?;
    let version = bir(db, source).clone()?;
    if role == Role::Runtime { Ok(version) } else { run_chain(db, version, through) }
}

/// The unit after both hooks.
#[salsa::tracked]
pub(crate) fn lowered(db: &dyn Db, unit: Unit) -> Result<Version<'_>, Exit> {
    bir_after(db, unit, Through::All)
}

/// The symbols of other units that this version needs.
#[salsa::tracked]
pub(crate) fn demands<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<Symbol> {
    let mut symbols = match version.ir(db) {
        Ir::Cir(unit) => unit.callees(),
        Ir::Bir(unit) => unit.callees(),
    };
    // Any code may call these, in ways that only LIR shows.
    if is_entry(db, version.unit(db)) {
        symbols.extend(Helper::ALL.iter().map(|helper| helper.symbol()));
    }
    symbols
}

#[derive(PartialEq, Eq)]
pub(crate) struct Lir {
    scc: Scc,
    pub unit: chiba_lir::Unit,
}

#[salsa::tracked]
pub(crate) fn lir<'db>(db: &'db dyn Db, version: Version<'db>) -> Lir {
    let ir = version.ir(db);
    let Ir::Bir(source) = ir else { unreachable!("LIR is made from BIR") };
    let scc = ir.scc();
    report(db, scc.clone(), StepKind::Lir);
    Lir { scc, unit: chiba_lower::to_lir(source) }
}

#[salsa::tracked]
pub(crate) fn code<'db>(db: &'db dyn Db, version: Version<'db>) -> Result<Arc<Code>, Arc<Fault>> {
    let Lir { scc, unit } = lir(db, version);
    report(db, scc.clone(), StepKind::Code);
    let compiled = chiba_native::compile(unit, db.shared().options.opt_level(db));
    compiled
        .map(Arc::new)
        .map_err(|error| Arc::new(Fault::TooLarge { function: scc[0].clone(), message: error.to_string() }))
}
