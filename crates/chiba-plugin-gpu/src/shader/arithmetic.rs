//! Operators and casts, with the CPU's results wherever SPIR-V leaves them open.

use chiba_ir::cir::{BinaryOp, UnaryOp};
use chiba_ir::{IntType, Type};
use chiba_plugin::Error;
use spirv::{Decoration, GlslStd450Op, Op};

use super::Translator;
use crate::builder::Value;
use crate::layout::{Fault, Scalar};

const FIRST_SURROGATE: u64 = 0xD800;
const SURROGATES: u64 = 0x800;
const CODE_POINTS: u64 = 0x11_0000;

/// The instruction of a comparison: on floats, on signed integers, and on unsigned ones.
fn comparison(op: BinaryOp) -> Option<[Op; 3]> {
    Some(match op {
        BinaryOp::Eq => [Op::FOrdEqual, Op::IEqual, Op::IEqual],
        BinaryOp::Ne => [Op::FUnordNotEqual, Op::INotEqual, Op::INotEqual],
        BinaryOp::Lt => [Op::FOrdLessThan, Op::SLessThan, Op::ULessThan],
        BinaryOp::Le => [Op::FOrdLessThanEqual, Op::SLessThanEqual, Op::ULessThanEqual],
        BinaryOp::Gt => [Op::FOrdGreaterThan, Op::SGreaterThan, Op::UGreaterThan],
        BinaryOp::Ge => [Op::FOrdGreaterThanEqual, Op::SGreaterThanEqual, Op::UGreaterThanEqual],
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn float(&mut self, scalar: Scalar, value: f64) -> Value {
        let ty = self.scalar_type(scalar);
        let bits = if scalar.bits() == 64 { value.to_bits() } else { (value as f32).to_bits().into() };
        self.out.number(ty, scalar.bits(), bits)
    }

    /// Keeps the driver from fusing or reordering the operation that gave `value`.
    fn exact(&mut self, value: Value) -> Value {
        self.out.decorate(value.id, Decoration::NoContraction, &[]);
        value
    }

    /// Extends the low bits of a narrow integer over its word.
    pub(super) fn wrap(&mut self, value: Value, int: IntType) -> Value {
        match int.bits() {
            32.. => value,
            bits if int.is_signed() => {
                let raised = self.out.operate_with(Op::ShiftLeftLogical, value, 32 - bits);
                self.out.operate_with(Op::ShiftRightArithmetic, raised, 32 - bits)
            }
            bits => self.out.operate_with(Op::BitwiseAnd, value, (1 << bits) - 1),
        }
    }

    pub(super) fn low_word(&mut self, value: Value) -> Value {
        let word = self.out.int_type(32);
        if value.ty == word { value } else { self.out.emit(Op::UConvert, word, &[value.id]) }
    }

    pub(super) fn resize(&mut self, value: Value, from: IntType, to: IntType) -> Value {
        let ty = self.out.int_type(to.bits());
        let op = if from.is_signed() { Op::SConvert } else { Op::UConvert };
        let value = if ty == value.ty { value } else { self.out.emit(op, ty, &[value.id]) };
        self.wrap(value, to)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, value: Value, ty: &Type) -> Result<Value, Error> {
        let scalar = self.scalar(ty)?;
        Ok(match (op, scalar) {
            (UnaryOp::Not, Scalar::Bool) => self.out.emit(Op::LogicalNot, value.ty, &[value.id]),
            (UnaryOp::Not | UnaryOp::Neg, Scalar::Int(int)) => {
                let op = if op == UnaryOp::Not { Op::Not } else { Op::SNegate };
                let result = self.out.emit(op, value.ty, &[value.id]);
                self.wrap(result, int)
            }
            // Drivers may negate by subtracting from zero, which loses the sign of a zero.
            (UnaryOp::Neg, Scalar::Float(_)) => {
                let (bits, sign) = (self.encode(value, scalar), self.out.int(scalar.bits(), 1 << (scalar.bits() - 1)));
                let flipped = self.out.operate(Op::BitwiseXor, bits, sign);
                self.decode(flipped, scalar)
            }
            (UnaryOp::Sqrt, _) => self.out.glsl(GlslStd450Op::Sqrt, value),
            (UnaryOp::Floor, _) => self.out.glsl(GlslStd450Op::Floor, value),
            (UnaryOp::Abs, _) => self.out.glsl(GlslStd450Op::FAbs, value),
            _ => return Err(self.refuse_operator()),
        })
    }

    /// `ty` is that of `left`.
    pub(super) fn binary(&mut self, op: BinaryOp, left: Value, right: Value, ty: &Type) -> Result<Value, Error> {
        let scalar = self.scalar(ty)?;
        if let Some([on_floats, on_signed, on_unsigned]) = comparison(op) {
            return Ok(match scalar {
                Scalar::Float(_) => {
                    let verdict = self.out.compare(on_floats, left, right);
                    self.exact(verdict)
                }
                Scalar::Int(int) if int.is_signed() => self.out.compare(on_signed, left, right),
                Scalar::Int(_) | Scalar::Bool => {
                    let (left, right) = (self.encode(left, scalar), self.encode(right, scalar));
                    self.out.compare(on_unsigned, left, right)
                }
            });
        }
        let instruction = match (scalar, op) {
            (Scalar::Int(int), _) => return self.integer_binary(op, left, right, int),
            (Scalar::Bool, BinaryOp::And) => Op::LogicalAnd,
            (Scalar::Bool, BinaryOp::Or) => Op::LogicalOr,
            (Scalar::Bool, BinaryOp::Xor) => Op::LogicalNotEqual,
            (Scalar::Float(_), BinaryOp::Add) => Op::FAdd,
            (Scalar::Float(_), BinaryOp::Sub) => Op::FSub,
            (Scalar::Float(_), BinaryOp::Mul) => Op::FMul,
            (Scalar::Float(_), BinaryOp::Div) => Op::FDiv,
            _ => return Err(self.refuse_operator()),
        };
        let result = self.out.operate(instruction, left, right);
        Ok(if scalar == Scalar::Bool { result } else { self.exact(result) })
    }

    fn refuse_operator(&self) -> Error {
        self.refuse("use this operator")
    }

    fn integer_binary(&mut self, op: BinaryOp, left: Value, right: Value, int: IntType) -> Result<Value, Error> {
        let result = match op {
            BinaryOp::Add => self.out.operate(Op::IAdd, left, right),
            BinaryOp::Sub => self.out.operate(Op::ISub, left, right),
            BinaryOp::Mul => self.out.operate(Op::IMul, left, right),
            BinaryOp::And => self.out.operate(Op::BitwiseAnd, left, right),
            BinaryOp::Or => self.out.operate(Op::BitwiseOr, left, right),
            BinaryOp::Xor => self.out.operate(Op::BitwiseXor, left, right),
            BinaryOp::Shl => self.shift(Op::ShiftLeftLogical, left, right, int),
            BinaryOp::Shr if int.is_signed() => self.shift(Op::ShiftRightArithmetic, left, right, int),
            BinaryOp::Shr => self.shift(Op::ShiftRightLogical, left, right, int),
            BinaryOp::Div => self.divide(left, right, int),
            // Vulkan leaves the remainder of negative numbers undefined.
            BinaryOp::Rem => {
                let quotient = self.divide(left, right, int);
                let whole = self.out.operate(Op::IMul, quotient, right);
                self.out.operate(Op::ISub, left, whole)
            }
            _ => return Err(self.refuse_operator()),
        };
        Ok(self.wrap(result, int))
    }

    fn shift(&mut self, op: Op, value: Value, count: Value, int: IntType) -> Value {
        let count = self.low_word(count);
        let count = self.out.operate_with(Op::BitwiseAnd, count, int.bits() - 1);
        self.out.operate(op, value, count)
    }

    fn divide(&mut self, left: Value, right: Value, int: IntType) -> Value {
        let is_zero = self.out.compare_with_zero(Op::IEqual, right);
        self.fail_if(is_zero, Fault::Division, &[]);
        let one = self.out.int(int.bits(), 1);
        let divisor = self.out.select(is_zero, one, right);
        if !int.is_signed() {
            return self.out.operate(Op::UDiv, left, divisor);
        }
        let minus_one = self.out.int(int.bits(), u64::MAX);
        let may_overflow = self.out.compare(Op::IEqual, divisor, minus_one);
        let divisor = self.out.select(may_overflow, one, divisor);
        let quotient = self.out.operate(Op::SDiv, left, divisor);
        let negated = self.out.emit(Op::SNegate, left.ty, &[left.id]);
        self.out.select(may_overflow, negated, quotient)
    }

    pub(super) fn cast(&mut self, value: Value, from: &Type, to: &Type) -> Result<Value, Error> {
        let (source, target) = (self.scalar(from)?, self.scalar(to)?);
        if let (Type::Int(int), Type::Rune) = (from, to) {
            self.check_rune(value, *int);
        }
        let ty = self.scalar_type(target);
        Ok(match (source, target) {
            _ if source == target => value,
            (Scalar::Int(from), Scalar::Int(to)) => self.resize(value, from, to),
            (Scalar::Bool, Scalar::Int(to)) => {
                let word = self.encode(value, source);
                self.resize(word, IntType::U32, to)
            }
            (Scalar::Int(from), Scalar::Float(_)) => {
                let op = if from.is_signed() { Op::ConvertSToF } else { Op::ConvertUToF };
                let float = self.out.emit(op, ty, &[value.id]);
                self.exact(float)
            }
            (Scalar::Float(_), Scalar::Float(_)) => {
                let float = self.out.emit(Op::FConvert, ty, &[value.id]);
                self.exact(float)
            }
            (Scalar::Float(_), Scalar::Int(to)) => self.saturate(value, source, to),
            _ => return Err(self.refuse(format_args!("cast `{from}` to `{to}`"))),
        })
    }

    fn saturate(&mut self, value: Value, float: Scalar, int: IntType) -> Value {
        let (least, greatest) = int.range().into_inner();
        let ty = self.out.int_type(int.bits());
        let (zero, is_nan) = (self.out.zero(value.ty), self.is_nan(value, float));
        let value = self.out.select(is_nan, zero, value);
        // Both edges are zero or powers of two, so a float holds them exactly.
        let edges = [(Op::FOrdLessThanEqual, least, least), (Op::FOrdGreaterThanEqual, greatest + 1, greatest)];
        let bounds = edges.map(|(beyond, edge, bound)| {
            let edge = self.float(float, edge as f64);
            let is_beyond = self.out.compare(beyond, value, edge);
            (self.exact(is_beyond), self.out.int(int.bits(), bound as u64))
        });
        // Converting a number that does not fit is undefined, even if the result goes unused.
        let fitting = bounds.iter().fold(value, |value, &(is_beyond, _)| self.out.select(is_beyond, zero, value));
        let op = if int.is_signed() { Op::ConvertFToS } else { Op::ConvertFToU };
        let converted = self.out.emit(op, ty, &[fitting.id]);
        let converted = self.exact(converted);
        bounds.iter().fold(converted, |result, &(is_beyond, bound)| self.out.select(is_beyond, bound, result))
    }

    /// Goes by the bits, since a driver may assume that there is no NaN, and fold `OpIsNan` away.
    fn is_nan(&mut self, value: Value, float: Scalar) -> Value {
        let (bits, unsigned) = (self.encode(value, float), self.out.int(float.bits(), (1 << (float.bits() - 1)) - 1));
        let magnitude = self.out.operate(Op::BitwiseAnd, bits, unsigned);
        let infinity = if float.bits() == 64 { f64::INFINITY.to_bits() } else { f32::INFINITY.to_bits().into() };
        let infinity = self.out.int(float.bits(), infinity);
        self.out.compare(Op::UGreaterThan, magnitude, infinity)
    }

    fn check_rune(&mut self, code: Value, int: IntType) {
        // The surrogates move to the bottom, and then wrap to the top, where negative numbers already are.
        let code = self.resize(code, int, IntType::U64);
        let [first, count, end] =
            [FIRST_SURROGATE, SURROGATES, CODE_POINTS - SURROGATES].map(|it| self.out.int(64, it));
        let moved = self.out.operate(Op::BitwiseXor, code, first);
        let wrapped = self.out.operate(Op::ISub, moved, count);
        let is_invalid = self.out.compare(Op::UGreaterThanEqual, wrapped, end);
        self.fail_if(is_invalid, Fault::Rune, &[]);
    }
}
