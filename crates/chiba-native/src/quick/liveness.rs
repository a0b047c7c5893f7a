//! When each value is live, what it is worth in a register, and which register would save a move.
//!
//! Positions count through the blocks in LIR's order, in which a definition comes before all of its live range.

use chiba_lir::{Block, BlockId, Call, Callee, Function, Heat, Inst, Reg, Target, Terminator, Type, Unit};

use super::registers::{Arguments, Location, RSP, Register, Registers};
use crate::convention::callee_and_args;

/// How often a block outside any loop is taken to run, where a cold one runs once.
pub const NORMAL_WEIGHT: u32 = 16;
const MAX_LOOP_DEPTH: usize = 6;

#[derive(Clone, Copy)]
pub enum Hint {
    None,
    Register(Register),
    SameAs(Reg),
}

pub struct Value {
    pub ty: Type,
    pub location: Location,
    pub start: u32,
    /// The last position that needs it. A value that is defined there may take its place.
    pub end: u32,
    /// Those that need it to have a place of its own.
    pub uses: u32,
    /// Of the definition and all uses.
    pub weight: u32,
    /// The weight of the calls that it outlives.
    pub crossed: u32,
    pub destination: Hint,
    pub source: Hint,
    last_block: u32,
}

pub struct BlockFacts {
    pub heat: Heat,
    pub first_value: u32,
    pub first_call: u32,
    end: u32,
    /// The last block that jumps back to this one.
    loop_end: Option<u32>,
    /// The weight of all calls up to its end.
    calls_through: u32,
}

pub struct CallSite {
    pub position: u32,
    /// Zero if nothing runs after it.
    pub weight: u32,
    /// The registers to keep in the frame meanwhile.
    pub saved: Registers,
}

#[derive(Default)]
pub struct Liveness {
    pub values: Vec<Value>,
    pub blocks: Vec<BlockFacts>,
    pub calls: Vec<CallSite>,
    /// The most bytes of arguments that one call pushes.
    pub outgoing: i32,
    /// By value: the weight of the calls up to its start. Such sums wrap, since only their differences matter.
    calls_before: Vec<u32>,
    /// A stack of first and last blocks.
    loops: Vec<(u32, u32)>,
    here: Point,
}

#[derive(Default, Clone, Copy)]
struct Point {
    position: u32,
    block: u32,
    weight: u32,
    calls: u32,
}

impl Liveness {
    pub fn analyse(&mut self, unit: &Unit, function: &Function) {
        self.values.clear();
        self.blocks.clear();
        self.calls.clear();
        self.calls_before.clear();
        self.loops.clear();
        (self.outgoing, self.here) = (0, Point::default());
        function.blocks.iter().for_each(|block| self.define(block));
        for (index, block) in (0..).zip(&function.blocks) {
            self.enter(index);
            self.find_uses(unit, block);
        }
        self.extend_over_loops();
    }

    fn define(&mut self, block: &Block) {
        let (index, first_value) = (self.blocks.len() as u32, self.values.len() as u32);
        let mut position = self.blocks.last().map_or(0, |last| last.end + 1);
        let value = |ty, location, source, start| Value {
            ty,
            location,
            start,
            end: start,
            uses: 0,
            weight: 0,
            crossed: 0,
            destination: Hint::None,
            source,
            last_block: index,
        };
        self.values.extend(block.params.iter().map(|&ty| value(ty, Location::Nowhere, Hint::None, position)));
        for inst in &block.insts {
            position += 1;
            let (ty, location, source) = match *inst {
                Inst::Const(ty, bits) => {
                    let unused = 64 - ty.bits();
                    (ty, Location::Constant((bits << unused).cast_signed() >> unused), Hint::None)
                }
                Inst::Address(symbol) => (Type::I64, Location::Address(symbol), Hint::None),
                Inst::StackPointer => (Type::I64, RSP.into(), Hint::None),
                Inst::Unary(_, first) | Inst::Binary(_, first, _) | Inst::Select { otherwise: first, .. } => {
                    (self.values[first.index()].ty, Location::Nowhere, Hint::SameAs(first))
                }
                Inst::Convert(_, ty, operand) => (ty, Location::Nowhere, Hint::SameAs(operand)),
                Inst::Compare(..) => (Type::I8, Location::Nowhere, Hint::None),
                Inst::Load { ty, .. } | Inst::Call(Some(ty), _) => (ty, Location::Nowhere, Hint::None),
                Inst::Store { .. } | Inst::Call(None, _) => continue,
            };
            self.values.push(value(ty, location, source, position));
        }
        let is_cold = index > 0 && (block.heat == Heat::Cold || block.terminator == Terminator::Unreachable);
        let heat = if is_cold { Heat::Cold } else { Heat::Normal };
        let end = position + 1;
        self.blocks.push(BlockFacts { heat, first_value, first_call: 0, end, loop_end: None, calls_through: 0 });
        block.terminator.for_each_successor(|successor| {
            if let Some(header) = self.blocks.get_mut(successor.index()) {
                header.loop_end = Some(index);
            }
        });
    }

    fn enter(&mut self, index: u32) {
        let block = &mut self.blocks[index as usize];
        while self.loops.pop_if(|&mut (_, last)| last < index).is_some() {}
        self.loops.extend(block.loop_end.map(|last| (index, last)));
        block.first_call = self.calls.len() as u32;
        self.here.block = index;
        self.here.weight = match block.heat {
            Heat::Normal => NORMAL_WEIGHT << (2 * self.loops.len().min(MAX_LOOP_DEPTH)),
            Heat::Cold => 1,
        };
    }

    fn find_uses(&mut self, unit: &Unit, block: &Block) {
        block.params.iter().for_each(|_| self.note_definition());
        let mut last_comparison = None;
        for (index, inst) in block.insts.iter().enumerate() {
            self.here.position += 1;
            if !matches!(inst, Inst::Const(..) | Inst::Address(_)) {
                last_comparison = matches!(inst, Inst::Compare(..)).then_some(Reg(self.calls_before.len() as u32));
            }
            match *inst {
                Inst::Const(..) | Inst::Address(_) | Inst::StackPointer => {}
                Inst::Unary(_, operand) | Inst::Convert(_, _, operand) | Inst::Load { base: operand, .. } => {
                    self.note_use(operand);
                }
                // The check of the stack reads the register itself.
                Inst::Compare(_, left, right) if self.values[left.index()].location == RSP.into() => {
                    self.note_use(right);
                    self.extend_to_here(left);
                }
                Inst::Binary(_, left, right)
                | Inst::Compare(_, left, right)
                | Inst::Store { base: left, value: right, .. } => {
                    self.note_use(left);
                    self.note_use(right);
                }
                Inst::Select { condition, then, otherwise } => {
                    [condition, then, otherwise].into_iter().for_each(|operand| self.note_use(operand));
                }
                Inst::Call(_, ref call) => {
                    self.note_arguments(unit, call);
                    let is_final = index + 1 == block.insts.len() && block.terminator == Terminator::Unreachable;
                    let weight = if is_final { 0 } else { self.here.weight };
                    self.calls.push(CallSite { position: self.here.position, weight, saved: Registers::default() });
                    self.here.calls = self.here.calls.wrapping_add(weight);
                }
            }
            if inst.has_result() {
                self.note_definition();
            }
        }
        self.here.position += 1;
        match &block.terminator {
            Terminator::Jump(target) => self.note_edge(target),
            Terminator::Branch { condition, then, otherwise } => {
                if last_comparison == Some(*condition) {
                    // It stays there unless another use asks for a place.
                    self.values[condition.index()].location = Location::Flags;
                    self.extend_to_here(*condition);
                } else {
                    self.note_use(*condition);
                }
                self.note_edge(then);
                self.note_edge(otherwise);
            }
            Terminator::Switch { value, .. } | Terminator::Return(Some(value)) => self.note_use(*value),
            Terminator::TailCall(call) => self.note_arguments(unit, call),
            Terminator::Return(None) | Terminator::Unreachable => {}
        }
        self.blocks[self.here.block as usize].calls_through = self.here.calls;
        self.here.position += 1;
    }

    fn note_definition(&mut self) {
        self.values[self.calls_before.len()].weight = self.here.weight;
        self.calls_before.push(self.here.calls);
    }

    fn note_use(&mut self, reg: Reg) {
        let value = &mut self.values[reg.index()];
        if !matches!(value.location, Location::Constant(_) | Location::Address(_)) {
            value.uses += 1;
            value.weight = value.weight.saturating_add(self.here.weight);
            self.extend_to_here(reg);
        }
    }

    fn extend_to_here(&mut self, reg: Reg) {
        let value = &mut self.values[reg.index()];
        (value.end, value.last_block) = (self.here.position, self.here.block);
        value.crossed = self.here.calls.wrapping_sub(self.calls_before[reg.index()]);
    }

    fn note_arguments(&mut self, unit: &Unit, call: &Call) {
        let (callee, args) = callee_and_args(unit, call, |reg| self.values[reg.index()].ty == Type::I64);
        if let Callee::Indirect(address) = callee {
            self.note_use(address);
        }
        let mut places = Arguments::default();
        for &arg in args {
            self.note_use(arg);
            let value = &mut self.values[arg.index()];
            if let (Location::Register(register), Hint::None) = (places.place(value.ty), value.destination) {
                value.destination = Hint::Register(register);
            }
        }
        self.outgoing = self.outgoing.max(places.stack_bytes());
    }

    fn note_edge(&mut self, target: &Target) {
        for (param, &arg) in self.params_of(target.block).zip(&target.args) {
            self.note_use(arg);
            if target.block.0 <= self.here.block {
                self.values[arg.index()].destination = Hint::SameAs(param);
            } else if let first @ Hint::SameAs(_) = self.values[param.index()].source {
                self.values[arg.index()].destination = first;
            } else if self.values[arg.index()].uses > 0 {
                self.values[param.index()].source = Hint::SameAs(arg);
            }
        }
    }

    /// Endless: zip it with the block's parameters or arguments.
    pub fn params_of(&self, block: BlockId) -> impl Iterator<Item = Reg> + use<> {
        (self.blocks[block.index()].first_value..).map(Reg)
    }

    /// A value that enters a loop lives to its end. Loops that overlap count as one, which covers irreducible flow.
    fn extend_over_loops(&mut self) {
        self.loops.clear();
        let mut end_of_values = self.values.len();
        for (index, block) in self.blocks.iter().enumerate().rev() {
            // The stack has the loops that start after this block, apart from each other and the earliest on top.
            let own = block.first_value as usize..end_of_values;
            end_of_values = own.start;
            if !self.loops.is_empty() {
                for (value, before) in self.values[own.clone()].iter_mut().zip(&self.calls_before[own]) {
                    let around = self.loops.partition_point(|&(first, _)| first > value.last_block);
                    if let Some(&(_, last)) = self.loops.get(around).filter(|&&(_, last)| last >= value.last_block) {
                        let last = &self.blocks[last as usize];
                        (value.end, value.crossed) = (last.end, last.calls_through.wrapping_sub(*before));
                    }
                }
            }
            if let Some(mut last) = block.loop_end {
                while let Some((_, inner_last)) = self.loops.pop_if(|&mut (first, _)| first <= last) {
                    last = last.max(inner_last);
                }
                self.loops.push((index as u32, last));
            }
        }
    }
}
