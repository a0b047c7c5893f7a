//! How `chiba plugin replay` shows an outcome.

use std::fmt::{self, Display};

use chiba_pipeline::{Diagnostic, OutcomeKind};
use chiba_plugin::recording::{Ir, Reply};
use chiba_plugin::{Access, Outcome};
use serde::Serialize;

use crate::problem;
use crate::report::SccFields;

/// What the plugin said for one unit.
#[derive(Serialize)]
#[serde(tag = "kind", rename = "outcome")]
pub struct Answer<'a> {
    plugin: &'a str,
    hook: &'static str,
    #[serde(flatten)]
    scc: SccFields,
    /// The members, for people.
    #[serde(skip)]
    title: String,
    outcome: &'static str,
    /// An error's, or the reason for a decline.
    message: Option<String>,
    notes: Vec<String>,
    warnings: Vec<Warning>,
    /// A rewrite, or host code.
    ir: Option<String>,
    artifacts: Vec<String>,
}

#[derive(Serialize)]
struct Warning {
    message: String,
    notes: Vec<String>,
}

impl<'a> Answer<'a> {
    pub fn new(plugin: &'a str, unit: &Ir, Reply { outcome, remarks }: Reply) -> Self {
        let (hook, members) = (unit.hook().name(), unit.members());
        let (scc, title) =
            (SccFields::of(&members), Vec::from_iter(members.iter().map(ToString::to_string)).join("`, `"));
        let warnings =
            remarks.warnings.into_iter().map(|it| Warning { message: it.message, notes: it.notes }).collect();
        let (message, notes, ir, artifacts) = Default::default();
        let plain = Self { plugin, hook, scc, title, outcome: "decline", message, notes, warnings, ir, artifacts };
        match outcome {
            Outcome::Decline => Self { message: remarks.reason, ..plain },
            Outcome::Rewrite(ir) => Self { outcome: "rewrite", ir: Some(text_of(&ir)), ..plain },
            Outcome::Error(error) => {
                Self { outcome: "error", message: Some(error.message), notes: error.notes, ..plain }
            }
            Outcome::TakeOver(result) => Self {
                outcome: "take-over",
                ir: if let Access::Host(ir) = &result.access { Some(text_of(ir)) } else { None },
                artifacts: result.artifacts.into_iter().map(|artifact| artifact.name).collect(),
                ..plain
            },
        }
    }

    /// Its warnings and its error, for when standard output is taken.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let about = |code, message: &str, notes: &[String]| {
            let message = format!("`{}`, for `{}`: {message}", self.plugin, self.title);
            Diagnostic { notes: notes.to_vec(), ..*problem::error(code, message) }
        };
        let warnings =
            self.warnings.iter().map(|it| problem::as_warning(about("plugin-warning", &it.message, &it.notes)));
        let error = self.message.iter().filter(|_| self.outcome == OutcomeKind::Error.name());
        warnings.chain(error.map(|message| about("plugin-error", message, &self.notes))).collect()
    }
}

impl Display for Answer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = self.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
        writeln!(f, "`{}`: {} at {}, {}{message}", self.title, self.plugin, self.hook, self.outcome)?;
        self.notes.iter().try_for_each(|note| writeln!(f, "  note: {note}"))?;
        for Warning { message, notes } in &self.warnings {
            writeln!(f, "  warning: {message}")?;
            notes.iter().try_for_each(|note| writeln!(f, "    note: {note}"))?;
        }
        self.artifacts.iter().try_for_each(|name| writeln!(f, "  artifact: {name}"))?;
        f.write_str(self.ir.as_deref().unwrap_or_default())
    }
}

pub fn text_of(ir: &Ir) -> String {
    match ir {
        Ir::Cir(unit) => unit.to_string(),
        Ir::Bir(unit) => unit.to_string(),
    }
}
