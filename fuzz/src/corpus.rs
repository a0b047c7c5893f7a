//! What a target's executable writes for `fuzz/run` to start from.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs, process};

use crate::Target;

/// libFuzzer takes no longer word.
const LONGEST_WORD: usize = 64;

/// If `CHIBA_SEED_FOLDER` is set, writes the seeds there, prints a dictionary of their words, and exits.
pub fn seed_if_asked(target: &Target) {
    let Some(folder) = env::var_os("CHIBA_SEED_FOLDER").map(PathBuf::from) else { return };
    let seeds = Vec::from_iter((target.seeds)());
    for (index, seed) in seeds.iter().enumerate() {
        fs::write(folder.join(format!("seed-{index}")), seed).unwrap();
    }
    let is_gap = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"_-".contains(byte);
    let words = seeds.iter().flat_map(|seed| seed.split(is_gap)).filter(|word| (2..LONGEST_WORD).contains(&word.len()));
    BTreeSet::from_iter(words).into_iter().for_each(|word| println!("\"{}\"", word.escape_ascii()));
    process::exit(0);
}
