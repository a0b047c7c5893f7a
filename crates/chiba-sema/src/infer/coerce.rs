//! The few implicit conversions, and the error where none applies.

use chiba_syntax::surface::{Expr, ExprId, Site, Statement};

use super::Checker;
use super::deferred::Task;
use super::table::Clash;
use crate::diagnostic::{Code, Diagnostic};
use crate::ty::{Head, Known, Prim, Ty};

impl Checker<'_, '_> {
    pub(super) fn coerce(&mut self, id: ExprId, actual: &Ty, expected: &Ty) {
        let wants_view = matches!(self.table.shallow(expected).known(), Some(Known::Str | Known::Slice));
        if wants_view && self.table.is_unconstrained(actual) {
            // It may yet turn out to be the view, or what the view is of.
            self.run(Task::Coercion(id, expected.clone()), None);
        } else {
            self.coerce_now(id, actual, expected);
        }
    }

    pub(super) fn coerce_now(&mut self, id: ExprId, actual: &Ty, expected: &Ty) {
        let (actual, expected) = (self.table.shallow(actual).clone(), self.table.shallow(expected).clone());
        if actual == Ty::NEVER {
            return;
        }
        let converted = actual.view().filter(|view| view.head() == expected.head());
        if converted.is_none() && self.is_record_literal(id) && self.can_be_built(&expected) {
            self.convert_record(id, &actual, &expected);
        } else if let Err(clash) = self.table.unify(converted.as_ref().unwrap_or(&actual), &expected) {
            let diagnostic = self.mismatch(self.value_site(id).into(), &actual, &expected, clash);
            let diagnostic = self.explain_missing_value(id, &actual, diagnostic);
            self.report(diagnostic);
        } else if converted.is_some() {
            self.out.coercions.insert(id, expected);
        }
    }

    fn is_record_literal(&self, id: ExprId) -> bool {
        let is_plain = |ty: &Ty| matches!(self.table.shallow(ty).head(), Some(Head::Record(_)));
        matches!(self.body[self.value_site(id)], Expr::Record { head: None, .. })
            && self.expr_types[id.0 as usize].as_ref().is_some_and(is_plain)
    }

    /// The innermost expression that gives a block its value.
    fn value_site(&self, mut id: ExprId) -> ExprId {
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
        let is_number = |ty: &Ty| matches!(ty, Ty::Prim(Prim::Int(_) | Prim::Float(_)));
        let holds = |cell: &Ty, content: &Ty| {
            cell.args_of(&Head::Ref).is_some_and(|args| self.table.resolve(&args[0]).overlaps(content))
        };
        match (actual.named(), expected.named()) {
            _ if clash == Clash::Infinite => diagnostic.note("the type would have to contain itself"),
            (Some(a), Some(b)) if a != b && a.key() == b.key() => {
                diagnostic.note(format!("`{}` and `{}` are different types", b.path(), a.path()))
            }
            _ if is_number(actual) && is_number(expected) => {
                diagnostic.help(format!("numbers never convert by themselves; use `as {wanted}`"))
            }
            _ if holds(actual, expected) => diagnostic.help("read the `Ref` with `.*`"),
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

    /// Converts expressions that are already inferred to one type. Gives `None` if none of them has a value.
    pub(super) fn join(&mut self, exprs: &[ExprId]) -> Option<Ty> {
        let types: Vec<Ty> = exprs.iter().map(|&expr| self.infer_shallow(expr)).collect();
        let with_values = || exprs.iter().zip(&types).filter(|(_, ty)| **ty != Ty::NEVER);
        let (&first, mut common) = with_values().next()?;
        let wider = match common.view() {
            Some(view) => with_values().find(|(_, ty)| ty.head() == view.head()),
            None if self.is_record_literal(first) => with_values().find(|(_, ty)| ty.named().is_some()),
            None => None,
        };
        if let Some((_, wider)) = wider {
            common = wider;
        }
        let errors = self.out.problems.list.len();
        with_values().for_each(|(&expr, ty)| self.coerce(expr, ty, common));
        if self.out.problems.list.len() > errors {
            let (site, label) = (self.value_site(first), format!("this has type `{}`", self.show(common)));
            for diagnostic in &mut self.out.problems.list[errors..] {
                if wider.is_none() {
                    diagnostic.labels.push((site.into(), label.clone()));
                }
            }
            return Some(Ty::Error);
        }
        Some(common.clone())
    }
}
