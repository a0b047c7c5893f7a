//! Internal: the per-SCC queries, the hook engine and the scheduler.
//!
//! `queries` says how each step follows from the one before. `driver` decides which of them to ask after a change.

mod artifact_text;
pub mod bug;
mod cancel;
mod config;
mod database;
mod driver;
mod ir_text;
mod queries;
mod report;
mod session;
mod timing;
mod view;
mod why;

pub use cancel::{Cancelled, Canceller};
pub use chiba_digest::Digest;
pub use config::{Allocator, ChainEntry, Chains, Config, Lowering, Optimization, PackageConfig, PackageName};
pub use driver::journeys::{ChainStep, Journey, Journeys, SccId, ShownArtifact, Text};
pub use ir_text::{IrText, Replayed};
pub use queries::in_plugin;
pub use report::{
    ArtifactChange, Diagnostic, FailedCall, Goal, Home, Label, Layer, Linked, Observer, OutcomeKind, Phase,
    PluginArtifact, PluginBlame, Scc, Severity, Step, StepKind, scc_text,
};
pub use session::Session;
pub use timing::{Span, Work};
pub use view::View;
pub use why::{Cause, ItemChange, Maker, Origin, PluginChange, Setting, Why};
