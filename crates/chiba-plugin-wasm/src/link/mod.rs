//! Joining fragments into one module.

mod data;
mod entrances;
mod reach;
mod sections;

use chiba_plugin::Error;

use crate::fragment::Fragment;
use reach::Program;

/// A WASI command that holds what `entry` and the exports reach.
pub fn module(fragments: &[Fragment<'_>], entry: &str, stack_bytes: u32) -> Result<Vec<u8>, Error> {
    Ok(sections::write(&Program::reach(fragments, entry)?, stack_bytes))
}

/// Numbers things in the order of their first appearance.
struct Numbering<T> {
    items: Vec<T>,
    numbers: rustc_hash::FxHashMap<T, u32>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: Default::default() }
    }
}

impl<T: Copy + Eq + std::hash::Hash> Numbering<T> {
    fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() as u32 - 1
        })
    }
}
