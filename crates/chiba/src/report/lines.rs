//! Turns byte offsets into lines and columns, in time that does not grow with the file or the line.

use std::ops::Range;
use std::sync::Arc;

use chiba_pipeline::Label;
use rustc_hash::FxHashMap;

const BOM: char = '\u{FEFF}';
const CHUNK_BYTES: usize = 256;

/// Both count from 1, and a column counts characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// Keyed by the address of a text, which its index keeps alive.
#[derive(Default)]
pub struct LineIndexes(FxHashMap<*const u8, LineIndex>);

impl LineIndexes {
    pub fn of(&mut self, label: &Label) -> &LineIndex {
        self.0.entry(Arc::as_ptr(&label.source).cast()).or_insert_with(|| LineIndex::new(label.source.clone()))
    }
}

pub struct LineIndex {
    text: Arc<str>,
    /// The first line starts after any BOM.
    starts: Vec<usize>,
    characters_before_chunk: Vec<usize>,
}

impl LineIndex {
    fn new(text: Arc<str>) -> Self {
        let first = if text.starts_with(BOM) { BOM.len_utf8() } else { 0 };
        let starts = std::iter::once(first).chain(text.match_indices('\n').map(|(end, _)| end + 1)).collect();
        let totals = text.as_bytes().chunks(CHUNK_BYTES).scan(0, |total, chunk| {
            *total += count_characters(chunk);
            Some(*total)
        });
        Self { starts, characters_before_chunk: std::iter::once(0).chain(totals).collect(), text }
    }

    /// The nearest range that lies in the text and splits no character.
    pub fn clamp(&self, range: &Range<usize>) -> Range<usize> {
        let start = self.text.floor_char_boundary(range.start).max(self.starts[0]);
        start..self.text.ceil_char_boundary(range.end).max(start)
    }

    /// `offset` is an end of a clamped range.
    pub fn position(&self, offset: usize) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset);
        Position { line, column: self.characters_before(offset) - self.characters_before(self.starts[line - 1]) + 1 }
    }

    /// The bytes of the lines from `first` to `last`, line ends included.
    pub fn bytes_of(&self, first: usize, last: usize) -> Range<usize> {
        self.starts[first - 1]..self.starts.get(last).copied().unwrap_or(self.text.len())
    }

    fn characters_before(&self, offset: usize) -> usize {
        let chunk = offset / CHUNK_BYTES;
        self.characters_before_chunk[chunk] + count_characters(&self.text.as_bytes()[chunk * CHUNK_BYTES..offset])
    }
}

fn count_characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| !(0x80..0xC0).contains(*byte)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_and_ignore_a_bom() {
        let text = format!("\u{FEFF}a\r\n{}!\n", "é你🥲".repeat(100));
        let index = LineIndex::new(text.as_str().into());
        let at = |offset| index.position(index.clamp(&(offset..offset)).start);
        assert_eq!(at(0), Position { line: 1, column: 1 });
        assert_eq!(at(4), Position { line: 1, column: 2 });
        assert_eq!(at(7), Position { line: 2, column: 1 });
        assert_eq!(at(text.find('!').unwrap()), Position { line: 2, column: 301 });
        assert_eq!(at(usize::MAX), Position { line: 3, column: 1 });
    }
}
