//! Finds the `reset` of each `shift`.

use chiba_syntax::surface::{ExprId, Ident, PatId};

use super::Res;
use super::body::Resolver;
use crate::diagnostic::{Code, Diagnostic};

impl Resolver<'_, '_> {
    pub fn reset(&mut self, id: ExprId, tag: Option<&Ident>, body: ExprId) {
        self.delimiters.push((tag.map(|tag| tag.name.clone()), id));
        self.expr(body);
        self.delimiters.pop();
    }

    pub fn shift(&mut self, id: ExprId, tag: Option<&Ident>, continuation: PatId, body: ExprId) {
        let found =
            self.delimiters.iter().rposition(|(name, _)| tag.is_none_or(|tag| name.as_ref() == Some(&tag.name)));
        let Some(at) = found else {
            self.set(id, Res::Error);
            self.out.problems.report(self.no_delimiter(id, tag));
            return self.branch(continuation, [body]);
        };
        let (_, reset) = self.delimiters[at];
        self.set(id, Res::Delimiter(reset));
        self.out.resets_with_shifts.insert(reset);
        // The delimiters that it crosses go into the continuation, and so are not around its body.
        let crossed = self.delimiters.split_off(at + 1);
        self.branch(continuation, [body]);
        self.delimiters.extend(crossed);
    }

    fn no_delimiter(&self, id: ExprId, tag: Option<&Ident>) -> Diagnostic {
        match tag.filter(|_| !self.delimiters.is_empty()) {
            Some(Ident { name, site }) => {
                Diagnostic::new(Code::UnknownLabel, *site, format!("no `reset` around this has the tag `:{name}`"))
                    .suggest(name, self.delimiters.iter().filter_map(|(name, _)| name.as_ref()))
            }
            None => Diagnostic::new(Code::OutsideDelimiter, id, "`shift` outside a `reset`")
                .label("no `reset` or `resetn` of this function or closure is around it"),
        }
    }
}
