//! Plugins that run in other processes, which `docs/protocol.md` describes.
//!
//! A folder's [`Description`] says how to start its plugin, its [`Code`] gives the plugin's identity, and a
//! [`ProcessPlugin`] stands in for it inside the compiler.

mod code;
mod description;
mod fault;
mod files;
mod group;
mod patience;
mod pipes;
mod plugin;
mod pool;
mod process;

pub use code::{Code, LoadError};
pub use description::{DESCRIPTION_FILE, Description, DescriptionError};
pub use group::kill_all;
pub use plugin::ProcessPlugin;
