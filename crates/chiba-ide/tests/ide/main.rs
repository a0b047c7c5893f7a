//! The editor features, on small programs in a session.

mod decorations;
mod fixture;
mod hover;
mod marks;
mod navigation;
mod rename;
mod sweep;
mod symbols;
