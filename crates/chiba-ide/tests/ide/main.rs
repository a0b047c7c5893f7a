//! The editor features, on small programs in a session.

mod completion;
mod decorations;
mod fixes;
mod fixture;
mod hover;
mod marks;
mod navigation;
mod rename;
mod signature_help;
mod sweep;
mod symbols;
