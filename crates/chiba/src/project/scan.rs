//! Finds a package's sources. The walk is our own because a watch must begin on each folder before it is listed.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsStr;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use chiba_plugin_process::Description;
use rustc_hash::FxHashSet;

use super::Territory;
use crate::problem::{self, Problem};

/// Why a folder is read.
#[derive(Clone)]
pub enum Role {
    Sources(Arc<Territory>),
    Plugin(Arc<Description>),
}

/// Hears of each place just before it is read.
pub trait Lookout {
    /// `real` has no links in it; `name` is relative to the package's or the plugin's folder.
    fn folder(&mut self, real: &Path, name: &str, role: Role);

    /// What `path` leads to matters, and so does every link on the way.
    fn follow(&mut self, path: &Path);

    /// The file at `real`, where a link that was just followed ends, is the source `name` of the package at `place`.
    fn linked_source(&mut self, _real: &Path, _place: &str, _name: String) {}

    /// Grows with each folder in which an earlier change would have gone unnoticed.
    fn watches_begun(&self) -> usize;

    /// The manifest at `path` was empty. Returns once a save that may be under way has had time to fill it.
    fn await_writer(&mut self, _path: &Path) {}
}

pub struct Unwatched;

impl Lookout for Unwatched {
    fn folder(&mut self, _real: &Path, _name: &str, _role: Role) {}

    fn follow(&mut self, _path: &Path) {}

    fn watches_begun(&self) -> usize {
        0
    }
}

#[derive(Default)]
pub struct Found {
    /// The path to read for each full name.
    pub files: BTreeMap<String, PathBuf>,
    /// The files that are sources by way of a link.
    pub link_targets: FxHashSet<PathBuf>,
    pub problems: Vec<Problem>,
}

struct Scan<'a> {
    set: &'a Arc<Territory>,
    lookout: &'a mut dyn Lookout,
    /// Real paths, so that what has several names counts once and a loop of links ends.
    seen: FxHashSet<PathBuf>,
    folders: Vec<(PathBuf, String)>,
    /// Followed last, so that a file's own name wins over a link's.
    links: VecDeque<(PathBuf, String)>,
    /// Links that lead nowhere, and have no source's name. They matter only if there is no source at all.
    dead_ends: Vec<Problem>,
    found: Found,
}

pub fn scan(root: &Path, set: &Arc<Territory>, lookout: &mut dyn Lookout) -> Found {
    let (seen, folders, links, dead_ends, found) = Default::default();
    let mut scan = Scan { set, lookout, seen, folders, links, dead_ends, found };
    scan.add_folder(root.canonicalize().unwrap_or_else(|_| root.to_owned()), String::new());
    loop {
        if let Some((real, name)) = scan.folders.pop() {
            scan.list(&real, &name);
        } else if let Some((link, name)) = scan.links.pop_front() {
            scan.follow(link, name);
        } else {
            if scan.found.files.is_empty() {
                scan.found.problems.append(&mut scan.dead_ends);
            }
            return scan.found;
        }
    }
}

impl Scan<'_> {
    fn list(&mut self, folder: &Path, folder_name: &str) {
        self.lookout.folder(folder, folder_name, Role::Sources(self.set.clone()));
        let mut entries = match fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Ok(entries) => entries,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return,
            Err(cause) => return self.found.problems.push(problem::cannot("list", folder)(cause)),
        };
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in entries {
            let name = child_name(folder_name, &entry.file_name());
            match entry.file_type() {
                Ok(kind) if kind.is_dir() || kind.is_symlink() => {
                    if !self.set.reaches_into(&name) {
                        continue;
                    } else if kind.is_dir() {
                        self.add_folder(entry.path(), name);
                    } else {
                        self.links.push_back((entry.path(), name));
                    }
                }
                _ if self.set.contains(&name) => self.add_file(entry.path(), name),
                _ => {}
            }
        }
    }

    fn follow(&mut self, link: PathBuf, name: String) {
        self.lookout.follow(&link);
        match link.canonicalize() {
            // A link to a folder above itself is a loop.
            Ok(real) if link.starts_with(&real) => {}
            Ok(real) if real.is_dir() => self.add_folder(real, name),
            Ok(_) if !self.set.contains(&name) => {}
            Ok(real) => {
                self.found.link_targets.insert(real.clone());
                if !self.seen.contains(&real) {
                    self.lookout.linked_source(&real, &self.set.place, self.set.full_name(&name));
                }
                self.add_file(real, name);
            }
            Err(cause) => {
                let may_hide_source = self.set.contains(&name) || cause.kind() == io::ErrorKind::PermissionDenied;
                let list = if may_hide_source { &mut self.found.problems } else { &mut self.dead_ends };
                list.push(problem::cannot("follow the link", Path::new(&self.set.full_name(&name)))(cause));
            }
        }
    }

    fn add_folder(&mut self, real: PathBuf, name: String) {
        if self.seen.insert(real.clone()) {
            self.folders.push((real, name));
        }
    }

    fn add_file(&mut self, real: PathBuf, name: String) {
        if self.seen.insert(real.clone()) {
            self.found.files.insert(self.set.full_name(&name), real);
        }
    }
}

/// The name of an entry in `folder`. Bytes that are not UTF-8 are spelt out, so names differ.
pub fn child_name(folder: &str, entry: &OsStr) -> String {
    let mut name = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    for chunk in entry.as_encoded_bytes().utf8_chunks() {
        name.push_str(chunk.valid());
        for byte in chunk.invalid() {
            _ = write!(name, "\\x{byte:02X}");
        }
    }
    name
}
