//! Texts from the repository, of which seeds are made.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use crate::Seeds;

/// The files under `folders` whose names end with `suffix`, in a fixed order.
pub fn files(folders: &[&str], suffix: &str) -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let walk = |folder: &&str| {
        let entries = WalkDir::new(root.join(folder)).sort_by_file_name().into_iter();
        entries.filter_entry(|entry| entry.file_name() != "target" && entry.file_name() != "node_modules")
    };
    let paths = folders.iter().flat_map(walk).flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.to_string_lossy().ends_with(suffix)).flat_map(fs::read_to_string).collect()
}

/// The docs' blocks of code in one language.
pub fn doc_blocks(language: &str) -> Vec<String> {
    let blocks = |doc: &String| {
        let blocks = doc.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
        Vec::from_iter(blocks.filter(|(info, _)| info.starts_with(language)).map(|(_, code)| code.to_owned()))
    };
    files(&["docs"], ".md").iter().flat_map(blocks).collect()
}

/// The raw strings in Rust tests.
pub fn raw_strings(folders: &[&str]) -> Vec<String> {
    let strings = |file: &String| {
        Vec::from_iter(file.split("r#\"").skip(1).filter_map(|rest| Some(rest.split_once("\"#")?.0.to_owned())))
    };
    files(folders, ".rs").iter().flat_map(strings).collect()
}

/// A small program for each construct.
fn constructs() -> Vec<String> {
    let source = |snapshot: &String| Some(snapshot.split_once("\n---\n")?.1.split_once("\nscc: ")?.0.to_owned());
    files(&["snapshots/ir"], ".snap").iter().filter_map(source).collect()
}

pub fn programs() -> Vec<String> {
    [constructs(), doc_blocks("chiba"), files(&["tests", "examples"], ".chiba")].concat()
}

pub fn into_seeds(texts: impl IntoIterator<Item = String> + 'static) -> Seeds {
    Box::new(texts.into_iter().map(String::into_bytes))
}
