//! What the server needs of the command that runs it, which knows how projects lie on the disk.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use chiba_pipeline::{Config, Diagnostic, PackageName};
use rustc_hash::FxHashMap;

/// Wakes the server from any thread.
pub type Bell = Arc<dyn Fn() + Send + Sync>;

/// Gives the editor's texts of the open files, by their real paths.
pub type Unsaved<'a> = &'a dyn Fn() -> FxHashMap<PathBuf, Arc<str>>;

/// Whether a project may run programs and fetch repositories.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    Given,
    Withheld,
}

pub trait Host {
    /// Reads nothing before the first [`Loader::refresh`]. It rings `bell` when there is something new to read.
    fn open(&self, manifest: &Path, trust: Trust, bell: Bell) -> Box<dyn Loader>;

    /// What a source with no manifest is built with.
    fn lone_config(&self, file_name: &str) -> Config;

    /// Whether the process ends with the server, so that memory need not be freed.
    fn ends_process(&self) -> bool;

    fn jobs(&self) -> NonZeroUsize;

    /// A folder of the user's for files that can be made again.
    fn cache_folder(&self) -> PathBuf;
}

/// Reads one package or workspace, and follows its changes. A package goes by its *place*, which is its folder relative
/// to the project's.
pub trait Loader {
    /// Something has happened to the file or folder at this real path.
    fn note(&mut self, path: &Path);

    /// Makes the next refresh read everything.
    fn invalidate(&mut self);

    /// Reads what has changed. Only manifests are taken from `unsaved`.
    fn refresh(&mut self, unsaved: Unsaved<'_>) -> Refreshed;

    /// What is wrong with the manifests, or keeps sources from being read.
    fn problems(&self) -> Vec<Diagnostic>;

    /// Whether some source could not be read, other than those whose names `is_open` accepts.
    fn lacks_source(&self, is_open: &dyn Fn(&str) -> bool) -> bool;

    /// The real folders of the packages that it stands for, by name; `None` while a manifest has an error.
    fn members(&self) -> Option<BTreeMap<String, PathBuf>>;

    /// The members that no package depends on.
    fn tops(&self) -> Vec<String>;

    fn plan(&self, root: &str) -> Result<Plan, Vec<Diagnostic>>;

    /// For a root whose chains have errors.
    fn plan_without_plugins(&self, root: &str) -> Option<Plan>;

    /// The plugins that were left out for want of trust.
    fn skipped_plugins(&self) -> Vec<String>;

    fn paths(&self) -> Paths;

    /// The source that a file at this real path is, or would be once it is saved.
    fn claim(&self, path: &Path) -> Option<SourceName>;

    /// Whether it has read the file at this real path as a manifest.
    fn has_manifest(&self, path: &Path) -> bool;

    /// The saved texts of a package's sources, by name.
    fn sources(&self, place: &str) -> Option<&BTreeMap<String, Arc<str>>>;
}

pub enum Refreshed {
    Nothing,
    Sources(Vec<SourceName>),
    Everything,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceName {
    pub place: String,
    /// Relative to the project's folder. Sessions know the file by it.
    pub name: String,
}

/// What one root is built with.
#[derive(Clone, Default)]
pub struct Plan {
    pub config: Config,
    /// The package at each place; `None` is the root.
    pub owners: BTreeMap<String, Option<PackageName>>,
}

/// Where the files that a project names really are.
#[derive(Clone, Default)]
pub struct Paths {
    /// The project's real folder.
    pub base: PathBuf,
    /// Those that are not where their names say, because of a link.
    pub elsewhere: FxHashMap<String, PathBuf>,
}

impl Paths {
    pub fn of(&self, name: &str) -> PathBuf {
        let step = |mut path: PathBuf, part| {
            match part {
                Component::ParentDir => _ = path.pop(),
                _ => path.push(part),
            }
            path
        };
        self.elsewhere.get(name).cloned().unwrap_or_else(|| Path::new(name).components().fold(self.base.clone(), step))
    }
}
