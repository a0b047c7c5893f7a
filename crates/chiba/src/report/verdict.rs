//! How a build turned out.

use std::collections::BTreeMap;
use std::path::PathBuf;

use chiba_pipeline::{Diagnostic, Severity};

use crate::problem::Problem;

pub struct Verdict {
    pub diagnostics: Vec<Diagnostic>,
    /// The executables, by their absolute paths.
    pub outputs: Vec<PathBuf>,
}

impl Verdict {
    pub fn new(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics, outputs: Vec::new() }
    }

    /// Joins the diagnostics of several roots, which share packages, in the order of their places.
    pub fn merged(reports: Vec<Vec<Diagnostic>>) -> Self {
        let mut merged = BTreeMap::new();
        for it in reports.into_iter().flatten() {
            let places: Vec<_> = it.labels.iter().map(|it| (it.file.clone(), it.range.start, it.range.end)).collect();
            let blame = it.plugin.as_ref().map(|blame| (blame.hook, blame.scc.clone()));
            merged.entry((places, it.severity, it.code, it.message.clone(), it.notes.clone(), blame)).or_insert(it);
        }
        Self::new(merged.into_values().collect())
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }

    pub fn is_ok(&self) -> bool {
        self.count(Severity::Error) == 0
    }

    /// Takes the build one step further unless it has failed. The step's failure becomes the build's.
    pub fn attempt<T>(&mut self, step: impl FnOnce() -> Result<T, Problem>) -> Option<T> {
        self.is_ok().then(step)?.map_err(|problem| self.diagnostics.push(*problem)).ok()
    }
}
