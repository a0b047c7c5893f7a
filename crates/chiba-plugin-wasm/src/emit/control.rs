//! Structured control flow from a graph of blocks.
//!
//! The code of a block is nested in that of its immediate dominator. A block with one way in stands in the place of
//! that edge; any other follows the end of a WASM `block`, which its predecessors break out of. No code falls through.

use chiba_ir::bir::{self, BinaryOp, BlockId, Target, Terminator, Value};
use wasm_encoder::BlockType;

use super::flow::{Flow, Place};
use super::function::Emitter;
use super::{Emitted, machine_type, unknown};
use crate::fragment::Machine;

/// Up to this many cases are tested one by one.
const FEW_CASES: usize = 3;
/// The entries of a jump table for each case, at most.
const TABLE_SLACK: i128 = 4;
/// Engines refuse a table that is much longer.
const MAX_TABLE: i128 = 60_000;

pub fn emit_blocks<'a>(emitter: &mut Emitter<'a, '_>, flow: &Flow<'a>) -> Emitted {
    let labels = vec![Labels::default(); flow.nodes.len()];
    let mut nesting = Nesting { emitter, flow, depth: 0, labels, steps: Vec::new(), dispatch: None };
    if flow.is_reducible() {
        nesting.steps.push(Step::Tree(0));
    } else {
        nesting.open_dispatch()?;
    }
    nesting.run()
}

/// What is still to be written. A stack of these stands for recursion, which could go as deep as a function is long.
enum Step<'a> {
    /// A block, with all that it dominates.
    Tree(Place),
    Block(Place),
    Edge(Place, &'a Target),
    End,
}

/// The depths of the constructs through which a block is reached.
#[derive(Clone, Copy, Default)]
struct Labels {
    forward: Option<u32>,
    backward: Option<u32>,
}

/// The loop around all the code of an irreducible function, through which backward edges go.
#[derive(Clone, Copy)]
struct Dispatch {
    label: u32,
    /// The local that tells it which loop head to go on with.
    next: u32,
}

struct Nesting<'e, 'a, 'r> {
    emitter: &'e mut Emitter<'a, 'r>,
    flow: &'e Flow<'a>,
    depth: u32,
    labels: Vec<Labels>,
    steps: Vec<Step<'a>>,
    dispatch: Option<Dispatch>,
}

impl<'a> Nesting<'_, 'a, '_> {
    fn run(&mut self) -> Emitted {
        while let Some(step) = self.steps.pop() {
            match step {
                Step::Tree(place) => self.tree(place),
                Step::Block(place) => self.block(place)?,
                Step::Edge(from, target) => self.edge(from, target),
                Step::End => self.close(),
            }
        }
        Ok(())
    }

    /// Counts a construct that was just begun, and gives its label.
    fn opened(&mut self) -> u32 {
        self.depth += 1;
        self.depth - 1
    }

    fn close(&mut self) {
        self.emitter.out().end();
        self.depth -= 1;
    }

    fn distance(&self, label: u32) -> u32 {
        self.depth - 1 - label
    }

    fn open_loop(&mut self) -> u32 {
        self.emitter.out().loop_(BlockType::Empty);
        self.steps.push(Step::End);
        self.opened()
    }

    /// Begins a WASM `block`, whose end leads to `then`.
    fn open_block(&mut self, then: Step<'a>) -> u32 {
        self.emitter.out().block(BlockType::Empty);
        self.steps.extend([then, Step::End]);
        self.opened()
    }

    fn tree(&mut self, place: Place) {
        let node = &self.flow.nodes[place];
        if node.loop_end.is_some() {
            self.labels[place].backward = Some(self.open_loop());
        }
        for &child in node.children.iter().rev() {
            if self.flow.nodes[child].needs_label() {
                self.labels[child].forward = Some(self.open_block(Step::Tree(child)));
            }
        }
        self.steps.push(Step::Block(place));
    }

    fn open_dispatch(&mut self) -> Emitted {
        let next = self.emitter.locals.add(Machine::I32);
        self.dispatch = Some(Dispatch { label: self.open_loop(), next });
        let places = 0..self.flow.nodes.len();
        if places.end as i128 > MAX_TABLE {
            return Err(format!("a function with irreducible control flow may have {MAX_TABLE} blocks in WASM"));
        }
        for place in places.clone().rev() {
            self.labels[place].forward = Some(self.open_block(Step::Block(place)));
        }
        // A local starts as zero, the place of the first block.
        self.emitter.out().local_get(next).br_table(places.map(|place| place as u32), 0);
        Ok(())
    }

    fn block(&mut self, place: Place) -> Emitted {
        let block = self.flow.nodes[place].block;
        block.insts.iter().try_for_each(|inst| self.emitter.inst(inst))?;
        match &block.terminator {
            Terminator::Jump(target) => self.edge(place, target),
            Terminator::Branch { condition, then, otherwise } => self.branch(place, *condition, then, otherwise),
            Terminator::Switch { value, cases, default } => self.switch(place, *value, cases, *default)?,
            Terminator::Return(value) => {
                self.emitter.push_all(value.as_slice());
                self.emitter.out().return_();
            }
            Terminator::TailCall { callee, args } => self.emitter.tail_call(callee, args),
            Terminator::TailCallClosure { closure, args } => self.emitter.tail_call_closure(*closure, args),
            Terminator::Unreachable => _ = self.emitter.out().unreachable(),
            terminator => return unknown(terminator),
        }
        Ok(())
    }

    /// The label that leads straight to a block, if there is one.
    fn label(&self, from: Place, to: BlockId) -> Option<u32> {
        let to = self.flow.place(to);
        if to > from { self.labels[to].forward } else { self.labels[to].backward }
    }

    fn edge(&mut self, from: Place, target: &Target) {
        let params = &self.flow.nodes[self.flow.place(target.block)].block.params;
        self.emitter.pass(&target.args, params);
        self.go(from, target.block);
    }

    fn go(&mut self, from: Place, to: BlockId) {
        let label = match (self.label(from, to), self.dispatch) {
            (Some(label), _) => label,
            (None, Some(Dispatch { label, next })) => {
                self.emitter.out().i32_const(self.flow.place(to) as i32).local_set(next);
                label
            }
            (None, None) => return self.steps.push(Step::Tree(self.flow.place(to))),
        };
        let distance = self.distance(label);
        self.emitter.out().br(distance);
    }

    /// The lighter arm goes inside an `if` and the other after it, which keeps the nesting shallow.
    fn branch(&mut self, from: Place, condition: Value, then: &'a Target, otherwise: &'a Target) {
        let weight = |target: &Target| match self.label(from, target.block) {
            Some(_) => usize::from(!target.args.is_empty()),
            None => 1 + self.flow.nodes[self.flow.place(target.block)].weight,
        };
        let is_reversed = weight(otherwise) < weight(then);
        let (inner, rest) = if is_reversed { (otherwise, then) } else { (then, otherwise) };
        self.emitter.push(condition);
        if is_reversed {
            self.emitter.out().i32_eqz();
        }
        self.steps.push(Step::Edge(from, rest));
        if let Some(label) = self.label(from, inner.block).filter(|_| inner.args.is_empty()) {
            let distance = self.distance(label);
            self.emitter.out().br_if(distance);
        } else {
            self.emitter.out().if_(BlockType::Empty);
            self.opened();
            self.steps.extend([Step::End, Step::Edge(from, inner)]);
        }
    }

    fn switch(&mut self, from: Place, value: Value, cases: &[(i128, BlockId)], default: BlockId) -> Emitted {
        // An edge through the dispatch loop needs code of its own, so it gets a `block` to break out of.
        let mut detours = Vec::new();
        let mut label_of = |block| {
            self.label(from, block).unwrap_or_else(|| {
                self.emitter.out().block(BlockType::Empty);
                detours.push(block);
                self.opened()
            })
        };
        let mut cases: Vec<_> = cases.iter().map(|&(case, block)| (case, label_of(block))).collect();
        let default = label_of(default);
        cases.sort_unstable();
        self.search(value, &cases, default)?;
        for block in detours.into_iter().rev() {
            self.close();
            self.go(from, block);
        }
        Ok(())
    }

    /// Branches to the label of the case that `value` equals, by halving the cases until they are few or dense.
    fn search(&mut self, value: Value, cases: &[(i128, u32)], default: u32) -> Emitted {
        if cases.len() <= FEW_CASES {
            for &(case, label) in cases {
                self.with_constant(BinaryOp::Eq, value, case)?;
                let distance = self.distance(label);
                self.emitter.out().br_if(distance);
            }
            let distance = self.distance(default);
            self.emitter.out().br(distance);
            return Ok(());
        }
        let entries = cases[cases.len() - 1].0 - cases[0].0 + 1;
        if entries <= MAX_TABLE.min(TABLE_SLACK * cases.len() as i128) {
            return self.table(value, cases, entries as usize, default);
        }
        let (low, high) = cases.split_at(cases.len() / 2);
        self.with_constant(BinaryOp::Lt, value, high[0].0)?;
        self.emitter.out().if_(BlockType::Empty);
        self.opened();
        self.search(value, low, default)?;
        self.close();
        self.search(value, high, default)
    }

    /// A value below the first case wraps around to an index beyond the table.
    fn table(&mut self, value: Value, cases: &[(i128, u32)], entries: usize, default: u32) -> Emitted {
        let (first, default) = (cases[0].0, self.distance(default));
        let mut table = vec![default; entries];
        cases.iter().for_each(|&(case, label)| table[(case - first) as usize] = self.distance(label));
        if machine_type(self.emitter.locals.ty(value)) == Machine::I64 {
            self.with_constant(BinaryOp::Sub, value, first)?;
            self.emitter.out().i64_const(entries as i64).i64_ge_u().br_if(default);
            self.with_constant(BinaryOp::Sub, value, first)?;
            self.emitter.out().i32_wrap_i64();
        } else {
            self.with_constant(BinaryOp::Sub, value, first)?;
        }
        self.emitter.out().br_table(table, default);
        Ok(())
    }

    fn with_constant(&mut self, op: BinaryOp, value: Value, constant: i128) -> Emitted {
        let ty: bir::Type = self.emitter.locals.ty(value);
        self.emitter.push(value);
        self.emitter.push_int(machine_type(ty), constant);
        self.emitter.operator(op, ty)
    }
}
