//! The order in which passes visit blocks.

use super::{Block, BlockId};

/// The reachable blocks, each after its successors, except for those that close a loop. In reverse, each comes after
/// those that dominate it.
pub fn postorder(blocks: &[Block]) -> Vec<BlockId> {
    enum Step {
        Enter(BlockId),
        Leave(BlockId),
    }
    let mut is_seen = vec![false; blocks.len()];
    let mut order = Vec::with_capacity(blocks.len());
    let mut steps = vec![Step::Enter(BlockId(0))];
    while let Some(step) = steps.pop() {
        match step {
            Step::Enter(id) if std::mem::replace(&mut is_seen[id.0 as usize], true) => {}
            Step::Enter(id) => {
                steps.push(Step::Leave(id));
                blocks[id.0 as usize].terminator.for_each_successor(|next| steps.push(Step::Enter(next)));
            }
            Step::Leave(id) => order.push(id),
        }
    }
    order
}
