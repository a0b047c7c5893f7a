//! Holds a plugin's outcome to the contract. One that breaks it is that plugin's error.

use chiba_ir::bir::Linkage;
use chiba_ir::{Declarations, Place, Symbol, VerifyError};
use chiba_plugin::{Error, Outcome, TakeOver};

use super::{Culprit, Fault, Ir, TakenOver};
use crate::report::PluginArtifact;

pub(super) enum Answer {
    Decline,
    Rewrite(Ir),
    TakeOver(TakenOver),
    Fault(Fault),
}

pub(super) fn judge(outcome: Outcome<Ir>, given: &Ir, culprit: &Culprit, declarations: &dyn Declarations) -> Answer {
    let blame = |error| Answer::Fault(Fault::Plugin(culprit.clone(), error));
    match outcome {
        Outcome::Decline => Answer::Decline,
        Outcome::Error(error) => blame(error),
        Outcome::TakeOver(result) => {
            accept_take_over(result, culprit, declarations).map_or_else(blame, Answer::TakeOver)
        }
        Outcome::Rewrite(new) => match (verify(&new, declarations), keeps_interface(given, &new)) {
            (Ok(()), Ok(())) => Answer::Rewrite(new),
            (_, Err(error)) => blame(error),
            // It was given IR that names a type with an error.
            (Err(_), _) if verify(given, declarations).is_err() => Answer::Fault(Fault::Broken),
            (Err(fault), _) => {
                let error = Error::new(format!("its rewrite is not valid IR: {fault}"));
                blame(match fault.place {
                    Place::Expr(origin) => error.at(fault.function, origin),
                    _ => error.in_function(fault.function),
                })
            }
        },
    }
}

pub(super) fn verify(ir: &Ir, declarations: &dyn Declarations) -> Result<(), VerifyError> {
    match ir {
        Ir::Cir(unit) => unit.verify(declarations),
        Ir::Bir(unit) => unit.verify(declarations),
    }
}

/// Other units were checked against the old functions, and are not looked at again.
fn keeps_interface(old: &Ir, new: &Ir) -> Result<(), Error> {
    match (old, new) {
        (Ir::Cir(old), Ir::Cir(new)) => {
            let [old, new] = [old, new]
                .map(|unit| unit.functions.iter().map(|it| (&it.symbol, (it.kind, it.signature()))).collect());
            same_functions(old, new)
        }
        (Ir::Bir(old), Ir::Bir(new)) => {
            let [old, new] = [old, new].map(|unit| {
                let public = unit.functions.iter().filter(|function| function.linkage == Linkage::Public);
                public.map(|function| (&function.symbol, &function.signature)).collect()
            });
            same_functions(old, new)
        }
        _ => Err(Error::new("its rewrite is IR of another layer")),
    }
}

fn same_functions<S: PartialEq>(mut old: Vec<(&Symbol, S)>, mut new: Vec<(&Symbol, S)>) -> Result<(), Error> {
    old.sort_by_key(|(symbol, _)| *symbol);
    new.sort_by_key(|(symbol, _)| *symbol);
    for (symbol, signature) in &old {
        let fault = match new.binary_search_by_key(symbol, |(symbol, _)| *symbol) {
            Err(_) => "removes",
            Ok(index) if new[index].1 != *signature => "changes the signature of",
            Ok(_) => continue,
        };
        return Err(Error::new(format!("its rewrite {fault} `{symbol}`, which other units may use"))
            .in_function((*symbol).clone()));
    }
    match new.iter().find(|(symbol, _)| old.binary_search_by_key(symbol, |(symbol, _)| *symbol).is_err()) {
        Some((added, _)) => Err(Error::new(format!("its rewrite adds `{added}`, which is no member of the unit"))),
        None => Ok(()),
    }
}

fn accept_take_over(result: TakeOver, culprit: &Culprit, declarations: &dyn Declarations) -> Result<TakenOver, Error> {
    if let Some(artifact) = result.artifacts.iter().find(|artifact| !stays_in_folder(&artifact.name)) {
        return Err(Error::new(format!(
            "the artifact name {:?} is not a relative path inside its folder",
            artifact.name
        )));
    }
    // The entry stub calls the initialisers of statics.
    let is_static = |callee: &Symbol| callee.type_args.is_empty() && declarations.static_type(&callee.path).is_some();
    let exists = |callee: &Symbol| declarations.signature(callee).is_some() || is_static(callee);
    if let Some(unknown) = result.calls.iter().find(|callee| !exists(callee)) {
        return Err(Error::new(format!("its artifacts call `{unknown}`, which is no function of this program")));
    }
    let artifacts = result.artifacts.into_iter().map(|artifact| PluginArtifact {
        plugin: culprit.plugin.clone(),
        name: artifact.name,
        bytes: artifact.bytes.into(),
    });
    Ok(TakenOver { culprit: culprit.clone(), artifacts: artifacts.collect(), calls: result.calls })
}

fn stays_in_folder(name: &str) -> bool {
    !name.contains(['\\', '\0']) && name.split('/').all(|step| !matches!(step, "" | "." | ".."))
}
