//! Calls to Chiba functions, closures, the run-time library and the host, and the stack that they use.

use chiba_ir::bir::memory::FIELDS_OFFSET;
use chiba_ir::bir::{self, Abi, Helper, Op, Terminator, Value};
use chiba_ir::{Path, Symbol};
use wasm_encoder::BlockType;

use super::flow::Flow;
use super::function::Emitter;
use super::locals::Locals;
use super::{Emitted, machine_type, unknown};
use crate::MIN_FRAME_BYTES;
use crate::fragment::{FunctionType, Import, Machine, Reference, STACK_GLOBAL, opcode};

/// A function's share of the stack, which code cannot measure and so has to count. The caller writes what is left
/// into the global before each call, so a return has nothing to undo.
#[derive(Clone, Copy)]
pub struct Frame {
    bytes: i32,
    /// The local that holds what is left after this frame.
    left: u32,
}

impl Frame {
    pub fn of(flow: &Flow<'_>, locals: &mut Locals<'_>) -> Option<Self> {
        let insts = flow.nodes.iter().flat_map(|node| before_trap(node.block));
        let arguments = insts.filter_map(|inst| match &inst.op {
            Op::Call { args, .. } | Op::CallClosure { args, .. } => Some(args.len()),
            Op::CallImport { import, args } if import.abi == Abi::C => Some(args.len()),
            Op::CheckStack => Some(0),
            _ => None,
        });
        // Even a helper may lower the global, and a tail call must pass it on as it came.
        let tail_arguments = flow.nodes.iter().filter_map(|node| match &node.block.terminator {
            Terminator::TailCall { args, .. } | Terminator::TailCallClosure { args, .. } => Some(args.len()),
            _ => None,
        });
        let words = arguments.chain(tail_arguments).max()? + locals.types.len();
        Some(Self { bytes: MIN_FRAME_BYTES.cast_signed() + 8 * words as i32, left: locals.add(Machine::I32) })
    }
}

/// A block's instructions, less a last call to the prelude that ends the program. That needs no count of the stack.
fn before_trap(block: &bir::Block) -> &[bir::Inst] {
    match (block.insts.split_last(), &block.terminator) {
        (Some((bir::Inst { op: Op::Call { callee, .. }, .. }, earlier)), Terminator::Unreachable)
            if callee.path.as_str().split('.').next() == Some(Path::PRELUDE) =>
        {
            earlier
        }
        _ => &block.insts,
    }
}

impl<'a> Emitter<'a, '_> {
    pub fn enter_frame(&mut self) {
        if let Some(Frame { bytes, left }) = self.frame {
            self.out().global_get(STACK_GLOBAL).i32_const(bytes).i32_sub().local_set(left);
        }
    }

    pub fn check_stack(&mut self) {
        let Some(Frame { left, .. }) = self.frame else { return };
        self.out().local_get(left).i32_const(0).i32_lt_s().if_(BlockType::Empty);
        // The report must not overflow in its turn.
        self.out().i32_const(i32::MAX).global_set(STACK_GLOBAL);
        self.push_site();
        self.call_helper(Helper::TrapStack);
        self.out().unreachable().end();
    }

    fn keep_frame(&mut self) {
        if let Some(Frame { left, .. }) = self.frame {
            self.out().local_get(left).global_set(STACK_GLOBAL);
        }
    }

    fn give_up_frame(&mut self) {
        if let Some(Frame { bytes, left }) = self.frame {
            self.out().local_get(left).i32_const(bytes).i32_add().global_set(STACK_GLOBAL);
        }
    }

    /// Pushes the name that a trap in this function reports.
    pub fn push_site(&mut self) {
        self.push_reference(Reference::Text(self.function.origin.as_str()));
    }

    /// Calls a helper with the arguments on the stack.
    pub fn call_helper(&mut self, helper: Helper) {
        let helper = self.references.helper(helper);
        self.with_hole(opcode::CALL, helper);
    }

    pub fn call(&mut self, callee: &'a Symbol, args: &[Value]) {
        self.keep_frame();
        self.direct(opcode::CALL, callee, args);
    }

    /// The link step makes this a plain call if the callee has another result, and so never returns.
    pub fn tail_call(&mut self, callee: &'a Symbol, args: &[Value]) {
        self.give_up_frame();
        self.direct(opcode::RETURN_CALL, callee, args);
        self.out().unreachable();
    }

    pub fn call_closure(&mut self, closure: Value, args: &[Value], result: Option<bir::Type>) {
        self.keep_frame();
        self.indirect(opcode::CALL_INDIRECT, closure, args, result);
    }

    pub fn tail_call_closure(&mut self, closure: Value, args: &[Value]) {
        self.give_up_frame();
        self.indirect(opcode::RETURN_CALL_INDIRECT, closure, args, self.function.signature.result);
    }

    fn direct(&mut self, opcode: u8, callee: &'a Symbol, args: &[Value]) {
        self.push_all(args);
        let callee = self.references.function(callee);
        self.with_hole(opcode, callee);
    }

    fn indirect(&mut self, opcode: u8, closure: Value, args: &[Value], result: Option<bir::Type>) {
        self.push(closure);
        self.push_all(args);
        self.load_from(closure, FIELDS_OFFSET, bir::Type::Object);
        self.out().i32_const(1).i32_shr_u();
        self.through_table(opcode, self.type_of_call([closure].iter().chain(args), result));
    }

    fn type_of_call<'v>(&self, args: impl Iterator<Item = &'v Value>, result: Option<bir::Type>) -> FunctionType {
        let params = args.map(|&arg| machine_type(self.locals.ty(arg))).collect();
        FunctionType { params, result: result.map(machine_type) }
    }

    pub fn call_import(&mut self, import: &'a bir::Import, args: &[Value], result: Option<bir::Type>) -> Emitted {
        let (name, ty) = (import.name.as_str(), self.type_of_call(args.iter(), result));
        self.push_all(args);
        match import.abi {
            Abi::Wasi if name.starts_with("memory.") => self.memory_instruction(name, &ty)?,
            Abi::Wasi => self.call_host(Import { module: "wasi_snapshot_preview1", name, ty }),
            Abi::C => {
                // The host may call an export.
                self.keep_frame();
                self.call_host(Import { module: "env", name, ty });
            }
            abi => return unknown(abi),
        }
        if let Some(result) = result {
            self.normalize(result);
        }
        Ok(())
    }

    fn call_host(&mut self, import: Import<'a>) {
        let import = self.references.add(Reference::Import(import));
        self.with_hole(opcode::CALL, import);
    }

    fn memory_instruction(&mut self, name: &str, ty: &FunctionType) -> Emitted {
        use Machine::I32;
        match (name, ty.params.as_slice(), ty.result) {
            ("memory.size", [], Some(I32)) => self.out().memory_size(0),
            ("memory.grow", [I32], Some(I32)) => self.out().memory_grow(0),
            ("memory.copy", [I32, I32, I32], None) => self.out().memory_copy(0, 0),
            ("memory.fill", [I32, I32, I32], None) => self.out().memory_fill(0),
            _ => return Err(format!("WASM has no instruction `{name}` with this signature")),
        };
        Ok(())
    }
}
