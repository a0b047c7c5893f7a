//! Turns a function's tail calls to itself into jumps.

use std::mem;

use chiba_ir::Symbol;
use chiba_ir::bir::{Block, BlockId, Target, Terminator, Value};

use super::emitter::Body;

/// A jump takes over counts just as a call does, so this may follow counting.
pub fn loop_self_calls(function: &Symbol, body: &mut Body) {
    let calls_self =
        |block: &Block| matches!(&block.terminator, Terminator::TailCall { callee, .. } if callee == function);
    if !body.blocks.iter().any(calls_self) {
        return;
    }

    // Nothing may jump to the entry, so a new one goes before it.
    let header = BlockId(1);
    for block in &mut body.blocks {
        block.terminator.for_each_successor_mut(|successor| successor.0 += 1);
        if calls_self(block)
            && let Terminator::TailCall { args, .. } = &mut block.terminator
        {
            block.terminator = Terminator::Jump(Target::new(header, mem::take(args)));
        }
    }
    let fresh = (body.types.len() as u32..).map(Value);
    let params: Vec<_> = fresh.zip(body.blocks[0].params.iter().map(|&(_, ty)| ty)).collect();
    body.types.extend(params.iter().map(|&(_, ty)| ty));
    let start = Terminator::Jump(Target::new(header, params.iter().map(|&(value, _)| value).collect()));
    body.blocks.insert(0, Block::new(params, Vec::new(), start));
}
