//! Keeps a store's packs few, and its size within the limit.

use std::fs::{self, File};
use std::io;
use std::time::Duration;

use rustc_hash::FxHashSet;

use crate::folder::{Folder, Kind, Listed};
use crate::pack::Pack;

/// Each pack is searched for each key that is missing.
const MOST_PACKS: usize = 8;
const LONGEST_UNUSED: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// A draft is locked only just after it is made.
const DRAFT_GRACE: Duration = Duration::from_secs(10);

/// Another process may be doing the same, so any file may vanish meanwhile. At worst an entry is kept twice, or lost.
pub fn tidy(folder: &Folder, limit: u64) {
    let mut own = folder.list();
    own.retain(|file| file.kind == Kind::OwnPack);
    if own.len() > MOST_PACKS {
        _ = merge(folder, newest_run(&own));
    }
    evict(folder, limit);
}

/// The newest packs, up to one that is much larger than they are together. An entry is thus copied only a few times.
fn newest_run(packs: &[Listed]) -> &[Listed] {
    let least = packs.len() - MOST_PACKS / 2;
    let mut bytes: u64 = packs[..least].iter().map(|pack| pack.bytes).sum();
    let similar = packs[least..].iter().take_while(|pack| {
        bytes += pack.bytes;
        pack.bytes <= bytes - pack.bytes
    });
    &packs[..least + similar.count()]
}

/// Leaves out the entries that are damaged, or that a newer one has replaced.
fn merge(folder: &Folder, newest_first: &[Listed]) -> io::Result<()> {
    let (mut draft, mut seen) = (folder.begin_draft()?, FxHashSet::default());
    for pack in newest_first.iter().filter_map(|file| Pack::open(&file.path).ok()) {
        for key in pack.keys() {
            if let Some(bytes) = pack.get(key).filter(|_| seen.insert(key)) {
                draft.put(key, &bytes)?;
            }
        }
    }
    draft.finish(&folder.new_pack_path())?;
    newest_first.iter().for_each(|file| _ = fs::remove_file(&file.path));
    Ok(())
}

fn evict(folder: &Folder, limit: u64) {
    let mut files = folder.list();
    files.sort_by_key(|file| std::cmp::Reverse(file.last_used));
    let mut kept = 0;
    for file in files {
        let age = file.last_used.elapsed().unwrap_or_default();
        let is_wanted = match file.kind {
            Kind::Draft => age < DRAFT_GRACE || File::open(&file.path).is_ok_and(|draft| draft.try_lock().is_err()),
            Kind::OwnPack | Kind::OtherPack => age < LONGEST_UNUSED && kept + file.bytes <= limit,
        };
        if !is_wanted {
            _ = fs::remove_file(&file.path);
        } else if file.kind != Kind::Draft {
            kept += file.bytes;
        }
    }
}
