//! Where a build's results go.

use std::fs::{self, Permissions};
use std::hash::BuildHasher;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use chiba_manifest::OUTPUT_FOLDER;
use rustc_hash::{FxBuildHasher, FxHashSet};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::args::Options;
use crate::problem::{self, Problem};

/// The place of an executable, in a folder that exists.
pub struct Executable {
    path: PathBuf,
    /// Removed on drop.
    scratch: Option<TempDir>,
}

impl Executable {
    pub fn at(path: &Path) -> Result<Self, Problem> {
        // Linking renames a file onto this path, which would replace even a device.
        let old = fs::metadata(path).ok();
        let is_special = old.as_ref().is_some_and(|metadata| !metadata.is_file());
        if is_special || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            let message = format!("cannot write the executable to `{}`, which is not a regular file", path.display());
            return Err(problem::error("bad-output", message));
        }
        let path = path::absolute(path).map_err(problem::cannot("write", path))?;
        if let Some(folder) = path.parent().filter(|_| old.is_none()) {
            fs::create_dir_all(folder).map_err(problem::cannot("create", folder))?;
        }
        Ok(Self { path, scratch: None })
    }

    pub fn temporary(name: &str) -> Result<Self, Problem> {
        let scratch = tempfile::Builder::new().prefix("chiba-").permissions(Permissions::from_mode(0o700)).tempdir();
        let scratch = scratch.map_err(problem::cannot("create a folder in", &std::env::temp_dir()))?;
        Ok(Self { path: scratch.path().join(name), scratch: Some(scratch) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The path, unless the file goes away with the command.
    pub fn lasting_path(&self) -> Option<&Path> {
        self.scratch.is_none().then_some(&self.path)
    }
}

/// A file that is written under another name, and then put in its place. It is removed on drop.
pub struct Staged {
    path: PathBuf,
    destination: PathBuf,
    _folder: TempDir,
}

impl Staged {
    pub fn for_file(destination: &Path) -> Result<Self, Problem> {
        let folder = TempDir::new_in(destination.parent().unwrap_or(destination));
        let folder = folder.map_err(problem::cannot("write", destination))?;
        let path = folder.path().join(destination.file_name().unwrap_or_default());
        Ok(Self { path, destination: destination.to_owned(), _folder: folder })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn publish(self) -> Result<(), Problem> {
        fs::rename(&self.path, &self.destination).map_err(problem::cannot("write", &self.destination))
    }
}

pub fn cache_override() -> Option<PathBuf> {
    variable("CHIBA_CACHE_DIR")
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn profile_folder(root: &Path, options: &Options) -> PathBuf {
    root.join(OUTPUT_FOLDER).join(options.target.name()).join(options.profile())
}

fn user_cache() -> Option<PathBuf> {
    cache_override()
        .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("chiba")))
        .or_else(|| Some(std::env::home_dir()?.join(".cache/chiba")))
}

/// Where the language server keeps files, as it writes none into a project.
pub fn editor_cache() -> PathBuf {
    user_cache().and_then(|it| std::path::absolute(it).ok()).unwrap_or_else(|| std::env::temp_dir().join("chiba"))
}

/// A lone file has no `target/`, so it builds into a folder of its own in the user's cache.
pub fn lone_folder(file: &Path, options: &Options) -> Result<PathBuf, Problem> {
    let cache = user_cache()
        .ok_or_else(|| problem::error_with_help("bad-output", "there is no home folder to build in", "give `--out`"))?;
    let key = FxBuildHasher.hash_one(file.canonicalize().as_deref().unwrap_or(file).as_os_str());
    Ok(cache.join(format!("files/{key:016x}")).join(options.target.name()).join(options.profile()))
}

pub fn remove_all_but(folder: &Path, kept: &FxHashSet<&Path>) -> Result<(), Problem> {
    for entry in WalkDir::new(folder).follow_root_links(false).contents_first(true).into_iter().flatten() {
        let removal = match entry.path() {
            path if entry.file_type().is_dir() => fs::remove_dir(path),
            path if entry.file_type().is_file() && kept.contains(path) => continue,
            path => fs::remove_file(path),
        };
        match removal {
            Err(cause) if matches!(cause.kind(), io::ErrorKind::DirectoryNotEmpty | io::ErrorKind::NotFound) => {}
            removal => removal.map_err(problem::cannot("remove", entry.path()))?,
        }
    }
    Ok(())
}

/// A reader sees the old contents or the new, never a part.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
