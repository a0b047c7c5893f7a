//! How a build turned out.

use std::path::PathBuf;

use chiba_pipeline::{Diagnostic, Severity};

use crate::problem::Problem;

pub struct Verdict {
    pub diagnostics: Vec<Diagnostic>,
    /// The executable, by its absolute path.
    pub output: Option<PathBuf>,
}

impl Verdict {
    pub fn new(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics, output: None }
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
