//! Makes one call of a plugin, with one unit or many, and reports its steps.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use chiba_ir::Symbol;
use chiba_plugin::recording::{Call, Ir, Recording, Reply, make_call};
use chiba_plugin::{Args, Build, Error, ErrorKind, Outcome, Remarks, Warning};
use chiba_sema::Unit;

use super::host::{QueryHost, guard_plugin};
use super::judge::{Verdict, judge};
use super::{Culprit, Fault, Packed, TakenOver, causes, stored};
use crate::bug::{self, Site, UnitStep};
use crate::database::{Db, PluginSlot, Runner};
use crate::report::{FailedCall, OutcomeKind, Step, StepKind};
use crate::timing::{Span, Work};
use crate::why::Obtained;

/// A unit as a plugin gets it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Offer {
    pub unit: Unit,
    pub ir: Packed,
    /// The plugin whose host code it is.
    pub host: Option<Arc<str>>,
    pub build: Arc<Build>,
}

impl Offer {
    pub(super) fn culprit(&self, runner: &Runner) -> Culprit {
        Culprit {
            plugin: runner.name.clone(),
            hook: self.ir.hook(),
            members: self.ir.members().clone(),
            host: self.host.clone(),
        }
    }
}

/// A plugin's answer for one unit, once it has been held to the contract.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Consultation {
    pub(super) answer: Answer,
    pub(super) warnings: Vec<Arc<(Culprit, Warning)>>,
    /// The callees that the whole call asked for.
    pub asked: Option<Arc<[Symbol]>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Answer {
    /// With the reason, if it gave one.
    Decline(Option<Arc<str>>),
    Rewrite(Packed),
    /// With its host code, if it has any.
    TakeOver(Arc<TakenOver>, Option<Packed>),
    Fault(Arc<Fault>),
}

/// Call it from a query. `offers` is not empty, and its first unit stands for the call in what the call reads.
pub(super) fn consult(db: &dyn Db, plugin: PluginSlot, offers: &[Offer]) -> Vec<Consultation> {
    let site = || match offers {
        [only] => Site::Unit(only.culprit(plugin.runner(db)).scc(), Some(UnitStep::Plugin)),
        _ => Site::Work(as_work(plugin.runner(db), offers)),
    };
    bug::during(site, || recall_or_call(db, plugin, offers))
}

fn as_work(runner: &Runner, offers: &[Offer]) -> Work {
    let sccs = offers.iter().map(|offer| offer.culprit(runner).scc()).collect();
    Work::Call { plugin: runner.name.clone(), hook: offers[0].ir.hook(), sccs }
}

fn recall_or_call(db: &dyn Db, plugin: PluginSlot, offers: &[Offer]) -> Vec<Consultation> {
    let (runner, crashes, asker) = (plugin.runner(db), &db.shared().crashes, offers[0].unit);
    crashes.follow(db, plugin, asker);
    let unanswered = || {
        let fault = Arc::new(Fault::Broken);
        crashes.record(db, plugin, asker, fault.clone());
        offers
            .iter()
            .map(|_| Consultation { answer: Answer::Fault(fault.clone()), warnings: Vec::new(), asked: None })
            .collect()
    };
    let (hook, args) = (offers[0].ir.hook(), plugin.args(db));
    let key = stored::call_key(db, runner, args, offers);
    if let Some(key) = key
        && let host = QueryHost::new(db, asker, runner, hook)
        && let Some(recalled) = stored::recall_call(db, key, &host)
    {
        causes::of_call(db, plugin, offers, &host, &recalled, Obtained::Recalled);
        return recalled;
    }
    if runner.has_timed_out.load(Ordering::Relaxed) {
        return unanswered();
    }

    let given: Vec<(&Offer, Ir)> = offers.iter().map(|offer| (offer, offer.ir.unpack())).collect();
    let host = QueryHost::new(db, asker, runner, hook);
    let span = Span::begin(&*db.shared().observer, || as_work(runner, offers));
    let replies = replies_to(&given, args, runner, &host);
    drop(span);
    if host.has_told_of_cancellation() {
        return unanswered();
    }

    let asked = host.asked_callees();
    let mut recording = None;
    let (mut has_crashed, mut steps) = (false, Vec::with_capacity(offers.len()));
    let mut conclude = |((offer, ir), Reply { outcome, remarks }): (&(&Offer, Ir), Reply)| {
        let culprit = offer.culprit(runner);
        let (kind, answer) = match judge(outcome, ir, &offer.build, &culprit, host.declarations()) {
            Verdict::Decline => (OutcomeKind::Decline, Answer::Decline(remarks.reason.as_deref().map(Arc::from))),
            Verdict::Rewrite(ir) => (OutcomeKind::Rewrite, Answer::Rewrite(Packed::new(ir))),
            Verdict::TakeOver(taken, host) => {
                let taken = Arc::new(stored::remember_take_over(db, taken));
                (OutcomeKind::TakeOver, Answer::TakeOver(taken, host.map(Packed::new)))
            }
            Verdict::GivenBrokenIr => (OutcomeKind::Error, Answer::Fault(Arc::new(Fault::Broken))),
            // One call breaks down once, however many units it had.
            Verdict::Error(error) if error.kind != ErrorKind::Answer && has_crashed => {
                (OutcomeKind::Error, Answer::Fault(Arc::new(Fault::Broken)))
            }
            Verdict::Error(mut error) => {
                if error.kind == ErrorKind::Timeout {
                    let limit = runner.timeout().as_millis();
                    error.notes.push(format!("a call may take {limit} ms; `timeout-ms` in the manifest sets that"));
                }
                let recording = recording.get_or_insert_with(|| {
                    let units = given.iter().map(|(offer, ir)| (ir.clone(), Build::clone(&offer.build))).collect();
                    Arc::new(Recording {
                        call: Call { scope: runner.scope, args: args.clone(), units },
                        exchanges: host.exchanges(),
                    })
                });
                let (kind, request) =
                    (error.kind, FailedCall { chain: runner.owner.clone(), recording: recording.clone() });
                let fault = Arc::new(Fault::Plugin(culprit.clone(), error, Some(request)));
                if kind != ErrorKind::Answer {
                    has_crashed = true;
                    runner.has_timed_out.fetch_or(kind == ErrorKind::Timeout, Ordering::Relaxed);
                    crashes.record(db, plugin, asker, fault.clone());
                }
                (OutcomeKind::Error, Answer::Fault(fault))
            }
        };
        let step = StepKind::Plugin { hook, plugin: runner.name.clone(), outcome: kind };
        let reason = remarks.reason.filter(|_| kind == OutcomeKind::Decline);
        steps.push(Step { scc: culprit.scc(), kind: step, reason, why: None });
        let warnings = remarks.warnings.into_iter().map(|warning| Arc::new((culprit.clone(), warning))).collect();
        Consultation { answer, warnings, asked: asked.clone() }
    };
    let consultations: Vec<Consultation> = given.iter().zip(replies).map(&mut conclude).collect();
    let mut whys = causes::of_call(db, plugin, offers, &host, &consultations, Obtained::Ran).into_iter();
    steps.into_iter().for_each(|step| db.shared().observer.step(Step { why: whys.next(), ..step }));
    key.into_iter().for_each(|key| stored::remember_call(db, key, &host, &consultations));
    consultations
}

/// A plugin in this process cannot be stopped, so its time-out shows only when it returns.
fn replies_to(offers: &[(&Offer, Ir)], args: &Args, runner: &Runner, host: &QueryHost<'_>) -> Vec<Reply> {
    let has_broken_down =
        |reply: &Reply| matches!(&reply.outcome, Outcome::Error(error) if error.kind != ErrorKind::Answer);
    let units = offers.iter().map(|(offer, ir)| (ir, &*offer.build));
    let error = match guard_plugin(|| make_call(&*runner.plugin, runner.scope, args, units, host)) {
        Ok(replies) if !host.is_overdue() || replies.iter().any(has_broken_down) => return replies,
        Ok(_) => Error::new(format!("it took longer than its limit of {} ms", runner.timeout().as_millis()))
            .with_kind(ErrorKind::Timeout),
        Err(error) => error,
    };
    vec![Reply { outcome: Outcome::Error(error), remarks: Remarks::default() }; offers.len()]
}
