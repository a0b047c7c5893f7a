//! Operators, indexes and cells.

use chiba_syntax::surface::{BinaryOp, BracketArg, Expr, ExprId, Site};

use super::deferred::{Stuck, Task, index_exprs};
use super::table::Kind;
use super::{Checker, Meaning};
use crate::checks::Need;
use crate::declared::TypeDef;
use crate::diagnostic::{Code, Diagnostic};
use crate::names::Res;
use crate::operators::Operator;
use crate::ty::{Head, Known, Prim, Ty};

impl Checker<'_, '_> {
    /// Records what an operator asks of a type, to be checked when all types are known.
    pub(super) fn need(&mut self, site: Site, need: Need, ty: &Ty) {
        let is_met = matches!(self.table.shallow(ty), Ty::Prim(prim) if need.is_met_by(*prim));
        if !is_met && !self.out.problems.is_muted() {
            self.out.needs.push((site, need, ty.clone()));
        }
    }

    /// Records what a declared type asks of its arguments, where a value of it is made.
    pub(super) fn meet_provisos(&mut self, site: Site, def: &TypeDef, ty: &Ty) {
        for (_, need, part) in def.problems.provisos.iter().filter(|(_, _, part)| part.is_open()) {
            self.need(site, *need, &part.substitute(ty.args()));
        }
    }

    pub(super) fn binary(&mut self, id: ExprId, op: BinaryOp, left: ExprId, right: ExprId) -> Ty {
        let Some(op) = Operator::binary(op) else {
            self.check(left, &Ty::BOOL);
            self.apart(|this| this.check(right, &Ty::BOOL));
            return Ty::BOOL;
        };
        let ty = self.run(Task::Operator(id), None);
        if op.is_comparison() { Ty::BOOL } else { ty }
    }

    /// Waits while the first operand may yet turn out to have a method for the operator.
    pub(super) fn operator(&mut self, id: ExprId) -> Result<Ty, Stuck> {
        let (Expr::Unary(_, first) | Expr::Binary(_, first, _)) = self.body[id] else { return Ok(Ty::Error) };
        let ty = self.infer_shallow(first);
        match Operator::of(&self.body[id]) {
            _ if self.table.is_unconstrained(&ty) => Err(Stuck(ty)),
            Some(op) if self.is_overloaded(op, &ty) => self.overloaded(id, op, &ty),
            _ => Ok(self.plain_operator(id, ty)),
        }
    }

    /// Goes on without the type of the first operand, which is then that of the second.
    pub(super) fn assumed_operator(&mut self, id: ExprId) -> Result<Ty, Stuck> {
        let (Expr::Unary(_, first) | Expr::Binary(_, first, _)) = self.body[id] else { return Ok(Ty::Error) };
        let ty = self.infer_shallow(first);
        if let (Expr::Binary(_, _, right), Some(op)) = (&self.body[id], Operator::of(&self.body[id]))
            && let other = self.infer_shallow(*right)
            && self.is_overloaded(op, &other)
            && self.table.unify(&ty, &other).is_ok()
        {
            return self.operator(id);
        }
        Ok(self.plain_operator(id, ty))
    }

    /// An operator that is built in, or whose meaning each instance decides.
    fn plain_operator(&mut self, id: ExprId, left_type: Ty) -> Ty {
        let Some(op) = Operator::of(&self.body[id]) else { return Ty::Error };
        let Expr::Binary(written, left, right) = self.body[id] else {
            self.need(id.into(), Need::Operator(op), &left_type);
            return left_type;
        };
        // A constructor or a literal on the right learns from the left, unless a conversion may come of it.
        let teaches = op == Operator::Eq && left_type.view().is_none() && !left_type.args().is_empty();
        let teaches = teaches && left_type.known().is_none() && !matches!(left_type.head(), Some(Head::Record(_)));
        let right_type = self.infer(right, Some(&left_type).filter(|_| teaches));
        match op {
            _ if self.may_differ(op, &left_type, &right_type) => {
                self.need(id.into(), Need::Mixed(op), &Ty::app(Head::Tuple, vec![left_type.clone(), right_type]));
                left_type
            }
            Operator::Shl | Operator::Shr => {
                self.need(left.into(), Need::Integer, &left_type);
                self.need(right.into(), Need::Integer, &right_type);
                left_type
            }
            Operator::Add => self.run(Task::Operands(id), None),
            Operator::Eq | Operator::Lt => {
                self.need_of_comparison(id, written, &left_type);
                self.run(Task::Operands(id), None);
                Ty::BOOL
            }
            _ => self.same_operands(id),
        }
    }

    /// Whether only a method could join the operands, or a shift may be one.
    fn may_differ(&self, op: Operator, left: &Ty, right: &Ty) -> bool {
        let (kind, right) = (self.table.kind(left), self.table.shallow(right));
        let is_nominal = left.named().is_some_and(|id| !id.is_prelude());
        match kind {
            _ if op.is_comparison() => false,
            Some(Kind::Any | Kind::Rigid { .. }) if op.is_shift() => true,
            Some(Kind::Rigid { .. }) => {
                !self.table.is_undecided(right) && ![self.table.shallow(left), &Ty::NEVER, &Ty::Error].contains(&right)
            }
            _ => is_nominal && !self.table.is_unconstrained(right) && right.head() != left.head(),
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
        let reported = self.out.problems.list.len();
        let joined = self.join(&[left, right]);
        if self.out.problems.list.len() > reported {
            self.explain_grouping(op, [left, right], reported);
        }
        joined.map_or(Ty::NEVER, |ty| self.operate_on(id, op, ty))
    }

    /// Gives the type of an arithmetic result, for operands that have come to one type.
    pub(super) fn operate_on(&mut self, id: ExprId, op: BinaryOp, ty: Ty) -> Ty {
        let Some(op) = Operator::binary(op) else { return Ty::NEVER };
        self.need(id.into(), if op == Operator::Eq { Need::Equality } else { Need::Operator(op) }, &ty);
        if self.table.shallow(&ty).is_text() { Ty::STRING } else { ty }
    }

    fn integer_operands(&mut self, operands: impl IntoIterator<Item = ExprId>) {
        for operand in operands {
            let ty = self.infer(operand, None);
            self.integer_operand(operand.into(), &ty);
        }
    }

    pub(super) fn integer_operand(&mut self, site: Site, ty: &Ty) {
        if self.table.is_unconstrained(ty) {
            let number = self.table.fresh(Kind::Number);
            let _ = self.table.unify(ty, &number);
        }
        self.need(site, Need::Index, ty);
    }

    fn refuse_subject(&mut self, subject: ExprId, ty: &Ty, op: Operator, verb: &str) {
        if *ty == Ty::Error {
            return self.out.problems.taint();
        }
        let mut diagnostic = Diagnostic::new(
            Code::InvalidOperand,
            subject,
            format!("a value of type `{}` cannot be {verb}", self.show(ty)),
        );
        if ty.args_of(&Head::Ref).is_some() {
            diagnostic = diagnostic.help("read the `Ref` first, with `.*`");
        } else if op == Operator::Deref && self.is_element_of_vec(subject) {
            diagnostic = diagnostic.help("change an element of a `Vec` with `.set(index, value)`");
        } else if op == Operator::Deref {
            diagnostic = diagnostic
                .note("values are immutable; only a `Ref`, made by `Ref.new(value)`, can be read and assigned");
        } else if ty.named().is_some_and(|id| !id.is_prelude()) {
            diagnostic = diagnostic.help(format!("give it a method `{}`", op.method()));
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
            if self.is_overloaded(Operator::Index, &ty) {
                return self.overloaded(id, Operator::Index, &ty);
            }
            self.refuse_subject(base, &ty, Operator::Index, "indexed");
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
            if self.is_overloaded(Operator::Slice, &ty) {
                return self.overloaded(id, Operator::Slice, &ty);
            }
            self.refuse_subject(base, &ty, Operator::Slice, "sliced");
            return Ok(self.abandon(bounds));
        }
        self.coerce_now(base, &ty, &view);
        self.integer_operands(bounds);
        Ok(view)
    }

    pub(super) fn deref(&mut self, id: ExprId, cell: ExprId) -> Result<Ty, Stuck> {
        let ty = self.subject(cell)?;
        if ty.known() != Some(Known::UnsafeRef) && self.is_overloaded(Operator::Deref, &ty) {
            return self.overloaded(id, Operator::Deref, &ty);
        }
        Ok(self.content(id, cell, &ty))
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
            self.refuse_subject(cell, ty, Operator::Deref, verb);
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
