//! Internal: the content-addressed store on disk.
//!
//! A store is a folder of *packs*. A process writes a pack under a temporary name and then renames it, and nothing
//! changes it afterwards, so any number of processes may share the folder without a lock. Every fault of the disk or
//! of a pack reads as a missing entry.

mod folder;
mod pack;
mod store;
mod upkeep;

pub use folder::clear;
pub use store::{Store, build_id};
