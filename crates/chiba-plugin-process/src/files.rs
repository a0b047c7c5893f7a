//! Finds the files that a plugin is made of.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use globset::{GlobBuilder, GlobMatcher};
use rustc_hash::FxHashMap;

use crate::LoadError;

/// A set of files, by their paths from the plugin's folder.
#[derive(Debug, Clone)]
pub(crate) enum Pattern {
    /// All but hidden ones and build outputs.
    Visible,
    /// A file, or all that is in a folder.
    Literal(String),
    Glob {
        matcher: GlobMatcher,
        /// The folder before the first wildcard.
        root: String,
        /// The most components that a match can have.
        depth: usize,
    },
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.is_empty() || text.starts_with('/') {
            return Err("expected a glob that starts from the plugin's folder".into());
        }
        let parts: Vec<&str> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let Some(wild) = parts.iter().position(|part| part.contains(['*', '?', '[', '{', '\\'])) else {
            return Ok(Self::Literal(parts.join("/")));
        };
        let glob = GlobBuilder::new(&parts.join("/")).literal_separator(true).build();
        let matcher = glob.map_err(|error| format!("`{text}` is not a glob: {}", error.kind()))?.compile_matcher();
        let depth = if text.contains("**") { usize::MAX } else { parts.len() };
        Ok(Self::Glob { matcher, root: parts[..wild].join("/"), depth })
    }

    pub fn matches(&self, path: impl AsRef<Path>) -> bool {
        let path = path.as_ref();
        match self {
            Self::Visible => !path.iter().any(is_hidden) && !path.parent().is_some_and(is_output),
            Self::Literal(literal) => path.starts_with(literal),
            Self::Glob { matcher, .. } => matcher.is_match(path),
        }
    }

    fn root(&self) -> &Path {
        Path::new(match self {
            Self::Visible => "",
            Self::Literal(root) | Self::Glob { root, .. } => root,
        })
    }

    fn may_match_inside(&self, folder: &Path) -> bool {
        match self {
            Self::Visible => !folder.iter().any(is_hidden) && !is_output(folder),
            Self::Literal(_) => true,
            Self::Glob { depth, .. } => folder.iter().count() < *depth,
        }
    }
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// A deeper `target` may well hold code.
fn is_output(folder: &Path) -> bool {
    folder.starts_with("target") || folder.iter().any(|name| name == "__pycache__")
}

/// What some patterns match. Paths start from the plugin's folder.
#[derive(Default)]
pub(crate) struct Found {
    pub files: BTreeSet<PathBuf>,
    /// The folders in which a change may change the rest.
    pub folders: BTreeSet<PathBuf>,
    /// The symbolic links that were not followed, each with the path under which its folder was read.
    pub aliases: BTreeMap<PathBuf, PathBuf>,
}

pub(crate) fn find(base: &Path, patterns: &[Pattern]) -> Result<Found, LoadError> {
    let mut found = Found::default();
    for pattern in patterns {
        let root = pattern.root();
        let existing = root.ancestors().skip(1).find(|folder| base.join(folder).is_dir());
        found.folders.extend(existing.map(Path::to_owned));
        Walk { base, pattern, found: &mut found, seen: FxHashMap::default() }.visit(root)?;
    }
    Ok(found)
}

struct Walk<'a> {
    base: &'a Path,
    pattern: &'a Pattern,
    found: &'a mut Found,
    /// By device and inode.
    seen: FxHashMap<(u64, u64), PathBuf>,
}

impl Walk<'_> {
    fn visit(&mut self, relative: &Path) -> Result<(), LoadError> {
        let path = self.base.join(relative);
        let metadata = match fs::metadata(&path) {
            Ok(metadata) => metadata,
            Err(error) if error.kind() == io::ErrorKind::NotFound || path.is_symlink() => return Ok(()),
            Err(error) => return Err(LoadError::unreadable(&path, &error)),
        };
        if metadata.is_file() && self.pattern.matches(relative) {
            self.found.files.insert(relative.to_owned());
        } else if metadata.is_dir() && self.pattern.may_match_inside(relative) {
            let first = self.seen.entry((metadata.dev(), metadata.ino())).or_insert_with(|| relative.to_owned());
            if first != relative && path.is_symlink() {
                self.found.aliases.insert(relative.to_owned(), first.clone());
                return Ok(());
            }
            self.found.folders.insert(relative.to_owned());
            let names = sorted_names(&path).map_err(|error| LoadError::unreadable(&path, &error))?;
            names.iter().try_for_each(|name| self.visit(&relative.join(name)))?;
        }
        Ok(())
    }
}

fn sorted_names(folder: &Path) -> io::Result<BTreeSet<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().into())).collect()
}

/// Where the system would look for `program` when run in `folder`. A path is given even if nothing is there.
pub(crate) fn find_executable(folder: &Path, program: &str) -> Option<PathBuf> {
    let from_folder = |path: &Path| std::path::absolute(folder.join(path)).ok();
    if program.contains('/') {
        return from_folder(Path::new(program));
    }
    let can_run = |metadata: fs::Metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0;
    let search_path = env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    let mut candidates = env::split_paths(&search_path).filter_map(|entry| from_folder(&entry.join(program)));
    candidates.find(|path| fs::metadata(path).is_ok_and(can_run))
}
