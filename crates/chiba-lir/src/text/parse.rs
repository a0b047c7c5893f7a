//! Reading LIR text.

use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::tokens::{ParseError, Parsed, Tokens, unquote};
use crate::{
    Access, BinaryOp, Block, BlockId, Call, Callee, Condition, Conversion, Data, DataId, Function, FunctionId, Heat,
    Import, ImportId, Inst, LinkName, Linkage, Reg, Relocation, Symbol, Target, Terminator, Type, UnaryOp, Unit,
};

impl FromStr for Unit {
    type Err = ParseError;

    fn from_str(text: &str) -> Parsed<Self> {
        let tokens = Tokens::new(text);
        let functions = function_ids(tokens.clone());
        Parser { tokens, functions, imports: FxHashMap::default(), registers: FxHashMap::default() }.unit()
    }
}

/// Finds the functions first, since one may be named before it is defined.
fn function_ids(mut tokens: Tokens<'_>) -> FxHashMap<LinkName, FunctionId> {
    let mut names = Vec::new();
    while !tokens.peek().is_empty() {
        if linkage(tokens.advance()).is_some() {
            names.extend(link_name(tokens.peek()));
        }
    }
    names.into_iter().zip((0..).map(FunctionId)).collect()
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    functions: FxHashMap<LinkName, FunctionId>,
    imports: FxHashMap<Import, ImportId>,
    registers: FxHashMap<&'a str, Reg>,
}

impl<'a> Parser<'a> {
    fn unit(mut self) -> Parsed<Unit> {
        let (mut data, mut functions) = (Vec::new(), Vec::new());
        while !self.tokens.peek().is_empty() {
            if self.tokens.eat("import") {
                self.import()?;
            } else if self.tokens.eat("data") {
                self.tokens.expect(&format!("d{}", data.len()))?;
                data.push(self.data()?);
            } else {
                functions.push(self.function()?);
            }
        }
        let mut imports: Vec<_> = self.imports.into_iter().collect();
        imports.sort_unstable_by_key(|&(_, id)| id);
        let imports = imports.into_iter().map(|(import, _)| import).collect();
        Ok(Unit { imports, data: data.into(), functions: functions.into() })
    }

    fn import(&mut self) -> Parsed<ImportId> {
        let import = if self.tokens.eat("function") {
            Import::Function(self.name()?)
        } else if self.tokens.eat("storage") {
            Import::Storage { name: self.name()?, bytes: self.number()? }
        } else if self.tokens.eat("c") {
            Import::C(self.name()?)
        } else if self.tokens.eat("wasi") {
            Import::Wasi(self.name()?)
        } else {
            return Err(self.tokens.unexpected("`function`, `storage`, `c` or `wasi`"));
        };
        let next = ImportId(self.imports.len() as u32);
        Ok(*self.imports.entry(import).or_insert(next))
    }

    fn data(&mut self) -> Parsed<Data> {
        self.tokens.expect("=")?;
        let access = self.tokens.take("`constant` or `writable`", |word| match word {
            "constant" => Some(Access::Constant),
            "writable" => Some(Access::Writable),
            _ => None,
        })?;
        let bytes = self.tokens.take("a string", unquote)?;
        let mut relocations = Vec::new();
        while self.tokens.eat("[") {
            let offset = self.number()?;
            let symbol = self.after(":", Self::symbol)?;
            relocations.push(Relocation { offset, symbol, addend: self.after(",", Self::number)? });
            self.tokens.expect("]")?;
        }
        Ok(Data { access, bytes: bytes.into(), relocations: relocations.into() })
    }

    fn function(&mut self) -> Parsed<Function> {
        let linkage = self.tokens.take("`import`, `data`, `public` or `local`", linkage)?;
        let name = self.name()?;
        let result = self.tokens.eat("->").then(|| self.ty()).transpose()?;
        self.tokens.expect("{")?;
        self.registers = FxHashMap::default();
        let mut blocks = Vec::new();
        while !self.tokens.eat("}") {
            self.tokens.expect(&format!("b{}", blocks.len()))?;
            blocks.push(self.block()?);
        }
        Ok(Function { name, linkage, result, blocks: blocks.into() })
    }

    fn block(&mut self) -> Parsed<Block> {
        let params = if self.tokens.eat("(") { self.list(")", Self::param)? } else { Vec::new() };
        let heat = if self.tokens.eat("cold") { Heat::Cold } else { Heat::Normal };
        self.tokens.expect(":")?;
        let mut insts = Vec::new();
        loop {
            if self.at_register() {
                let name = self.new_register()?;
                insts.push(self.after("=", Self::inst_with_result)?);
                self.define(name);
            } else if self.tokens.eat("store") {
                let (base, offset) = self.place()?;
                insts.push(Inst::Store { base, offset, value: self.next_register()? });
            } else if self.tokens.eat("call") {
                insts.push(Inst::Call(None, Box::new(self.call()?)));
            } else {
                return Ok(Block { heat, params: params.into(), insts: insts.into(), terminator: self.terminator()? });
            }
        }
    }

    fn param(&mut self) -> Parsed<Type> {
        let name = self.new_register()?;
        self.define(name);
        self.after(":", Self::ty)
    }

    fn inst_with_result(&mut self) -> Parsed<Inst> {
        let start = self.tokens.clone();
        let word = self.tokens.advance();
        Ok(match word {
            "const" => {
                let ty = self.ty()?;
                Inst::Const(ty, self.tokens.take("a constant of that type", |word| constant(ty, word))?)
            }
            "address" => Inst::Address(self.symbol()?),
            "stack_pointer" => Inst::StackPointer,
            "select" => {
                let condition = self.register()?;
                Inst::Select { condition, then: self.next_register()?, otherwise: self.next_register()? }
            }
            "load" => {
                let (ty, (base, offset)) = (self.ty()?, self.place()?);
                Inst::Load { ty, base, offset }
            }
            "call" => Inst::Call(Some(self.ty()?), Box::new(self.call()?)),
            _ if let Some(op) = UnaryOp::from_name(word) => Inst::Unary(op, self.register()?),
            _ if let Some(op) = BinaryOp::from_name(word) => Inst::Binary(op, self.register()?, self.next_register()?),
            _ if let Some(op) = Condition::from_name(word) => {
                Inst::Compare(op, self.register()?, self.next_register()?)
            }
            _ if let Some(op) = Conversion::from_name(word) => Inst::Convert(op, self.ty()?, self.register()?),
            _ => return Err(start.unexpected("an operation with a result")),
        })
    }

    fn terminator(&mut self) -> Parsed<Terminator> {
        let start = self.tokens.clone();
        Ok(match self.tokens.advance() {
            "jump" => Terminator::Jump(self.target()?),
            "branch" => Terminator::Branch {
                condition: self.register()?,
                then: self.after(",", Self::target)?,
                otherwise: self.after(",", Self::target)?,
            },
            "switch" => {
                let value = self.register()?;
                self.tokens.expect("[")?;
                let cases = self.list("]", |this| Ok((this.number()?, this.after(":", Self::block_id)?)))?;
                Terminator::Switch { value, cases: cases.into(), default: self.after(",", Self::block_id)? }
            }
            "return" => Terminator::Return(self.at_register().then(|| self.register()).transpose()?),
            "tail_call" => Terminator::TailCall(self.call()?),
            "unreachable" => Terminator::Unreachable,
            _ => return Err(start.unexpected("an instruction or a terminator")),
        })
    }

    fn call(&mut self) -> Parsed<Call> {
        let callee =
            if self.at_register() { Callee::Indirect(self.register()?) } else { Callee::Direct(self.symbol()?) };
        self.tokens.expect("(")?;
        Ok(Call { callee, args: self.list(")", Self::register)?.into() })
    }

    fn target(&mut self) -> Parsed<Target> {
        let block = self.block_id()?;
        let args = if self.tokens.eat("(") { self.list(")", Self::register)? } else { Vec::new() };
        Ok(Target { block, args: args.into() })
    }

    fn place(&mut self) -> Parsed<(Reg, i32)> {
        let place = (self.after("[", Self::register)?, self.after(",", Self::number)?);
        self.tokens.expect("]")?;
        Ok(place)
    }

    fn symbol(&mut self) -> Parsed<Symbol> {
        if self.tokens.eat("@") {
            let own = |token| self.functions.get(&link_name(token)?).copied();
            self.tokens.take("a function of this unit", own).map(Symbol::Function)
        } else if let Some(index) = self.tokens.take_if(|word| word.strip_prefix('d')?.parse().ok()) {
            Ok(Symbol::Data(DataId(index)))
        } else {
            self.import().map(Symbol::Import)
        }
    }

    fn at_register(&self) -> bool {
        self.tokens.peek().starts_with('%')
    }

    fn new_register(&mut self) -> Parsed<&'a str> {
        let is_new = |word: &&str| word.starts_with('%') && !self.registers.contains_key(word);
        self.tokens.take("a new register", |word| Some(word).filter(is_new))
    }

    fn define(&mut self, name: &'a str) {
        self.registers.insert(name, Reg(self.registers.len() as u32));
    }

    fn register(&mut self) -> Parsed<Reg> {
        self.tokens.take("a register that is defined above", |word| self.registers.get(word).copied())
    }

    fn next_register(&mut self) -> Parsed<Reg> {
        self.after(",", Self::register)
    }

    fn block_id(&mut self) -> Parsed<BlockId> {
        self.tokens.take("a block", |word| word.strip_prefix('b')?.parse().ok().map(BlockId))
    }

    fn ty(&mut self) -> Parsed<Type> {
        self.tokens.take("a type", Type::from_name)
    }

    fn name(&mut self) -> Parsed<LinkName> {
        self.tokens.take("a name in quotes", link_name)
    }

    fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.tokens.take("a number in range", |word| word.parse().ok())
    }

    fn after<T>(&mut self, token: &str, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.tokens.expect(token)?;
        read(self)
    }

    fn list<T>(&mut self, close: &str, read: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.tokens.eat(close) {
            items.push(if items.is_empty() { read(self)? } else { self.after(",", &read)? });
        }
        Ok(items)
    }
}

fn linkage(word: &str) -> Option<Linkage> {
    match word {
        "public" => Some(Linkage::Public),
        "local" => Some(Linkage::Local),
        "preserving" => Some(Linkage::Preserving),
        _ => None,
    }
}

fn link_name(token: &str) -> Option<LinkName> {
    str::from_utf8(&unquote(token)?).ok().map(LinkName::from)
}

/// An integer may be written as signed or as unsigned, and any type as bits.
fn constant(ty: Type, word: &str) -> Option<u64> {
    if let Some(digits) = word.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok();
    }
    match ty {
        Type::F32 => word.parse().ok().map(|value: f32| value.to_bits().into()),
        Type::F64 => word.parse().ok().map(f64::to_bits),
        Type::I8 | Type::I16 | Type::I32 | Type::I64 => {
            let value: i128 = word.parse().ok()?;
            (-(1 << (ty.bits() - 1))..1 << ty.bits()).contains(&value).then(|| ty.truncate(value as u64))
        }
    }
}
