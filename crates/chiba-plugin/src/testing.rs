//! Runs a plugin on IR text, with no compiler.
//!
//! ```
//! use chiba_plugin::ir::cir::{Const, Expr, ExprKind, Unit};
//! use chiba_plugin::testing::Fixture;
//! use chiba_plugin::{Context, Hook, Metadata, Outcome, Plugin};
//!
//! struct Optimist;
//!
//! impl Plugin for Optimist {
//!     fn metadata(&self) -> Metadata {
//!         Metadata::new("optimist", "1.0.0", &[Hook::BeforeBir])
//!     }
//!
//!     fn before_bir(&self, unit: &Unit, context: &Context<'_>) -> Outcome<Unit> {
//!         let mut new = unit.clone();
//!         new.rewrite(&mut |expr| (expr.kind == ExprKind::Const(Const::Bool(false))).then(|| Expr::bool(true)));
//!         if new == *unit { context.decline("nothing is false") } else { Outcome::Rewrite(new) }
//!     }
//! }
//!
//! let run = Fixture::new().run_cir(&Optimist, "fn main.f(): bool = false");
//! assert_eq!(run.rewritten(), "fn main.f(): bool = true\n");
//!
//! let run = Fixture::new().run_cir(&Optimist, "fn main.f(): bool = true");
//! assert_eq!(run.outcome, Outcome::Decline);
//! assert_eq!(run.reason.as_deref(), Some("nothing is false"));
//! ```

use std::cell::Cell;
use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use chiba_ir::{Declarations, Layout, NamedType, Path, Signature, Symbol, Type, cir};

use crate::recording::{Call, Ir, Reply};
use crate::{Access, Args, Build, Callee, Error, Host, Outcome, Plugin, TakeOver, Warning};

/// The program around a unit under test. Its methods panic on text that does not parse.
#[derive(Debug, Clone, Default)]
pub struct Fixture {
    args: Args,
    build: Build,
    layouts: Vec<(Type, Arc<Layout>)>,
    callees: Vec<Arc<cir::Unit>>,
    compiled: Vec<(String, Arc<cir::Function>)>,
}

/// What a plugin answered.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// With its IR as text, without origins. It is an error if the plugin refuses its arguments, or if its IR
    /// changes the unit's signatures or is not valid. IR that names something which the fixture lacks is verified
    /// only up to there.
    pub outcome: Outcome<String>,
    /// In the order in which they were given.
    pub warnings: Vec<Warning>,
    /// Why it declined, if it said.
    pub reason: Option<String>,
}

impl Run {
    /// The text of the rewrite. Any other outcome panics.
    #[track_caller]
    pub fn rewritten(&self) -> &str {
        match &self.outcome {
            Outcome::Rewrite(text) => text,
            _ => panic!("expected a rewrite, but got {self:#?}"),
        }
    }
}

impl Fixture {
    /// A program that holds nothing but the unit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the plugin's arguments from a JSON object, given as text or as a `serde_json::Value`.
    #[must_use]
    #[track_caller]
    pub fn args(self, json: impl Display) -> Self {
        Self { args: serde_json::from_str(&json.to_string()).expect("the arguments are no JSON object"), ..self }
    }

    /// Sets what is being built.
    #[must_use]
    pub fn build(self, build: Build) -> Self {
        Self { build, ..self }
    }

    /// Declares a nominal type, such as `std.Option[i64]`.
    #[must_use]
    #[track_caller]
    pub fn layout(mut self, ty: &str, layout: Layout) -> Self {
        self.layouts.push((parse(ty), Arc::new(layout)));
        self
    }

    /// Adds another unit, whose functions and statics are then declared too.
    #[must_use]
    #[track_caller]
    pub fn callee(mut self, cir: &str) -> Self {
        self.callees.push(Arc::new(parse(cir)));
        self
    }

    /// Makes [`Context::compile`](crate::Context::compile) give the function `cir` for `definition`, at the type
    /// arguments of that function's symbol.
    #[must_use]
    #[track_caller]
    pub fn compiled(mut self, definition: &str, cir: &str) -> Self {
        let functions = parse::<cir::Unit>(cir).functions.into_iter();
        self.compiled.extend(functions.map(|function| (definition.to_owned(), Arc::new(function))));
        self
    }

    /// Calls the plugin at `before-bir`.
    #[track_caller]
    pub fn run_cir(&self, plugin: &dyn Plugin, unit: &str) -> Run {
        self.run(plugin, &Ir::Cir(Arc::new(parse(unit))))
    }

    /// Calls the plugin at `before-lir`.
    #[track_caller]
    pub fn run_bir(&self, plugin: &dyn Plugin, unit: &str) -> Run {
        self.run(plugin, &Ir::Bir(Arc::new(parse(unit))))
    }

    #[track_caller]
    fn run(&self, plugin: &dyn Plugin, unit: &Ir) -> Run {
        let metadata = plugin.metadata();
        assert!(metadata.hooks.contains(&unit.hook()), "`{}` does not run at {}", metadata.name, unit.hook().name());
        let program = || Program { fixture: self, unit, was_incomplete: Cell::new(false) };
        if let Err(fault) = program().verify(unit) {
            panic!("the unit under test is not valid IR: {fault}");
        }
        if let Err(error) = plugin.check_args(&self.args) {
            return Run { outcome: Outcome::Error(error), warnings: Vec::new(), reason: None };
        }
        let call =
            Call { scope: metadata.scope, args: self.args.clone(), units: vec![(unit.clone(), self.build.clone())] };
        let Reply { outcome, remarks } = call.make(plugin, &program()).remove(0);
        let judged = match &outcome {
            Outcome::Rewrite(new) | Outcome::TakeOver(TakeOver { access: Access::Host(new), .. }) => {
                program().judge(new)
            }
            _ => Ok(()),
        };
        let outcome = judged.map_or_else(Outcome::Error, |()| outcome.map(|ir| text(&ir)));
        Run { outcome, warnings: remarks.warnings, reason: remarks.reason }
    }
}

#[track_caller]
fn parse<T: FromStr<Err: Display>>(text: &str) -> T {
    match text.parse() {
        Ok(parsed) => parsed,
        Err(error) => panic!("{error}, in:\n{text}"),
    }
}

fn text(ir: &Ir) -> String {
    match ir {
        Ir::Cir(unit) => unit.text_without_origins(),
        Ir::Bir(unit) => unit.to_string(),
    }
}

/// A fixture with the unit under test.
struct Program<'a> {
    fixture: &'a Fixture,
    unit: &'a Ir,
    /// Whether a question found no declaration.
    was_incomplete: Cell<bool>,
}

impl Program<'_> {
    fn judge(&self, new: &Ir) -> Result<(), Error> {
        self.unit.check_interface_of(new).map_err(|error| Error { message: format!("its IR {error}"), ..error })?;
        self.verify(new)
            .map_err(|fault| Error::new(format!("its IR is not valid: {fault}")).in_function(fault.function))
    }

    fn verify(&self, ir: &Ir) -> Result<(), chiba_ir::VerifyError> {
        let verdict = match ir {
            Ir::Cir(unit) => unit.verify(self),
            Ir::Bir(unit) => unit.verify(self),
        };
        if self.was_incomplete.get() { Ok(()) } else { verdict }
    }

    fn find(&self, symbol: &Symbol) -> Option<(&Arc<cir::Unit>, &cir::Function)> {
        let own = if let Ir::Cir(unit) = self.unit { Some(unit) } else { None };
        let mut units = own.into_iter().chain(&self.fixture.callees);
        let found = units.find_map(|unit| Some((unit, unit.functions.iter().find(|it| it.symbol == *symbol)?)));
        self.noting(found)
    }

    fn declared(&self, symbol: &Symbol, kind: cir::FunctionKind) -> Option<&cir::Function> {
        self.find(symbol).map(|(_, function)| function).filter(|function| function.kind == kind)
    }

    fn noting<T>(&self, answer: Option<T>) -> Option<T> {
        self.was_incomplete.set(self.was_incomplete.get() || answer.is_none());
        answer
    }
}

impl Declarations for Program<'_> {
    fn signature(&self, function: &Symbol) -> Option<Signature> {
        self.declared(function, cir::FunctionKind::Function).map(cir::Function::signature)
    }

    fn static_type(&self, path: &Path) -> Option<Type> {
        self.declared(&Symbol::new(path.clone()), cir::FunctionKind::Static).map(|function| function.result.clone())
    }

    fn layout(&self, ty: &NamedType) -> Option<Arc<Layout>> {
        let found =
            self.fixture.layouts.iter().find(|(known, _)| matches!(known, Type::Named(named) if **named == *ty));
        self.noting(found.map(|(_, layout)| layout.clone()))
    }
}

impl Host for Program<'_> {
    fn callee(&self, function: &Symbol) -> Callee {
        match (self.unit, self.find(function)) {
            (Ir::Cir(_), Some((unit, _))) => Callee::Unit(unit.clone()),
            _ => Callee::Unavailable,
        }
    }

    fn compile(&self, definition: &str, type_args: &[Type]) -> Result<Arc<cir::Function>, String> {
        let mut compiled = self.fixture.compiled.iter();
        let found = compiled.find(|(text, function)| text == definition && *function.symbol.type_args == *type_args);
        found.map(|(_, function)| function.clone()).ok_or_else(|| format!("the fixture has no CIR for `{definition}`"))
    }
}
