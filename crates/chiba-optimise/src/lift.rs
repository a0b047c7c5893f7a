//! Takes the counts out of a function, after checking that they mean no more than the lives of its values.

use std::collections::BTreeMap;

use chiba_ir::IntType;
use chiba_ir::bir::{Block, Const, Function, Helper, Inst, Op, Terminator, Type, Value, memory};
use rustc_hash::FxHashMap;

use crate::body::{At, Body, effect, for_each_consumed, for_each_own_operand, is_dead_end, is_read, targets};
use crate::graph;

/// Some passes take time for each block that a value lives through, and the code generator gives up soon after this.
const MAX_INSTRUCTIONS: usize = 10_000;

/// No function of its unit may borrow a parameter.
pub fn lift(function: &Function) -> Option<Body> {
    let size: usize = function.blocks.iter().map(|block| 1 + block.params.len() + block.insts.len()).sum();
    // The entry ends in the search for leaks, so its last releases matter.
    if size > MAX_INSTRUCTIONS || function.symbol.path.as_str() == Function::ENTRY {
        return None;
    }
    let mut body = renumber(function.blocks.clone());
    let is_unusual = |inst: &Inst| match inst.op {
        Op::GlobalSet(_, value) => body.is_object(value),
        _ => matches!(inst.op, Op::StackAddress),
    };
    if body.insts().any(is_unusual) {
        return None;
    }
    let mut takes = vec![false; body.types.len()];
    body.blocks.iter().flat_map(takes_in).for_each(|value| takes[value.at()] = true);
    check_balance(&body, &takes)?;
    strip(&mut body, &takes, function.origin.as_str());
    Some(body)
}

fn renumber(mut blocks: Vec<Block>) -> Body {
    graph::sort(&mut blocks);
    let (mut names, mut types) = (FxHashMap::default(), Vec::new());
    for block in &mut blocks {
        for (value, ty) in block.params.iter_mut().chain(block.insts.iter_mut().filter_map(|it| it.result.as_mut())) {
            let name = Value(types.len() as u32);
            names.insert(std::mem::replace(value, name), name);
            types.push(*ty);
        }
        block.insts.iter_mut().for_each(|inst| inst.op.for_each_operand_mut(|value| *value = names[value]));
        block.terminator.for_each_operand_mut(|value| *value = names[value]);
    }
    Body { blocks, types, checks_stack: false }
}

/// The objects that are read from a place just before it is overwritten. A wrong guess upsets the balance.
fn takes_in(block: &Block) -> Vec<Value> {
    let (mut takes, mut last_read) = (Vec::new(), None);
    for inst in &block.insts {
        let overwrites = match (last_read.map(|(_, read)| read), &inst.op) {
            (Some(&Op::Field { object: read, index: at, .. }), &Op::SetField { object, index, .. }) => {
                (read, at) == (object, index)
            }
            (Some(&Op::ArrayGet { array: read, index: at }), &Op::ArraySet { array, index, .. }) => {
                (read, at) == (array, index)
            }
            (Some(&Op::ArrayGet { array: read, .. }), &Op::ArraySetLen { array, .. }) => read == array,
            _ => false,
        };
        takes.extend(last_read.filter(|_| overwrites).map(|(value, _)| value));
        last_read = match (&inst.op, inst.result) {
            (op, Some((value, Type::Object))) if is_read(op) => Some((value, op)),
            (Op::Retain(retained), _) => last_read.filter(|(value, _)| value != retained),
            (Op::Const(_) | Op::Binary(..) | Op::Cast(_), _) => last_read,
            _ => None,
        };
    }
    takes
}

/// How many counts the function holds through each value that has any.
#[derive(Clone, Default, PartialEq, Eq)]
struct Held(BTreeMap<Value, u32>);

impl Held {
    fn gain(&mut self, value: Value) {
        *self.0.entry(value).or_default() += 1;
    }

    fn lose(&mut self, value: Value) -> Option<()> {
        let left = self.0.remove(&value)? - 1;
        self.0.extend((left > 0).then_some((value, left)));
        Some(())
    }
}

/// Every way to a block must hold the same counts, none may be given that is not held, and none may be left at the end.
fn check_balance(body: &Body, takes: &[bool]) -> Option<()> {
    let mut is_counted: Vec<bool> = body.types.iter().map(|&ty| ty == Type::Object).collect();
    for inst in body.insts() {
        if let (Op::Const(Const::Immediate(_)), Some((value, _))) = (&inst.op, inst.result) {
            is_counted[value.at()] = false;
        }
    }
    let mut arrivals = vec![None; body.blocks.len()];
    arrivals[0] = Some(Held::default());
    let mut given = Vec::new();
    let give = |held: &mut Held, given: &mut Vec<Value>| {
        given.drain(..).filter(|value| is_counted[value.at()]).try_for_each(|value| held.lose(value))
    };
    for (index, block) in body.blocks.iter().enumerate().filter(|(_, block)| !is_dead_end(block)) {
        let mut held = arrivals[index].clone()?;
        block.params.iter().filter(|(value, _)| is_counted[value.at()]).for_each(|&(value, _)| held.gain(value));
        for inst in &block.insts {
            let gained = match inst.op {
                Op::Retain(value) => Some(value),
                _ => inst.result.map(|(value, _)| value).filter(|value| takes[value.at()] || !is_read(&inst.op)),
            };
            match inst.op {
                Op::Release(value) => given.push(value),
                _ => for_each_consumed(&inst.op, |value| given.push(value)),
            }
            give(&mut held, &mut given)?;
            gained.into_iter().filter(|value| is_counted[value.at()]).for_each(|value| held.gain(value));
        }
        for_each_own_operand(&block.terminator, |value| given.push(value));
        give(&mut held, &mut given)?;
        let mut successors = Vec::new();
        block.terminator.for_each_successor(|next| successors.push(next.at()));
        if successors.is_empty() && !held.0.is_empty() {
            return None;
        }
        for (edge, next) in successors.into_iter().enumerate().filter(|&(_, next)| !is_dead_end(&body.blocks[next])) {
            let mut left = held.clone();
            given.extend(targets(&block.terminator).get(edge).iter().flat_map(|target| &target.args));
            give(&mut left, &mut given)?;
            if *arrivals[next].get_or_insert_with(|| left.clone()) != left {
                return None;
            }
        }
    }
    Some(())
}

/// Code that has an address may reach an object's contents unseen, so nothing there may die sooner than it did.
fn handles_addresses(body: &Body) -> bool {
    body.insts().any(|inst| match inst.op {
        Op::CallImport { .. } | Op::Load(_) | Op::Store { .. } => true,
        Op::Const(_) => false,
        _ => matches!(inst.result, Some((_, Type::Ptr))),
    })
}

fn strip(body: &mut Body, takes: &[bool], origin: &str) {
    let handles_addresses = handles_addresses(body);
    let pinned: Vec<bool> = body
        .types
        .iter()
        .zip(takes)
        .map(|(&ty, &is_take)| is_take || handles_addresses && ty == Type::Object)
        .collect();
    let keep =
        |insts: &mut Vec<Inst>, value: Value| insts.extend(pinned[value.at()].then(|| effect(Op::Release(value))));
    for index in 0..body.blocks.len() {
        let mut insts = Vec::new();
        for Inst { result, op, .. } in std::mem::take(&mut body.blocks[index].insts) {
            for_each_consumed(&op, |value| keep(&mut insts, value));
            match op {
                Op::Retain(_) => {}
                Op::Release(value) => keep(&mut insts, value),
                Op::CheckStack => body.checks_stack = true,
                // Its trap names the function that holds it, which inlining would change.
                Op::ArrayNew { element, capacity } => {
                    let mut int =
                        |int, value: u32| body.emit(&mut insts, Type::Int(int), Op::Const(Const::Int(value.into())));
                    let (bytes, header) =
                        (int(IntType::U64, memory::size_of(element)), int(IntType::U32, memory::array_header(element)));
                    let site = body.emit(&mut insts, Type::Ptr, Op::Const(Const::Text(origin.into())));
                    let args = vec![capacity, bytes, header, site];
                    insts.push(Inst::new(result, Op::Call { callee: Helper::AllocArray.symbol(), args }));
                }
                op => insts.push(Inst::new(result, op)),
            }
            insts.extend(result.filter(|(value, _)| takes[value.at()]).map(|(value, _)| effect(Op::Retain(value))));
        }
        if !matches!(body.blocks[index].terminator, Terminator::Branch { .. }) {
            body.blocks[index].terminator.for_each_operand(|value| keep(&mut insts, value));
        }
        body.blocks[index].insts = insts;
    }
}
