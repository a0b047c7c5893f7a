//! The `[package]` table.

use semver::Version;

use crate::reader::{Node, Reader, Text};

/// Leaves room, in a file system's 255 bytes, for the suffix of a temporary file.
const LONGEST_NAME: usize = 200;
/// The folders that lie beside the executable.
const RESERVED_NAMES: [&str; 2] = ["plugins", "failures"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Package {
    /// Safe as a file name.
    pub name: String,
    pub version: Option<Version>,
}

impl Package {
    /// A package that takes its name from a folder or a file, changed only if it has to be.
    pub fn named_after(origin: &str) -> Self {
        let origin = &origin[..origin.floor_char_boundary(LONGEST_NAME)];
        let mut name = origin.replace(is_unsafe, "_");
        if check_package_name(&name).is_err() {
            name.push('_');
        }
        Self { name, version: None }
    }

    pub(crate) fn read(reader: &mut Reader, node: Option<&Node<'_>>, folder: &str) -> Self {
        node.and_then(|node| Self::read_table(reader, node)).unwrap_or_else(|| Self::named_after(folder))
    }

    fn read_table(reader: &mut Reader, node: &Node<'_>) -> Option<Self> {
        let table = reader.record(node, &["name", "version"])?;
        let version = table.get("version").and_then(|node| read_version(reader, node));
        let Text { value: name, span } = reader.required_text(node, table, "name")?;
        match check_package_name(&name) {
            Ok(()) => Some(Self { name, version }),
            Err(fault) => reader.invalid(format!("`{name}` cannot name a package: {fault}"), span),
        }
    }
}

fn read_version(reader: &mut Reader, node: &Node<'_>) -> Option<Version> {
    let Text { value, span } = reader.text(node)?;
    let version = Version::parse(&value).ok();
    version.or_else(|| reader.invalid(format!("`{value}` is not a semantic version such as `1.2.0`"), span))
}

/// Says why `name` cannot be a package's, and so its executable's.
pub fn check_package_name(name: &str) -> Result<(), String> {
    if RESERVED_NAMES.contains(&name) {
        return Err("a folder beside the executable has that name".to_owned());
    }
    check_file_name(name)
}

/// Says why `name` cannot be one component of a path.
pub fn check_file_name(name: &str) -> Result<(), String> {
    match name.chars().find(|&character| is_unsafe(character)) {
        Some(character) => Err(format!("a file name cannot hold {character:?}")),
        None if name.is_empty() => Err("it is empty".to_owned()),
        None if name == "." || name == ".." => Err("it stands for a folder".to_owned()),
        None if name.len() > LONGEST_NAME => Err(format!("it is longer than {LONGEST_NAME} bytes")),
        None => Ok(()),
    }
}

fn is_unsafe(character: char) -> bool {
    character.is_control() || r#"/\:*?"<>|"#.contains(character)
}
