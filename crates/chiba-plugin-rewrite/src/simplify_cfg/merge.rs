//! Merging a block into the only one that jumps to it.

use chiba_ir::bir::{Block, Terminator, Value};
use rustc_hash::FxHashMap;

use super::{index, postorder};

/// Leaves the merged blocks empty and unreachable.
pub(super) fn merge_chains(blocks: &mut [Block]) {
    let order = postorder(blocks);
    let mut edges_into = vec![0_usize; blocks.len()];
    for &id in &order {
        blocks[index(id)].terminator.for_each_successor(|next| edges_into[index(next)] += 1);
    }
    // A value's definition is visited before its uses, so a replacement is always final.
    let mut replacements = FxHashMap::default();
    for &id in order.iter().rev() {
        let mut block = take(&mut blocks[index(id)], &replacements);
        while let Terminator::Jump(target) = &block.terminator
            && edges_into[index(target.block)] == 1
        {
            let next = &mut blocks[index(target.block)];
            replacements.extend(next.params.iter().map(|param| param.0).zip(target.args.iter().copied()));
            let next = take(next, &replacements);
            block.insts.extend(next.insts);
            block.terminator = next.terminator;
        }
        blocks[index(id)] = block;
    }
}

/// Moves a block out, and replaces its operands.
fn take(block: &mut Block, replacements: &FxHashMap<Value, Value>) -> Block {
    let mut block = std::mem::replace(block, Block::new(Vec::new(), Vec::new(), Terminator::Unreachable));
    let replace = |value: &mut Value| *value = replacements.get(value).copied().unwrap_or(*value);
    block.insts.iter_mut().for_each(|inst| inst.op.for_each_operand_mut(replace));
    block.terminator.for_each_operand_mut(replace);
    block
}
