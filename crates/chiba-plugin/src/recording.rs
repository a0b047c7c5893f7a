//! One call of a plugin as plain data, so that it can be made anywhere and made again. This is no part of the
//! stable interface.

#![allow(missing_docs)]

use std::sync::Arc;

use chiba_ir::{Declarations, Layout, NamedType, Path, Signature, Symbol, Type, bir, cir};
use serde::{Deserialize, Serialize};

use crate::{Args, Build, Callee, Context, Error, ErrorKind, Hook, Host, Job, Outcome, Plugin, Remarks, Scope};

/// A unit of either layer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ir {
    Cir(Arc<cir::Unit>),
    Bir(Arc<bir::Unit>),
}

impl Ir {
    pub fn hook(&self) -> Hook {
        match self {
            Self::Cir(_) => Hook::BeforeBir,
            Self::Bir(_) => Hook::BeforeLir,
        }
    }

    /// The functions that other units can name, sorted.
    pub fn members(&self) -> Vec<Symbol> {
        let mut members: Vec<Symbol> = match self {
            Self::Cir(unit) => unit.functions.iter().map(|function| function.symbol.clone()).collect(),
            Self::Bir(unit) => {
                let public = unit.functions.iter().filter(|function| function.linkage == bir::Linkage::Public);
                public.map(|function| function.symbol.clone()).collect()
            }
        };
        members.sort();
        members
    }
}

/// What a plugin is given.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    pub scope: Scope,
    pub args: Args,
    /// All of one layer. There is one unless the scope is wider than an SCC.
    pub units: Vec<(Ir, Build)>,
}

/// What it answers for one unit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reply {
    pub outcome: Outcome<Ir>,
    pub remarks: Remarks,
}

impl Call {
    /// Gives one reply for each unit.
    pub fn make(&self, plugin: &dyn Plugin, host: &dyn Host) -> Vec<Reply> {
        make_call(plugin, self.scope, &self.args, self.units.iter().map(|(ir, build)| (ir, build)), host)
    }
}

/// Like [`Call::make`], without copying the parts.
pub fn make_call<'a>(
    plugin: &dyn Plugin,
    scope: Scope,
    args: &Args,
    units: impl Iterator<Item = (&'a Ir, &'a Build)>,
    host: &dyn Host,
) -> Vec<Reply> {
    let from_cir = |outcome: Outcome<cir::Unit>| outcome.map(|unit| Ir::Cir(Arc::new(unit)));
    let from_bir = |outcome: Outcome<bir::Unit>| outcome.map(|unit| Ir::Bir(Arc::new(unit)));
    let units = units.map(|(ir, build)| (ir, Context::new(build, args, host)));
    if scope == Scope::Scc {
        let reply = |(ir, context): (&Ir, Context<'_>)| {
            let outcome = match ir {
                Ir::Cir(unit) => from_cir(plugin.before_bir(unit, &context)),
                Ir::Bir(unit) => from_bir(plugin.before_lir(unit, &context)),
            };
            Reply { outcome, remarks: context.take_remarks() }
        };
        return units.map(reply).collect();
    }

    let units: Vec<_> = units.collect();
    let (mut cirs, mut birs) = (Vec::new(), Vec::new());
    for (ir, context) in &units {
        match ir {
            Ir::Cir(unit) => cirs.push(Job::new(&**unit, context)),
            Ir::Bir(unit) => birs.push(Job::new(&**unit, context)),
        }
    }
    let mut outcomes: Vec<Outcome<Ir>> = if birs.is_empty() {
        plugin.before_bir_all(&cirs).into_iter().map(from_cir).collect()
    } else {
        plugin.before_lir_all(&birs).into_iter().map(from_bir).collect()
    };
    if outcomes.len() != units.len() {
        let message = format!("it gave {} outcomes for {} units", outcomes.len(), units.len());
        outcomes = vec![Outcome::Error(Error::new(message).with_kind(ErrorKind::Crash)); units.len()];
    }
    outcomes
        .into_iter()
        .zip(&units)
        .map(|(outcome, (_, context))| Reply { outcome, remarks: context.take_remarks() })
        .collect()
}

/// A question that a plugin asked, with the compiler's answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Exchange {
    Signature(Symbol, Option<Signature>),
    StaticType(Path, Option<Type>),
    Layout(NamedType, Option<Arc<Layout>>),
    Callee(Symbol, Callee),
    Compile(String, Vec<Type>, Result<Arc<cir::Function>, String>),
}

/// A call with all that the plugin learnt during it. As a host, it gives the same answers again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recording {
    pub call: Call,
    pub exchanges: Vec<Exchange>,
}

impl Declarations for Recording {
    fn signature(&self, function: &Symbol) -> Option<Signature> {
        self.exchanges.iter().find_map(|exchange| match exchange {
            Exchange::Signature(asked, answer) if asked == function => answer.clone(),
            _ => None,
        })
    }

    fn static_type(&self, path: &Path) -> Option<Type> {
        self.exchanges.iter().find_map(|exchange| match exchange {
            Exchange::StaticType(asked, answer) if asked == path => answer.clone(),
            _ => None,
        })
    }

    fn layout(&self, ty: &NamedType) -> Option<Arc<Layout>> {
        self.exchanges.iter().find_map(|exchange| match exchange {
            Exchange::Layout(asked, answer) if asked == ty => answer.clone(),
            _ => None,
        })
    }
}

impl Host for Recording {
    fn callee(&self, function: &Symbol) -> Callee {
        let answer = self.exchanges.iter().find_map(|exchange| match exchange {
            Exchange::Callee(asked, answer) if asked == function => Some(answer.clone()),
            _ => None,
        });
        answer.unwrap_or(Callee::Unavailable)
    }

    fn compile(&self, definition: &str, type_args: &[Type]) -> Result<Arc<cir::Function>, String> {
        let answer = self.exchanges.iter().find_map(|exchange| match exchange {
            Exchange::Compile(text, args, answer) if text == definition && args == type_args => Some(answer.clone()),
            _ => None,
        });
        answer.unwrap_or_else(|| Err("this text was not compiled in the recorded call".into()))
    }
}
