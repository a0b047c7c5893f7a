//! Internal: lowering from CIR to BIR to LIR.
//!
//! Each step is a pure function of one unit. The IRs may gain nodes, so every `match` on them lists the known
//! ones, and Clippy points at each place that must learn a new one.

#![deny(clippy::wildcard_enum_match_arm)]

mod entry;
mod to_bir;
mod to_lir;

pub use entry::entry_unit;
pub use to_bir::{LowerError, to_bir};
pub use to_lir::{HeapAccess, to_lir};
