//! The hook engine: one query for each call of a plugin, folded in the manifest's order.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use chiba_plugin::{Context, Outcome};

use super::answer::{self, Answer};
use super::host::QueryHost;
use super::{Culprit, Exit, Fault, Ir, Version, report};
use crate::database::{Db, PluginSlot};
use crate::report::{OutcomeKind, StepKind};

/// How much of a chain to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Through {
    None,
    Before(PluginSlot),
    After(PluginSlot),
    All,
}

pub(crate) fn run_chain<'db>(
    db: &'db dyn Db,
    mut version: Version<'db>,
    through: Through,
) -> Result<Version<'db>, Exit> {
    let chain = db.shared().options.chain(db, version.ir(db).hook());
    for &plugin in chain.order(db) {
        if through == Through::None || through == Through::Before(plugin) {
            break;
        }
        let call = calls(db, version).iter().find(|call| call.plugin(db) == plugin);
        version = invoke(db, *call.expect("a chain's order and its sorted set hold the same plugins")).clone()?;
        if through == Through::After(plugin) {
            break;
        }
    }
    Ok(version)
}

/// The key of an invocation: a plugin, and a unit after the rewrites that came before it.
#[salsa::tracked]
struct Call<'db> {
    #[returns(copy)]
    plugin: PluginSlot,
    #[returns(copy)]
    version: Version<'db>,
}

#[salsa::tracked]
fn calls<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<Call<'db>> {
    let chain = db.shared().options.chain(db, version.ir(db).hook());
    chain.sorted(db).iter().map(|&plugin| Call::new(db, plugin, version)).collect()
}

/// Gives the version for the next plugin, or the reason why there is none.
#[salsa::tracked]
fn invoke<'db>(db: &'db dyn Db, call: Call<'db>) -> Result<Version<'db>, Exit> {
    let (slot, version) = (call.plugin(db), call.version(db));
    let (runner, ir, unit) = (slot.runner(db), version.ir(db), version.unit(db));
    let culprit = Culprit { plugin: runner.name.clone(), hook: ir.hook(), scc: ir.scc() };
    let crashes = &db.shared().crashes;
    crashes.follow(db, slot, unit);
    let crash = |message| {
        let fault = Arc::new(Fault::Crash(culprit.clone(), message));
        crashes.record(db, slot, unit, fault.clone());
        Exit::Failed(fault)
    };
    if runner.has_timed_out.load(Ordering::Relaxed) {
        return Err(crash(None));
    }

    let host = QueryHost::new(db, unit, slot, culprit.hook);
    let context = Context::new(db.shared().options.build(db), slot.args(db), &host);
    let started = Instant::now();
    let outcome = host.guard(|| match ir {
        Ir::Cir(unit) => widen(runner.plugin.before_bir(unit, &context), Ir::Cir),
        Ir::Bir(unit) => widen(runner.plugin.before_lir(unit, &context), Ir::Bir),
    });
    let timeout = Duration::from_millis(runner.timeout_ms.load(Ordering::Relaxed));
    let (kind, result) = match outcome {
        Err(panic) => (OutcomeKind::Error, Err(crash(Some(format!("it panicked: {panic}"))))),
        Ok(_) if started.elapsed().saturating_sub(host.time_spent()) > timeout => {
            runner.has_timed_out.store(true, Ordering::Relaxed);
            (
                OutcomeKind::Error,
                Err(crash(Some(format!("it took longer than its limit of {} ms", timeout.as_millis())))),
            )
        }
        Ok(outcome) => match answer::judge(outcome, ir, &culprit, host.declarations()) {
            Answer::Decline => (OutcomeKind::Decline, Ok(version)),
            Answer::Rewrite(same) if same == *ir => (OutcomeKind::Rewrite, Ok(version)),
            Answer::Rewrite(new) => (OutcomeKind::Rewrite, Ok(Version::new(db, unit, new))),
            Answer::TakeOver(taken) => (OutcomeKind::TakeOver, Err(Exit::TakenOver(Arc::new(taken)))),
            Answer::Fault(fault) => (OutcomeKind::Error, Err(fault.into())),
        },
    };
    report(db, culprit.scc, StepKind::Plugin { hook: culprit.hook, plugin: culprit.plugin, outcome: kind });
    result
}

fn widen<U>(outcome: Outcome<U>, layer: fn(Arc<U>) -> Ir) -> Outcome<Ir> {
    match outcome {
        Outcome::Decline => Outcome::Decline,
        Outcome::Rewrite(unit) => Outcome::Rewrite(layer(Arc::new(unit))),
        Outcome::TakeOver(result) => Outcome::TakeOver(result),
        Outcome::Error(error) => Outcome::Error(error),
    }
}
