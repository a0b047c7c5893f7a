//! Decides which values need a count of their own.
//!
//! An object read out of another needs none while its container lives and no write can have taken it out.

use chiba_ir::bir::{Const, Op, Ownership, Type, Value};

use crate::body::{At, Body, is_read};
use crate::borrow::{Conventions, reusable};
use crate::graph::Graph;
use crate::memory::{Epochs, Region, Regions, written_by};
use crate::tidy::arguments;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holding {
    /// A scalar or an immediate.
    Uncounted,
    /// Its definition gives it a count.
    Owned,
    /// It is read out of another object, and retained at once.
    Retained,
    /// It is reached `through` places of these regions from its owner, or else from something that outlives the call.
    Borrowed { owner: Option<Value>, through: Regions },
}

pub struct Holdings(Vec<Holding>);

impl Holdings {
    /// `params` says how the function takes its own, if it borrows any.
    pub fn of(body: &Body, graph: &Graph, params: &[Ownership], conventions: &Conventions) -> Self {
        const ANYWHERE: Regions = Regions::HOLDING.with(Regions::only(Region::Globals));
        let (written, wanted) = (written_during_lives(body, graph, conventions), conventions.wanted(body));
        let (takes, reusable, arguments) = (body.takes(), reusable(body), arguments(body));
        let initial = |&ty: &Type| if ty == Type::Object { Holding::Owned } else { Holding::Uncounted };
        let mut holdings = Self(body.types.iter().map(initial).collect());
        for (&(param, _), _) in body.blocks[0].params.iter().zip(params).filter(|(_, it)| **it == Ownership::Borrowed) {
            holdings.0[param.at()] = Holding::Borrowed { owner: None, through: Regions::default() };
        }
        // A block's parameter is taken to borrow until one of its arguments turns out to have an owner.
        let mut borrowing: Vec<Value> = body.blocks[1..].iter().flat_map(|it| &it.params).map(|&(it, _)| it).collect();
        borrowing.retain(|&it| body.is_object(it) && !wanted[it.at()] && !written[it.at()].overlaps(Regions::HOLDING));
        for param in &borrowing {
            let through = if written[param.at()].overlaps(ANYWHERE) { Regions::HOLDING } else { ANYWHERE };
            holdings.0[param.at()] = Holding::Borrowed { owner: None, through };
        }
        loop {
            for inst in body.insts() {
                let Some((value, Type::Object)) = inst.result else { continue };
                holdings.0[value.at()] = match &inst.op {
                    Op::Const(Const::Immediate(_)) => Holding::Uncounted,
                    op if takes[value.at()] || !is_read(op) => Holding::Owned,
                    op => {
                        let mut container = None;
                        op.for_each_operand(|operand| container = container.or(Some(operand)));
                        let own = Region::read_by(op, Type::Object).map(Regions::only).unwrap_or_default();
                        let through = container.map_or(own, |it| own.with(holdings.path(it)));
                        let owner = container.and_then(|it| holdings.owner(it));
                        // Borrowing would keep the container from dying in time to be reused.
                        let moves_out =
                            wanted[value.at()] && owner == container && owner.is_some_and(|it| reusable.contains(&it));
                        if moves_out || through.overlaps(written[value.at()]) {
                            Holding::Retained
                        } else {
                            Holding::Borrowed { owner, through }
                        }
                    }
                };
            }
            let count = borrowing.len();
            borrowing.retain(|&param| {
                let path = holdings.path(param);
                let can_lend = |&arg: &Value| holdings.owner(arg).is_none() && holdings.path(arg).with(path) == path;
                let borrows = arguments[param.at()].iter().all(can_lend);
                if !borrows {
                    holdings.0[param.at()] = Holding::Owned;
                }
                borrows
            });
            if borrowing.len() == count {
                return holdings;
            }
        }
    }

    pub fn get(&self, value: Value) -> Holding {
        self.0[value.at()]
    }

    /// The value whose count must last until each use of `value`.
    pub fn owner(&self, value: Value) -> Option<Value> {
        match self.get(value) {
            Holding::Uncounted => None,
            Holding::Owned | Holding::Retained => Some(value),
            Holding::Borrowed { owner, .. } => owner,
        }
    }

    fn path(&self, value: Value) -> Regions {
        if let Holding::Borrowed { through, .. } = self.get(value) { through } else { Regions::default() }
    }
}

/// For each object, what may be written between its definition and a use.
fn written_during_lives(body: &Body, graph: &Graph, conventions: &Conventions) -> Vec<Regions> {
    let starts = Epochs::at_starts(body, graph, &conventions.harmless);
    let (mut births, mut written) =
        (vec![Epochs::default(); body.types.len()], vec![Regions::default(); body.types.len()]);
    for (index, (block, mut epochs)) in body.blocks.iter().zip(starts).enumerate() {
        let mut used = |value: Value, births: &[Epochs], epochs: &Epochs| {
            if body.is_object(value) {
                written[value.at()] = written[value.at()].with(births[value.at()].differences(epochs));
            }
        };
        block.params.iter().for_each(|(param, _)| births[param.at()] = epochs);
        for (position, inst) in block.insts.iter().enumerate() {
            let before = epochs;
            epochs.advance(written_by(&inst.op, &body.types, &conventions.harmless), index, position);
            // A callee needs what it borrows until it returns.
            let is_call = matches!(inst.op, Op::Call { .. });
            conventions.for_each_operand(&inst.op, |value, ownership| {
                used(value, &births, if is_call && ownership == Ownership::Borrowed { &epochs } else { &before });
            });
            inst.result.into_iter().for_each(|(value, _)| births[value.at()] = epochs);
        }
        block.terminator.for_each_operand(|value| used(value, &births, &epochs));
    }
    written
}
