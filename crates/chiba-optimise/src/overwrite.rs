//! Where a new object replaces another in a cell or an array, writes it over the old one if nothing else holds that.

use std::mem;

use chiba_ir::IntType;
use chiba_ir::bir::{Const, Inst, Op, Shape, Target, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use crate::body::{At, Body, effect, filler, jump};
use crate::borrow::size_class;
use crate::graph::Graph;
use crate::primitive::Primitive;

/// Moves each object that is made only to replace another to just before the take, past any checks of an index. The
/// blocks must be sorted, and have no counts.
pub fn bring_together(body: &mut Body) {
    let (graph, mut uses) = (Graph::of(&body.blocks), vec![0_u32; body.types.len()]);
    for block in &body.blocks {
        block.insts.iter().for_each(|inst| inst.op.for_each_operand(|value| uses[value.at()] += 1));
        block.terminator.for_each_operand(|value| uses[value.at()] += 1);
    }
    // Blocks with one root have no merge between them, and so no loop.
    let (mut roots, mut made, mut moves) = (Vec::new(), FxHashMap::default(), FxHashMap::default());
    for (index, block) in body.blocks.iter().enumerate() {
        roots.push(if let [only] = graph.predecessors[index][..] { roots[only] } else { index });
        for (position, inst) in block.insts.iter().enumerate() {
            match (&inst.op, inst.result) {
                (Op::New { .. }, Some((object, _))) if uses[object.at()] == 1 => {
                    _ = made.insert(object, (roots[index], inst))
                }
                (&Op::Retain(taken), _) => {
                    let new = block.insts.get(position + 1).and_then(|next| made.get(&stored(&next.op)?));
                    moves.extend(new.filter(|(root, _)| *root == roots[index]).map(|&(_, new)| (taken, new.clone())));
                }
                _ => {}
            }
        }
    }
    moves.values().filter_map(|new| new.result).for_each(|(object, _)| uses[object.at()] = u32::MAX);
    for block in &mut body.blocks {
        for inst in mem::take(&mut block.insts) {
            let result = inst.result.map(|(value, _)| value);
            block.insts.extend(result.and_then(|taken| moves.remove(&taken)));
            block.insts.extend(result.is_none_or(|value| uses[value.at()] != u32::MAX).then_some(inst));
        }
    }
}

fn stored(op: &Op) -> Option<Value> {
    if let Op::SetField { value, .. } | Op::ArraySet { value, .. } = op { Some(*value) } else { None }
}

/// Whether counted code starts by making an object, reading a place, storing the object there and releasing what it read.
pub fn starts_replacement(body: &Body, insts: &[Inst]) -> bool {
    let [new, read, write, release, ..] = insts else { return false };
    let is_same_place = match (&read.op, &write.op) {
        (Op::Field { object: from, index: at, .. }, Op::SetField { object, index, .. }) => {
            (from, at) == (object, index)
        }
        (Op::ArrayGet { array: from, index: at }, Op::ArraySet { array, index, .. }) => (from, at) == (array, index),
        _ => false,
    };
    is_same_place
        && matches!(&new.op, Op::New { fields, .. } if size_class(&body.shape_of(fields)).is_some())
        && new.result.map(|(object, _)| object) == stored(&write.op)
        && read.result.is_some_and(|(old, _)| release.op == Op::Release(old))
        && read.result.is_some_and(|(_, ty)| ty == Type::Object)
}

/// The blocks must have their counts.
pub fn overwrite(body: &mut Body) {
    for index in 0..body.blocks.len() {
        let old = mem::take(&mut body.blocks[index].insts);
        let terminator = mem::replace(&mut body.blocks[index].terminator, Terminator::Unreachable);
        let (mut current, mut insts, mut ahead) = (index, Vec::new(), &old[..]);
        while let [first, rest @ ..] = ahead {
            if let [new, read, write, release, rest @ ..] = ahead
                && starts_replacement(body, ahead)
                && let (Op::New { tag, fields }, Some(made), Some((taken, _))) = (&new.op, new.result, read.result)
                && !reads(&read.op, made.0)
            {
                // The fields are written where both ways meet, or the code generator would compute them on each.
                let join = body.add_block(vec![made], Vec::new(), Terminator::Unreachable);
                let (mut afresh, mut write) = (Vec::new(), write.clone());
                let blanks =
                    body.shape_of(fields).into_iter().map(|ty| body.emit(&mut afresh, ty, filler(ty))).collect();
                let fresh = body.emit(&mut afresh, Type::Object, Op::New { tag: *tag, fields: blanks });
                write.op.for_each_operand_mut(|value| *value = if *value == made.0 { fresh } else { *value });
                afresh.extend([write, release.clone()]);
                let afresh = body.add_block(Vec::new(), afresh, jump(join, vec![fresh]));

                insts.push(read.clone());
                let tag = body.emit(&mut insts, Type::Int(IntType::U16), Op::Const(Const::Int((*tag).into())));
                let condition =
                    body.emit(&mut insts, Type::Bool, Primitive::Fits.call([&[taken, tag], &fields[..]].concat()));
                let (then, otherwise) = (Target::new(join, vec![taken]), Target::new(afresh, Vec::new()));
                body.blocks[current].insts = mem::take(&mut insts);
                body.blocks[current].terminator = Terminator::Branch { condition, then, otherwise };
                (current, ahead, insts) = (join.at(), rest, write_over(body, made.0, fields));
            } else {
                insts.push(first.clone());
                ahead = rest;
            }
        }
        (body.blocks[current].insts, body.blocks[current].terminator) = (insts, terminator);
    }
}

fn reads(op: &Op, value: Value) -> bool {
    let mut is_found = false;
    op.for_each_operand(|operand| is_found |= operand == value);
    is_found
}

/// What the object held is released last, since that may free the place that holds it.
fn write_over(body: &mut Body, object: Value, fields: &[Value]) -> Vec<Inst> {
    let (shape, mut insts, mut releases) = (Shape::from(body.shape_of(fields)), Vec::new(), Vec::new());
    for (index, &value) in (0..).zip(fields) {
        if body.is_object(value) {
            let old = body.emit(&mut insts, Type::Object, Op::Field { object, shape: shape.clone(), index });
            releases.push(effect(Op::Release(old)));
        }
        insts.push(effect(Op::SetField { object, shape: shape.clone(), index, value }));
    }
    insts.extend(releases);
    insts
}
