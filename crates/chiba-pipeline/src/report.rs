//! What a build tells its caller.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use chiba_ir::Symbol;
use chiba_plugin::recording::Recording;
use chiba_plugin::{Artifact, Hook};

use crate::config::PackageName;
use crate::timing::Work;
use crate::why::Why;

/// How far a build goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// Parsing alone.
    Syntax,
    /// Names and types. No unit is lowered, and no plugin is called.
    Types,
    /// Type checking, and both hooks on the well-typed units.
    Check,
    /// Machine code too, if there is no error.
    Code,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    /// Such as `type-mismatch`.
    pub code: &'static str,
    pub message: String,
    /// The first is the primary one.
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    pub plugin: Option<PluginBlame>,
}

/// A remark on a range of a file. It holds the file's text, so that showing it needs no session.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Label {
    pub file: Arc<str>,
    pub source: Arc<str>,
    /// In bytes of `source`.
    pub range: Range<usize>,
    /// May be empty.
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PluginBlame {
    pub plugin: String,
    pub hook: Hook,
    pub scc: Scc,
    /// The call that failed, for replaying it. A warning has none, nor has an error that no single call caused.
    pub request: Option<FailedCall>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FailedCall {
    /// The package whose chain holds the plugin; `None` for the root.
    pub chain: Option<PackageName>,
    /// The units of one wide call share it.
    pub recording: Arc<Recording>,
}

/// The members of a unit, sorted. The first one's type arguments are those of the instance. The path of a
/// member of host code ends in `@` and the plugin's name.
pub type Scc = Arc<[Symbol]>;

/// For people.
pub fn scc_text(scc: &Scc) -> String {
    const MEMBERS_SHOWN: usize = 8;
    let shown: Vec<_> =
        scc.iter().take(MEMBERS_SHOWN).map(|member| format!("`{}`", member.to_string().replace('`', ""))).collect();
    match scc.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Where an SCC's source is.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Home {
    Root,
    Member(PackageName),
    /// A package outside the workspace, or the sources that a plugin ships.
    Dependency(PackageName),
    /// The prelude, or none: the compiler generates it.
    Compiler,
}

/// A step that really ran.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Step {
    pub scc: Scc,
    pub kind: StepKind,
    /// Why a plugin declined, if it said.
    pub reason: Option<String>,
    /// Only if the observer [wants causes](Observer::wants_causes).
    pub why: Option<Why>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum StepKind {
    Cir,
    Plugin { hook: Hook, plugin: Arc<str>, outcome: OutcomeKind },
    Bir,
    Lir,
    Code,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OutcomeKind {
    Decline,
    Rewrite,
    TakeOver,
    Error,
}

impl OutcomeKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Decline => "decline",
            Self::Rewrite => "rewrite",
            Self::TakeOver => "take-over",
            Self::Error => "error",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Parsing,
    Checking,
    Lowering,
    Generating,
}

/// Hears of a build as it runs, from any of its threads.
pub trait Observer: Send + Sync {
    fn step(&self, step: Step);

    /// Whether each step is to say why it ran. A session asks once, at its start.
    fn wants_causes(&self) -> bool {
        false
    }

    /// `count` pieces of work begin. A phase may come again, in waves.
    fn begin(&self, _phase: Phase, _count: usize) {}

    /// One of those pieces is done.
    fn advance(&self) {}

    /// The time, if it wants to hear how long work takes.
    fn clock(&self) -> Option<Instant> {
        None
    }

    /// This thread has just ended `work`, which began when [`Self::clock`] gave `began`.
    fn timed(&self, _work: Work, _began: Instant) {}
}

/// A file that a take-over produced.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PluginArtifact {
    pub plugin: Arc<str>,
    /// A relative path with `/` that stays inside the plugin's folder.
    pub name: String,
    pub bytes: Arc<[u8]>,
}

impl PluginArtifact {
    pub(crate) fn new(plugin: &Arc<str>, artifact: &Artifact) -> Self {
        Self { plugin: plugin.clone(), name: artifact.name.clone(), bytes: artifact.bytes.as_slice().into() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ArtifactChange {
    /// It is new, or may have other contents.
    Made(PluginArtifact),
    Gone {
        plugin: Arc<str>,
        name: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    Cir,
    Bir,
    Lir,
}

/// What linking did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linked {
    /// A native executable, or the program that a plugin's link step made.
    Executable,
    /// There is no entry, so nothing was written.
    Library,
}
