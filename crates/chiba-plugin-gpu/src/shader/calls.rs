//! Helpers, each of which becomes one SPIR-V function.

use std::mem;

use chiba_ir::cir::{Expr, Param};
use chiba_ir::{Symbol, Type};
use chiba_plugin::{Callee, Error};
use spirv::{Decoration, Op};

use super::{Flow, Frame, Translator, reached};
use crate::builder::{Id, Value};

impl Translator<'_> {
    pub(super) fn call(&mut self, callee: &Symbol, args: &[Expr]) -> Flow {
        let function = match self.functions.get(callee) {
            Some(&function) => function,
            None => self.helper(callee)?,
        };
        let mut operands = vec![function.id];
        operands.extend(self.operands(args)?.iter().map(|arg| arg.id));
        Ok(self.out.emit(Op::FunctionCall, function.ty, &operands))
    }

    fn helper(&mut self, symbol: &Symbol) -> Result<Value, Error> {
        if self.callers.iter().chain([&self.frame]).any(|frame| frame.symbol == *symbol) {
            return Err(self.refuse(format_args!("make a recursive call of `{symbol}`")));
        }
        let unit = match self.context.callee(symbol) {
            Callee::Unit(unit) => Some(unit),
            Callee::TakenOver(plugin) => {
                return Err(self.refuse(format_args!("call `{symbol}`, which `{plugin}` took over")));
            }
            _ => None,
        };
        let Some(function) = unit.iter().flat_map(|unit| &unit.functions).find(|it| it.symbol == *symbol) else {
            return Err(self.refuse(format_args!("call `{symbol}`, which has an error")));
        };
        let frame = Frame::new(symbol.clone(), self.sites.len() as u32, function.body.origin);
        self.sites.push(symbol.clone());
        self.callers.push(mem::replace(&mut self.frame, frame));
        let defined = self.define(&function.params, &function.result, &function.body);
        self.frame = self.callers.pop().expect("the caller was pushed above");
        let defined = defined?;
        self.out.name(defined.id, &symbol.to_string());
        self.functions.insert(symbol.clone(), defined);
        Ok(defined)
    }

    /// Writes a function in the current frame, and gives its id with the type of its result.
    pub(super) fn define(&mut self, params: &[Param], result: &Type, body: &Expr) -> Result<Value, Error> {
        let types: Vec<Id> = params.iter().map(|param| self.local_type(&param.ty)).collect::<Result<_, _>>()?;
        let ty = self.value_type(result)?;
        self.frame.result = ty;
        let (id, values) = self.out.begin_function(ty, &types);
        for (param, value) in params.iter().zip(values) {
            if matches!(param.ty, Type::Ref(_)) {
                self.out.decorate(value.id, Decoration::Aliased, &[]);
            }
            self.frame.locals.insert(param.local, value);
        }
        if let Some(value) = reached(self.expr(body))? {
            self.out.perform(Op::ReturnValue, &[value.id]);
        }
        self.out.end_function();
        Ok(Value { id, ty })
    }
}
