//! Has the WASM of one unit validated, by linking it with stubs for all that it calls.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use chiba_ir::bir::{Function, FunctionBuilder, Helper, Op, Signature, Terminator, Type, Unit};
use chiba_ir::{Declarations, IntType, Symbol};
use chiba_plugin::wire::Offered;
use chiba_plugin::{Context, Hook, LinkRequest, LinkUnit, Metadata, Outcome, Plugin};
use chiba_plugin_wasm::Wasm;

pub struct ValidWasm;

impl Plugin for ValidWasm {
    fn metadata(&self) -> Metadata {
        Metadata::new("valid-wasm", "1.0.0", &[Hook::BeforeLir])
    }

    fn before_lir(&self, unit: &Unit, context: &Context<'_>) -> Outcome<Unit> {
        let (wasm, mut whole, entry) = (Wasm::default(), unit.clone(), Symbol::new("fuzz#entry"));
        whole.functions.push(entry_naming(unit, entry.clone()));
        let mut units = Vec::new();
        for unit in [whole, stubs(unit, context)] {
            match wasm.before_lir(&unit, context) {
                Outcome::TakeOver(result) => units.push(Arc::new(LinkUnit::new(unit.members(), result.artifacts))),
                refusal => return refusal,
            }
        }
        let request =
            LinkRequest::new(context.build().clone(), context.args().clone(), Duration::MAX, units, Some(entry));
        wasm.link(&request).map_or_else(Outcome::Error, |linked| {
            validate(&linked.program.unwrap());
            Outcome::Decline
        })
    }
}

pub fn validate(module: &[u8]) {
    if let Err(error) = wasmparser::validate(module) {
        panic!("the module is not valid: {error}");
    }
}

/// The linker keeps only what the entry reaches.
fn entry_naming(unit: &Unit, symbol: Symbol) -> Function {
    let params = vec![chiba_ir::Type::Int(IntType::I32); 2];
    let mut entry =
        FunctionBuilder::new(symbol, Signature::of(&chiba_ir::Signature::new(params, chiba_ir::Type::Unit)));
    for function in &unit.functions {
        let closure =
            entry.value(Op::Closure { function: function.symbol.clone(), captures: Vec::new() }, Type::Object);
        entry.effect(Op::Release(closure));
    }
    entry.terminate(Terminator::Return(None));
    entry.finish()
}

fn stubs(unit: &Unit, context: &Context<'_>) -> Unit {
    let mut callees = BTreeSet::from_iter(Helper::ALL.iter().map(|helper| helper.symbol()).chain(unit.callees()));
    callees.retain(|callee| !unit.members().contains(callee));
    let stub = |callee: Symbol| {
        let of_static = || Some(chiba_ir::Signature::new(Vec::new(), context.static_type(&callee.path)?));
        let signature = Signature::of(&context.signature(&callee).or_else(of_static)?);
        let mut stub = FunctionBuilder::new(callee, signature);
        stub.terminate(Terminator::Unreachable);
        Some(stub.finish())
    };
    Unit::new(callees.into_iter().filter_map(stub).collect())
}
