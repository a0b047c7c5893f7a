//! Making and updating records.

use chiba_syntax::surface::{ExprId, Ident, Name, Site, Visibility};
use rustc_hash::FxHashSet;

use super::Checker;
use super::deferred::Stuck;
use crate::declared::{FieldDef, Shape};
use crate::diagnostic::{Code, Diagnostic};
use crate::ty::{Head, Ty};

impl<'db> Checker<'_, 'db> {
    /// The fields of a nominal record type.
    pub(super) fn record_def(&self, ty: &Ty) -> Option<&'db [FieldDef]> {
        match &self.reader.type_def(ty.named()?)?.shape {
            Shape::Record(fields) => Some(fields),
            _ => None,
        }
    }

    /// Whether a plain record could stand for a value of this type here.
    pub(super) fn can_be_built(&self, ty: &Ty) -> bool {
        let is_own = ty.named().is_some_and(|id| id.namespace() == self.namespace());
        self.record_def(ty)
            .is_some_and(|fields| is_own || fields.iter().all(|field| field.visibility == Visibility::Public))
    }

    pub(super) fn record(
        &mut self,
        id: ExprId,
        head: Option<ExprId>,
        fields: &[(Ident, ExprId)],
        expected: Option<&Ty>,
    ) -> Ty {
        let values = || fields.iter().map(|(_, value)| *value);
        let ty = match (head, expected) {
            (Some(head), _) => match self.record_type(head, expected) {
                Some(ty) => ty,
                None => return self.abandon(values()),
            },
            (None, Some(expected)) if self.can_be_built(expected) => expected.clone(),
            (None, _) => {
                let plain = expected.filter(|ty| matches!(ty.head(), Some(Head::Record(_))) || ty.is_dyn());
                let infer_field = |(name, value): &(Ident, ExprId)| {
                    let expected = plain.and_then(|ty| self.find_field(ty, &name.name)).map(|(ty, _)| ty);
                    (name.name.clone(), self.part(*value, expected.as_ref()))
                };
                return Ty::record(fields.iter().map(infer_field).collect());
            }
        };
        self.field_types(id, &ty, fields).iter().for_each(|(value, ty)| _ = self.check(*value, ty));
        ty
    }

    /// The type that each value of a literal must have, for it to be a `ty`.
    pub(super) fn field_types(&mut self, id: ExprId, ty: &Ty, fields: &[(Ident, ExprId)]) -> Vec<(ExprId, Ty)> {
        self.require_type_bounds(id.into(), ty);
        let errors = self.out.problems.list.len();
        let types = fields.iter().map(|(name, value)| (*value, self.field(ty, name))).collect();
        // A misspelt field is not also a missing one.
        if self.out.problems.list.len() == errors {
            self.require_all_fields(id.into(), ty, fields.iter().map(|(name, _)| &name.name));
        }
        types
    }

    /// The type that `Name { … }` names.
    fn record_type(&mut self, head: ExprId, expected: Option<&Ty>) -> Option<Ty> {
        let Some(ty) = self.type_named_by(head) else {
            if self.infer_shallow(head) != Ty::Error {
                self.report(Diagnostic::new(Code::UnknownType, head, "expected the name of a record type"));
            }
            return None;
        };
        let ty = self.import(ty);
        if let Some(expected) = expected.filter(|expected| expected.head() == ty.head()) {
            let _ = self.table.unify(&ty, expected);
        }
        self.require_record(head.into(), ty)
    }

    pub(super) fn require_record(&mut self, site: Site, ty: Ty) -> Option<Ty> {
        if self.record_def(&ty).is_some() || matches!(ty.head(), Some(Head::Record(_))) {
            return Some(ty);
        }
        if ty != Ty::Error {
            self.report(Diagnostic::new(
                Code::TypeMismatch,
                site,
                format!("`{}` is not a record type", self.show(&ty)),
            ));
        }
        None
    }

    fn require_all_fields<'a>(&mut self, site: Site, ty: &Ty, given: impl Iterator<Item = &'a Name>) {
        if ty.named().is_some() && !self.can_be_built(ty) {
            let message = format!("`{}` has private fields, so only its own namespace can make one", self.show(ty));
            return self.report(Diagnostic::new(Code::Private, site, message));
        }
        if let Some(def) = ty.named().filter(|_| !ty.args().is_empty()).and_then(|id| self.reader.type_def(id)) {
            self.meet_provisos(site, def, ty);
        }
        let given: FxHashSet<&Name> = given.collect();
        if self.reader.is_union(ty) {
            if given.len() != 1 {
                let message = format!("the union `{}` is made from exactly one field", self.show(ty));
                self.report(Diagnostic::new(Code::InvalidUnion, site, message).label(format!("{} given", given.len())));
            }
            return;
        }
        let missing = self.field_names(ty).into_iter().filter(|name| !given.contains(name));
        let missing: Vec<String> = missing.map(|name| format!("`{name}`")).collect();
        if !missing.is_empty() {
            let label = format!("missing {}", missing.join(", "));
            self.report(
                Diagnostic::new(Code::MissingField, site, format!("{label} in a `{}`", self.show(ty))).label(label),
            );
        }
    }

    /// Checks that a plain record has exactly the fields of a nominal one.
    fn convert_record(&mut self, id: ExprId, plain: &Ty, nominal: &Ty) {
        let names = self.field_names(plain);
        self.require_all_fields(id.into(), nominal, names.iter());
        for (name, actual) in names.into_iter().zip(plain.args()) {
            let expected = self.field(nominal, &Ident { name, site: id.into() });
            let _ = self.demand(id.into(), actual, &expected);
        }
        self.require_type_bounds(id.into(), nominal);
        self.out.coercions.insert(id, nominal.clone());
    }

    /// `Name[T](record)`.
    pub(super) fn wrap_record(&mut self, id: ExprId, written: &Ty, args: &[ExprId]) -> Result<Ty, Stuck> {
        let ty = self.import(written);
        let (&[record], Some(_)) = (args, self.record_def(&ty)) else {
            if ty != Ty::Error {
                let diagnostic =
                    Diagnostic::new(Code::NotCallable, id, format!("the type `{}` cannot be called", self.show(&ty)));
                let is_record = self.record_def(&ty).is_some();
                self.report(if is_record {
                    diagnostic.help("name the fields, as in `Name { field: value }`")
                } else {
                    diagnostic
                });
            }
            return Ok(self.abandon(args.iter().copied()));
        };
        let is_literal = matches!(self.body[record], chiba_syntax::surface::Expr::Record { head: None, .. });
        let actual = self.infer(record, Some(&ty).filter(|_| is_literal));
        match self.decided(&actual)? {
            plain if matches!(plain.head(), Some(Head::Record(_))) => self.convert_record(record, &plain, &ty),
            other => self.coerce_now(record, &other, &ty),
        }
        Ok(ty)
    }

    pub(super) fn update(&mut self, base: ExprId, fields: &[(Ident, ExprId)]) -> Result<Ty, Stuck> {
        let ty = self.subject(base)?;
        let is_plain = matches!(ty.head(), Some(Head::Record(_)));
        let mut added = Vec::new();
        for (name, value) in fields {
            if is_plain && self.find_field(&ty, &name.name).is_none() {
                added.push((name.name.clone(), self.infer(*value, None)));
            } else {
                let expected = self.field(&ty, name);
                self.check(*value, &expected);
            }
        }
        if added.is_empty() {
            return Ok(ty);
        }
        added.extend(self.field_names(&ty).into_iter().zip(ty.args().iter().cloned()));
        Ok(Ty::record(added))
    }
}
