//! One package's sources as last read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chiba_manifest::SourceSet;
use chiba_pipeline::Diagnostic;
use rustc_hash::FxHashSet;

use super::graph::{Graph, PackageNode};
use super::reading::relative_name;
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

/// Which files are a package's sources. Its methods take names relative to the package's folder.
#[derive(Default)]
pub struct Territory {
    /// See [`PackageNode::place`].
    pub place: String,
    set: SourceSet,
    /// The folders within it that are other packages of the build.
    enclaves: Vec<String>,
}

impl Territory {
    pub fn of(node: &PackageNode, graph: &Graph) -> Self {
        let others = graph.packages.values().map(|other| &other.folder);
        let inner = others.filter(|other| **other != node.folder && other.starts_with(&node.folder));
        let enclaves = inner.map(|other| relative_name(&node.folder, other)).collect();
        Self { place: node.place.clone(), set: node.manifest.sources.clone(), enclaves }
    }

    pub fn contains(&self, file: &str) -> bool {
        self.set.contains(file)
    }

    pub fn reaches_into(&self, folder: &str) -> bool {
        self.set.reaches_into(folder) && !self.enclaves.iter().any(|enclave| enclave == folder)
    }

    /// The name relative to the project's folder, which is the one that diagnostics show.
    pub fn full_name(&self, name: &str) -> String {
        child_name(&self.place, name.as_ref())
    }
}

/// Files go by their full names here.
#[derive(Default)]
pub struct Sources {
    pub territory: Arc<Territory>,
    pub texts: BTreeMap<String, Arc<str>>,
    /// Where the last scan found each.
    pub paths: BTreeMap<String, PathBuf>,
    unreadable: BTreeMap<String, Problem>,
    scan_problems: Vec<Problem>,
    link_targets: FxHashSet<PathBuf>,
}

impl Sources {
    pub fn rescan(&mut self, project: &Project, lookout: &mut dyn Lookout) -> Change {
        let found = match &project.kind {
            Kind::LoneFile(file) => lone_file(&project.root, file, lookout),
            _ => scan::scan(&project.root.join(&self.territory.place), &self.territory, lookout),
        };
        let mut change = Change::between(&self.scan_problems, &found.problems);
        (self.scan_problems, self.link_targets) = (found.problems, found.link_targets);
        let known = self.texts.keys().chain(self.unreadable.keys());
        for gone in known.filter(|name| !found.files.contains_key(*name)).cloned().collect::<Vec<_>>() {
            change = change.max(self.store(&gone, None));
        }
        change = found.files.iter().map(|(name, path)| self.reread(name, path)).fold(change, Change::max);
        self.paths = found.files;
        change
    }

    pub fn reread(&mut self, name: &str, path: &Path) -> Change {
        let state = match read_text(path, name) {
            Err(_) if matches!(path.try_exists(), Ok(false)) => None,
            state => Some(state),
        };
        self.store(name, state)
    }

    fn store(&mut self, name: &str, new: Option<Result<Arc<str>, Problem>>) -> Change {
        let old = self.texts.remove(name).map(Ok).or_else(|| self.unreadable.remove(name).map(Err));
        let change = Change::between(&old, &new);
        // An unchanged file keeps the text that it shares with the sessions.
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
            let globs: Vec<_> = self.territory.set.included().map(|glob| self.territory.full_name(glob)).collect();
            let message = match &project.kind {
                Kind::LoneFile(file) => format!("`{}` does not exist", file.display()),
                _ => format!("no source matches `{}`", globs.join("`, `")),
            };
            problems.push(*problem::error("no-sources", message));
        }
        problems
    }

    /// Whether there are any [`Self::problems`].
    pub fn has_problems(&self) -> bool {
        self.texts.is_empty() || !self.scan_problems.is_empty() || !self.unreadable.is_empty()
    }

    /// Whether some source that is not `excused` could not be found or read.
    pub fn lacks_any_but(&self, excused: &dyn Fn(&str) -> bool) -> bool {
        !self.scan_problems.is_empty() || self.unreadable.keys().any(|name| !excused(name))
    }

    pub fn link_targets(&self) -> impl Iterator<Item = &PathBuf> {
        self.link_targets.iter()
    }
}

fn lone_file(root: &Path, file: &Path, lookout: &mut dyn Lookout) -> Found {
    let path = root.join(file);
    lookout.follow(&path);
    let link_targets = path.canonicalize().into_iter().collect();
    Found { files: [(child_name("", file.as_os_str()), path)].into(), link_targets, problems: Vec::new() }
}
