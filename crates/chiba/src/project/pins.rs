//! Keeps `chiba.lock` in step with the manifests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use chiba_manifest::{GitSource, LOCK_FILE, Lock, OUTPUT_FOLDER, Pin};

use super::git::{self, Checkout, Fault};
use super::reading::{File, Reading, relative_name};
use crate::output;
use crate::problem::{self, Problem};

const CHECKOUTS: &str = "git";

pub struct Pins {
    /// Where the lock file lies.
    home: PathBuf,
    old: Lock,
    new: Lock,
    /// The manifests that were read, as the lock file names them.
    visited: BTreeSet<String>,
}

impl Pins {
    pub fn read(home: PathBuf, reading: &mut Reading<'_>) -> Option<Self> {
        let mut old = Lock::default();
        if reading.find(&home, LOCK_FILE).is_ok() {
            // It is no input: what it decides shows in the plugins' folders, and we write it ourselves.
            let file = reading.read(&home, LOCK_FILE)?;
            old = Lock::parse(&file.text).map_err(|errors| reading.errors.extend(file.diagnostics(errors))).ok()?;
        }
        Some(Self { home, old, new: Lock::default(), visited: BTreeSet::new() })
    }

    /// Notes that every entry of this manifest is about to be looked up.
    pub fn visit(&mut self, folder: &Path, manifest: &File) {
        self.visited.insert(self.name_of(folder, manifest));
    }

    /// Takes the pins of an earlier pass that could not write them, where the file has none for the same source.
    pub fn recall(&mut self, unwritten: &Lock) {
        for (key, pin) in &unwritten.pins {
            if self.old.pins.get(key).is_none_or(|written| written.source != pin.source) {
                self.old.pins.insert(key.clone(), pin.clone());
            }
        }
    }

    /// The pinned commit, if a build or an editor has checked it out.
    pub fn present(&mut self, folder: &Path, manifest: &File, plugin: &str, source: &GitSource) -> Option<Checkout> {
        let key = (self.name_of(folder, manifest), plugin.to_owned());
        let pin = self.old.pins.get(&key).filter(|pin| pin.source == *source)?.clone();
        let places = [self.build_cache(), output::editor_cache()].map(|cache| cache.join(CHECKOUTS).join(&pin.commit));
        let checkout = Checkout { folder: places.into_iter().find(|it| it.is_dir())?, commit: pin.commit.clone() };
        self.new.pins.insert(key, pin);
        Some(checkout)
    }

    pub fn build_cache(&self) -> PathBuf {
        output::cache_override().unwrap_or_else(|| self.home.join(OUTPUT_FOLDER))
    }

    pub fn check_out(
        &mut self,
        folder: &Path,
        manifest: &File,
        plugin: &str,
        source: &GitSource,
        cache: &Path,
    ) -> Result<Checkout, Fault> {
        let key = (self.name_of(folder, manifest), plugin.to_owned());
        let pinned = self.old.pins.get(&key).filter(|pin| pin.source == *source).map(|pin| &*pin.commit);
        let checkout = git::check_out(source, pinned, folder, &cache.join(CHECKOUTS))?;
        self.new.pins.insert(key, Pin { source: source.clone(), commit: checkout.commit.clone() });
        Ok(checkout)
    }

    pub fn into_unwritten(self) -> Lock {
        self.new
    }

    /// If the pass `is_partial`, the pins of the manifests that it did not read stay.
    pub fn write(mut self, is_partial: bool) -> Result<(), Problem> {
        let others = self.old.pins.iter().filter(|((manifest, _), _)| is_partial && !self.visited.contains(manifest));
        self.new.pins.extend(others.map(|(key, pin)| (key.clone(), pin.clone())));
        if self.new == self.old {
            return Ok(());
        }
        let path = self.home.join(LOCK_FILE);
        output::replace_file(&path, self.new.to_string().as_bytes()).map_err(problem::cannot("write", &path))
    }

    fn name_of(&self, folder: &Path, manifest: &File) -> String {
        relative_name(&self.home, &folder.join(Path::new(&manifest.name).file_name().unwrap_or_default()))
    }
}
