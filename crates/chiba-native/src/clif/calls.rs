//! Calls and addresses, with the declarations that Cranelift wants for them.

use chiba_lir::{Call, Callee, DataId, Function, FunctionId, ImportId, Linkage, Symbol, Type};
use cranelift_codegen::ir;
use cranelift_codegen::ir::{
    AbiParam, ExtFuncData, ExternalName, FuncRef, GlobalValue, GlobalValueData, InstBuilder, SigRef, Signature,
    UserExternalName, Value, types,
};
use cranelift_codegen::isa::CallConv;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Translator, machine_type};
use crate::convention::{callee_and_args, is_foreign};

const FUNCTIONS: u32 = 0;
const DATA: u32 = 1;
const IMPORTS: u32 = 2;

type SignatureKey = (CallConv, SmallVec<[ir::Type; 8]>, Option<Type>);

/// What a function has declared so far. Cranelift works out an ABI for each signature, so they are shared.
#[derive(Default)]
pub struct Declared {
    signatures: FxHashMap<SignatureKey, SigRef>,
    functions: FxHashMap<(Symbol, SigRef), FuncRef>,
    addresses: FxHashMap<Symbol, GlobalValue>,
}

impl Translator<'_> {
    pub(super) fn address(&mut self, symbol: Symbol) -> Value {
        let function = &mut *self.cursor.func;
        let global = *self.declared.addresses.entry(symbol).or_insert_with(|| {
            let name = external_name(function, symbol);
            function.create_global_value(GlobalValueData::Symbol {
                name,
                offset: 0.into(),
                colocated: true,
                tls: false,
            })
        });
        self.cursor.ins().symbol_value(types::I64, global)
    }

    pub(super) fn call(&mut self, call: &Call, result: Option<Type>) -> Option<Value> {
        let (callee, signature, args) = self.prepare(call, result);
        let inst = match callee {
            Callee::Direct(symbol) => {
                let callee = self.declare_function(symbol, signature);
                self.cursor.ins().call(callee, &args)
            }
            Callee::Indirect(address) => {
                self.cursor.ins().call_indirect(signature, self.values[address.index()], &args)
            }
        };
        self.cursor.func.dfg.inst_results(inst).first().copied()
    }

    /// A result is always in a register, so a callee that never returns can be given the caller's.
    pub(super) fn tail_call(&mut self, call: &Call) {
        let (callee, signature, args) = self.prepare(call, self.result);
        match callee {
            Callee::Direct(symbol) => {
                let callee = self.declare_function(symbol, signature);
                self.cursor.ins().return_call(callee, &args)
            }
            Callee::Indirect(address) => {
                self.cursor.ins().return_call_indirect(signature, self.values[address.index()], &args)
            }
        };
    }

    fn prepare(&mut self, call: &Call, result: Option<Type>) -> (Callee, SigRef, SmallVec<[Value; 8]>) {
        let convention = match call.callee {
            Callee::Direct(Symbol::Function(id)) => convention_of(&self.unit.functions[id.index()]),
            _ if is_foreign(self.unit, call) => CallConv::SystemV,
            _ => CallConv::Tail,
        };
        let (callee, passed) = callee_and_args(self.unit, call, |reg| {
            self.cursor.func.dfg.value_type(self.values[reg.index()]) == types::I64
        });
        let function = &mut *self.cursor.func;
        let args: SmallVec<_> = passed.iter().map(|arg| self.values[arg.index()]).collect();
        let params = args.iter().map(|&arg| function.dfg.value_type(arg)).collect();
        let declared =
            self.declared.signatures.entry((convention, params, result)).or_insert_with_key(|(_, params, _)| {
                function.import_signature(signature(convention, params.iter().copied(), result))
            });
        (callee, *declared, args)
    }

    fn declare_function(&mut self, symbol: Symbol, signature: SigRef) -> FuncRef {
        let function = &mut *self.cursor.func;
        *self.declared.functions.entry((symbol, signature)).or_insert_with(|| {
            let name = external_name(function, symbol);
            function.import_function(ExtFuncData { name, signature, colocated: true, patchable: false })
        })
    }
}

pub fn convention_of(function: &Function) -> CallConv {
    if function.linkage == Linkage::Preserving { CallConv::PreserveAll } else { CallConv::Tail }
}

pub fn signature(call_conv: CallConv, params: impl Iterator<Item = ir::Type>, result: Option<Type>) -> Signature {
    let returns = result.map(machine_type).into_iter().map(AbiParam::new).collect();
    Signature { params: params.map(AbiParam::new).collect(), returns, call_conv }
}

fn external_name(function: &mut ir::Function, symbol: Symbol) -> ExternalName {
    let (namespace, index) = match symbol {
        Symbol::Function(id) => (FUNCTIONS, id.0),
        Symbol::Data(id) => (DATA, id.0),
        Symbol::Import(id) => (IMPORTS, id.0),
    };
    ExternalName::user(function.declare_imported_user_function(UserExternalName { namespace, index }))
}

/// The symbol that a name in Cranelift's output stands for.
pub fn symbol_of(name: &UserExternalName) -> Symbol {
    match name.namespace {
        FUNCTIONS => Symbol::Function(FunctionId(name.index)),
        DATA => Symbol::Data(DataId(name.index)),
        _ => Symbol::Import(ImportId(name.index)),
    }
}
