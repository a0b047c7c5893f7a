//! The small functions through which seldom-run code calls the run-time library. They keep every register, so that the
//! code around such a call need not keep its values in memory.

use chiba_ir::bir::Helper;
use chiba_ir::bir::memory::FREE_LISTS_OFFSET;
use chiba_lir::{BinaryOp, Call, Callee, Function, Inst, Linkage, Terminator, Type};

use super::builder::Builder;
use super::symbols::Symbols;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detour {
    /// `(object)`
    Release,
    /// `(bytes)`: sees that the free list for this size is not empty.
    Refill,
}

impl Detour {
    pub fn function(self, symbols: &mut Symbols<'_>) -> Function {
        let mut out = Builder::new(0);
        let entry = out.name_block();
        out.start_block(entry);
        let given = out.param(Type::I64);
        let name = match self {
            Self::Release => {
                let callee = Callee::Direct(symbols.helper(Helper::Release));
                out.effect(Inst::Call(None, Box::new(Call { callee, args: [given].into_iter().collect() })));
                "release, keeping registers"
            }
            Self::Refill => {
                let (callee, args) = (Callee::Direct(symbols.helper(Helper::Alloc)), [given, out.int(Type::I32, 0)]);
                let block = out.value(Inst::Call(Some(Type::I64), Box::new(Call { callee, args: args[..].into() })));
                // A class is a number of words, and each list takes one.
                let state = out.value(Inst::Address(symbols.runtime_state()));
                let base = out.value(Inst::Binary(BinaryOp::Add, state, given));
                let head = out.load(Type::I64, base, FREE_LISTS_OFFSET);
                out.store(block, 0, head);
                out.store(base, FREE_LISTS_OFFSET, block);
                "refill, keeping registers"
            }
        };
        out.end_block(Terminator::Return(None));
        Function { name: name.into(), linkage: Linkage::Preserving, result: None, blocks: out.finish() }
    }
}
