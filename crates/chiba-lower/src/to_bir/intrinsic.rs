//! Lowers the built-in operations on cells, arrays and pointers.

use chiba_ir::bir::{self, BinaryOp, Helper, Op, Shape, Value, memory};
use chiba_ir::cir::{Expr, Intrinsic};
use chiba_ir::{IntType, Type};
use smallvec::SmallVec;

use super::emitter::Flow;
use super::escape::as_local;
use super::function::{Binding, Lowering};
use super::objects::element_type;
use super::scalar::U64;
use super::variables::Variable;

impl<'a> Lowering<'a, '_> {
    pub fn intrinsic(&mut self, op: Intrinsic, args: &'a [Expr], ty: &Type) -> Flow<Option<Value>> {
        if let (Intrinsic::RefGet | Intrinsic::RefSet, Some(cell)) = (op, args.first().and_then(as_local))
            && let Some(&Binding::Variable(variable)) = self.locals.get(&cell)
        {
            return self.access_variable(variable, args.get(1));
        }
        let values = args.iter().map(|arg| self.value(arg)).collect::<Flow<SmallVec<[_; 3]>>>()?;
        self.apply_intrinsic(op, &values, ty)
    }

    fn apply_intrinsic(&mut self, op: Intrinsic, values: &[Option<Value>], ty: &Type) -> Flow<Option<Value>> {
        let [first, second, third] = [0, 1, 2].map(|index| values.get(index).copied().flatten());
        let op = match op {
            Intrinsic::RefNew => Op::New { tag: 0, fields: first.into_iter().collect() },
            Intrinsic::RefGet => {
                let cell = self.require(first)?;
                return Ok(bir::Type::of(ty).map(|ty| self.out.emit(ty, cell_content(cell, &Shape::from([ty])))));
            }
            Intrinsic::RefSet => {
                let cell = self.require(first)?;
                return Ok(second.inspect(|&value| self.assign_cell(cell, value)));
            }
            Intrinsic::ArrayLen => Op::ArrayLen(self.require(first)?),
            Intrinsic::ArrayGet | Intrinsic::ArrayRead | Intrinsic::ArrayTake => {
                let (array, index) = self.require(first.zip(second))?;
                return Ok(self.read_element(op, array, index, ty));
            }
            Intrinsic::ArrayNew => Op::ArrayNew { element: self.array_element(ty)?, capacity: self.require(first)? },
            Intrinsic::ArrayCapacity => Op::ArrayCapacity(self.require(first)?),
            Intrinsic::ArraySetLen => Op::ArraySetLen { array: self.require(first)?, len: self.require(second)? },
            Intrinsic::ArrayWrite => {
                let Some(value) = third else { return Ok(None) };
                Op::ArraySet { array: self.require(first)?, index: self.require(second)?, value }
            }
            Intrinsic::ArrayData => Op::ArrayData(self.require(first)?),
            Intrinsic::Reinterpret if first.map(|value| self.out.type_of(value)) == bir::Type::of(ty) => {
                return Ok(first);
            }
            Intrinsic::Reinterpret => Op::Bitcast(self.require(first)?),
            Intrinsic::RuntimeState => Op::RuntimeState,
            Intrinsic::StackAddress => Op::StackAddress,
            Intrinsic::KeepAlive => {
                first.into_iter().for_each(|value| self.out.keep_alive(value));
                return Ok(None);
            }
            Intrinsic::PtrRead => Op::Load(self.require(first)?),
            Intrinsic::PtrWrite => {
                let (address, value) = self.require(first.zip(second))?;
                self.out.perform(Op::Store { address, value });
                return Ok(second);
            }
            Intrinsic::PtrOffset => {
                let (address, count) = self.require(first.zip(second))?;
                Op::Cast(self.offset_address(address, count, ty)?)
            }
            Intrinsic::Here => return Ok(Some(self.site())),
            _ => unreachable!("every intrinsic is listed"),
        };
        Ok(self.emit_giving(ty, op))
    }

    /// Reads a `Ref` that has no cell, or assigns `new` to it.
    fn access_variable(&mut self, variable: Option<Variable>, new: Option<&'a Expr>) -> Flow<Option<Value>> {
        let Some(new) = new else {
            return Ok(variable.map(|variable| self.out.variables.get(variable)));
        };
        let new = self.value(new)?;
        if let Some((variable, new)) = variable.zip(new) {
            self.out.variables.set(variable, new);
        }
        Ok(new)
    }

    fn assign_cell(&mut self, cell: Value, value: Value) {
        let ty = self.out.type_of(value);
        let shape = Shape::from([ty]);
        let old = (ty == bir::Type::Object).then(|| self.out.take(ty, cell_content(cell, &shape)));
        self.out.perform(Op::SetField { object: cell, shape, index: 0, value });
        // The old value may be all that holds the new one, or the cell.
        if let Some(old) = old {
            self.out.keep_alive(old);
        }
    }

    fn read_element(&mut self, op: Intrinsic, array: Value, index: Value, ty: &Type) -> Option<Value> {
        if op == Intrinsic::ArrayGet {
            let len = self.out.emit(U64, Op::ArrayLen(array));
            let is_within = self.operate(BinaryOp::Lt, index, len);
            self.check(is_within, Helper::TrapIndex, &[index, len]);
        }
        let (ty, read) = (bir::Type::of(ty)?, Op::ArrayGet { array, index });
        let moves_object = op == Intrinsic::ArrayTake && ty == bir::Type::Object;
        Some(if moves_object { self.out.take(ty, read) } else { self.out.emit(ty, read) })
    }

    /// The address `count` elements on, as an integer.
    fn offset_address(&mut self, address: Value, count: Value, pointer: &Type) -> Flow<Value> {
        let element = self.require(if let Type::Ptr(element) = pointer { Some(element) } else { None })?;
        let size = memory::size_of(element_type(element));
        let bytes = if size == 1 { count } else { self.operate_with(BinaryOp::Shl, count, size.ilog2().into()) };
        let address = self.convert(address, bir::Type::Int(IntType::I64));
        Ok(self.operate(BinaryOp::Add, address, bytes))
    }
}

fn cell_content(cell: Value, shape: &Shape) -> Op {
    Op::Field { object: cell, shape: shape.clone(), index: 0 }
}
