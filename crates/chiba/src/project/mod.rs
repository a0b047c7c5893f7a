//! What is being built: where it lies, its settings and its sources.

mod scan;
mod settings;
mod sources;
mod text;

use std::fs;
use std::path::{self, Path, PathBuf};

use chiba_manifest::{PACKAGE_FILE, SOURCE_EXTENSION, WORKSPACE_FILE};

pub use scan::{Lookout, Unwatched, child_name};
pub use settings::Settings;
pub use sources::{Change, Sources};
pub use text::read_text;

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
    /// A source with no manifest, by its name in the root.
    LoneFile(PathBuf),
}

impl Project {
    pub fn locate(path: Option<&Path>) -> Result<Self, Problem> {
        let Some(path) = path else { return Self::nearest() };
        if fs::metadata(path).map_err(problem::cannot("read", path))?.is_dir() {
            return Self::in_folder(path);
        }
        let (folder, name) = (path.parent().unwrap_or(path), path.file_name().unwrap_or_default());
        if name == PACKAGE_FILE {
            Self::new(folder, Kind::Package)
        } else if name == WORKSPACE_FILE {
            Err(workspace_refused(path))
        } else if name.to_string_lossy().ends_with(SOURCE_EXTENSION) {
            Self::new(folder, Kind::LoneFile(name.into()))
        } else {
            let message = format!("`{}` is neither a `{SOURCE_EXTENSION}` file nor a package", path.display());
            Err(problem::error("bad-path", message))
        }
    }

    fn nearest() -> Result<Self, Problem> {
        let here = std::env::current_dir().map_err(problem::cannot("read", Path::new(".")))?;
        let has_manifest =
            |folder: &&Path| [PACKAGE_FILE, WORKSPACE_FILE].iter().any(|name| folder.join(name).exists());
        let folder = here.ancestors().find(has_manifest).ok_or_else(|| no_manifest("in or above", &here))?;
        Ok(Self { written_root: PathBuf::new(), ..Self::in_folder(folder)? })
    }

    fn in_folder(folder: &Path) -> Result<Self, Problem> {
        if folder.join(WORKSPACE_FILE).exists() {
            Err(workspace_refused(&folder.join(WORKSPACE_FILE)))
        } else if folder.join(PACKAGE_FILE).exists() {
            Self::new(folder, Kind::Package)
        } else {
            Err(no_manifest("in", folder))
        }
    }

    fn new(folder: &Path, kind: Kind) -> Result<Self, Problem> {
        let root = path::absolute(Path::new(".").join(folder)).map_err(problem::cannot("read", folder))?;
        Ok(Self { root, written_root: folder.to_owned(), kind })
    }
}

fn no_manifest(relation: &str, folder: &Path) -> Problem {
    let message = format!("there is no `{PACKAGE_FILE}` {relation} `{}`", folder.display());
    let help = format!("name a `{SOURCE_EXTENSION}` file or a package, or make one with `chiba new NAME`");
    problem::error_with_help("no-manifest", message, help)
}

fn workspace_refused(manifest: &Path) -> Problem {
    let mut problem = problem::error_with_help("unsupported", "workspaces are not supported yet", "name one package");
    if let Ok(text) = read_text(manifest, WORKSPACE_FILE) {
        let first_line = text.find(['\r', '\n']).unwrap_or(text.len());
        problem.labels.push(problem::label(WORKSPACE_FILE, &text, 0..first_line, ""));
    }
    problem
}
