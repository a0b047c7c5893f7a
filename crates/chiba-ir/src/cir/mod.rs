//! CIR: typed, structured code with its calls resolved. It knows no target and no reference count.

mod attribute;
mod build;
mod expr;
mod facts;
mod intrinsic;
mod pattern;
mod scan;
mod walk;

use serde::{Deserialize, Serialize};

pub use attribute::{Attribute, AttributeArg};
pub use build::FreshIds;
pub use expr::{Abi, Arm, BinaryOp, Const, DelimiterId, Expr, ExprKind, Import, LoopId, Origin, Statement, UnaryOp};
pub use facts::{ClosureFacts, Facts, FunctionFacts, LocalFacts, Purity, Sendable};
pub use intrinsic::Intrinsic;
pub use pattern::{Pattern, PatternKind};

use crate::{Signature, Symbol, Type, constructor};

/// One SCC: functions that call each other, sorted by symbol.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unit {
    pub functions: Vec<Function>,
}
constructor!(Unit { functions: Vec<Function> });

/// A function, or the initialiser of a static.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Function {
    pub symbol: Symbol,
    pub kind: FunctionKind,
    pub attributes: Vec<Attribute>,
    pub params: Vec<Param>,
    pub result: Type,
    pub body: Expr,
}

impl Function {
    /// Makes an ordinary function with no attributes.
    pub fn new(symbol: Symbol, params: Vec<Param>, result: Type, body: Expr) -> Self {
        Self { symbol, kind: FunctionKind::Function, attributes: Vec::new(), params, result, body }
    }

    /// What callers rely on.
    pub fn signature(&self) -> Signature {
        Signature::new(self.params.iter().map(|param| param.ty.clone()).collect(), self.result.clone())
    }
}

/// Who calls a [`Function`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FunctionKind {
    /// Other functions do.
    Function,
    /// It has no parameters, and runs once before the entry to give a static its value.
    Static,
}

/// A parameter of a function or a closure.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Param {
    pub local: LocalId,
    pub ty: Type,
}
constructor!(Param { local: LocalId, ty: Type });

/// An immutable variable. It is bound in one place of its function, closures included; numbers may have gaps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LocalId(pub u32);
