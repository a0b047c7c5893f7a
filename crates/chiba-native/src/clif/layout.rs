//! Cranelift places a branch's second target right after it. This says when that should be LIR's first.

use chiba_lir::{BlockId, Function};

/// How many loops hold each block.
pub struct LoopDepths(Vec<u32>);

impl LoopDepths {
    pub fn of(function: &Function) -> Self {
        let count = function.blocks.len();
        let mut predecessors = vec![Vec::new(); count];
        for (from, block) in function.blocks.iter().enumerate() {
            block.terminator.for_each_successor(|to| predecessors[to.index()].push(from));
        }
        let (mut depths, mut last_header) = (vec![0; count], vec![None; count]);
        for header in 0..count {
            let mut inside: Vec<usize> = predecessors[header].iter().copied().filter(|&from| from >= header).collect();
            while let Some(block) = inside.pop() {
                if block >= header && last_header[block].replace(header) != Some(header) {
                    depths[block] += 1;
                    inside.extend(predecessors[block].iter().filter(|_| block != header));
                }
            }
        }
        Self(depths)
    }

    /// Staying in a loop is likelier than leaving it.
    pub fn prefers(&self, then: BlockId, otherwise: BlockId) -> bool {
        self.0[then.index()] >= self.0[otherwise.index()]
    }
}
