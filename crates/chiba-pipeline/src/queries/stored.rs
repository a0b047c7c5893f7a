//! Plugins' answers as the cache holds them. Errors are left out: showing one needs the whole call.

use std::sync::Arc;

use chiba_digest::Digest;
use chiba_ir::Symbol;
use chiba_ir::cir::Origin;
use chiba_plugin::{Args, Artifact, Build, LinkUnit, Warning};
use chiba_sema::Answers;
use serde::{Deserialize, Serialize};
use serde_bytes::{ByteBuf, Bytes};

use super::consult::{Answer, Consultation, Offer};
use super::disk::{Key, Kind};
use super::host::{QueryHost, Requests};
use super::{Culprit, Packed, TakenOver, Trail};
use crate::config::digest_of_args;
use crate::database::{Db, Runner};

pub(super) fn call_key(db: &dyn Db, runner: &Runner, args: &Args, offers: &[Offer]) -> Option<Key> {
    let describe = |offer: &Offer| {
        let Build { package, target, profile, features, .. } = &*offer.build;
        Digest::of(&(offer.ir.digest(), &offer.host, package, target, profile, features))
    };
    Key::of(db, Kind::Call, || (runner.identity, digest_of_args(args), offers.iter().map(describe).collect::<Vec<_>>()))
}

#[derive(Serialize, Deserialize)]
struct StoredCall {
    answers: Answers,
    requests: Requests,
    replies: Vec<(StoredAnswer, Vec<StoredWarning>)>,
}

#[derive(Serialize, Deserialize)]
enum StoredAnswer {
    Decline(Option<Arc<str>>),
    Rewrite(Packed),
    TakeOver(Key, Option<Packed>),
}

pub(super) fn remember_call(db: &dyn Db, key: Key, host: &QueryHost<'_>, consultations: &[Consultation]) {
    let store = |consultation: &Consultation| {
        let answer = match &consultation.answer {
            Answer::Decline(reason) => StoredAnswer::Decline(reason.clone()),
            Answer::Rewrite(ir) => StoredAnswer::Rewrite(ir.clone()),
            Answer::TakeOver(taken, host) => StoredAnswer::TakeOver(taken.key?, host.clone()),
            Answer::Fault(_) => return None,
        };
        Some((answer, consultation.warnings.iter().map(StoredWarning::of).collect()))
    };
    if let Some(replies) = consultations.iter().map(store).collect() {
        key.remember(db, &StoredCall { answers: host.declarations().answers(), requests: host.requests(), replies });
    }
}

/// The call's consultations, if `host` answers as the compiler did then.
pub(super) fn recall_call(db: &dyn Db, key: Key, host: &QueryHost<'_>) -> Option<Vec<Consultation>> {
    let StoredCall { answers, requests, replies } = key.recall(db)?;
    if !host.declarations().agrees_with(answers) || !host.agrees_with(requests) {
        return None;
    }
    let asked = host.asked_callees();
    let restore = |(answer, warnings): (StoredAnswer, Vec<StoredWarning>)| {
        let answer = match answer {
            StoredAnswer::Decline(reason) => Answer::Decline(reason),
            StoredAnswer::Rewrite(ir) => Answer::Rewrite(ir),
            StoredAnswer::TakeOver(key, host) => Answer::TakeOver(recall_take_over(db, key)?, host),
        };
        let warnings = warnings.iter().map(StoredWarning::restore).collect();
        Some(Consultation { answer, warnings, asked: asked.clone() })
    };
    replies.into_iter().map(restore).collect()
}

/// A take-over is an entry of its own, since both its call and each checkpoint refer to it.
pub(super) fn remember_take_over(db: &dyn Db, taken: TakenOver) -> TakenOver {
    let TakenOver { culprit, result, calls, object, key: _ } = &taken;
    let artifacts: Vec<(&str, &Bytes)> = result.artifacts.iter().map(|it| (&*it.name, Bytes::new(&it.bytes))).collect();
    let parts = (culprit, artifacts, calls, object);
    let key = Key::of(db, Kind::TakeOver, || &parts);
    key.into_iter().for_each(|key| key.remember(db, &parts));
    TakenOver { key, ..taken }
}

fn recall_take_over(db: &dyn Db, key: Key) -> Option<Arc<TakenOver>> {
    let (culprit, artifacts, calls, object): (Culprit, Vec<(String, ByteBuf)>, _, _) = key.recall(db)?;
    let artifacts = artifacts.into_iter().map(|(name, bytes)| Artifact::new(name, bytes.into_vec())).collect();
    let result = Arc::new(LinkUnit::new(culprit.members.to_vec(), artifacts));
    Some(Arc::new(TakenOver { culprit, result, calls, object, key: Some(key) }))
}

#[derive(Serialize, Deserialize)]
struct StoredWarning {
    culprit: Culprit,
    message: String,
    notes: Vec<String>,
    function: Option<Symbol>,
    origin: Option<Origin>,
}

impl StoredWarning {
    fn of(warning: &Arc<(Culprit, Warning)>) -> Self {
        let (culprit, Warning { message, notes, function, origin, .. }) = Clone::clone(&**warning);
        Self { culprit, message, notes, function, origin }
    }

    fn restore(&self) -> Arc<(Culprit, Warning)> {
        let mut warning = Warning::new(&self.message);
        (warning.notes, warning.function, warning.origin) = (self.notes.clone(), self.function.clone(), self.origin);
        Arc::new((self.culprit.clone(), warning))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredTrail {
    warnings: Vec<StoredWarning>,
    take_overs: Vec<Key>,
}

impl StoredTrail {
    pub fn of(trail: &Trail) -> Option<Self> {
        let take_overs = trail.take_overs.iter().map(|taken| taken.key).collect::<Option<_>>()?;
        Some(Self { warnings: trail.warnings.iter().map(StoredWarning::of).collect(), take_overs })
    }

    pub fn restore(&self, db: &dyn Db) -> Option<Trail> {
        let take_overs = self.take_overs.iter().map(|&key| recall_take_over(db, key)).collect::<Option<_>>()?;
        Some(Trail { warnings: self.warnings.iter().map(StoredWarning::restore).collect(), take_overs })
    }
}
