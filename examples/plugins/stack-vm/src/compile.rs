//! BIR to bytecode. Each BIR value gets a local, and each operation loads its operands and stores its result.
//!
//! The subset is integers and `bool`, control flow, calls, statics, and the C function `putchar`. Pointers may be
//! passed on, since run-time helpers take some, but nothing can look at one.

use std::collections::BTreeMap;

use chiba_plugin::ir::bir::{self, Abi, BinaryOp, BlockId, Const, Helper, Op, Terminator, Type, UnaryOp, Value};
use chiba_plugin::ir::{IntType, Symbol};

use crate::bytecode::{Function, Instruction, Opcode};

/// What the machine would need to run a function.
pub struct Unsupported(pub &'static str);

/// A run-time helper that is part of the machine.
pub enum Primitive {
    Start,
    Finish,
    Trap(&'static str),
}

pub fn primitive(symbol: &Symbol) -> Option<Primitive> {
    Some(match Helper::ALL.iter().find(|helper| helper.symbol() == *symbol)? {
        Helper::Start => Primitive::Start,
        Helper::Finish => Primitive::Finish,
        Helper::TrapDivision => Primitive::Trap("division by zero"),
        Helper::TrapRune => Primitive::Trap("the integer cast to a rune is no Unicode scalar value"),
        Helper::TrapMatch => Primitive::Trap("no pattern matches the value"),
        _ => return None,
    })
}

pub fn function(source: &bir::Function) -> Result<Function, Unsupported> {
    let mut values = BTreeMap::new();
    for block in &source.blocks {
        for (value, ty) in block.params.iter().copied().chain(block.insts.iter().filter_map(|inst| inst.result)) {
            match ty {
                Type::Bool | Type::Int(_) | Type::Ptr => {}
                Type::Float(_) => return Err(Unsupported("floats")),
                // The entry only stores and releases statics. Their initialisers are declined, and the link says so.
                Type::Object if source.symbol.path.as_str() == bir::Function::ENTRY => {}
                _ => return Err(Unsupported("heap objects")),
            }
            values.insert(value, (values.len() as i64, ty));
        }
    }
    if source.linkage != bir::Linkage::Public {
        return Err(Unsupported("local functions"));
    }
    let out = Function { symbol: source.symbol.to_string(), locals: values.len(), ..Function::default() };
    Compiler { source, values, out, jumps: Vec::new() }.compile()
}

struct Compiler<'a> {
    source: &'a bir::Function,
    /// The local and the type of each value.
    values: BTreeMap<Value, (i64, Type)>,
    out: Function,
    /// The instructions that wait for the address of a block.
    jumps: Vec<(usize, BlockId)>,
}

impl Compiler<'_> {
    fn compile(mut self) -> Result<Function, Unsupported> {
        let mut addresses = Vec::new();
        for block in &self.source.blocks {
            addresses.push(self.out.code.len() as i64);
            // Calls and jumps alike leave their arguments on the stack.
            block.params.iter().rev().for_each(|&(param, _)| self.store(param));
            for inst in &block.insts {
                self.operation(&inst.op, inst.result.map(|(_, ty)| ty))?;
                inst.result.iter().for_each(|&(result, _)| self.store(result));
            }
            self.terminator(&block.terminator)?;
        }
        for (jump, block) in self.jumps {
            self.out.code[jump].operand = addresses[block.0 as usize];
        }
        Ok(self.out)
    }

    fn operation(&mut self, op: &Op, result: Option<Type>) -> Result<(), Unsupported> {
        match (op, result) {
            (Op::Const(Const::Int(number)), Some(ty)) => self.constant(*number, ty)?,
            (Op::Const(Const::Bool(truth)), _) => self.emit(Opcode::Push, i64::from(*truth)),
            (Op::Const(Const::Text(_)), _) => self.emit(Opcode::Push, 0),
            (Op::Unary(op @ (UnaryOp::Neg | UnaryOp::Not), value), Some(ty)) => {
                self.load_number(*value)?;
                self.emit(Opcode::Push, -1);
                self.emit(if *op == UnaryOp::Neg { Opcode::Mul } else { Opcode::Xor }, 0);
                self.wrap(ty)?;
            }
            (Op::Binary(op, left, right), Some(ty)) => {
                self.load_number(*left)?;
                self.load_number(*right)?;
                if matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
                    // The count is taken modulo the width.
                    self.emit(Opcode::Unsigned, width(ty)?.1.ilog2().into());
                }
                self.emit(binary(*op)?, 0);
                self.wrap(ty)?;
            }
            (Op::Cast(value), Some(ty)) => {
                self.load_number(*value)?;
                self.wrap(ty)?;
            }
            (Op::Call { callee, args }, _) => self.call(Opcode::Call, callee, args),
            (Op::CallImport { import, args }, _) => {
                let is_int = |ty| ty == Some(Type::Int(IntType::I32));
                let fits = matches!(args[..], [byte] if is_int(Some(self.values[&byte].1))) && is_int(result);
                if import.abi != Abi::C || import.name.as_str() != "putchar" || !fits {
                    return Err(Unsupported("foreign function but `putchar(i32): i32`"));
                }
                self.load(args);
                self.emit(Opcode::Putchar, 0);
            }
            (Op::GlobalGet(path), _) => self.emit_named(Opcode::LoadStatic, path.to_string()),
            (Op::GlobalSet(path, value), _) => {
                self.load(&[*value]);
                self.emit_named(Opcode::StoreStatic, path.to_string());
            }
            // The machine checks its stack at every call, and no object is ever made.
            (Op::CheckStack | Op::Release(_), _) => {}
            _ => return Err(Unsupported("raw memory")),
        }
        Ok(())
    }

    fn terminator(&mut self, terminator: &Terminator) -> Result<(), Unsupported> {
        match terminator {
            Terminator::Jump(target) => self.jump(Opcode::Jump, target.block, &target.args),
            Terminator::Branch { condition, then, otherwise } => {
                self.load(&[*condition]);
                let skip = self.out.code.len();
                self.emit(Opcode::JumpIfZero, 0);
                self.jump(Opcode::Jump, then.block, &then.args);
                self.out.code[skip].operand = self.out.code.len() as i64;
                self.jump(Opcode::Jump, otherwise.block, &otherwise.args);
            }
            Terminator::Switch { value, cases, default } => {
                for &(case, block) in cases {
                    self.load(&[*value]);
                    self.constant(case, self.values[value].1)?;
                    self.emit(Opcode::Ne, 0);
                    self.jump(Opcode::JumpIfZero, block, &[]);
                }
                self.jump(Opcode::Jump, *default, &[]);
            }
            Terminator::Return(value) => {
                self.load(value.as_slice());
                self.emit(Opcode::Return, 0);
            }
            Terminator::TailCall { callee, args } => self.call(Opcode::TailCall, callee, args),
            Terminator::Unreachable => self.trap("unreachable code ran"),
            _ => return Err(Unsupported("such terminator")),
        }
        Ok(())
    }

    fn call(&mut self, opcode: Opcode, callee: &Symbol, args: &[Value]) {
        match primitive(callee) {
            Some(Primitive::Start) if opcode == Opcode::TailCall => self.emit(Opcode::Return, 0),
            Some(Primitive::Start) => {}
            Some(Primitive::Trap(cause)) => self.trap(cause),
            Some(Primitive::Finish) => {
                self.load(args);
                self.emit(Opcode::Exit, 0);
            }
            None => {
                self.load(args);
                self.emit_named(opcode, callee.to_string());
            }
        }
    }

    fn trap(&mut self, cause: &str) {
        self.emit_named(Opcode::Trap, format!("{cause}, in {}", self.source.origin));
    }

    fn jump(&mut self, opcode: Opcode, block: BlockId, args: &[Value]) {
        self.load(args);
        self.jumps.push((self.out.code.len(), block));
        self.emit(opcode, 0);
    }

    /// An operand is an `i64`, so a large `u64` needs the wrap to become itself again.
    fn constant(&mut self, number: i128, ty: Type) -> Result<(), Unsupported> {
        self.emit(Opcode::Push, number as i64);
        self.wrap(ty)
    }

    /// Brings the top of the stack into the range of `ty`.
    fn wrap(&mut self, ty: Type) -> Result<(), Unsupported> {
        width(ty).map(|(opcode, bits)| self.emit(opcode, bits.into()))
    }

    fn load_number(&mut self, value: Value) -> Result<(), Unsupported> {
        width(self.values[&value].1).map(|_| self.load(&[value]))
    }

    fn load(&mut self, values: &[Value]) {
        values.iter().for_each(|value| self.emit(Opcode::Load, self.values[value].0));
    }

    fn store(&mut self, value: Value) {
        self.emit(Opcode::Store, self.values[&value].0);
    }

    fn emit_named(&mut self, opcode: Opcode, name: String) {
        self.emit(opcode, self.out.names.len() as i64);
        self.out.names.push(name);
    }

    fn emit(&mut self, opcode: Opcode, operand: i64) {
        self.out.code.push(Instruction { opcode, operand });
    }
}

/// The instruction that wraps to a type, and the type's bits.
fn width(ty: Type) -> Result<(Opcode, u32), Unsupported> {
    match ty {
        Type::Bool => Ok((Opcode::Unsigned, 1)),
        Type::Int(int) => Ok((if int.is_signed() { Opcode::Signed } else { Opcode::Unsigned }, int.bits())),
        _ => Err(Unsupported("raw memory")),
    }
}

fn binary(op: BinaryOp) -> Result<Opcode, Unsupported> {
    macro_rules! same_name {
        ($($name:ident)*) => {
            match op {
                $(BinaryOp::$name => Ok(Opcode::$name),)*
                _ => Err(Unsupported("such operator")),
            }
        };
    }
    same_name!(Add Sub Mul Div Rem Shl Shr And Or Xor Eq Ne Lt Le Gt Ge)
}
