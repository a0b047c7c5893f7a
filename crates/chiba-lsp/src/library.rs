//! Read-only copies of the prelude and of the sources that plugins ship, so that any editor can open them.
//!
//! A session calls such a file `<owner>/name`. Its copy is `digest/owner/name`, so a copy's text never changes.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use chiba_digest::Digest;

use crate::uri;

pub struct Library {
    folder: PathBuf,
}

impl Library {
    pub fn new(cache_folder: &Path) -> Self {
        Self { folder: uri::real(&cache_folder.join("sources")) }
    }

    pub fn has_name(name: &str) -> bool {
        split(name).is_some()
    }

    /// Makes the copy if need be. If that fails, the editor will say that it cannot open the path.
    pub fn copy(&self, name: &str, text: &str) -> Option<PathBuf> {
        let (owner, inside) = split(name)?;
        let mut path = self.folder.join(format!("{:016x}", Digest::of_bytes(text.as_bytes()).short()));
        let parts = Path::new(owner).components().chain(Path::new(inside).components());
        path.extend(parts.filter(|part| matches!(part, Component::Normal(_))));
        if !fs::read(&path).is_ok_and(|present| present == text.as_bytes()) {
            _ = write_read_only(&path, text);
        }
        Some(path)
    }

    /// What sessions call the file of which `path` is a copy.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        let (_digest, rest) = path.strip_prefix(&self.folder).ok()?.to_str()?.split_once('/')?;
        rest.split_once('/').map(|(owner, inside)| format!("<{owner}>/{inside}"))
    }
}

fn split(name: &str) -> Option<(&str, &str)> {
    name.strip_prefix('<')?.split_once(">/")
}

fn write_read_only(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(Permissions::from_mode(0o444))?;
    file.persist(path)?;
    Ok(())
}
