//! Holds a plugin's outcome to the contract. One that breaks it is that plugin's error.

use std::sync::Arc;

use chiba_ir::{Declarations, Place, Symbol, VerifyError};
use chiba_plugin::recording::Ir;
use chiba_plugin::{Access, Build, Error, LinkUnit, Outcome, TakeOver};

use super::{Culprit, TakenOver, object};
use crate::config::is_for_wasm;

pub(super) enum Verdict {
    Decline,
    Rewrite(Ir),
    /// With its host code, if it has any.
    TakeOver(TakenOver, Option<Ir>),
    Error(Error),
    /// Its IR is not valid, but neither was what it got, which names a type with an error.
    GivenBrokenIr,
}

pub(super) fn judge(
    outcome: Outcome<Ir>,
    given: &Ir,
    build: &Build,
    culprit: &Culprit,
    declarations: &dyn Declarations,
) -> Verdict {
    let accepted = match outcome {
        Outcome::Decline => return Verdict::Decline,
        Outcome::Error(error) => return Verdict::Error(error),
        Outcome::Rewrite(new) => {
            check_replacement("its rewrite", &new, given, declarations).map(|()| Verdict::Rewrite(new))
        }
        Outcome::TakeOver(TakeOver { access: Access::Object(name), .. }) if is_for_wasm(build) => {
            Err(Error::new(format!("its native object {name:?} cannot join a WebAssembly module"))
                .with_note("it should decline on this target, or get `when = { target = \"native\" }` in the manifest"))
        }
        Outcome::TakeOver(result) => accept_take_over(result, given, culprit, declarations),
    };
    accepted.unwrap_or_else(|error| {
        if verify(given, declarations).is_ok() { Verdict::Error(error) } else { Verdict::GivenBrokenIr }
    })
}

/// `what` names the new IR in a message.
fn check_replacement(what: &str, new: &Ir, given: &Ir, declarations: &dyn Declarations) -> Result<(), Error> {
    given.check_interface_of(new).map_err(|mut error| {
        error.message = format!("{what} {}", error.message);
        error
    })?;
    verify(new, declarations).map_err(|fault| {
        let error = Error::new(format!("{what} is not valid IR: {fault}"));
        match fault.place {
            Place::Expr(origin) => error.at(fault.function, origin),
            _ => error.in_function(fault.function),
        }
    })
}

pub(super) fn verify(ir: &Ir, declarations: &dyn Declarations) -> Result<(), VerifyError> {
    match ir {
        Ir::Cir(unit) => unit.verify(declarations),
        Ir::Bir(unit) => unit.verify(declarations),
    }
}

fn accept_take_over(
    result: TakeOver<Ir>,
    given: &Ir,
    culprit: &Culprit,
    declarations: &dyn Declarations,
) -> Result<Verdict, Error> {
    let TakeOver { artifacts, calls, access, .. } = result;
    artifacts.iter().try_for_each(|artifact| stays_in_folder(&artifact.name))?;
    // The entry stub calls the initialisers of statics.
    let is_static = |callee: &Symbol| callee.type_args.is_empty() && declarations.static_type(&callee.path).is_some();
    if let Some(unknown) = calls.iter().find(|callee| declarations.signature(callee).is_none() && !is_static(callee)) {
        return Err(Error::new(format!("its artifacts call `{unknown}`, which is no function of this program")));
    }
    let (host, object) = match access {
        Access::Host(host) => {
            check_replacement("its host code", &host, given, declarations).map(|()| (Some(host), None))?
        }
        Access::Object(name) => {
            let index = artifacts.iter().position(|artifact| artifact.name == name);
            let index = index.ok_or_else(|| Error::new(format!("its object {name:?} is none of its artifacts")))?;
            chiba_native::check_object(&artifacts[index].bytes)
                .map_err(|fault| Error::new(format!("its object {name:?} {fault}")))?;
            (Some(object::stubs(given, &calls, declarations)?), Some(index))
        }
        _ => (None, None),
    };
    let result = Arc::new(LinkUnit::new(culprit.members.to_vec(), artifacts));
    Ok(Verdict::TakeOver(TakenOver { culprit: culprit.clone(), result, calls, object, key: None }, host))
}

pub(crate) fn stays_in_folder(name: &str) -> Result<(), Error> {
    if name.contains(['\\', '\0']) || name.split('/').any(|step| matches!(step, "" | "." | "..")) {
        return Err(Error::new(format!("the artifact name {name:?} is not a relative path inside its folder")));
    }
    Ok(())
}
