//! The messages of `--message-format json`, each a whole line.

use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use chiba_pipeline::bug::{Bug, Site, UnitStep};
use chiba_pipeline::{Diagnostic, Label, Scc, Step, StepKind};
use chiba_plugin::ir::{Path as IrPath, Symbol};
use serde::Serialize;

use super::lines::LineIndexes;
use super::tally::Executed;
use super::why::Explanation;
use super::{Verdict, severity_name, step_name};

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Message<'a> {
    Diagnostic {
        severity: &'static str,
        code: &'static str,
        message: &'a str,
        #[serde(flatten)]
        place: Option<Place<'a>>,
        labels: Vec<Remark<'a>>,
        notes: &'a [String],
        help: Option<&'a str>,
        #[serde(flatten)]
        unit: Option<SccFields>,
        #[serde(flatten)]
        call: Option<Call<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        step: Option<&'static str>,
    },
    Step {
        step: &'static str,
        #[serde(flatten)]
        unit: SccFields,
        #[serde(flatten)]
        call: Option<Call<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reason: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        why: Option<Explanation<'a>>,
    },
    Emit {
        text: &'a str,
    },
    Finished {
        ok: bool,
        output: Option<Cow<'a, str>>,
        outputs: Vec<Cow<'a, str>>,
        ms: f64,
        executed: &'a Executed,
    },
}

#[derive(Clone, Copy, Serialize)]
struct Place<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
}

#[derive(Serialize)]
struct Remark<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    message: &'a str,
}

/// How every message names an SCC.
#[derive(Serialize)]
pub struct SccFields {
    scc: Vec<IrPath>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    type_args: Vec<String>,
}

impl SccFields {
    pub fn of(members: &[Symbol]) -> Self {
        let type_args = members.iter().take(1).flat_map(|first| first.type_args.iter());
        Self {
            scc: members.iter().map(|member| member.path.clone()).collect(),
            type_args: type_args.map(ToString::to_string).collect(),
        }
    }
}

#[derive(Serialize)]
struct Call<'a> {
    hook: &'static str,
    plugin: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<&'static str>,
}

pub fn diagnostic(diagnostic: &Diagnostic, lines: &mut LineIndexes) -> String {
    diagnostic_in(diagnostic, diagnostic.plugin.as_ref().map(|blame| &blame.scc), None, lines)
}

pub fn bug(bug: &Bug) -> String {
    let (scc, step) = match bug.site.as_deref() {
        Some(Site::Unit(scc, step)) => (Some(scc), *step),
        _ => (None, None),
    };
    diagnostic_in(&bug.diagnostic(), scc, step, &mut LineIndexes::default())
}

fn diagnostic_in(
    diagnostic: &Diagnostic,
    scc: Option<&Scc>,
    step: Option<UnitStep>,
    lines: &mut LineIndexes,
) -> String {
    let labels: Vec<_> = diagnostic.labels.iter().map(|label| remark(label, lines)).collect();
    let blame = diagnostic.plugin.as_ref();
    line(&Message::Diagnostic {
        severity: severity_name(diagnostic.severity),
        code: diagnostic.code,
        message: &diagnostic.message,
        place: labels.first().map(|primary| primary.place),
        labels,
        notes: &diagnostic.notes,
        help: diagnostic.help.as_deref(),
        unit: scc.map(|scc| SccFields::of(scc)),
        step: step.map(UnitStep::name),
        call: blame.map(|blame| Call { hook: blame.hook.name(), plugin: &blame.plugin, outcome: None }),
    })
}

pub fn step(step: &Step) -> String {
    let call = match &step.kind {
        StepKind::Plugin { hook, plugin, outcome } => {
            Some(Call { hook: hook.name(), plugin, outcome: Some(outcome.name()) })
        }
        _ => None,
    };
    let (reason, why) = (step.reason.as_deref(), step.why.as_ref().map(Explanation::of));
    line(&Message::Step { step: step_name(&step.kind), unit: SccFields::of(&step.scc), call, reason, why })
}

pub fn emitted(text: &str) -> String {
    line(&Message::Emit { text })
}

pub fn finished(verdict: &Verdict, outputs: &[&Path], elapsed: Duration, executed: &Executed) -> String {
    let ms = elapsed.as_micros() as f64 / 1000.0;
    let outputs: Vec<_> = outputs.iter().map(|path| path.to_string_lossy()).collect();
    let output = if let [only] = &outputs[..] { Some(only.clone()) } else { None };
    line(&Message::Finished { ok: verdict.is_ok(), output, outputs, ms, executed })
}

fn remark<'a>(label: &'a Label, lines: &mut LineIndexes) -> Remark<'a> {
    let index = lines.of(label);
    let range = index.clamp(&label.range);
    let (start, end) = (index.position(range.start), index.position(range.end));
    let place =
        Place { file: &label.file, line: start.line, column: start.column, end_line: end.line, end_column: end.column };
    Remark { place, message: &label.text }
}

pub fn line(message: &impl Serialize) -> String {
    serde_json::to_string(message).expect("a message has only text keys") + "\n"
}
