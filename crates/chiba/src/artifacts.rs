//! Keeps a folder equal to the artifacts of a build, which may be many thousands.

use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use chiba_pipeline::PluginArtifact;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::output;
use crate::problem::{self, Problem};

/// What the last build left in the folder, so that the next one touches only the files that differ.
#[derive(Default)]
pub struct ArtifactFolder {
    /// By whole paths, which hash faster as plain text.
    files: FxHashMap<OsString, Arc<[u8]>>,
    /// When each folder last changed. Another build, or a cleaning, shows here.
    stamps: Vec<(PathBuf, Option<SystemTime>)>,
}

impl ArtifactFolder {
    /// Makes `folder` hold these artifacts and nothing else.
    pub fn sync(&mut self, folder: &Path, artifacts: Vec<PluginArtifact>) -> Result<(), Problem> {
        let known = std::mem::take(self).files_if_untouched(folder);
        let place = |it: PluginArtifact| (folder.join(&*it.plugin).join(&it.name).into_os_string(), it.bytes);
        let files: FxHashMap<_, _> = artifacts.into_iter().map(place).collect();
        // First, since a stale file may stand where a new folder belongs.
        if known.is_empty() || known.keys().any(|path| !files.contains_key(path)) {
            output::remove_all_but(folder, &files.keys().map(Path::new).collect())?;
        }
        let mut changed: Vec<_> = files.iter().filter(|(path, bytes)| known.get(*path) != Some(bytes)).collect();
        changed.sort_unstable_by_key(|(path, _)| *path);
        for (path, bytes) in changed {
            write(path.as_ref(), bytes).map_err(problem::cannot("write", path.as_ref()))?;
        }
        let parents: FxHashSet<_> =
            files.keys().filter_map(|path| Some(Path::new(path).parent()?.as_os_str())).collect();
        let folders =
            parents.into_iter().flat_map(|it| Path::new(it).ancestors().take_while(|it| it.starts_with(folder)));
        self.stamps = folders.map(|folder| (folder.to_owned(), stamp(folder))).collect();
        self.files = files;
        Ok(())
    }

    fn files_if_untouched(self, folder: &Path) -> FxHashMap<OsString, Arc<[u8]>> {
        let holds =
            |(path, time): &(PathBuf, _)| path.starts_with(folder) && stamp(path).is_some_and(|now| Some(now) == *time);
        if self.stamps.iter().all(holds) { self.files } else { FxHashMap::default() }
    }
}

fn stamp(folder: &Path) -> Option<SystemTime> {
    fs::metadata(folder).and_then(|metadata| metadata.modified()).ok()
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match fs::read(path) {
        Ok(old) if old == bytes => Ok(()),
        // A new file has no old contents to keep whole, so it needs no renaming. This fails if its folder is new too.
        Err(cause) if cause.kind() == ErrorKind::NotFound && fs::write(path, bytes).is_ok() => Ok(()),
        _ => output::replace_file(path, bytes),
    }
}
