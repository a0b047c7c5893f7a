//! Expressions, but for arithmetic and control flow.

use std::mem;

use chiba_ir::cir::{Const, Expr, ExprKind, Intrinsic};
use chiba_ir::{Name, Type};
use chiba_plugin::Error;
use spirv::Op;

use super::control::Jump;
use super::{Flow, Stop, Translator};
use crate::builder::{Id, Place, Value};
use crate::host;
use crate::kernel::is_plain;
use crate::layout::Scalar;

impl Translator<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Flow {
        let outer = mem::replace(&mut self.frame.origin, expr.origin);
        let flow = self.node(expr);
        self.frame.origin = outer;
        let value = flow?;
        if expr.ty == Type::Never { Err(self.give_up()) } else { Ok(value) }
    }

    /// Ends a block that only a fault can reach.
    fn give_up(&mut self) -> Stop {
        let nothing = self.out.zero(self.frame.result);
        self.out.perform(Op::ReturnValue, &[nothing.id]);
        Stop::Left
    }

    pub(super) fn operands(&mut self, operands: &[Expr]) -> Flow<Vec<Value>> {
        operands.iter().map(|operand| self.expr(operand)).collect()
    }

    fn node(&mut self, expr: &Expr) -> Flow {
        let ty = &expr.ty;
        Ok(match &expr.kind {
            ExprKind::Const(constant) => self.constant(constant, ty)?,
            ExprKind::Local(local) => self.frame.locals[local],
            ExprKind::Static(_) if is_plain(ty, self.context, 0) || Scalar::within(ty).is_some() => {
                self.import(host::node(expr.kind.clone(), ty.clone()))?
            }
            ExprKind::Static(path) => return Err(self.refuse(format_args!("read `{path}`, a static `{ty}`")).into()),
            ExprKind::Unary(op, operand) => {
                let value = self.expr(operand)?;
                self.unary(*op, value, ty)?
            }
            ExprKind::Binary(op, left, right) => {
                let values = (self.expr(left)?, self.expr(right)?);
                self.binary(*op, values.0, values.1, &left.ty)?
            }
            ExprKind::Cast(operand) => {
                let value = self.expr(operand)?;
                self.cast(value, &operand.ty, ty)?
            }
            ExprKind::Call { callee, args } => self.call(callee, args)?,
            ExprKind::Intrinsic { op, args } => self.intrinsic(*op, args, ty)?,
            ExprKind::Tuple(items) => {
                let members = self.operands(items)?;
                let ty = self.value_type(ty)?;
                self.construct(ty, &members)
            }
            ExprKind::Record(fields) => self.record(None, fields, ty)?,
            ExprKind::Update { base, fields } => self.record(Some(base), fields, ty)?,
            ExprKind::Field { base, name } => {
                let value = self.expr(base)?;
                self.field(value, &base.ty, name)?
            }
            ExprKind::Block { statements, value } => self.block(statements, value)?,
            ExprKind::If { condition, then, otherwise } => self.choose(condition, then, otherwise, ty)?,
            ExprKind::Match { value, arms } => self.match_arms(value, arms, ty)?,
            ExprKind::Loop { id, body } => self.repeat(*id, body)?,
            ExprKind::Break(id) => return Err(self.leave(*id, Jump::Break)),
            ExprKind::Continue(id) => return Err(self.leave(*id, Jump::Continue)),
            ExprKind::Return(value) => {
                let value = self.expr(value)?;
                self.out.perform(Op::ReturnValue, &[value.id]);
                return Err(Stop::Left);
            }
            ExprKind::Attributed { value, .. } => self.expr(value)?,
            ExprKind::Closure { .. } => return Err(self.refuse("make a closure").into()),
            ExprKind::Reset { .. } | ExprKind::Shift { .. } => {
                return Err(self.refuse("use `reset` or `shift`").into());
            }
            ExprKind::Apply { .. } => return Err(self.refuse("call a function value").into()),
            ExprKind::Foreign { .. } => return Err(self.refuse("call a foreign function").into()),
            ExprKind::Array(_) => return Err(self.refuse("allocate an array").into()),
            ExprKind::Variant { .. } => return Err(self.refuse_type(ty).into()),
            _ => return Err(self.refuse("use this kind of expression").into()),
        })
    }

    pub(super) fn unit(&mut self) -> Value {
        self.out.bool(false)
    }

    pub(super) fn constant(&mut self, constant: &Const, ty: &Type) -> Result<Value, Error> {
        Ok(match constant {
            Const::Unit => self.unit(),
            Const::Bool(value) => self.out.bool(*value),
            Const::Int(value) => self.out.int(self.scalar(ty)?.bits(), *value as u64),
            Const::Rune(rune) => self.out.word((*rune).into()),
            // Mesa folds `x * 0.0`, `x + 0.0` and `0.0 / x` whatever the shader asks, so it is not shown the zero.
            Const::Float(bits) if f64::from_bits(*bits) == 0.0 => {
                self.import(host::node(ExprKind::Const(constant.clone()), ty.clone()))?
            }
            Const::Float(bits) => self.float(self.scalar(ty)?, f64::from_bits(*bits)),
            _ => return Err(self.refuse_type(ty)),
        })
    }

    fn intrinsic(&mut self, op: Intrinsic, args: &[Expr], ty: &Type) -> Flow {
        Ok(match (op, &self.operands(args)?[..]) {
            (Intrinsic::RefNew, &[value]) => {
                let ty = self.local_type(ty)?;
                let cell = self.out.variable(value.ty);
                self.out.store(cell, value);
                Value { id: cell.pointer, ty }
            }
            (Intrinsic::RefGet, &[cell]) => {
                let content = self.value_type(ty)?;
                self.out.load(Place { pointer: cell.id, content })
            }
            (Intrinsic::RefSet, &[cell, value]) => {
                self.out.store(Place { pointer: cell.id, content: value.ty }, value);
                value
            }
            (Intrinsic::ArrayLen, &[array]) => self.array_length(array),
            (Intrinsic::ArrayGet, &[array, index]) => self.array_element(array, index, ty)?,
            (Intrinsic::Reinterpret, &[value]) => {
                let bits = self.encode(value, self.scalar(&args[0].ty)?);
                self.decode(bits, self.scalar(ty)?)
            }
            (Intrinsic::ArrayNew, _) => return Err(self.refuse("allocate an array").into()),
            _ => return Err(self.refuse(format_args!("use the intrinsic `{}`", op.name())).into()),
        })
    }

    pub(super) fn construct(&mut self, ty: Id, members: &[Value]) -> Value {
        let members: Vec<Id> = members.iter().map(|member| member.id).collect();
        if members.is_empty() { self.unit() } else { self.out.emit(Op::CompositeConstruct, ty, &members) }
    }

    fn record(&mut self, base: Option<&Expr>, listed: &[(Name, Expr)], ty: &Type) -> Flow {
        let base = base.map(|base| self.expr(base).map(|value| (value, &base.ty))).transpose()?;
        let values = listed.iter().map(|(_, value)| self.expr(value)).collect::<Flow<Vec<_>>>()?;
        let id = self.value_type(ty)?;
        let mut members = Vec::new();
        for (name, _) in self.fields(ty)? {
            members.push(match (listed.iter().position(|(given, _)| *given == name), base) {
                (Some(position), _) => values[position],
                (None, Some((base, base_type))) => self.field(base, base_type, &name)?,
                (None, None) => unreachable!("the verifier has seen every field"),
            });
        }
        Ok(self.construct(id, &members))
    }

    pub(super) fn field(&mut self, base: Value, base_type: &Type, name: &Name) -> Result<Value, Error> {
        let found = self.fields(base_type)?.into_iter().zip(0..).find(|((field, _), _)| field == name);
        let ((_, ty), position) = found.expect("the verifier has seen the field");
        let ty = self.value_type(&ty)?;
        Ok(self.out.emit(Op::CompositeExtract, ty, &[base.id, position]))
    }
}
