//! What is being built: where it lies, its packages, their plugins and their sources.

mod bytes;
mod conditions;
mod features;
mod git;
mod graph;
mod pins;
mod plugins;
mod reading;
mod scan;
mod settings;
mod sources;
mod text;

use std::path::{self, Path, PathBuf};
use std::{fs, io};

use chiba_manifest::{PACKAGE_FILE, SOURCE_EXTENSION, WORKSPACE_FILE};

pub use bytes::read_stream;
pub use conditions::idle_conditions;
pub use graph::{Graph, PackageNode};
pub use plugins::ProcessPlugins;
pub use reading::{File, Input, Reading, relative_name};
pub use scan::{Lookout, Role, Unwatched, child_name};
pub use settings::{ChainOwner, PackagePlan, Plan, Purpose, Settings};
pub use sources::{Change, Sources, Territory};
pub use text::{read_text, text_of, wrong_encoding};

use crate::problem::{self, Problem};

#[derive(Debug, Clone)]
pub struct Project {
    /// Absolute, with its links unresolved, since they may be repointed under a watch.
    pub root: PathBuf,
    /// The root as the user wrote it.
    pub written_root: PathBuf,
    pub kind: Kind,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    Package,
    Workspace,
    /// A source with no manifest, by its name in the root.
    LoneFile(PathBuf),
}

impl Project {
    pub fn locate(path: Option<&Path>) -> Result<Self, Problem> {
        let Some(path) = path else { return Self::nearest() };
        if fs::metadata(path).map_err(problem::cannot("read", path))?.is_dir() {
            return Self::in_folder(path)?.ok_or_else(|| no_manifest("in", path));
        }
        let (folder, name) = (path.parent().unwrap_or(path), path.file_name().unwrap_or_default());
        if name == PACKAGE_FILE {
            Self::new(folder, Kind::Package)
        } else if name == WORKSPACE_FILE {
            Self::new(folder, Kind::Workspace)
        } else if name.to_string_lossy().ends_with(SOURCE_EXTENSION) {
            Self::new(folder, Kind::LoneFile(name.into()))
        } else {
            let message = format!("`{}` is neither a `{SOURCE_EXTENSION}` file nor a package", path.display());
            Err(problem::error("bad-path", message))
        }
    }

    /// A package's folder, by way of the root if it lies within.
    pub fn folder_of(&self, package: &PackageNode) -> PathBuf {
        let inside = self.root.canonicalize().ok().and_then(|root| package.folder.strip_prefix(root).ok());
        inside.map_or_else(|| package.folder.clone(), |inside| self.root.join(inside))
    }

    /// If it is a package in a workspace: that workspace, and the package's name.
    pub fn as_member(&self) -> Option<(Self, String)> {
        if self.kind != Kind::Package {
            return None;
        }
        let mut graph = Graph::load(self, &mut Reading::new(&self.root, &mut Unwatched))?;
        let root = graph.workspace?.folder;
        let written_root =
            std::env::current_dir().map_or_else(|_| root.clone(), |here| relative_name(&here, &root).into());
        Some((Self { root, written_root, kind: Kind::Workspace }, graph.named.pop_first()?))
    }

    fn nearest() -> Result<Self, Problem> {
        let here = std::env::current_dir().map_err(problem::cannot("read", Path::new(".")))?;
        let found = here.ancestors().find_map(|folder| Self::in_folder(folder).transpose());
        Ok(Self { written_root: PathBuf::new(), ..found.ok_or_else(|| no_manifest("in or above", &here))?? })
    }

    /// A manifest that is a broken link is an error, or a project further up would be built in its place.
    fn in_folder(folder: &Path) -> Result<Option<Self>, Problem> {
        for (name, kind) in [(WORKSPACE_FILE, Kind::Workspace), (PACKAGE_FILE, Kind::Package)] {
            let manifest = folder.join(name);
            match manifest.symlink_metadata() {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => continue,
                entry => entry.map_err(problem::cannot("look into", folder))?,
            };
            manifest.metadata().map_err(problem::cannot("follow the link", &manifest))?;
            return Self::new(folder, kind).map(Some);
        }
        Ok(None)
    }

    fn new(folder: &Path, kind: Kind) -> Result<Self, Problem> {
        let root = path::absolute(Path::new(".").join(folder)).map_err(problem::cannot("read", folder))?;
        Ok(Self { root, written_root: folder.to_owned(), kind })
    }
}

/// Whether `path` has the name of a source or a manifest.
pub fn has_input_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(SOURCE_EXTENSION) || [PACKAGE_FILE, WORKSPACE_FILE].contains(&&*name)
}

fn no_manifest(relation: &str, folder: &Path) -> Problem {
    let message = format!("there is no `{PACKAGE_FILE}` {relation} `{}`", folder.display());
    let help = format!("name a `{SOURCE_EXTENSION}` file or a package, or make one with `chiba new NAME`");
    problem::error_with_help("no-manifest", message, help)
}
