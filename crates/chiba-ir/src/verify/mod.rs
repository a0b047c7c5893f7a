//! The verifiers, which stand between a plugin's output and the stages that trust it.

mod bir_function;
mod bir_op;
mod cir_delimiters;
mod cir_function;
mod cir_node;
mod cir_operator;
mod cir_types;

use std::fmt;

use rustc_hash::FxHashMap;

use crate::bir::BlockId;
use crate::cir::Origin;
use crate::{FloatType, IntType, Symbol};

/// Why a unit is not legal IR.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct VerifyError {
    /// The function at fault.
    pub function: Symbol,
    /// Where in that function.
    pub place: Place,
    /// The rule that is broken.
    pub message: String,
}

/// A part of a function.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// Its symbol, parameters or result.
    Header,
    /// A CIR expression.
    Expr(Origin),
    /// A BIR block.
    Block(BlockId),
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in {}", self.function)?;
        match self.place {
            Place::Header => {}
            Place::Expr(origin) => write!(f, ", at expression ^{}", origin.0)?,
            Place::Block(block) => write!(f, ", block {block}")?,
        }
        write!(f, ": {}", self.message)
    }
}

impl std::error::Error for VerifyError {}

/// The outcome of a check whose caller knows the place.
type Checked<T = ()> = Result<T, String>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+));
        }
    };
}
use ensure;

fn by_symbol<'a, F>(
    functions: &'a [F],
    symbol_of: impl Fn(&'a F) -> &'a Symbol,
) -> Result<FxHashMap<&'a Symbol, &'a F>, VerifyError> {
    let mut index = FxHashMap::default();
    for function in functions {
        let symbol = symbol_of(function);
        if index.insert(symbol, function).is_some() {
            let message = "the unit defines this function twice".into();
            return Err(VerifyError { function: symbol.clone(), place: Place::Header, message });
        }
    }
    Ok(index)
}

/// Checks a list of values against the types that `receiver` takes.
fn check_list<T: PartialEq + fmt::Display>(
    receiver: impl fmt::Display,
    given: impl ExactSizeIterator<Item = T>,
    wanted: impl ExactSizeIterator<Item = T>,
    fits: impl Fn(&T, &T) -> bool,
) -> Checked {
    ensure!(given.len() == wanted.len(), "{receiver} takes {} value(s), but gets {}", wanted.len(), given.len());
    for (position, (given, wanted)) in (1..).zip(given.zip(wanted)) {
        ensure!(fits(&given, &wanted), "{receiver} takes `{wanted}` as value {position}, but gets `{given}`");
    }
    Ok(())
}

fn check_int(value: i128, ty: IntType) -> Checked {
    ensure!(ty.range().contains(&value), "{value} is out of the range of `{}`", ty.name());
    Ok(())
}

fn check_float(bits: u64, ty: FloatType) -> Checked {
    ensure!(ty == FloatType::F64 || crate::text::is_f32(bits), "{:?} is not exactly an `f32`", f64::from_bits(bits));
    Ok(())
}
