//! Internal: the passes of a release build, as pure functions from BIR to BIR.
//!
//! A function's counts are first taken out, which is possible if they balance. The passes then see only values, and
//! new counts go in at the end. A function whose counts do not balance stays as it is.

mod body;
mod borrow;
mod cells;
mod count;
mod flow;
mod fold;
mod graph;
mod holding;
mod inline;
mod lift;
mod memory;
mod overwrite;
mod primitive;
mod reuse;
mod simplify;
mod template;
mod tidy;
mod unbox;
mod unit;

pub use primitive::Primitive;
pub use template::{Callees, Template};
pub use unit::optimise;
