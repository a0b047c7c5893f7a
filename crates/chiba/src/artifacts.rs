//! Keeps a folder equal to the artifacts of a build, which may be many thousands.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chiba_pipeline::{ArtifactChange, PluginArtifact, Session};
use rustc_hash::FxHashMap;

use crate::output;
use crate::problem::{self, Problem};

#[derive(Default)]
pub struct ArtifactFolder {
    /// When each folder in it last changed, unless it is not known to be in order. Another build, or a cleaning,
    /// shows here.
    stamps: Option<Stamps>,
}

type Stamps = FxHashMap<PathBuf, Option<SystemTime>>;

impl ArtifactFolder {
    /// Makes `folder` hold the session's artifacts and nothing else, touching only the files that differ.
    pub fn sync(&mut self, folder: &Path, session: &mut Session) -> Result<(), Problem> {
        let is_untouched =
            |stamps: &Stamps| stamps.contains_key(folder) && stamps.iter().all(|(it, time)| stamp(it) == *time);
        let (mut stamps, changes) = match (self.stamps.take().filter(is_untouched), session.take_artifact_changes()) {
            (Some(stamps), Some(changes)) => (stamps, changes),
            _ => {
                let artifacts = session.artifacts();
                let paths: Vec<PathBuf> = artifacts.iter().map(|it| folder.join(&*it.plugin).join(&it.name)).collect();
                output::remove_all_but(folder, &paths.iter().map(PathBuf::as_path).collect())?;
                (
                    Stamps::from_iter([(folder.to_owned(), None)]),
                    artifacts.into_iter().map(ArtifactChange::Made).collect(),
                )
            }
        };
        // Removals come first, since a stale file may stand where a new folder belongs.
        for change in &changes {
            if let ArtifactChange::Gone { plugin, name } = change {
                let path = folder.join(&**plugin).join(name);
                remove(&path, folder).map_err(problem::cannot("remove", &path))?;
            }
        }
        for change in &changes {
            if let ArtifactChange::Made(PluginArtifact { plugin, name, bytes }) = change {
                let path = folder.join(&**plugin).join(name);
                write(&path, bytes).map_err(problem::cannot("write", &path))?;
                let unknown: Vec<&Path> = path.ancestors().skip(1).take_while(|it| !stamps.contains_key(*it)).collect();
                stamps.extend(unknown.into_iter().map(|it| (it.to_owned(), None)));
            }
        }
        stamps.retain(|path, time| {
            *time = stamp(path);
            time.is_some() || path == folder
        });
        self.stamps = Some(stamps);
        Ok(())
    }
}

fn stamp(folder: &Path) -> Option<SystemTime> {
    fs::metadata(folder).ok().filter(fs::Metadata::is_dir)?.modified().ok()
}

/// Also removes the folders that this leaves empty, up to `top`.
fn remove(path: &Path, top: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        // It came and went between two builds that wrote nothing.
        Err(cause)
            if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::IsADirectory | ErrorKind::NotADirectory) => {}
        removal => removal?,
    }
    _ = path.ancestors().skip(1).take_while(|it| it.starts_with(top)).try_for_each(fs::remove_dir);
    Ok(())
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match fs::read(path) {
        Ok(old) if old == bytes => Ok(()),
        // A new file has no old contents to keep whole, so it needs no renaming. This fails if its folder is new too.
        Err(cause) if cause.kind() == ErrorKind::NotFound && fs::write(path, bytes).is_ok() => Ok(()),
        _ => output::replace_file(path, bytes),
    }
}
