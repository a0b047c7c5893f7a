//! What an observer is told of why a step ran.

use std::sync::Arc;

use chiba_ir::{Path, Symbol};
use chiba_plugin::Hook;

use crate::report::Scc;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Why {
    pub cause: Cause,
    /// The changes that led to it, as far as they are known: a few at most.
    pub origins: Vec<Origin>,
}

impl Why {
    /// Whether all that there is to say is that it has not been built before.
    pub fn is_first_build(&self) -> bool {
        self.cause == Cause::First && self.origins.is_empty()
    }
}

/// What is different about the step itself.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cause {
    /// It has not been built before.
    First,
    /// An earlier process built the project, and the cache has no result for this step as it is now.
    Uncached,
    Source(Path),
    New(Path),
    NeededBy(Symbol),
    Signature(Path),
    Layout(Path),
    StaticType(Path),
    /// A name or an operator in it means something else.
    Names,
    /// Something else that it uses has changed.
    Uses,
    Members,
    /// With the step that made it, if that is known.
    Input(Option<Maker>),
    /// Other plugins rewrite it before this step, or the same in another order.
    Rewrites,
    /// This plugin used to take it over or to fail on it.
    Released(Arc<str>),
    /// The plugin is new, or has other code or arguments.
    Plugin,
    Callee(Symbol),
    /// Another unit of a wide plugin's call has changed, come or gone.
    Peer(Scc),
    Inlined(Symbol),
    Settings,
    /// The entry, or the statics that are set before it.
    Start,
    /// The plugin crashed or timed out last time.
    Retry,
    /// Its inputs are as they were when it last ran, but that result was not kept.
    Dropped,
}

/// A step that makes IR.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Maker {
    Cir,
    Plugin(Arc<str>),
    Bir,
    Lir,
}

/// Something that the user changed.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Origin {
    Item { path: Path, file: Arc<str>, change: ItemChange },
    Imports { file: Arc<str> },
    Plugin { name: Arc<str>, change: PluginChange },
    Order(Hook),
    Setting(Setting),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ItemChange {
    Edited,
    Added,
    Removed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum PluginChange {
    Enabled,
    Disabled,
    Arguments,
    Code,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Setting {
    Profile,
    Target,
    Features,
    /// The packages of the build, their names, or what each depends on.
    Packages,
    /// The optimisation level or the allocator.
    Generation,
}
