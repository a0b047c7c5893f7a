//! The types of BIR instructions.

use super::bir_function::{Checker, check_type, describe};
use super::{Checked, check_float, check_int, ensure};
use crate::bir::memory::{MAX_SLOTS, Placement};
use crate::bir::{BinaryOp, Const, Inst, Linkage, Op, Ownership, Type, UnaryOp, Value};
use crate::{FloatType, IntType, Path, Symbol};

const U64: Type = Type::Int(IntType::U64);

impl<'a> Checker<'a, '_> {
    pub(super) fn inst(&mut self, inst: &'a Inst) -> Checked {
        let written = inst.result.map(|(_, ty)| ty);
        let given = self.result(&inst.op, written)?;
        ensure!(given == written, "this gives {}, but defines {}", describe(given), describe(written));
        Ok(())
    }

    /// Checks the operands, and gives the type of the result. Some instructions take that from what is `written`.
    fn result(&mut self, op: &'a Op, written: Option<Type>) -> Checked<Option<Type>> {
        let chosen = || written.ok_or_else(|| String::from("this gives a value, but defines nothing"));
        let object = |value: &Value| self.expect(*value, Type::Object);
        let element = |array: &Value, index: &Value| object(array).and_then(|()| self.expect(*index, U64));
        match op {
            Op::Const(value) => check_const(value, chosen()?).and(Ok(written)),
            Op::Unary(op, operand) => unary(*op, self.type_of(*operand)).map(Some),
            Op::Binary(op, left, right) => binary(*op, self.type_of(*left), self.type_of(*right)).map(Some),
            Op::Cast(value) => check_cast(self.type_of(*value), chosen()?).and(Ok(written)),
            Op::Bitcast(value) => bitcast(self.type_of(*value)).map(Some),
            Op::Call { callee, args } => self.call(callee, args),
            Op::CallClosure { closure, .. } => object(closure).and(Ok(written)),
            Op::CallImport { args, .. } => {
                args.iter().map(|&arg| self.type_of(arg)).chain(written).try_for_each(check_raw).and(Ok(written))
            }
            Op::New { fields, .. } => {
                check_shape(&self.shape(fields), Placement::of_object).and(Ok(Some(Type::Object)))
            }
            Op::Tag(value) => object(value).and(Ok(Some(Type::Int(IntType::U16)))),
            Op::Field { object: value, shape, index } => {
                object(value).and(member(shape, *index, Placement::of_object)).map(Some)
            }
            Op::SetField { object: target, shape, index, value } => {
                object(target).and(self.expect(*value, member(shape, *index, Placement::of_object)?)).and(Ok(None))
            }
            Op::Closure { function, captures } => self.closure(function, captures).and(Ok(Some(Type::Object))),
            Op::Capture { closure, shape, index } => {
                object(closure).and(member(shape, *index, Placement::of_closure)).map(Some)
            }
            Op::ArrayNew { element, capacity } => {
                check_type(*element).and(self.expect(*capacity, U64)).and(Ok(Some(Type::Object)))
            }
            Op::ArrayLen(array) | Op::ArrayCapacity(array) => object(array).and(Ok(Some(U64))),
            Op::ArrayGet { array, index } => element(array, index).and(chosen()).map(Some),
            Op::ArraySetLen { array, len: index } | Op::ArraySet { array, index, .. } => {
                element(array, index).and(Ok(None))
            }
            Op::ArrayData(array) => object(array).and(Ok(Some(Type::Ptr))),
            Op::Load(address) => self.expect(*address, Type::Ptr).and(check_raw(chosen()?)).and(Ok(written)),
            Op::Store { address, value } => {
                self.expect(*address, Type::Ptr).and(check_raw(self.type_of(*value))).and(Ok(None))
            }
            Op::GlobalGet(path) => self.global(path, chosen()?).and(Ok(written)),
            Op::GlobalSet(path, value) => self.global(path, self.type_of(*value)).and(Ok(None)),
            Op::RuntimeState => Ok(Some(Type::Ptr)),
            Op::StackAddress => Ok(Some(U64)),
            Op::CheckStack => Ok(None),
            Op::Retain(value) | Op::Release(value) => object(value).and(Ok(None)),
        }
    }

    fn shape(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.type_of(value)).collect()
    }

    fn closure(&self, symbol: &Symbol, captures: &[Value]) -> Checked {
        let Some(function) = self.functions.get(symbol).filter(|function| function.linkage == Linkage::Local) else {
            return Err(format!("{symbol} is not a local function of this unit"));
        };
        let takes_closure = matches!(function.signature.params.first(), Some((Type::Object, _)));
        ensure!(takes_closure, "the first parameter of {symbol} is not an `object`");
        let owns_all = function.signature.params.iter().all(|param| param.1 == Ownership::Owned);
        ensure!(owns_all, "a closure call hands over its arguments, but {symbol} borrows one");
        check_shape(&self.shape(captures), Placement::of_closure)
    }

    /// Storage that no static declares takes its type from its first use in the unit.
    fn global(&mut self, path: &'a Path, used: Type) -> Checked {
        let held = match self.declarations.static_type(path) {
            Some(declared) => Type::of(&declared),
            None => Some(*self.globals.entry(path).or_insert(used)),
        };
        ensure!(held == Some(used), "the static {path} holds {}, but is used as `{used}`", describe(held));
        Ok(())
    }
}

fn check_raw(ty: Type) -> Checked {
    ensure!(ty != Type::Object, "an `object` cannot pass through raw memory or a foreign call");
    Ok(())
}

fn check_shape(shape: &[Type], place: fn(&[Type]) -> Placement) -> Checked {
    let fits = shape.len() < MAX_SLOTS as usize || place(shape).slots <= MAX_SLOTS;
    ensure!(fits, "an object has more than {MAX_SLOTS} slots");
    shape.iter().copied().try_for_each(check_type)
}

fn member(shape: &[Type], index: u32, place: fn(&[Type]) -> Placement) -> Checked<Type> {
    check_shape(shape, place)?;
    shape.get(index as usize).copied().ok_or_else(|| format!("the shape has no index {index}"))
}

fn check_const(value: &Const, ty: Type) -> Checked {
    match (value, ty) {
        (Const::Int(value), Type::Int(int)) => check_int(*value, int),
        (Const::Float(bits), Type::Float(float)) => check_float(*bits, float),
        (Const::Bool(_), Type::Bool)
        | (Const::Immediate(_) | Const::String(_), Type::Object)
        | (Const::Text(_), Type::Ptr) => Ok(()),
        _ => Err(format!("this constant cannot have type `{ty}`")),
    }
}

fn unary(op: UnaryOp, operand: Type) -> Checked<Type> {
    let works = match op {
        UnaryOp::Neg => matches!(operand, Type::Int(_) | Type::Float(_)),
        UnaryOp::Not => matches!(operand, Type::Int(_) | Type::Bool),
        UnaryOp::Sqrt | UnaryOp::Floor | UnaryOp::Abs => matches!(operand, Type::Float(_)),
    };
    ensure!(works, "`{}` does not work on `{operand}`", op.word());
    Ok(operand)
}

fn binary(op: BinaryOp, left: Type, right: Type) -> Checked<Type> {
    use BinaryOp::*;
    let works = match op {
        Shl | Shr => matches!((left, right), (Type::Int(_), Type::Int(_))),
        _ if left != right => false,
        Add | Sub | Mul | Div => matches!(left, Type::Int(_) | Type::Float(_)),
        Rem => matches!(left, Type::Int(_)),
        And | Or | Xor => matches!(left, Type::Int(_) | Type::Bool),
        Eq | Ne | Lt | Le | Gt | Ge => left != Type::Object,
    };
    ensure!(works, "`{}` does not work on `{left}` and `{right}`", op.word());
    Ok(if op.is_comparison() { Type::Bool } else { left })
}

fn check_cast(from: Type, to: Type) -> Checked {
    use Type::*;
    match (from, to) {
        (Int(_) | Float(_), Int(_) | Float(_)) | (Bool | Ptr, Int(_)) | (Int(_), Ptr) => Ok(()),
        _ => Err(format!("`{from}` cannot be cast to `{to}`")),
    }
}

fn bitcast(from: Type) -> Checked<Type> {
    match from {
        Type::Float(FloatType::F32) => Ok(Type::Int(IntType::U32)),
        Type::Float(FloatType::F64) => Ok(U64),
        Type::Int(IntType::U32) => Ok(Type::Float(FloatType::F32)),
        U64 => Ok(Type::Float(FloatType::F64)),
        _ => Err(format!("`bitcast` does not work on `{from}`")),
    }
}
