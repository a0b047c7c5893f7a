//! What is watched. Each folder is watched by its real path and on its own, so `target/` raises no events.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use chiba_pipeline::{Diagnostic, Severity};
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Message;
use crate::driver::Driver;
use crate::problem::{self, Problem};
use crate::project::{Change, Lookout, child_name};

/// As many as the system follows in one path.
const MOST_LINKS: usize = 40;

pub struct Places {
    watcher: RecommendedWatcher,
    watched: FxHashSet<PathBuf>,
    /// The folders that may hold sources, with their names relative to the root.
    folders: FxHashMap<PathBuf, String>,
    /// The manifest, links and what links lead to: a change to one may change which files are sources.
    waypoints: FxHashSet<PathBuf>,
    /// Says that some changes will go unnoticed.
    pub warning: Option<Diagnostic>,
}

impl Places {
    pub fn new(events: Sender<Message>) -> Result<Self, Problem> {
        // Neither our own reads nor a save in progress are wanted, but only Linux tells when a save is complete.
        let saves = if cfg!(target_os = "linux") { EventKindMask::ACCESS_CLOSE } else { EventKindMask::MODIFY_DATA };
        let kinds = saves | (EventKindMask::CORE - EventKindMask::MODIFY_DATA);
        let handler = move |event| _ = events.send(Message::Files(event));
        let watcher = RecommendedWatcher::new(handler, notify::Config::default().with_event_kinds(kinds))
            .map_err(|cause| problem::error("io", format!("cannot watch for changes: {cause}")))?;
        let (watched, folders, waypoints, warning) = Default::default();
        Ok(Self { watcher, watched, folders, waypoints, warning })
    }

    /// Reads the whole project. Each watch is set again, since a path may now name another folder.
    pub fn reload(&mut self, driver: &mut Driver) -> Change {
        let previous = std::mem::take(&mut self.watched);
        (self.folders, self.waypoints, self.warning) = Default::default();
        let change = driver.reload(self);
        for folder in previous.difference(&self.watched) {
            _ = self.watcher.unwatch(folder);
        }
        change
    }

    /// Whether a change at `path` calls for a reload.
    pub fn is_structural(&self, path: &Path) -> bool {
        self.waypoints.contains(path) || self.watched.contains(path)
    }

    /// The name relative to the root, if `path` lies in a folder that may hold sources.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        Some(child_name(self.folders.get(path.parent()?)?, path.file_name()?))
    }

    fn watch(&mut self, folder: &Path) {
        if self.watched.contains(folder) {
            return;
        }
        match self.watcher.watch(folder, RecursiveMode::NonRecursive) {
            Ok(()) => _ = self.watched.insert(folder.to_owned()),
            // The watch on its parent tells when it is back.
            Err(_) if !folder.exists() => {}
            Err(cause) => {
                let message = format!("changes in `{}` will go unnoticed: {cause}", folder.display());
                self.warning
                    .get_or_insert(Diagnostic { severity: Severity::Warning, ..*problem::error("io", message) });
            }
        }
    }
}

impl Lookout for Places {
    fn folder(&mut self, real: &Path, name: &str) {
        self.watch(real);
        self.folders.insert(real.to_owned(), name.to_owned());
    }

    fn follow(&mut self, path: &Path) {
        // A link may be repointed before its folder is watched, so the way is traced until it holds still.
        let mut previous = Vec::new();
        loop {
            let way = waypoints(path);
            if way == previous {
                return self.waypoints.extend(way);
            }
            way.iter().filter_map(|point| point.parent()).for_each(|folder| self.watch(folder));
            previous = way;
        }
    }
}

/// Each link that the absolute `path` goes through, and then where it ends or first goes missing.
fn waypoints(path: &Path) -> Vec<PathBuf> {
    let steps = |path: &Path| path.iter().rev().map(ToOwned::to_owned).collect::<Vec<_>>();
    let (mut pending, mut real, mut points) = (steps(path), PathBuf::new(), Vec::new());
    while let Some(step) = pending.pop() {
        match step.to_str() {
            Some(".") => continue,
            Some("..") => _ = real.pop(),
            _ => real.push(step),
        }
        match fs::read_link(&real) {
            Ok(target) if points.len() < MOST_LINKS => {
                points.push(real.clone());
                real.pop();
                pending.extend(steps(&target));
            }
            Err(cause) if cause.kind() == ErrorKind::InvalidInput => {}
            _ => break,
        }
    }
    points.push(real);
    points
}
