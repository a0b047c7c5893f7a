//! Puts small callees and constant statics in the place of their uses, one level in each round.

use std::mem;
use std::rc::Rc;

use chiba_ir::bir::{BlockId, Function, Inst, Linkage, Op, Signature, Terminator, Type, Value};
use chiba_ir::{Path, Symbol};
use rustc_hash::FxHashMap;

use crate::body::{At, Body, jump, named_functions};
use crate::flow;
use crate::graph::Graph;
use crate::memory::is_array_allocator;
use crate::template::{Callees, Lifted, MAX_INLINED_SIZE};
use crate::tidy::tidy;

const MOST_ROUNDS: usize = 8;
/// How much a function may grow by callees that are larger than their calls.
const BUDGET: usize = 1000;
/// About what a call costs, with its counts.
const CALL_SIZE: usize = 8;
/// The largest callee where little is gained: the call is seldom made, or the callee's own loop outweighs it.
const MAX_MODEST_SIZE: usize = 36;
const MAX_CONSTANT_SIZE: usize = 32;

/// The functions that a unit's code can name, as they were before any inlining.
pub struct Library<'a> {
    callees: &'a dyn Callees,
    /// Nothing for one that cannot be looked into.
    functions: FxHashMap<Symbol, Option<Rc<Lifted>>>,
    /// Those of the unit's own functions, and of the local functions that came with templates.
    signatures: FxHashMap<Symbol, Signature>,
    constants: FxHashMap<Path, Option<Rc<Lifted>>>,
}

impl<'a> Library<'a> {
    pub fn new(own: &[Function], callees: &'a dyn Callees) -> Self {
        Self {
            callees,
            functions: own.iter().map(|it| (it.symbol.clone(), Lifted::of(it).map(Rc::new))).collect(),
            signatures: own.iter().map(|it| (it.symbol.clone(), it.signature.clone())).collect(),
            constants: FxHashMap::default(),
        }
    }

    /// Whether the function's code must be in this unit if anything names it.
    pub fn is_own(&self, symbol: &Symbol) -> bool {
        self.signatures.contains_key(symbol)
    }

    pub fn function(&mut self, symbol: &Symbol) -> Option<Rc<Lifted>> {
        if let Some(known) = self.functions.get(symbol) {
            return known.clone();
        }
        let template = self.callees.function(symbol).filter(|template| template.function.head.symbol == *symbol);
        for local in template.iter().flat_map(|template| &template.locals) {
            self.signatures.insert(local.head.symbol.clone(), local.head.signature.clone());
            self.functions.insert(local.head.symbol.clone(), Some(Rc::new(local.clone())));
        }
        let function = template.map(|template| Rc::new(template.function.clone()));
        self.functions.insert(symbol.clone(), function.clone());
        function
    }

    /// A static's initialiser, if it is a little arithmetic on constants and on other such statics.
    fn constant(&mut self, path: &Path, depth: usize) -> Option<Rc<Lifted>> {
        if let Some(known) = self.constants.get(path) {
            return known.clone();
        }
        self.constants.insert(path.clone(), None);
        let template = self.callees.initialiser(path).filter(|_| depth < MOST_ROUNDS)?;
        let mut function = template.function.clone();
        let is_constant = |inst: &Inst| match &inst.op {
            Op::GlobalGet(other) => self.constant(other, depth + 1).is_some(),
            op => is_arithmetic(op),
        };
        let on_the_way = function.body.blocks.iter().filter(|block| block.terminator != Terminator::Unreachable);
        if !on_the_way.flat_map(|block| &block.insts).all(is_constant) {
            return None;
        }
        self.round(&mut function, &mut 0, Heat::Cold);
        self.tidy(&mut function);
        let [block] = &function.body.blocks[..] else { return None };
        // A tail call was no instruction above, and its inlined callee may have effects.
        let is_pure = block.insts.iter().all(|inst| is_arithmetic(&inst.op));
        if !is_pure || block.insts.len() > MAX_CONSTANT_SIZE || !matches!(block.terminator, Terminator::Return(Some(_)))
        {
            return None;
        }
        let function = Rc::new(function);
        self.constants.insert(path.clone(), Some(function.clone()));
        Some(function)
    }

    pub fn inline_into(&mut self, function: &mut Lifted) {
        let calls_own = named_functions(&function.body.blocks).any(|named| self.is_own(named));
        // Recursion repeats as a loop does, and a closure is most often called by one.
        let heat = if calls_own || function.head.linkage == Linkage::Local { Heat::Hot } else { Heat::Cold };
        let mut budget = BUDGET;
        self.tidy(function);
        for _ in 0..MOST_ROUNDS {
            if !self.round(function, &mut budget, heat) {
                return;
            }
            self.tidy(function);
        }
    }

    fn tidy(&self, function: &mut Lifted) {
        let accepts = |callee: &Symbol, args: &[Type], result| {
            self.signatures.get(callee).is_some_and(|signature| fits(signature, args, result))
        };
        tidy(&mut function.body, function.head.signature.result, &accepts);
    }

    /// Says whether it inlined anything.
    fn round(&mut self, Lifted { head, body }: &mut Lifted, budget: &mut usize, heat: Heat) -> bool {
        let (in_loops, doomed) = (Graph::of(&body.blocks).in_loops(), flow::doomed(body));
        let mut is_closure = vec![false; body.types.len()];
        for inst in body.insts().filter(|inst| matches!(inst.op, Op::Closure { .. })) {
            inst.result.into_iter().for_each(|(value, _)| is_closure[value.at()] = true);
        }
        // Loops have the first claim on the budget.
        let mut order: Vec<usize> = (0..in_loops.len()).filter(|&index| !doomed[index] || in_loops[index]).collect();
        order.sort_by_key(|&index| !in_loops[index]);
        for index in order {
            let mut choose = |library: &mut Self, body: &Body, callee: &Symbol, args: &[Value], result| {
                if *callee == head.symbol || is_array_allocator(callee) {
                    return None;
                }
                let callee = library.function(callee).filter(|callee| callee.is_inlinable())?;
                let is_hot = heat == Heat::Hot || in_loops[index];
                let limit = match (is_hot, has_loop(&callee.body)) {
                    _ if args.iter().any(|arg| is_closure[arg.at()]) => MAX_INLINED_SIZE,
                    (true, false) => MAX_INLINED_SIZE,
                    (true, true) | (false, false) => MAX_MODEST_SIZE,
                    (false, true) => return None,
                };
                let size = callee.body.size();
                if size > limit || !fits(&callee.head.signature, &body.shape_of(args), result) {
                    return None;
                }
                // A small callee may call itself through others, so it is free only if it calls nothing.
                let is_free = size <= CALL_SIZE && !makes_calls(&callee.body);
                *budget = budget.checked_sub(if is_free { 0 } else { size })?;
                Some(callee)
            };
            let insts = mem::take(&mut body.blocks[index].insts);
            let mut terminator = mem::replace(&mut body.blocks[index].terminator, Terminator::Unreachable);
            let mut current = index;
            for inst in insts {
                let result = inst.result.map(|(_, ty)| ty);
                let chosen = match &inst.op {
                    Op::Call { callee, args } => choose(self, body, callee, args, result).zip(Some(args.clone())),
                    Op::GlobalGet(path) if result != Some(Type::Object) => {
                        self.constant(path, 0).filter(|it| fits(&it.head.signature, &[], result)).zip(Some(Vec::new()))
                    }
                    _ => None,
                };
                let Some((callee, args)) = chosen else {
                    body.blocks[current].insts.push(inst);
                    continue;
                };
                let rest = body.add_block(inst.result.into_iter().collect(), Vec::new(), Terminator::Unreachable);
                body.blocks[current].terminator = jump(self.copy(body, &callee, Some(rest)), args);
                current = rest.at();
            }
            if let Terminator::TailCall { callee, args } = &terminator
                && let Some(callee) = choose(self, body, callee, args, head.signature.result)
            {
                terminator = jump(self.copy(body, &callee, None), args.clone());
            }
            body.blocks[current].terminator = terminator;
        }
        body.blocks.len() > in_loops.len()
    }

    /// Appends a callee's blocks, and gives the first. Its result goes to `rest`, or else is the caller's own.
    fn copy(&self, body: &mut Body, callee: &Lifted, rest: Option<BlockId>) -> BlockId {
        let (first_value, first_block) = (body.types.len() as u32, body.blocks.len() as u32);
        body.types.extend(&callee.body.types);
        body.checks_stack |= callee.body.checks_stack;
        for mut block in callee.body.blocks.iter().cloned() {
            block.params.iter_mut().for_each(|(param, _)| param.0 += first_value);
            for inst in &mut block.insts {
                inst.result.iter_mut().for_each(|(value, _)| value.0 += first_value);
                inst.op.for_each_operand_mut(|value| value.0 += first_value);
            }
            block.terminator.for_each_operand_mut(|value| value.0 += first_value);
            block.terminator.for_each_successor_mut(|next| next.0 += first_block);
            if let Some(rest) = rest {
                let mut call = |op, ty: Option<Type>| {
                    let result = ty.map(|ty| (body.fresh(ty), ty));
                    block.insts.push(Inst::new(result, op));
                    jump(rest, result.into_iter().map(|(value, _)| value).collect())
                };
                let result = callee.head.signature.result;
                block.terminator = match block.terminator {
                    Terminator::Return(value) => jump(rest, value.into_iter().collect()),
                    // Only a function that never returns can be tail-called for another result than its own.
                    Terminator::TailCall { callee, args }
                        if self.signatures.get(&callee).is_some_and(|it| it.result != result) =>
                    {
                        call(Op::Call { callee, args }, None);
                        Terminator::Unreachable
                    }
                    Terminator::TailCall { callee, args } => call(Op::Call { callee, args }, result),
                    Terminator::TailCallClosure { closure, args } => call(Op::CallClosure { closure, args }, result),
                    other => other,
                };
            }
            body.blocks.push(block);
        }
        BlockId(first_block)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Heat {
    Cold,
    Hot,
}

fn has_loop(body: &Body) -> bool {
    let mut has_loop = false;
    for (index, block) in body.blocks.iter().enumerate() {
        block.terminator.for_each_successor(|next| has_loop |= next.at() <= index);
    }
    has_loop
}

fn fits(signature: &Signature, args: &[Type], result: Option<Type>) -> bool {
    signature.result == result && signature.params.iter().map(|(ty, _)| ty).eq(args)
}

/// Whether it calls other code on a way that does not end the program.
fn makes_calls(body: &Body) -> bool {
    body.blocks.iter().any(|block| match block.terminator {
        Terminator::Unreachable => false,
        Terminator::TailCall { .. } | Terminator::TailCallClosure { .. } => true,
        _ => block.insts.iter().any(|inst| is_call(&inst.op)),
    })
}

pub fn is_call(op: &Op) -> bool {
    matches!(op, Op::Call { .. } | Op::CallClosure { .. } | Op::CallImport { .. })
}

fn is_arithmetic(op: &Op) -> bool {
    matches!(op, Op::Const(_) | Op::Unary(..) | Op::Binary(..) | Op::Cast(_))
}
