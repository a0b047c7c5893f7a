//! The stubs through which the default path calls a native object.

use std::sync::Arc;

use chiba_ir::bir::{self, Abi, Block, Import, Inst, Linkage, Op, Signature, Terminator, Type, Value};
use chiba_ir::{Declarations, Symbol};
use chiba_plugin::recording::Ir;
use chiba_plugin::{Error, c_name};

/// Chiba's convention and C's agree as long as no argument is on the stack.
const MOST_INTEGER_ARGUMENTS: usize = 6;
const MOST_FLOAT_ARGUMENTS: usize = 8;

/// Host code that passes each call on to the object. `calls` are the functions that the object calls back.
pub(super) fn stubs(given: &Ir, calls: &[Symbol], declarations: &dyn Declarations) -> Result<Ir, Error> {
    for callee in calls {
        let signature = declarations.signature(callee).map(|signature| Signature::of(&signature));
        signature.iter().try_for_each(|signature| check_callable_from_c(callee, signature))?;
    }
    let members: Vec<(&Symbol, Signature)> = match given {
        Ir::Cir(unit) => {
            unit.functions.iter().map(|function| (&function.symbol, Signature::of(&function.signature()))).collect()
        }
        Ir::Bir(unit) => {
            let public = unit.functions.iter().filter(|function| function.linkage == Linkage::Public);
            public.map(|function| (&function.symbol, function.signature.clone())).collect()
        }
    };
    let functions = members.into_iter().map(|(symbol, signature)| stub(symbol, signature)).collect::<Result<_, _>>()?;
    Ok(Ir::Bir(Arc::new(bir::Unit::new(functions))))
}

fn check_scalar(function: &Symbol, signature: &Signature) -> Result<(), Error> {
    if signature.params.iter().map(|(ty, _)| ty).chain(&signature.result).any(|ty| *ty == Type::Object) {
        let error = Error::new(format!(
            "`{function}` has a counted value in its signature, which cannot pass to or from a native object"
        ));
        return Err(error
            .in_function(function.clone())
            .with_note("host code can unpack it, and call a function that takes scalars"));
    }
    Ok(())
}

fn check_callable_from_c(function: &Symbol, signature: &Signature) -> Result<(), Error> {
    check_scalar(function, signature)?;
    let floats = signature.params.iter().filter(|(ty, _)| matches!(ty, Type::Float(_))).count();
    if floats > MOST_FLOAT_ARGUMENTS || signature.params.len() - floats > MOST_INTEGER_ARGUMENTS {
        let limits = format!("{MOST_INTEGER_ARGUMENTS} integers and {MOST_FLOAT_ARGUMENTS} floats");
        return Err(Error::new(format!("a native object cannot call `{function}`, which takes more than {limits}")));
    }
    Ok(())
}

fn stub(symbol: &Symbol, signature: Signature) -> Result<bir::Function, Error> {
    check_scalar(symbol, &signature)?;
    let params: Vec<(Value, Type)> =
        signature.params.iter().zip(0..).map(|(&(ty, _), number)| (Value(number), ty)).collect();
    let result = signature.result.map(|ty| (Value(params.len() as u32), ty));
    let import = Import::new(Abi::C, c_name(symbol).as_str().into());
    let call = Inst::new(result, Op::CallImport { import, args: params.iter().map(|&(value, _)| value).collect() });
    let block = Block::new(
        params,
        vec![Inst::new(None, Op::CheckStack), call],
        Terminator::Return(result.map(|(value, _)| value)),
    );
    Ok(bir::Function::new(symbol.clone(), Linkage::Public, symbol.path.clone(), signature, vec![block]))
}
