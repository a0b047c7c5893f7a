//! Keeping an executable on disk up to date with a layout.
//!
//! The output itself is never written to. A spare copy gets the patch, with the one that it missed, and the two then
//! change places in one step.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::Written;
use super::file::{self, Stamp};
use super::parts::{Extent, Parts};
use crate::link::replace::{Moved, folder_for, move_into_place};

pub struct Output {
    path: PathBuf,
    /// Where to keep the spare, unless that has proved impossible.
    hiding_place: Option<PathBuf>,
    den: Option<Den>,
    /// The output as it was left, if it has the current layout.
    current: Option<Stamp>,
    /// Likewise, with what it lacks.
    spare: Option<(Stamp, Vec<Extent>)>,
}

impl Output {
    pub fn new(path: &Path, hiding_place: &Path) -> Self {
        Self { path: path.into(), hiding_place: Some(hiding_place.into()), den: None, current: None, spare: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The files no longer have anything in common with the layout.
    pub fn outdate(&mut self) {
        (self.current, self.spare) = (None, None);
    }

    pub fn update(&mut self, parts: &mut Parts) -> io::Result<Written> {
        let extents = parts.take_written();
        let old = self.current.filter(|&stamp| Stamp::at(&self.path) == Some(stamp));
        if old.is_some() && extents.is_empty() {
            return Ok(Written::Nothing);
        }
        // After a failure, the next attempt starts afresh.
        let spare = self.spare.take().filter(|_| old.is_some());
        self.current = None;
        let patched = spare.zip(self.den.as_ref()).and_then(|((stamp, missed), den)| {
            let (stamp, bytes) = file::patch(parts, &den.spare, stamp, [&missed[..], &extents].concat())?;
            Some((stamp, move_into_place(&den.spare, &self.path).ok()?, Written::Patch { bytes }))
        });
        let (stamp, moved, written) = match patched {
            Some(patched) => patched,
            None => self.write_whole(parts).map(|(stamp, moved)| (stamp, moved, Written::Whole))?,
        };
        self.current = Some(stamp);
        self.spare = match (old, moved, &self.den) {
            (Some(old), Moved::Exchanged, _) => Some((old, extents)),
            // This makes the next edit a patch.
            (_, Moved::Exchanged | Moved::IntoVacancy, Some(den)) => {
                file::write_whole(parts, &den.spare).ok().map(|stamp| (stamp, Vec::new()))
            }
            _ => None,
        };
        Ok(written)
    }

    fn write_whole(&mut self, parts: &Parts) -> io::Result<(Stamp, Moved)> {
        let beside = folder_for(&self.path)?;
        if let Some(folder) = self.hiding_place.clone() {
            match self.write_through(&folder, parts) {
                Ok(done) => return Ok(done),
                Err(cause) => self.hiding_place.take_if(|_| cause.kind() == io::ErrorKind::CrossesDevices),
            };
        }
        self.write_through(&beside, parts)
    }

    fn write_through(&mut self, folder: &Path, parts: &Parts) -> io::Result<(Stamp, Moved)> {
        let den = self.den.take().filter(|den| den.folder.path().exists()).map_or_else(|| Den::new(folder), Ok)?;
        let done = (file::write_whole(parts, &den.spare)?, move_into_place(&den.spare, &self.path)?);
        self.den = Some(den);
        Ok(done)
    }
}

/// A hidden folder for one spare. It is removed on drop, and locked till then, so one without a lock is left over from
/// a process that was killed.
struct Den {
    spare: PathBuf,
    folder: TempDir,
    _lock: File,
}

impl Den {
    const PREFIX: &str = ".chiba-spare-";
    const SPARE: &str = "program";

    fn new(parent: &Path) -> io::Result<Self> {
        fs::create_dir_all(parent)?;
        Self::remove_leftovers(parent);
        let folder = tempfile::Builder::new().prefix(Self::PREFIX).tempdir_in(parent)?;
        let lock = File::open(folder.path())?;
        _ = lock.try_lock();
        Ok(Self { spare: folder.path().join(Self::SPARE), folder, _lock: lock })
    }

    fn remove_leftovers(parent: &Path) {
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(Self::PREFIX.as_bytes())
                && entry.file_type().is_ok_and(|kind| kind.is_dir())
                && File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok())
            {
                _ = fs::remove_file(entry.path().join(Self::SPARE));
                _ = fs::remove_dir(entry.path());
            }
        }
    }
}
