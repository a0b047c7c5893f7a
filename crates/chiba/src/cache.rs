//! Where a project's cache lies, and how large it may grow.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chiba_cache::Store;
use chiba_manifest::OUTPUT_FOLDER;

use crate::args::Options;
use crate::output;
use crate::problem::{self, Problem};
use crate::project::{Kind, Project};

const FOLDER: &str = "cache";
const LIMIT_VARIABLE: &str = "CHIBA_CACHE_LIMIT_MB";
const DEFAULT_LIMIT_MB: u64 = 2048;

/// A lone file has no `target/`, so it has a cache only where one is named.
pub fn folder(project: &Project) -> Option<PathBuf> {
    match project.kind {
        Kind::LoneFile(_) => Some(output::cache_override()?.join(FOLDER)),
        Kind::Package | Kind::Workspace => Some(folder_of_package(&project.root)),
    }
}

pub fn folder_of_package(package: &Path) -> PathBuf {
    output::cache_override().unwrap_or_else(|| package.join(OUTPUT_FOLDER)).join(FOLDER)
}

pub fn open(project: &Project, options: &Options) -> Result<Option<Arc<Store>>, Problem> {
    let Some(folder) = folder(project).filter(|_| !options.no_cache) else { return Ok(None) };
    let limit = limit_in_mb()?.saturating_mul(1 << 20);
    Ok(chiba_cache::build_id().map(|build| Arc::new(Store::open(folder, build, limit))))
}

fn limit_in_mb() -> Result<u64, Problem> {
    let Some(setting) = std::env::var_os(LIMIT_VARIABLE).filter(|it| !it.is_empty()) else {
        return Ok(DEFAULT_LIMIT_MB);
    };
    let setting = setting.to_string_lossy();
    setting.parse().map_err(|_| {
        let message = format!("`{LIMIT_VARIABLE}` is {setting:?}, which is no number of megabytes");
        problem::error_with_help("bad-setting", message, format!("the default is {DEFAULT_LIMIT_MB}"))
    })
}
