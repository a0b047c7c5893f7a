//! `[plugins.dependencies]`: where plugins come from.

use super::Available;
use super::entry::unknown_plugin;
use super::order::DEFAULT_PATH;
use super::requirement::Requirement;
use crate::reader::{Node, Reader, Table, Text};
use crate::{Error, ErrorKind, Span, check_file_name};

const REFERENCE_KEYS: [&str; 3] = ["rev", "branch", "tag"];

#[derive(Debug, Clone)]
pub struct PluginDependency {
    /// The plugin must have this name, which is safe as a file name.
    pub name: Text,
    pub source: PluginSource,
    version: Option<Requirement>,
}

#[derive(Debug, Clone)]
pub enum PluginSource {
    BuiltIn,
    /// A folder, relative to the manifest's.
    Path(Text),
    /// With the place of the whole entry.
    Git(GitSource, Span),
}

/// No part of it begins like an option.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GitSource {
    pub url: String,
    /// The repository's `HEAD` if there is none.
    pub reference: Option<GitReference>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GitReference {
    Rev(String),
    Branch(String),
    Tag(String),
}

impl PluginDependency {
    pub(super) fn read(reader: &mut Reader, name: Text, node: &Node<'_>) -> Option<Self> {
        let reserved = (name.value == DEFAULT_PATH).then(|| "it names the default path".to_owned());
        if let Some(fault) = check_file_name(&name.value).err().or(reserved) {
            return reader.invalid(format!("`{}` cannot name a plugin: {fault}", name.value), name.span);
        }
        if node.get_ref().is_str() {
            return Some(Self { name, source: PluginSource::BuiltIn, version: Some(Requirement::read(reader, node)?) });
        }
        let errors_before = reader.errors.len();
        let table = reader.record(node, &["path", "git", "rev", "branch", "tag", "version"])?;
        // A misspelt key would also leave the entry without a source.
        if reader.errors.len() > errors_before {
            return None;
        }
        let version = table.get("version").and_then(|node| Requirement::read(reader, node));
        Some(Self { name, source: read_source(reader, node, table)?, version })
    }

    /// Finds a plugin that comes from neither a path nor git.
    pub fn find_in<'a, P: Available>(&self, built_in: &'a [P]) -> Result<&'a P, Error> {
        let plugin = built_in.iter().find(|plugin| plugin.name() == self.name.value);
        let plugin = plugin.ok_or_else(|| unknown_plugin(&self.name, built_in))?;
        self.check(plugin).map(|()| plugin)
    }

    /// Whether `plugin`, which was found at the source, is the one that the entry asks for.
    pub fn check(&self, plugin: &impl Available) -> Result<(), Error> {
        if plugin.name() != self.name.value {
            let message = format!("this plugin is named `{}`, not `{}`", plugin.name(), self.name.value);
            let help = "an entry's key is the `name` in the plugin's own description";
            return Err(Error::new(ErrorKind::NameMismatch, message, self.name.span.clone()).with_help(help));
        }
        self.version.as_ref().map_or(Ok(()), |version| version.check(plugin))
    }
}

fn read_source(reader: &mut Reader, node: &Node<'_>, table: &Table<'_>) -> Option<PluginSource> {
    let reference = REFERENCE_KEYS.iter().find_map(|key| table.get_key_value(*key));
    match (table.get("path"), table.get("git"), reference) {
        (Some(_), Some(git), _) => reader.invalid("a plugin comes from `path` or from `git`, not both", git.span()),
        (None, Some(git), _) => {
            let url = reader.text(git)?;
            Some(PluginSource::Git(GitSource::read(reader, &url, table)?, node.span()))
        }
        (_, None, Some((key, _))) => reader.invalid(format!("`{}` goes only with `git`", key.get_ref()), key.span()),
        (Some(path), None, None) => reader.text(path).map(PluginSource::Path),
        (None, None, None) if table.contains_key("version") => Some(PluginSource::BuiltIn),
        (None, None, None) => {
            let message = "this entry needs a `path`, a `git` or a `version`";
            reader.errors.push(Error::new(ErrorKind::MissingKey, message, node.span()));
            None
        }
    }
}

impl GitSource {
    pub(crate) fn read(reader: &mut Reader, url: &Text, table: &Table<'_>) -> Option<Self> {
        check_word(reader, url, "git")?;
        // `helper::address` makes git run a program of the manifest's choosing.
        let is_helper = |name: &str| name.chars().all(|it| it.is_ascii_alphanumeric() || "+-.".contains(it));
        if url.value.split_once("::").is_some_and(|(name, _)| is_helper(name)) {
            return reader.invalid("`git` takes a URL or a path, and no remote helper", url.span.clone());
        }
        let kinds = [GitReference::Rev, GitReference::Branch, GitReference::Tag];
        let mut reference = None;
        for (key, kind) in REFERENCE_KEYS.into_iter().zip(kinds) {
            let Some(node) = table.get(key) else { continue };
            let text = reader.text(node)?;
            check_word(reader, &text, key)?;
            if reference.replace(kind(text.value)).is_some() {
                return reader.invalid("give only one of `rev`, `branch` and `tag`", text.span);
            }
        }
        Some(Self { url: url.value.clone(), reference })
    }
}

fn check_word(reader: &mut Reader, text: &Text, key: &str) -> Option<()> {
    if text.value.is_empty() || text.value.starts_with('-') || text.value.contains(char::is_control) {
        let message = format!("`{key}` cannot be empty, begin with `-` or hold a control character");
        return reader.invalid(message, text.span.clone());
    }
    Some(())
}

impl GitReference {
    /// Its key and value in a manifest.
    pub fn as_entry(&self) -> (&'static str, &str) {
        match self {
            Self::Rev(name) => ("rev", name),
            Self::Branch(name) => ("branch", name),
            Self::Tag(name) => ("tag", name),
        }
    }
}
