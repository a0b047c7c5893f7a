//! Lowering the blocks of one function, and choosing what each instruction becomes.

use chiba_ir::bir::memory::{ARRAY_CAPACITY_OFFSET, ARRAY_DATA_OFFSET, ARRAY_LEN_OFFSET, Holder, Placements};
use chiba_ir::bir::{self, Const, Op, Value};
use chiba_lir::{self as lir, BinaryOp, BlockId, Conversion, Inst, Reg, Symbol, Terminator, Type};
use chiba_optimise::Primitive;
use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::symbols::{Symbols, link_name};
use super::{HeapAccess, Operand, machine_type};

/// A larger function checks the stack even if it makes no call, since its frame might not fit in the margin.
const MOST_UNCHECKED_VALUES: usize = 2048;

pub struct FunctionLowering<'a, 's> {
    pub function: &'a bir::Function,
    pub symbols: &'s mut Symbols<'a>,
    pub heap: HeapAccess,
    /// It computes with floats, whose registers no ordinary call keeps.
    pub has_floats: bool,
    pub out: Builder,
    pub placements: Placements,
    operands: FxHashMap<Value, Operand>,
}

impl<'a, 's> FunctionLowering<'a, 's> {
    pub fn lower(function: &'a bir::Function, symbols: &'s mut Symbols<'a>, heap: HeapAccess) -> lir::Function {
        let values = function.blocks.iter().map(|block| block.params.len() + block.insts.len()).sum();
        let operands = FxHashMap::with_capacity_and_hasher(values, Default::default());
        let computes_float =
            |inst: &bir::Inst| matches!((&inst.op, inst.result), (Op::Binary(..), Some((_, bir::Type::Float(_)))));
        let has_floats = heap == HeapAccess::Inline && function.insts().any(computes_float);
        let out = Builder::new(function.blocks.len());
        let mut lowering =
            Self { function, symbols, heap, has_floats, out, placements: Placements::default(), operands };
        let is_unchecked = values > MOST_UNCHECKED_VALUES && !function.insts().any(|inst| inst.op == Op::CheckStack);
        for (index, id) in bir::postorder(&function.blocks).into_iter().rev().enumerate() {
            lowering.enter(id);
            if index == 0 && is_unchecked {
                lowering.check_stack();
            }
            lowering.block(id);
        }
        let linkage = match function.linkage {
            bir::Linkage::Public => lir::Linkage::Public,
            bir::Linkage::Local => lir::Linkage::Local,
            _ => unreachable!("unknown linkage {:?}", function.linkage),
        };
        let result = function.signature.result.map(machine_type);
        lir::Function { name: link_name(&function.symbol), linkage, result, blocks: lowering.out.finish() }
    }

    pub fn operand(&self, value: Value) -> Operand {
        self.operands[&value]
    }

    pub fn reg(&self, value: Value) -> Reg {
        self.operand(value).reg
    }

    pub fn address(&mut self, symbol: Symbol) -> Reg {
        self.out.value(Inst::Address(symbol))
    }

    fn enter(&mut self, id: bir::BlockId) {
        self.out.start_block(name_of(id));
        for &(value, ty) in &self.function.blocks[id.0 as usize].params {
            self.operands.insert(value, Operand { reg: self.out.param(machine_type(ty)), ty, known: None });
        }
    }

    fn block(&mut self, id: bir::BlockId) {
        let block = &self.function.blocks[id.0 as usize];
        for inst in &block.insts {
            let reg = self.op(&inst.op, inst.result.map(|(_, ty)| ty));
            if let (Some((value, ty)), Some(reg)) = (inst.result, reg) {
                let known = if let Op::Const(Const::Int(int)) = inst.op { int.try_into().ok() } else { None };
                self.operands.insert(value, Operand { reg, ty, known });
            }
        }
        let terminator = self.terminator(&block.terminator);
        self.out.end_block(terminator);
    }

    fn op(&mut self, op: &'a Op, result: Option<bir::Type>) -> Option<Reg> {
        match *op {
            Op::Const(ref constant) => Some(self.constant(constant, machine_type(result?))),
            Op::Unary(op, operand) => Some(self.unary(op, self.operand(operand))),
            Op::Binary(op, left, right) => Some(self.binary(op, self.operand(left), self.operand(right))),
            Op::Cast(operand) => Some(self.cast(self.operand(operand), result?)),
            Op::Bitcast(operand) => {
                Some(self.out.value(Inst::Convert(Conversion::Bitcast, machine_type(result?), self.reg(operand))))
            }
            Op::Call { ref callee, ref args }
                if let Some(primitive) = Primitive::of(callee)
                    && !self.symbols.knows(callee) =>
            {
                self.primitive(primitive, args)
            }
            Op::Call { ref callee, ref args } => {
                let call = self.direct_call(callee, args);
                self.emit_call(call, result)
            }
            Op::CallClosure { closure, ref args } => {
                let call = self.closure_call(closure, args);
                self.emit_call(call, result)
            }
            Op::CallImport { ref import, ref args } => self.call_foreign(import, args, result),
            Op::New { tag, ref fields } => Some(self.new_object(Holder::Object, tag, fields)),
            Op::Tag(object) => Some(self.tag(self.reg(object))),
            Op::Field { object, ref shape, index } => Some(self.field(Holder::Object, object, shape, index)),
            Op::SetField { object, ref shape, index, value } => {
                let offset = self.placements.offset(Holder::Object, shape, index);
                self.store(self.reg(object), offset, value)
            }
            Op::Closure { ref function, ref captures } => Some(self.new_closure(function, captures)),
            Op::Capture { closure, ref shape, index } => Some(self.field(Holder::Closure, closure, shape, index)),
            Op::ArrayNew { element, capacity } => Some(self.new_array(element, self.reg(capacity))),
            Op::ArrayLen(array) => Some(self.out.load(Type::I64, self.reg(array), ARRAY_LEN_OFFSET)),
            Op::ArrayCapacity(array) => Some(self.out.load(Type::I64, self.reg(array), ARRAY_CAPACITY_OFFSET)),
            Op::ArraySetLen { array, len } => self.store(self.reg(array), ARRAY_LEN_OFFSET, len),
            Op::ArrayGet { array, index } => {
                let (base, offset) = self.element(array, index, result?);
                Some(self.out.load(machine_type(result?), base, offset))
            }
            Op::ArraySet { array, index, value } => {
                let (base, offset) = self.element(array, index, self.operand(value).ty);
                self.store(base, offset, value)
            }
            Op::ArrayData(array) => {
                Some(self.out.binary_with(BinaryOp::Add, Type::I64, self.reg(array), ARRAY_DATA_OFFSET))
            }
            Op::Load(address) => {
                let loaded = self.out.load(machine_type(result?), self.reg(address), 0);
                Some(self.accept_foreign(loaded, result?))
            }
            Op::Store { address, value } => self.store(self.reg(address), 0, value),
            Op::GlobalGet(ref path) => {
                let storage = self.static_address(path);
                Some(self.out.load(machine_type(result?), storage, 0))
            }
            Op::GlobalSet(ref path, value) => {
                let storage = self.static_address(path);
                self.store(storage, 0, value)
            }
            Op::RuntimeState => Some(self.runtime_state()),
            Op::StackAddress => Some(self.out.value(Inst::StackPointer)),
            Op::CheckStack => {
                self.check_stack();
                None
            }
            Op::Retain(object) => {
                self.retain(self.reg(object));
                None
            }
            Op::Release(object) => {
                self.release(self.reg(object));
                None
            }
            _ => unreachable!("unknown BIR operation {op:?}"),
        }
    }

    fn store(&mut self, base: Reg, offset: u32, value: Value) -> Option<Reg> {
        self.out.store(base, offset, self.reg(value));
        None
    }

    fn static_address(&mut self, path: &chiba_ir::Path) -> Reg {
        let storage = self.symbols.static_storage(path);
        self.address(storage)
    }

    fn constant(&mut self, constant: &'a Const, ty: Type) -> Reg {
        match *constant {
            Const::Bool(value) => self.out.int(ty, value),
            Const::Int(value) => self.out.int(ty, value),
            Const::Float(bits) if ty == Type::F32 => {
                self.out.value(Inst::Const(ty, (f64::from_bits(bits) as f32).to_bits().into()))
            }
            Const::Float(bits) => self.out.value(Inst::Const(ty, bits)),
            Const::Immediate(tag) => self.out.int(ty, u32::from(tag) << 1 | 1),
            Const::String(ref text) => {
                let string = self.symbols.string(text);
                self.share_static(string)
            }
            Const::Text(ref text) => self.text(text),
            _ => unreachable!("unknown BIR constant {constant:?}"),
        }
    }

    pub fn text(&mut self, text: &'a str) -> Reg {
        let text = self.symbols.text(text);
        self.address(text)
    }

    fn terminator(&mut self, terminator: &'a bir::Terminator) -> Terminator {
        match terminator {
            bir::Terminator::Jump(target) => Terminator::Jump(self.target(target)),
            bir::Terminator::Branch { condition, then, otherwise } => Terminator::Branch {
                condition: self.reg(*condition),
                then: self.target(then),
                otherwise: self.target(otherwise),
            },
            bir::Terminator::Switch { value, cases, default } => {
                let ty = machine_type(self.operand(*value).ty);
                let mut cases: Box<[_]> =
                    cases.iter().map(|&(case, block)| (ty.truncate(case as u64), name_of(block))).collect();
                cases.sort_unstable();
                Terminator::Switch { value: self.reg(*value), cases, default: name_of(*default) }
            }
            bir::Terminator::Return(value) => Terminator::Return(value.map(|value| self.reg(value))),
            bir::Terminator::TailCall { callee, args } => Terminator::TailCall(self.direct_call(callee, args)),
            bir::Terminator::TailCallClosure { closure, args } => {
                Terminator::TailCall(self.closure_call(*closure, args))
            }
            bir::Terminator::Unreachable => Terminator::Unreachable,
            _ => unreachable!("unknown BIR terminator {terminator:?}"),
        }
    }

    fn target(&self, target: &bir::Target) -> lir::Target {
        lir::Target { block: name_of(target.block), args: target.args.iter().map(|&arg| self.reg(arg)).collect() }
    }
}

/// The builder's name for a BIR block.
fn name_of(block: bir::BlockId) -> BlockId {
    BlockId(block.0)
}
