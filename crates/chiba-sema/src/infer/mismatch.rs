//! The error for two types that differ, and the annotation that asked for one of them.

use chiba_syntax::surface::{Expr, ExprId, Site, Statement};
use rustc_hash::FxHashSet;

use super::Checker;
use super::table::{Clash, Kind};
use crate::diagnostic::{Code, Diagnostic, Place};
use crate::ty::{Head, Known, Prim, Ty};

impl Checker<'_, '_> {
    /// Like [`check`](Self::check), but a mismatch also points to the place that `reason` gives.
    pub(super) fn check_because(&mut self, id: ExprId, expected: &Ty, reason: impl FnOnce(&Self) -> Option<Place>) {
        let before = self.out.problems.list.len();
        self.check(id, expected);
        let Some(reason) = (self.out.problems.list.len() > before).then(|| reason(self)).flatten() else { return };
        let mut values = FxHashSet::default();
        self.collect_values(id, &mut values);
        for diagnostic in &mut self.out.problems.list[before..] {
            if diagnostic.code == Code::TypeMismatch
                && matches!(diagnostic.labels[..], [(Place::Here(site), _)] if values.contains(&site))
            {
                diagnostic.labels.push((reason.clone(), "expected because of this".into()));
            }
        }
    }

    /// Checks what the nearest function or closure gives.
    pub(super) fn check_result(&mut self, value: ExprId) {
        self.check_because(value, &self.result.clone(), |this| this.result_site.map(Place::from));
    }

    /// The expressions whose value may be that of `id`.
    fn collect_values(&self, id: ExprId, values: &mut FxHashSet<Site>) {
        let id = self.value_site(id);
        values.insert(id.into());
        match &self.body[id] {
            Expr::If { then, otherwise: Some(otherwise), .. } | Expr::IfLet { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|&branch| self.collect_values(branch, values));
            }
            Expr::Match { arms, .. } => arms.iter().for_each(|arm| self.collect_values(arm.body, values)),
            _ => {}
        }
    }

    pub(super) fn report_mismatch(&mut self, id: ExprId, actual: &Ty, expected: &Ty, clash: Clash) {
        let diagnostic = self.mismatch(self.value_site(id).into(), actual, expected, clash);
        self.report(self.explain_missing_value(id, actual, diagnostic));
    }

    /// The innermost expression that gives a block its value.
    pub(super) fn value_site(&self, mut id: ExprId) -> ExprId {
        while let Expr::Block { tail: Some(inner), .. } | Expr::Unsafe(inner) | Expr::Attributed { value: inner, .. } =
            self.body[id]
        {
            id = inner;
        }
        id
    }

    /// Makes two types equal, and says whether they could be.
    pub(super) fn demand(&mut self, site: Site, actual: &Ty, expected: &Ty) -> Result<(), Clash> {
        self.table
            .unify(actual, expected)
            .inspect_err(|&clash| self.report(self.mismatch(site, actual, expected, clash)))
    }

    fn mismatch(&self, site: Site, actual: &Ty, expected: &Ty, clash: Clash) -> Diagnostic {
        let (found, wanted) = (self.show(actual), self.show(expected));
        let both = format!("expected `{wanted}`, found `{found}`");
        let diagnostic = Diagnostic::new(Code::TypeMismatch, site, format!("mismatched types: {both}")).label(both);
        let (actual, expected) = (self.table.shallow(actual), self.table.shallow(expected));
        let is_number = |ty: &Ty| {
            matches!(ty, Ty::Prim(Prim::Int(_) | Prim::Float(_)))
                || matches!(self.table.kind(ty), Some(Kind::Number | Kind::Float))
        };
        let holds = |cell: &Ty, content: &Ty| {
            cell.args_of(&Head::Ref).is_some_and(|args| self.table.resolve(&args[0]).overlaps(content))
        };
        match (actual.named(), expected.named()) {
            _ if clash == Clash::Infinite => diagnostic.note("the type would have to contain itself"),
            (Some(a), Some(b)) if a != b && a.key() == b.key() => {
                diagnostic.note(format!("`{}` and `{}` are different types", b.path(), a.path()))
            }
            _ if is_number(actual) && is_number(expected) && expected.prim().is_some() => {
                diagnostic.help(format!("numbers never convert by themselves; use `as {wanted}`"))
            }
            _ if holds(actual, expected) => diagnostic.help("read the `Ref` with `.*`"),
            _ if holds(expected, actual) => diagnostic.note("a `Ref` is made with `Ref.new(…)`, and read with `.*`"),
            _ if is_number(actual) && expected.is_text() => diagnostic.help("make text of it with `\"${…}\"`"),
            (None, Some(id)) if matches!(actual.head(), Some(Head::Record(_))) && self.can_be_built(expected) => {
                diagnostic.help(format!("only a literal becomes nominal by itself; write `{}(…)`", id.key()))
            }
            _ if actual.known() == Some(Known::Str) && *expected == Ty::STRING => {
                diagnostic.help("copy the view with `String.from(…)`")
            }
            _ => diagnostic,
        }
    }

    fn explain_missing_value(&self, id: ExprId, actual: &Ty, diagnostic: Diagnostic) -> Diagnostic {
        match &self.body[self.value_site(id)] {
            _ if *actual != Ty::UNIT => diagnostic,
            Expr::If { .. } => diagnostic.note("an `if` with no final `else` has type `()`"),
            Expr::Block { statements, tail: None } => match statements.last() {
                Some(Statement::Expr(last)) => diagnostic.also(*last, "the `;` after this drops its value"),
                _ => diagnostic.note("this block ends without a value"),
            },
            _ => diagnostic,
        }
    }
}
