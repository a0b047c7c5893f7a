//! What the clauses of a function must agree on. Their patterns and bodies are checked as the arms of a `match`.

use chiba_syntax::surface::{Expr, Pat, PatId};

use super::Checker;
use crate::diagnostic::Diagnostic;

impl Checker<'_, '_> {
    pub(super) fn check_clauses(&mut self) {
        let body = self.body;
        let ([first, later @ ..], Expr::Match { arms, .. }) = (&*body.clauses, &body[body.root]) else { return };
        // Only now is it known whether a bare name is a constructor.
        if !arms.iter().any(|arm| self.tests_value(arm.pattern)) {
            let key = self.item.id(self.reader.db).key();
            for again in later {
                let diagnostic = Diagnostic::defined_twice(key, again.name.site, first.name.site);
                self.report(diagnostic.note("they are not clauses, since none has a pattern that can fail"));
            }
            return self.out.problems.mute();
        }
        for (position, written) in body.clauses.iter().flat_map(|clause| &clause.annotations) {
            let (own, reported) = (self.annotation(written.site), self.out.problems.list.len());
            let joint = self.own.params.get(*position).unwrap_or(&self.own.result);
            let _ = self.demand(written.site, &own, joint);
            for diagnostic in &mut self.out.problems.list[reported..] {
                diagnostic.notes.push("all clauses of a function have the same types".into());
                diagnostic.help = None;
            }
        }
    }

    fn tests_value(&self, id: PatId) -> bool {
        match &self.body[id] {
            Pat::Missing | Pat::Literal(_) | Pat::Variant { .. } => true,
            Pat::Wildcard => false,
            Pat::Name(_) => self.resolution.patterns.contains_key(&id),
            Pat::Bind { pattern, .. } => self.tests_value(*pattern),
            Pat::Tuple(parts) => parts.iter().any(|&part| self.tests_value(part)),
            Pat::Record { fields, .. } => fields.iter().any(|(_, part)| self.tests_value(*part)),
        }
    }
}
