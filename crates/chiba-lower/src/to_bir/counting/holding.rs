//! Decides which values hold a count of their own.
//!
//! An object read out of another needs none while its container lives and nothing can take it out. So the code is
//! cut into spans that hold no call, no loop and no store of an object, and a read that is used only within its own
//! span borrows: the container's owner lives until its last use.

use chiba_ir::bir::{Const, Inst, Op, Type, Value};

use crate::to_bir::emitter::Body;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holding {
    /// A scalar or an immediate.
    Uncounted,
    /// Its definition gives it a count.
    Owned,
    /// It is read out of another object, and retained at once.
    Retained,
    /// It lives through its owner's count, or through a static's if it has no owner.
    Borrowed { owner: Option<Value> },
}

pub struct Holdings(Vec<Holding>);

impl Holdings {
    pub fn of(body: &Body) -> Self {
        let initial = |&ty: &Type| if ty == Type::Object { Holding::Owned } else { Holding::Uncounted };
        let mut holdings = Self(body.types.iter().map(initial).collect());
        let outlives_span = values_outliving_their_span(body);
        // A container is defined in an earlier place than what is read from it.
        for inst in body.blocks.iter().flat_map(|block| &block.insts) {
            let Some((value, Type::Object)) = inst.result else { continue };
            holdings.0[value.0 as usize] = match (&inst.op, container(&inst.op)) {
                (Op::Const(Const::Immediate(_)), _) => Holding::Uncounted,
                (Op::GlobalGet(_), _) => Holding::Borrowed { owner: None },
                (_, None) => Holding::Owned,
                _ if is_take(inst, body) => Holding::Owned,
                _ if outlives_span[value.0 as usize] => Holding::Retained,
                (_, Some(container)) => Holding::Borrowed { owner: holdings.owner(container) },
            };
        }
        holdings
    }

    pub fn get(&self, value: Value) -> Holding {
        self.0[value.0 as usize]
    }

    /// The value whose count must last until each use of `value`.
    pub fn owner(&self, value: Value) -> Option<Value> {
        match self.get(value) {
            Holding::Uncounted => None,
            Holding::Owned | Holding::Retained => Some(value),
            Holding::Borrowed { owner } => owner,
        }
    }
}

fn container(op: &Op) -> Option<Value> {
    if let Op::Field { object: from, .. } | Op::Capture { closure: from, .. } | Op::ArrayGet { array: from, .. } = op {
        Some(*from)
    } else {
        None
    }
}

fn is_take(inst: &Inst, body: &Body) -> bool {
    inst.result.is_some_and(|(value, _)| body.taken.binary_search(&value).is_ok())
}

/// Whether an object may lose the count that a living container has of it.
fn ends_span(inst: &Inst, body: &Body) -> bool {
    if let Op::SetField { value, .. } = inst.op {
        return body.types[value.0 as usize] == Type::Object;
    }
    matches!(inst.op, Op::Call { .. } | Op::CallClosure { .. } | Op::CallImport { .. } | Op::ArraySetLen { .. })
        || matches!(inst.op, Op::ArrayGet { .. }) && is_take(inst, body)
}

/// How the edges into a block begin it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Arrival {
    Unseen,
    InSpan(u32),
    Mixed,
}

fn values_outliving_their_span(body: &Body) -> Vec<bool> {
    let mut arrivals = vec![Arrival::Unseen; body.blocks.len()];
    for (index, block) in body.blocks.iter().enumerate() {
        block.terminator.for_each_successor(|successor| {
            if successor.0 as usize <= index {
                arrivals[successor.0 as usize] = Arrival::Mixed;
            }
        });
    }

    let mut born_in = vec![0; body.types.len()];
    let mut outlives = vec![false; body.types.len()];
    let mut spans = 0;
    let mut new_span = || {
        spans += 1;
        spans
    };
    for (index, block) in body.blocks.iter().enumerate() {
        let mut span = if let Arrival::InSpan(span) = arrivals[index] { span } else { new_span() };
        for inst in &block.insts {
            inst.op.for_each_operand(|used| outlives[used.0 as usize] |= born_in[used.0 as usize] != span);
            if ends_span(inst, body) {
                span = new_span();
            }
            if let Some((value, _)) = inst.result {
                born_in[value.0 as usize] = span;
            }
        }
        block.terminator.for_each_operand(|used| outlives[used.0 as usize] |= born_in[used.0 as usize] != span);
        block.terminator.for_each_successor(|successor| {
            let arrival = &mut arrivals[successor.0 as usize];
            let agrees = *arrival == Arrival::Unseen || *arrival == Arrival::InSpan(span);
            *arrival = if agrees { Arrival::InSpan(span) } else { Arrival::Mixed };
        });
    }
    outlives
}
