//! `chiba clean`: empties the cache, and removes what builds have made.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use chiba_manifest::OUTPUT_FOLDER;

use crate::args::Target;
use crate::cache;
use crate::problem::{self, Problem};
use crate::project::{Graph, Kind, Project, Reading, Unwatched};
use crate::report::Reporter;
use crate::status::Status;

pub fn clean(path: Option<&Path>, reporter: &Reporter) -> Status {
    match Project::locate(path).and_then(|project| remove(&project)) {
        Ok(bytes) => {
            reporter
                .status("Cleaned", &format!("the outputs, and {:.1} MB of cache", bytes as f64 / f64::from(1 << 20)));
            Status::Success
        }
        Err(problem) => reporter.complain(&problem),
    }
}

/// Gives the size that the cache had. Plugins' git checkouts stay, since fetching them again needs the network.
fn remove(project: &Project) -> Result<u64, Problem> {
    let clear = |folder: PathBuf| chiba_cache::clear(&folder).map_err(problem::cannot("empty", &folder));
    let packages = package_folders(project);
    // A member that was built by itself has a cache of its own.
    let caches = packages.iter().map(|folder| cache::folder_of_package(folder)).chain(cache::folder(project));
    let bytes = BTreeSet::from_iter(caches).into_iter().map(clear).sum::<Result<_, _>>()?;
    for output in packages.iter().map(|folder| folder.join(OUTPUT_FOLDER)) {
        for folder in Target::ALL.map(|target| output.join(target.name())) {
            match fs::remove_dir_all(&folder) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => {}
                removal => removal.map_err(problem::cannot("remove", &folder))?,
            }
        }
        // It stays if it holds anything else.
        _ = fs::remove_dir(output);
    }
    Ok(bytes)
}

/// With a faulty manifest, only the project's own folder is known.
fn package_folders(project: &Project) -> Vec<PathBuf> {
    if matches!(project.kind, Kind::LoneFile(_)) {
        return Vec::new();
    }
    let graph = Graph::load(project, &mut Reading::new(&project.root, &mut Unwatched));
    let named = graph.iter().flat_map(|graph| graph.named.iter().filter_map(|name| graph.packages.get(name)));
    named.map(|node| project.folder_of(node)).chain([project.root.clone()]).collect()
}
