//! Checking that a unit is fit for code generation.

mod dominance;
mod function;

use std::fmt;

use rustc_hash::FxHashSet;

use crate::{Data, Import, Symbol, Unit};

/// A rule that a unit breaks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VerifyError {
    /// The import, data item or function at fault.
    pub place: String,
    pub message: String,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in {}: {}", self.place, self.message)
    }
}

impl std::error::Error for VerifyError {}

type Checked<T = ()> = Result<T, String>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {{
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)*));
        }
    }};
}
use ensure;

impl Unit {
    /// Checks every rule that the types of this crate state, as far as the unit alone can tell.
    pub fn verify(&self) -> Result<(), VerifyError> {
        let mut imports = FxHashSet::default();
        if let Some(import) = self.imports.iter().find(|&import| !imports.insert(import)) {
            return Err(VerifyError { place: format!("import {import}"), message: "it is listed twice".into() });
        }
        for (index, data) in self.data.iter().enumerate() {
            self.check_data(data).map_err(|message| VerifyError { place: format!("data d{index}"), message })?;
        }
        let mut names = FxHashSet::default();
        for function in &self.functions {
            let is_first = names.insert(&function.name);
            let checked = if is_first { function::check(self, function) } else { Err("it is defined twice".into()) };
            checked.map_err(|message| VerifyError { place: format!("function `{}`", function.name), message })?;
        }
        Ok(())
    }

    fn check_data(&self, data: &Data) -> Checked {
        let mut free_from = 0;
        for relocation in &data.relocations {
            let offset = u64::from(relocation.offset);
            ensure!(offset >= free_from, "the relocation at {offset} overlaps another, or is out of order");
            free_from = offset + 8;
            ensure!(free_from <= data.bytes.len() as u64, "the relocation at {offset} runs past the end");
            self.check_address(relocation.symbol)?;
        }
        Ok(())
    }

    fn check_address(&self, symbol: Symbol) -> Checked {
        match self.import_behind(symbol)? {
            Some(import) if import.is_foreign() => Err(format!("the address of {import} cannot be taken")),
            _ => Ok(()),
        }
    }

    /// Checks that a symbol exists, and gives its import if it has one.
    fn import_behind(&self, symbol: Symbol) -> Checked<Option<&Import>> {
        let found = match symbol {
            Symbol::Function(id) => self.functions.get(id.index()).map(|_| None),
            Symbol::Data(id) => self.data.get(id.index()).map(|_| None),
            Symbol::Import(id) => self.imports.get(id.index()).map(Some),
        };
        found.ok_or_else(|| format!("{symbol:?} does not exist"))
    }
}
