//! The page of `chiba explain --html`. What it is given is typed in `page/data.js`, which must agree with these modules.

mod document;
mod journey;
mod outline;
mod timings;

use std::fs;
use std::path::{self, Path};

use chiba_pipeline::Diagnostic;

use super::selection;
use crate::driver::Driver;
use crate::output;
use crate::problem::{self, Problem};
use crate::project::{Kind, has_input_name};
use crate::report::Reporter;
use outline::Outline;
use timings::Timings;

/// The driver has built to `Goal::Check`, with these diagnostics.
pub fn write(
    path: &Path,
    driver: &mut Driver,
    definition: Option<&str>,
    diagnostics: &[Diagnostic],
    reporter: &Reporter,
) -> Result<(), Problem> {
    check_destination(path, driver)?;
    let mut outline = Outline::new(title(driver), &driver.settings.options);
    let mut details = Vec::new();
    for (root, session) in driver.sessions() {
        let sccs = session.journeys(|journeys| journey::find(journeys, &selection::select(journeys, definition)));
        details.extend(outline.add_root(root, sccs));
    }
    outline.add_diagnostics(diagnostics);
    // Only now has the LIR been made.
    let timings = Timings::new(reporter.take_times());
    details.iter_mut().for_each(|details| details.timings = timings.of(&details.leader));
    let page = document::render(&outline, &details);
    let written = path::absolute(path).and_then(|path| output::replace_file(&path, page.as_bytes()));
    written.map_err(problem::cannot("write", path))?;
    reporter.status("Wrote", &path.display().to_string());
    Ok(())
}

fn check_destination(path: &Path, driver: &Driver) -> Result<(), Problem> {
    let refuse = |why| Err(problem::error("bad-output", format!("`--html {}` {why}", path.display())));
    if driver.is_input(path) || path.canonicalize().is_ok_and(|real| has_input_name(&real)) {
        return refuse("names a source or a manifest");
    }
    // The page is renamed onto this path, which would replace even a device.
    if fs::metadata(path).is_ok_and(|it| !it.is_file()) || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return refuse("is not a regular file");
    }
    Ok(())
}

fn title(driver: &mut Driver) -> String {
    let roots: Vec<String> = driver.sessions().map(|(name, _)| name.to_owned()).collect();
    match (&driver.project.kind, roots.as_slice()) {
        (Kind::LoneFile(name), _) => name.display().to_string(),
        (Kind::Package, [root]) => root.clone(),
        _ => {
            let folder = driver.project.root.canonicalize().unwrap_or_default();
            folder.file_name().unwrap_or_default().display().to_string()
        }
    }
}
