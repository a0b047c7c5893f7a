//! Works out from file events what has to be read again.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Event, EventKind};

use super::places::{Interests, Places};
use crate::driver::Driver;
use crate::project::{Change, Role};

#[derive(Default)]
pub struct Changes {
    reload: Reload,
    /// By their package's place and their full name.
    files: BTreeMap<(String, String), PathBuf>,
    /// A save is answered by a build even if the text is the same; any other event only if something differs.
    saved: BTreeSet<PathBuf>,
    /// Some file of a plugin's code that changed.
    pub plugin_file: Option<PathBuf>,
}

#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reload {
    #[default]
    No,
    /// A plugin has a new folder, which it may well have made for itself.
    InCase,
    Yes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Touch {
    Saved,
    Created,
    Other,
}

impl Changes {
    pub fn note(&mut self, event: notify::Result<Event>, interests: &Interests) {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            // Events were lost.
            self.reload = Reload::Yes;
            return;
        };
        let touch = match event.kind {
            EventKind::Access(AccessKind::Close(AccessMode::Write))
            | EventKind::Modify(ModifyKind::Name(RenameMode::To) | ModifyKind::Data(_)) => Touch::Saved,
            // Each half of a rename has an event of its own too.
            EventKind::Access(_) | EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => return,
            EventKind::Create(_) => Touch::Created,
            _ => Touch::Other,
        };
        event.paths.iter().for_each(|path| self.note_path(path, touch, interests));
    }

    /// Whether a build that began before them is likely to be out of date.
    pub fn are_relevant(&self) -> bool {
        self.reload == Reload::Yes || !self.files.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        !self.call_for_reload() && self.files.is_empty()
    }

    pub fn call_for_reload(&self) -> bool {
        self.reload != Reload::No
    }

    /// The sources to read again, by their package's place and their full name.
    pub fn files(&self) -> &BTreeMap<(String, String), PathBuf> {
        &self.files
    }

    fn note_path(&mut self, path: &Path, touch: Touch, interests: &Interests) {
        let (is_structural, names) = (interests.is_structural(path), interests.names_of(path));
        if !is_structural && names.is_empty() {
            return;
        }
        // A new file is still being written, unless it is another name for an old one.
        if touch == Touch::Created && is_only_name_of_file(path) {
            return;
        }
        let metadata = path.symlink_metadata().ok();
        let is_file = metadata.as_ref().is_some_and(|metadata| metadata.is_file());
        let may_lead_on = metadata.is_some_and(|metadata| metadata.is_dir() || metadata.is_symlink());
        let mut matters = is_structural;
        for (name, role) in names {
            match role {
                Role::Plugin(_) if may_lead_on => self.reload = self.reload.max(Reload::InCase),
                Role::Plugin(description) if description.is_input(&name) => {
                    (self.reload, self.plugin_file) = (Reload::Yes, Some(path.to_owned()));
                }
                Role::Sources(territory) if may_lead_on && territory.reaches_into(&name) => {
                    (self.reload, matters) = (Reload::Yes, true);
                }
                Role::Sources(territory) if territory.contains(&name) => {
                    self.files.insert((territory.place.clone(), territory.full_name(&name)), path.to_owned());
                    matters = true;
                }
                _ => {}
            }
        }
        match interests.sources_linked_to(path) {
            Some(sources) if is_file => self.files.extend(sources.iter().map(|it| (it.clone(), path.to_owned()))),
            _ if is_structural => self.reload = Reload::Yes,
            _ => {}
        }
        if matters && touch == Touch::Saved {
            self.saved.insert(path.to_owned());
        }
    }

    pub fn apply(self, driver: &mut Driver, places: &mut Places) -> Change {
        let change = if self.reload == Reload::No {
            let rereads = self.files.iter().map(|((place, name), path)| driver.reread(place, name, path));
            rereads.fold(Change::Same, Change::max)
        } else {
            places.reload(driver)
        };
        if self.saved.iter().any(|path| driver.is_input(path)) { Change::Changed } else { change }
    }
}

pub fn is_only_name_of_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|file| file.is_file() && file.nlink() == 1)
}
