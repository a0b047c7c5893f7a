//! Operators, indexes and cells.

use chiba_syntax::surface::{BinaryOp, BracketArg, Expr, ExprId, Site, UnaryOp};

use super::deferred::{Stuck, Task, index_exprs};
use super::member::Found;
use super::table::Kind;
use super::{Checker, Meaning};
use crate::checks::Need;
use crate::diagnostic::{Code, Diagnostic};
use crate::names::Res;
use crate::ty::{Head, Known, Prim, Ty};

impl Checker<'_, '_> {
    /// Records what an operator asks of a type, to be checked when all types are known.
    pub(super) fn need(&mut self, site: Site, need: Need, ty: &Ty) {
        let is_met = matches!(self.table.shallow(ty), Ty::Prim(prim) if need.is_met_by(*prim));
        if !is_met && !self.out.problems.is_muted() {
            self.out.needs.push((site, need, ty.clone()));
        }
    }

    /// Refuses an operator for which the type has a method, rather than give it another meaning.
    fn uses_operator_method(&mut self, id: ExprId, ty: &Ty, method: &str) -> bool {
        let ty = self.table.shallow(ty);
        let has_method = ty.named().is_some() && matches!(self.find_method(ty, method), Found::One(_));
        if has_method {
            self.report(Diagnostic::unsupported(id, "operator methods").label(format!("this would call `{method}`")));
        }
        has_method
    }

    pub(super) fn unary(&mut self, id: ExprId, op: UnaryOp, operand: ExprId) -> Ty {
        let ty = self.infer(operand, None);
        let (need, method) = match op {
            UnaryOp::Neg => (Need::Number, "op_neg"),
            UnaryOp::Not => (Need::Bits, "op_not"),
        };
        if self.uses_operator_method(id, &ty, method) {
            return Ty::Error;
        }
        self.need(id.into(), need, &ty);
        ty
    }

    pub(super) fn binary(&mut self, id: ExprId, op: BinaryOp, left: ExprId, right: ExprId) -> Ty {
        let Some((need, method)) = meaning_of(op) else {
            self.check(left, &Ty::BOOL);
            self.apart(|this| this.check(right, &Ty::BOOL));
            return Ty::BOOL;
        };
        let left_type = self.infer_shallow(left);
        if self.uses_operator_method(id, &left_type, method) {
            return self.abandon([right]);
        }
        // A constructor or a literal on the right learns from the left, unless a conversion may come of it.
        let teaches = need == Need::Equality && left_type.view().is_none() && !left_type.args().is_empty();
        let teaches = teaches && left_type.known().is_none() && !matches!(left_type.head(), Some(Head::Record(_)));
        let right_type = self.infer(right, Some(&left_type).filter(|_| teaches));
        match need {
            Need::Integer => {
                self.need(left.into(), need, &left_type);
                self.need(right.into(), need, &right_type);
                left_type
            }
            Need::Addition => self.run(Task::Operands(id), None),
            Need::Equality | Need::Order => {
                self.run(Task::Operands(id), None);
                Ty::BOOL
            }
            _ => self.same_operands(id),
        }
    }

    /// Waits while one side is unknown and the other is, or may be, something that has a view.
    pub(super) fn mixed_operands(&mut self, id: ExprId) -> Result<Ty, Stuck> {
        if let Expr::Binary(_, left, right) = self.body[id] {
            let (left, right) = (self.infer_shallow(left), self.infer_shallow(right));
            for (one, other) in [(&left, &right), (&right, &left)] {
                let may_mix = || self.table.is_unconstrained(other) || other.view().is_some() || other.is_view();
                if self.table.is_unconstrained(one) && may_mix() {
                    return Err(Stuck(one.clone()));
                }
            }
        }
        Ok(self.same_operands(id))
    }

    /// Gives both sides one type, and returns the type of an arithmetic result.
    pub(super) fn same_operands(&mut self, id: ExprId) -> Ty {
        let Expr::Binary(op, left, right) = self.body[id] else { return Ty::Error };
        let (Some(ty), Some((need, _))) = (self.join(&[left, right]), meaning_of(op)) else { return Ty::NEVER };
        self.need(id.into(), need, &ty);
        if self.table.shallow(&ty).is_text() { Ty::STRING } else { ty }
    }

    fn integer_operands(&mut self, operands: impl IntoIterator<Item = ExprId>) {
        for operand in operands {
            let ty = self.infer(operand, None);
            if self.table.is_unconstrained(&ty) {
                let number = self.table.fresh(Kind::Number);
                let _ = self.table.unify(&ty, &number);
            }
            self.need(operand.into(), Need::Index, &ty);
        }
    }

    fn refuse_subject(&mut self, id: ExprId, subject: ExprId, ty: &Ty, method: &str, verb: &str) {
        if *ty == Ty::Error || self.uses_operator_method(id, ty, method) {
            return self.out.problems.taint();
        }
        let mut diagnostic = Diagnostic::new(
            Code::InvalidOperand,
            subject,
            format!("a value of type `{}` cannot be {verb}", self.show(ty)),
        );
        if ty.args_of(&Head::Ref).is_some() {
            diagnostic = diagnostic.help("read the `Ref` first, with `.*`");
        } else if method == "op_deref" && self.is_element_of_vec(subject) {
            diagnostic = diagnostic.help("change an element of a `Vec` with `.set(index, value)`");
        } else if method == "op_deref" {
            diagnostic = diagnostic
                .note("values are immutable; only a `Ref`, made by `Ref.new(value)`, can be read and assigned");
        }
        self.report(diagnostic);
    }

    fn is_element_of_vec(&self, id: ExprId) -> bool {
        let Expr::Brackets { base, .. } = self.body[id] else { return false };
        self.expr_types[base.0 as usize].as_ref().is_some_and(|ty| self.table.shallow(ty).known() == Some(Known::Vec))
    }

    pub(super) fn index(&mut self, id: ExprId, base: ExprId, args: &[BracketArg]) -> Result<Ty, Stuck> {
        let ty = self.subject(base)?;
        let is_sequence = ty.args_of(&Head::Array).is_some() || matches!(ty.known(), Some(Known::Slice | Known::Vec));
        if !is_sequence && !ty.is_text() {
            self.refuse_subject(id, base, &ty, "op_index", "indexed");
            return Ok(self.abandon(index_exprs(args)));
        }
        if !matches!(args, [BracketArg::Expr(_)]) {
            self.report(Diagnostic::new(Code::ArgumentCount, id, "an index is one integer"));
        }
        self.integer_operands(index_exprs(args));
        Ok(ty.args().first().cloned().unwrap_or(Ty::Prim(Prim::Int(chiba_ir::IntType::U8))))
    }

    pub(super) fn slice(&mut self, id: ExprId, base: ExprId, bounds: [ExprId; 2]) -> Result<Ty, Stuck> {
        let ty = self.subject(base)?;
        let view = ty.view().unwrap_or_else(|| ty.clone());
        if !view.is_view() {
            self.refuse_subject(id, base, &ty, "op_index_slice", "sliced");
            return Ok(self.abandon(bounds));
        }
        self.coerce_now(base, &ty, &view);
        self.integer_operands(bounds);
        Ok(view)
    }

    /// What a `Ref`, a pointer or an `UnsafeRef` holds.
    pub(super) fn content(&mut self, id: ExprId, cell: ExprId, ty: &Ty) -> Ty {
        if let Some(pointee) = ty.args_of(&Head::Ptr) {
            self.require_unsafe(id.into(), "going through a pointer");
            self.need(id.into(), Need::Pointee, &pointee[0]);
        } else if ty.known() == Some(Known::UnsafeRef) {
            self.require_unsafe(id.into(), "going through an `UnsafeRef`");
        } else if ty.args_of(&Head::Ref).is_none() {
            let verb = if matches!(self.body[id], Expr::Deref(_)) { "read with `.*`" } else { "assigned to" };
            self.refuse_subject(id, cell, ty, "op_deref", verb);
            return Ty::Error;
        }
        ty.args()[0].clone()
    }

    pub(super) fn assign(&mut self, id: ExprId, place: ExprId, value: ExprId) -> Result<Ty, Stuck> {
        let body = self.body;
        let mut ty = None;
        if let Expr::Member { base, name } = &body[place]
            && self.resolution.of(place) == Res::None
            && self.type_named_by(*base).is_none()
            && let Some([content]) = self.subject(*base)?.args_of(&Head::Ref)
        {
            let record = self.decided(content)?;
            self.out.meanings.insert(id, Meaning::FieldUpdate);
            ty = Some(self.field(&record, name));
        }
        let ty = match ty {
            Some(field) => field,
            None => self.subject(place).map(|cell| self.content(id, place, &cell))?,
        };
        self.check(value, &ty);
        Ok(ty)
    }
}

/// What an operator needs of its operands, and its method. `&&` and `||` have neither.
fn meaning_of(op: BinaryOp) -> Option<(Need, &'static str)> {
    Some(match op {
        BinaryOp::And | BinaryOp::Or => return None,
        BinaryOp::Add => (Need::Addition, "op_add"),
        BinaryOp::Sub => (Need::Number, "op_sub"),
        BinaryOp::Mul => (Need::Number, "op_mul"),
        BinaryOp::Div => (Need::Number, "op_div"),
        BinaryOp::Rem => (Need::Number, "op_mod"),
        BinaryOp::Shl => (Need::Integer, "op_shl"),
        BinaryOp::Shr => (Need::Integer, "op_shr"),
        BinaryOp::BitAnd => (Need::Bits, "op_bitand"),
        BinaryOp::BitOr => (Need::Bits, "op_bitor"),
        BinaryOp::BitXor => (Need::Bits, "op_bitxor"),
        BinaryOp::Eq | BinaryOp::Ne => (Need::Equality, "op_eq"),
        BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge => (Need::Order, "op_lt"),
    })
}
