//! One query for each call of a plugin.
//!
//! A plugin of wide scope has one for each unit as well. That one only picks up the unit's answer, which the driver
//! has put in an input, so the steps after it run again only for units whose answer changed.

use std::sync::Arc;

use chiba_ir::Symbol;
use chiba_plugin::{Error, Scope};
use chiba_sema::Unit;

use super::consult::{Answer, Consultation, Offer, consult};
use super::{Exit, Fault, Trail, Version, lane_of};
use crate::database::{Db, PluginSlot};

/// The key of an invocation: a plugin, and a unit after the rewrites that came before it.
#[salsa::tracked]
struct Call<'db> {
    #[returns(copy)]
    plugin: PluginSlot,
    #[returns(copy)]
    version: Version<'db>,
}

/// One for each plugin of the version's hook.
#[salsa::tracked]
fn calls<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<Call<'db>> {
    let chain = lane_of(db, version.unit(db)).chain(db, version.ir(db).hook());
    chain.sorted(db).iter().map(|&plugin| Call::new(db, plugin, version)).collect()
}

#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub(super) struct Invocation<'db> {
    /// The version for the next plugin, or the host code of a take-over, or the reason why there is neither.
    pub next: Result<Version<'db>, Exit>,
    pub trail: Trail,
    pub reply: Reply,
    /// The callees that a plugin of `scc` scope asked for.
    pub asked: Option<Arc<[Symbol]>>,
}

/// What a plugin said. A rewrite may leave the IR as it was, so the next version does not show this.
#[derive(Debug, Clone, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub(crate) enum Reply {
    Decline(Option<Arc<str>>),
    Rewrite,
    TakeOver,
    Error,
    /// A plugin of wide scope has not been called yet.
    Outstanding,
}

pub(super) fn invocation<'db>(db: &'db dyn Db, plugin: PluginSlot, version: Version<'db>) -> &'db Invocation<'db> {
    let call = calls(db, version).iter().find(|call| call.plugin(db) == plugin);
    invoke(db, *call.expect("a chain's order and its sorted set hold the same plugins"))
}

/// A query of its own, so that all the plugins that get a version share one.
#[salsa::tracked]
pub(super) fn offer_of<'db>(db: &'db dyn Db, version: Version<'db>) -> Offer {
    let (unit, ir) = (version.unit(db), version.ir(db).clone());
    Offer { unit, host: version.host(db).clone(), build: lane_of(db, unit).build(db).clone(), ir }
}

/// Two packages may order two plugins in opposite ways. If each plugin asks for a callee in the other package, as
/// generic code can make it, each waits for the other.
fn deadlock<'db>(db: &'db dyn Db, _: salsa::Id, call: Call<'db>) -> Invocation<'db> {
    db.shared().crashes.record_deadlock(call.plugin(db));
    let culprit = offer_of(db, call.version(db)).culprit(call.plugin(db).runner(db));
    let error = Error::new("it asked for a callee whose own plugins ask for this unit")
        .with_note("put the plugins in the same order in every package");
    let next = Err(Fault::Plugin(culprit, error, None).into());
    Invocation { next, trail: Trail::default(), reply: Reply::Error, asked: None }
}

#[salsa::tracked(cycle_result = deadlock)]
fn invoke<'db>(db: &'db dyn Db, call: Call<'db>) -> Invocation<'db> {
    let (plugin, version) = (call.plugin(db), call.version(db));
    let offer = offer_of(db, version);
    let consultation = if plugin.runner(db).scope == Scope::Scc {
        consult(db, plugin, std::slice::from_ref(offer)).remove(0)
    } else {
        match wide_answer(db, plugin, offer.unit).value(db) {
            Some((answered, consultation)) if answered == offer => consultation.clone(),
            _ => {
                return Invocation {
                    next: Err(Exit::Waiting(Arc::new((plugin, offer.clone())))),
                    trail: Trail::default(),
                    reply: Reply::Outstanding,
                    asked: None,
                };
            }
        }
    };
    let mut trail = Trail { warnings: consultation.warnings, take_overs: Vec::new() };
    let (reply, next) = match &consultation.answer {
        Answer::Decline(reason) => (Reply::Decline(reason.clone()), Ok(version)),
        Answer::Rewrite(same) if same == version.ir(db) => (Reply::Rewrite, Ok(version)),
        Answer::Rewrite(new) => (Reply::Rewrite, Ok(version.followed_by(db, new.clone()))),
        Answer::Fault(fault) => (Reply::Error, Err(Exit::Failed(fault.clone()))),
        Answer::TakeOver(taken, host) => {
            trail.take_overs.push(taken.clone());
            let as_version =
                |host: &_| Version::new(db, version.unit(db), Some(taken.culprit.plugin.clone()), Clone::clone(host));
            (Reply::TakeOver, host.as_ref().map(as_version).ok_or_else(|| Exit::TakenOver(taken.clone())))
        }
    };
    Invocation { next, trail, reply, asked: consultation.asked.clone().filter(|_| !plugin.is_wide(db)) }
}

/// What a plugin of wide scope last said of one unit.
#[salsa::input]
pub(crate) struct WideAnswer {
    pub value: Option<(Offer, Consultation)>,
}

pub(crate) fn wide_answer(db: &dyn Db, plugin: PluginSlot, unit: Unit) -> WideAnswer {
    *db.shared().wide_answers.entry((plugin, unit)).or_insert_with(|| WideAnswer::new(db, None))
}

/// The units of one call of a plugin of wide scope, sorted by symbol.
#[salsa::input]
pub(crate) struct Batch {
    #[returns(copy)]
    pub plugin: PluginSlot,
    pub offers: Vec<Offer>,
}

#[salsa::tracked(no_eq)]
pub(crate) fn wide_call(db: &dyn Db, batch: Batch) -> Vec<Consultation> {
    consult(db, batch.plugin(db), batch.offers(db))
}
