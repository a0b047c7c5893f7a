//! Objects, closures and arrays, laid out as [`memory`] says.

use chiba_ir::bir::memory::{self, Holder, Placement};
use chiba_ir::bir::{self, Helper, Shape, Value};
use chiba_lir::{BinaryOp, Conversion, Inst, Reg, Symbol, Target, Terminator, Type};

use super::function::FunctionLowering;
use super::machine_type;
use super::symbols::CODE_MARK;

impl<'a> FunctionLowering<'a, '_> {
    pub fn new_object(&mut self, holder: Holder, tag: u16, fields: &[Value]) -> Reg {
        let placement = holder.place(&self.shape_of(fields));
        let object = self.allocate(&placement, tag);
        self.write_fields(object, &placement, fields);
        object
    }

    pub fn shape_of(&self, fields: &[Value]) -> Vec<bir::Type> {
        fields.iter().map(|&field| self.operand(field).ty).collect()
    }

    pub fn write_fields(&mut self, object: Reg, placement: &Placement, fields: &[Value]) {
        for (&field, &offset) in fields.iter().zip(&placement.offsets) {
            self.out.store(object, offset, self.reg(field));
        }
    }

    pub fn new_closure(&mut self, function: &'a chiba_ir::Symbol, captures: &[Value]) -> Reg {
        let code = self.symbols.function(function);
        if captures.is_empty() {
            let closure = self.symbols.closure(code);
            return self.share_static(closure);
        }
        let closure = self.new_object(Holder::Closure, 0, captures);
        let code = self.address(code);
        let marked = self.out.binary_with(BinaryOp::Add, Type::I64, code, CODE_MARK);
        self.out.store(closure, memory::FIELDS_OFFSET, marked);
        closure
    }

    pub fn new_array(&mut self, element: bir::Type, capacity: Reg) -> Reg {
        let element_bytes = self.out.int(Type::I64, memory::size_of(element));
        let header = self.out.int(Type::I32, memory::array_header(element));
        let site = self.site();
        self.call_allocator(Helper::AllocArray, &[capacity, element_bytes, header, site])
    }

    /// A static object, with one more count.
    pub fn share_static(&mut self, object: Symbol) -> Reg {
        let object = self.address(object);
        let count = self.out.load(Type::I32, object, 0);
        let count = self.out.binary_with(BinaryOp::Add, Type::I32, count, 1);
        self.out.store(object, 0, count);
        object
    }

    pub fn field(&mut self, holder: Holder, object: Value, shape: &Shape, index: u32) -> Reg {
        let offset = self.placements.offset(holder, shape, index);
        self.out.load(machine_type(shape[index as usize]), self.reg(object), offset)
    }

    /// A base and an offset for an element of an array.
    pub fn element(&mut self, array: Value, index: Value, element: bir::Type) -> (Reg, u32) {
        let (array, index, size) = (self.reg(array), self.operand(index), memory::size_of(element));
        if let Some(small) = index.known.and_then(|index| u16::try_from(index).ok()) {
            return (array, memory::ARRAY_DATA_OFFSET + u32::from(small) * size);
        }
        let distance = match size.ilog2() {
            0 => index.reg,
            shift => self.out.binary_with(BinaryOp::Shl, Type::I8, index.reg, shift),
        };
        (self.out.value(Inst::Binary(BinaryOp::Add, array, distance)), memory::ARRAY_DATA_OFFSET)
    }

    pub fn tag(&mut self, object: Reg) -> Reg {
        let (immediate, boxed, join) = (self.out.name_block(), self.out.name_block(), self.out.name_block());
        let condition = self.out.binary_with(BinaryOp::And, Type::I64, object, 1);
        self.out.end_block(Terminator::Branch { condition, then: immediate.into(), otherwise: boxed.into() });

        self.out.start_block(immediate);
        let shifted = self.out.binary_with(BinaryOp::UShr, Type::I8, object, 1);
        let tag = self.out.value(Inst::Convert(Conversion::Truncate, Type::I16, shifted));
        self.out.end_block(Terminator::Jump(Target { block: join, args: [tag].into() }));

        self.out.start_block(boxed);
        let tag = self.out.load(Type::I16, object, memory::HEADER_OFFSET);
        self.out.end_block(Terminator::Jump(Target { block: join, args: [tag].into() }));

        self.out.start_block(join);
        self.out.param(Type::I16)
    }
}
