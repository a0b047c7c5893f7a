//! Writing parts to a file, and putting that file in place.

use std::fs::{self, File, Metadata, TryLockError};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use super::parts::{Extent, Part, Parts};

/// Extents that are closer than this are written in one call.
const LEAST_GAP: usize = 256;
/// How long to wait for a child process that has inherited the descriptor.
const PATIENCE: Duration = Duration::from_secs(2);

/// What tells a file that was written here from any other, and from itself after another's write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    device: u64,
    inode: u64,
    len: u64,
    mode: u32,
    modified: (i64, i64),
}

impl Stamp {
    pub fn of(it: &Metadata) -> Self {
        Self {
            device: it.dev(),
            inode: it.ino(),
            len: it.len(),
            mode: it.mode(),
            modified: (it.mtime(), it.mtime_nsec()),
        }
    }

    pub fn at(path: &Path) -> Option<Self> {
        fs::symlink_metadata(path).ok().as_ref().map(Self::of)
    }
}

/// Makes a new file, in which the room for patches is left as holes.
pub fn write_whole(parts: &Parts, path: &Path) -> io::Result<Stamp> {
    _ = fs::remove_file(path);
    let file = File::options().write(true).create_new(true).mode(0o777).open(path)?;
    file.set_len(parts.file_len())?;
    for part in Part::ALL {
        file.write_all_at(&parts[part].bytes, parts.offset_in_file(part))?;
    }
    close(file, path)
}

/// Gives the number of bytes written too. It fails if the file is running, has another name or is not `expected`.
pub fn patch(parts: &Parts, path: &Path, expected: Stamp, mut extents: Vec<Extent>) -> Option<(Stamp, usize)> {
    let is_ours = |found: Metadata| Stamp::of(&found) == expected && found.nlink() == 1;
    let file = fs::symlink_metadata(path).is_ok_and(is_ours).then(|| File::options().write(true).open(path))?.ok()?;
    extents.sort_unstable_by_key(|(part, range)| (*part, range.start));
    extents.dedup_by(|next, last| {
        let joins = next.0 == last.0 && next.1.start < last.1.end + LEAST_GAP;
        if joins {
            last.1.end = last.1.end.max(next.1.end);
        }
        joins
    });
    for (part, range) in &extents {
        file.write_all_at(&parts[*part].bytes[range.clone()], parts.offset_in_file(*part) + range.start as u64).ok()?;
    }
    Some((close(file, path).ok()?, extents.iter().map(|(_, range)| range.len()).sum()))
}

/// A file cannot be run while it is open for writing, and a child that another thread has just forked holds it so until
/// its `exec`. A lock lasts as long as any copy of the descriptor, which makes it possible to wait for them all.
fn close(file: File, path: &Path) -> io::Result<Stamp> {
    // The kernel's own time stamps are too coarse to tell two quick writes apart.
    _ = file.set_modified(SystemTime::now());
    let (stamp, is_locked) = (Stamp::of(&file.metadata()?), file.try_lock().is_ok());
    drop(file);
    if is_locked && let Ok(reader) = File::open(path) {
        let began = Instant::now();
        while matches!(reader.try_lock_shared(), Err(TryLockError::WouldBlock)) && began.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_micros(50));
        }
        _ = reader.unlock();
    }
    Ok(stamp)
}
