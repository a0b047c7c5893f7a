//! `chiba new`.

use std::fs;
use std::io::Write;
use std::path::Path;

use chiba_manifest::{OUTPUT_FOLDER, PACKAGE_FILE};

use crate::problem::{self, Problem};
use crate::report::Reporter;
use crate::status::Status;

const MAIN: &str = "\
namespace main

def main(): i64 = {
    println(\"Hello, world!\")
    0
}
";

pub fn create(folder: &Path, reporter: &Reporter) -> Status {
    match write_package(folder) {
        Ok(()) => {
            reporter.status("Created", &format!("`{}`; enter it and try `chiba run`", folder.display()));
            Status::Success
        }
        Err(problem) => reporter.complain(&problem),
    }
}

fn write_package(folder: &Path) -> Result<(), Problem> {
    let name = folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy();
    chiba_manifest::check_package_name(&name)
        .map_err(|fault| problem::error("bad-path", format!("`{name}` cannot name a package: {fault}")))?;
    // A checked name holds nothing that a TOML string must escape.
    let manifest = format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\n");
    let ignored = format!("/{OUTPUT_FOLDER}/\n");
    let files = [(PACKAGE_FILE, &*manifest), ("src/main.chiba", MAIN), (".gitignore", &ignored)];
    write_new_folder(folder, &files)
}

/// Replaces nothing.
pub fn write_new_folder(folder: &Path, files: &[(impl AsRef<Path>, impl AsRef<str>)]) -> Result<(), Problem> {
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(problem::error("bad-path", format!("`{}` exists and is not empty", folder.display())));
    }
    for (file, text) in files {
        let path = folder.join(file);
        fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(problem::cannot("create", folder))?;
        let written = fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_ref().as_bytes()));
        written.map_err(problem::cannot("write", &path))?;
    }
    Ok(())
}
