//! `chiba.lock`: the commit that each plugin from git stands at.

use std::collections::BTreeMap;
use std::fmt;

use crate::reader::{self, Node, Reader};
use crate::{Error, GitReference, GitSource};

const FORMAT: i64 = 1;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Lock {
    /// By the manifest that has the entry, relative to the lock file, and the plugin's name.
    pub pins: BTreeMap<(String, String), Pin>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pin {
    /// The pin holds while the manifest's entry says the same.
    pub source: GitSource,
    pub commit: String,
}

/// Whether `text` is the full name of a git object.
pub fn is_commit(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

impl Lock {
    pub fn parse(text: &str) -> Result<Self, Vec<Error>> {
        let lock = reader::read_document(text, &["version", "plugin"], |reader, document| {
            let node = document.get("version");
            let span = node.map_or(0..0, Node::span);
            let fault = match node.and_then(|node| node.get_ref().is_integer().then(|| reader.integer(node))?) {
                Some(FORMAT) => {
                    let nodes = reader.tables(document, "plugin", "plugin");
                    return Some(Self { pins: nodes.iter().filter_map(|node| read_pin(reader, node)).collect() });
                }
                Some(other) => format!("the lock file has format {other}, but this compiler reads format {FORMAT}"),
                None => "the lock file has no format `version`".to_owned(),
            };
            // Another format may have other keys.
            reader.errors.clear();
            reader.invalid(fault, span)
        });
        let help = "remove the lock file to pin each plugin anew";
        lock.map(Option::unwrap_or_default).map_err(|errors| errors.into_iter().map(|it| it.with_help(help)).collect())
    }
}

fn read_pin(reader: &mut Reader, node: &Node<'_>) -> Option<((String, String), Pin)> {
    let table = reader.record(node, &["name", "manifest", "git", "rev", "branch", "tag", "commit"])?;
    let [name, manifest, url, commit] =
        ["name", "manifest", "git", "commit"].map(|key| reader.required_text(node, table, key));
    let (source, commit) = (GitSource::read(reader, &url?, table)?, commit?);
    if !is_commit(&commit.value) {
        return reader.invalid(format!("`{}` is not the full name of a commit", commit.value), commit.span);
    }
    Some(((manifest?.value, name?.value), Pin { source, commit: commit.value }))
}

impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# Written by chiba. Remove an entry to pin that plugin anew.\nversion = {FORMAT}")?;
        for ((manifest, name), Pin { source, commit }) in &self.pins {
            writeln!(f, "\n[[plugin]]")?;
            let fields = [("name", &**name), ("manifest", manifest), ("git", &source.url)].into_iter();
            let reference = source.reference.as_ref().map(GitReference::as_entry);
            for (key, value) in fields.chain(reference).chain([("commit", &**commit)]) {
                writeln!(f, "{key} = {}", toml::Value::from(value))?;
            }
        }
        Ok(())
    }
}
