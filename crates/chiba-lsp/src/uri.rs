//! Between URIs and paths.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What a URI stands for, however it is spelt.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    /// It has no links in it.
    File(PathBuf),
    /// Such as a buffer that was never saved.
    Other(String),
}

impl Key {
    pub fn of(uri: &Uri) -> Self {
        to_path(uri).map_or_else(|| Self::Other(uri.0.clone()), |path| Self::File(real(&path)))
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Other(_) => None,
        }
    }
}

pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    let (_, rest) = uri.0.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let path = rest.strip_prefix("//localhost").or_else(|| rest.strip_prefix("//")).unwrap_or(rest);
    path.starts_with('/').then(|| OsString::from_vec(percent_decode_str(path).collect()).into())
}

pub fn from_path(path: &Path) -> Uri {
    Uri(format!("file://{}", escaped(path)))
}

pub fn join(folder: &Uri, inside: &Path) -> Uri {
    Uri(format!("{}/{}", folder.0.strip_suffix('/').unwrap_or(&folder.0), escaped(inside)))
}

fn escaped(path: &Path) -> String {
    percent_encode(path.as_os_str().as_bytes(), ESCAPED).to_string()
}

/// Resolves the links in as much of `path` as exists.
pub fn real(path: &Path) -> PathBuf {
    let resolve = |start: &Path| {
        let mut real = start.canonicalize().ok()?;
        real.extend(path.strip_prefix(start).ok()?);
        Some(real)
    };
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned())
}
