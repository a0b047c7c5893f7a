//! Causes in words.

use std::fmt::{self, Display, Formatter};

use super::{Cause, ItemChange, Maker, Origin, PluginChange, Setting, Why};

impl Display for Why {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let origins: Vec<String> = self.origins.iter().map(Origin::to_string).collect();
        match (&self.cause, origins.join(" and ")) {
            (cause, origins) if origins.is_empty() => cause.fmt(f),
            // Their origins say all that they do.
            (Cause::Source(_) | Cause::New(_) | Cause::Plugin | Cause::Settings, origins) if self.is_direct() => {
                f.write_str(&origins)
            }
            (cause @ Cause::Peer(_), origins) => write!(f, "{cause}, and {origins}"),
            (cause, origins) => write!(f, "{cause}, as {origins}"),
        }
    }
}

impl Why {
    fn is_direct(&self) -> bool {
        let (Cause::Source(own) | Cause::New(own)) = &self.cause else { return true };
        self.origins.iter().any(|origin| matches!(origin, Origin::Item { path, .. } if path == own))
    }
}

impl Display for Cause {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::First => write!(f, "it has not been built before"),
            Self::Uncached => write!(f, "the cache has no result for it as it is now"),
            Self::Source(path) => write!(f, "the source of `{path}` changed"),
            Self::New(path) => write!(f, "`{path}` is new"),
            Self::NeededBy(symbol) => write!(f, "`{symbol}` now needs it"),
            Self::Signature(path) => write!(f, "the signature of `{path}` changed"),
            Self::Layout(path) => write!(f, "the layout of `{path}` changed"),
            Self::StaticType(path) => write!(f, "the type of `{path}` changed"),
            Self::Names => write!(f, "a name in it now means something else"),
            Self::Uses => write!(f, "something that it uses changed"),
            Self::Members => write!(f, "the members of its SCC changed"),
            Self::Input(None) => write!(f, "its input changed"),
            Self::Input(Some(Maker::Cir)) => write!(f, "its CIR changed"),
            Self::Input(Some(Maker::Bir)) => write!(f, "its BIR changed"),
            Self::Input(Some(Maker::Lir)) => write!(f, "its LIR was made again"),
            Self::Input(Some(Maker::Plugin(name))) => write!(f, "what `{name}` made of it changed"),
            Self::Rewrites => write!(f, "the rewrites before it changed"),
            Self::Released(name) => write!(f, "`{name}` no longer takes it over or fails on it"),
            Self::Plugin => write!(f, "the plugin changed"),
            Self::Callee(symbol) => write!(f, "the plugin asked for `{symbol}`, which changed"),
            Self::Peer(scc) => {
                scc.iter().take(1).try_for_each(|leader| write!(f, "`{leader}` "))?;
                write!(f, "is or was in the same call")
            }
            Self::Inlined(symbol) => write!(f, "`{symbol}`, which it may inline, changed"),
            Self::Settings => write!(f, "the settings changed"),
            Self::Start => write!(f, "the entry or the statics changed"),
            Self::Retry => write!(f, "the plugin crashed or timed out last time"),
            Self::Dropped => write!(f, "its earlier result was not kept"),
        }
    }
}

impl Display for Origin {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Item { path, file, change } => match change {
                ItemChange::Edited => write!(f, "`{path}` was edited in {file}"),
                ItemChange::Added => write!(f, "`{path}` was added to {file}"),
                ItemChange::Removed => write!(f, "`{path}` was removed from {file}"),
            },
            Self::Imports { file } => write!(f, "the imports of {file} changed"),
            Self::Plugin { name, change } => match change {
                PluginChange::Enabled => write!(f, "`{name}` was enabled"),
                PluginChange::Disabled => write!(f, "`{name}` was disabled"),
                PluginChange::Arguments => write!(f, "the arguments of `{name}` changed"),
                PluginChange::Code => write!(f, "the code of `{name}` changed"),
            },
            Self::Order(hook) => write!(f, "the order of the {} plugins changed", hook.name()),
            Self::Setting(Setting::Profile) => write!(f, "the profile changed"),
            Self::Setting(Setting::Target) => write!(f, "the target changed"),
            Self::Setting(Setting::Features) => write!(f, "the features changed"),
            Self::Setting(Setting::Packages) => write!(f, "the packages or their dependencies changed"),
            Self::Setting(Setting::Generation) => write!(f, "the optimisation level or the allocator changed"),
        }
    }
}
