//! Internal: editor features, on the queries of a build. It knows nothing of the protocol.
//!
//! Each feature is a function of a [`View`]. A file goes by the path that its session knows it by, and a place in it by
//! its offset in bytes. An offset that is out of range or inside a character gets an empty answer.

mod location;
mod lowerable;

pub use chiba_pipeline::View;
pub use location::Location;
pub use lowerable::{Lowerable, lowerable_at, lowerables};
