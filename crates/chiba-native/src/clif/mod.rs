//! Translating a LIR function into Cranelift's IR. Both are in SSA form, so this is one pass.

mod arithmetic;
mod calls;
mod layout;
mod switch;

use chiba_lir::{self as lir, BlockId, Heat, Inst, Reg, Target, Terminator, Type};
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::CondCode;
use cranelift_codegen::ir::{self, BlockArg, InstBuilder, InstructionData, MemFlagsData, TrapCode, types};
use smallvec::SmallVec;

use calls::Declared;
pub use calls::symbol_of;
use layout::LoopDepths;

const UNREACHABLE: TrapCode = TrapCode::unwrap_user(1);
const MEMORY: MemFlagsData = MemFlagsData::new().with_notrap();

/// Fills `out`, which must be empty.
pub fn translate(unit: &lir::Unit, function: &lir::Function, out: &mut ir::Function) {
    let params = function.params().iter().map(|&ty| machine_type(ty));
    out.signature = calls::signature(calls::convention_of(function), params, function.result);
    for _ in &function.blocks {
        out.dfg.make_block();
    }
    let registers = function.blocks.iter().map(|block| block.params.len() + block.insts.len()).sum();
    let mut translator = Translator {
        unit,
        result: function.result,
        cursor: FuncCursor::new(out),
        values: Vec::with_capacity(registers),
        declared: Declared::default(),
        depths: LoopDepths::of(function),
    };
    for (id, block) in (0..).map(BlockId).zip(&function.blocks) {
        translator.block(id, block);
    }
}

struct Translator<'a> {
    unit: &'a lir::Unit,
    result: Option<Type>,
    cursor: FuncCursor<'a>,
    /// By register.
    values: Vec<ir::Value>,
    declared: Declared,
    depths: LoopDepths,
}

impl Translator<'_> {
    fn block(&mut self, id: BlockId, block: &lir::Block) {
        self.cursor.insert_block(label(id));
        if block.heat == Heat::Cold && id != BlockId(0) {
            self.cursor.func.layout.set_cold(label(id));
        }
        for &ty in &block.params {
            self.values.push(self.cursor.func.dfg.append_block_param(label(id), machine_type(ty)));
        }
        for inst in &block.insts {
            let result = self.inst(inst);
            self.values.extend(result);
        }
        self.terminator(&block.terminator);
    }

    fn inst(&mut self, inst: &Inst) -> Option<ir::Value> {
        let value = |reg: Reg| self.values[reg.index()];
        let cursor = &mut self.cursor;
        Some(match *inst {
            Inst::Const(ty, bits) => arithmetic::constant(cursor, ty, bits),
            Inst::Address(symbol) => self.address(symbol),
            Inst::StackPointer => cursor.ins().get_stack_pointer(types::I64),
            Inst::Unary(op, operand) => arithmetic::unary(cursor, op, value(operand)),
            Inst::Binary(op, left, right) => arithmetic::binary(cursor, op, value(left), value(right)),
            Inst::Compare(condition, left, right) => arithmetic::compare(cursor, condition, value(left), value(right)),
            Inst::Convert(conversion, to, operand) => arithmetic::convert(cursor, conversion, to, value(operand)),
            Inst::Select { condition, then, otherwise } => {
                cursor.ins().select(value(condition), value(then), value(otherwise))
            }
            Inst::Load { ty, base, offset } => cursor.ins().load(machine_type(ty), MEMORY, value(base), offset),
            Inst::Store { base, offset, value: stored } => {
                cursor.ins().store(MEMORY, value(stored), value(base), offset);
                return None;
            }
            Inst::Call(result, ref call) => return self.call(call, result),
        })
    }

    fn terminator(&mut self, terminator: &Terminator) {
        match terminator {
            Terminator::Jump(target) => {
                let args = self.block_args(target);
                self.cursor.ins().jump(label(target.block), &args);
            }
            Terminator::Branch { condition, then, otherwise } => {
                let condition = self.values[condition.index()];
                let inverse =
                    self.depths.prefers(then.block, otherwise.block).then(|| self.inverse(condition)).flatten();
                let (condition, taken, next) = inverse.map_or((condition, then, otherwise), |it| (it, otherwise, then));
                let (taken_args, next_args) = (self.block_args(taken), self.block_args(next));
                self.cursor.ins().brif(condition, label(taken.block), &taken_args, label(next.block), &next_args);
            }
            Terminator::Switch { value, cases, default } => {
                switch::emit(&mut self.cursor, self.values[value.index()], cases, label(*default));
            }
            Terminator::Return(value) => {
                let value = value.map(|reg| self.values[reg.index()]);
                self.cursor.ins().return_(value.as_slice());
            }
            Terminator::TailCall(call) => self.tail_call(call),
            Terminator::Unreachable => _ = self.cursor.ins().trap(UNREACHABLE),
        }
    }

    /// The opposite of a comparison.
    fn inverse(&mut self, condition: ir::Value) -> Option<ir::Value> {
        let dfg = &self.cursor.func.dfg;
        match dfg.insts[dfg.value_def(condition).inst()?] {
            InstructionData::IntCompare { cond, args: [x, y], .. } => {
                Some(self.cursor.ins().icmp(cond.complement(), x, y))
            }
            InstructionData::FloatCompare { cond, args: [x, y], .. } => {
                Some(self.cursor.ins().fcmp(cond.complement(), x, y))
            }
            _ => None,
        }
    }

    fn block_args(&self, target: &Target) -> SmallVec<[BlockArg; 8]> {
        target.args.iter().map(|arg| self.values[arg.index()].into()).collect()
    }
}

/// LIR's blocks are made first, so they keep their numbers.
fn label(block: BlockId) -> ir::Block {
    ir::Block::from_u32(block.0)
}

fn machine_type(ty: Type) -> ir::Type {
    match ty {
        Type::I8 => types::I8,
        Type::I16 => types::I16,
        Type::I32 => types::I32,
        Type::I64 => types::I64,
        Type::F32 => types::F32,
        Type::F64 => types::F64,
    }
}
