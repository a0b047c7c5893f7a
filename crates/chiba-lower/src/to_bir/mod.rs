//! CIR to BIR: structured code becomes blocks, and then reference counts are added.

mod continuations;
mod control;
mod counting;
mod emitter;
mod escape;
mod expr;
mod function;
mod intrinsic;
mod layouts;
mod matching;
mod objects;
mod scalar;
mod self_loop;
#[cfg(test)]
mod tests;
mod variables;

use std::fmt;

use chiba_ir::{Declarations, Symbol, bir, cir};

use layouts::Layouts;

/// A unit is beyond a limit of BIR, or names a type that has no layout.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LowerError {
    pub function: Symbol,
    pub message: String,
}

impl fmt::Display for LowerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot lower `{}`: {}", self.function.path, self.message)
    }
}

impl std::error::Error for LowerError {}

/// Lowers a well-typed unit. It asks only for the layouts of the types that the unit builds or takes apart.
///
/// Counts balance on every path that returns. A path into a trap releases nothing, since the program ends there.
pub fn to_bir(unit: &cir::Unit, declarations: &dyn Declarations) -> Result<bir::Unit, LowerError> {
    let mut layouts = Layouts::new(declarations);
    let mut functions = Vec::with_capacity(unit.functions.len());
    for definition in &unit.functions {
        function::lower_definition(definition, &mut layouts, &mut functions)
            .map_err(|message| LowerError { function: definition.symbol.clone(), message })?;
    }
    Ok(bir::Unit::new(functions))
}
