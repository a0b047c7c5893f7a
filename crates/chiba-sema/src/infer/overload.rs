//! Operators that call a method of a nominal type.

use chiba_syntax::surface::{BinaryOp, Expr, ExprId, Ident, Name};

use super::deferred::Stuck;
use super::precedence::Found;
use super::value::Instance;
use super::{Checker, Meaning};
use crate::checks::Need;
use crate::diagnostic::{Code, Diagnostic, Place, counted};
use crate::operators::Operator;
use crate::ty::Ty;

impl Checker<'_, '_> {
    /// Whether the operator means a method on this type. Strings keep their own operators.
    pub(super) fn is_overloaded(&self, op: Operator, ty: &Ty) -> bool {
        let may_have = ty.named().is_some_and(|id| op != Operator::Eq || !id.is_prelude()) && !ty.is_text();
        may_have && !matches!(self.find_method(ty, op.method()), Found::None)
    }

    /// Checks the operation `id`, whose first operand has the decided type `ty`, as a call of its method.
    pub(super) fn overloaded(&mut self, id: ExprId, op: Operator, ty: &Ty) -> Result<Ty, Stuck> {
        let mut operands = Vec::new();
        self.body[id].for_each_child(|operand| operands.push(operand));
        let subject = operands.remove(0);
        if matches!(&self.body[id], Expr::Brackets { args, .. } if args.len() != operands.len()) {
            self.report(Diagnostic::new(Code::NotAValue, id, "an index is a value, not a type"));
            return Ok(self.abandon(operands));
        }
        let name = Ident { name: Name::new_static(op.method()), site: id.into() };
        let Some(instance) = self.bind_method(id, subject, ty, &name, None)? else {
            return Ok(self.abandon(operands));
        };
        let given = if op == Operator::Slice { 1 } else { operands.len() };
        if instance.params.len() != given {
            let (taken, name) = (counted(instance.params.len(), "argument"), op.method());
            let message = format!("`{name}` takes {taken} after `self`, but this operator gives it {given}");
            self.refuse_method(Diagnostic::new(Code::ArgumentCount, id, message), &instance);
            return Ok(self.abandon(operands));
        }
        self.out.meanings.insert(id, Meaning::Operator(instance.callee));
        if op == Operator::Slice {
            self.range(id, &operands, &instance);
        } else {
            operands.iter().zip(&instance.params).for_each(|(&operand, param)| _ = self.check(operand, param));
        }
        if let Expr::Binary(written, ..) = self.body[id]
            && op.is_comparison()
        {
            self.comparison(id, written, ty, &instance);
            return Ok(Ty::BOOL);
        }
        Ok(instance.result)
    }

    fn range(&mut self, id: ExprId, bounds: &[ExprId], method: &Instance) {
        let mut bound = self.fresh();
        if self.table.unify(&Ty::prelude("Range", vec![bound.clone()]), &method.params[0]).is_err() {
            let message =
                format!("`op_index_slice` must take a `std.Range[T]`, not `{}`", self.show(&method.params[0]));
            self.refuse_method(Diagnostic::new(Code::TypeMismatch, id, message), method);
            bound = Ty::Error;
        }
        bounds.iter().for_each(|&operand| _ = self.check(operand, &bound));
    }

    fn comparison(&mut self, id: ExprId, op: BinaryOp, ty: &Ty, method: &Instance) {
        let is_derived = matches!(op, BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge);
        let message = if self.table.unify(&method.result, &Ty::BOOL).is_err() {
            format!("the method of a comparison must give a `bool`, not `{}`", self.show(&method.result))
        } else if is_derived && self.table.unify(&method.params[0], ty).is_err() {
            format!("`<=`, `>` and `>=` need an `op_lt` that takes another `{}`", self.show(ty))
        } else {
            return self.need_of_comparison(id, op, ty);
        };
        self.refuse_method(Diagnostic::new(Code::TypeMismatch, id, message), method);
    }

    pub(super) fn need_of_comparison(&mut self, id: ExprId, op: BinaryOp, ty: &Ty) {
        if matches!(op, BinaryOp::Le | BinaryOp::Ge) {
            self.need(id.into(), Need::OrEqual, ty);
        }
    }

    fn refuse_method(&mut self, mut diagnostic: Diagnostic, method: &Instance) {
        let id = &self.out.callees[method.callee].id;
        if let Some(header) = self.reader.header(id) {
            diagnostic = diagnostic.also(Place::Item(id.clone(), header.name.site), "defined here");
        }
        self.report(diagnostic);
    }
}
