//! Makes a function of each region. It takes its first block's parameters, then the values that are live there, and a
//! jump to another region is a tail call.

use chiba_ir::bir::memory::MAX_SLOTS;
use chiba_ir::bir::{Block, BlockId, Const, Inst, Op, Shape, Target, Terminator, Type, Value};
use chiba_ir::{ContinuationKind, Path, Symbol};
use rustc_hash::FxHashMap;

use super::closures::{self, Rest};
use super::split::Regions;
use super::views::{Exit, Marks, START, Suspension, View, Views};
use crate::to_bir::emitter::Body;
use crate::to_bir::layouts::count_objects;

/// A function before its counts are added.
pub struct Piece {
    pub symbol: Symbol,
    pub result: Option<Type>,
    pub body: Body,
}

/// What a piece does for a view.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Region,
    Closure(ContinuationKind, Option<Type>),
    Undelimited,
}

pub fn split(whole: &Piece, marks: &Marks, origin: &Path) -> Result<(Piece, Vec<Piece>), String> {
    let views = Views::of(&whole.body, marks);
    let regions = Regions::of(&views);
    let (numbers, wanted, values, out) = Default::default();
    let mut splitter =
        Splitter { whole, marks, origin, views: &views, regions: &regions, numbers, wanted, values, out };
    let own = Piece { symbol: whole.symbol.clone(), result: whole.result, body: splitter.region(START)? };
    let mut others = Vec::new();
    while let Some(&(view, role)) = splitter.wanted.get(others.len()) {
        others.push(splitter.piece(view, role)?);
    }
    Ok((own, others))
}

struct Splitter<'a> {
    whole: &'a Piece,
    marks: &'a Marks,
    origin: &'a Path,
    views: &'a Views<'a>,
    regions: &'a Regions,
    /// The position of each piece in `wanted`.
    numbers: FxHashMap<(View, Role), usize>,
    wanted: Vec<(View, Role)>,
    /// What the piece that is being made calls each value of the whole.
    values: FxHashMap<Value, Value>,
    out: Body,
}

impl Splitter<'_> {
    fn symbol(&mut self, view: View, role: Role) -> Symbol {
        let number = *self.numbers.entry((view, role)).or_insert_with(|| {
            self.wanted.push((view, role));
            self.wanted.len() - 1
        });
        let whole = &self.whole.symbol;
        Symbol::instance(format!("{}#k{number}", whole.path).as_str(), whole.type_args.clone())
    }

    fn piece(&mut self, view: View, role: Role) -> Result<Piece, String> {
        let body = match role {
            Role::Region => self.region(view)?,
            Role::Undelimited => closures::undelimited_body(self.origin),
            Role::Closure(kind, param) => {
                let (leading, saved) = (self.whole.body.blocks[view.block.0 as usize].params.len(), self.shape(view));
                let rest = Rest { piece: self.symbol(view, Role::Region), param, leading, saved: &saved };
                closures::closure_body(kind, rest, self.origin)
            }
        };
        let result = view.under.map_or(self.whole.result, |delimiter| self.marks.answers[&delimiter]);
        Ok(Piece { symbol: self.symbol(view, role), result, body })
    }

    fn region(&mut self, head: View) -> Result<Body, String> {
        let members = &self.regions.members[&head];
        let ids: FxHashMap<BlockId, BlockId> = members.iter().map(|view| view.block).zip((0..).map(BlockId)).collect();
        self.values.clear();
        self.out.blocks = vec![Block::new(Vec::new(), Vec::new(), Terminator::Unreachable); members.len()];
        for (index, &view) in members.iter().enumerate() {
            let own = self.whole.body.blocks[view.block.0 as usize].params.iter().map(|(value, _)| value);
            let live = self.views.nodes[&view].live.iter().filter(|_| view == head);
            let params = own.chain(live).map(|&value| self.define(value)).collect();
            let mut insts = self.insts(view)?;
            let terminator = self.exit(view, &ids, &mut insts);
            self.out.blocks[index] = Block::new(params, insts, terminator);
        }
        self.out.taken.sort_unstable();
        Ok(std::mem::take(&mut self.out))
    }

    fn insts(&mut self, view: View) -> Result<Vec<Inst>, String> {
        let mut insts = Vec::new();
        for (index, inst) in self.views.nodes[&view].insts.iter().enumerate() {
            let mut op = inst.op.clone();
            op.for_each_operand_mut(|value| *value = self.value(*value));
            if let Some(&suspension) = self.marks.suspensions.get(&(view.block, index)) {
                op = self.complete(op, suspension, &mut insts)?;
            }
            let result = inst.result.map(|(value, _)| self.define(value));
            if inst.result.is_some_and(|(value, _)| self.whole.body.taken.binary_search(&value).is_ok()) {
                self.out.taken.extend(result.map(|(value, _)| value));
            }
            insts.push(Inst::new(result, op));
        }
        Ok(insts)
    }

    fn complete(&mut self, op: Op, suspension: Suspension, insts: &mut Vec<Inst>) -> Result<Op, String> {
        let landing = suspension.landing();
        let mut saved = self.live(landing);
        let objects = count_objects(&self.shape(landing));
        Ok(match (op, suspension) {
            (Op::Call { args, .. }, _) => {
                Op::Call { callee: self.symbol(landing, Role::Region), args: [args, saved].concat() }
            }
            _ if objects >= MAX_SLOTS as usize => {
                return Err(format!("a continuation holds {objects} objects, and the limit is {}", MAX_SLOTS - 1));
            }
            (Op::New { tag, .. }, _) if saved.is_empty() => Op::Const(Const::Immediate(tag)),
            (Op::New { tag, .. }, _) => Op::New { tag, fields: saved },
            (_, Suspension::Closure { kind, param, .. }) => {
                if kind == ContinuationKind::OneShot {
                    saved.insert(0, self.emit(insts, Type::Bool, Op::Const(Const::Bool(true))));
                    saved = vec![self.emit(insts, Type::Object, Op::New { tag: 0, fields: saved })];
                }
                Op::Closure { function: self.symbol(landing, Role::Closure(kind, param)), captures: saved }
            }
            (other, _) => unreachable!("{other:?} suspends nothing"),
        })
    }

    fn exit(&mut self, view: View, ids: &FxHashMap<BlockId, BlockId>, insts: &mut Vec<Inst>) -> Terminator {
        let mut terminator = match self.views.nodes[&view].exit {
            Exit::Plain(ref terminator) => terminator.clone(),
            Exit::Pop { back, frame, answer } => return self.pop(view.at(back), frame, answer, insts),
            Exit::Undelimited => {
                return Terminator::TailCall {
                    callee: self.symbol(view.at(START.block), Role::Undelimited),
                    args: Vec::new(),
                };
            }
        };
        terminator.for_each_operand_mut(|value| *value = self.value(*value));
        match &mut terminator {
            Terminator::Return(value) => return tail_call(insts, *value).unwrap_or(terminator),
            Terminator::Jump(target) if self.regions.is_head(view.at(target.block)) => {
                return self.go_to(view, target.clone());
            }
            Terminator::Jump(target) => target.block = ids[&target.block],
            Terminator::Branch { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|target| *target = self.edge(view, target.clone(), ids));
            }
            other => other.for_each_successor_mut(|to| *to = self.edge(view, Target::new(*to, Vec::new()), ids).block),
        }
        terminator
    }

    fn edge(&mut self, from: View, target: Target, ids: &FxHashMap<BlockId, BlockId>) -> Target {
        if !self.regions.is_head(from.at(target.block)) {
            return Target::new(ids[&target.block], target.args);
        }
        let call = self.go_to(from, target);
        self.out.blocks.push(Block::new(Vec::new(), Vec::new(), call));
        Target::new(BlockId(self.out.blocks.len() as u32 - 1), Vec::new())
    }

    fn go_to(&mut self, from: View, target: Target) -> Terminator {
        let head = from.at(target.block);
        Terminator::TailCall { callee: self.symbol(head, Role::Region), args: [target.args, self.live(head)].concat() }
    }

    fn pop(&mut self, back: View, frame: Value, answer: Option<Value>, insts: &mut Vec<Inst>) -> Terminator {
        let (object, shape) = (self.value(frame), self.shape(START.at(back.block)));
        let mut args = Vec::from_iter(answer.map(|answer| self.value(answer)));
        for (value, index) in self.views.nodes[&START.at(back.block)].live.iter().zip(0..) {
            if self.views.nodes[&back].live.binary_search(value).is_ok() {
                args.push(self.emit(insts, shape[index as usize], Op::Field { object, shape: shape.clone(), index }));
            }
        }
        Terminator::TailCall { callee: self.symbol(back, Role::Region), args }
    }

    fn live(&mut self, view: View) -> Vec<Value> {
        self.views.nodes[&view].live.iter().map(|&value| self.value(value)).collect()
    }

    fn shape(&self, view: View) -> Shape {
        self.views.nodes[&view].live.iter().map(|value| self.whole.body.types[value.0 as usize]).collect()
    }

    fn value(&mut self, old: Value) -> Value {
        *self.values.entry(old).or_insert_with(|| new_value(&mut self.out, self.whole.body.types[old.0 as usize]))
    }

    fn define(&mut self, old: Value) -> (Value, Type) {
        let new = self.value(old);
        (new, self.out.types[new.0 as usize])
    }

    fn emit(&mut self, insts: &mut Vec<Inst>, ty: Type, op: Op) -> Value {
        let value = new_value(&mut self.out, ty);
        insts.push(Inst::new(Some((value, ty)), op));
        value
    }
}

fn new_value(body: &mut Body, ty: Type) -> Value {
    body.types.push(ty);
    Value(body.types.len() as u32 - 1)
}

/// Takes the last of `insts`, if it is a call whose result is `returned`.
fn tail_call(insts: &mut Vec<Inst>, returned: Option<Value>) -> Option<Terminator> {
    let last = insts.last().filter(|last| last.result.map(|(value, _)| value) == returned)?;
    let call = match last.op.clone() {
        Op::Call { callee, args } => Terminator::TailCall { callee, args },
        Op::CallClosure { closure, args } => Terminator::TailCallClosure { closure, args },
        _ => return None,
    };
    insts.pop();
    Some(call)
}
