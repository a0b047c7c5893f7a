//! The hash that stands for a plugin's code.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;
use std::{fmt, fs, io};

use blake3::{Hash, Hasher};
use chiba_plugin::{Metadata, Source};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::files::{find, find_executable};
use crate::{DESCRIPTION_FILE, Description};

/// A smaller file is read every time.
const BIG_FILE: u64 = 1 << 20;
/// A file that is younger could change again without a new time stamp.
const SETTLED: Duration = Duration::from_secs(2);

/// Why a plugin's files cannot be read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LoadError {
    /// It names the path.
    pub message: String,
    pub path: PathBuf,
}

impl LoadError {
    pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Self {
        Self { message: format!("cannot read `{}`: {error}", path.display()), path: path.to_owned() }
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for LoadError {}

/// A plugin's files, as they were when they were read.
#[derive(Debug, Clone)]
pub struct Code {
    hash: [u8; 32],
    /// One for each file.
    parts: Vec<Hash>,
    folders: Vec<PathBuf>,
    links: Vec<PathBuf>,
    executable: Option<PathBuf>,
    sources: Vec<Source>,
}

impl Code {
    /// Reads the plugin in `folder`. A missing executable is no error until the plugin is called.
    pub fn read(folder: &Path, description: &Description) -> Result<Self, LoadError> {
        let mut parts = Vec::new();
        let mut add = |kind: &str, name: &Path, content: Hash| {
            let mut hasher = Hasher::new();
            hasher.update(kind.as_bytes()).update(name.as_os_str().as_encoded_bytes());
            parts.push(hasher.update(b"\0").update(content.as_bytes()).finalize());
        };
        add("description:", Path::new(""), blake3::hash(description.text.as_bytes()));

        let inputs = find(folder, &description.inputs)?;
        for name in inputs.files.iter().filter(|name| *name != Path::new(DESCRIPTION_FILE)) {
            if let Some(hash) = read_if_present(&folder.join(name), hash_file)? {
                add("file:", name, hash);
            }
        }
        for (link, original) in &inputs.aliases {
            add("link:", link, blake3::hash(original.as_os_str().as_encoded_bytes()));
        }

        let shipped = find(folder, &description.sources)?;
        let mut metadata = Metadata::new("", "", &[]);
        for name in &shipped.files {
            if let Some(text) = read_if_present(&folder.join(name), read_source)? {
                add("source:", name, blake3::hash(text.as_bytes()));
                metadata = metadata.with_source(format!("{}/{}", description.name(), name.display()), text);
            }
        }

        let executable = find_executable(folder, &description.program);
        if let Some(path) = executable.as_deref().filter(|path| path.is_file())
            && let Some(hash) = read_if_present(path, hash_file)?
        {
            add("executable:", Path::new(""), hash);
        }

        let inner = inputs.folders.union(&shipped.folders).filter(|name| !name.as_os_str().is_empty());
        let folders = std::iter::once(folder.to_owned()).chain(inner.map(|name| folder.join(name))).collect();
        let files = inputs.files.iter().chain(&shipped.files).map(|name| folder.join(name));
        let links = files.filter(|path| path.is_symlink()).collect();
        let hash = parts.iter().fold(&mut Hasher::new(), |all, part| all.update(part.as_bytes())).finalize().into();
        Ok(Self { hash, parts, folders, links, executable, sources: metadata.sources })
    }

    /// Whether each of its files is still as it was read. New ones, such as a plugin's first log, do not count.
    pub(crate) fn is_intact(&self, folder: &Path, description: &Description) -> bool {
        let now = Self::read(folder, description).map(|now| FxHashSet::from_iter(now.parts));
        now.is_ok_and(|now| self.parts.iter().all(|part| now.contains(part)))
    }

    /// The files that are symbolic links, and so may change outside [`Self::folders`].
    pub fn links(&self) -> &[PathBuf] {
        &self.links
    }

    /// Covers the description, the inputs, the shipped sources and the executable, but not where they are.
    pub fn hash(&self) -> [u8; 32] {
        self.hash
    }

    /// Each folder that may hold an input, the plugin's own first. None needs to be watched recursively.
    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// The command's program, which may not exist yet. It is `None` for a bare name that is not on `PATH`.
    pub fn executable(&self) -> Option<&Path> {
        self.executable.as_deref()
    }

    /// The Chiba files that the plugin ships, each named `<plugin>/<path in its folder>`.
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }
}

/// An editor's temporary file may vanish after it was listed.
fn read_if_present<T>(path: &Path, read: impl Fn(&Path) -> io::Result<T>) -> Result<Option<T>, LoadError> {
    match read(path) {
        Ok(content) => Ok(Some(content)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(LoadError::unreadable(path, &error)),
    }
}

fn read_source(path: &Path) -> io::Result<String> {
    chiba_encoding::decode(&fs::read(path)?).map(str::to_owned).map_err(|it| io::Error::other(format!("it is {it}")))
}

/// A file's size, and the times at which its contents and its inode last changed.
type Stamp = (u64, [i64; 4]);
/// By device and inode.
type Hashes = FxHashMap<(u64, u64), (Stamp, Hash)>;

fn hash_file(path: &Path) -> io::Result<Hash> {
    static BIG_FILES: LazyLock<Mutex<Hashes>> = LazyLock::new(Mutex::default);
    let known = || BIG_FILES.lock().unwrap_or_else(PoisonError::into_inner);

    let file = fs::File::open(path)?;
    let metadata = file.metadata()?;
    let key = (metadata.dev(), metadata.ino());
    let stamp = (metadata.len(), [metadata.mtime(), metadata.mtime_nsec(), metadata.ctime(), metadata.ctime_nsec()]);
    if let Some((_, hash)) = known().get(&key).filter(|(known, _)| *known == stamp) {
        return Ok(*hash);
    }
    let is_settled = metadata.modified()?.elapsed().is_ok_and(|age| age >= SETTLED);
    let hash = Hasher::new().update_reader(file)?.finalize();
    if metadata.len() >= BIG_FILE && is_settled {
        known().insert(key, (stamp, hash));
    }
    Ok(hash)
}
