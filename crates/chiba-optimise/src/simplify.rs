//! Replaces what is known already: constants, repeated operations and reads, tested conditions, tags and closures.

use std::mem::{self, Discriminant};

use chiba_ir::bir::{BinaryOp, Const, Inst, Op, Shape, Terminator, Type, Value};
use chiba_ir::{Path, Symbol};
use rustc_hash::FxHashMap;

use crate::body::{Aliases, At, Body, jump};
use crate::fold::fold;
use crate::graph::{Dominance, Graph};
use crate::memory::{Epoch, Epochs, Harmless, Region, written_by};

/// Operations with equal keys and types give equal values.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Const(Const),
    Binary(Discriminant<BinaryOp>, Value, Value),
    OfOne(Discriminant<Op>, Value, Epoch),
    Field(Value, usize, u32, Epoch),
    Capture(Value, u32),
    Element(Value, Value, Epoch),
    Global(Path, Epoch),
}

impl Key {
    fn of(op: &Op, ty: Type, epochs: &Epochs) -> Option<(Self, Type)> {
        let epoch = Region::read_by(op, ty).map(|region| epochs.of(region)).unwrap_or_default();
        let key = match *op {
            // A string has a count, which would be held for longer.
            Op::Const(Const::String(_)) => return None,
            Op::Const(ref constant) => Self::Const(constant.clone()),
            Op::Binary(op, left, right) => Self::Binary(mem::discriminant(&op), left, right),
            Op::Cast(only) | Op::Tag(only) | Op::ArrayLen(only) | Op::ArrayCapacity(only) => {
                Self::OfOne(mem::discriminant(op), only, epoch)
            }
            Op::Field { object, ref shape, index } => Self::Field(object, shape.len(), index, epoch),
            Op::Capture { closure, index, .. } => Self::Capture(closure, index),
            Op::ArrayGet { array, index } => Self::Element(array, index, epoch),
            Op::GlobalGet(ref path) => Self::Global(path.clone(), epoch),
            _ => return None,
        };
        Some((key, ty))
    }
}

/// What a value's definition shows.
#[derive(Clone)]
enum Known {
    Const(Const),
    Tagged(u16),
    Closure(Symbol),
}

/// Says whether a function can be called with a closure and arguments of these types, for such a result.
pub type Accepts<'a> = &'a dyn Fn(&Symbol, &[Type], Option<Type>) -> bool;

struct Simplifier {
    dominance: Dominance,
    aliases: Aliases,
    known: Vec<Option<Known>>,
    /// Each with the block from which on it holds.
    available: FxHashMap<(Key, Type), (Value, usize)>,
    tested: FxHashMap<Value, Vec<(bool, usize)>>,
}

/// `result` is the function's. The blocks must be sorted, and may be left unreachable.
pub fn simplify(body: &mut Body, result: Option<Type>, accepts: Accepts<'_>) {
    let (graph, harmless, takes) = (Graph::of(&body.blocks), Harmless::default(), body.takes());
    let starts = Epochs::at_starts(body, &graph, &harmless);
    let mut pass = Simplifier {
        dominance: Dominance::of(&body.blocks),
        aliases: Aliases::default(),
        known: vec![None; body.types.len()],
        available: FxHashMap::default(),
        tested: FxHashMap::default(),
    };
    for (index, mut epochs) in starts.into_iter().enumerate() {
        let mut kept = Vec::new();
        for (position, mut inst) in mem::take(&mut body.blocks[index].insts).into_iter().enumerate() {
            inst.op.for_each_operand_mut(|value| *value = pass.aliases.resolve(*value));
            epochs.advance(written_by(&inst.op, &body.types, &harmless), index, position);
            if let Op::CallClosure { closure, args } = &inst.op
                && let Some((callee, args)) =
                    pass.direct_call(body, *closure, args, inst.result.map(|it| it.1), accepts)
            {
                inst.op = Op::Call { callee, args };
            }
            let is_take = inst.result.is_some_and(|(value, _)| takes[value.at()]);
            if is_take || !pass.replaces(&mut inst, index, &epochs) {
                pass.learn(body, &inst, index, &epochs);
                kept.push(inst);
            }
        }
        let mut terminator = mem::replace(&mut body.blocks[index].terminator, Terminator::Unreachable);
        terminator.for_each_operand_mut(|value| *value = pass.aliases.resolve(*value));
        if let Terminator::TailCallClosure { closure, args } = &terminator
            && let Some((callee, args)) = pass.direct_call(body, *closure, args, result, accepts)
        {
            terminator = Terminator::TailCall { callee, args };
        }
        body.blocks[index].terminator = pass.decide(&terminator, index, &graph).unwrap_or(terminator);
        body.blocks[index].insts = kept;
    }
}

impl Simplifier {
    fn constant(&self, value: Value) -> Option<&Const> {
        if let Some(Known::Const(constant)) = &self.known[value.at()] { Some(constant) } else { None }
    }

    fn direct_call(
        &self,
        body: &Body,
        closure: Value,
        args: &[Value],
        result: Option<Type>,
        accepts: Accepts<'_>,
    ) -> Option<(Symbol, Vec<Value>)> {
        let Some(Known::Closure(function)) = &self.known[closure.at()] else { return None };
        let args = [&[closure], args].concat();
        accepts(function, &body.shape_of(&args), result).then(|| (function.clone(), args))
    }

    /// Whether an earlier value serves for the instruction's.
    fn replaces(&mut self, inst: &mut Inst, block: usize, epochs: &Epochs) -> bool {
        let Some((value, ty)) = inst.result else { return false };
        let folded = match inst.op {
            Op::Tag(object) => match self.known[object.at()] {
                Some(Known::Tagged(tag) | Known::Const(Const::Immediate(tag))) => Some(Const::Int(tag.into())),
                _ => None,
            },
            _ => fold(&inst.op, ty, |value| self.constant(value)),
        };
        if let Some(constant) = folded {
            inst.op = Op::Const(constant);
        }
        let Some(key) = Key::of(&inst.op, ty, epochs) else { return false };
        if let Some(&(earlier, _)) = self.available.get(&key).filter(|(_, from)| self.dominance.dominates(*from, block))
        {
            self.aliases.set(value, earlier);
            return true;
        }
        self.available.insert(key, (value, block));
        false
    }

    fn learn(&mut self, body: &Body, inst: &Inst, block: usize, epochs: &Epochs) {
        let mut holds = |read: Op, value: Value| {
            self.available.extend(Key::of(&read, body.types[value.at()], epochs).map(|key| (key, (value, block))));
        };
        match (&inst.op, inst.result) {
            (Op::Const(constant), Some((value, _))) => self.known[value.at()] = Some(Known::Const(constant.clone())),
            (Op::New { tag, fields }, Some((object, _))) => {
                let shape = Shape::from(body.shape_of(fields));
                (0..).zip(fields).for_each(|(index, &it)| holds(Op::Field { object, shape: shape.clone(), index }, it));
                self.known[object.at()] = Some(Known::Tagged(*tag));
            }
            (Op::Closure { function, captures }, Some((closure, _))) => {
                let shape = Shape::from(body.shape_of(captures));
                (0..)
                    .zip(captures)
                    .for_each(|(index, &it)| holds(Op::Capture { closure, shape: shape.clone(), index }, it));
                self.known[closure.at()] = Some(Known::Closure(function.clone()));
            }
            (&Op::SetField { object, ref shape, index, value }, _) => {
                holds(Op::Field { object, shape: shape.clone(), index }, value);
            }
            (&Op::ArraySetLen { array, len }, _) => holds(Op::ArrayLen(array), len),
            _ => {}
        }
    }

    /// The jump that a test comes to, if that is known.
    fn decide(&mut self, terminator: &Terminator, block: usize, graph: &Graph) -> Option<Terminator> {
        const MOST_TESTS: usize = 8;
        match terminator {
            Terminator::Branch { condition, then, otherwise } => {
                let constant = self.constant(*condition).map(|constant| *constant == Const::Bool(true));
                let tests = self.tested.entry(*condition).or_default();
                let mut recent = tests.iter().rev().take(MOST_TESTS);
                let tested = recent.find(|(_, from)| self.dominance.dominates(*from, block)).map(|&(holds, _)| holds);
                if let Some(holds) = constant.or(tested) {
                    return Some(Terminator::Jump(if holds { then } else { otherwise }.clone()));
                }
                let outcomes = [(true, then.block.at()), (false, otherwise.block.at())];
                tests.extend(outcomes.into_iter().filter(|&(_, next)| graph.predecessors[next].len() == 1));
                None
            }
            Terminator::Switch { value, cases, default } => {
                let Const::Int(value) = self.constant(*value)? else { return None };
                Some(jump(cases.iter().find(|(case, _)| case == value).map_or(*default, |&(_, next)| next), Vec::new()))
            }
            _ => None,
        }
    }
}
