//! The `simplify-cfg` plugin. Each step is linear and follows its own consequences, so few rounds are needed.

mod branches;
mod merge;
mod thread;

use chiba_ir::bir::{Block, BlockId, Unit, postorder};
use chiba_plugin::{Context, Hook, Metadata, Outcome, Plugin};

/// Folds branches on constants, threads jumps, merges blocks, and drops dead code.
#[derive(Debug, Clone, Copy, Default)]
pub struct SimplifyCfg;

impl Plugin for SimplifyCfg {
    fn metadata(&self) -> Metadata {
        Metadata::new("simplify-cfg", env!("CARGO_PKG_VERSION"), &[Hook::BeforeLir])
    }

    fn before_lir(&self, unit: &Unit, context: &Context<'_>) -> Outcome<Unit> {
        let mut simplified = unit.clone();
        for function in &mut simplified.functions {
            simplify(&mut function.blocks);
        }
        if simplified == *unit {
            context.decline("no block can be merged or dropped")
        } else {
            Outcome::Rewrite(simplified)
        }
    }
}

const ENTRY: BlockId = BlockId(0);

fn simplify(blocks: &mut Vec<Block>) {
    loop {
        let before = blocks.clone();
        branches::fold_constant_branches(blocks);
        thread::thread_and_sweep(blocks);
        merge::merge_chains(blocks);
        drop_unreachable(blocks);
        if *blocks == before {
            return;
        }
    }
}

fn index(block: BlockId) -> usize {
    block.0 as usize
}

fn drop_unreachable(blocks: &mut Vec<Block>) {
    let mut kept = postorder(blocks);
    kept.sort_unstable();
    let mut renamed = vec![None; blocks.len()];
    kept.into_iter().zip(0..).for_each(|(old, new)| renamed[index(old)] = Some(BlockId(new)));
    let mut new_names = renamed.iter();
    blocks.retain(|_| new_names.next().is_some_and(Option::is_some));
    for block in blocks {
        block.terminator.for_each_successor_mut(|next| *next = renamed[index(*next)].unwrap_or(*next));
    }
}
