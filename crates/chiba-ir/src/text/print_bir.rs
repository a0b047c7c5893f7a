//! Writing BIR as text.

use std::fmt::{self, Display, Formatter};

use super::literal::write_const;
use super::spelling::Spelled;
use super::{PARENS, SQUARE, write_all, write_functions, write_list, write_quoted};
use crate::bir::{
    Block, BlockId, Const, Function, Inst, Linkage, Op, Ownership, Signature, Target, Terminator, Type, Unit, Value,
};
use crate::cir;

impl Display for Unit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_functions(f, &self.functions)
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let keyword = match self.linkage {
            Linkage::Public => "fn",
            Linkage::Local => "local fn",
        };
        write!(f, "{keyword} {}{}", self.symbol, self.signature)?;
        if self.origin != self.symbol.path {
            write!(f, " from {}", Spelled::path(&self.origin))?;
        }
        if let Some(name) = &self.export {
            f.write_str(" export ")?;
            write_quoted(f, '"', name.as_str())?;
        }
        f.write_str(" {\n")?;
        (0..).map(BlockId).zip(&self.blocks).try_for_each(|(id, block)| write_block(f, id, block))?;
        f.write_str("}\n")
    }
}

impl Display for Signature {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_list(f, PARENS, &self.params, |f, (ty, ownership)| match ownership {
            Ownership::Owned => write!(f, "{ty}"),
            Ownership::Borrowed => write!(f, "borrowed {ty}"),
        })?;
        self.result.map_or(Ok(()), |result| write!(f, ": {result}"))
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bool => "bool",
            Self::Int(int) => int.name(),
            Self::Float(float) => float.name(),
            Self::Ptr => "ptr",
            Self::Object => "object",
        })
    }
}

fn write_block(f: &mut Formatter<'_>, id: BlockId, block: &Block) -> fmt::Result {
    id.fmt(f)?;
    if !block.params.is_empty() {
        write_list(f, PARENS, &block.params, |f, (value, ty)| write!(f, "{value}: {ty}"))?;
    }
    f.write_str(":\n")?;
    block.insts.iter().try_for_each(|inst| writeln!(f, "  {inst}"))?;
    writeln!(f, "  {}", block.terminator)
}

struct Args<'a>(&'a [Value]);

impl Display for Args<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_all(f, PARENS, self.0)
    }
}

/// An object, its shape and an index into that.
struct Member<'a>(&'a Value, &'a [Type], &'a u32);

impl Display for Member<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.0)?;
        write_all(f, SQUARE, self.1)?;
        write!(f, " {}", self.2)
    }
}

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some((value, ty)) = self.result {
            write!(f, "{value}: {ty} = ")?;
        }
        match &self.op {
            Op::Const(value) => write_constant(f, value, self.result.map(|(_, ty)| ty)),
            Op::Unary(op, operand) => write!(f, "{} {operand}", op.word()),
            Op::Binary(op, left, right) => write!(f, "{} {left}, {right}", op.word()),
            Op::Cast(value) => write!(f, "cast {value}"),
            Op::Bitcast(value) => write!(f, "bitcast {value}"),
            Op::Call { callee, args } => write!(f, "call {callee}{}", Args(args)),
            Op::CallClosure { closure, args } => write!(f, "call_closure {closure}{}", Args(args)),
            Op::CallImport { import, args } => write!(f, "call_import {import}{}", Args(args)),
            Op::New { tag, fields } => write!(f, "new {tag}{}", Args(fields)),
            Op::Tag(object) => write!(f, "tag {object}"),
            Op::Field { object, shape, index } => write!(f, "field {}", Member(object, shape, index)),
            Op::SetField { object, shape, index, value } => {
                write!(f, "set_field {}, {value}", Member(object, shape, index))
            }
            Op::Closure { function, captures } => write!(f, "closure {function}{}", Args(captures)),
            Op::Capture { closure, shape, index } => write!(f, "capture {}", Member(closure, shape, index)),
            Op::ArrayNew { element, capacity } => write!(f, "array_new {element}, {capacity}"),
            Op::ArrayLen(array) => write!(f, "array_len {array}"),
            Op::ArrayCapacity(array) => write!(f, "array_capacity {array}"),
            Op::ArraySetLen { array, len } => write!(f, "array_set_len {array}, {len}"),
            Op::ArrayGet { array, index } => write!(f, "array_get {array}, {index}"),
            Op::ArraySet { array, index, value } => write!(f, "array_set {array}, {index}, {value}"),
            Op::ArrayData(array) => write!(f, "array_data {array}"),
            Op::Load(address) => write!(f, "load {address}"),
            Op::Store { address, value } => write!(f, "store {address}, {value}"),
            Op::GlobalGet(path) => write!(f, "global_get {}", Spelled::path(path)),
            Op::GlobalSet(path, value) => write!(f, "global_set {}, {value}", Spelled::path(path)),
            Op::RuntimeState => f.write_str("runtime_state"),
            Op::StackAddress => f.write_str("stack_address"),
            Op::CheckStack => f.write_str("check_stack"),
            Op::Retain(object) => write!(f, "retain {object}"),
            Op::Release(object) => write!(f, "release {object}"),
        }
    }
}

fn write_constant(f: &mut Formatter<'_>, value: &Const, ty: Option<Type>) -> fmt::Result {
    f.write_str("const ")?;
    match (value, ty) {
        (Const::Bool(value), _) => write!(f, "{value}"),
        (Const::Int(value), _) => write!(f, "{value}"),
        (Const::Float(bits), Some(Type::Float(float))) => {
            write_const(f, &cir::Const::Float(*bits), Some(&crate::Type::Float(float)))
        }
        (Const::Float(bits), _) => write_const(f, &cir::Const::Float(*bits), None),
        (Const::Immediate(tag), _) => write!(f, "immediate {tag}"),
        (Const::String(text), _) => write_quoted(f, '"', text),
        (Const::Text(text), _) => {
            f.write_str("text ")?;
            write_quoted(f, '"', text)
        }
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.block.fmt(f)?;
        if self.args.is_empty() { Ok(()) } else { Args(&self.args).fmt(f) }
    }
}

impl Display for Terminator {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Jump(target) => write!(f, "jump {target}"),
            Self::Branch { condition, then, otherwise } => write!(f, "branch {condition}, {then}, {otherwise}"),
            Self::Switch { value, cases, default } => {
                write!(f, "switch {value} ")?;
                write_list(f, SQUARE, cases, |f, (case, block)| write!(f, "{case}: {block}"))?;
                write!(f, " else {default}")
            }
            Self::Return(Some(value)) => write!(f, "return {value}"),
            Self::Return(None) => f.write_str("return"),
            Self::TailCall { callee, args } => write!(f, "tail_call {callee}{}", Args(args)),
            Self::TailCallClosure { closure, args } => write!(f, "tail_call_closure {closure}{}", Args(args)),
            Self::Unreachable => f.write_str("unreachable"),
        }
    }
}
