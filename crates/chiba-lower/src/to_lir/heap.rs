//! Counting, allocating and reusing objects: by calls of the run-time library, or with the common cases in line.

use chiba_ir::bir::memory::{self, FREE_LISTS_OFFSET, Placement, SIZE_CLASS_SHIFT};
use chiba_ir::bir::{Helper, Value};
use chiba_lir::{BinaryOp, BlockId, Call, Callee, Condition, Conversion, Inst, Reg, Target, Terminator, Type};
use chiba_optimise::Primitive;

use super::HeapAccess;
use super::detours::Detour;
use super::function::FunctionLowering;

/// The offset of the 16 bits that hold the size class and the number of slots.
const CLASS_OFFSET: u32 = memory::HEADER_OFFSET + SIZE_CLASS_SHIFT / 8;
const CLASS_MASK: u32 = 31;

impl FunctionLowering<'_, '_> {
    pub fn retain(&mut self, object: Reg) {
        if self.heap == HeapAccess::Calls {
            self.call_helper(Helper::Retain, &[object]);
            return;
        }
        let done = self.skip_if_immediate(object);
        let count = self.out.load(Type::I32, object, 0);
        self.store_count(object, count, BinaryOp::Add);
        self.go_on_at(done);
    }

    pub fn release(&mut self, object: Reg) {
        if self.heap == HeapAccess::Calls {
            self.call_helper(Helper::Release, &[object]);
            return;
        }
        let (done, last, shared) = (self.skip_if_immediate(object), self.out.name_block(), self.out.name_block());
        let count = self.out.load(Type::I32, object, 0);
        let condition = self.out.compare_with(Condition::Eq, Type::I32, count, 1);
        self.out.end_block(Terminator::Branch { condition, then: last.into(), otherwise: shared.into() });

        self.out.start_block(last);
        if self.has_floats {
            self.take_detour(Detour::Release, object);
        } else {
            self.call_helper(Helper::Release, &[object]);
        }
        self.out.end_cold_block(Terminator::Jump(done.into()));

        self.out.start_block(shared);
        self.store_count(object, count, BinaryOp::Sub);
        self.go_on_at(done);
    }

    /// An object with a count of one, whose fields are yet to be written.
    pub fn allocate(&mut self, placement: &Placement, tag: u16) -> Reg {
        let Some(class) = placement.size_class().filter(|_| self.heap == HeapAccess::Inline) else {
            return self.allocate_by_call(placement, tag);
        };
        let (state, list) = (self.runtime_state(), FREE_LISTS_OFFSET + class * 8);
        let head = self.out.load(Type::I64, state, list);
        let (found, empty) = (self.out.name_block(), self.out.name_block());
        let then = Target { block: found, args: [head].into() };
        self.out.end_block(Terminator::Branch { condition: head, then, otherwise: empty.into() });

        self.out.start_block(empty);
        let bytes = self.out.int(Type::I64, placement.bytes);
        self.take_detour(Detour::Refill, bytes);
        let head = self.out.load(Type::I64, state, list);
        self.out.end_cold_block(give(found, head));

        self.out.start_block(found);
        let object = self.out.param(Type::I64);
        let next = self.out.load(Type::I64, object, 0);
        self.out.store(state, list, next);
        self.write_header(object, placement, tag);
        object
    }

    pub fn primitive(&mut self, primitive: Primitive, args: &[Value]) -> Option<Reg> {
        let object = self.reg(args[0]);
        match primitive {
            Primitive::IsUnique => {
                let count = self.out.load(Type::I32, object, 0);
                return Some(self.out.compare_with(Condition::Eq, Type::I32, count, 1));
            }
            Primitive::Unshare if self.heap == HeapAccess::Calls => self.release(object),
            Primitive::Unshare => {
                let count = self.out.load(Type::I32, object, 0);
                self.store_count(object, count, BinaryOp::Sub);
            }
            Primitive::Discard => self.discard(object),
            Primitive::Reuse => return Some(self.reuse(object, self.known_tag(args[1]), &args[2..])),
            Primitive::Fits => return Some(self.fits(object, self.known_tag(args[1]), &args[2..])),
        }
        None
    }

    fn known_tag(&self, tag: Value) -> u16 {
        self.operand(tag).known.expect("the tag is a constant") as u16
    }

    fn discard(&mut self, shell: Reg) {
        let done = self.skip_if_immediate(shell);
        let bits = self.out.load(Type::I16, shell, CLASS_OFFSET);
        let class = self.out.binary_with(BinaryOp::And, Type::I16, bits, CLASS_MASK);
        if self.heap == HeapAccess::Calls {
            // With no slots, it is freed alone.
            self.out.store(shell, CLASS_OFFSET, class);
            self.release(shell);
        } else {
            let class = self.out.value(Inst::Convert(Conversion::ZeroExtend, Type::I64, class));
            let (state, distance) = (self.runtime_state(), self.out.binary_with(BinaryOp::Shl, Type::I8, class, 3));
            let base = self.out.value(Inst::Binary(BinaryOp::Add, state, distance));
            let head = self.out.load(Type::I64, base, FREE_LISTS_OFFSET);
            self.out.store(shell, 0, head);
            self.out.store(base, FREE_LISTS_OFFSET, shell);
        }
        self.go_on_at(done);
    }

    fn reuse(&mut self, shell: Reg, tag: u16, fields: &[Value]) -> Reg {
        let placement = Placement::of_object(&self.shape_of(fields));
        let (missing, done) = (self.skip_if_immediate(shell), self.out.name_block());
        self.write_header(shell, &placement, tag);
        self.out.end_block(give(done, shell));

        self.out.start_block(missing);
        let object = self.allocate(&placement, tag);
        self.out.end_block(give(done, object));

        self.out.start_block(done);
        let object = self.out.param(Type::I64);
        self.write_fields(object, &placement, fields);
        object
    }

    fn fits(&mut self, object: Reg, tag: u16, fields: &[Value]) -> Reg {
        // An immediate has no header to compare, so the stack limit stands in for it: no address has a size class's bits.
        let (state, condition) = (self.runtime_state(), self.out.binary_with(BinaryOp::And, Type::I64, object, 1));
        let readable = self.out.value(Inst::Select { condition, then: state, otherwise: object });
        let found = self.out.load(Type::I64, readable, 0);
        self.out.compare_with(
            Condition::Eq,
            Type::I64,
            found,
            first_word(&Placement::of_object(&self.shape_of(fields)), tag),
        )
    }

    fn write_header(&mut self, object: Reg, placement: &Placement, tag: u16) {
        let word = self.out.int(Type::I64, first_word(placement, tag));
        self.out.store(object, 0, word);
    }

    fn take_detour(&mut self, detour: Detour, arg: Reg) {
        let call = Call { callee: Callee::Direct(self.symbols.detour(detour)), args: [arg].into_iter().collect() };
        self.emit_call(call, None);
    }

    fn allocate_by_call(&mut self, placement: &Placement, tag: u16) -> Reg {
        let args = [self.out.int(Type::I64, placement.bytes), self.out.int(Type::I32, placement.header(tag))];
        self.call_allocator(Helper::Alloc, &args)
    }

    fn store_count(&mut self, object: Reg, count: Reg, step: BinaryOp) {
        let count = self.out.binary_with(step, Type::I32, count, 1);
        self.out.store(object, 0, count);
    }

    /// Goes on with what is no immediate, and names the block for what is.
    fn skip_if_immediate(&mut self, object: Reg) -> BlockId {
        let (immediate, boxed) = (self.out.name_block(), self.out.name_block());
        let condition = self.out.binary_with(BinaryOp::And, Type::I64, object, 1);
        self.out.end_block(Terminator::Branch { condition, then: immediate.into(), otherwise: boxed.into() });
        self.out.start_block(boxed);
        immediate
    }

    fn go_on_at(&mut self, block: BlockId) {
        self.out.end_block(Terminator::Jump(block.into()));
        self.out.start_block(block);
    }
}

fn give(block: BlockId, object: Reg) -> Terminator {
    Terminator::Jump(Target { block, args: [object].into() })
}

/// A count of one, and the header with its size class.
fn first_word(placement: &Placement, tag: u16) -> u64 {
    u64::from(placement.header(tag) | placement.size_class().unwrap_or(0) << SIZE_CLASS_SHIFT) << 32 | 1
}
