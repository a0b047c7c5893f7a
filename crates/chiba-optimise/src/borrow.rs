//! Decides which parameters a unit's functions borrow from each other.

use chiba_ir::Symbol;
use chiba_ir::bir::memory::Placement;
use chiba_ir::bir::{Inst, Op, Ownership, Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::body::{At, Body, for_each_consumed, for_each_own_operand, is_dead_end};
use crate::memory::{Harmless, Regions, written_by};
use crate::template::Lifted;
use crate::tidy::arguments;

/// Each round follows one more call.
const MOST_ROUNDS: usize = 12;

type Borrowing = FxHashMap<Symbol, Vec<Ownership>>;

/// How the unit's functions are called from within it.
pub struct Conventions {
    /// For those that borrow any parameter.
    pub borrowing: Borrowing,
    pub harmless: Harmless,
}

impl Conventions {
    pub fn of(functions: &[Lifted]) -> Self {
        let borrowing = candidates(functions);
        let mut conventions = Self { harmless: harmless(functions, &borrowing), borrowing };
        for _ in 0..MOST_ROUNDS {
            let mut has_changed = false;
            for Lifted { head, body } in functions {
                let Some(old) = conventions.borrowing.get(&head.symbol) else { continue };
                let wanted = conventions.wanted(body);
                let decide =
                    |(&(param, _), &old): (&(Value, Type), _)| if wanted[param.at()] { Ownership::Owned } else { old };
                let new: Vec<Ownership> = body.blocks[0].params.iter().zip(old).map(decide).collect();
                has_changed |= new != *old;
                conventions.borrowing.insert(head.symbol.clone(), new);
            }
            if !has_changed {
                break;
            }
        }
        conventions.borrowing.retain(|_, params| params.contains(&Ownership::Borrowed));
        conventions
    }

    /// Visits each operand of an operation with what becomes of its count.
    pub fn for_each_operand(&self, op: &Op, mut visit: impl FnMut(Value, Ownership)) {
        match op {
            Op::Call { callee, args } if let Some(params) = self.borrowing.get(callee) => {
                args.iter().zip(params).for_each(|(&arg, &ownership)| visit(arg, ownership));
            }
            Op::SetField { object: container, value, .. } | Op::ArraySet { array: container, value, .. } => {
                visit(*container, Ownership::Borrowed);
                visit(*value, Ownership::Owned);
            }
            _ => {
                let mut ownership = Ownership::Borrowed;
                for_each_consumed(op, |_| ownership = Ownership::Owned);
                op.for_each_operand(|value| visit(value, ownership));
            }
        }
    }

    /// For each value, whether a count of it would be handed on, or might let its memory be reused.
    pub fn wanted(&self, body: &Body) -> Vec<bool> {
        let (mut sources, reusable, mut pending) = (arguments(body), reusable(body), Vec::new());
        for block in body.blocks.iter().filter(|block| !is_dead_end(block)) {
            for inst in &block.insts {
                self.for_each_operand(&inst.op, |value, it| pending.extend((it == Ownership::Owned).then_some(value)));
                if let (Op::Field { object, shape, .. }, Some((value, Type::Object))) = (&inst.op, inst.result)
                    && shape.len() > 1
                    && !reusable.is_empty()
                {
                    // A part is unique only once its container is gone.
                    sources[value.at()].push(*object);
                }
            }
            for_each_own_operand(&block.terminator, |value| pending.push(value));
        }
        pending.extend(reusable);
        let mut wanted = vec![false; body.types.len()];
        while let Some(value) = pending.pop() {
            wanted[value.at()] = true;
            pending.append(&mut sources[value.at()]);
        }
        wanted
    }
}

/// The objects that are as large as one that the function makes.
pub fn reusable(body: &Body) -> FxHashSet<Value> {
    let made = |op: &Op| if let Op::New { fields, .. } = op { size_class(&body.shape_of(fields)) } else { None };
    let classes: FxHashSet<u32> = body.insts().filter_map(|inst| made(&inst.op)).collect();
    let read = |op: &Op| match op {
        Op::Field { object, shape, .. } if !classes.is_empty() => {
            classes.contains(&size_class(shape)?).then_some(*object)
        }
        _ => None,
    };
    body.insts().filter_map(|inst| read(&inst.op)).collect()
}

pub fn size_class(shape: &[Type]) -> Option<u32> {
    // Placing a wide shape for each of its fields would take quadratic time.
    const MOST_FIELDS: usize = 64;
    if shape.len() > MOST_FIELDS { None } else { Placement::of_object(shape).size_class() }
}

/// A lender releases after the call, so a function at either end of a tail call borrows nothing.
fn candidates(functions: &[Lifted]) -> Borrowing {
    let mut in_tail_calls = FxHashSet::default();
    for Lifted { head, body } in functions {
        for block in &body.blocks {
            match &block.terminator {
                Terminator::TailCall { callee, .. } => in_tail_calls.extend([&head.symbol, callee]),
                Terminator::TailCallClosure { .. } => _ = in_tail_calls.insert(&head.symbol),
                _ => {}
            }
        }
    }
    let called: FxHashSet<&Symbol> = (functions.iter().flat_map(|function| function.body.insts()))
        .filter_map(|inst| if let Op::Call { callee, .. } = &inst.op { Some(callee) } else { None })
        .collect();
    let gains = |Lifted { head, body }: &&Lifted| {
        let walks_objects = body.blocks[1..].iter().flat_map(|block| &block.params).any(|(_, ty)| *ty == Type::Object);
        !in_tail_calls.contains(&head.symbol) && (walks_objects || called.contains(&head.symbol))
    };
    let at_best = |&(ty, owned): &(Type, Ownership)| if ty == Type::Object { Ownership::Borrowed } else { owned };
    let entry =
        |Lifted { head, .. }: &Lifted| (head.symbol.clone(), head.signature.params.iter().map(at_best).collect());
    functions.iter().filter(gains).map(entry).collect()
}

fn harmless(functions: &[Lifted], borrowing: &Borrowing) -> Harmless {
    let mut harmless: Harmless = functions.iter().map(|function| function.head.symbol.clone()).collect();
    for _ in 0..MOST_ROUNDS {
        let count = harmless.len();
        for Lifted { head, body } in functions {
            let mut returning = body.blocks.iter().filter(|block| !is_dead_end(block));
            let does_harm = returning.any(|block| match &block.terminator {
                Terminator::TailCall { callee, .. } if !harmless.contains(callee) => true,
                Terminator::TailCallClosure { .. } => true,
                _ => block.insts.iter().any(|it| written_by(&it.op, &body.types, &harmless).overlaps(Regions::HOLDING)),
            });
            if does_harm || uses_objects_after_harm(body, &harmless, borrowing) {
                harmless.remove(&head.symbol);
            }
        }
        if harmless.len() == count {
            return harmless;
        }
    }
    Harmless::default()
}

/// A write on the way to the program's end matters only if a borrowed object may be used after it.
fn uses_objects_after_harm(body: &Body, harmless: &Harmless, borrowing: &Borrowing) -> bool {
    let is_safe = |inst: &&Inst| !written_by(&inst.op, &body.types, harmless).overlaps(Regions::HOLDING);
    let dead_ends = body.blocks.iter().filter(|block| is_dead_end(block));
    let mut uses_object = false;
    for block in dead_ends {
        let mut after = block.insts.iter().skip_while(is_safe).peekable();
        // A callee that borrows may use its arguments after its own writes.
        after.next_if(|harm| !matches!(&harm.op, Op::Call { callee, .. } if borrowing.contains_key(callee)));
        after.for_each(|inst| inst.op.for_each_operand(|value| uses_object |= body.is_object(value)));
    }
    uses_object
}
