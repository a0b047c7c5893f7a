//! The error for two types that differ, and the annotation that asked for one of them.

use chiba_syntax::surface::{BinaryOp, Expr, ExprId, Site, Statement};
use rustc_hash::FxHashSet;

use super::Checker;
use super::table::{Clash, Kind};
use crate::diagnostic::{Code, Diagnostic, Place};
use crate::operators::Operator;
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
        let mut diagnostic = self.explain_missing_value(id, actual, diagnostic);
        diagnostic.help = diagnostic.help.or_else(|| self.advice_on_form(id, expected));
        self.report(diagnostic);
    }

    /// For a value that was probably meant to be written another way.
    fn advice_on_form(&self, id: ExprId, expected: &Ty) -> Option<String> {
        let expected = self.table.shallow(expected);
        match &self.body[self.value_site(id)] {
            Expr::Assign { .. } | Expr::Call { .. } if *expected == Ty::UNIT => {
                Some("a `;` at the end of a block drops the value: `{ …; }`".into())
            }
            Expr::Name(name) if self.field_names(expected) == std::slice::from_ref(name) => {
                Some(format!("a record of one field is `{{ {name}: {name} }}`, since `{{ {name} }}` is a block"))
            }
            _ => None,
        }
    }

    /// Replaces the help of the mismatch at `index`, if the operands of `op` may group otherwise than they look.
    pub(super) fn explain_grouping(&mut self, op: BinaryOp, operands: [ExprId; 2], index: usize) {
        let [left, right] = operands.map(|operand| self.infer_shallow(operand));
        let compares = |operand: &ExprId| Operator::of(&self.body[*operand]).is_some_and(Operator::is_comparison);
        let help = match op {
            BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem if self.needs_cast(&right, &left) => {
                let wanted = self.show(&left);
                format!(
                    "numbers never convert by themselves; write `(… as {wanted})`, since a bare `as` takes the whole product"
                )
            }
            BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor if operands.iter().any(compares) => {
                "a comparison binds more tightly than `&`, `^` and `|`; write `(a & b) == c`".into()
            }
            _ => return,
        };
        self.out.problems.list[index].help = Some(help);
    }

    fn is_number(&self, ty: &Ty) -> bool {
        matches!(ty, Ty::Prim(Prim::Int(_) | Prim::Float(_)))
            || matches!(self.table.kind(ty), Some(Kind::Number | Kind::Float))
    }

    /// Whether `as` would turn one number into the other.
    fn needs_cast(&self, actual: &Ty, expected: &Ty) -> bool {
        self.is_number(actual) && self.is_number(expected) && expected.prim().is_some()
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
        let wants_array = expected.args_of(&Head::Array).is_some();
        let holds = |cell: &Ty, content: &Ty| {
            cell.args_of(&Head::Ref).is_some_and(|args| self.table.resolve(&args[0]).overlaps(content))
        };
        match (actual.named(), expected.named()) {
            _ if clash == Clash::Infinite => diagnostic.note("the type would have to contain itself"),
            (Some(a), Some(b)) if a != b && a.key() == b.key() => {
                diagnostic.note(format!("`{}` and `{}` are different types", b.path(), a.path()))
            }
            _ if self.needs_cast(actual, expected) => {
                diagnostic.help(format!("numbers never convert by themselves; use `as {wanted}`"))
            }
            _ if holds(actual, expected) => diagnostic.help("read the `Ref` with `.*`"),
            _ if holds(expected, actual) => diagnostic.note("a `Ref` is made with `Ref.new(…)`, and read with `.*`"),
            _ if self.is_number(actual) && expected.is_text() => diagnostic.help("make text of it with `\"${…}\"`"),
            (None, Some(id)) if matches!(actual.head(), Some(Head::Record(_))) && self.can_be_built(expected) => {
                diagnostic.help(format!("only a literal becomes nominal by itself; write `{}(…)`", id.key()))
            }
            _ if actual.known() == Some(Known::Str) && *expected == Ty::STRING => {
                diagnostic.help("copy the view with `String.from(…)`")
            }
            _ if actual.known() == Some(Known::Slice) && wants_array => {
                diagnostic.help("copy the view with `Array.from(…)`")
            }
            _ if actual.known() == Some(Known::Vec) && (wants_array || expected.known() == Some(Known::Slice)) => {
                diagnostic.help("copy its elements with `.freeze()`")
            }
            _ if *actual == Ty::Prim(Prim::Rune) && matches!(expected, Ty::Prim(Prim::Int(_))) => {
                diagnostic.help(format!("take the rune's code with `as {wanted}`"))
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
