//! CIR expressions. Operands are evaluated in the order in which they are listed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Attribute, Intrinsic, LocalId, Param, Pattern};
use crate::{ContinuationKind, Name, Path, Symbol, Type, constructor};

/// An expression with its type.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub origin: Origin,
}
constructor!(Expr { kind: ExprKind, ty: Type, origin: Origin });

/// Where an expression came from: the preorder index of an expression of the function as first
/// constructed. The compiler turns it into a source position when it shows a diagnostic.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Origin(pub u32);

/// Names a loop. Each loop of a function has its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LoopId(pub u32);

/// Names a [`Reset`](ExprKind::Reset). Each one of a function has its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DelimiterId(pub u32);

/// What an expression does.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ExprKind {
    Const(Const),
    Local(LocalId),
    /// Reads a static.
    Static(Path),
    Unary(UnaryOp, Box<Expr>),
    /// Works on numbers, `bool` and runes. Strings and aggregates use calls.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `as`, to the expression's type: number to number, `bool` or rune to integer, integer to rune (which may
    /// trap), pointer to pointer, and between pointers and integers.
    Cast(Box<Expr>),
    Call {
        callee: Symbol,
        args: Vec<Expr>,
    },
    /// Calls a function value or a continuation.
    Apply {
        callee: Box<Expr>,
        args: Vec<Expr>,
    },
    Intrinsic {
        op: Intrinsic,
        args: Vec<Expr>,
    },
    /// Calls a foreign function with numbers, `bool`s, runes and pointers. It gives one of those, `()` or `Never`.
    Foreign {
        import: Box<Import>,
        args: Vec<Expr>,
    },
    /// Captures the outer locals that its body uses. Its type is a function type.
    Closure {
        params: Vec<Param>,
        body: Box<Expr>,
    },
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    /// Makes a plain or nominal record from all of its fields, in any order.
    Record(Vec<(Name, Expr)>),
    Variant {
        name: Name,
        args: Vec<Expr>,
    },
    /// Reads a field of a tuple or a record.
    Field {
        base: Box<Expr>,
        name: Name,
    },
    /// Makes a tuple or record of the expression's type. A field that is not listed is taken from `base`,
    /// whose type may be another.
    Update {
        base: Box<Expr>,
        fields: Vec<(Name, Expr)>,
    },
    /// Has the type of `value`, or `Never` if one of its statements has.
    Block {
        statements: Vec<Statement>,
        value: Box<Expr>,
    },
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// Takes the first arm that fits, and traps if none does.
    Match {
        value: Box<Expr>,
        arms: Vec<Arm>,
    },
    /// Repeats `body`, dropping its value. Its type is `()`, or `Never` if no `Break` names it.
    Loop {
        id: LoopId,
        body: Box<Expr>,
    },
    Break(LoopId),
    Continue(LoopId),
    /// Leaves the nearest function or closure.
    Return(Box<Expr>),
    /// Means the same as `value`.
    Attributed {
        attributes: Vec<Attribute>,
        value: Box<Expr>,
    },
    /// Delimits the continuations of the shifts that name it. Its type is their answer type.
    Reset {
        id: DelimiterId,
        kind: ContinuationKind,
        body: Box<Expr>,
    },
    /// Binds the rest of the delimiter, and runs `body` in place of the delimiter's own. Its value is the argument of
    /// each call of `continuation`, so the code after it may run later, never, or several times.
    Shift {
        delimiter: DelimiterId,
        continuation: Box<Param>,
        body: Box<Expr>,
    },
}

/// A constant. Its type is that of the expression or pattern that holds it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Const {
    Unit,
    Bool(bool),
    /// Within the range of its type.
    Int(i128),
    /// The bits of an `f64`; an `f32` is widened.
    Float(u64),
    Rune(char),
    String(Arc<str>),
    /// Without the colon.
    Atom(Arc<str>),
}

/// A step of a block.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Statement {
    /// Binds the pattern's locals for the rest of the block, and traps if it does not fit.
    Let(Pattern, Expr),
    /// Drops the value.
    Expr(Expr),
}

/// An arm of a `match`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}
constructor!(Arm { pattern: Pattern, guard: Option<Expr>, body: Expr });

/// A foreign function.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Import {
    pub abi: Abi,
    pub name: Name,
}
constructor!(Import { abi: Abi, name: Name });

/// Who provides a foreign function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Abi {
    C,
    Wasi,
}

/// An operator with one operand, whose type it keeps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum UnaryOp {
    /// Wraps on integers.
    Neg,
    /// On `bool` and integers.
    Not,
    /// On floats.
    Sqrt,
    /// On floats.
    Floor,
    /// On floats.
    Abs,
}

/// An operator with two operands of one type, except that a shift count may be any integer. Logical `&&` and
/// `||` are written with [`ExprKind::If`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BinaryOp {
    /// Wraps on integers, as `Sub` and `Mul` do.
    Add,
    Sub,
    Mul,
    /// On integers it truncates, traps on a zero divisor, and wraps for `MIN / -1`.
    Div,
    /// On integers only. It traps on a zero divisor.
    Rem,
    /// The count is taken modulo the width.
    Shl,
    /// Arithmetic on signed types.
    Shr,
    /// On integers and `bool`, as `Or` and `Xor` are.
    And,
    Or,
    Xor,
    /// Comparisons work on pointers too.
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl BinaryOp {
    /// Whether it gives a `bool` whatever its operands are.
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}
