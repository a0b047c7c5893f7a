//! Writing a dynamically linked executable with no other tool, and patching it as its units change.

mod file;
mod glibc;
mod headers;
mod imports;
mod layout;
mod output;
mod parts;
mod region;
mod symbols;
mod warm;

use std::hash::Hash;
use std::path::Path;
use std::sync::Arc;

use layout::Layout;
use output::Output;

use super::LinkError;
use super::replace::replace;
use crate::Code;

/// Why units cannot be linked directly. [`link`](super::link) then does it, or says what is wrong.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Obstacle {
    /// It is not x86-64 Linux with glibc.
    Host,
    /// The shared C libraries do not export this function.
    CFunction(String),
    /// A function is missing, or is defined twice.
    Program,
    /// There is no room for something.
    Space,
}

impl From<region::Full> for Obstacle {
    fn from(_: region::Full) -> Self {
        Self::Space
    }
}

/// What it took to bring an executable up to date.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Written {
    Nothing,
    Patch { bytes: usize },
    Whole,
}

/// An executable in memory, whose units are known by keys of type `K`. Dropping it removes its spare copy.
pub struct Program<K> {
    layout: Option<Layout<K>>,
    output: Option<Output>,
}

impl<K> Default for Program<K> {
    fn default() -> Self {
        Self { layout: None, output: None }
    }
}

impl<K: Hash + Eq> Program<K> {
    /// Takes in `changes`, which give the new code of units, or none for those that are gone. If that cannot be done in
    /// place, as at the first call, it lays out `all` the units; the result then depends on their code alone.
    ///
    /// `main` calls `entry`, which must be the same at each call.
    pub fn update(
        &mut self,
        changes: Vec<(K, Option<Arc<Code>>)>,
        all: impl FnOnce() -> Vec<(K, Arc<Code>)>,
        entry: &str,
    ) -> Result<(), Obstacle> {
        if self.layout.as_mut().is_none_or(|layout| layout.update(changes).is_err()) {
            self.layout = None;
            self.output.iter_mut().for_each(Output::outdate);
            self.layout = Some(Layout::new(all(), entry)?);
        }
        Ok(())
    }

    /// Replaces `out` in one step, and leaves nothing else. The last update must have succeeded.
    pub fn write(&self, out: &Path) -> Result<(), LinkError> {
        let parts = &self.layout.as_ref().expect("the last update succeeded").parts;
        let cannot_write = |error| LinkError::Io { path: out.to_owned(), error };
        replace(out, |_, executable| file::write_whole(parts, executable).map(drop).map_err(cannot_write))
    }

    /// Like [`write`](Self::write), but keeps a spare copy for the next call to patch. That lies in `hiding_place` if
    /// the file systems allow it, and else beside `out`.
    pub fn patch(&mut self, out: &Path, hiding_place: &Path) -> Result<Written, LinkError> {
        let parts = &mut self.layout.as_mut().expect("the last update succeeded").parts;
        self.output.take_if(|output| output.path() != out);
        let output = self.output.get_or_insert_with(|| Output::new(out, hiding_place));
        output.update(parts).map_err(|error| LinkError::Io { path: out.to_owned(), error })
    }

    pub fn remove_spare(&mut self) {
        self.output = None;
    }
}
