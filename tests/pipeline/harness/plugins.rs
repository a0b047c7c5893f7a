//! Plugins made of one closure, which work at either hook.

use std::sync::Arc;
use std::time::Duration;

use chiba_ir::{Symbol, bir, cir};
use chiba_pipeline::ChainEntry;
use chiba_plugin::{Args, Artifact, Callee, Context, Error, Metadata, Outcome, Plugin, TakeOver};

use super::HOOKS;

/// A unit of either layer.
#[derive(Clone)]
pub enum Ir {
    Cir(cir::Unit),
    Bir(bir::Unit),
}

impl Ir {
    pub fn symbol(&self) -> &Symbol {
        match self {
            Self::Cir(unit) => &unit.functions[0].symbol,
            Self::Bir(unit) => &unit.functions.iter().find(|it| it.linkage == bir::Linkage::Public).unwrap().symbol,
        }
    }

    /// Whether its first member is this definition, or an instance of it.
    pub fn is(&self, path: &str) -> bool {
        self.symbol().path.as_str() == path
    }

    pub fn is_prelude(&self) -> bool {
        self.symbol().path.as_str().starts_with("std.")
    }

    pub fn text(&self) -> String {
        match self {
            Self::Cir(unit) => unit.to_string(),
            Self::Bir(unit) => unit.to_string(),
        }
    }

    pub fn callees(&self) -> Vec<Symbol> {
        match self {
            Self::Cir(unit) => unit.callees(),
            Self::Bir(unit) => unit.callees(),
        }
    }

    /// Its integer constants.
    pub fn ints(&self) -> Vec<i128> {
        let mut ints = Vec::new();
        self.clone().for_each_int(|int| ints.push(*int));
        ints
    }

    /// Rewrites each constant `old` to `new`. It declines the prelude, and a unit that has none.
    pub fn replace(&self, old: i128, new: i128) -> Outcome<Self> {
        if self.is_prelude() || !self.ints().contains(&old) {
            return Outcome::Decline;
        }
        let mut changed = self.clone();
        changed.for_each_int(|int| *int = if *int == old { new } else { *int });
        Outcome::Rewrite(changed)
    }

    /// An error at the first constant `int`, or at its function where the layer keeps no more.
    pub fn error_at(&self, int: i128) -> Outcome<Self> {
        if self.is_prelude() || !self.ints().contains(&int) {
            return Outcome::Decline;
        }
        let error = Error::new(format!("{int} is not allowed"));
        let Self::Cir(unit) = self else { return Outcome::Error(error.in_function(self.symbol().clone())) };
        let mut places = Vec::new();
        for function in &unit.functions {
            function.body.walk(&mut |expr| {
                if expr.kind == cir::ExprKind::Const(cir::Const::Int(int)) {
                    places.push((function.symbol.clone(), expr.origin));
                }
            });
        }
        let (function, origin) = places.remove(0);
        Outcome::Error(error.at(function, origin))
    }

    fn for_each_int(&mut self, mut visit: impl FnMut(&mut i128)) {
        match self {
            Self::Cir(unit) => unit.functions.iter_mut().for_each(|function| {
                function.body.walk_mut(&mut |expr| {
                    if let cir::ExprKind::Const(cir::Const::Int(int)) = &mut expr.kind {
                        visit(int);
                    }
                });
            }),
            Self::Bir(unit) => {
                for inst in unit.functions.iter_mut().flat_map(|it| &mut it.blocks).flat_map(|it| &mut it.insts) {
                    if let bir::Op::Const(bir::Const::Int(int)) = &mut inst.op {
                        visit(int);
                    }
                }
            }
        }
    }
}

struct Scripted<F> {
    name: &'static str,
    answer: F,
}

impl<F: Fn(&Ir, &Context<'_>) -> Outcome<Ir> + Send + Sync> Plugin for Scripted<F> {
    fn metadata(&self) -> Metadata {
        Metadata::new(self.name, "1.0.0", &HOOKS)
    }

    fn before_bir(&self, unit: &cir::Unit, context: &Context<'_>) -> Outcome<cir::Unit> {
        let outcome = (self.answer)(&Ir::Cir(unit.clone()), context);
        outcome.map(|ir| if let Ir::Cir(unit) = ir { unit } else { panic!("BIR at before-bir") })
    }

    fn before_lir(&self, unit: &bir::Unit, context: &Context<'_>) -> Outcome<bir::Unit> {
        let outcome = (self.answer)(&Ir::Bir(unit.clone()), context);
        outcome.map(|ir| if let Ir::Bir(unit) = ir { unit } else { panic!("CIR at before-lir") })
    }
}

pub fn entry(plugin: impl Plugin + 'static) -> ChainEntry {
    // Each is other code, whatever its name.
    let code = Some(chiba_pipeline::Digest::of(&fastrand::u128(..)));
    ChainEntry { plugin: Arc::new(plugin), code, args: Args::new(), timeout: Duration::MAX }
}

pub fn plugin(
    name: &'static str,
    answer: impl Fn(&Ir, &Context<'_>) -> Outcome<Ir> + Send + Sync + 'static,
) -> ChainEntry {
    entry(Scripted { name, answer })
}

/// Answers for the units of one definition, and declines all others.
pub fn plugin_for(
    name: &'static str,
    path: &'static str,
    answer: impl Fn(&Ir, &Context<'_>) -> Outcome<Ir> + Send + Sync + 'static,
) -> ChainEntry {
    plugin(name, move |ir, context| if ir.is(path) { answer(ir, context) } else { Outcome::Decline })
}

pub fn declining(name: &'static str) -> ChainEntry {
    plugin(name, |_, _| Outcome::Decline)
}

/// Rewrites the constant `old` to its argument `new`.
pub fn replacing(name: &'static str, old: i128, new: i64) -> ChainEntry {
    let mut entry = plugin(name, move |ir, context| ir.replace(old, context.args()["new"].as_i64().unwrap().into()));
    entry.args.insert("new".into(), new.into());
    entry
}

pub fn forbidding(name: &'static str, int: i128) -> ChainEntry {
    plugin(name, move |ir, _| ir.error_at(int))
}

/// A take-over with one artifact.
pub fn export(name: &str, contents: String) -> Outcome<Ir> {
    Outcome::TakeOver(TakeOver::new(vec![Artifact::new(name, contents)]))
}

/// Takes a definition over, with its IR as the artifact.
pub fn exporting(name: &'static str, path: &'static str) -> ChainEntry {
    plugin_for(name, path, |ir, _| export(&ir.symbol().to_string(), ir.text()))
}

/// What a plugin learns when it asks for a callee.
pub fn describe(context: &Context<'_>, callee: &Symbol) -> String {
    match context.callee(callee) {
        Callee::Unit(unit) => unit.to_string(),
        Callee::TakenOver(plugin) => format!("taken over by {plugin}"),
        _ => "unavailable".into(),
    }
}
