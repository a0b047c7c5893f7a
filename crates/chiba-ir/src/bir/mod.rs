//! BIR: an abstract machine in SSA form, with explicit objects, closures, checks and reference counts.
//!
//! ```
//! use chiba_ir::Symbol;
//! use chiba_ir::bir::{Op, Unit};
//!
//! let text = "fn main.f(object) {\nb0(%0: object):\n  retain %0\n  call main.g(%0)\n  tail_call main.h(%0)\n}\n";
//! let unit: Unit = text.parse()?;
//! assert_eq!(unit.insts().filter(|inst| matches!(inst.op, Op::Retain(_))).count(), 1);
//! assert_eq!(unit.metadata().callees, [Symbol::new("main.g"), Symbol::new("main.h")]);
//! assert_eq!(unit.to_string(), text);
//! # Ok::<(), chiba_ir::ParseError>(())
//! ```

mod build;
mod dominance;
mod helper;
mod inst;
pub mod memory;
mod metadata;
mod order;
mod walk;

use serde::{Deserialize, Serialize};

pub use crate::cir::{Abi, BinaryOp, Import, UnaryOp};
pub use build::FunctionBuilder;
#[doc(hidden)]
pub use dominance::Dominance;
pub use helper::Helper;
pub use inst::{Const, Inst, Op, Shape, Target, Terminator};
pub use metadata::{Definition, Metadata};
#[doc(hidden)]
pub use order::postorder;

use crate::{FloatType, IntType, Name, Path, Symbol, constructor};

/// One SCC with the closures that were lifted out of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unit {
    pub functions: Vec<Function>,
}
constructor!(Unit { functions: Vec<Function> });

/// A function. Its parameters are those of its first block, to which nothing jumps.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Function {
    pub symbol: Symbol,
    pub linkage: Linkage,
    /// The source definition that it came from, which a trap names.
    pub origin: Path,
    pub signature: Signature,
    /// The name under which `#[export]` offers it to the host, on targets that have one.
    #[serde(default)]
    pub export: Option<Name>,
    /// In any order; some may be unreachable.
    pub blocks: Vec<Block>,
}

impl Function {
    /// The path of the generated function that starts the program. It takes `(argc: i32, argv: ptr)`.
    pub const ENTRY: &str = "std.entry";

    /// The source attribute that sets [`export`](Self::export).
    pub const EXPORT_ATTRIBUTE: &str = "export";

    /// Makes one that is not exported.
    pub fn new(symbol: Symbol, linkage: Linkage, origin: Path, signature: Signature, blocks: Vec<Block>) -> Self {
        Self { symbol, linkage, origin, signature, export: None, blocks }
    }
}

/// Who may name a function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Linkage {
    /// Any unit.
    Public,
    /// Its own unit. Another unit may use the same symbol for another function.
    Local,
}

/// What a function takes and gives. A result that is an object is owned by the caller.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Signature {
    pub params: Vec<(Type, Ownership)>,
    pub result: Option<Type>,
}
constructor!(Signature { params: Vec<(Type, Ownership)>, result: Option<Type> });

impl Signature {
    /// How a function with a source signature is called: all is owned, and `()` and `Never` are left out.
    pub fn of(source: &crate::Signature) -> Self {
        let params = source.params.iter().filter_map(Type::of).map(|ty| (ty, Ownership::Owned));
        Self { params: params.collect(), result: Type::of(&source.result) }
    }
}

/// Who releases an argument. A scalar is always `Owned`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ownership {
    /// The callee does.
    Owned,
    /// The caller does.
    Borrowed,
}

/// The type of a BIR value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Type {
    Bool,
    /// Never `isize` or `usize`.
    Int(IntType),
    Float(FloatType),
    /// A raw address.
    Ptr,
    /// A counted reference to an object, or an immediate tag.
    Object,
}

impl Type {
    /// How values of a source type are held: `None` for `()` and `Never`, which take no room anywhere.
    pub fn of(source: &crate::Type) -> Option<Self> {
        use crate::Type as Source;
        Some(match source {
            Source::Unit | Source::Never => return None,
            Source::Bool => Self::Bool,
            Source::Rune => Self::Int(IntType::U32),
            Source::Int(IntType::Isize) => Self::Int(IntType::I64),
            Source::Int(IntType::Usize) => Self::Int(IntType::U64),
            Source::Int(int) => Self::Int(*int),
            Source::Float(float) => Self::Float(*float),
            Source::Ptr(_) => Self::Ptr,
            Source::String
            | Source::Symbol
            | Source::Array(_)
            | Source::Ref(_)
            | Source::Tuple(_)
            | Source::Record(_)
            | Source::Function(_)
            | Source::Continuation(_)
            | Source::Named(_) => Self::Object,
        })
    }
}

/// A run of instructions with one way in and one terminator.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Block {
    pub params: Vec<(Value, Type)>,
    pub insts: Vec<Inst>,
    pub terminator: Terminator,
}
constructor!(Block { params: Vec<(Value, Type)>, insts: Vec<Inst>, terminator: Terminator });

/// An index into [`Function::blocks`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BlockId(pub u32);

/// A value, defined in one place that dominates its uses. Numbers may have gaps, and stay below [`Value::LIMIT`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Value(pub u32);

impl Value {
    /// Lets a pass keep its facts about values in a vector.
    pub const LIMIT: u32 = 1 << 24;
}
