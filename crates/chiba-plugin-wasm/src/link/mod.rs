//! Joining fragments into one module.

mod data;
mod entrances;
mod reach;
mod relink;
mod sections;

use std::sync::{Mutex, PoisonError};

use chiba_plugin::{Error, LinkRequest};
use rustc_hash::FxHashMap;

use crate::fragment::Fragment;
use reach::Program;
use relink::Image;

/// Remembers the last link of each package, since the next one can often start from it.
#[derive(Default)]
pub struct Linker(Mutex<FxHashMap<String, (LinkRequest, Image)>>);

impl Linker {
    /// A WASI command that holds what `entry` and the exports reach.
    pub fn module(&self, request: &LinkRequest, entry: &str, stack_bytes: u32) -> Result<Vec<u8>, Error> {
        let last = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let previous = last().remove(&request.build.package);
        let image = match previous.and_then(|(old, mut image)| image.relink(&old, request).map(|()| image)) {
            Some(image) => image,
            None => {
                let artifacts = request.units.iter().flat_map(|unit| &unit.artifacts);
                let fragments = artifacts.map(Fragment::read).collect::<Result<Vec<_>, _>>()?;
                sections::write(Program::reach(&fragments, entry)?, stack_bytes)
            }
        };
        let module = image.to_bytes();
        // Relinking takes a unit's place for that of its fragment.
        if request.units.iter().all(|unit| unit.artifacts.len() == 1) {
            last().insert(request.build.package.clone(), (request.clone(), image));
        }
        Ok(module)
    }
}

/// Numbers things in the order of their first appearance.
struct Numbering<T> {
    items: Vec<T>,
    numbers: FxHashMap<T, u32>,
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
