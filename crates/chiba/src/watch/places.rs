//! What is watched. Each folder is watched by its real path and on its own, so `target/` raises no events.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use chiba_pipeline::{Diagnostic, bug};
use notify::{EventKindMask, NullWatcher, RecommendedWatcher, RecursiveMode, Watcher};
use rustc_hash::{FxHashMap, FxHashSet};

use super::inbox::Inbox;
use crate::driver::Driver;
use crate::problem::{self, Problem};
use crate::project::{Change, Lookout, Role, child_name};

/// As many as the system follows in one path.
const MOST_LINKS: usize = 40;
/// How long a manifest that has just been emptied is taken to be in the middle of a save.
const PATIENCE_WITH_WRITER: Duration = Duration::from_millis(500);

pub struct Places {
    watcher: Box<dyn Watcher>,
    inbox: Arc<Inbox>,
    /// Filled by a reload, which then hands them to the inbox.
    interests: Interests,
    /// The folders that the last complete reload watched.
    previous: FxHashSet<PathBuf>,
    watches_begun: usize,
    /// Says that some changes will go unnoticed.
    pub warning: Option<Diagnostic>,
}

/// Tells which events matter without the driver, which is busy during a build.
#[derive(Default)]
pub struct Interests {
    watched: FxHashSet<PathBuf>,
    /// The folders that may hold sources or a plugin's code, with their names in that package or plugin.
    folders: FxHashMap<PathBuf, Vec<(String, Role)>>,
    /// Manifests, links and what links lead to: a change to one may change which files are sources. Each has
    /// the number of ways that touch it.
    waypoints: FxHashMap<PathBuf, usize>,
    /// The files that are sources by way of links, with the place and the full name that each link gives them.
    linked_sources: FxHashMap<PathBuf, Vec<(String, String)>>,
}

impl Interests {
    /// Whether a change at `path` calls for a reload.
    pub fn is_structural(&self, path: &Path) -> bool {
        self.waypoints.contains_key(path) || self.watched.contains(path)
    }

    /// The sources that `path` is, if that is the only reason why it is a waypoint.
    pub fn sources_linked_to(&self, path: &Path) -> Option<&Vec<(String, String)>> {
        self.linked_sources.get(path).filter(|sources| self.waypoints.get(path) == Some(&sources.len()))
    }

    /// What `path` is called in each package or plugin whose folders hold it.
    pub fn names_of(&self, path: &Path) -> Vec<(String, &Role)> {
        let folders = path.parent().and_then(|folder| self.folders.get(folder)).into_iter().flatten();
        folders.map(|(folder, role)| (child_name(folder, path.file_name().unwrap_or_default()), role)).collect()
    }
}

impl Places {
    pub fn new(inbox: Arc<Inbox>) -> Result<Self, Problem> {
        // Neither our own reads nor a save in progress are wanted, but only Linux tells when a save is complete.
        let saves = if cfg!(target_os = "linux") { EventKindMask::ACCESS_CLOSE } else { EventKindMask::MODIFY_DATA };
        let kinds = saves | (EventKindMask::CORE - EventKindMask::MODIFY_DATA);
        let recipient = inbox.clone();
        let handler = move |event| recipient.post(event);
        let watcher = RecommendedWatcher::new(handler, notify::Config::default().with_event_kinds(kinds))
            .map_err(|cause| problem::error("io", format!("cannot watch for changes: {cause}")))?;
        Ok(Self { watcher: Box::new(watcher), ..Self::deaf(inbox) })
    }

    /// It only sorts the events that others post.
    pub fn deaf(inbox: Arc<Inbox>) -> Self {
        let (interests, previous, watches_begun, warning) = Default::default();
        Self { watcher: Box::new(NullWatcher), inbox, interests, previous, watches_begun, warning }
    }

    /// Reads the whole project. Each watch is set again, since a path may now name another folder.
    pub fn reload(&mut self, driver: &mut Driver) -> Change {
        self.warning = None;
        // Even after a bug, the inbox must stop holding events. Those in what was read so far are then heard.
        let change = bug::catch(|| driver.reload(self));
        for folder in self.previous.difference(&self.interests.watched) {
            _ = self.watcher.unwatch(folder);
        }
        self.previous.clone_from(&self.interests.watched);
        self.inbox.sort_by(std::mem::take(&mut self.interests));
        change.unwrap_or_else(|bug| bug.resume())
    }

    fn watch(&mut self, folder: &Path) {
        if self.interests.watched.contains(folder) {
            return;
        }
        match self.watcher.watch(folder, RecursiveMode::NonRecursive) {
            Ok(()) => {
                self.interests.watched.insert(folder.to_owned());
                self.watches_begun += usize::from(!self.previous.contains(folder));
            }
            // The watch on its parent tells when it is back.
            Err(_) if !folder.exists() => {}
            Err(cause) => {
                let message = format!("changes in `{}` will go unnoticed: {cause}", folder.display());
                self.warning.get_or_insert(problem::as_warning(*problem::error("io", message)));
            }
        }
    }
}

impl Lookout for Places {
    fn folder(&mut self, real: &Path, name: &str, role: Role) {
        self.watch(real);
        self.interests.folders.entry(real.to_owned()).or_default().push((name.to_owned(), role));
    }

    fn linked_source(&mut self, real: &Path, place: &str, name: String) {
        self.interests.linked_sources.entry(real.to_owned()).or_default().push((place.to_owned(), name));
    }

    fn watches_begun(&self) -> usize {
        self.watches_begun
    }

    // An empty manifest is valid, and building by it would throw away the plugins and their answers.
    fn await_writer(&mut self, path: &Path) {
        let is_fresh = |file: &fs::Metadata| {
            file.modified().is_ok_and(|time| time.elapsed().unwrap_or_default() < PATIENCE_WITH_WRITER)
        };
        let began = Instant::now();
        while began.elapsed() < PATIENCE_WITH_WRITER
            && fs::metadata(path).is_ok_and(|it| it.len() == 0 && is_fresh(&it))
        {
            thread::sleep(Duration::from_millis(1));
        }
    }

    fn follow(&mut self, path: &Path) {
        // A link may be repointed before its folder is watched, so the way is traced until it holds still.
        let mut previous = Vec::new();
        loop {
            let way = waypoints(path);
            if way == previous {
                return way.into_iter().for_each(|point| *self.interests.waypoints.entry(point).or_default() += 1);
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
