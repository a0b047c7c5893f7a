//! Operators in generic code and inside aggregates, where only a type's own public methods count.

use chiba_syntax::surface::Visibility;

use super::needs::{Fault, Need, Prover};
use super::witnesses::complete_type_args;
use crate::diagnostic::{Code, Diagnostic, Problems};
use crate::items::{Item, ItemId};
use crate::operators::Operator;
use crate::reads::Reader;
use crate::ty::{Head, Known, Prim, Ty};

pub(super) fn is_built_in(op: Operator, prim: Prim) -> bool {
    use Operator::{Add, BitAnd, BitOr, BitXor, Div, Lt, Mul, Neg, Not, Rem, Sub};
    match prim {
        Prim::Int(_) | Prim::Never => true,
        Prim::Float(_) => matches!(op, Add | Sub | Mul | Div | Rem | Neg | Lt),
        Prim::Bool => matches!(op, Not | BitAnd | BitOr | BitXor),
        Prim::Rune => op == Lt,
        Prim::String => matches!(op, Add | Lt),
        Prim::Symbol | Prim::Unit => false,
    }
}

/// Why an operator does not work on `operands`, which are one type or two.
pub(super) fn refusal(op: Operator, operands: &[Ty], show: &dyn Fn(&Ty) -> String) -> String {
    let (ty, other) = (show(&operands[0]), show(&operands[operands.len() - 1]));
    match op {
        _ if operands[0].named().is_some_and(|id| !id.is_prelude()) => {
            let params = if op.is_unary() { "self".into() } else { format!("self, other: {other}") };
            let result = if op.is_comparison() { "bool" } else { &ty };
            format!("`{ty}` has no public `{}({params}): {result}` in its own namespace", op.method())
        }
        _ if operands.len() > 1 => format!("this operator cannot join `{ty}` and `{other}`"),
        Operator::Add => format!("`+` needs numbers or strings, not `{ty}`"),
        Operator::Lt => format!("only numbers, runes and strings have an order, not `{ty}`"),
        Operator::Not | Operator::BitAnd | Operator::BitOr | Operator::BitXor => {
            format!("expected an integer or a `bool`, found `{ty}`")
        }
        _ => format!("expected a number, found `{ty}`"),
    }
}

impl<'db> Prover<'_, 'db> {
    /// The method that an operator calls on these operands, with its type arguments. It gives a `bool` for a
    /// comparison, and else the type of the first operand.
    pub fn operator_method(&self, op: Operator, operands: &[Ty]) -> Option<(Item<'db>, Vec<Ty>)> {
        let (reader, subject) = (self.reader, operands.first()?);
        let result = if op.is_comparison() { &Ty::BOOL } else { subject };
        self.own_methods(op, subject).find_map(|id| {
            let item = reader.item(id).filter(|&item| reader.signature(item).takes_self)?;
            let scheme = reader.scheme(item);
            let mut bound = vec![None; scheme.generics.len()];
            let mut pairs = scheme.params.iter().zip(operands).chain([(&scheme.result, result)]);
            let fits = scheme.params.len() == operands.len()
                && pairs.all(|(own, actual)| own.has_error() || self.comparable(own).matches(actual, &mut bound));
            Some((item, fits.then(|| complete_type_args(reader, scheme, bound))??))
        })
    }

    fn own_methods(&self, op: Operator, ty: &Ty) -> impl Iterator<Item = &'db ItemId> {
        let methods = ty.named().filter(|id| !id.is_prelude()).and_then(|id| {
            let table = self.reader.methods(id.namespace())?;
            Some(table.get(&Head::Named(id.clone()), op.method()))
        });
        let public = methods.into_iter().flatten().filter(|it| it.visibility == Visibility::Public);
        public.filter(move |it| self.comparable(&it.receiver).overlaps(ty)).map(|it| &it.id)
    }

    /// Whether `==` on the type is not by structure.
    pub(super) fn has_own_equality(&self, ty: &Ty) -> bool {
        self.own_methods(Operator::Eq, ty).next().is_some()
    }

    /// The outer `None` says that there is no such method.
    pub(super) fn refute_call(&mut self, op: Operator, operands: &[Ty]) -> Option<Option<Fault>> {
        let operands: Vec<Ty> = operands.iter().map(|ty| self.comparable(ty)).collect();
        let (method, args) = self.operator_method(op, &operands)?;
        Some(self.refute_use(method, &args))
    }

    /// For operands of one type.
    pub(super) fn refute_operator(&mut self, op: Operator, ty: &Ty) -> Option<Fault> {
        let operands = vec![ty.clone(); if op.is_unary() { 1 } else { 2 }];
        self.refute_call(op, &operands).unwrap_or_else(|| Some((Need::Operator(op), ty.clone())))
    }

    /// For a pair of operands whose types may differ.
    pub(super) fn refute_mixed(&mut self, op: Operator, pair: &Ty) -> Option<Fault> {
        let [left, right] = pair.args() else { return None };
        let fault = Some((Need::Mixed(op), pair.clone()));
        match left {
            _ if left.head().is_none() || right.head().is_none() => None,
            _ if left.named().is_some() && left.known() != Some(Known::Str) => {
                self.refute_call(op, pair.args()).unwrap_or(fault)
            }
            _ if op.is_shift() => self.refute(Need::Integer, left).or_else(|| self.refute(Need::Integer, right)),
            _ if left.overlaps(right) => self.refute(Need::Operator(op), left),
            _ => fault,
        }
    }
}

/// Aggregates and generic code compare values too, so an `op_eq` that they cannot see would make `==` mean two things.
pub(super) fn check_declaration<'db>(reader: &Reader<'db>, item: Item<'db>, receiver: &Ty, problems: &mut Problems) {
    let header = item.header(reader.db);
    let Some(ty) = receiver.named().filter(|_| header.name.name == Operator::Eq.method()) else { return };
    if ty.namespace() != item.id(reader.db).namespace() || header.visibility == Visibility::Private {
        let message = format!("`op_eq` must be public, and in the namespace of `{}`", ty.key());
        let diagnostic = Diagnostic::new(Code::InvalidMethod, header.name.site, message);
        problems.report(diagnostic.note("it decides `==` wherever such a value is compared"));
    }
    let result = &reader.scheme(item).result;
    if result.head().is_some() && ![Ty::BOOL, Ty::NEVER].contains(result) && !result.has_error() {
        problems.report(Diagnostic::new(Code::InvalidMethod, header.name.site, "`op_eq` must give a `bool`"));
    }
}
