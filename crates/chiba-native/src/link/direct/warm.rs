//! Reading a few units ahead. A layout mostly waits for memory, and loads that do not depend on each other wait together.

use std::hint::black_box;

use chiba_lir::{Import, LinkName};

use crate::code::{Code, ItemKind};

/// How many units to read ahead.
pub const BATCH: usize = 32;
/// How many places to read in each of a unit's arrays. The processor fetches the rest of a long one by itself.
const READS: usize = 8;
const CACHE_LINE: usize = 64;

pub fn names<'a>(codes: impl Iterator<Item = &'a Code> + Clone) {
    in_rounds(codes, |code| match code.items.first().map(|item| &item.kind) {
        Some(ItemKind::Function(name, _)) => first_byte(name),
        _ => 0,
    });
}

pub fn bodies<'a>(codes: impl Iterator<Item = &'a Code> + Clone) {
    in_rounds(codes, |code| {
        let bytes = code.bytes.iter().step_by(CACHE_LINE).take(READS).map(|&byte| usize::from(byte));
        let fixups = code.fixups.iter().take(READS).map(|fixup| fixup.offset as usize);
        bytes.sum::<usize>() + fixups.sum::<usize>() + code.imports.iter().take(READS).map(callee).sum::<usize>()
    });
}

/// Each round follows the pointers that the one before has loaded.
fn in_rounds<'a>(codes: impl Iterator<Item = &'a Code> + Clone, last: impl Fn(&Code) -> usize) {
    let arrays = |code: &Code| {
        code.items.first().map_or(0, |item| item.align as usize)
            + usize::from(matches!(code.imports.first(), Some(Import::C(_))))
    };
    black_box(codes.clone().map(|code| code.items.len() + code.fixups.len()).sum::<usize>());
    black_box(codes.clone().map(arrays).sum::<usize>());
    black_box(codes.map(last).sum::<usize>());
}

fn callee(import: &Import) -> usize {
    if let Import::Function(name) = import { first_byte(name) } else { 0 }
}

fn first_byte(name: &LinkName) -> usize {
    name.as_str().bytes().next().map_or(0, usize::from)
}
