//! Gives diagnostics their positions, which is done anew for each build so that they move with their lines.

use std::collections::BTreeMap;

use chiba_ir::Symbol;
use chiba_ir::cir::Origin;
use chiba_plugin::recording::Exchange;
use chiba_plugin::{Callee, Error, ErrorKind, Warning};
use chiba_sema::{Code, Place, Plan};

use super::take_overs::{Slot, clash_in, slot};
use crate::database::{Database, unit_of};
use crate::queries::{Culprit, Fault, TakenOver};
use crate::report::{Diagnostic, FailedCall, Label, PluginBlame, Severity};

pub(crate) const PLUGIN_ERROR: &str = "plugin-error";

pub(crate) fn error(code: &'static str, message: String) -> Diagnostic {
    Diagnostic {
        severity: Severity::Error,
        code,
        message,
        labels: Vec::new(),
        notes: Vec::new(),
        help: None,
        plugin: None,
    }
}

fn label(db: &Database, place: &Place, text: &str) -> Option<Label> {
    let (file, span) = chiba_sema::locate(db, place)?;
    Some(Label { file: file.path(db).clone(), source: file.text(db).clone(), range: span.range(), text: text.into() })
}

pub(crate) fn from_checker(db: &Database, diagnostic: &chiba_sema::Diagnostic) -> Diagnostic {
    Diagnostic {
        severity: match diagnostic.code.severity() {
            chiba_sema::Severity::Error => Severity::Error,
            chiba_sema::Severity::Warning => Severity::Warning,
        },
        labels: diagnostic.labels.iter().filter_map(|(place, text)| label(db, place, text)).collect(),
        notes: diagnostic.notes.clone(),
        help: diagnostic.help.clone(),
        ..error(diagnostic.code.name(), diagnostic.message.clone())
    }
}

/// A label on an expression of a function, or else on its name.
pub(crate) fn label_in(db: &Database, function: &Symbol, origin: Option<Origin>, text: &str) -> Option<Label> {
    let site = origin.and_then(|origin| {
        let mut unit = unit_of(db, function);
        if let Plan::MemberOf(leader) = chiba_sema::plan(db, unit) {
            unit = unit_of(db, leader);
        }
        chiba_sema::origins(db, unit).as_ref()?.site(function, origin)
    });
    label(db, &chiba_sema::place_of(db, &function.path, site)?, text)
}

/// A diagnostic of a plugin's, at the function that it names or else at the unit's first.
pub(crate) fn of_plugin(
    db: &Database,
    culprit: &Culprit,
    at: (Option<&Symbol>, Option<Origin>),
    base: Diagnostic,
) -> Diagnostic {
    let named = at.0.and_then(|function| label_in(db, function, at.1, ""));
    let blame =
        PluginBlame { plugin: culprit.plugin.to_string(), hook: culprit.hook, scc: culprit.scc(), request: None };
    Diagnostic {
        labels: Vec::from_iter(named.or_else(|| label_in(db, &culprit.members[0], None, ""))),
        plugin: Some(blame),
        ..base
    }
}

pub(crate) fn blame(db: &Database, culprit: &Culprit, fault: &Error, request: Option<&FailedCall>) -> Diagnostic {
    // IR text quotes an unusual path, and the message has quotes of its own.
    let unit = culprit.scc()[0].to_string().replace('`', "");
    let message = format!("the plugin `{}` failed on `{unit}`: {}", culprit.plugin, fault.message);
    let base = Diagnostic { notes: fault.notes.clone(), ..error(PLUGIN_ERROR, message) };
    let mut diagnostic = of_plugin(db, culprit, (fault.function.as_ref(), fault.origin), base);
    diagnostic.plugin.iter_mut().for_each(|blame| blame.request = request.cloned());
    diagnostic
}

pub(crate) fn from_warning(db: &Database, culprit: &Culprit, warning: &Warning) -> Diagnostic {
    let base = Diagnostic {
        severity: Severity::Warning,
        notes: warning.notes.clone(),
        ..error("plugin-warning", warning.message.clone())
    };
    of_plugin(db, culprit, (warning.function.as_ref(), warning.origin), base)
}

/// `has_errors` says whether checking found any. A type with an error can pass for a limit, so those then wait.
pub(crate) fn from_fault(db: &Database, fault: &Fault, has_errors: bool) -> Option<Diagnostic> {
    match fault {
        Fault::Broken => None,
        Fault::TooLarge { .. } if has_errors => None,
        Fault::TooLarge { function, message } => Some(Diagnostic {
            labels: Vec::from_iter(label_in(db, function, None, "")),
            ..error(Code::Limit.name(), format!("cannot compile `{function}`: {message}"))
        }),
        Fault::Refused(diagnostic) => Some(from_checker(db, diagnostic)),
        Fault::Plugin(_, fault, Some(request)) if has_errors && follows_from_callee(fault, request) => None,
        Fault::Plugin(culprit, fault, request) => Some(blame(db, culprit, fault, request.as_ref())),
    }
}

/// Whether a plugin gave up on its one unit as soon as it heard that a callee has an error.
fn follows_from_callee(fault: &Error, request: &FailedCall) -> bool {
    fault.kind == ErrorKind::Answer
        && request.recording.call.units.len() == 1
        && matches!(request.recording.exchanges.last(), Some(Exchange::Callee(_, Callee::Unavailable)))
}

/// The errors for artifacts of one plugin that would be the same file, or a file and a folder of one name.
pub(crate) fn artifact_clashes<'a>(db: &Database, take_overs: impl Iterator<Item = &'a TakenOver>) -> Vec<Diagnostic> {
    let mut owners: BTreeMap<Slot, &Symbol> = BTreeMap::new();
    let mut clashes = Vec::new();
    for TakenOver { culprit, result, .. } in take_overs {
        for artifact in &result.artifacts {
            let key = slot(&culprit.plugin, &artifact.name);
            match clash_in(&owners, &key) {
                Some(owner) => {
                    let message = format!("the artifact name {:?} is taken by an artifact of `{owner}`", artifact.name);
                    clashes.push(blame(db, culprit, &Error::new(message), None));
                }
                None => _ = owners.insert(key, &culprit.members[0]),
            }
        }
    }
    clashes
}

/// Puts diagnostics in the order of their places, whatever order the workers found them in.
pub(crate) fn sort(diagnostics: &mut Vec<Diagnostic>) {
    fn key(diagnostic: &Diagnostic) -> impl Ord + use<> {
        let places: Vec<_> =
            diagnostic.labels.iter().map(|it| (it.file.clone(), it.range.start, it.range.end)).collect();
        (places, diagnostic.severity, diagnostic.code, diagnostic.message.clone(), diagnostic.notes.clone())
    }
    diagnostics.sort_by_cached_key(key);
    diagnostics.dedup();
}
