//! A function as the passes hold it.

use chiba_ir::Symbol;
use chiba_ir::bir::{Block, BlockId, Const, Inst, Op, Target, Terminator, Type, Value};
use smallvec::SmallVec;

/// Blocks without counts, until [`count`](crate::count) puts them back. Meanwhile two operations mean something else:
///
/// - `release` only keeps its operand alive until there;
/// - `retain` marks the read just before it as a *take*, which moves the container's count to the value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Body {
    pub blocks: Vec<Block>,
    /// By value.
    pub types: Vec<Type>,
    /// It had a stack check, or has inlined a function that had.
    pub checks_stack: bool,
}

impl Body {
    pub fn fresh(&mut self, ty: Type) -> Value {
        self.types.push(ty);
        Value(self.types.len() as u32 - 1)
    }

    /// Appends to `insts` an instruction that gives a new value.
    pub fn emit(&mut self, insts: &mut Vec<Inst>, ty: Type, op: Op) -> Value {
        let value = self.fresh(ty);
        insts.push(Inst::new(Some((value, ty)), op));
        value
    }

    pub fn add_block(&mut self, params: Vec<(Value, Type)>, insts: Vec<Inst>, terminator: Terminator) -> BlockId {
        self.blocks.push(Block::new(params, insts, terminator));
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn is_object(&self, value: Value) -> bool {
        self.types[value.at()] == Type::Object
    }

    pub fn shape_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|value| self.types[value.at()]).collect()
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    /// Roughly, the instructions that it runs when it does not trap.
    pub fn size(&self) -> usize {
        let costs = |inst: &&Inst| !matches!(inst.op, Op::Const(_) | Op::Retain(_) | Op::Release(_));
        self.blocks
            .iter()
            .map(|block| if is_dead_end(block) { 1 } else { 1 + block.insts.iter().filter(costs).count() })
            .sum()
    }

    /// For each value, whether a take defines it.
    pub fn takes(&self) -> Vec<bool> {
        let mut takes = vec![false; self.types.len()];
        for inst in self.insts() {
            if let Op::Retain(value) = inst.op {
                takes[value.at()] = true;
            }
        }
        takes
    }

    pub fn substitute(&mut self, aliases: &mut Aliases) {
        for block in &mut self.blocks {
            for inst in &mut block.insts {
                inst.op.for_each_operand_mut(|value| *value = aliases.resolve(*value));
            }
            block.terminator.for_each_operand_mut(|value| *value = aliases.resolve(*value));
        }
    }
}

/// The values that stand for others.
#[derive(Default)]
pub struct Aliases(Vec<Option<Value>>);

impl Aliases {
    pub fn set(&mut self, value: Value, to: Value) {
        if self.0.len() <= value.at() {
            self.0.resize(value.at() + 1, None);
        }
        self.0[value.at()] = Some(to);
    }

    pub fn resolve(&mut self, value: Value) -> Value {
        let mut end = value;
        while let Some(&Some(next)) = self.0.get(end.at()) {
            end = next;
        }
        let mut step = value;
        while step != end {
            step = self.0[step.at()].replace(end).unwrap_or(end);
        }
        end
    }
}

/// A number that indexes a table.
pub trait At {
    fn at(self) -> usize;
}

impl At for Value {
    fn at(self) -> usize {
        self.0 as usize
    }
}

impl At for BlockId {
    fn at(self) -> usize {
        self.0 as usize
    }
}

/// The program ends there, so nothing need be released.
pub fn is_dead_end(block: &Block) -> bool {
    matches!(block.terminator, Terminator::Unreachable)
}

pub fn effect(op: Op) -> Inst {
    Inst::new(None, op)
}

pub fn jump(block: BlockId, args: Vec<Value>) -> Terminator {
    Terminator::Jump(Target::new(block, args))
}

/// Fills a place that nothing reads.
pub fn filler(ty: Type) -> Op {
    Op::Const(match ty {
        Type::Bool => Const::Bool(false),
        Type::Float(_) => Const::Float(0),
        Type::Ptr => Const::Text("".into()),
        Type::Object => Const::Immediate(0),
        _ => Const::Int(0),
    })
}

/// The edges that may have arguments.
pub fn targets(terminator: &Terminator) -> SmallVec<[&Target; 2]> {
    match terminator {
        Terminator::Jump(target) => [target].into_iter().collect(),
        Terminator::Branch { then, otherwise, .. } => [then, otherwise].into(),
        _ => SmallVec::new(),
    }
}

pub fn targets_mut(terminator: &mut Terminator) -> SmallVec<[&mut Target; 2]> {
    match terminator {
        Terminator::Jump(target) => [target].into_iter().collect(),
        Terminator::Branch { then, otherwise, .. } => [then, otherwise].into(),
        _ => SmallVec::new(),
    }
}

/// Visits the operands of a terminator that are not arguments of a block.
pub fn for_each_own_operand(terminator: &Terminator, mut visit: impl FnMut(Value)) {
    match terminator {
        Terminator::Jump(_) => {}
        Terminator::Branch { condition, .. } => visit(*condition),
        _ => terminator.for_each_operand(visit),
    }
}

/// Visits the operands whose counts an operation takes, if its callee borrows none.
pub fn for_each_consumed(op: &Op, mut visit: impl FnMut(Value)) {
    match op {
        Op::Call { .. } | Op::CallClosure { .. } | Op::New { .. } | Op::Closure { .. } | Op::GlobalSet(..) => {
            op.for_each_operand(visit);
        }
        Op::SetField { value, .. } | Op::ArraySet { value, .. } => visit(*value),
        _ => {}
    }
}

/// Whether it reads a place, and so gives an object without a count.
pub fn is_read(op: &Op) -> bool {
    matches!(op, Op::Field { .. } | Op::Capture { .. } | Op::ArrayGet { .. } | Op::GlobalGet(_))
}

/// The functions that blocks call or make closures of.
pub fn named_functions(blocks: &[Block]) -> impl Iterator<Item = &Symbol> {
    blocks.iter().flat_map(|block| {
        let named = block.insts.iter().filter_map(|inst| match &inst.op {
            Op::Call { callee: symbol, .. } | Op::Closure { function: symbol, .. } => Some(symbol),
            _ => None,
        });
        named.chain(if let Terminator::TailCall { callee, .. } = &block.terminator { Some(callee) } else { None })
    })
}
