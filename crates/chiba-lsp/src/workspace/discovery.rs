//! Finds the manifests that concern a folder or a file.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};

use chiba_manifest::{OUTPUT_FOLDER, PACKAGE_FILE, WORKSPACE_FILE};
use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use walkdir::{DirEntry, WalkDir};

use crate::host::Bell;

/// The system allows a user only so many watches, and the projects need theirs more.
const MOST_WATCHES: usize = 4096;

/// Searches folders, and hears of new manifests in them.
#[derive(Default)]
pub struct Scout {
    /// `None` if the client does the watching, or the system refuses.
    watch: Option<(RecommendedWatcher, Receiver<PathBuf>)>,
    watches: usize,
}

impl Scout {
    pub fn watching(bell: Bell) -> Self {
        let (sender, news) = mpsc::channel();
        let hear = move |event: notify::Result<Event>| {
            for path in event.into_iter().flat_map(|it| it.paths).filter(|path| is_manifest(path) || path.is_dir()) {
                _ = sender.send(path);
                bell();
            }
        };
        let kinds = EventKindMask::CREATE | EventKindMask::MODIFY_NAME;
        let watcher = RecommendedWatcher::new(hear, Config::default().with_event_kinds(kinds));
        Self { watch: watcher.ok().map(|watcher| (watcher, news)), watches: 0 }
    }

    /// The manifests at or below `path`.
    pub fn search(&mut self, path: &Path) -> Vec<PathBuf> {
        let mut found = Vec::new();
        // A folder is watched before it is listed, so the walk goes one level at a time.
        let mut pending = vec![path.to_owned()];
        while let Some(path) = pending.pop() {
            if !path.is_dir() {
                found.extend(Some(path).filter(|path| is_manifest(path)));
                continue;
            }
            if let Some((watcher, _)) = self.watch.as_mut().filter(|_| self.watches < MOST_WATCHES) {
                self.watches += usize::from(watcher.watch(&path, RecursiveMode::NonRecursive).is_ok());
            }
            let is_wanted = |entry: &DirEntry| match entry.file_type().is_dir() {
                true => !is_left_out(entry.file_name().as_encoded_bytes()),
                false => is_manifest(entry.path()) && entry.path().is_file(),
            };
            let entries = WalkDir::new(path).min_depth(1).max_depth(1).into_iter().flatten();
            pending.extend(entries.filter(is_wanted).map(DirEntry::into_path));
        }
        found
    }

    /// The manifests and folders that have appeared.
    pub fn take_news(&self) -> Vec<PathBuf> {
        self.watch.iter().flat_map(|(_, news)| news.try_iter()).collect()
    }
}

pub fn is_manifest(path: &Path) -> bool {
    path.ends_with(PACKAGE_FILE) || path.ends_with(WORKSPACE_FILE)
}

/// That of the nearest package at or above `folder`, and of the nearest workspace.
pub fn above(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let nearest = |name| folder.ancestors().map(|folder| folder.join(name)).find(|path| path.is_file());
    [PACKAGE_FILE, WORKSPACE_FILE].into_iter().filter_map(nearest)
}

/// Whether a search of `folder` looks at `path`.
pub fn is_searched(folder: &Path, path: &Path) -> bool {
    path.strip_prefix(folder).is_ok_and(|inside| !inside.iter().any(|name| is_left_out(name.as_encoded_bytes())))
}

fn is_left_out(name: &[u8]) -> bool {
    name.starts_with(b".") || name == OUTPUT_FOLDER.as_bytes() || name == b"node_modules"
}
