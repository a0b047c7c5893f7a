//! BIR instructions and terminators.
//!
//! No instruction changes a reference count unless it says so. A call, a jump, a return, `New`, `Closure` and
//! the `Set` operations take over one count of each object that they pass or store; `Field`, `Capture`,
//! `ArrayGet` and `GlobalGet` give an object without a count; all others that give one give it with a count.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{BinaryOp, BlockId, Import, Type, UnaryOp, Value};
use crate::{Path, Symbol, constructor};

/// An operation, and the value that it defines if it gives one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Inst {
    pub result: Option<(Value, Type)>,
    pub op: Op,
}
constructor!(Inst { result: Option<(Value, Type)>, op: Op });

/// The types of an object's fields. [`memory`](super::memory) says where each lies.
pub type Shape = Arc<[Type]>;

/// A constant of the instruction's result type.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Const {
    Bool(bool),
    /// Within the range of its type.
    Int(i128),
    /// The bits of an `f64`; an `f32` is widened.
    Float(u64),
    /// An object that is only a tag. Counting it does nothing.
    Immediate(u16),
    /// A static array of these bytes, with a new count.
    String(Arc<str>),
    /// The address of these bytes, ended by a NUL.
    Text(Arc<str>),
}

/// What an instruction does. None checks its operands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Op {
    Const(Const),
    Unary(UnaryOp, Value),
    /// As in CIR, except that an integer divisor must not be zero.
    Binary(BinaryOp, Value, Value),
    /// Converts as `as` does: number to number, `bool` to integer, and between pointers and integers.
    Cast(Value),
    /// Keeps the bits, between a float and the unsigned integer of its width.
    Bitcast(Value),
    Call {
        callee: Symbol,
        args: Vec<Value>,
    },
    /// Calls a closure's function with the closure, then `args`.
    CallClosure {
        closure: Value,
        args: Vec<Value>,
    },
    CallImport {
        import: Import,
        args: Vec<Value>,
    },
    /// Allocates an object, whose shape is the types of `fields`.
    New {
        tag: u16,
        fields: Vec<Value>,
    },
    /// The tag of an object or an immediate, as a `u16`.
    Tag(Value),
    Field {
        object: Value,
        shape: Shape,
        index: u32,
    },
    /// Overwrites a field, without releasing what it held.
    SetField {
        object: Value,
        shape: Shape,
        index: u32,
        value: Value,
    },
    /// Makes a closure over a local function, whose first parameter is the closure itself. With no captures it
    /// allocates nothing.
    Closure {
        function: Symbol,
        captures: Vec<Value>,
    },
    /// Reads a capture; `shape` is the types of all of them.
    Capture {
        closure: Value,
        shape: Shape,
        index: u32,
    },
    /// Allocates an array of length zero. Lengths, capacities and indexes are `u64`.
    ArrayNew {
        element: Type,
        capacity: Value,
    },
    ArrayLen(Value),
    ArrayCapacity(Value),
    ArraySetLen {
        array: Value,
        len: Value,
    },
    /// The elements have the result's type.
    ArrayGet {
        array: Value,
        index: Value,
    },
    /// Overwrites an element, without releasing what it held.
    ArraySet {
        array: Value,
        index: Value,
        value: Value,
    },
    /// The address of the first element.
    ArrayData(Value),
    /// Reads anything but an object from an address.
    Load(Value),
    Store {
        address: Value,
        value: Value,
    },
    /// Reads the storage of a static, which exists because it is named.
    GlobalGet(Path),
    GlobalSet(Path, Value),
    /// The address of the run-time library's state.
    RuntimeState,
    /// The top of the stack, as a `u64`.
    StackAddress,
    /// Traps, naming the function's origin, if the stack is nearly used up.
    CheckStack,
    /// Adds one to an object's count.
    Retain(Value),
    /// Takes one from an object's count, and frees it at zero.
    Release(Value),
}

/// A block, and the arguments for its parameters.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Target {
    pub block: BlockId,
    pub args: Vec<Value>,
}
constructor!(Target { block: BlockId, args: Vec<Value> });

/// How a block ends.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Terminator {
    Jump(Target),
    Branch {
        condition: Value,
        then: Target,
        otherwise: Target,
    },
    /// Tests an integer against distinct cases. Its blocks have no parameters.
    Switch {
        value: Value,
        cases: Vec<(i128, BlockId)>,
        default: BlockId,
    },
    Return(Option<Value>),
    /// Returns what the callee does, and uses no stack for it.
    TailCall {
        callee: Symbol,
        args: Vec<Value>,
    },
    TailCallClosure {
        closure: Value,
        args: Vec<Value>,
    },
    /// Control never gets here.
    Unreachable,
}
