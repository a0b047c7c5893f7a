//! Keeps a folder equal to the artifacts of a build, which may be many thousands.

use std::io::{self, ErrorKind};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, panic, thread};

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
    pub fn sync(&mut self, folder: &Path, session: &mut Session, jobs: NonZeroUsize) -> Result<(), Problem> {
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
        let made = changes.iter().filter_map(|change| match change {
            ArtifactChange::Made(PluginArtifact { plugin, name, bytes }) => {
                Some((folder.join(&**plugin).join(name), &**bytes))
            }
            ArtifactChange::Gone { .. } => None,
        });
        let made: Vec<(PathBuf, &[u8])> = made.collect();
        write_all(&made, jobs)?;
        for (path, _) in &made {
            let unknown: Vec<&Path> = path.ancestors().skip(1).take_while(|it| !stamps.contains_key(*it)).collect();
            stamps.extend(unknown.into_iter().map(|it| (it.to_owned(), None)));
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

/// The kernel takes about as long to make a small file as the compiler to make its contents, so threads share the work.
fn write_all(files: &[(PathBuf, &[u8])], jobs: NonZeroUsize) -> Result<(), Problem> {
    const LEAST_SHARE: usize = 256;
    let write_share = |share: &[(PathBuf, &[u8])]| {
        share.iter().try_for_each(|(path, bytes)| write(path, bytes).map_err(problem::cannot("write", path)))
    };
    let mut shares = files.chunks(files.len().div_ceil(jobs.get()).max(LEAST_SHARE));
    let own = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let others: Vec<_> =
            shares.map(|it| (it, thread::Builder::new().spawn_scoped(scope, move || write_share(it)))).collect();
        write_share(own)?;
        others.into_iter().try_for_each(|(share, thread)| match thread {
            Ok(thread) => thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload)),
            Err(_) => write_share(share),
        })
    })
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match fs::read(path) {
        Ok(old) if old == bytes => Ok(()),
        // A new file has no old contents to keep whole, so it needs no renaming. This fails if its folder is new too.
        Err(cause) if cause.kind() == ErrorKind::NotFound && fs::write(path, bytes).is_ok() => Ok(()),
        _ => output::replace_file(path, bytes),
    }
}
