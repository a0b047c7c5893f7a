//! Finds the manifests that concern a folder or a file.

use std::path::{Path, PathBuf};

use chiba_manifest::{OUTPUT_FOLDER, PACKAGE_FILE, WORKSPACE_FILE};
use walkdir::{DirEntry, WalkDir};

pub fn is_manifest(path: &Path) -> bool {
    path.ends_with(PACKAGE_FILE) || path.ends_with(WORKSPACE_FILE)
}

/// That of the nearest package at or above `folder`, and of the nearest workspace.
pub fn above(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let nearest = |name| folder.ancestors().map(|folder| folder.join(name)).find(|path| path.is_file());
    [PACKAGE_FILE, WORKSPACE_FILE].into_iter().filter_map(nearest)
}

pub fn below(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_searched = |entry: &DirEntry| entry.depth() == 0 || !is_left_out(entry.file_name().as_encoded_bytes());
    let entries = WalkDir::new(folder).into_iter().filter_entry(is_searched).flatten();
    entries.map(DirEntry::into_path).filter(|path| is_manifest(path) && path.is_file())
}

/// Whether [`below`] looks at `path`.
pub fn is_searched(folder: &Path, path: &Path) -> bool {
    path.strip_prefix(folder).is_ok_and(|inside| !inside.iter().any(|name| is_left_out(name.as_encoded_bytes())))
}

fn is_left_out(name: &[u8]) -> bool {
    name.starts_with(b".") || name == OUTPUT_FOLDER.as_bytes() || name == b"node_modules"
}
