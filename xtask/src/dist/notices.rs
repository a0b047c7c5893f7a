//! The licences of the crates that are linked into the compiler, which must go with its binary.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::Result;
use crate::cargo::cargo;

const NOTICE_FILES: [&str; 5] = ["LICENSE", "LICENCE", "COPYING", "NOTICE", "UNLICENSE"];

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    license: Option<String>,
    /// Our own have none.
    source: Option<String>,
    manifest_path: PathBuf,
}

pub fn text() -> Result<String> {
    let tree = cargo(&["tree", "--locked", "--package=chiba", "--edges=normal,no-proc-macro", "--prefix=none"])?;
    let linked: BTreeSet<Vec<&str>> = tree.lines().map(|line| line.split(' ').take(2).collect()).collect();
    let metadata = cargo(&["metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple"])?;
    let Metadata { packages } = serde_json::from_str(&metadata)?;

    let mut text = String::from(
        "The chiba executable holds code of these crates. The source of each is its published package, unchanged.\n\n",
    );
    let mut users_of_notice = BTreeMap::<String, Vec<String>>::new();
    for Package { name, version, license, source, manifest_path } in packages {
        if source.is_some() && linked.contains(&vec![name.as_str(), &format!("v{version}")]) {
            writeln!(text, "{name} {version}: {}", license.as_deref().unwrap_or("see below"))?;
            for notice in notices_in(&manifest_path.with_file_name(""))? {
                users_of_notice.entry(notice).or_default().push(name.clone());
            }
        }
    }
    for (notice, users) in users_of_notice {
        write!(text, "\n==== {} ====\n\n{notice}", users.join(", "))?;
    }
    Ok(text)
}

fn notices_in(folder: &Path) -> Result<Vec<String>> {
    let mut notices = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
        if path.is_file() && NOTICE_FILES.iter().any(|start| name.starts_with(start)) {
            notices.push(String::from_utf8_lossy(&fs::read(&path)?).into_owned());
        }
    }
    Ok(notices)
}
