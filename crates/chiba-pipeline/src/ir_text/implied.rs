//! The signatures and the types of statics that IR shows by itself.

use std::sync::Arc;

use chiba_ir::bir::{self, Linkage, Op, Terminator, Value};
use chiba_ir::cir::{self, ExprKind, FunctionKind};
use chiba_ir::{IntType, Path, Signature, Symbol, Type};
use chiba_plugin::recording::Ir;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub(super) struct Table {
    pub signatures: FxHashMap<Symbol, Signature>,
    pub statics: FxHashMap<Path, Type>,
}

/// What `units` define, and what their first uses say of all that they name.
pub(super) fn tables_of(units: &[Ir]) -> (Table, Table) {
    let (mut defined, mut used, mut birs) = (Table::default(), Table::default(), Vec::new());
    for unit in units {
        match unit {
            Ir::Cir(unit) => unit.functions.iter().for_each(|function| defined.define_cir(function)),
            Ir::Bir(unit) => birs.extend(&unit.functions),
        }
    }
    let cirs = || units.iter().filter_map(|unit| if let Ir::Cir(unit) = unit { Some(unit) } else { None });
    // A call that an operand keeps from running says little, so it counts only if there is no other.
    let is_reached = |call: &cir::Expr| {
        let mut is_reached = true;
        call.for_each_child(|arg| is_reached &= arg.ty != Type::Never);
        is_reached
    };
    for unit in cirs() {
        unit.walk(&mut |expr| {
            if is_reached(expr) {
                used.use_cir(expr);
            }
        });
    }
    cirs().for_each(|unit| unit.walk(&mut |expr| used.use_cir(expr)));
    defined.define_bir(&birs);
    used.use_bir(&birs);
    (defined, used)
}

impl Table {
    fn define_cir(&mut self, function: &cir::Function) {
        if function.kind == FunctionKind::Static {
            self.statics.insert(function.symbol.path.clone(), function.result.clone());
        } else {
            self.signatures.insert(function.symbol.clone(), function.signature());
        }
    }

    fn use_cir(&mut self, expr: &cir::Expr) {
        match &expr.kind {
            ExprKind::Call { callee, args } => {
                let signature = || Signature::new(args.iter().map(|arg| arg.ty.clone()).collect(), expr.ty.clone());
                self.signatures.entry(callee.clone()).or_insert_with(signature);
            }
            ExprKind::Static(path) => _ = self.statics.entry(path.clone()).or_insert_with(|| expr.ty.clone()),
            _ => {}
        }
    }

    /// A function is a static's initialiser if the storage of its name is used.
    fn define_bir(&mut self, functions: &[&bir::Function]) {
        let storage = functions.iter().flat_map(|function| function.insts()).filter_map(|inst| match &inst.op {
            Op::GlobalGet(path) | Op::GlobalSet(path, _) => Some(path),
            _ => None,
        });
        let storage: FxHashSet<&Path> = storage.collect();
        for function in functions.iter().filter(|function| function.linkage == Linkage::Public) {
            let (symbol, signature) = (&function.symbol, &function.signature);
            let signature = source_signature(signature.params.iter().map(|param| param.0), signature.result);
            if storage.contains(&symbol.path) && symbol.type_args.is_empty() && signature.params.is_empty() {
                self.statics.insert(symbol.path.clone(), signature.result);
            } else {
                self.signatures.insert(symbol.clone(), signature);
            }
        }
    }

    /// A tail call counts only if there is no other, since its callee may be one that never returns.
    fn use_bir(&mut self, functions: &[&bir::Function]) {
        let mut of_tail_calls = FxHashMap::default();
        for function in functions {
            let params = function.blocks.iter().flat_map(|block| block.params.iter().copied());
            let types: FxHashMap<Value, bir::Type> =
                params.chain(function.insts().filter_map(|it| it.result)).collect();
            let note = |known: &mut FxHashMap<Symbol, Signature>, callee: &Symbol, args: &[Value], result| {
                let params = args.iter().filter_map(|arg| types.get(arg).copied());
                known.entry(callee.clone()).or_insert_with(|| source_signature(params, result));
            };
            for block in &function.blocks {
                for inst in &block.insts {
                    if let Op::Call { callee, args } = &inst.op {
                        note(&mut self.signatures, callee, args, inst.result.map(|(_, ty)| ty));
                    }
                }
                if let Terminator::TailCall { callee, args } = &block.terminator {
                    note(&mut of_tail_calls, callee, args, function.signature.result);
                }
            }
        }
        of_tail_calls
            .into_iter()
            .for_each(|(callee, signature)| _ = self.signatures.entry(callee).or_insert(signature));
    }
}

/// One of the source signatures that are lowered to this.
pub(super) fn source_signature(params: impl Iterator<Item = bir::Type>, result: Option<bir::Type>) -> Signature {
    let source_type = |ty| match ty {
        bir::Type::Bool => Type::Bool,
        bir::Type::Int(int) => Type::Int(int),
        bir::Type::Float(float) => Type::Float(float),
        bir::Type::Ptr => Type::Ptr(Arc::new(Type::Int(IntType::U8))),
        _ => Type::Ref(Arc::new(Type::Unit)),
    };
    Signature::new(params.map(source_type).collect(), result.map_or(Type::Unit, source_type))
}
