//! Hands the inputs of steps to the history, if the session keeps one.
//!
//! Besides what its step has read, this reads only the symbol of the unit, with which all of its steps come and go.

use std::sync::Arc;

use chiba_digest::Digest;
use chiba_plugin::ErrorKind;
use chiba_sema::{Member, UnitDeclarations};

use super::consult::{Answer, Consultation, Offer};
use super::host::QueryHost;
use super::machine::final_bir;
use super::{Fault, Packed, Version, entry_symbol};
use crate::config::digest_of_args;
use crate::database::{Db, PluginSlot, Start};
use crate::why::{CallFacts, Ending, Form, Obtained, Slot, Why};

fn form(ir: &Packed, host: &Option<Arc<str>>) -> Form {
    Form { hook: ir.hook(), host: host.clone(), digest: ir.digest() }
}

pub(super) fn of_cir<'db>(
    db: &'db dyn Db,
    members: &[Member<'db>],
    declarations: &UnitDeclarations<'db>,
    made: &Packed,
    obtained: Obtained,
) -> Option<Why> {
    let history = db.shared().history.as_ref()?;
    let describe = |member: &Member<'db>| (member.symbol.clone(), chiba_sema::recipe(db, std::slice::from_ref(member)));
    let members = members.iter().map(describe).collect();
    Some(history.lock().cir(members, declarations.answers(), form(made, &None), obtained))
}

pub(super) fn of_bir<'db>(
    db: &'db dyn Db,
    given: Version<'db>,
    declarations: &UnitDeclarations<'db>,
    made: Option<&Packed>,
    obtained: Obtained,
) -> Option<Why> {
    let history = db.shared().history.as_ref()?;
    let (source, host) = (given.ir(db), given.host(db));
    let (input, output) = (form(source, host), made.map(|ir| form(ir, host)));
    let unit = given.unit(db).symbol(db);
    Some(history.lock().bir(unit, input, declarations.answers(), output, obtained))
}

pub(super) fn of_entry(db: &dyn Db, start: &Start, made: &Packed, obtained: Obtained) -> Option<Why> {
    Some(db.shared().history.as_ref()?.lock().entry(&entry_symbol(), start, form(made, &None), obtained))
}

pub(super) fn of_lir<'db>(db: &'db dyn Db, given: Version<'db>, obtained: Obtained) -> Option<Why> {
    let (history, options) = (db.shared().history.as_ref()?, db.shared().options);
    let (settings, inlined) = (Digest::of(&(options.opt_level(db), options.heap(db))), final_bir(db, given).digest());
    let (unit, input) = (given.unit(db).symbol(db), form(given.ir(db), given.host(db)));
    Some(history.lock().lir(unit, input, settings, inlined, obtained))
}

pub(super) fn of_code<'db>(db: &'db dyn Db, given: Version<'db>) -> Option<Why> {
    let history = db.shared().history.as_ref()?;
    let unit = given.unit(db).symbol(db);
    Some(history.lock().code(unit))
}

/// Call it with the result of a step, whether or not that has just run. `slot` is asked only if there is a history.
pub(super) fn note_use<'db>(
    db: &'db dyn Db,
    given: Version<'db>,
    made: Option<Version<'db>>,
    slot: impl FnOnce(&Form) -> Slot,
) {
    let Some(history) = &db.shared().history else { return };
    let form_of = |version: Version<'db>| form(version.ir(db), version.host(db));
    let (input, output) = (form_of(given), made.filter(|made| *made != given).map(form_of));
    let (unit, slot) = (given.unit(db).symbol(db), slot(&input));
    history.lock().note_use(unit, &slot, input, output);
}

/// One for each offer, or none at all.
pub(super) fn of_call(
    db: &dyn Db,
    plugin: PluginSlot,
    offers: &[Offer],
    host: &QueryHost<'_>,
    consultations: &[Consultation],
    obtained: Obtained,
) -> Vec<Why> {
    let Some(history) = &db.shared().history else { return Vec::new() };
    let (runner, args, requests) = (plugin.runner(db), digest_of_args(plugin.args(db)), Arc::new(host.requests()));
    let units: Arc<[_]> = offers.iter().map(|offer| offer.ir.members().clone()).collect();
    let has_crashed = consultations.iter().any(|it| match &it.answer {
        Answer::Fault(fault) => matches!(&**fault, Fault::Plugin(_, error, _) if error.kind != ErrorKind::Answer),
        _ => false,
    });
    let describe = |(offer, consultation): (&Offer, &Consultation)| {
        let ending = match &consultation.answer {
            _ if has_crashed => Ending::Crashed,
            Answer::Rewrite(ir) if *ir != offer.ir => Ending::Passed(Some(form(ir, &offer.host))),
            Answer::Rewrite(_) | Answer::Decline(_) => Ending::Passed(None),
            Answer::TakeOver(_, code) => Ending::Stopped(code.as_ref().map(|ir| form(ir, &Some(runner.name.clone())))),
            Answer::Fault(_) => Ending::Stopped(None),
        };
        let (build, requests, units) = (offer.build.clone(), requests.clone(), units.clone());
        let facts = CallFacts { identity: runner.identity, args, build, requests, units, ending };
        (offer.unit.symbol(db).clone(), form(&offer.ir, &offer.host), facts)
    };
    let units = offers.iter().zip(consultations).map(describe).collect();
    history.lock().call(&runner.name, units, host.declarations().answers(), obtained)
}
