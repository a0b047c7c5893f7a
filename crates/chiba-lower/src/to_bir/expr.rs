//! Lowers an expression to a value.

use chiba_ir::Type;
use chiba_ir::bir::{self, Op, Terminator, Value};
use chiba_ir::cir::{Expr, ExprKind, LocalId};

use super::control::Destination;
use super::emitter::Flow;
use super::function::{Binding, Lowering};

impl<'a> Lowering<'a, '_> {
    /// Gives `None` for a value that takes no room.
    pub fn value(&mut self, expr: &'a Expr) -> Flow<Option<Value>> {
        let value = self.compute(expr)?;
        if matches!(expr.ty, Type::Never) {
            return Err(self.out.leave(Terminator::Unreachable));
        }
        Ok(value)
    }

    /// The value of an expression that its place requires to have one.
    pub fn operand(&mut self, expr: &'a Expr) -> Flow<Value> {
        let value = self.value(expr)?;
        self.require(value)
    }

    /// The values of those expressions that take room.
    pub fn operands(&mut self, exprs: &'a [Expr]) -> Flow<Vec<Value>> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            values.extend(self.value(expr)?);
        }
        Ok(values)
    }

    /// Unwraps what is always there in well-typed code.
    pub fn require<T>(&mut self, wanted: Option<T>) -> Flow<T> {
        wanted.ok_or_else(|| self.fail("an expression does not have the type that its place needs"))
    }

    /// Emits an operation that gives a `ty`, or nothing if that takes no room.
    pub fn emit_giving(&mut self, ty: &Type, op: Op) -> Option<Value> {
        let Some(ty) = bir::Type::of(ty) else {
            self.out.perform(op);
            return None;
        };
        Some(self.out.emit(ty, op))
    }

    /// Emits an operation that has no effect, unless its result takes no room.
    pub fn emit_read(&mut self, ty: &Type, op: Op) -> Option<Value> {
        bir::Type::of(ty).map(|ty| self.out.emit(ty, op))
    }

    pub fn local(&mut self, local: LocalId) -> Flow<Option<Value>> {
        match self.locals.get(&local) {
            Some(&Binding::Value(value)) => Ok(value),
            Some(&Binding::Capture { closure, ref shape, index }) => {
                Ok(Some(self.out.emit(shape[index as usize], Op::Capture { closure, shape: shape.clone(), index })))
            }
            Some(Binding::Variable(_) | Binding::Members(_)) | None => {
                Err(self.fail(format!("local {} has no value here", local.0)))
            }
        }
    }

    fn compute(&mut self, expr: &'a Expr) -> Flow<Option<Value>> {
        let ty = &expr.ty;
        match &expr.kind {
            ExprKind::Const(constant) => Ok(self.constant(constant, ty)),
            ExprKind::Local(local) => self.local(*local),
            ExprKind::Static(path) => Ok(self.emit_read(ty, Op::GlobalGet(path.clone()))),
            ExprKind::Unary(op, operand) => {
                let operand = self.operand(operand)?;
                Ok(self.emit_read(ty, Op::Unary(*op, operand)))
            }
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right).map(Some),
            ExprKind::Cast(operand) => self.cast(operand, ty).map(Some),
            ExprKind::Call { callee, args } => {
                let args = self.call_args(args)?;
                Ok(self.emit_giving(ty, Op::Call { callee: callee.clone(), args }))
            }
            ExprKind::Apply { callee, args } if let Some(local) = self.control.direct(callee) => {
                self.resume(local, args, ty)
            }
            ExprKind::Apply { callee, args } => {
                let (closure, args) = (self.operand(callee)?, self.call_args(args)?);
                Ok(self.emit_giving(ty, Op::CallClosure { closure, args }))
            }
            ExprKind::Intrinsic { op, args } => self.intrinsic(*op, args, ty),
            ExprKind::Foreign { import, args } => {
                let args = self.operands(args)?;
                Ok(self.emit_giving(ty, Op::CallImport { import: (**import).clone(), args }))
            }
            ExprKind::Closure { params, body } => self.closure(params, body, ty).map(Some),
            ExprKind::Tuple(members) => {
                let fields = self.operands(members)?;
                self.aggregate(ty)?;
                Ok(Some(self.object(0, fields)))
            }
            ExprKind::Record(_) => {
                let members = self.members(expr)?;
                Ok(Some(self.object(0, members.values.into_iter().flatten().collect())))
            }
            ExprKind::Array(elements) => self.array(elements, ty).map(Some),
            ExprKind::Variant { name, args } => self.variant(name, args, ty).map(Some),
            ExprKind::Field { base, name } => self.field(base, name),
            ExprKind::Update { base, fields } => self.update(base, fields, ty).map(Some),
            ExprKind::Block { statements, value } => {
                self.statements(statements)?;
                self.value(value)
            }
            ExprKind::If { .. } | ExprKind::Match { .. } | ExprKind::Reset { .. } => {
                self.joined(expr, Destination::Keep)
            }
            ExprKind::Shift { delimiter, continuation, body } => self.shift(*delimiter, continuation, body, ty),
            ExprKind::Loop { id, body } => self.repeat(*id, body).map(|()| None),
            ExprKind::Break(_) | ExprKind::Continue(_) => {
                let label = self.loop_label(expr);
                let label = self.require(label)?;
                Err(self.out.jump(label, &[]))
            }
            ExprKind::Return(value) => Err(self.deliver(value, Destination::Return)),
            ExprKind::Attributed { value, .. } => self.value(value),
            _ => unreachable!("every expression is listed"),
        }
    }

    /// Like [`operands`](Self::operands), for a call that may use stack.
    pub fn call_args(&mut self, args: &'a [Expr]) -> Flow<Vec<Value>> {
        self.makes_calls = true;
        self.operands(args)
    }
}
