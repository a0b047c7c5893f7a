//! Tests of the rewriting plugins, written as IR text.

mod const_fold;
mod simplify_cfg;

use std::sync::Arc;

use chiba_ir::{Declarations, Layout, NamedType, Path, Signature, Symbol, Type, Variant, cir};
use chiba_plugin::{Args, Build, Callee, Context, Host};

/// A program in which every function is `() => ()`, and every type has the variants `A` and `B`.
struct Program;

impl Declarations for Program {
    fn signature(&self, _function: &Symbol) -> Option<Signature> {
        Some(Signature::new(Vec::new(), Type::Unit))
    }

    fn static_type(&self, _path: &Path) -> Option<Type> {
        None
    }

    fn layout(&self, _ty: &NamedType) -> Option<Arc<Layout>> {
        Some(Arc::new(Layout::Data(["A", "B"].map(|name| Variant::new(name.into(), Vec::new())).into())))
    }
}

impl Host for Program {
    fn callee(&self, _function: &Symbol) -> Callee {
        Callee::Unavailable
    }

    fn compile(&self, _definition: &str, _type_args: &[Type]) -> Result<Arc<cir::Function>, String> {
        Err("there is no compiler".into())
    }
}

fn with_context<T>(run: impl FnOnce(&Context<'_>) -> T) -> T {
    run(&Context::new(&Build::default(), &Args::new(), &Program))
}
