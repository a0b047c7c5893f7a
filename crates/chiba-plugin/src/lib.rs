//! The interface for Chiba compiler plugins.
//!
//! A [`Plugin`] is called once for each unit at each [`Hook`] for which the manifest enables it, and answers
//! with an [`Outcome`]. The answer is memoized, so it must follow from the unit and the [`Context`] alone.
//!
//! ```
//! use chiba_plugin::ir::cir::Unit;
//! use chiba_plugin::testing::Fixture;
//! use chiba_plugin::{Artifact, Context, Error, Hook, Metadata, Outcome, Plugin, TakeOver};
//!
//! /// Turns each function that is marked `#[list]` into a listing.
//! struct Lister;
//!
//! impl Plugin for Lister {
//!     fn metadata(&self) -> Metadata {
//!         Metadata::new("lister", "1.0.0", &[Hook::BeforeBir]).with_attribute("list")
//!     }
//!
//!     fn before_bir(&self, unit: &Unit, context: &Context<'_>) -> Outcome<Unit> {
//!         let Some(marked) = unit.functions.iter().find(|it| it.attribute("list").is_some()) else {
//!             return context.decline("it is not marked");
//!         };
//!         if unit.facts().functions.iter().any(|it| it.is_recursive) {
//!             return Outcome::Error(Error::new("it is recursive").in_function(marked.symbol.clone()));
//!         }
//!         let listing = Artifact::new(format!("{}.txt", marked.symbol.path), unit.to_string());
//!         Outcome::TakeOver(TakeOver::new(vec![listing]).with_calls(unit.callees()).with_host(unit.clone()))
//!     }
//! }
//!
//! let outcome = |text| Fixture::new().run_cir(&Lister, text).outcome;
//! assert_eq!(outcome("fn main.f(): i64 = 1i64"), Outcome::Decline);
//! assert!(matches!(outcome("#[list] fn main.f(): i64 = 1i64"), Outcome::TakeOver(_)));
//! assert!(matches!(outcome("#[list] fn main.f(): i64 = call main.f(): i64"), Outcome::Error(_)));
//! ```
//!
//! [`serve`] runs a plugin as a process of its own, and `chiba::Compiler::with_plugin` inside the compiler. Later
//! releases keep all that is documented here. Hidden items are the compiler's own, and may change.

#![warn(missing_docs)]

mod context;
mod interface;
mod link;
mod message;
mod metadata;
mod outcome;
#[doc(hidden)]
pub mod recording;
mod serve;
pub mod testing;
#[doc(hidden)]
pub mod wire;

pub use chiba_ir as ir;
pub use context::{Args, Build, Callee, Context, Job, parse_args};
#[doc(hidden)]
pub use context::{Host, Remarks};
pub use link::{LinkRequest, LinkUnit, Linked};
pub use message::{Error, ErrorKind, Warning};
pub use metadata::{Hook, Metadata, Scope, Source};
pub use outcome::{Access, Artifact, Outcome, TakeOver, c_name};
pub use serve::serve;
#[doc(hidden)]
pub use serve::serve_on;

use chiba_ir::{bir, cir};

/// A participant in lowering. It is called from several threads at once; a panic counts as its error.
pub trait Plugin: Send + Sync {
    /// What it is called, and where it can run.
    fn metadata(&self) -> Metadata;

    /// Checks the arguments that a manifest gives it. By default it takes none.
    fn check_args(&self, args: &Args) -> Result<(), Error> {
        match args.keys().next() {
            None => Ok(()),
            Some(key) => Err(Error::new(format!("it takes no arguments, but `{key}` is given"))),
        }
    }

    /// Answers for a unit at [`Hook::BeforeBir`].
    fn before_bir(&self, _unit: &cir::Unit, _context: &Context<'_>) -> Outcome<cir::Unit> {
        Outcome::Decline
    }

    /// Answers for a unit at [`Hook::BeforeLir`].
    fn before_lir(&self, _unit: &bir::Unit, _context: &Context<'_>) -> Outcome<bir::Unit> {
        Outcome::Decline
    }

    /// Answers for all the units of a [`Scope`] wider than one SCC, with one outcome for each, in their order.
    fn before_bir_all(&self, jobs: &[Job<'_, cir::Unit>]) -> Vec<Outcome<cir::Unit>> {
        jobs.iter().map(|job| self.before_bir(job.unit, job.context)).collect()
    }

    /// Like [`before_bir_all`](Self::before_bir_all), at [`Hook::BeforeLir`].
    fn before_lir_all(&self, jobs: &[Job<'_, bir::Unit>]) -> Vec<Outcome<bir::Unit>> {
        jobs.iter().map(|job| self.before_lir(job.unit, job.context)).collect()
    }

    /// Joins all that it took over, if its [`Metadata`] has a link step. It is called once for each build that has no
    /// error and in which it took something over.
    fn link(&self, _request: &LinkRequest) -> Result<Linked, Error> {
        Err(Error::new("it declares a link step, but has none"))
    }

    /// One of its own artifacts as text, for snapshots and `chiba explain`. It must follow from the artifact alone.
    /// With `None`, the compiler goes by the contents: SPIR-V and WASM are disassembled, text stays as it is, and
    /// anything else becomes a hex dump.
    fn show_artifact(&self, _artifact: &Artifact) -> Option<String> {
        None
    }
}
