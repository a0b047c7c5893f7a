//! Instructions and terminators.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{BinaryOp, BlockId, Condition, Conversion, Reg, Symbol, Type, UnaryOp};

/// An operation. If it gives a result, that defines the next [`Reg`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Inst {
    /// The bits above the type's width are zero.
    Const(Type, u64),
    Address(Symbol),
    StackPointer,
    Unary(UnaryOp, Reg),
    Binary(BinaryOp, Reg, Reg),
    /// Gives an `I8` that is 0 or 1.
    Compare(Condition, Reg, Reg),
    Convert(Conversion, Type, Reg),
    /// Gives `then` if the integer `condition` is not zero.
    Select {
        condition: Reg,
        then: Reg,
        otherwise: Reg,
    },
    /// Needs no alignment, and neither does `Store`.
    Load {
        ty: Type,
        base: Reg,
        offset: i32,
    },
    Store {
        base: Reg,
        offset: i32,
        value: Reg,
    },
    Call(Option<Type>, Box<Call>),
}

const _: () = assert!(size_of::<Inst>() <= 16, "a build keeps millions of these");

impl Inst {
    /// Whether it defines a register.
    pub fn has_result(&self) -> bool {
        !matches!(self, Self::Store { .. } | Self::Call(None, _))
    }
}

/// A call, whose signature is the types of its arguments.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    pub callee: Callee,
    pub args: SmallVec<[Reg; 4]>,
}

/// What a call runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Callee {
    Direct(Symbol),
    /// The address of a function with Chiba's calling convention.
    Indirect(Reg),
}

/// A block, and the arguments for its parameters.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub block: BlockId,
    pub args: Box<[Reg]>,
}

impl From<BlockId> for Target {
    fn from(block: BlockId) -> Self {
        Self { block, args: Box::default() }
    }
}

/// How a block ends.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Terminator {
    Jump(Target),
    /// Goes to `then` if the integer `condition` is not zero.
    Branch {
        condition: Reg,
        then: Target,
        otherwise: Target,
    },
    /// The cases are the bits of integers, in ascending order. The blocks have no parameters.
    Switch {
        value: Reg,
        cases: Box<[(u64, BlockId)]>,
        default: BlockId,
    },
    Return(Option<Reg>),
    /// Uses no stack. The callee is not foreign, and gives the caller's result type unless it never returns.
    TailCall(Call),
    /// Control never gets here.
    Unreachable,
}

macro_rules! each_successor {
    ($terminator:expr, $visit:ident) => {
        match $terminator {
            Terminator::Jump(Target { block, .. }) => $visit(block),
            Terminator::Branch { then: Target { block: then, .. }, otherwise: Target { block, .. }, .. } => {
                [then, block].into_iter().for_each($visit)
            }
            Terminator::Switch { cases, default, .. } => {
                IntoIterator::into_iter(cases).map(|(_, block)| block).chain([default]).for_each($visit)
            }
            Terminator::Return(_) | Terminator::TailCall(_) | Terminator::Unreachable => {}
        }
    };
}

impl Terminator {
    /// Visits the block at the end of each edge.
    pub fn for_each_successor(&self, mut visit: impl FnMut(BlockId)) {
        let mut visit = |block: &BlockId| visit(*block);
        each_successor!(self, visit);
    }

    /// Like [`for_each_successor`](Self::for_each_successor), for changing them.
    pub fn for_each_successor_mut(&mut self, mut visit: impl FnMut(&mut BlockId)) {
        each_successor!(self, visit);
    }
}
