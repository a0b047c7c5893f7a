//! The interface for Chiba compiler plugins.
//!
//! A [`Plugin`] is called once for each unit at each [`Hook`] for which the manifest enables it, and answers
//! with an [`Outcome`]. The answer is memoized, so it must follow from the unit and the [`Context`] alone.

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
