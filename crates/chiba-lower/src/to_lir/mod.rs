//! BIR to LIR: objects become loads, stores and calls to the run-time library.

mod arithmetic;
mod builder;
mod calls;
mod casts;
mod function;
mod objects;
mod symbols;

use chiba_ir::{FloatType, bir};
use chiba_lir as lir;

use function::FunctionLowering;
use symbols::Symbols;

/// Lowers a unit that passes its verifier. A function's link name is the text of its symbol.
pub fn to_lir(unit: &bir::Unit) -> lir::Unit {
    let mut symbols = Symbols::new(unit);
    let functions = unit.functions.iter().map(|function| FunctionLowering::lower(function, &mut symbols)).collect();
    symbols.into_unit(functions)
}

fn machine_type(ty: bir::Type) -> lir::Type {
    match ty {
        bir::Type::Bool => lir::Type::I8,
        bir::Type::Int(int) => match int.bits() {
            8 => lir::Type::I8,
            16 => lir::Type::I16,
            32 => lir::Type::I32,
            _ => lir::Type::I64,
        },
        bir::Type::Float(float) => match float {
            FloatType::F32 => lir::Type::F32,
            FloatType::F64 => lir::Type::F64,
            _ => unreachable!("unknown float type {float:?}"),
        },
        bir::Type::Ptr | bir::Type::Object => lir::Type::I64,
        _ => unreachable!("unknown BIR type {ty:?}"),
    }
}

fn is_signed(ty: bir::Type) -> bool {
    matches!(ty, bir::Type::Int(int) if int.is_signed())
}

/// What a BIR value became.
#[derive(Clone, Copy)]
struct Operand {
    reg: lir::Reg,
    ty: bir::Type,
    /// Its value, if it is an integer constant that `i64` can hold.
    known: Option<i64>,
}
