//! Reading BIR from text.

use std::str::FromStr;

use super::cursor::{Cursor, ParseError, Parsed};
use super::file::File;
use super::types::simple_type;
use super::{PARENS, SQUARE};
use crate::bir::{
    BinaryOp, Block, BlockId, Const, Function, Inst, Linkage, Op, Ownership, Shape, Signature, Target, Terminator,
    Type, UnaryOp, Unit, Value,
};
use crate::cir;

impl FromStr for Unit {
    type Err = ParseError;

    fn from_str(text: &str) -> Parsed<Self> {
        Parser::read_all(text, |parser| {
            let mut functions = Vec::new();
            while !parser.rest().is_empty() {
                functions.push(parser.function()?.0);
            }
            Ok(Self::new(functions))
        })
    }
}

impl FromStr for File<Function> {
    type Err = ParseError;

    fn from_str(text: &str) -> Parsed<Self> {
        Self::read(text, |parser: &mut Parser<'_>| parser.function())
    }
}

type Parser<'a> = Cursor<'a>;

impl Parser<'_> {
    /// With the offset of each label, instruction and terminator.
    fn function(&mut self) -> Parsed<(Function, Vec<usize>)> {
        let linkage = if self.eat_word("local") { Linkage::Local } else { Linkage::Public };
        self.expect_word("fn")?;
        let symbol = self.symbol()?;
        let signature = self.signature()?;
        let origin = if self.eat_word("from") { self.path()? } else { symbol.path.clone() };
        let export = if self.eat_word("export") { Some(self.quoted('"')?.as_str().into()) } else { None };
        self.expect("{")?;
        let (mut blocks, mut offsets) = (Vec::new(), Vec::new());
        while !self.eat("}") {
            offsets.push(self.offset());
            self.expect_word(&format!("b{}", blocks.len()))?;
            blocks.push(self.block(&mut offsets)?);
        }
        Ok((Function { symbol, linkage, origin, signature, export, blocks }, offsets))
    }

    fn signature(&mut self) -> Parsed<Signature> {
        let params = self.list(PARENS, |this| {
            let ownership = if this.eat_word("borrowed") { Ownership::Borrowed } else { Ownership::Owned };
            Ok((this.value_type()?, ownership))
        })?;
        Ok(Signature::new(params, if self.eat(":") { Some(self.value_type()?) } else { None }))
    }

    fn value_type(&mut self) -> Parsed<Type> {
        self.word("a BIR type", |word| match (word, simple_type(word)) {
            ("ptr", _) => Some(Type::Ptr),
            ("object", _) => Some(Type::Object),
            (_, Some(crate::Type::Bool)) => Some(Type::Bool),
            (_, Some(crate::Type::Int(int))) => Some(Type::Int(int)),
            (_, Some(crate::Type::Float(float))) => Some(Type::Float(float)),
            _ => None,
        })
    }

    fn value(&mut self) -> Parsed<Value> {
        self.after("%", Self::index).map(Value)
    }

    fn next_value(&mut self) -> Parsed<Value> {
        self.after(",", Self::value)
    }

    fn args(&mut self) -> Parsed<Vec<Value>> {
        self.list(PARENS, Self::value)
    }

    fn definition(&mut self) -> Parsed<(Value, Type)> {
        Ok((self.value()?, self.after(":", Self::value_type)?))
    }

    fn shape(&mut self) -> Parsed<Shape> {
        self.list(SQUARE, Self::value_type).map(Shape::from)
    }

    fn block_id(&mut self) -> Parsed<BlockId> {
        self.word("a block", |word| word.strip_prefix('b')?.parse().ok().map(BlockId))
    }

    fn target(&mut self) -> Parsed<Target> {
        Ok(Target::new(self.block_id()?, self.optional_list(PARENS, Self::value)?))
    }

    fn block(&mut self, offsets: &mut Vec<usize>) -> Parsed<Block> {
        let params = self.optional_list(PARENS, Self::definition)?;
        self.expect(":")?;
        let mut insts = Vec::new();
        loop {
            offsets.push(self.offset());
            if let Some(terminator) = self.terminator()? {
                return Ok(Block::new(params, insts, terminator));
            }
            let result = if self.at("%") { Some(self.definition()?) } else { None };
            if result.is_some() {
                self.expect("=")?;
            }
            insts.push(Inst::new(result, self.op()?));
        }
    }

    fn op(&mut self) -> Parsed<Op> {
        let word = self.peek_word();
        if let Some(op) = UnaryOp::from_word(word) {
            Ok(Op::Unary(op, self.after(word, Self::value)?))
        } else if let Some(op) = BinaryOp::from_word(word) {
            Ok(Op::Binary(op, self.after(word, Self::value)?, self.next_value()?))
        } else {
            self.word("an instruction", operands_of)?(self)
        }
    }

    fn constant(&mut self) -> Parsed<Const> {
        if self.eat_word("immediate") {
            return self.index().map(Const::Immediate);
        }
        if self.eat_word("text") {
            return Ok(Const::Text(self.quoted('"')?.into()));
        }
        match self.literal()? {
            Some((cir::Const::Bool(value), _)) => Ok(Const::Bool(value)),
            Some((cir::Const::Int(value), _)) => Ok(Const::Int(value)),
            Some((cir::Const::Float(bits), _)) => Ok(Const::Float(bits)),
            Some((cir::Const::String(text), _)) => Ok(Const::String(text)),
            Some(_) => self.fail("BIR has no constant like the one before this".into()),
            None => self.expected("a constant"),
        }
    }

    fn case(&mut self) -> Parsed<(i128, BlockId)> {
        match self.number()? {
            (cir::Const::Int(case), _) => Ok((case, self.after(":", Self::block_id)?)),
            _ => self.fail("the case before this is not an integer".into()),
        }
    }

    fn terminator(&mut self) -> Parsed<Option<Terminator>> {
        Ok(Some(if self.eat_word("jump") {
            Terminator::Jump(self.target()?)
        } else if self.eat_word("branch") {
            let condition = self.value()?;
            let then = self.after(",", Self::target)?;
            Terminator::Branch { condition, then, otherwise: self.after(",", Self::target)? }
        } else if self.eat_word("switch") {
            let (value, cases) = (self.value()?, self.list(SQUARE, Self::case)?);
            self.expect_word("else")?;
            Terminator::Switch { value, cases, default: self.block_id()? }
        } else if self.eat_word("return") {
            Terminator::Return(if self.at("%") { Some(self.value()?) } else { None })
        } else if self.eat_word("tail_call") {
            Terminator::TailCall { callee: self.symbol()?, args: self.args()? }
        } else if self.eat_word("tail_call_closure") {
            Terminator::TailCallClosure { closure: self.value()?, args: self.args()? }
        } else if self.eat_word("unreachable") {
            Terminator::Unreachable
        } else {
            return Ok(None);
        }))
    }
}

/// The reader for what follows an instruction's name.
fn operands_of(name: &str) -> Option<fn(&mut Parser<'_>) -> Parsed<Op>> {
    Some(match name {
        "const" => |it| it.constant().map(Op::Const),
        "cast" => |it| it.value().map(Op::Cast),
        "bitcast" => |it| it.value().map(Op::Bitcast),
        "call" => |it| Ok(Op::Call { callee: it.symbol()?, args: it.args()? }),
        "call_closure" => |it| Ok(Op::CallClosure { closure: it.value()?, args: it.args()? }),
        "call_import" => |it| Ok(Op::CallImport { import: it.import()?, args: it.args()? }),
        "new" => |it| Ok(Op::New { tag: it.index()?, fields: it.args()? }),
        "tag" => |it| it.value().map(Op::Tag),
        "field" => |it| Ok(Op::Field { object: it.value()?, shape: it.shape()?, index: it.index()? }),
        "set_field" => |it| {
            Ok(Op::SetField { object: it.value()?, shape: it.shape()?, index: it.index()?, value: it.next_value()? })
        },
        "closure" => |it| Ok(Op::Closure { function: it.symbol()?, captures: it.args()? }),
        "capture" => |it| Ok(Op::Capture { closure: it.value()?, shape: it.shape()?, index: it.index()? }),
        "array_new" => |it| Ok(Op::ArrayNew { element: it.value_type()?, capacity: it.next_value()? }),
        "array_len" => |it| it.value().map(Op::ArrayLen),
        "array_capacity" => |it| it.value().map(Op::ArrayCapacity),
        "array_set_len" => |it| Ok(Op::ArraySetLen { array: it.value()?, len: it.next_value()? }),
        "array_get" => |it| Ok(Op::ArrayGet { array: it.value()?, index: it.next_value()? }),
        "array_set" => |it| Ok(Op::ArraySet { array: it.value()?, index: it.next_value()?, value: it.next_value()? }),
        "array_data" => |it| it.value().map(Op::ArrayData),
        "load" => |it| it.value().map(Op::Load),
        "store" => |it| Ok(Op::Store { address: it.value()?, value: it.next_value()? }),
        "global_get" => |it| it.path().map(Op::GlobalGet),
        "global_set" => |it| Ok(Op::GlobalSet(it.path()?, it.next_value()?)),
        "runtime_state" => |_| Ok(Op::RuntimeState),
        "stack_address" => |_| Ok(Op::StackAddress),
        "check_stack" => |_| Ok(Op::CheckStack),
        "retain" => |it| it.value().map(Op::Retain),
        "release" => |it| it.value().map(Op::Release),
        _ => return None,
    })
}
