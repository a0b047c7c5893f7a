//! Checking the registers and types of one function.

use super::dominance::Dominance;
use super::{Checked, ensure};
use crate::{Block, BlockId, Call, Callee, Function, Import, Inst, Reg, Symbol, Terminator, Type, Unit};

pub fn check(unit: &Unit, function: &Function) -> Checked {
    let dominance = Dominance::of(&function.blocks)?;
    let mut checker = Checker { unit, function, dominance, registers: Vec::new(), block: BlockId(0) };
    for (id, block) in (0..).map(BlockId).zip(&function.blocks) {
        checker.block = id;
        checker.check_block(block).map_err(|message| format!("{id}: {message}"))?;
    }
    Ok(())
}

struct Checker<'a> {
    unit: &'a Unit,
    function: &'a Function,
    dominance: Dominance,
    /// Those defined so far, each with its block.
    registers: Vec<(Type, BlockId)>,
    block: BlockId,
}

/// What a call runs, as far as the unit knows.
enum Called<'a> {
    Own(&'a Function),
    Elsewhere,
    Foreign,
}

impl<'a> Checker<'a> {
    fn check_block(&mut self, block: &Block) -> Checked {
        self.registers.extend(block.params.iter().map(|&ty| (ty, self.block)));
        for inst in &block.insts {
            let result = self.result_of(inst)?;
            self.registers.extend(result.map(|ty| (ty, self.block)));
        }
        self.check_terminator(&block.terminator)
    }

    fn result_of(&self, inst: &Inst) -> Checked<Option<Type>> {
        Ok(Some(match *inst {
            Inst::Const(ty, bits) => check_fits(bits, ty).map(|()| ty)?,
            Inst::Address(symbol) => self.unit.check_address(symbol).map(|()| Type::I64)?,
            Inst::StackPointer => Type::I64,
            Inst::Unary(op, operand) if op.is_float() => self.float(operand)?,
            Inst::Unary(_, operand) => self.integer(operand)?,
            Inst::Binary(op, left, right) if op.is_float() => self.expect(right, self.float(left)?)?,
            Inst::Binary(op, left, right) if op.is_shift() => self.integer(right).and(self.integer(left))?,
            Inst::Binary(_, left, right) => self.expect(right, self.integer(left)?)?,
            Inst::Compare(condition, left, right) => {
                let ty = if condition.is_float() { self.float(left)? } else { self.integer(left)? };
                self.expect(right, ty).map(|_| Type::I8)?
            }
            Inst::Convert(conversion, to, operand) => {
                let from = self.type_of(operand)?;
                ensure!(conversion.accepts(from, to), "`{}` cannot turn {from} into {to}", conversion.name());
                to
            }
            Inst::Select { condition, then, otherwise } => {
                self.integer(condition)?;
                self.expect(otherwise, self.type_of(then)?)?
            }
            Inst::Load { ty, base, .. } => self.expect(base, Type::I64).map(|_| ty)?,
            Inst::Store { base, value, .. } => {
                return self.expect(base, Type::I64).and(self.type_of(value)).map(|_| None);
            }
            Inst::Call(result, ref call) => {
                if let Called::Own(callee) = self.check_call(call)? {
                    check_result(callee, result)?;
                }
                return Ok(result);
            }
        }))
    }

    fn check_terminator(&self, terminator: &Terminator) -> Checked {
        match terminator {
            Terminator::Jump(target) => self.check_edge(target.block, &target.args),
            Terminator::Branch { condition, then, otherwise } => {
                self.integer(*condition)?;
                [then, otherwise].into_iter().try_for_each(|target| self.check_edge(target.block, &target.args))
            }
            Terminator::Switch { value, cases, default } => {
                let ty = self.integer(*value)?;
                ensure!(cases.is_sorted_by(|a, b| a.0 < b.0), "the cases are not in ascending order");
                cases.iter().try_for_each(|&(bits, block)| check_fits(bits, ty).and(self.check_edge(block, &[])))?;
                self.check_edge(*default, &[])
            }
            Terminator::Return(value) => check_result(self.function, value.map(|reg| self.type_of(reg)).transpose()?),
            Terminator::TailCall(call) => match self.check_call(call)? {
                Called::Foreign => Err("a foreign function cannot be tail-called".into()),
                Called::Own(callee) if callee.result.is_some() => check_result(callee, self.function.result),
                Called::Own(_) | Called::Elsewhere => Ok(()),
            },
            Terminator::Unreachable => Ok(()),
        }
    }

    fn check_call(&self, call: &Call) -> Checked<Called<'a>> {
        call.args.iter().try_for_each(|&arg| self.type_of(arg).map(drop))?;
        let symbol = match call.callee {
            Callee::Indirect(address) => return self.expect(address, Type::I64).map(|_| Called::Elsewhere),
            Callee::Direct(symbol) => symbol,
        };
        match (symbol, self.unit.import_behind(symbol)?) {
            (Symbol::Function(id), _) => {
                let callee = &self.unit.functions[id.index()];
                self.check_arguments(&call.args, callee.params()).map(|()| Called::Own(callee))
            }
            (_, Some(Import::Function(_))) => Ok(Called::Elsewhere),
            (_, Some(Import::C(_) | Import::Wasi(_))) => Ok(Called::Foreign),
            (_, Some(Import::Storage { .. }) | None) => Err("the callee is not a function".into()),
        }
    }

    fn check_edge(&self, to: BlockId, args: &[Reg]) -> Checked {
        self.check_arguments(args, &self.function.blocks[to.index()].params)
    }

    fn check_arguments(&self, args: &[Reg], params: &[Type]) -> Checked {
        ensure!(args.len() == params.len(), "expected {} arguments, found {}", params.len(), args.len());
        args.iter().zip(params).try_for_each(|(&arg, &param)| self.expect(arg, param).map(drop))
    }

    fn type_of(&self, reg: Reg) -> Checked<Type> {
        match self.registers.get(reg.index()) {
            Some(&(ty, home)) if self.dominance.dominates(home, self.block) => Ok(ty),
            _ => Err(format!("{reg} is not defined on every path to its use")),
        }
    }

    fn expect(&self, reg: Reg, expected: Type) -> Checked<Type> {
        let found = self.type_of(reg)?;
        ensure!(found == expected, "expected {expected}, but {reg} is {found}");
        Ok(found)
    }

    fn integer(&self, reg: Reg) -> Checked<Type> {
        let found = self.type_of(reg)?;
        ensure!(!found.is_float(), "expected an integer, but {reg} is {found}");
        Ok(found)
    }

    fn float(&self, reg: Reg) -> Checked<Type> {
        let found = self.type_of(reg)?;
        ensure!(found.is_float(), "expected a float, but {reg} is {found}");
        Ok(found)
    }
}

fn check_fits(bits: u64, ty: Type) -> Checked {
    ensure!(ty.truncate(bits) == bits, "{bits:#x} does not fit {ty}");
    Ok(())
}

fn check_result(function: &Function, found: Option<Type>) -> Checked {
    let [expected, found] = [function.result, found].map(|result| result.map_or("nothing", Type::name));
    ensure!(expected == found, "`{}` gives {expected}, not {found}", function.name);
    Ok(())
}
