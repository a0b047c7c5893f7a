//! Any file is read as a pack, and no damage to a real pack changes what a build makes.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use chiba_cache::Store;
use chiba_digest::Digest;
use chiba_pipeline::{Config, Goal};

use crate::sessions::{self, FILE};
use crate::{Seeds, Verdict};

/// Starts an input that lists changes to a real pack, each as three bytes of offset and one to put there.
const DAMAGE: &[u8] = b"damage: ";
const PROGRAM: &str = "def twice[T](x: T) = (x, x)\ndef main(): i64 = twice(3)._1\n";
const KEYS: std::ops::Range<u8> = 0..4;
/// Enough for upkeep to merge them.
const MORE_PACKS: u8 = 12;

pub fn run(input: &[u8]) -> Verdict {
    match input.strip_prefix(DAMAGE) {
        Some(changes) => build_after(changes),
        None => read(input),
    }
}

fn open(folder: &Path) -> Store {
    Store::open(folder.to_owned(), Digest([0; 16]), 1 << 30)
}

fn put(folder: &Path, keys: impl Iterator<Item = u8>) {
    let store = open(folder);
    keys.for_each(|key| store.put(Digest([key; 16]), &vec![key; key.into()]));
    store.flush();
}

fn only_pack(folder: &Path) -> PathBuf {
    let mut paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.find(|path| path.extension().is_some_and(|it| it == "chiba-pack")).unwrap()
}

fn read(pack: &[u8]) -> Verdict {
    let folder = tempfile::tempdir().unwrap();
    put(folder.path(), KEYS);
    fs::write(only_pack(folder.path()), pack).unwrap();
    let entries = || {
        let store = open(folder.path());
        Vec::from_iter(KEYS.map(|key| store.get(Digest([key; 16]))))
    };
    let before = entries();
    if before.iter().all(Option::is_none) {
        return Verdict::Refused;
    }
    (KEYS.end..KEYS.end + MORE_PACKS).for_each(|key| put(folder.path(), key..=key));
    for (before, after) in before.iter().zip(entries()) {
        assert!(before.is_none() || *before == after, "merging changed an entry");
    }
    Verdict::Accepted
}

/// Gives the executable, which is never run.
fn build(folder: &Path) -> Vec<u8> {
    let (store, out) = (Arc::new(open(folder)), folder.join("program"));
    let mut session = sessions::new(Config::default(), Some(store.clone()));
    session.set_file(FILE, PROGRAM.into());
    assert_eq!(session.build(Goal::Code), []);
    session.link(&out).unwrap();
    session.save();
    store.flush();
    fs::read(out).unwrap()
}

struct ColdBuild {
    program: Vec<u8>,
    pack_name: PathBuf,
    pack: Vec<u8>,
}

fn build_after(changes: &[u8]) -> Verdict {
    static COLD: LazyLock<ColdBuild> = LazyLock::new(|| {
        let folder = tempfile::tempdir().unwrap();
        let (program, path) = (build(folder.path()), only_pack(folder.path()));
        ColdBuild { program, pack_name: path.file_name().unwrap().into(), pack: fs::read(&path).unwrap() }
    });
    let (folder, mut pack) = (tempfile::tempdir().unwrap(), COLD.pack.clone());
    for &[low, middle, high, byte] in changes.as_chunks().0 {
        // Small offsets reach the index and the checkpoint, which come last.
        let from_end = u32::from_le_bytes([low, middle, high, 0]) as usize % COLD.pack.len();
        pack[COLD.pack.len() - 1 - from_end] = byte;
    }
    fs::write(folder.path().join(&COLD.pack_name), pack).unwrap();
    assert!(build(folder.path()) == COLD.program, "the damage changed the program");
    Verdict::Accepted
}

pub fn seeds() -> Seeds {
    let pack = |end: u8| {
        let folder = tempfile::tempdir().unwrap();
        put(folder.path(), 0..=end);
        fs::read(only_pack(folder.path())).unwrap()
    };
    Box::new(KEYS.map(pack).chain([[DAMAGE, &[20, 0, 0, 1, 0, 9, 0, 1]].concat()]))
}
