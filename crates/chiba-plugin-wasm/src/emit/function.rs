//! The state of translating one function, and what each instruction becomes.

use chiba_ir::IntType;
use chiba_ir::bir::memory::{ARRAY_CAPACITY_OFFSET, ARRAY_DATA_OFFSET, ARRAY_LEN_OFFSET, Holder, Placements};
use chiba_ir::bir::{self, Const, Op, Value};
use wasm_encoder::{Encode, InstructionSink, ValType};

use super::calls::Frame;
use super::flow::Flow;
use super::heap::HeapAccess;
use super::locals::{Home, Locals};
use super::references::References;
use super::{Emitted, control, machine_type, unknown};
use crate::fragment::{Export, Function, FunctionType, HOLE_BYTES, Hole, Machine, Reference, Visibility, opcode};

/// Engines agree on these limits, and refuse a module that is beyond one.
const MAX_PARAMS: usize = 1000;
const MAX_LOCALS: usize = 30_000;
const MAX_BODY_BYTES: usize = 7_654_321;

const U64: bir::Type = bir::Type::Int(IntType::U64);

pub struct Emitter<'a, 'r> {
    pub function: &'a bir::Function,
    pub references: &'r mut References<'a>,
    pub locals: Locals<'a>,
    pub placements: Placements,
    /// `None` if the function makes no call that could recurse.
    pub frame: Option<Frame>,
    pub heap: HeapAccess,
    /// Why a folded value could not be pushed.
    fault: Option<String>,
    code: Vec<u8>,
    holes: Vec<Hole>,
}

impl<'a, 'r> Emitter<'a, 'r> {
    pub fn emit(function: &'a bir::Function, references: &'r mut References<'a>) -> Emitted<Function<'a>> {
        let flow = Flow::of(&function.blocks);
        let mut locals = Locals::assign(&flow);
        let frame = Frame::of(&flow, &mut locals);
        let (placements, heap) = (Placements::default(), HeapAccess::of(function));
        let mut emitter = Self {
            function,
            references,
            locals,
            placements,
            frame,
            heap,
            fault: None,
            code: Vec::new(),
            holes: Vec::new(),
        };
        emitter.enter_frame();
        control::emit_blocks(&mut emitter, &flow)?;
        emitter.out().unreachable().end();
        emitter.fault.take().map_or_else(|| emitter.finish(), Err)
    }

    fn finish(mut self) -> Emitted<Function<'a>> {
        let bir::Function { symbol, linkage, signature, .. } = self.function;
        let (params, locals) = self.locals.types.split_at(signature.params.len());
        let mut body = Vec::with_capacity(self.code.len() + 2 * locals.len() + 1);
        locals.chunk_by(PartialEq::eq).count().encode(&mut body);
        for run in locals.chunk_by(PartialEq::eq) {
            run.len().encode(&mut body);
            ValType::from(run[0]).encode(&mut body);
        }
        self.holes.iter_mut().for_each(|hole| hole.offset += body.len() as u32);
        body.extend(self.code);

        within_limit("parameters", params.len(), MAX_PARAMS)?;
        within_limit("locals", self.locals.types.len(), MAX_LOCALS)?;
        within_limit("bytes of code", body.len(), MAX_BODY_BYTES)?;
        Ok(Function {
            name: symbol.to_string().into(),
            visibility: if *linkage == bir::Linkage::Local { Visibility::Fragment } else { Visibility::Module },
            export: export(self.function)?,
            ty: FunctionType { params: params.to_vec(), result: signature.result.map(machine_type) },
            body: body.into(),
            holes: self.holes,
        })
    }

    pub fn out(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.code)
    }

    /// An instruction whose first immediate is left to the link step.
    pub fn with_hole(&mut self, opcode: u8, reference: u32) {
        self.code.push(opcode);
        self.holes.push(Hole { offset: self.code.len() as u32, reference });
        self.code.extend([0; HOLE_BYTES]);
    }

    /// An indirect call through the module's one table.
    pub fn through_table(&mut self, opcode: u8, ty: FunctionType) {
        let ty = self.references.add(Reference::Type(ty));
        self.with_hole(opcode, ty);
        self.code.push(0);
    }

    /// Pushes an address, or another number that the link step chooses.
    pub fn push_reference(&mut self, reference: Reference<'a>) {
        let reference = self.references.add(reference);
        self.with_hole(opcode::I32_CONST, reference);
    }

    /// Pushes an integer with the low bits of `value`.
    pub fn push_int(&mut self, ty: Machine, value: i128) {
        match ty {
            Machine::I64 => self.out().i64_const(value as i64),
            _ => self.out().i32_const(value as i32),
        };
    }

    pub fn push(&mut self, value: Value) {
        match self.locals.home(value) {
            Home::Local(local) => _ = self.out().local_get(local),
            Home::Constant(constant) => self.push_constant(constant, machine_type(self.locals.ty(value))),
            Home::Folded(op) => {
                if let Err(fault) = self.compute(op, value, self.locals.ty(value)) {
                    self.fault = Some(fault);
                }
            }
        }
    }

    pub fn push_all(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.push(value));
    }

    pub fn pop_into(&mut self, value: Value) {
        match self.locals.home(value) {
            Home::Local(local) => self.out().local_set(local),
            Home::Constant(_) | Home::Folded(_) => self.out().drop(),
        };
    }

    fn push_constant(&mut self, constant: &'a Const, ty: Machine) {
        match *constant {
            Const::Bool(value) => self.push_int(ty, value.into()),
            Const::Int(value) => self.push_int(ty, value),
            Const::Float(bits) => self.push_float(ty, f64::from_bits(bits)),
            Const::Immediate(tag) => self.push_int(ty, i128::from(tag) << 1 | 1),
            Const::Text(ref text) => self.push_reference(Reference::Text(text)),
            _ => unreachable!("the constant {constant:?} needs a local"),
        }
    }

    pub fn push_float(&mut self, ty: Machine, value: f64) {
        match ty {
            Machine::F32 => self.out().f32_const((value as f32).into()),
            _ => self.out().f64_const(value.into()),
        };
    }

    pub fn inst(&mut self, inst: &'a bir::Inst) -> Emitted {
        match (&inst.op, inst.result) {
            (_, Some((value, _))) if !matches!(self.locals.home(value), Home::Local(_)) => return Ok(()),
            (Op::Call { callee, args }, _) => self.call(callee, args),
            (Op::CallClosure { closure, args }, result) => self.call_closure(*closure, args, result.map(|it| it.1)),
            (Op::CallImport { import, args }, result) => self.call_import(import, args, result.map(|it| it.1))?,
            (op, Some((value, ty))) => self.compute(op, value, ty)?,
            (op, None) => self.perform(op)?,
        }
        if let Some((value, _)) = inst.result {
            self.pop_into(value);
        }
        Ok(())
    }

    /// Leaves `result` on the stack. Its local may be used on the way.
    fn compute(&mut self, op: &'a Op, result: Value, ty: bir::Type) -> Emitted {
        match *op {
            Op::Const(Const::String(ref text)) => self.share_static(Reference::String(text)),
            Op::Unary(op, operand) => self.unary(op, operand)?,
            Op::Binary(op, left, right) => self.binary(op, left, right)?,
            Op::Cast(operand) => self.cast(operand, ty),
            Op::Bitcast(operand) => self.bitcast(operand),
            Op::New { tag, ref fields } => self.new_object(result, Holder::Object, tag, fields),
            Op::Tag(object) => self.tag(object),
            Op::Field { object, ref shape, index } => {
                let offset = self.placements.offset(Holder::Object, shape, index);
                self.load_from(object, offset, ty);
            }
            Op::Closure { ref function, ref captures } => self.new_closure(result, function, captures),
            Op::Capture { closure, ref shape, index } => {
                let offset = self.placements.offset(Holder::Closure, shape, index);
                self.load_from(closure, offset, ty);
            }
            Op::ArrayNew { element, capacity } => self.new_array(element, capacity),
            Op::ArrayLen(array) => self.load_from(array, ARRAY_LEN_OFFSET, U64),
            Op::ArrayCapacity(array) => self.load_from(array, ARRAY_CAPACITY_OFFSET, U64),
            Op::ArrayGet { array, index } => {
                let offset = self.push_element(array, index, ty);
                self.load(offset, ty);
            }
            Op::ArrayData(array) => {
                self.push(array);
                self.out().i32_const(ARRAY_DATA_OFFSET.cast_signed()).i32_add();
            }
            Op::Load(address) => {
                self.load_from(address, 0, ty);
                if ty == bir::Type::Bool {
                    self.normalize(ty);
                }
            }
            Op::GlobalGet(ref path) => {
                self.push_reference(Reference::Static(path.as_str()));
                self.load(0, ty);
            }
            Op::RuntimeState => self.push_reference(Reference::RuntimeState),
            // The stack is not in memory.
            Op::StackAddress => self.push_int(Machine::I64, 0),
            _ => return unknown(op),
        }
        Ok(())
    }

    fn perform(&mut self, op: &'a Op) -> Emitted {
        match *op {
            Op::SetField { object, ref shape, index, value } => {
                let offset = self.placements.offset(Holder::Object, shape, index);
                self.store_into(object, offset, value);
            }
            Op::ArraySetLen { array, len } => self.store_into(array, ARRAY_LEN_OFFSET, len),
            Op::ArraySet { array, index, value } => {
                let offset = self.push_element(array, index, self.locals.ty(value));
                self.store(offset, value);
            }
            Op::Store { address, value } => self.store_into(address, 0, value),
            Op::GlobalSet(ref path, value) => {
                self.push_reference(Reference::Static(path.as_str()));
                self.store(0, value);
            }
            Op::CheckStack => self.check_stack(),
            Op::Retain(object) => self.retain(object),
            Op::Release(object) => self.release(object),
            _ => return unknown(op),
        }
        Ok(())
    }
}

fn export(function: &bir::Function) -> Emitted<Option<Export<'_>>> {
    let Some(name) = &function.export else { return Ok(None) };
    let params: Vec<_> = function.signature.params.iter().map(|param| param.0).collect();
    if !function.symbol.type_args.is_empty() {
        return Err("a generic function cannot be exported".into());
    }
    if params.iter().chain(&function.signature.result).any(|&ty| ty == bir::Type::Object) {
        return Err("an exported function may take and give only numbers, `bool` and pointers".into());
    }
    Ok(Some(Export { name: name.as_str(), params }))
}

fn within_limit(what: &str, needed: usize, limit: usize) -> Emitted {
    if needed > limit {
        return Err(format!("the function needs {needed} {what}, and the limit for WASM is {limit}"));
    }
    Ok(())
}
