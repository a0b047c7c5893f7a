//! The sources as last read, kept equal to those of the session.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chiba_manifest::SourceSet;
use chiba_pipeline::{Diagnostic, Session};
use rustc_hash::FxHashSet;

use super::scan::{self, Found, Lookout};
use super::{Kind, Project, child_name, read_text};
use crate::problem::{self, Problem};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Same,
    Changed,
}

impl Change {
    pub fn between<T: PartialEq>(old: &T, new: &T) -> Self {
        if old == new { Self::Same } else { Self::Changed }
    }
}

#[derive(Default)]
pub struct Sources {
    /// That of the last good manifest, so that saves are still noticed while the manifest is broken.
    pub set: SourceSet,
    texts: BTreeMap<String, Arc<str>>,
    unreadable: BTreeMap<String, Problem>,
    scan_problems: Vec<Problem>,
    link_targets: FxHashSet<PathBuf>,
}

impl Sources {
    pub fn rescan(&mut self, project: &Project, session: &mut Session, lookout: &mut dyn Lookout) -> Change {
        let found = match &project.kind {
            Kind::Package => scan::scan(&project.root, &self.set, lookout),
            Kind::LoneFile(file) => lone_file(&project.root, file, lookout),
        };
        let mut change = Change::between(&self.scan_problems, &found.problems);
        (self.scan_problems, self.link_targets) = (found.problems, found.link_targets);
        let known = self.texts.keys().chain(self.unreadable.keys());
        for gone in known.filter(|name| !found.files.contains_key(*name)).cloned().collect::<Vec<_>>() {
            change = change.max(self.store(&gone, None, session));
        }
        found.files.iter().map(|(name, path)| self.reread(name, path, session)).fold(change, Change::max)
    }

    pub fn reread(&mut self, name: &str, path: &Path, session: &mut Session) -> Change {
        let state = match read_text(path, name) {
            Err(_) if matches!(path.try_exists(), Ok(false)) => None,
            state => Some(state),
        };
        self.store(name, state, session)
    }

    fn store(&mut self, name: &str, new: Option<Result<Arc<str>, Problem>>, session: &mut Session) -> Change {
        let old = self.texts.remove(name).map(Ok).or_else(|| self.unreadable.remove(name).map(Err));
        let change = Change::between(&old, &new);
        match (change, &old, &new) {
            (Change::Changed, _, Some(Ok(text))) => session.set_file(name, text.clone()),
            (Change::Changed, Some(Ok(_)), _) => session.remove_file(name),
            _ => {}
        }
        // An unchanged file keeps the text that it shares with the session.
        match if change == Change::Same { old } else { new } {
            Some(Ok(text)) => _ = self.texts.insert(name.to_owned(), text),
            Some(Err(problem)) => _ = self.unreadable.insert(name.to_owned(), problem),
            None => {}
        }
        change
    }

    /// What stands in the way of a build. Compiling without a file would only add false errors about its names.
    pub fn problems(&self, project: &Project) -> Vec<Diagnostic> {
        let problems = self.scan_problems.iter().chain(self.unreadable.values());
        let mut problems: Vec<_> = problems.map(|problem| (**problem).clone()).collect();
        if problems.is_empty() && self.texts.is_empty() {
            let message = match &project.kind {
                Kind::LoneFile(file) => format!("`{}` does not exist", file.display()),
                Kind::Package => {
                    format!("no source matches `{}`", self.set.included().collect::<Vec<_>>().join("`, `"))
                }
            };
            problems.push(*problem::error("no-sources", message));
        }
        problems
    }

    /// In the order of their names.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.texts.iter().map(|(name, text)| (name.as_str(), &**text))
    }

    pub fn is_link_target(&self, real: &Path) -> bool {
        self.link_targets.contains(real)
    }
}

fn lone_file(root: &Path, file: &Path, lookout: &mut dyn Lookout) -> Found {
    let path = root.join(file);
    lookout.follow(&path);
    let link_targets = path.canonicalize().into_iter().collect();
    Found { files: [(child_name("", file.as_os_str()), path)].into(), link_targets, problems: Vec::new() }
}
