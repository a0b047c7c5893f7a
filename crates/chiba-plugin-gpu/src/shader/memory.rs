//! Buffers, what the host puts into them, and faults.

use chiba_ir::cir::{Expr, ExprKind};
use chiba_ir::{IntType, Type};
use chiba_plugin::Error;
use spirv::{Decoration, Op, Scope, StorageClass};

use super::Translator;
use crate::builder::{Builder, Place, Value};
use crate::host;
use crate::layout::{FIRST_ARRAY_BINDING, Fault, OUTPUT_BINDING, SCALARS_BINDING, STATUS_BINDING, Scalar, Status};

/// A storage buffer of 32-bit or 64-bit words.
#[derive(Clone, Copy)]
pub struct Buffer(Place);

impl Buffer {
    fn declare(out: &mut Builder, name: &str, binding: u32, bits: u32) -> Self {
        let word = out.int_type(bits);
        let words = out.distinct_type(Op::TypeRuntimeArray, &[word]);
        let block = out.distinct_type(Op::TypeStruct, &[words]);
        let pointer = out.global(name, StorageClass::StorageBuffer, block).pointer;
        out.name(words, &format!("{name}_words"));
        out.name(block, &format!("{name}_block"));
        out.decorate(words, Decoration::ArrayStride, &[bits.max(32) / 8]);
        out.decorate(block, Decoration::Block, &[]);
        out.decorate_member(block, 0, Decoration::Offset, &[0]);
        if binding >= SCALARS_BINDING {
            out.decorate_member(block, 0, Decoration::NonWritable, &[]);
        }
        out.decorate(pointer, Decoration::DescriptorSet, &[0]);
        out.decorate(pointer, Decoration::Binding, &[binding]);
        Self(Place { pointer, content: word })
    }

    fn at(self, out: &mut Builder, index: Value) -> Place {
        let Self(Place { pointer, content }) = self;
        let (ty, member) = (out.pointer_type(StorageClass::StorageBuffer, content), out.word(0));
        Place { pointer: out.emit(Op::AccessChain, ty, &[pointer, member.id, index.id]).id, content }
    }
}

pub struct BoundArray {
    pub source: Expr,
    pub element: Scalar,
    buffer: Buffer,
}

pub struct Memory {
    status: Buffer,
    output: Buffer,
    scalar_words: Buffer,
    pub scalars: Vec<Expr>,
    pub arrays: Vec<BoundArray>,
    /// The first fault of this invocation, or zero, and then its details, as in [`FAULT_WORDS`].
    fault: [Place; 5],
}

const FAULT_WORDS: [Status; 5] = [Status::Fault, Status::Site, Status::IndexLow, Status::IndexHigh, Status::Length];
const FAULT_NAMES: [&str; 5] = ["fault", "fault_site", "fault_index_low", "fault_index_high", "fault_length"];

impl Memory {
    pub fn declare(out: &mut Builder, element: Scalar) -> Self {
        let word = out.int_type(32);
        Self {
            status: Buffer::declare(out, "status", STATUS_BINDING, 32),
            output: Buffer::declare(out, "output", OUTPUT_BINDING, element.bits()),
            scalar_words: Buffer::declare(out, "scalars", SCALARS_BINDING, 64),
            scalars: Vec::new(),
            arrays: Vec::new(),
            fault: FAULT_NAMES.map(|name| out.global(name, StorageClass::Private, word)),
        }
    }

    /// The number of the array's buffer, which is declared once.
    pub fn bind(&mut self, out: &mut Builder, source: Expr, element: Scalar) -> u32 {
        if let Some(known) = self.arrays.iter().position(|bound| bound.source == source) {
            return known as u32;
        }
        let number = self.arrays.len() as u32;
        let buffer = Buffer::declare(out, &format!("array{number}"), FIRST_ARRAY_BINDING + number, element.bits());
        self.arrays.push(BoundArray { source, element, buffer });
        number
    }
}

impl Translator<'_> {
    /// Has the host evaluate `source`, which has no effects, and gives its value on the device.
    pub(super) fn import(&mut self, source: Expr) -> Result<Value, Error> {
        let ty = self.value_type(&source.ty)?;
        if let Some(scalar) = Scalar::of(&source.ty) {
            let scalars = &mut self.memory.scalars;
            let index = scalars.iter().position(|known| *known == source).unwrap_or_else(|| {
                scalars.push(source);
                scalars.len() - 1
            });
            let index = self.out.word(index as u32);
            let place = self.memory.scalar_words.at(&mut self.out, index);
            let bits = self.out.load(place);
            let bits = if scalar.bits() == 64 { bits } else { self.low_word(bits) };
            return Ok(self.decode(bits, scalar));
        }
        let members = match Scalar::within(&source.ty) {
            Some(element) => self.bind_array(source, element)?,
            None => {
                let field = |(name, ty)| host::node(ExprKind::Field { base: Box::new(source.clone()), name }, ty);
                self.fields(&source.ty)?.into_iter().map(|it| self.import(field(it))).collect::<Result<_, _>>()?
            }
        };
        Ok(self.construct(ty, &members))
    }

    fn bind_array(&mut self, source: Expr, element: Scalar) -> Result<Vec<Value>, Error> {
        let length = self.import(host::length(source.clone()))?;
        let number = self.memory.bind(&mut self.out, source, element);
        // No buffer has more bytes than 32 bits can count.
        Ok(vec![self.out.word(number), self.low_word(length)])
    }

    pub(super) fn array_length(&mut self, array: Value) -> Value {
        let word = self.out.int_type(32);
        let length = self.out.emit(Op::CompositeExtract, word, &[array.id, 1]);
        self.resize(length, IntType::U32, IntType::U64)
    }

    pub(super) fn array_element(&mut self, array: Value, index: Value, ty: &Type) -> Result<Value, Error> {
        let element = self.scalar(ty)?;
        let length = self.array_length(array);
        let is_outside = self.out.compare(Op::UGreaterThanEqual, index, length);
        let high = self.out.operate_with(Op::ShiftRightLogical, index, 32);
        let details = [index, high, length].map(|wide| self.low_word(wide));
        self.fail_if(is_outside, Fault::Index, &details);
        let first = self.out.word(0);
        let index = self.out.select(is_outside, first, details[0]);
        let (index, shift) = self.locate(index, element);

        // The driver folds these tests away wherever it can tell which array is meant.
        let number = self.out.emit(Op::CompositeExtract, index.ty, &[array.id, 0]);
        let zero = self.out.int(element.bits(), 0);
        let word = self.out.variable(zero.ty);
        self.out.store(word, zero);
        let candidates = self.memory.arrays.iter().zip(0..).filter(|(bound, _)| bound.element == element);
        for (bound, candidate) in candidates {
            let candidate = self.out.word(candidate);
            let is_meant = self.out.compare(Op::IEqual, number, candidate);
            let merge = self.out.begin_if(is_meant);
            let place = bound.buffer.at(&mut self.out, index);
            let loaded = self.out.load(place);
            self.out.store(word, loaded);
            self.out.end_if(merge);
        }
        let word = self.out.load(word);
        let bits = shift.map_or(word, |shift| self.out.operate(Op::ShiftRightLogical, word, shift));
        Ok(self.decode(bits, element))
    }

    pub(super) fn write_element(&mut self, index: Value, value: Value, element: Scalar) {
        let bits = self.encode(value, element);
        let (index, shift) = self.locate(index, element);
        let place = self.memory.output.at(&mut self.out, index);
        let Some(shift) = shift else { return self.out.store(place, bits) };
        let bits = self.out.operate_with(Op::BitwiseAnd, bits, (1 << element.bits()) - 1);
        let bits = self.out.operate(Op::ShiftLeftLogical, bits, shift);
        self.atomic(Op::AtomicOr, place, bits);
    }

    /// The word that holds an element, and where in it, if it holds several.
    fn locate(&mut self, index: Value, element: Scalar) -> (Value, Option<Value>) {
        if element.bits() >= 32 {
            return (index, None);
        }
        let per_word = 32 / element.bits();
        let position = self.out.operate_with(Op::BitwiseAnd, index, per_word - 1);
        let shift = self.out.operate_with(Op::IMul, position, element.bits());
        (self.out.operate_with(Op::ShiftRightLogical, index, per_word.ilog2()), Some(shift))
    }

    /// The scalar in the low bits of a word.
    pub(super) fn decode(&mut self, bits: Value, scalar: Scalar) -> Value {
        match scalar {
            Scalar::Bool => {
                let byte = self.wrap(bits, IntType::U8);
                self.out.compare_with_zero(Op::INotEqual, byte)
            }
            Scalar::Int(int) => self.wrap(bits, int),
            Scalar::Float(_) => {
                let ty = self.scalar_type(scalar);
                self.out.emit(Op::Bitcast, ty, &[bits.id])
            }
        }
    }

    pub(super) fn encode(&mut self, value: Value, scalar: Scalar) -> Value {
        match scalar {
            Scalar::Bool => {
                let (one, zero) = (self.out.word(1), self.out.word(0));
                self.out.select(value, one, zero)
            }
            Scalar::Int(_) => value,
            Scalar::Float(_) => {
                let ty = self.out.int_type(scalar.bits());
                self.out.emit(Op::Bitcast, ty, &[value.id])
            }
        }
    }

    fn atomic(&mut self, op: Op, place: Place, value: Value) {
        let (scope, relaxed) = (self.out.word(Scope::Device as u32), self.out.word(0));
        self.out.emit(op, value.ty, &[place.pointer, scope.id, relaxed.id, value.id]);
    }

    pub(super) fn set_status(&mut self, op: Op, word: Status, value: Value) {
        let index = self.out.word(word as u32);
        let place = self.memory.status.at(&mut self.out, index);
        self.atomic(op, place, value);
    }

    pub(super) fn clear_fault(&mut self) {
        let zero = self.out.word(0);
        self.memory.fault.into_iter().for_each(|place| self.out.store(place, zero));
    }

    pub(super) fn is_sound(&mut self) -> Value {
        let fault = self.out.load(self.memory.fault[0]);
        self.out.compare_with_zero(Op::IEqual, fault)
    }

    /// Notes the first fault. The invocation goes on with harmless values, but runs no more loops.
    pub(super) fn fail_if(&mut self, condition: Value, fault: Fault, details: &[Value]) {
        let is_sound = self.is_sound();
        let is_first = self.out.operate(Op::LogicalAnd, condition, is_sound);
        let merge = self.out.begin_if(is_first);
        let cause = [self.out.word(fault as u32), self.out.word(self.frame.site)];
        for (place, value) in self.memory.fault.into_iter().zip(cause.iter().chain(details)) {
            self.out.store(place, *value);
        }
        self.out.end_if(merge);
    }

    pub(super) fn report_fault(&mut self, element: Value) {
        let fault = self.out.load(self.memory.fault[0]);
        let has_failed = self.out.compare_with_zero(Op::INotEqual, fault);
        let merge = self.out.begin_if(has_failed);
        self.set_status(Op::AtomicUMin, Status::FirstFailed, element);
        for (word, place) in FAULT_WORDS.into_iter().zip(self.memory.fault) {
            let value = self.out.load(place);
            self.set_status(Op::AtomicExchange, word, value);
        }
        self.out.end_if(merge);
    }
}
