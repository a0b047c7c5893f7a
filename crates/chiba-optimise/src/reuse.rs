//! Opens up the release of an object whose shape is known. If it was the last reference, the fields that were just
//! retained keep the object's own counts, and its memory serves the next object of that size.

use std::collections::BTreeMap;
use std::mem;

use chiba_ir::IntType;
use chiba_ir::bir::{Const, Inst, Op, Shape, Target, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use crate::body::{At, Body, effect, filler, is_dead_end, is_read, jump};
use crate::borrow::size_class;
use crate::graph::{Dominance, Graph};
use crate::overwrite::starts_replacement;
use crate::primitive::Primitive;

/// How many instructions and blocks are searched from each release, which keeps the pass linear.
const HORIZON: usize = 400;
const MOST_OPENED_SLOTS: usize = 8;

/// A release that is to be opened.
struct Opening {
    shape: Shape,
    /// What stands for its memory, if anything reuses that.
    shell: Option<Value>,
}

/// The blocks must be sorted, counted, and have their edges split.
pub fn reuse(body: &mut Body) {
    let graph = Graph::of(&body.blocks);
    let mut openings = FxHashMap::default();
    let mut discards = vec![Vec::new(); body.blocks.len()];
    let mut reuses = FxHashMap::default();
    for (place, shape, class) in releases_of_known_shape(body) {
        let plan = Plan::search(body, &graph, place, class, &reuses);
        let shell = (!plan.uses.is_empty()).then(|| body.fresh(Type::Object));
        if let Some(shell) = shell {
            reuses.extend(plan.uses.into_iter().map(|place| (place, shell)));
            plan.lost_at_starts.into_iter().for_each(|block| discards[block].push(shell));
        }
        openings.insert(place, Opening { shape, shell });
    }
    for (index, at_start) in discards.into_iter().enumerate() {
        let mut insts: Vec<Inst> = at_start.into_iter().map(|it| effect(Primitive::Discard.call(vec![it]))).collect();
        let (mut current, terminator) =
            (index, mem::replace(&mut body.blocks[index].terminator, Terminator::Unreachable));
        for (position, mut inst) in mem::take(&mut body.blocks[index].insts).into_iter().enumerate() {
            match &inst.op {
                Op::New { tag, fields } if let Some(&shell) = reuses.get(&(index, position)) => {
                    let tag = body.emit(&mut insts, Type::Int(IntType::U16), Op::Const(Const::Int((*tag).into())));
                    inst.op = Primitive::Reuse.call([&[shell, tag], &fields[..]].concat());
                }
                &Op::Release(object) if let Some(opening) = openings.get(&(index, position)) => {
                    let moved = take_retains(&mut insts, object);
                    if opening.shell.is_some() || !moved.is_empty() {
                        current = open(body, current, mem::take(&mut insts), object, opening, &moved);
                        continue;
                    }
                }
                _ => {}
            }
            insts.push(inst);
        }
        (body.blocks[current].insts, body.blocks[current].terminator) = (insts, terminator);
    }
}

/// A block, and a position in it.
type Place = (usize, usize);

/// Those that a read of a field dominates, each with its size class.
fn releases_of_known_shape(body: &Body) -> Vec<(Place, Shape, u32)> {
    let (dominance, mut found) = (Dominance::of(&body.blocks), Vec::new());
    let mut reads = FxHashMap::<Value, (usize, &Shape)>::default();
    for (index, block) in body.blocks.iter().enumerate().filter(|(_, block)| !is_dead_end(block)) {
        for (position, inst) in block.insts.iter().enumerate() {
            let known = |object| reads.get(object).filter(|(from, _)| dominance.dominates(*from, index)).map(|it| it.1);
            match &inst.op {
                Op::Field { object, shape, .. } if known(object).is_none() => _ = reads.insert(*object, (index, shape)),
                Op::Release(object)
                    if let Some(shape) = known(object)
                        && let Some(class) = size_class(shape) =>
                {
                    let slots = shape.iter().filter(|&&ty| ty == Type::Object).count();
                    found.extend((slots <= MOST_OPENED_SLOTS).then(|| ((index, position), shape.clone(), class)));
                }
                _ => {}
            }
        }
    }
    found
}

/// What becomes of a shell on each way on from its release.
#[derive(Default)]
struct Plan {
    uses: Vec<Place>,
    lost_at_starts: Vec<usize>,
}

impl Plan {
    fn search(body: &Body, graph: &Graph, (home, after): Place, class: u32, claimed: &FxHashMap<Place, Value>) -> Self {
        let mut plan = Self::default();
        // The blocks that every way reaches with the shell, each with the place that uses it there.
        let mut reached = BTreeMap::<usize, Option<Place>>::new();
        let (mut waiting, mut steps) = (BTreeMap::from([(home, graph.predecessors[home].len())]), 0);
        while let Some((index, arrivals)) = waiting.pop_first() {
            if arrivals < graph.predecessors[index].len() || steps > HORIZON {
                continue;
            }
            let block = &body.blocks[index];
            let ahead = block.insts.iter().enumerate().skip(if index == home { after } else { 0 }).take(HORIZON);
            let mut places = ahead.inspect(|_| steps += 1).filter_map(|(position, inst)| match &inst.op {
                Op::New { fields, .. } if size_class(&body.shape_of(fields)) == Some(class) => Some((index, position)),
                _ => None,
            });
            let place =
                places.find(|place| !claimed.contains_key(place) && !starts_replacement(body, &block.insts[place.1..]));
            reached.insert(index, place);
            block.terminator.for_each_successor(|next| {
                steps += 1;
                if place.is_none() && next.at() > index {
                    *waiting.entry(next.at()).or_default() += 1;
                }
            });
        }
        // Only a test can part a block that leads to a use from one that does not, and its edges are split.
        let mut leads_to_use = FxHashMap::default();
        for (&index, &place) in reached.iter().rev() {
            let (mut onward, mut lost) = (false, Vec::new());
            body.blocks[index].terminator.for_each_successor(|next| match leads_to_use.get(&next.at()) {
                Some(true) => onward = true,
                _ => lost.push(next.at()),
            });
            if place.is_none() && onward {
                plan.lost_at_starts.extend(lost);
            }
            plan.uses.extend(place);
            leads_to_use.insert(index, place.is_some() || onward);
        }
        plan
    }
}

/// Removes the retains of an object's fields that nothing but reads part from the end, and gives those fields.
fn take_retains(insts: &mut Vec<Inst>, object: Value) -> Vec<(u32, Value)> {
    let is_quiet = |inst: &&Inst| {
        is_read(&inst.op) || matches!(inst.op, Op::Retain(_) | Op::Const(_) | Op::Binary(..) | Op::Cast(_) | Op::Tag(_))
    };
    let start = insts.len() - insts.iter().rev().take(HORIZON).take_while(is_quiet).count();
    let (mut fields, mut moved) = (FxHashMap::default(), Vec::<(u32, Value)>::new());
    for inst in insts.split_off(start) {
        match (&inst.op, inst.result) {
            (&Op::Field { object: from, index, .. }, Some((value, _))) if from == object => {
                _ = fields.insert(value, index)
            }
            (Op::Retain(value), _)
                if let Some(&index) = fields.get(value)
                    && moved.iter().all(|it| it.0 != index) =>
            {
                moved.push((index, *value));
                continue;
            }
            _ => {}
        }
        insts.push(inst);
    }
    moved
}

/// Ends a block with the test of an object's count, and gives the block where both outcomes meet.
fn open(
    body: &mut Body,
    block: usize,
    mut insts: Vec<Inst>,
    object: Value,
    opening: &Opening,
    moved: &[(u32, Value)],
) -> usize {
    let Opening { shape, shell } = opening;
    let rest =
        body.add_block(shell.iter().map(|&shell| (shell, Type::Object)).collect(), Vec::new(), Terminator::Unreachable);

    let mut last = Vec::new();
    for index in (0..shape.len() as u32).filter(|&it| shape[it as usize] == Type::Object) {
        if moved.iter().all(|&(other, _)| other != index) {
            let field = body.emit(&mut last, Type::Object, Op::Field { object, shape: shape.clone(), index });
            last.push(effect(Op::Release(field)));
        }
    }
    last.extend(shell.is_none().then(|| effect(Primitive::Discard.call(vec![object]))));
    let last = body.add_block(Vec::new(), last, jump(rest, shell.iter().map(|_| object).collect()));

    let mut shared: Vec<Inst> = moved.iter().map(|&(_, field)| effect(Op::Retain(field))).collect();
    shared.push(effect(Primitive::Unshare.call(vec![object])));
    let none = shell.iter().map(|_| body.emit(&mut shared, Type::Object, filler(Type::Object))).collect();
    let shared = body.add_block(Vec::new(), shared, jump(rest, none));

    let condition = body.emit(&mut insts, Type::Bool, Primitive::IsUnique.call(vec![object]));
    let (then, otherwise) = (Target::new(last, Vec::new()), Target::new(shared, Vec::new()));
    (body.blocks[block].insts, body.blocks[block].terminator) =
        (insts, Terminator::Branch { condition, then, otherwise });
    rest.at()
}
