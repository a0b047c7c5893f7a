//! Builds the blocks of one function.
//!
//! Code jumps to a [`Label`], which becomes a block only when all of its edges are known. So a join has
//! parameters only for what differs between its edges, and a label with one edge needs no join at all.
//! Each block is made after its predecessors, back edges aside.

use std::mem;

use chiba_ir::bir::{Block, BlockId, Const, Inst, Op, Target, Terminator, Type, Value};
use smallvec::SmallVec;

use super::variables::{Snapshot, Variable, Variables};

/// Control does not get past the code that was just lowered.
pub struct Diverged;

pub type Flow<T> = Result<T, Diverged>;

/// The values that an edge hands to its label.
pub type Carried = SmallVec<[Value; 2]>;

#[derive(Clone, Copy)]
pub struct Label(usize);

/// A function's blocks before reference counts are added. A `Release` in them only marks a use.
#[derive(Default)]
pub struct Body {
    pub blocks: Vec<Block>,
    /// The type of each value.
    pub types: Vec<Type>,
    /// The results of `Field` and `ArrayGet` that take over their container's count, in order.
    pub taken: Vec<Value>,
}

/// The start of a loop, and the variables that are its parameters.
pub struct Header {
    block: BlockId,
    variables: Vec<Variable>,
}

/// A block at which suspended code goes on.
#[derive(Clone)]
pub struct Landing {
    pub block: BlockId,
    pub params: Carried,
    snapshot: Snapshot,
}

/// A way out of a block that leads nowhere yet.
#[derive(Clone, Copy)]
enum Exit {
    /// The block has no terminator, and may still grow.
    End(BlockId),
    Then(BlockId),
    Otherwise(BlockId),
    Case(BlockId, usize),
    Default(BlockId),
}

struct Edge {
    exit: Exit,
    carried: Carried,
    snapshot: Snapshot,
}

const UNCONNECTED: BlockId = BlockId(u32::MAX);

#[derive(Default)]
pub struct Emitter {
    pub variables: Variables,
    body: Body,
    labels: Vec<SmallVec<[Edge; 2]>>,
    /// Where the next instruction goes: `None` in unreachable code.
    cursor: Option<Exit>,
}

impl Emitter {
    /// Starts in the entry block.
    pub fn new() -> Self {
        let mut emitter = Self::default();
        emitter.cursor = Some(Exit::End(emitter.new_block()));
        emitter
    }

    pub fn finish(self) -> Body {
        self.body
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.body.types[value.0 as usize]
    }

    pub fn function_param(&mut self, ty: Type) -> Value {
        self.block_param(BlockId(0), ty)
    }

    pub fn emit(&mut self, ty: Type, op: Op) -> Value {
        let value = self.new_value(ty);
        self.push(Inst::new(Some((value, ty)), op));
        value
    }

    pub fn constant(&mut self, ty: Type, constant: Const) -> Value {
        self.emit(ty, Op::Const(constant))
    }

    /// Emits an operation that gives nothing.
    pub fn perform(&mut self, op: Op) {
        self.push(Inst::new(None, op));
    }

    /// Emits a read that moves the value out of its container.
    pub fn take(&mut self, ty: Type, read: Op) -> Value {
        let value = self.emit(ty, read);
        self.body.taken.push(value);
        value
    }

    pub fn keep_alive(&mut self, value: Value) {
        if self.type_of(value) == Type::Object {
            self.perform(Op::Release(value));
        }
    }

    /// The block and the index of the instruction that was just emitted.
    pub fn last_place(&mut self) -> (BlockId, usize) {
        let block = self.take_open_block();
        self.cursor = Some(Exit::End(block));
        (block, self.body.blocks[block.0 as usize].insts.len() - 1)
    }

    /// Ends the block with a terminator that leads to no label.
    pub fn leave(&mut self, terminator: Terminator) -> Diverged {
        self.terminate(terminator);
        Diverged
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(SmallVec::new());
        Label(self.labels.len() - 1)
    }

    pub fn jump(&mut self, label: Label, carried: &[Value]) -> Diverged {
        let exit = self.take_cursor();
        self.add_edge(label, exit, carried);
        Diverged
    }

    pub fn branch(&mut self, condition: Value, yes: Label, no: Label) {
        self.proceed_if(condition, no, &[]);
        self.jump(yes, &[]);
    }

    /// Goes on if `condition` holds, and to `label` if not.
    pub fn proceed_if(&mut self, condition: Value, label: Label, carried: &[Value]) {
        let open = || Target::new(UNCONNECTED, Vec::new());
        let block = self.terminate(Terminator::Branch { condition, then: open(), otherwise: open() });
        self.add_edge(label, Exit::Otherwise(block), carried);
        self.cursor = Some(Exit::Then(block));
    }

    pub fn switch(&mut self, value: Value, cases: &[(i128, Label)], default: Label) {
        let open = cases.iter().map(|&(key, _)| (key, UNCONNECTED)).collect();
        let block = self.terminate(Terminator::Switch { value, cases: open, default: UNCONNECTED });
        for (index, &(_, label)) in cases.iter().enumerate() {
            self.add_edge(label, Exit::Case(block, index), &[]);
        }
        self.add_edge(default, Exit::Default(block), &[]);
    }

    /// Goes on at `label`, which takes no more edges afterwards.
    pub fn enter(&mut self, label: Label) -> Flow<Carried> {
        let mut edges = mem::take(&mut self.labels[label.0]);
        if edges.len() > 1 {
            return Ok(self.join(&mut edges));
        }
        let edge = edges.pop().ok_or(Diverged)?;
        self.variables.restore(edge.snapshot);
        self.cursor = Some(edge.exit);
        Ok(edge.carried)
    }

    /// Like [`enter`](Self::enter), for code that reads no variable.
    pub fn enter_without_variables(&mut self, label: Label) -> Flow<Carried> {
        for edge in &mut self.labels[label.0] {
            edge.snapshot = Snapshot::default();
        }
        self.enter(label)
    }

    /// Ends the block with a jump to a new one, and goes on there.
    pub fn cut(&mut self) -> BlockId {
        let (exit, block) = (self.take_cursor(), self.new_block());
        self.connect(exit, Target::new(block, Vec::new()));
        self.cursor = Some(Exit::End(block));
        block
    }

    /// Makes a block that has no edges yet, and whose code will go on from the variables' present values.
    pub fn landing(&mut self, params: impl IntoIterator<Item = Type>) -> Landing {
        let block = self.new_block();
        let params = params.into_iter().map(|ty| self.block_param(block, ty)).collect();
        Landing { block, params, snapshot: self.variables.snapshot() }
    }

    pub fn land(&mut self, landing: &Landing) {
        self.variables.restore(landing.snapshot);
        self.cursor = Some(Exit::End(landing.block));
    }

    /// Starts a loop in which `variables` are assigned.
    pub fn open_loop(&mut self, variables: Vec<Variable>) -> Header {
        let exit = self.take_cursor();
        let block = self.new_block();
        let args: Vec<_> = variables.iter().map(|&variable| self.variables.get(variable)).collect();
        for (&variable, &arg) in variables.iter().zip(&args) {
            let param = self.block_param(block, self.type_of(arg));
            self.variables.set(variable, param);
        }
        self.connect(exit, Target::new(block, args));
        self.cursor = Some(Exit::End(block));
        Header { block, variables }
    }

    /// Leads the edges of `again` back to the start of the loop.
    pub fn close_loop(&mut self, header: &Header, again: Label) {
        for edge in mem::take(&mut self.labels[again.0]) {
            self.variables.restore(edge.snapshot);
            let args = header.variables.iter().map(|&variable| self.variables.get(variable)).collect();
            self.connect(edge.exit, Target::new(header.block, args));
        }
    }

    fn join(&mut self, edges: &mut [Edge]) -> Carried {
        let (fork, assigned) = self.variables.divergence(edges.iter().map(|edge| edge.snapshot));
        let given = edges.iter().map(|edge| edge.carried.len()).min().unwrap_or(0);
        for edge in edges.iter_mut() {
            edge.carried.truncate(given);
            self.variables.restore(edge.snapshot);
            edge.carried.extend(assigned.iter().map(|&variable| self.variables.get(variable)));
        }

        let block = self.new_block();
        let mut merged = edges[0].carried.clone();
        let mut differing = SmallVec::<[usize; 4]>::new();
        for (index, value) in merged.iter_mut().enumerate() {
            if edges.iter().any(|edge| edge.carried[index] != *value) {
                *value = self.block_param(block, self.type_of(*value));
                differing.push(index);
            }
        }
        for edge in edges.iter() {
            let args = differing.iter().map(|&index| edge.carried[index]).collect();
            self.connect(edge.exit, Target::new(block, args));
        }

        self.variables.restore(fork);
        for (variable, value) in assigned.into_iter().zip(merged.drain(given..)) {
            self.variables.set(variable, value);
        }
        self.cursor = Some(Exit::End(block));
        merged
    }

    fn connect(&mut self, exit: Exit, mut target: Target) {
        if matches!(exit, Exit::Case(..) | Exit::Default(_)) && !target.args.is_empty() {
            // A switch passes no arguments, so a block of their own must.
            let relay = self.new_block();
            self.connect(Exit::End(relay), target);
            target = Target::new(relay, Vec::new());
        }
        let (Exit::End(from) | Exit::Then(from) | Exit::Otherwise(from) | Exit::Case(from, _) | Exit::Default(from)) =
            exit;
        match (exit, &mut self.body.blocks[from.0 as usize].terminator) {
            (Exit::End(_), terminator) => *terminator = Terminator::Jump(target),
            (Exit::Then(_), Terminator::Branch { then, .. }) => *then = target,
            (Exit::Otherwise(_), Terminator::Branch { otherwise, .. }) => *otherwise = target,
            (Exit::Case(_, index), Terminator::Switch { cases, .. }) => cases[index].1 = target.block,
            (Exit::Default(_), Terminator::Switch { default, .. }) => *default = target.block,
            _ => unreachable!("an exit is made together with its terminator"),
        }
    }

    fn add_edge(&mut self, label: Label, exit: Exit, carried: &[Value]) {
        let edge = Edge { exit, carried: Carried::from_slice(carried), snapshot: self.variables.snapshot() };
        self.labels[label.0].push(edge);
    }

    fn take_cursor(&mut self) -> Exit {
        self.cursor.take().expect("unreachable code is not lowered")
    }

    /// The block at the cursor, which is made only now if the cursor is on an edge.
    fn take_open_block(&mut self) -> BlockId {
        let exit = self.take_cursor();
        if let Exit::End(block) = exit {
            return block;
        }
        let block = self.new_block();
        self.connect(exit, Target::new(block, Vec::new()));
        block
    }

    fn push(&mut self, inst: Inst) {
        let block = self.take_open_block();
        self.body.blocks[block.0 as usize].insts.push(inst);
        self.cursor = Some(Exit::End(block));
    }

    fn terminate(&mut self, terminator: Terminator) -> BlockId {
        let block = self.take_open_block();
        self.body.blocks[block.0 as usize].terminator = terminator;
        block
    }

    fn new_block(&mut self) -> BlockId {
        self.body.blocks.push(Block::new(Vec::new(), Vec::new(), Terminator::Unreachable));
        BlockId(self.body.blocks.len() as u32 - 1)
    }

    fn block_param(&mut self, block: BlockId, ty: Type) -> Value {
        let value = self.new_value(ty);
        self.body.blocks[block.0 as usize].params.push((value, ty));
        value
    }

    fn new_value(&mut self, ty: Type) -> Value {
        self.body.types.push(ty);
        Value(self.body.types.len() as u32 - 1)
    }
}
