//! The steps of one unit: `cir`, the before-bir invocations, `bir`, the before-lir invocations, `lir` and `code`.
//!
//! Every step after `cir` is keyed by a [`Version`]. A decline keeps the version and a rewrite makes a new one, so
//! a step's key holds the rewrites that came before it and no more of the plugins' order than that.

mod audit;
mod causes;
mod consult;
mod crashes;
mod disk;
mod ending;
mod fate;
mod hooks;
mod host;
mod judge;
mod machine;
mod object;
mod packed;
mod release;
mod stored;
mod walk;

use std::sync::Arc;

use chiba_ir::Symbol;
use chiba_plugin::Hook;
use chiba_plugin::recording::Ir;
use chiba_sema::{Plan, Role, Standing, Unit, UnitDeclarations};

pub(crate) use audit::audit;
pub(crate) use consult::{Consultation, Offer};
pub(crate) use crashes::Crashes;
pub(crate) use disk::{Key, Kind, with_bytes};
use ending::callees_of;
pub(crate) use ending::{lower_within, lowered};
pub(crate) use fate::{Culprit, Exit, Fault, TakenOver, Trail};
pub(crate) use hooks::{Batch, Reply, WideAnswer, wide_answer, wide_call};
pub use host::in_plugin;
pub(crate) use host::{Requests, guard_plugin};
pub(crate) use judge::stays_in_folder;
pub(crate) use machine::{Compiled, code, take_lir};
pub(crate) use packed::Packed;
pub(crate) use stored::StoredTrail;
pub(crate) use walk::{Passage, Passed, Through, Walk, first_unready};

use crate::bug::UnitStep;
use crate::config::PackageName;
use crate::database::{Db, Lane};
use crate::report::{Home, Scc, Step, StepKind};
use crate::timing::{Span, Work};
use crate::why::{Obtained, Why};

/// A unit's IR at one point on its way.
#[salsa::tracked]
pub(crate) struct Version<'db> {
    #[returns(copy)]
    pub unit: Unit,
    /// The plugin whose host code it is, if it is not the unit's own.
    pub host: Option<Arc<str>>,
    #[tracked]
    pub ir: Packed,
}

impl<'db> Version<'db> {
    fn scc(self, db: &'db dyn Db) -> Scc {
        fate::scc_name(self.ir(db).members().clone(), self.host(db).as_deref())
    }

    fn followed_by(self, db: &'db dyn Db, ir: Packed) -> Self {
        Self::new(db, self.unit(db), self.host(db).clone(), ir)
    }
}

fn report(db: &dyn Db, scc: Scc, kind: StepKind, why: Option<Why>) {
    db.shared().observer.step(Step { scc, kind, reason: None, why });
}

/// Reports a step that lasts as long as the result.
fn begin(db: &dyn Db, scc: Scc, kind: StepKind, why: Option<Why>) -> Span<'_> {
    let span = span(db, &scc, kind.clone());
    report(db, scc, kind, why);
    span
}

fn span<'db>(db: &'db dyn Db, scc: &Scc, kind: StepKind) -> Span<'db> {
    Span::begin(&*db.shared().observer, || Work::Step(scc.clone(), kind))
}

/// An instance belongs to the package that defines the generic.
#[salsa::tracked(returns(copy))]
pub(crate) fn lane_of(db: &dyn Db, unit: Unit) -> Lane {
    let (options, package) = (db.shared().options, chiba_sema::package_of(db, unit));
    let own = options.other_lanes(db).iter().find(|(other, _)| Some(*other) == package);
    own.map_or_else(|| options.root(db), |&(_, lane)| lane)
}

pub(crate) fn home_of(db: &dyn Db, unit: Unit) -> Home {
    let Some(package) = chiba_sema::package_of(db, unit) else { return Home::Compiler };
    let name = || PackageName(package.name(db).as_str().into());
    match package.standing(db) {
        Standing::Prelude => Home::Compiler,
        Standing::Root => Home::Root,
        Standing::Member => Home::Member(name()),
        Standing::Dependency => Home::Dependency(name()),
    }
}

#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Constructed<'db> {
    pub version: Version<'db>,
    pub role: Role,
}

#[salsa::tracked]
pub(crate) fn cir(db: &dyn Db, unit: Unit) -> Result<Constructed<'_>, Exit> {
    let (role, members) = match chiba_sema::plan(db, unit) {
        Plan::Build(role, members) => (*role, members),
        Plan::MemberOf(leader) => return Err(Exit::MemberOf(leader.clone())),
        Plan::Refused(diagnostic) => return Err(Fault::Refused(*diagnostic.clone()).into()),
        Plan::Broken => return Err(Fault::Broken.into()),
    };
    let (key, declarations) =
        (Key::of(db, Kind::Cir, || chiba_sema::recipe(db, members)), UnitDeclarations::new(db, unit));
    let why = |ir: &Packed, obtained| causes::of_cir(db, members, &declarations, ir, obtained);
    let recalled = |ir: &Packed| _ = why(ir, Obtained::Recalled);
    let run = || {
        let began = db.shared().observer.clock();
        let (ir, _) = chiba_sema::construct(db, members, &declarations).ok_or(Fault::Broken)?;
        let ir = Packed::new(Ir::Cir(Arc::new(ir)));
        report(db, ir.members().clone(), StepKind::Cir, why(&ir, Obtained::Ran));
        if let Some(began) = began {
            db.shared().observer.timed(Work::Step(ir.members().clone(), StepKind::Cir), began);
        }
        Ok(ir)
    };
    let scc = || {
        let mut symbols: Vec<Symbol> = members.iter().map(|member| member.symbol.clone()).collect();
        symbols.sort();
        symbols.into()
    };
    let ir = UnitStep::Cir.of(scc, || disk::recall_or_run(db, key, &declarations, recalled, run))?;
    Ok(Constructed { version: Version::new(db, unit, None, ir), role })
}

#[salsa::tracked]
fn bir<'db>(db: &'db dyn Db, version: Version<'db>) -> Result<Version<'db>, Exit> {
    let source = version.ir(db);
    // The stubs that call a native object are BIR from the start.
    if source.hook() != Hook::BeforeBir {
        return Ok(version);
    }
    let declarations = UnitDeclarations::new(db, version.unit(db));
    let why = |ir: Option<&Packed>, obtained| causes::of_bir(db, version, &declarations, ir, obtained);
    let recalled = |ir: &Packed| _ = why(Some(ir), Obtained::Recalled);
    let run = || {
        let Ir::Cir(source) = source.unpack() else { unreachable!("its hook is before BIR") };
        let scc = version.scc(db);
        let _span = span(db, &scc, StepKind::Bir);
        let lowered = match chiba_lower::to_bir(&source, &declarations) {
            Ok(lowered) => Ok(Packed::new(Ir::Bir(Arc::new(lowered)))),
            Err(error) => Err(Fault::TooLarge { function: error.function, message: error.message }.into()),
        };
        report(db, scc, StepKind::Bir, why(lowered.as_ref().ok(), Obtained::Ran));
        lowered
    };
    let key = Key::of(db, Kind::Bir, || source.digest());
    let ir = UnitStep::Bir.of(|| version.scc(db), || disk::recall_or_run(db, key, &declarations, recalled, run))?;
    Ok(version.followed_by(db, ir))
}

#[salsa::tracked]
fn entry_bir(db: &dyn Db, unit: Unit) -> Result<Version<'_>, Exit> {
    let start = db.shared().options.start(db).as_ref().ok_or(Fault::Broken)?;
    let (key, scc) = (Key::of(db, Kind::EntryBir, || start), Scc::from([entry_symbol()]));
    let recalled = |ir: &Packed| _ = causes::of_entry(db, start, ir, Obtained::Recalled);
    let ir = disk::recall_or_run(db, key, &UnitDeclarations::new(db, unit), recalled, || {
        let _span = span(db, &scc, StepKind::Bir);
        let ir = Packed::new(Ir::Bir(Arc::new(chiba_lower::entry_unit(&start.statics, &start.entry, &start.result))));
        report(db, scc, StepKind::Bir, causes::of_entry(db, start, &ir, Obtained::Ran));
        Ok(ir)
    })?;
    Ok(Version::new(db, unit, None, ir))
}

pub(crate) fn entry_symbol() -> Symbol {
    Symbol::new(chiba_ir::bir::Function::ENTRY)
}

pub(crate) fn is_entry(db: &dyn Db, unit: Unit) -> bool {
    unit.symbol(db).path.as_str() == chiba_ir::bir::Function::ENTRY
}
