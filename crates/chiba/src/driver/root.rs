//! The session of one root package, and what it has been told.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use chiba_cache::Store;
use chiba_pipeline::{Config, PackageName, Session};

use crate::artifacts::ArtifactFolder;
use crate::problem::{self, Problem};
use crate::project::{Plan, Sources};
use crate::report::Reporter;

/// The package that a file belongs to; `None` is the root.
type Owner = Option<PackageName>;

pub struct Root {
    pub session: Session,
    pub config: Config,
    pub artifacts: ArtifactFolder,
    /// The package's, as of the last reload.
    pub folder: PathBuf,
    /// The session's packages by their places, unless the project was read again since.
    owners: Option<BTreeMap<String, Owner>>,
    files: BTreeMap<String, (Owner, Arc<str>)>,
}

impl Root {
    pub fn new(jobs: NonZeroUsize, reporter: Arc<Reporter>, cache: Option<Arc<Store>>) -> Result<Self, Problem> {
        let session = Session::new(jobs, reporter, cache).map_err(|cause| {
            problem::error_with_help("io", format!("cannot start the compiler's threads: {cause}"), "try a lower `-j`")
        })?;
        let (config, artifacts, folder, files) = Default::default();
        Ok(Self { session, config, artifacts, folder, owners: None, files })
    }

    pub fn is_current(&self) -> bool {
        self.owners.is_some()
    }

    pub fn fall_behind(&mut self) {
        self.owners = None;
    }

    pub fn catch_up(&mut self, plan: &Plan<'_>, config: Config, sources: &BTreeMap<String, Sources>) {
        let owners = plan.owners();
        let files = owners.iter().flat_map(|(place, owner)| {
            sources[place].texts.iter().map(move |(name, text)| (name.clone(), (owner.clone(), text.clone())))
        });
        let mut old = std::mem::replace(&mut self.files, files.collect());
        old.retain(|name, (owner, _)| {
            let stays = self.files.get(name).is_some_and(|(new_owner, _)| new_owner == owner);
            if !stays {
                self.session.remove_file(name);
            }
            stays
        });
        self.session.configure(config.clone());
        for (name, (owner, text)) in &self.files {
            if !old.get(name).is_some_and(|(_, old)| Arc::ptr_eq(old, text)) {
                feed(&mut self.session, owner, name, text);
            }
        }
        (self.owners, self.config) = (Some(owners), config);
    }

    /// Passes on an edit or a removal in the package at `place`, if the session has that package and is current.
    pub fn set_file(&mut self, place: &str, name: &str, text: Option<&Arc<str>>) {
        let Some(owner) = self.owners.as_ref().and_then(|owners| owners.get(place)) else { return };
        if let Some(text) = text {
            feed(&mut self.session, owner, name, text);
            self.files.insert(name.to_owned(), (owner.clone(), text.clone()));
        } else if self.files.remove(name).is_some() {
            self.session.remove_file(name);
        }
    }
}

fn feed(session: &mut Session, owner: &Owner, name: &str, text: &Arc<str>) {
    match owner {
        Some(package) => session.set_file_in(package, name, text.clone()),
        None => session.set_file(name, text.clone()),
    }
}
