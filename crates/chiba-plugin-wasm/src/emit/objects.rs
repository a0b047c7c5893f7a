//! Objects, closures and arrays in linear memory, laid out as [`memory`] says.

use chiba_ir::bir::memory::{self, Holder};
use chiba_ir::bir::{self, Helper, Value};
use chiba_ir::{IntType, Symbol};
use wasm_encoder::{BlockType, MemArg, MemArgTarget, ValType};

use super::function::Emitter;
use super::{is_signed, machine_type};
use crate::fragment::Machine::{F32, F64, I32, I64};
use crate::fragment::Reference;

pub fn access(offset: u32, bytes: u32) -> MemArg {
    MemArg { offset: offset.into(), align: bytes.ilog2(), target: MemArgTarget::Memory(0), ordering: None }
}

impl<'a> Emitter<'a, '_> {
    pub fn load_from(&mut self, base: Value, offset: u32, ty: bir::Type) {
        self.push(base);
        self.load(offset, ty);
    }

    /// Reads from the address on the stack. Of a stored address it reads the low half.
    pub fn load(&mut self, offset: u32, ty: bir::Type) {
        let (bytes, mut out) = (memory::size_of(ty), self.out());
        match (machine_type(ty), bytes, is_signed(ty)) {
            (I32, 1, true) => out.i32_load8_s(access(offset, 1)),
            (I32, 1, false) => out.i32_load8_u(access(offset, 1)),
            (I32, 2, true) => out.i32_load16_s(access(offset, 2)),
            (I32, 2, false) => out.i32_load16_u(access(offset, 2)),
            (I32, ..) => out.i32_load(access(offset, 4)),
            (I64, ..) => out.i64_load(access(offset, 8)),
            (F32, ..) => out.f32_load(access(offset, 4)),
            (F64, ..) => out.f64_load(access(offset, 8)),
        };
    }

    pub fn store_into(&mut self, base: Value, offset: u32, value: Value) {
        self.push(base);
        self.store(offset, value);
    }

    /// Writes to the address on the stack.
    pub fn store(&mut self, offset: u32, value: Value) {
        self.push(value);
        self.store_pushed(offset, self.locals.ty(value));
    }

    fn store_pushed(&mut self, offset: u32, ty: bir::Type) {
        let (bytes, mut out) = (memory::size_of(ty), self.out());
        let access = access(offset, bytes);
        match (machine_type(ty), bytes) {
            (I32, 1) => out.i32_store8(access),
            (I32, 2) => out.i32_store16(access),
            (I32, 4) => out.i32_store(access),
            (I32, _) => out.i64_extend_i32_u().i64_store(access),
            (I64, _) => out.i64_store(access),
            (F32, _) => out.f32_store(access),
            (F64, _) => out.f64_store(access),
        };
    }

    pub fn new_object(&mut self, object: Value, holder: Holder, tag: u16, fields: &[Value]) {
        let shape: Vec<_> = fields.iter().map(|&field| self.locals.ty(field)).collect();
        let placement = holder.place(&shape);
        self.allocate(object, &placement, tag);
        for (&field, offset) in fields.iter().zip(placement.offsets) {
            self.store_into(object, offset, field);
        }
        self.push(object);
    }

    pub fn new_closure(&mut self, closure: Value, function: &Symbol, captures: &[Value]) {
        let function = self.references.own(function);
        if captures.is_empty() {
            return self.share_static(Reference::Closure(function));
        }
        self.new_object(closure, Holder::Closure, 0, captures);
        self.push_reference(Reference::Code(function));
        self.store_pushed(memory::FIELDS_OFFSET, bir::Type::Object);
        self.push(closure);
    }

    pub fn new_array(&mut self, element: bir::Type, capacity: Value) {
        self.push(capacity);
        self.out().i64_const(memory::size_of(element).into()).i32_const(memory::array_header(element).cast_signed());
        self.push_site();
        self.call_helper(Helper::AllocArray);
    }

    /// Pushes a static object, with one more count.
    pub fn share_static(&mut self, object: Reference<'a>) {
        std::iter::repeat_n(object, 3).for_each(|object| self.push_reference(object));
        self.out().i32_load(access(0, 4)).i32_const(1).i32_add().i32_store(access(0, 4));
    }

    /// Pushes a base for an element of an array, and gives the offset from there.
    pub fn push_element(&mut self, array: Value, index: Value, element: bir::Type) -> u32 {
        let size = memory::size_of(element);
        self.push(array);
        if let Some(small) = self.locals.known(index).and_then(|index| u16::try_from(index).ok()) {
            return memory::ARRAY_DATA_OFFSET + u32::from(small) * size;
        }
        self.push(index);
        self.out().i32_wrap_i64();
        if size > 1 {
            self.out().i32_const(size.ilog2().cast_signed()).i32_shl();
        }
        self.out().i32_add();
        memory::ARRAY_DATA_OFFSET
    }

    pub fn tag(&mut self, object: Value) {
        self.push(object);
        self.out().i32_const(1).i32_and().if_(BlockType::Result(ValType::I32));
        self.push(object);
        self.out().i32_const(1).i32_shr_u().else_();
        self.load_from(object, memory::HEADER_OFFSET, bir::Type::Int(IntType::U16));
        self.out().end();
    }
}
