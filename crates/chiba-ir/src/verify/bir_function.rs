//! The signature, definitions and control flow of a BIR function.

use std::fmt::Display;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checked, Place, VerifyError, by_symbol, check_int, check_list, ensure};
use crate::bir::Dominance;
use crate::bir::{
    Block, BlockId, Function, Helper, Linkage, Ownership, Signature, Target, Terminator, Type, Unit, Value,
};
use crate::{Declarations, IntType, Path, Symbol};

impl Unit {
    /// Checks that the unit is well typed and in SSA form, and gives the first fault. Reference counts, and what an
    /// `object` really holds, are not checked.
    pub fn verify(&self, declarations: &dyn Declarations) -> Result<(), VerifyError> {
        let functions = by_symbol(&self.functions, |function| &function.symbol)?;
        let mut globals = FxHashMap::default();
        for function in &self.functions {
            let mut checker = Checker {
                declarations,
                functions: &functions,
                globals: &mut globals,
                function,
                definitions: FxHashMap::default(),
                place: Place::Header,
            };
            checker.check().map_err(|message| VerifyError {
                function: function.symbol.clone(),
                place: checker.place,
                message,
            })?;
        }
        Ok(())
    }
}

pub(super) struct Checker<'a, 'c> {
    pub declarations: &'a dyn Declarations,
    pub functions: &'c FxHashMap<&'a Symbol, &'a Function>,
    pub globals: &'c mut FxHashMap<&'a Path, Type>,
    function: &'a Function,
    definitions: FxHashMap<Value, Definition>,
    place: Place,
}

#[derive(Clone, Copy)]
struct Definition {
    ty: Type,
    block: BlockId,
    /// The index of the first instruction of its block that may use it.
    usable_from: usize,
}

pub(super) fn check_type(ty: Type) -> Checked {
    ensure!(!matches!(ty, Type::Int(IntType::Isize | IntType::Usize)), "BIR has no type `{ty}`");
    Ok(())
}

pub(super) fn describe(result: Option<Type>) -> String {
    result.map_or("nothing".into(), |ty| format!("`{ty}`"))
}

impl<'a> Checker<'a, '_> {
    fn check(&mut self) -> Checked {
        self.header()?;
        self.each_block(Self::define_all)?;
        let dominance = Dominance::of(&self.function.blocks);
        self.each_block(|this, id, block| this.block(id, block, &dominance))
    }

    fn each_block(&mut self, mut check: impl FnMut(&mut Self, BlockId, &'a Block) -> Checked) -> Checked {
        (0..).map(BlockId).zip(&self.function.blocks).try_for_each(|(id, block)| {
            self.place = Place::Block(id);
            check(self, id, block)
        })
    }

    fn header(&self) -> Checked {
        let Function { symbol, linkage, signature, blocks, .. } = self.function;
        for &(ty, ownership) in &signature.params {
            if ownership == Ownership::Borrowed {
                ensure!(ty == Type::Object, "a parameter of type `{ty}` is borrowed");
                ensure!(*linkage == Linkage::Local, "a public function has a borrowed parameter");
            }
        }
        ensure!(self.function.export.is_none() || *linkage == Linkage::Public, "a local function is exported");
        signature.result.into_iter().try_for_each(check_type)?;
        if *linkage == Linkage::Local && symbol.path.as_str().starts_with(Path::PRELUDE) {
            let hides_helper = Helper::ALL.iter().any(|helper| helper.symbol() == *symbol);
            ensure!(!hides_helper, "a local function has the name of a run-time helper");
        }
        let Some(entry) = blocks.first() else { return Err("the function has no block".into()) };
        let params = signature.params.iter().map(|param| param.0);
        check_list("b0", params, entry.params.iter().map(|param| param.1), PartialEq::eq)
            .map_err(|message| format!("the signature differs from the first block: {message}"))
    }

    fn define_all(&mut self, id: BlockId, block: &Block) -> Checked {
        let params = block.params.iter().map(|&param| (param, 0));
        let results = block.insts.iter().zip(1..).filter_map(|(inst, next)| Some((inst.result?, next)));
        for ((value, ty), usable_from) in params.chain(results) {
            ensure!(value.0 < Value::LIMIT, "{value} is not below the limit of {}", Value::LIMIT);
            check_type(ty)?;
            let earlier = self.definitions.insert(value, Definition { ty, block: id, usable_from });
            ensure!(earlier.is_none(), "{value} is defined twice");
        }
        let mut checked = Ok(());
        block.terminator.for_each_successor(|next| match next.0 as usize {
            0 => checked = Err("nothing may jump to b0".into()),
            index if index >= self.function.blocks.len() => checked = Err(format!("there is no block {next}")),
            _ => {}
        });
        checked
    }

    fn block(&mut self, id: BlockId, block: &'a Block, dominance: &Dominance) -> Checked {
        let mut operands = Vec::new();
        for (index, inst) in block.insts.iter().enumerate() {
            inst.op.for_each_operand(|value| operands.push(value));
            let checked = operands.drain(..).try_for_each(|value| self.available(value, id, index, dominance));
            checked.and_then(|()| self.inst(inst)).map_err(|message| format!("{message}, in `{inst}`"))?;
        }
        let last = &block.terminator;
        last.for_each_operand(|value| operands.push(value));
        let checked = operands.into_iter().try_for_each(|it| self.available(it, id, block.insts.len(), dominance));
        checked.and_then(|()| self.terminator(last)).map_err(|message| format!("{message}, in `{last}`"))
    }

    fn available(&self, value: Value, block: BlockId, index: usize, dominance: &Dominance) -> Checked {
        let Some(definition) = self.definitions.get(&value) else { return Err(format!("{value} is never defined")) };
        if definition.block == block {
            ensure!(definition.usable_from <= index, "{value} is used before its definition");
        } else if dominance.is_reachable(block) {
            let home = definition.block;
            ensure!(dominance.dominates(home, block), "{value} is defined in {home}, which does not dominate this use");
        }
        Ok(())
    }

    /// The type of an operand, all of which are known to be defined.
    pub fn type_of(&self, value: Value) -> Type {
        self.definitions[&value].ty
    }

    pub fn expect(&self, value: Value, wanted: Type) -> Checked {
        let given = self.type_of(value);
        ensure!(given == wanted, "{value} has type `{given}`, but `{wanted}` is expected");
        Ok(())
    }

    fn args(&self, receiver: impl Display, args: &[Value], params: impl ExactSizeIterator<Item = Type>) -> Checked {
        check_list(receiver, args.iter().map(|&arg| self.type_of(arg)), params, PartialEq::eq)
    }

    /// Checks a call's arguments, and gives the type of its result.
    pub fn call(&self, callee: &Symbol, args: &[Value]) -> Checked<Option<Type>> {
        let declared;
        let signature = match self.functions.get(callee) {
            Some(own) => &own.signature,
            None => {
                declared =
                    Signature::of(&self.declared(callee).ok_or_else(|| format!("there is no function {callee}"))?);
                &declared
            }
        };
        self.args(callee, args, signature.params.iter().map(|param| param.0))?;
        Ok(signature.result)
    }

    /// The source signature of a function or of a static's initialiser.
    fn declared(&self, callee: &Symbol) -> Option<crate::Signature> {
        self.declarations.signature(callee).or_else(|| {
            let ty = callee.type_args.is_empty().then(|| self.declarations.static_type(&callee.path))??;
            Some(crate::Signature::new(Vec::new(), ty))
        })
    }

    fn never_returns(&self, callee: &Symbol) -> bool {
        self.functions.get(callee).is_none_or(|own| own.linkage == Linkage::Public)
            && self.declared(callee).is_some_and(|signature| signature.result == crate::Type::Never)
    }

    fn edge(&self, block: BlockId, args: &[Value]) -> Checked {
        self.args(block, args, self.function.blocks[block.0 as usize].params.iter().map(|param| param.1))
    }

    fn returns(&self, given: Option<Type>) -> Checked {
        let wanted = self.function.signature.result;
        ensure!(given == wanted, "the function gives {}, but this returns {}", describe(wanted), describe(given));
        Ok(())
    }

    fn terminator(&self, terminator: &Terminator) -> Checked {
        match terminator {
            Terminator::Jump(Target { block, args }) => self.edge(*block, args),
            Terminator::Branch { condition, then, otherwise } => {
                self.expect(*condition, Type::Bool)?;
                [then, otherwise].into_iter().try_for_each(|target| self.edge(target.block, &target.args))
            }
            Terminator::Switch { value, cases, default } => {
                let Type::Int(int) = self.type_of(*value) else { return Err(format!("{value} is not an integer")) };
                let mut seen = FxHashSet::default();
                for &(case, block) in cases {
                    ensure!(seen.insert(case), "the case {case} is listed twice");
                    check_int(case, int)?;
                    self.edge(block, &[])?;
                }
                self.edge(*default, &[])
            }
            Terminator::Return(value) => self.returns(value.map(|value| self.type_of(value))),
            Terminator::TailCall { callee, args } => {
                let returned = self.returns(self.call(callee, args)?);
                returned.or_else(|message| if self.never_returns(callee) { Ok(()) } else { Err(message) })
            }
            Terminator::TailCallClosure { closure, .. } => self.expect(*closure, Type::Object),
            Terminator::Unreachable => Ok(()),
        }
    }
}
