//! The store, as several processes in turn would use it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use chiba_cache::{Store, clear};
use chiba_digest::Digest;
use tempfile::TempDir;

fn open(folder: &TempDir) -> Store {
    Store::open(folder.path().into(), Digest::of("build"), 1 << 20)
}

fn key(number: usize) -> Digest {
    Digest::of(&number)
}

fn write(folder: &TempDir, entries: &[(usize, &[u8])]) {
    let store = open(folder);
    entries.iter().for_each(|(number, bytes)| store.put(key(*number), bytes));
    store.flush();
}

fn files(folder: &TempDir) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn age(path: &Path, seconds: u64) {
    File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
}

#[test]
fn the_newest_entry_of_the_same_build_is_found() {
    let folder = TempDir::new().unwrap();
    write(&folder, &[(1, b"old"), (2, b"first"), (2, b"second"), (3, b"")]);
    write(&folder, &[(1, b"new")]);
    let found = [1, 2, 3, 4].map(|number| open(&folder).get(key(number)));
    assert_eq!(found, [Some(b"new".into()), Some(b"second".into()), Some(Vec::new()), None]);
    assert_eq!(Store::open(folder.path().into(), Digest::of("other"), 1 << 20).get(key(1)), None);
}

#[test]
fn any_damage_reads_as_a_missing_entry() {
    let folder = TempDir::new().unwrap();
    let entries: [(usize, &[u8]); 3] = [(1, b"one"), (2, b"two, longer"), (3, b"")];
    write(&folder, &entries);
    let path = files(&folder).remove(0);
    let whole = fs::read(&path).unwrap();
    let flipped = (0..whole.len() * 8).map(|bit| {
        let mut bytes = whole.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        bytes
    });
    for damaged in flipped.chain((0..whole.len()).map(|len| whole[..len].to_vec())) {
        fs::write(&path, damaged).unwrap();
        let store = open(&folder);
        let found = entries.map(|(number, bytes)| store.get(key(number)).inspect(|found| assert_eq!(found, bytes)));
        assert!(found.contains(&None));
    }
}

#[test]
fn many_flushes_leave_few_files_and_lose_nothing() {
    let folder = TempDir::new().unwrap();
    (1..60).for_each(|number| write(&folder, &[(number, &[number as u8; 100]), (0, &[number as u8; 5000])]));
    assert!(files(&folder).len() <= 8);
    let store = open(&folder);
    assert!((1..60).all(|number| store.get(key(number)) == Some(vec![number as u8; 100])));
    assert_eq!(store.get(key(0)), Some(vec![59; 5000]));
}

#[test]
fn the_packs_that_were_used_least_lately_go_first() {
    let folder = TempDir::new().unwrap();
    let large = vec![7; 400_000];
    write(&folder, &[(1, &large)]);
    write(&folder, &[(2, &large)]);
    files(&folder).iter().for_each(|path| age(path, 100));
    open(&folder).get(key(1)).unwrap();
    write(&folder, &[(3, &large), (4, &vec![7; 2 << 20])]);
    assert_eq!([1, 2, 3, 4].map(|number| open(&folder).get(key(number)).is_some()), [true, false, true, false]);
}

#[test]
fn writers_at_once_all_keep_their_entries() {
    let folder = TempDir::new().unwrap();
    std::thread::scope(|scope| {
        let folder = &folder;
        (0..8).for_each(|number| _ = scope.spawn(move || write(folder, &[(number, b"x")])));
    });
    assert!((0..8).all(|number| open(&folder).get(key(number)).is_some()));
}

#[test]
fn a_draft_is_removed_only_once_its_writer_is_gone() {
    let folder = TempDir::new().unwrap();
    let busy = open(&folder);
    busy.put(key(1), b"slow");
    let abandoned = folder.path().join("left.chiba-draft");
    fs::write(&abandoned, "half").unwrap();
    files(&folder).iter().for_each(|path| age(path, 100));
    write(&folder, &[(2, b"quick")]);
    busy.flush();
    assert!(!abandoned.exists() && open(&folder).get(key(1)).is_some());
}

#[test]
fn clearing_leaves_other_files_alone() {
    let folder = TempDir::new().unwrap();
    write(&folder, &[(1, b"one")]);
    fs::write(folder.path().join("notes.txt"), "mine").unwrap();
    assert!(clear(folder.path()).unwrap() > 0);
    assert_eq!(files(&folder), [folder.path().join("notes.txt")]);
}

#[test]
fn a_folder_that_cannot_be_made_holds_nothing() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("file"), "").unwrap();
    let open = || Store::open(folder.path().join("file/cache"), Digest::of("build"), 1 << 20);
    let store = open();
    store.put(key(1), b"one");
    store.flush();
    assert_eq!(open().get(key(1)), None);
}
