//! Lowers constants, operators and casts, with their checks.

use chiba_ir::bir::{self, BinaryOp, Helper, Op, Value};
use chiba_ir::cir::{Const, Expr, ExprKind};
use chiba_ir::{IntType, Type};

use super::emitter::Flow;
use super::escape::bare;
use super::function::Lowering;

pub const U64: bir::Type = bir::Type::Int(IntType::U64);

const FIRST_SURROGATE: i128 = 0xD800;
const SURROGATES: i128 = 0x800;
const CODE_POINTS: i128 = 0x11_0000;

impl<'a> Lowering<'a, '_> {
    pub fn constant(&mut self, constant: &Const, ty: &Type) -> Option<Value> {
        let constant = match constant {
            Const::Unit => return None,
            Const::Bool(value) => bir::Const::Bool(*value),
            Const::Int(value) => bir::Const::Int(*value),
            Const::Float(bits) => bir::Const::Float(*bits),
            Const::Rune(rune) => bir::Const::Int(u32::from(*rune).into()),
            Const::String(text) | Const::Atom(text) => bir::Const::String(text.clone()),
            _ => unreachable!("every constant is listed"),
        };
        self.emit_read(ty, Op::Const(constant))
    }

    pub fn binary(&mut self, op: BinaryOp, left: &'a Expr, right: &'a Expr) -> Flow<Value> {
        let is_safe_divisor = matches!(bare(right).kind, ExprKind::Const(Const::Int(divisor)) if divisor != 0);
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        if matches!((op, self.out.type_of(right)), (BinaryOp::Div | BinaryOp::Rem, bir::Type::Int(_)))
            && !is_safe_divisor
        {
            let is_not_zero = self.operate_with(BinaryOp::Ne, right, 0);
            self.check(is_not_zero, Helper::TrapDivision, &[]);
        }
        Ok(self.operate(op, left, right))
    }

    pub fn cast(&mut self, operand: &'a Expr, to: &Type) -> Flow<Value> {
        let value = self.operand(operand)?;
        if matches!((&operand.ty, to), (Type::Int(from), Type::Rune) if *from != IntType::U8) {
            self.check_rune(value);
        }
        let to = self.require(bir::Type::of(to))?;
        Ok(self.convert(value, to))
    }

    pub fn convert(&mut self, value: Value, to: bir::Type) -> Value {
        if self.out.type_of(value) == to { value } else { self.out.emit(to, Op::Cast(value)) }
    }

    pub fn operate(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let ty = if op.is_comparison() { bir::Type::Bool } else { self.out.type_of(left) };
        self.out.emit(ty, Op::Binary(op, left, right))
    }

    pub fn operate_with(&mut self, op: BinaryOp, left: Value, right: i128) -> Value {
        let right = self.out.constant(self.out.type_of(left), bir::Const::Int(right));
        self.operate(op, left, right)
    }

    /// Traps unless `condition` holds.
    pub fn check(&mut self, condition: Value, trap: Helper, details: &[Value]) {
        let trap = self.trap(trap);
        self.out.proceed_if(condition, trap, details);
    }

    fn check_rune(&mut self, code: Value) {
        // The surrogates move to the bottom, and then wrap to the top, where negative numbers already are.
        let code = self.convert(code, U64);
        let moved = self.operate_with(BinaryOp::Xor, code, FIRST_SURROGATE);
        let wrapped = self.operate_with(BinaryOp::Sub, moved, SURROGATES);
        let is_scalar = self.operate_with(BinaryOp::Lt, wrapped, CODE_POINTS - SURROGATES);
        self.check(is_scalar, Helper::TrapRune, &[]);
    }
}
