//! Keeps a stream of changes from starving builds, or from keeping the watch busy for ever.

use std::path::PathBuf;
use std::time::Duration;

use chiba_pipeline::Diagnostic;

use super::changes::Changes;
use crate::problem;

const FIRST_GRACE: Duration = Duration::from_millis(50);
/// This many builds in a row during which a plugin's code changed are unlikely to be a person's doing.
const RESTLESS_BUILDS: u32 = 5;
const RESTLESS_PAUSE: Duration = Duration::from_secs(1);

/// Counts the builds in a row that were disturbed.
#[derive(Default)]
pub struct Pace {
    by_anything: u32,
    by_plugin_code: u32,
    plugin_file: Option<PathBuf>,
}

impl Pace {
    /// Takes in what changed while a build ran.
    pub fn record(&mut self, changes: &Changes) {
        let counted = |count: u32, is_disturbed| if is_disturbed { count.saturating_add(1) } else { 0 };
        self.by_anything = counted(self.by_anything, changes.are_relevant());
        self.by_plugin_code = counted(self.by_plugin_code, changes.plugin_file.is_some());
        self.plugin_file.clone_from(&changes.plugin_file);
    }

    /// How long the next build runs before it may be cancelled. It doubles, so some build always ends.
    pub fn grace(&self) -> Duration {
        FIRST_GRACE.saturating_mul(2u32.saturating_pow(self.by_anything) - 1)
    }

    /// How long to wait before the next build.
    pub fn pause(&self) -> Duration {
        if self.by_plugin_code >= RESTLESS_BUILDS { RESTLESS_PAUSE } else { Duration::ZERO }
    }

    pub fn warning(&self) -> Option<Diagnostic> {
        let file = self.plugin_file.as_ref().filter(|_| self.by_plugin_code >= RESTLESS_BUILDS)?;
        let message = format!("`{}` is part of a plugin's code, and changes during every build", file.display());
        let help = "have the plugin write to `target/` or to a hidden file, or list its `inputs`";
        Some(problem::as_warning(*problem::error_with_help("restless-plugin", message, help)))
    }
}
