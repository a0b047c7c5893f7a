//! Drops what nothing needs, and runs the passes that feed each other until they find no more.

use chiba_ir::bir::{Op, Type, Value};

use crate::body::{Aliases, At, Body, for_each_own_operand, is_read, targets, targets_mut};
use crate::simplify::{Accepts, simplify};
use crate::{cells, flow, graph, unbox};

/// Each round unboxes one more level of objects inside objects.
const MOST_ROUNDS: usize = 5;

/// Leaves the blocks sorted. `result` is the function's.
pub fn tidy(body: &mut Body, result: Option<Type>, accepts: Accepts<'_>) {
    graph::sort(&mut body.blocks);
    sweep(body);
    for _ in 0..MOST_ROUNDS {
        simplify(body, result, accepts);
        let blocks = body.blocks.len();
        flow::thread_conditions(body);
        let has_lost_blocks = body.blocks.len() < blocks;
        sweep(body);
        let has_unboxed = unbox::unbox(body) | cells::promote(body);
        if has_unboxed {
            sweep(body);
        } else if !has_lost_blocks {
            return;
        }
    }
}

fn sweep(body: &mut Body) {
    replace_copies(body);
    drop_unused(body);
    flow::merge_chains(body);
}

/// For each parameter of a block, its arguments.
pub fn arguments(body: &Body) -> Vec<Vec<Value>> {
    let mut arguments = vec![Vec::new(); body.types.len()];
    for target in body.blocks.iter().flat_map(|block| targets(&block.terminator)) {
        let params = &body.blocks[target.block.at()].params;
        params.iter().zip(&target.args).for_each(|((param, _), &arg)| arguments[param.at()].push(arg));
    }
    arguments
}

/// Replaces each parameter that only ever gets one value.
fn replace_copies(body: &mut Body) {
    let (mut arguments, mut aliases) = (arguments(body), Aliases::default());
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &(param, _) in body.blocks.iter().flat_map(|block| &block.params) {
            let mut others = arguments[param.at()].iter().map(|&arg| aliases.resolve(arg)).filter(|&arg| arg != param);
            if let Some(only) = others.next().filter(|&first| others.all(|other| other == first)) {
                aliases.set(param, only);
                arguments[param.at()].clear();
                has_changed = true;
            }
        }
    }
    body.substitute(&mut aliases);
}

fn only_gives_a_value(op: &Op) -> bool {
    let computes = matches!(op, Op::Const(_) | Op::Unary(..) | Op::Binary(..) | Op::Cast(_) | Op::Bitcast(_));
    let inspects = matches!(op, Op::Tag(_) | Op::ArrayLen(_) | Op::ArrayCapacity(_) | Op::ArrayData(_));
    computes || inspects || is_read(op) || matches!(op, Op::New { .. } | Op::Closure { .. })
}

fn drop_unused(body: &mut Body) {
    let (mut needs, mut pending) = (arguments(body), Vec::new());
    for block in &body.blocks {
        for inst in &block.insts {
            let needer = inst.result.filter(|_| only_gives_a_value(&inst.op));
            let list = needer.map_or(&mut pending, |(value, _)| &mut needs[value.at()]);
            inst.op.for_each_operand(|value| list.push(value));
        }
        for_each_own_operand(&block.terminator, |value| pending.push(value));
    }
    pending.extend(body.blocks[0].params.iter().map(|&(param, _)| param));
    let mut is_used = vec![false; body.types.len()];
    while let Some(value) = pending.pop() {
        is_used[value.at()] = true;
        pending.append(&mut needs[value.at()]);
    }
    let kept: Vec<Vec<bool>> =
        body.blocks.iter().map(|block| block.params.iter().map(|(param, _)| is_used[param.at()]).collect()).collect();
    for block in &mut body.blocks {
        block.params.retain(|(param, _)| is_used[param.at()]);
        block.insts.retain(|inst| inst.result.is_none_or(|(it, _)| is_used[it.at()] || !only_gives_a_value(&inst.op)));
        for target in targets_mut(&mut block.terminator) {
            let mut kept = kept[target.block.at()].iter();
            target.args.retain(|_| kept.next() == Some(&true));
        }
    }
}
