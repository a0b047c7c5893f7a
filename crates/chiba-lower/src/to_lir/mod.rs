//! BIR to LIR: objects become loads, stores and calls to the run-time library.

mod arithmetic;
mod builder;
mod calls;
mod casts;
mod detours;
mod function;
mod heap;
mod objects;
mod symbols;

use chiba_ir::{FloatType, bir};
use chiba_lir as lir;

use function::FunctionLowering;
use symbols::Symbols;

/// How generated code counts and allocates objects.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum HeapAccess {
    /// The run-time library does it all, which is the least code, and lets the checking allocator see each step.
    Calls,
    /// The common cases are in line. The program must have the fast allocator.
    Inline,
}

/// Lowers a unit that passes its verifier, or what the optimiser made of one. A function's link name is the text of its symbol.
pub fn to_lir(unit: &bir::Unit, heap: HeapAccess) -> lir::Unit {
    let mut symbols = Symbols::new(unit);
    let functions =
        unit.functions.iter().map(|function| FunctionLowering::lower(function, &mut symbols, heap)).collect();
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
