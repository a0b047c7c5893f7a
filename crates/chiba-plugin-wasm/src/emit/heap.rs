//! The common cases of counting and allocating, which are spared a call.
//!
//! The same code serves the checking allocator: a dead object has a count of zero, which goes to the helper, and no
//! free list is ever filled. An immediate goes the same way, since as an address it points at memory that stays zero.

use chiba_ir::bir::memory::{self, Placement};
use chiba_ir::bir::{self, Helper, Value};
use wasm_encoder::BlockType;

use super::function::Emitter;
use super::locals::Locals;
use super::objects::access;
use crate::fragment::{Machine, Reference};

/// With more instructions than this, a function might outgrow what engines accept.
const MAX_INSTS_WITH_SHORTCUTS: usize = 50_000;

#[derive(Clone, Copy)]
pub enum HeapAccess {
    Helpers,
    /// With the local for a count, once one is needed.
    Shortcuts {
        count: Option<u32>,
    },
}

impl HeapAccess {
    pub fn of(function: &bir::Function) -> Self {
        let insts: usize = function.blocks.iter().map(|block| block.insts.len()).sum();
        if insts > MAX_INSTS_WITH_SHORTCUTS { Self::Helpers } else { Self::Shortcuts { count: None } }
    }

    fn count_local(&mut self, locals: &mut Locals<'_>) -> Option<u32> {
        let Self::Shortcuts { count } = self else { return None };
        Some(*count.get_or_insert_with(|| locals.add(Machine::I32)))
    }
}

impl Emitter<'_, '_> {
    pub fn retain(&mut self, object: Value) {
        self.change_count(object, Helper::Retain, 0, 1);
    }

    pub fn release(&mut self, object: Value) {
        self.change_count(object, Helper::Release, 1, -1);
    }

    /// Adds `change` to a count that is above `floor`, and leaves any other to the helper.
    fn change_count(&mut self, object: Value, helper: Helper, floor: i32, change: i32) {
        let Some(count) = self.heap.count_local(&mut self.locals) else {
            self.push(object);
            return self.call_helper(helper);
        };
        self.out().block(BlockType::Empty).block(BlockType::Empty);
        self.push(object);
        self.out().i32_load(access(0, 4)).local_tee(count).i32_const(floor).i32_gt_u().br_if(0);
        self.push(object);
        self.out().i32_const(1).i32_and().br_if(1);
        self.push(object);
        self.call_helper(helper);
        self.out().br(1).end();
        self.push(object);
        self.out().local_get(count).i32_const(change).i32_add().i32_store(access(0, 4)).end();
    }

    /// Makes `object` a new object whose fields are still to be written.
    pub fn allocate(&mut self, object: Value, placement: &Placement, tag: u16) {
        let (HeapAccess::Shortcuts { .. }, Some(class)) = (self.heap, placement.size_class()) else {
            return self.call_allocator(object, placement, tag);
        };
        let free_list = memory::FREE_LISTS_OFFSET + class * 8;
        self.out().block(BlockType::Empty).block(BlockType::Empty);
        self.push_reference(Reference::RuntimeState);
        self.load(free_list, bir::Type::Object);
        self.pop_into(object);
        self.push(object);
        self.out().br_if(0);
        self.call_allocator(object, placement, tag);
        self.out().br(1).end();

        self.push_reference(Reference::RuntimeState);
        self.push(object);
        self.out().i64_load(access(0, 8)).i64_store(access(free_list, 8));
        let first_word = u64::from(placement.header(tag) | class << memory::SIZE_CLASS_SHIFT) << 32 | 1;
        self.push(object);
        self.out().i64_const(first_word.cast_signed()).i64_store(access(0, 8)).end();
    }

    fn call_allocator(&mut self, object: Value, placement: &Placement, tag: u16) {
        self.out().i64_const(placement.bytes.into()).i32_const(placement.header(tag).cast_signed());
        self.call_helper(Helper::Alloc);
        self.pop_into(object);
    }
}
