//! The operators that a nominal type can have, and their methods.

use chiba_syntax::surface::{BinaryOp, Expr, UnaryOp};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Neg,
    Not,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    /// Also `!=`.
    Eq,
    /// Also `<=`, `>` and `>=`.
    Lt,
    Index,
    Slice,
    Deref,
}

impl Operator {
    /// The operator of an expression, if it may have one. `&&` and `||` are none.
    pub fn of(expr: &Expr) -> Option<Self> {
        Some(match expr {
            Expr::Unary(op, _) => Self::unary(*op),
            Expr::Binary(op, ..) => Self::binary(*op)?,
            Expr::Brackets { .. } => Self::Index,
            Expr::Slice { .. } => Self::Slice,
            Expr::Deref(_) => Self::Deref,
            _ => return None,
        })
    }

    pub fn unary(op: UnaryOp) -> Self {
        if op == UnaryOp::Neg { Self::Neg } else { Self::Not }
    }

    pub fn binary(op: BinaryOp) -> Option<Self> {
        Some(match op {
            BinaryOp::And | BinaryOp::Or => return None,
            BinaryOp::Add => Self::Add,
            BinaryOp::Sub => Self::Sub,
            BinaryOp::Mul => Self::Mul,
            BinaryOp::Div => Self::Div,
            BinaryOp::Rem => Self::Rem,
            BinaryOp::Shl => Self::Shl,
            BinaryOp::Shr => Self::Shr,
            BinaryOp::BitAnd => Self::BitAnd,
            BinaryOp::BitOr => Self::BitOr,
            BinaryOp::BitXor => Self::BitXor,
            BinaryOp::Eq | BinaryOp::Ne => Self::Eq,
            BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge => Self::Lt,
        })
    }

    pub fn method(self) -> &'static str {
        match self {
            Self::Add => "op_add",
            Self::Sub => "op_sub",
            Self::Mul => "op_mul",
            Self::Div => "op_div",
            Self::Rem => "op_mod",
            Self::Neg => "op_neg",
            Self::Not => "op_not",
            Self::BitAnd => "op_bitand",
            Self::BitOr => "op_bitor",
            Self::BitXor => "op_bitxor",
            Self::Shl => "op_shl",
            Self::Shr => "op_shr",
            Self::Eq => "op_eq",
            Self::Lt => "op_lt",
            Self::Index => "op_index",
            Self::Slice => "op_index_slice",
            Self::Deref => "op_deref",
        }
    }

    /// Whether an operator calls methods of this name.
    pub fn is_method(name: &str) -> bool {
        use Operator::*;
        let all = [Add, Sub, Mul, Div, Rem, Neg, Not, BitAnd, BitOr, BitXor, Shl, Shr, Eq, Lt, Index, Slice, Deref];
        all.iter().any(|operator| operator.method() == name)
    }

    pub fn is_unary(self) -> bool {
        matches!(self, Self::Neg | Self::Not | Self::Deref)
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Lt)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }
}
