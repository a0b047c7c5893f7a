//! Makes the files what they should be.

use std::fs;

use rayon::ThreadPool;
use rayon::prelude::*;

use super::finding::{Fault, Finding};
use super::format;
use crate::output;
use crate::problem::{self, Problem};

/// Those of the profile, the target and all snapshots.
const FOLDERS_ABOVE: usize = 3;

pub fn apply(findings: &[Finding], pool: &ThreadPool) -> Result<(), Problem> {
    let write = |Finding { path, name, fault }: &Finding| match fault {
        Fault::Missing(wanted) | Fault::Different(wanted, _) => {
            let written = output::replace_file(path, format::with_header(&wanted.text).as_bytes());
            written.map_err(problem::cannot("write", name.as_ref())).err()
        }
        Fault::Orphan(..) | Fault::Obstacle(_) => None,
    };
    // Orphans go last, so that a failure to write loses nothing.
    pool.install(|| findings.par_iter().find_map_first(write)).map_or(Ok(()), Err)?;
    for Finding { path, name, .. } in findings.iter().filter(|it| matches!(it.fault, Fault::Orphan(..))) {
        fs::remove_file(path).map_err(problem::cannot("remove", name.as_ref()))?;
        _ = path.ancestors().skip(1).take(FOLDERS_ABOVE).try_for_each(fs::remove_dir);
    }
    Ok(())
}
