//! Calls to Chiba functions, closures, the run-time library and C.

use chiba_ir::IntType;
use chiba_ir::bir::memory::FIELDS_OFFSET;
use chiba_ir::bir::{self, Helper, Value};
use chiba_lir::{BinaryOp, Call, Callee, Condition, Inst, Reg, Terminator, Type};

use super::function::FunctionLowering;
use super::machine_type;
use super::symbols::CODE_MARK;

impl<'a> FunctionLowering<'a, '_> {
    pub fn direct_call(&mut self, callee: &'a chiba_ir::Symbol, args: &[Value]) -> Call {
        let callee = Callee::Direct(self.symbols.function(callee));
        Call { callee, args: args.iter().map(|&arg| self.reg(arg)).collect() }
    }

    pub fn closure_call(&mut self, closure: Value, args: &[Value]) -> Call {
        let marked = self.out.load(Type::I64, self.reg(closure), FIELDS_OFFSET);
        let callee = Callee::Indirect(self.out.binary_with(BinaryOp::Sub, Type::I64, marked, CODE_MARK));
        Call { callee, args: [closure].iter().chain(args).map(|&arg| self.reg(arg)).collect() }
    }

    pub fn emit_call(&mut self, call: Call, result: Option<bir::Type>) -> Option<Reg> {
        let inst = Inst::Call(result.map(machine_type), Box::new(call));
        if result.is_some() {
            return Some(self.out.value(inst));
        }
        self.out.effect(inst);
        None
    }

    /// Calls a helper that gives nothing.
    pub fn call_helper(&mut self, helper: Helper, args: &[Reg]) -> Option<Reg> {
        let call = self.helper_call(helper, args);
        self.emit_call(call, None)
    }

    /// Calls a helper that gives an object.
    pub fn call_allocator(&mut self, helper: Helper, args: &[Reg]) -> Reg {
        let call = self.helper_call(helper, args);
        self.out.value(Inst::Call(Some(Type::I64), Box::new(call)))
    }

    fn helper_call(&mut self, helper: Helper, args: &[Reg]) -> Call {
        Call { callee: Callee::Direct(self.symbols.helper(helper)), args: args.into() }
    }

    pub fn call_foreign(&mut self, import: &bir::Import, args: &[Value], result: Option<bir::Type>) -> Option<Reg> {
        let callee = Callee::Direct(self.symbols.foreign(import));
        let args = args.iter().map(|&arg| self.promote(arg)).collect();
        let returned = self.emit_call(Call { callee, args }, result)?;
        Some(self.accept_foreign(returned, result?))
    }

    /// C callees count on narrow integers arriving as `int`.
    fn promote(&mut self, arg: Value) -> Reg {
        let arg = self.operand(arg);
        if machine_type(arg.ty).bits() < 32 { self.cast(arg, bir::Type::Int(IntType::I32)) } else { arg.reg }
    }

    /// A `bool` from outside may be any byte; inside it is 0 or 1.
    pub fn accept_foreign(&mut self, reg: Reg, ty: bir::Type) -> Reg {
        if ty == bir::Type::Bool { self.out.compare_with(Condition::Ne, Type::I8, reg, 0) } else { reg }
    }

    pub fn runtime_state(&mut self) -> Reg {
        let state = self.symbols.runtime_state();
        self.address(state)
    }

    /// The name that a trap in this function reports.
    pub fn site(&mut self) -> Reg {
        self.text(self.function.origin.as_str())
    }

    pub fn check_stack(&mut self) {
        let state = self.runtime_state();
        let top = self.out.value(Inst::StackPointer);
        let limit = self.out.load(Type::I64, state, 0);
        let condition = self.out.value(Inst::Compare(Condition::ULt, top, limit));
        let (overflow, rest) = (self.out.name_block(), self.out.name_block());
        self.out.end_block(Terminator::Branch { condition, then: overflow.into(), otherwise: rest.into() });

        self.out.start_block(overflow);
        let site = self.site();
        self.call_helper(Helper::TrapStack, &[site]);
        self.out.end_block(Terminator::Unreachable);

        self.out.start_block(rest);
    }
}
