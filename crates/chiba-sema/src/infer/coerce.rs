//! The few implicit conversions: to a view, to a nominal record, to a `dyn`, and of a function that needs one of those.

use chiba_syntax::surface::{Expr, ExprId, Ident};
use smallvec::SmallVec;

use super::deferred::{Stuck, Task};
use super::{Checker, Meaning, peel_type_args};
use crate::ty::{Head, Ty};

impl Checker<'_, '_> {
    pub(super) fn coerce(&mut self, id: ExprId, actual: &Ty, expected: &Ty) {
        self.out.coercions.remove(&id);
        self.out.packs.remove(&id);
        self.awaited.remove(&id);
        if let Some(unknown) = self.undecided_side(actual, expected) {
            self.table.allow_view(&unknown);
            self.awaited.insert(id, expected.clone());
            self.run(Task::Coercion(id), None);
        } else {
            self.coerce_now(id, actual, expected);
        }
    }

    /// The side that may yet turn out to be a view, or what the view is of, where that decides the conversion.
    fn undecided_side(&self, actual: &Ty, expected: &Ty) -> Option<Ty> {
        let converts = |ty: &Ty| ty.is_view() || ty.is_dyn();
        if self.table.is_unconstrained(actual) && converts(self.table.shallow(expected)) {
            return Some(actual.clone());
        }
        (self.table.may_be_view(expected) && self.table.shallow(actual).view().is_some()).then(|| expected.clone())
    }

    pub(super) fn awaited_coercion(&mut self, id: ExprId) -> Result<(), Stuck> {
        let Some(expected) = self.awaited.get(&id).cloned() else { return Ok(()) };
        let actual = self.infer(id, None);
        if let Some(unknown) = self.undecided_side(&actual, &expected) {
            return Err(Stuck(unknown));
        }
        self.awaited.remove(&id);
        self.coerce_now(id, &actual, &expected);
        Ok(())
    }

    pub(super) fn coerce_now(&mut self, id: ExprId, actual: &Ty, expected: &Ty) {
        let (actual, expected) = (self.table.shallow(actual).clone(), self.table.shallow(expected).clone());
        if actual == Ty::NEVER {
            return;
        }
        if expected.is_dyn() && self.needs_packing(&actual, &expected) {
            return self.pack(id, &actual, &expected);
        }
        let is_function = |ty: &Ty| ty.unmarked().args_of(&Head::Function).is_some();
        let (actual, expected) = if is_function(&actual) && is_function(&expected) {
            if actual == *actual.unmarked() && expected != *expected.unmarked() && !self.out.problems.is_muted() {
                self.sent.push(id);
            }
            (actual.unmarked().clone(), expected.unmarked().clone())
        } else {
            (actual, expected)
        };
        let view = self.as_view(&actual, &expected);
        let converted = self.adapted(view.as_ref().unwrap_or(&actual), &expected).or(view);
        if let Err(clash) = self.table.unify(converted.as_ref().unwrap_or(&actual), &expected) {
            let is_near = self.wider(&self.table.resolve(&actual), &self.table.resolve(&expected)).is_some();
            if !is_near || self.refit(id, &actual, &expected).is_none() {
                self.report_mismatch(id, &actual, &expected, clash);
            }
        } else if converted.is_some() {
            self.out.coercions.insert(id, expected);
        }
    }

    /// Makes the first parameter a view, if its type is open and a later argument of that type is the first one's view.
    pub(super) fn prefer_view(&mut self, args: &[ExprId], params: &[Ty]) {
        if !self.table.is_unconstrained(&params[0]) {
            return;
        }
        // An array literal is no view, and is better inferred once its type is known.
        let shares_type = |(arg, param): &(&ExprId, &Ty)| {
            self.table.shallow(param) == self.table.shallow(&params[0]) && !matches!(self.body[**arg], Expr::Array(_))
        };
        let later: Vec<ExprId> = args.iter().zip(params).skip(1).filter(shares_type).map(|(arg, _)| *arg).collect();
        if let Some(view) = later.first().and_then(|_| self.infer_shallow(args[0]).view())
            && later.iter().any(|&arg| self.infer_shallow(arg).head() == view.head())
        {
            let _ = self.table.unify(&params[0], &view);
        }
    }

    fn needs_packing(&self, actual: &Ty, target: &Ty) -> bool {
        let is_same = actual.is_dyn() && self.table.resolve(actual).overlaps(&self.table.resolve(target));
        !is_same && *actual != Ty::Error && !self.table.is_unconstrained(actual)
    }

    pub(super) fn as_view(&self, actual: &Ty, expected: &Ty) -> Option<Ty> {
        self.table.shallow(actual).view().filter(|view| view.head() == self.table.shallow(expected).head())
    }

    /// The type of a closure that converts the arguments or the result of a function, if one is needed.
    pub(super) fn adapted(&mut self, actual: &Ty, expected: &Ty) -> Option<Ty> {
        let own = actual.args_of(&Head::Function)?;
        let wanted = expected.args_of(&Head::Function).filter(|wanted| wanted.len() == own.len())?;
        let (mut parts, last) = (own.to_vec(), own.len() - 1);
        for (param, given) in parts[..last].iter_mut().zip(wanted) {
            // A `(str) => String` passes for a `(T) => T` only once `T` is decided.
            let is_fed_back = self.table.shallow(given) == self.table.shallow(&wanted[last]);
            if is_fed_back && self.table.is_unconstrained(given) && self.as_view(&own[last], param).is_some() {
                let _ = self.table.unify(given, param);
            }
            if self.as_view(given, param).is_some_and(|view| self.table.unify(&view, param).is_ok()) {
                *param = given.clone();
            }
        }
        if let Some(view) = self.as_view(&own[last], &wanted[last]) {
            parts[last] = view;
        } else if self.is_never(&own[last]) && !self.is_never(&wanted[last]) {
            parts[last] = wanted[last].clone();
        }
        (parts != own).then(|| Ty::app(Head::Function, parts))
    }

    /// Gives a literal that was inferred before its context was known the expected type, by converting its parts.
    fn refit(&mut self, id: ExprId, actual: &Ty, expected: &Ty) -> Option<()> {
        let each = |exprs: &[ExprId], ty: &Ty| exprs.iter().map(|&expr| (expr, ty.clone())).collect();
        let is_same_kind = actual.head() == expected.head();
        let mut own = expected.clone();
        let parts: Vec<(ExprId, Ty)> = match &self.body[id] {
            Expr::Block { tail: Some(inner), .. } | Expr::Unsafe(inner) | Expr::Attributed { value: inner, .. } => {
                each(&[*inner], expected)
            }
            Expr::If { then, otherwise: Some(otherwise), .. } | Expr::IfLet { then, otherwise, .. }
                if *actual != Ty::UNIT =>
            {
                each(&[*then, *otherwise], expected)
            }
            Expr::Match { arms, .. } => arms.iter().map(|arm| (arm.body, expected.clone())).collect(),
            Expr::Tuple(parts) if is_same_kind => parts.iter().copied().zip(expected.args().iter().cloned()).collect(),
            Expr::Array(elements) if is_same_kind || self.as_view(actual, expected).is_some() => {
                own = Ty::app(Head::Array, expected.args().to_vec());
                self.out.coercions.extend((!is_same_kind).then(|| (id, expected.clone())));
                each(elements, &expected.args()[0])
            }
            Expr::Record { head: None, fields } => self.refit_fields(id, fields, actual, expected)?,
            Expr::Call { callee, args } if is_same_kind => {
                let (path, None) = peel_type_args(self.body, self.resolution, *callee) else { return None };
                let (Expr::Name(_), Meaning::Variant(name)) = (&self.body[path], self.out.meanings.get(&path)?) else {
                    return None;
                };
                let def = self.reader.type_def(expected.named()?)?;
                let payload = &def.variants()[def.variant_index(name)?].payload;
                args.iter().zip(payload).map(|(&arg, ty)| (arg, ty.substitute(expected.args()))).collect()
            }
            _ => return None,
        };
        self.set_type(id, own);
        parts.iter().for_each(|(part, ty)| _ = self.check(*part, ty));
        Some(())
    }

    fn refit_fields(
        &mut self,
        id: ExprId,
        fields: &[(Ident, ExprId)],
        actual: &Ty,
        expected: &Ty,
    ) -> Option<Vec<(ExprId, Ty)>> {
        let fits = actual.named().is_none() && (actual.head() == expected.head() || self.can_be_built(expected));
        fits.then(|| self.field_types(id, expected, fields))
    }

    /// The type to which both of two resolved types might be converted, were their values literals.
    fn wider(&self, a: &Ty, b: &Ty) -> Option<Ty> {
        let is_plain = |ty: &Ty| matches!(ty.head(), Some(Head::Record(_)));
        let stays_open = |unknown: &Ty, other: &Ty| self.table.may_be_view(unknown) && other.view().is_some();
        Some(match (a.head(), b.head()) {
            _ if a.is_dyn() && !b.is_dyn() => a.clone(),
            _ if b.is_dyn() && !a.is_dyn() => b.clone(),
            (None, _) if self.table.is_unconstrained(a) && !stays_open(a, b) => b.clone(),
            (_, None) if stays_open(b, a) => b.clone(),
            (None, _) | (_, None) => a.clone(),
            (Some(head), Some(other)) if head == other && a.args().len() == b.args().len() => {
                Ty::app(head, a.args().iter().zip(b.args()).map(|(a, b)| self.wider(a, b)).collect::<Option<_>>()?)
            }
            (Some(Head::Send), Some(Head::Function)) | (Some(Head::Function), Some(Head::Send)) => {
                self.wider(a.unmarked(), b.unmarked())?
            }
            _ if is_plain(a) && self.can_be_built(b) => b.clone(),
            _ if is_plain(b) && self.can_be_built(a) => a.clone(),
            _ if let Some(view) = self.as_view(a, b) => self.wider(&view, b)?,
            _ => self.wider(a, &self.as_view(b, a)?)?,
        })
    }

    /// Converts expressions that are already inferred to one type. Gives `None` if none of them has a value.
    pub(super) fn join(&mut self, exprs: &[ExprId]) -> Option<Ty> {
        let mut values: SmallVec<[(ExprId, Ty); 4]> =
            exprs.iter().map(|&expr| (expr, self.infer_shallow(expr))).collect();
        values.retain(|(_, ty)| *ty != Ty::NEVER);
        let (first, first_type) = values.first()?;
        let mut common = self.table.resolve(first_type);
        for (_, ty) in &values[1..] {
            common = self.wider(&common, &self.table.resolve(ty)).unwrap_or(common);
        }
        let errors = self.out.problems.list.len();
        for (expr, ty) in &values {
            self.coerce(*expr, ty, &common);
            if self.out.problems.list.len() > errors {
                let label = (self.value_site(*first).into(), format!("this has type `{}`", self.show(first_type)));
                self.out.problems.list[errors].labels.extend((expr != first).then_some(label));
                return Some(Ty::Error);
            }
        }
        Some(common)
    }
}
