//! Which files of a package are its sources: `[[include]]` and `[[exclude]]`.

use globset::{GlobBuilder, GlobMatcher};

use crate::OUTPUT_FOLDER;
use crate::reader::{Node, Reader, Table, Text};

/// How the name of every source ends.
pub const SOURCE_EXTENSION: &str = ".chiba";
const DEFAULT_INCLUDE: &str = "src/**/*.chiba";

/// Paths are relative to the package's folder, with `/`.
#[derive(Debug, Clone)]
pub struct SourceSet {
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

impl Default for SourceSet {
    fn default() -> Self {
        Self { include: Pattern::new(DEFAULT_INCLUDE).into_iter().collect(), exclude: Vec::new() }
    }
}

impl SourceSet {
    pub(crate) fn read(reader: &mut Reader, document: &Table<'_>) -> Self {
        let [include, exclude] = ["include", "exclude"].map(|key| {
            let nodes = reader.tables(document, key, key);
            nodes.iter().filter_map(|node| Pattern::read(reader, node)).collect::<Vec<_>>()
        });
        Self { include: if include.is_empty() { Self::default().include } else { include }, exclude }
    }

    pub fn contains(&self, file: &str) -> bool {
        file.ends_with(SOURCE_EXTENSION)
            && !self.leaves_out(file)
            && self.include.iter().any(|pattern| pattern.covers(file))
    }

    /// Whether a source could lie at some depth in `folder`.
    pub fn reaches_into(&self, folder: &str) -> bool {
        !self.leaves_out(folder) && self.include.iter().any(|pattern| pattern.shares_branch_with(folder))
    }

    /// The globs that sources must match.
    pub fn included(&self) -> impl Iterator<Item = &str> {
        self.include.iter().map(|pattern| pattern.0.glob().glob())
    }

    fn leaves_out(&self, path: &str) -> bool {
        path.split('/').next() == Some(OUTPUT_FOLDER)
            || path.split('/').any(|name| name.starts_with('.'))
            || self.exclude.iter().any(|pattern| pattern.covers(path))
    }
}

/// Beyond these, the matcher's regular expression could exceed its limits, which is a panic.
pub(crate) fn check_glob_size(glob: &str) -> Result<(), String> {
    const MOST_BYTES: usize = 1024;
    const MOST_GROUPS: usize = 32;
    if glob.len() > MOST_BYTES || glob.matches('{').count() > MOST_GROUPS {
        return Err(format!("it has over {MOST_BYTES} bytes or over {MOST_GROUPS} groups"));
    }
    Ok(())
}

#[derive(Debug, Clone)]
struct Pattern(GlobMatcher);

impl Pattern {
    fn read(reader: &mut Reader, node: &Node<'_>) -> Option<Self> {
        let table = reader.record(node, &["path"])?;
        let Text { value, span } = reader.required_text(node, table, "path")?;
        Self::new(&value).map_or_else(|fault| reader.invalid(format!("bad glob `{value}`: {fault}"), span), Some)
    }

    fn new(glob: &str) -> Result<Self, String> {
        check_glob_size(glob)?;
        if glob.starts_with('/') || glob.split('/').any(|name| name == "..") {
            return Err("it leads out of the package's folder".to_owned());
        }
        let names: Vec<_> = glob.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
        let glob = if names.is_empty() { "**".to_owned() } else { names.join("/") };
        let glob = GlobBuilder::new(&glob).literal_separator(true).build();
        glob.map(|glob| Self(glob.compile_matcher())).map_err(|error| error.kind().to_string())
    }

    /// Whether it matches `path` or a folder above it.
    fn covers(&self, path: &str) -> bool {
        self.0.is_match(path) || path.match_indices('/').any(|(end, _)| self.0.is_match(&path[..end]))
    }

    /// Whether `folder` agrees with the glob up to its first wildcard.
    fn shares_branch_with(&self, folder: &str) -> bool {
        let literal = self.0.glob().glob().split('/').take_while(|name| !name.contains(['*', '?', '[', '{', '\\']));
        literal.zip(folder.split('/')).all(|(expected, name)| expected == name)
    }
}
