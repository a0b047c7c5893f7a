//! Works out from file events what has to be read again.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Event, EventKind};

use super::places::Places;
use crate::driver::Driver;
use crate::project::Change;

#[derive(Default)]
pub struct Changes {
    reload: bool,
    files: BTreeMap<String, PathBuf>,
    /// A save is answered by a build even if the text is the same; any other event only if something differs.
    saved: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Touch {
    Saved,
    Created,
    Other,
}

impl Changes {
    pub fn note(&mut self, event: notify::Result<Event>, driver: &Driver, places: &Places) {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            // Events were lost.
            self.reload = true;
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
        event.paths.iter().for_each(|path| self.note_path(path, touch, driver, places));
    }

    fn note_path(&mut self, path: &Path, touch: Touch, driver: &Driver, places: &Places) {
        let (is_structural, name) = (places.is_structural(path), places.name_of(path));
        if !is_structural && name.is_none() {
            return;
        }
        let metadata = path.symlink_metadata().ok();
        // A new file is still being written, unless it is another name for an old one.
        if touch == Touch::Created && metadata.as_ref().is_some_and(|file| file.is_file() && file.nlink() == 1) {
            return;
        }
        let may_lead_on = metadata.is_some_and(|metadata| metadata.is_dir() || metadata.is_symlink());
        match name {
            _ if is_structural => self.reload = true,
            Some(name) if may_lead_on && driver.source_set().reaches_into(&name) => self.reload = true,
            Some(name) if driver.source_set().contains(&name) => _ = self.files.insert(name, path.to_owned()),
            _ => return,
        }
        self.saved |= touch == Touch::Saved && driver.is_input(path);
    }

    pub fn apply(self, driver: &mut Driver, places: &mut Places) -> Change {
        let change = if self.reload {
            places.reload(driver)
        } else {
            self.files.iter().map(|(name, path)| driver.reread(name, path)).fold(Change::Same, Change::max)
        };
        if self.saved { Change::Changed } else { change }
    }
}
