//! Finds the `Ref`s that need a cell because of a continuation, which takes the values of variables as they were at
//! its shift, and gives back nothing but the answer.

use chiba_ir::cir::{Expr, ExprKind, Intrinsic, LocalId, PatternKind, Statement};
use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::{Plan, Strategy};
use crate::to_bir::escape::{as_local, as_new_ref};

pub fn remove_shared(body: &Expr, plan: &Plan, unallocated: &mut FxHashSet<LocalId>) {
    if !plan.is_in_line() {
        Search { plan, unallocated, zones: Vec::new(), replays: 0, depths: FxHashMap::default() }.expr(body);
    }
}

/// Code that may run in another function than the code around it.
#[derive(Clone, Copy, PartialEq)]
enum Zone {
    /// A delimiter that is over before any code outside it runs.
    Sealed,
    /// Any other delimiter.
    Open,
    ShiftBody,
}

struct Search<'a> {
    plan: &'a Plan,
    unallocated: &'a mut FxHashSet<LocalId>,
    zones: Vec<Zone>,
    /// How many of the zones are multi-shot delimiters.
    replays: u32,
    /// How many zones are around the making of each `Ref`.
    depths: FxHashMap<LocalId, usize>,
}

impl Search<'_> {
    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Closure { .. } => return,
            ExprKind::Reset { id, body, .. } if self.plan.strategy(*id) != Strategy::InLine => {
                let delimiter = self.plan.delimiter(*id);
                self.replays += u32::from(delimiter.is_multi_shot);
                self.within(
                    if delimiter.has_objects || delimiter.is_crossed { Zone::Open } else { Zone::Sealed },
                    body,
                );
                self.replays -= u32::from(delimiter.is_multi_shot);
                return;
            }
            ExprKind::Shift { body, .. } if !self.zones.is_empty() => return self.within(Zone::ShiftBody, body),
            ExprKind::Block { statements, .. } => statements.iter().for_each(|statement| self.declare(statement)),
            ExprKind::Intrinsic { op: op @ (Intrinsic::RefGet | Intrinsic::RefSet), args } => {
                args.first().and_then(as_local).into_iter().for_each(|cell| self.access(*op, cell));
            }
            _ => {}
        }
        expr.for_each_child(|child| self.expr(child));
    }

    fn within(&mut self, zone: Zone, body: &Expr) {
        self.zones.push(zone);
        self.expr(body);
        self.zones.pop();
    }

    fn declare(&mut self, statement: &Statement) {
        if let Statement::Let(pattern, value) = statement
            && let PatternKind::Bind(local) = pattern.kind
            && as_new_ref(value).is_some()
        {
            self.depths.insert(local, self.zones.len());
            if self.replays > 0 {
                self.unallocated.remove(&local);
            }
        }
    }

    fn access(&mut self, op: Intrinsic, cell: LocalId) {
        let Some(entered @ [first, ..]) = self.depths.get(&cell).and_then(|&depth| self.zones.get(depth..)) else {
            return;
        };
        if op == Intrinsic::RefSet || *first != Zone::Sealed || entered.contains(&Zone::Open) {
            self.unallocated.remove(&cell);
        }
    }
}
