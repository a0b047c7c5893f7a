//! BIR to a fragment.

mod arithmetic;
mod calls;
mod casts;
mod control;
mod flow;
mod folding;
mod function;
mod heap;
mod locals;
mod moves;
mod objects;
mod references;

use chiba_ir::{FloatType, bir};
use chiba_plugin::Error;

use crate::fragment::{Fragment, Machine};
pub use casts::normalize;
use function::Emitter;
use references::References;

/// Translates a unit that passes its verifier.
pub fn fragment(unit: &bir::Unit) -> Result<Fragment<'_>, Error> {
    let mut references = References::new(unit);
    let mut functions = Vec::with_capacity(unit.functions.len());
    for function in &unit.functions {
        let emitted = Emitter::emit(function, &mut references);
        functions.push(emitted.map_err(|message| Error::new(message).in_function(function.symbol.clone()))?);
    }
    Ok(Fragment { references: references.finish(), functions })
}

/// Why a function cannot be translated.
type Emitted<T = ()> = Result<T, String>;

fn unknown<T>(node: impl std::fmt::Debug) -> Emitted<T> {
    Err(format!("`{node:?}` has no translation to WASM"))
}

/// An integer below 32 bits is always held extended, as its sign asks. Addresses have 32 bits.
fn machine_type(ty: bir::Type) -> Machine {
    match ty {
        bir::Type::Int(int) if int.bits() == 64 => Machine::I64,
        bir::Type::Float(FloatType::F32) => Machine::F32,
        bir::Type::Float(_) => Machine::F64,
        _ => Machine::I32,
    }
}

fn is_signed(ty: bir::Type) -> bool {
    matches!(ty, bir::Type::Int(int) if int.is_signed())
}
