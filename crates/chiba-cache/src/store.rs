//! Looks keys up in the packs that were there at the start, and adds new entries to a pack of its own.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, MutexGuard, Once, PoisonError};

use chiba_digest::Digest;

use crate::folder::{Folder, Kind};
use crate::pack::{Draft, Pack};
use crate::upkeep;

/// Many processes that end at once leave more packs than upkeep allows, and each costs a file descriptor.
const MOST_OPEN_PACKS: usize = 32;

/// Stands for the code of the running compiler, with all the plugins that are linked into it.
pub fn build_id() -> Option<Digest> {
    static ID: LazyLock<Option<Digest>> = LazyLock::new(|| match buildid::build_id() {
        Some(id) => Some(Digest::of_bytes(id)),
        None => std::env::current_exe().and_then(std::fs::read).ok().map(|bytes| Digest::of_bytes(&bytes)),
    });
    *ID
}

/// It does not find what it has put itself, so a long-lived process needs no index that grows.
pub struct Store {
    folder: Folder,
    build: Digest,
    limit: u64,
    /// The newest first, each with whether it has been marked as used.
    packs: Vec<(Pack, Once)>,
    writing: Mutex<Writing>,
}

#[derive(Default)]
enum Writing {
    #[default]
    Idle,
    Busy(Draft),
    /// Nothing more is tried before the next flush.
    Failed,
}

impl Store {
    /// Only entries of the same `build` are found. The folder is kept under `limit` bytes, and made when it is needed.
    pub fn open(folder: PathBuf, build: Digest, limit: u64) -> Self {
        let folder = Folder::new(folder, build);
        let own = folder.list().into_iter().filter(|file| file.kind == Kind::OwnPack);
        let packs = own.take(MOST_OPEN_PACKS).filter_map(|file| match Pack::open(&file.path) {
            Ok(pack) => Some((pack, Once::new())),
            Err(cause) => {
                if cause.kind() == ErrorKind::InvalidData {
                    _ = std::fs::remove_file(&file.path);
                }
                None
            }
        });
        Self { packs: packs.collect(), folder, build, limit, writing: Mutex::default() }
    }

    fn salted(&self, key: Digest) -> Digest {
        Digest(std::array::from_fn(|index| key.0[index] ^ self.build.0[index]))
    }

    /// The newest sound entry of that key.
    pub fn get(&self, key: Digest) -> Option<Vec<u8>> {
        let key = self.salted(key);
        self.packs.iter().find_map(|(pack, used)| pack.get(key).inspect(|_| used.call_once(|| pack.touch())))
    }

    fn writing(&self) -> MutexGuard<'_, Writing> {
        self.writing.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Other processes find the entry after the next [`flush`](Self::flush), unless it could not be written.
    pub fn put(&self, key: Digest, bytes: &[u8]) {
        // The index and the trailer take a little more.
        const OVERHEAD: u64 = 64;
        let mut writing = self.writing();
        if let Writing::Idle = *writing {
            *writing = self.folder.begin_draft().map_or(Writing::Failed, Writing::Busy);
        }
        if let Writing::Busy(draft) = &mut *writing
            && draft.bytes() + bytes.len() as u64 + OVERHEAD <= self.limit
            && draft.put(self.salted(key), bytes).is_err()
        {
            *writing = Writing::Failed;
        }
    }

    /// Drops what has been put since the last flush.
    pub fn discard(&self) {
        *self.writing() = Writing::Idle;
    }

    /// Publishes what has been put since the last time.
    pub fn flush(&self) {
        let writing = std::mem::take(&mut *self.writing());
        match writing {
            Writing::Idle => return,
            Writing::Busy(draft) => _ = draft.finish(&self.folder.new_pack_path()),
            Writing::Failed => {}
        }
        upkeep::tidy(&self.folder, self.limit);
    }
}
