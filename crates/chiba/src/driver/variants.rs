//! Builds of several targets and profiles in one process.

use chiba_pipeline::Goal;

use super::Driver;
use crate::args::variant::Variant;
use crate::report::Verdict;

impl Driver {
    /// Checks the roots whose builds hold any of `packages`, for `variant`.
    pub fn check_variant(&mut self, variant: &Variant, packages: &[&str]) -> Verdict {
        if self.settings.options.variant() != *variant {
            // Only a new session takes up a checkpoint.
            self.save();
            self.roots.clear();
            self.settings.options.set_variant(variant);
        }
        let is_needed = |top: &&String| self.graph.as_ref().is_ok_and(|graph| graph.leads_to_any(top, packages));
        let tops = self.tops.iter().filter(is_needed).cloned().collect();
        self.compile_from(tops, Goal::Check).unwrap_or_else(|_| unreachable!("nothing cancels this build"))
    }
}
