//! Hands the live units' code to the direct linker: all of it, or what has changed.

use std::sync::Arc;

use chiba_ir::bir;
use chiba_native::{Code, Obstacle, Program};
use chiba_sema::Unit;
use rustc_hash::FxHashSet;

use super::units::{State, Units};

/// The program as it was last linked to a lasting path.
#[derive(Default)]
pub(crate) struct Resident {
    program: Program<Unit>,
    /// The units that may differ from those in `program`, unless that has none.
    changed: Option<FxHashSet<Unit>>,
}

impl Resident {
    pub fn note(&mut self, changed: &FxHashSet<Unit>) {
        self.changed.iter_mut().for_each(|all| all.extend(changed));
    }

    pub fn changed(&self) -> Option<&FxHashSet<Unit>> {
        self.changed.as_ref()
    }

    pub fn update(&mut self, units: &Units) -> Result<&mut Program<Unit>, Obstacle> {
        let changes = self.changed.take().into_iter().flatten().map(|unit| (unit, code_of(units, unit).cloned()));
        self.program.update(changes.collect(), || all_code(units), bir::Function::ENTRY)?;
        self.changed = Some(FxHashSet::default());
        Ok(&mut self.program)
    }

    pub fn remove_spare(&mut self) {
        self.program.remove_spare();
    }
}

pub(crate) fn lay_out(units: &Units) -> Result<Program<Unit>, Obstacle> {
    let mut program = Program::default();
    program.update(Vec::new(), || all_code(units), bir::Function::ENTRY).map(|()| program)
}

/// Only a live unit has any.
pub(crate) fn code_of(units: &Units, unit: Unit) -> Option<&Arc<Code>> {
    if let State::Compiled(compiled) = &units.node(unit)?.state { Some(&compiled.code) } else { None }
}

fn all_code(units: &Units) -> Vec<(Unit, Arc<Code>)> {
    units.live_unsorted().filter_map(|unit| Some((unit, code_of(units, unit)?.clone()))).collect()
}
