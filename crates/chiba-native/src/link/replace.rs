//! Replacing an executable in one step, or not at all.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::LinkError;

/// How a file came to its place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moved {
    /// What was there now has the file's old name.
    Exchanged,
    IntoVacancy,
    /// The file system cannot exchange.
    Over,
}

/// `make` gets a scratch folder, and the path in it of the file that is to become `out`.
pub fn replace(out: &Path, make: impl FnOnce(&Path, &Path) -> Result<(), LinkError>) -> Result<(), LinkError> {
    let cannot_write = |error| LinkError::Io { path: out.to_owned(), error };
    // A rename cannot cross file systems.
    let scratch = folder_for(out).and_then(|folder| tempfile::Builder::new().prefix(".chiba-link-").tempdir_in(folder));
    let scratch = scratch.map_err(cannot_write)?;
    let executable = scratch.path().join("program");
    make(scratch.path(), &executable)?;
    move_into_place(&executable, out).map(drop).map_err(cannot_write)
}

/// Makes the folder of `out`. Its path is absolute, so no linker takes it for an option.
pub fn folder_for(out: &Path) -> io::Result<PathBuf> {
    if fs::metadata(out).is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it exists, and is not an ordinary file"));
    }
    let mut folder = std::path::absolute(out)?;
    folder.pop();
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// An exchange is also quicker than a rename onto a file, for which ext4 starts writing the data to the disk.
pub fn move_into_place(file: &Path, out: &Path) -> io::Result<Moved> {
    let moved = match fs::symlink_metadata(out) {
        Ok(existing) if existing.is_file() && exchange(file, out) => return Ok(Moved::Exchanged),
        Ok(existing) if existing.is_file() => Moved::Over,
        _ => Moved::IntoVacancy,
    };
    fs::rename(file, out).map(|()| moved)
}

#[cfg(target_os = "linux")]
fn exchange(first: &Path, second: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn exchange(_: &Path, _: &Path) -> bool {
    false
}
