//! Internal: LIR, the machine-level IR of Chiba.
//!
//! LIR is in SSA form, over virtual registers of machine types. It knows nothing of objects, counts or source
//! types, and no plugin sees it. A build keeps the LIR of every unit, so the types here are small.

mod inst;
mod ops;
mod text;
mod unit;
mod verify;

pub use inst::{Call, Callee, Inst, Target, Terminator};
pub use ops::{BinaryOp, Condition, Conversion, Type, UnaryOp};
pub use text::ParseError;
pub use unit::{
    Access, Block, BlockId, Data, DataId, Function, FunctionId, Heat, Import, ImportId, LinkName, Linkage, Reg,
    Relocation, Symbol, Unit,
};
pub use verify::VerifyError;
