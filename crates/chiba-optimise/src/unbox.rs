//! Replaces the objects that are only made, passed between blocks and read by their tags and fields.

use std::mem;

use chiba_ir::IntType;
use chiba_ir::bir::{Const, Inst, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::body::{Aliases, At, Body, effect, filler, for_each_own_operand, targets, targets_mut};

const TAG: Type = Type::Int(IntType::U16);
/// More parts than this cost more to pass between blocks than an object does.
const MOST_PARTS: usize = 20;

/// The objects that reach the same parameters. Each becomes a tag, and then the fields of every shape among them.
#[derive(Default)]
struct Web {
    shapes: Vec<Vec<Type>>,
    has_params: bool,
    must_stay: bool,
}

impl Web {
    fn parts(&self) -> impl Iterator<Item = Type> {
        [TAG].into_iter().chain(self.shapes.iter().flatten().copied())
    }

    fn start_of(&self, shape: &[Type]) -> Option<usize> {
        let position = self.shapes.iter().position(|known| known == shape)?;
        Some(1 + self.shapes[..position].iter().map(Vec::len).sum::<usize>())
    }
}

struct Webs {
    leaders: Aliases,
    by_leader: FxHashMap<Value, Web>,
    /// They belong to no web, since any web can take them.
    immediates: FxHashMap<Value, u16>,
}

impl Webs {
    fn of(body: &Body) -> Self {
        let (mut leaders, mut immediates) = (Aliases::default(), FxHashMap::default());
        for inst in body.insts() {
            if let (Op::Const(Const::Immediate(tag)), Some((value, _))) = (&inst.op, inst.result) {
                immediates.insert(value, *tag);
            }
        }
        for target in body.blocks.iter().flat_map(|block| targets(&block.terminator)) {
            for (&(param, ty), arg) in body.blocks[target.block.at()].params.iter().zip(&target.args) {
                let (ours, theirs) = (leaders.resolve(param), leaders.resolve(*arg));
                if ty == Type::Object && ours != theirs && !immediates.contains_key(arg) {
                    leaders.set(ours, theirs);
                }
            }
        }
        let mut webs = Self { leaders, by_leader: FxHashMap::default(), immediates };
        for (index, block) in body.blocks.iter().enumerate() {
            for &(param, _) in block.params.iter().filter(|(_, ty)| *ty == Type::Object) {
                let web = webs.entry(param);
                (web.has_params, web.must_stay) = (true, web.must_stay || index == 0);
            }
            block.insts.iter().for_each(|inst| webs.note(body, inst));
            for_each_own_operand(&block.terminator, |value| webs.keep(body, value));
        }
        webs.by_leader.retain(|_, web| !web.must_stay && (!web.has_params || web.parts().count() <= MOST_PARTS));
        webs
    }

    fn entry(&mut self, value: Value) -> &mut Web {
        self.by_leader.entry(self.leaders.resolve(value)).or_default()
    }

    fn get(&mut self, value: Value) -> Option<&Web> {
        self.by_leader.get(&self.leaders.resolve(value))
    }

    fn keep(&mut self, body: &Body, value: Value) {
        if body.is_object(value) {
            self.entry(value).must_stay = true;
        }
    }

    fn note(&mut self, body: &Body, inst: &Inst) {
        if !matches!(inst.op, Op::Field { .. } | Op::Tag(_) | Op::Release(_)) {
            inst.op.for_each_operand(|value| self.keep(body, value));
        }
        match (&inst.op, inst.result) {
            (Op::New { fields, .. } | Op::Closure { captures: fields, .. }, Some((value, _))) => {
                let (shape, web) = (body.shape_of(fields), self.entry(value));
                web.must_stay |= web.shapes.len() > MOST_PARTS;
                if !web.must_stay && !web.shapes.contains(&shape) {
                    web.shapes.push(shape);
                }
            }
            (_, Some((value, _))) => self.keep(body, value),
            (_, None) => {}
        }
    }
}

/// Says whether it found any. The blocks must be sorted.
pub fn unbox(body: &mut Body) -> bool {
    let mut webs = Webs::of(body);
    if webs.by_leader.is_empty() {
        return false;
    }
    let (mut parts, mut aliases) = (FxHashMap::<Value, Vec<Value>>::default(), Aliases::default());
    let old_params: Vec<_> = body.blocks.iter_mut().map(|block| mem::take(&mut block.params)).collect();
    for (index, params) in old_params.iter().enumerate() {
        for &(param, ty) in params {
            let Some(web) = webs.get(param) else {
                body.blocks[index].params.push((param, ty));
                continue;
            };
            let split: Vec<_> = web.parts().map(|ty| (body.fresh(ty), ty)).collect();
            parts.insert(param, split.iter().map(|&(part, _)| part).collect());
            body.blocks[index].params.extend(split);
        }
        let mut insts = Vec::new();
        for mut inst in mem::take(&mut body.blocks[index].insts) {
            match (&inst.op, inst.result) {
                (Op::New { fields, .. } | Op::Closure { captures: fields, .. }, Some((value, _)))
                    if let Some(web) = webs.get(value) =>
                {
                    let tag = if let Op::New { tag, .. } = inst.op { tag } else { 0 };
                    parts.insert(value, spread(body, &mut insts, web, tag, fields));
                }
                (Op::Tag(object), Some((value, _))) if let Some(parts) = parts.get(object) => {
                    aliases.set(value, parts[0])
                }
                (Op::Field { object, shape, index }, Some((value, ty))) if let Some(parts) = parts.get(object) => {
                    match webs.get(*object).and_then(|web| web.start_of(shape)) {
                        Some(start) => aliases.set(value, parts[start + *index as usize]),
                        // No such variant gets here.
                        None => {
                            inst.op = filler(ty);
                            insts.push(inst);
                        }
                    }
                }
                (Op::Release(object), _) if let Some(parts) = parts.get(object) => {
                    insts.extend(parts.iter().filter(|&&it| body.is_object(it)).map(|&it| effect(Op::Release(it))));
                }
                _ => insts.push(inst),
            }
        }
        let mut terminator = body.blocks[index].terminator.clone();
        for target in targets_mut(&mut terminator) {
            for (arg, &(param, _)) in mem::take(&mut target.args).into_iter().zip(&old_params[target.block.at()]) {
                match (webs.immediates.get(&arg).copied(), webs.get(param)) {
                    (_, None) => target.args.push(arg),
                    (None, Some(_)) => target.args.extend(&parts[&arg]),
                    (Some(tag), Some(web)) => target.args.extend(spread(body, &mut insts, web, tag, &[])),
                }
            }
        }
        (body.blocks[index].insts, body.blocks[index].terminator) = (insts, terminator);
    }
    body.substitute(&mut aliases);
    true
}

/// The parts of one object of a web.
fn spread(body: &mut Body, insts: &mut Vec<Inst>, web: &Web, tag: u16, fields: &[Value]) -> Vec<Value> {
    let (own, mut parts) = (body.shape_of(fields), vec![body.emit(insts, TAG, Op::Const(Const::Int(tag.into())))]);
    for shape in &web.shapes {
        if *shape == own {
            parts.extend(fields);
        } else {
            parts.extend(shape.iter().map(|&ty| body.emit(insts, ty, filler(ty))));
        }
    }
    parts
}
