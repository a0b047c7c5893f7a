//! The names of a store's files. Nothing of another name is ever read or removed.

use std::cmp::Reverse;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use chiba_digest::Digest;

use crate::pack::Draft;

const PACK_SUFFIX: &str = ".chiba-pack";
const DRAFT_SUFFIX: &str = ".chiba-draft";

pub struct Listed {
    pub path: PathBuf,
    pub kind: Kind,
    pub bytes: u64,
    pub last_used: SystemTime,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Of this build of the compiler.
    OwnPack,
    OtherPack,
    Draft,
}

pub struct Folder {
    pub path: PathBuf,
    /// Starts the name of each pack of this build of the compiler.
    prefix: String,
}

impl Folder {
    pub fn new(path: PathBuf, build: Digest) -> Self {
        Self { path, prefix: format!("{:016x}-", build.short()) }
    }

    /// A build's packs come with the newest first.
    pub fn list(&self) -> Vec<Listed> {
        let describe = |entry: fs::DirEntry| {
            let kind = match entry.file_name().to_str()? {
                name if name.ends_with(DRAFT_SUFFIX) => Kind::Draft,
                name if !name.ends_with(PACK_SUFFIX) => return None,
                name if name.starts_with(&self.prefix) => Kind::OwnPack,
                _ => Kind::OtherPack,
            };
            let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            Some(Listed { path: entry.path(), kind, bytes: metadata.len(), last_used: metadata.modified().ok()? })
        };
        let mut files: Vec<Listed> =
            fs::read_dir(&self.path).into_iter().flatten().flatten().filter_map(describe).collect();
        files.sort_by_cached_key(|file| Reverse(file.path.clone()));
        files
    }

    /// The draft is locked while it is written, which tells it from one that a killed process has left.
    pub fn begin_draft(&self) -> io::Result<Draft> {
        fs::create_dir_all(&self.path)?;
        let mut builder = tempfile::Builder::new();
        let file = builder
            .prefix("")
            .suffix(DRAFT_SUFFIX)
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(&self.path)?;
        _ = file.as_file().try_lock();
        Ok(Draft::new(file))
    }

    /// It sorts after the names that were given earlier.
    pub fn new_pack_path(&self) -> PathBuf {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        self.path.join(format!("{}{now:016x}-{:x}{PACK_SUFFIX}", self.prefix, std::process::id()))
    }
}

/// Removes a store's files, of whatever build of the compiler, and gives their size in bytes.
pub fn clear(path: &Path) -> io::Result<u64> {
    let files = Folder { path: path.to_owned(), prefix: String::new() }.list();
    for file in &files {
        match fs::remove_file(&file.path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            removal => removal?,
        }
    }
    // It stays if it holds anything else.
    _ = fs::remove_dir(path);
    Ok(files.iter().map(|file| file.bytes).sum())
}
