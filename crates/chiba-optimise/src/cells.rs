//! Turns the cells that inlining has kept from escaping into plain values.

use std::collections::BTreeMap;
use std::mem;

use chiba_ir::bir::{Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::body::{Aliases, At, Body, effect, targets_mut};
use crate::flow;
use crate::graph::Graph;

struct Cell {
    content: Type,
    home: usize,
    uses: Vec<usize>,
}

/// The objects of one field that are only read and written.
fn find_cells(body: &Body) -> BTreeMap<Value, Cell> {
    let mut cells = BTreeMap::<Value, Cell>::new();
    for (index, block) in body.blocks.iter().enumerate() {
        for inst in &block.insts {
            let (used, shape) = match &inst.op {
                Op::Field { object, shape, .. } => (*object, Some(shape)),
                Op::SetField { object, shape, value, .. } => {
                    cells.remove(value);
                    (*object, Some(shape))
                }
                Op::Release(object) => (*object, None),
                op => {
                    op.for_each_operand(|value| _ = cells.remove(&value));
                    if let (Op::New { fields, .. }, Some((cell, _))) = (op, inst.result)
                        && let [first] = fields[..]
                    {
                        cells.insert(cell, Cell { content: body.types[first.at()], home: index, uses: Vec::new() });
                    }
                    continue;
                }
            };
            match cells.get_mut(&used) {
                Some(cell) if shape.is_none_or(|shape| **shape == [cell.content]) => cell.uses.push(index),
                _ => _ = cells.remove(&used),
            }
        }
        block.terminator.for_each_operand(|value| _ = cells.remove(&value));
    }
    cells
}

/// Says whether it found any. The blocks must be sorted.
pub fn promote(body: &mut Body) -> bool {
    if find_cells(body).is_empty() {
        return false;
    }
    // A `switch` passes no arguments, and after this it needs to pass none.
    flow::split_edges(body);
    let (cells, graph) = (find_cells(body), Graph::of(&body.blocks));
    let mut living: Vec<Vec<Value>> = vec![Vec::new(); body.blocks.len()];
    for (&value, cell) in &cells {
        graph.walk_life(cell.home, cell.uses.clone(), |block| {
            let is_new = living[block].last() != Some(&value);
            living[block].extend(is_new.then_some(value));
            is_new
        });
    }
    let (mut aliases, mut replaced) = (Aliases::default(), FxHashSet::default());
    let mut at_ends: Vec<FxHashMap<Value, Value>> = Vec::new();
    for index in 0..body.blocks.len() {
        let mut contents = FxHashMap::default();
        for cell in &living[index] {
            let content = if let [only] = graph.predecessors[index][..] {
                at_ends[only][cell]
            } else {
                let param = body.fresh(cells[cell].content);
                body.blocks[index].params.push((param, cells[cell].content));
                param
            };
            contents.insert(*cell, content);
        }
        for inst in mem::take(&mut body.blocks[index].insts) {
            match (&inst.op, inst.result) {
                (Op::New { fields, .. }, Some((cell, _))) if cells.contains_key(&cell) => {
                    _ = contents.insert(cell, fields[0])
                }
                (Op::SetField { object, value, .. }, _) if cells.contains_key(object) => {
                    _ = contents.insert(*object, *value)
                }
                (Op::Field { object, .. }, Some((value, _))) if let Some(&content) = contents.get(object) => {
                    aliases.set(value, content);
                    replaced.insert(value);
                }
                (Op::Retain(taken), _) if replaced.contains(taken) => {}
                (Op::Release(cell), _) if let Some(&content) = contents.get(cell) => {
                    let kept = body.is_object(content).then(|| effect(Op::Release(content)));
                    body.blocks[index].insts.extend(kept);
                }
                _ => body.blocks[index].insts.push(inst),
            }
        }
        for target in targets_mut(&mut body.blocks[index].terminator) {
            if graph.predecessors[target.block.at()].len() > 1 {
                target.args.extend(living[target.block.at()].iter().map(|cell| contents[cell]));
            }
        }
        at_ends.push(contents);
    }
    body.substitute(&mut aliases);
    true
}
