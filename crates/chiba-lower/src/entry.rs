//! The generated function that starts a program.

use chiba_ir::bir::{self, Block, Const, Helper, Inst, Linkage, Op, Ownership, Terminator, Value};
use chiba_ir::{IntType, Path, Symbol, Type};

const I32: bir::Type = bir::Type::Int(IntType::I32);
const PARAMS: [(Value, bir::Type); 2] = [(Value(0), I32), (Value(1), bir::Type::Ptr)];

/// The unit of [`bir::Function::ENTRY`]. It initialises `statics` in order, runs `main`, releases the statics in
/// reverse, and exits with the low 8 bits of `main`'s result.
pub fn entry_unit(statics: &[(Path, Type)], main: &Symbol, main_result: &Type) -> bir::Unit {
    let mut entry = Entry { insts: Vec::new(), values: PARAMS.len() as u32 };
    entry.run(statics, main, main_result);
    let block = Block::new(PARAMS.to_vec(), entry.insts, Terminator::Unreachable);
    let signature = bir::Signature::new(PARAMS.map(|(_, ty)| (ty, Ownership::Owned)).to_vec(), None);
    let path = Path::new(bir::Function::ENTRY);
    let function = bir::Function::new(Symbol::new(path.clone()), Linkage::Public, path, signature, vec![block]);
    bir::Unit::new(vec![function])
}

struct Entry {
    insts: Vec<Inst>,
    values: u32,
}

impl Entry {
    /// Stops after the first call that never returns.
    fn run(&mut self, statics: &[(Path, Type)], main: &Symbol, main_result: &Type) {
        self.perform(Op::Call { callee: Helper::Start.symbol(), args: PARAMS.map(|(value, _)| value).to_vec() });
        for (path, ty) in statics {
            if let Some(value) = self.call(Symbol::new(path.clone()), ty) {
                self.perform(Op::GlobalSet(path.clone(), value));
            }
            if *ty == Type::Never {
                return;
            }
        }
        let result = self.call(main.clone(), main_result);
        if *main_result == Type::Never {
            return;
        }
        for (path, _) in statics.iter().rev().filter(|(_, ty)| bir::Type::of(ty) == Some(bir::Type::Object)) {
            let object = self.emit(bir::Type::Object, Op::GlobalGet(path.clone()));
            self.perform(Op::Release(object));
        }
        let status = match (result, main_result) {
            (Some(result), Type::Int(_)) => {
                let low_bits = self.emit(bir::Type::Int(IntType::U8), Op::Cast(result));
                self.emit(I32, Op::Cast(low_bits))
            }
            _ => self.emit(I32, Op::Const(Const::Int(0))),
        };
        self.perform(Op::Call { callee: Helper::Finish.symbol(), args: vec![status] });
    }

    fn call(&mut self, callee: Symbol, result: &Type) -> Option<Value> {
        let call = Op::Call { callee, args: Vec::new() };
        let Some(ty) = bir::Type::of(result) else {
            self.perform(call);
            return None;
        };
        Some(self.emit(ty, call))
    }

    fn emit(&mut self, ty: bir::Type, op: Op) -> Value {
        let value = Value(self.values);
        self.values += 1;
        self.insts.push(Inst::new(Some((value, ty)), op));
        value
    }

    fn perform(&mut self, op: Op) {
        self.insts.push(Inst::new(None, op));
    }
}
