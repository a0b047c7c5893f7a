//! Hands the live units' code to the linker, and words its errors.

use std::path::Path;

use chiba_ir::bir;
use chiba_native::{Code, LinkError};
use chiba_plugin::Error;
use chiba_sema::Unit;

use super::diagnostics::{blame, error, label_in};
use super::units::{State, Units};
use crate::database::Database;
use crate::queries::{Exit, TakenOver};
use crate::report::Diagnostic;

const LINK: &str = "link";

pub(crate) fn link(db: &Database, units: &Units, out: &Path) -> Result<(), Box<Diagnostic>> {
    let compiled =
        |unit| if let State::Compiled(code) = &units.node(unit).state { Some((unit, &**code)) } else { None };
    let (owners, code): (Vec<Unit>, Vec<&Code>) = units.live(db).into_iter().filter_map(compiled).unzip();
    if !units.exits(db).is_empty() {
        owners.iter().try_for_each(|&caller| check_callees(db, units, caller))?;
    }
    chiba_native::link(&code, bir::Function::ENTRY, out).map_err(|fault| {
        let mut diagnostic = error(LINK, fault.to_string());
        if let LinkError::UndefinedForeign { unit, .. } = fault {
            diagnostic.labels.extend(label_in(
                db,
                owners[unit].symbol(db),
                None,
                "it is called from this definition's SCC",
            ));
        }
        Box::new(diagnostic)
    })
}

fn take_over_of(units: &Units, unit: Unit) -> Option<&TakenOver> {
    let node = units.node(unit);
    match &node.state {
        State::Left(Exit::TakenOver(taken)) => Some(taken),
        State::Left(Exit::MemberOf(_)) => take_over_of(units, *node.demands.first()?),
        _ => None,
    }
}

fn check_callees(db: &Database, units: &Units, caller: Unit) -> Result<(), Box<Diagnostic>> {
    let mut callees = units.node(caller).demands.iter();
    let Some((callee, taken)) = callees.find_map(|&callee| Some((callee.symbol(db), take_over_of(units, callee)?)))
    else {
        return Ok(());
    };
    let (plugin, caller) = (&taken.culprit.plugin, caller.symbol(db));
    let mut diagnostic = blame(db, &taken.culprit, &Error::new("").in_function(callee.clone()));
    diagnostic.code = LINK;
    diagnostic.message =
        format!("`{caller}` calls `{callee}`, but the plugin `{plugin}` took that over and left no way to call it");
    diagnostic.labels.extend(label_in(db, caller, None, "the caller"));
    Err(Box::new(diagnostic))
}
