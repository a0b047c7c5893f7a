//! Turns offsets in bytes into the protocol's positions and back. For the protocol, a lone CR ends a line too.

use std::ops;
use std::sync::Arc;

use lsp_types::{Position, Range};

const BOM: char = '\u{FEFF}';

/// What a position's `character` counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
}

/// Whose text it is. An editor drops the BOM of a file that it opens, but counts one that it has sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Editor,
    Disk,
}

pub struct Lines {
    text: Arc<str>,
    starts: Vec<usize>,
    /// The end of each character with more bytes than units, and by how many the bytes are ahead there.
    surplus: Vec<(usize, usize)>,
}

impl Lines {
    pub fn new(text: Arc<str>, encoding: Encoding, origin: Origin) -> Self {
        let mut starts = vec![if origin == Origin::Disk && text.starts_with(BOM) { BOM.len_utf8() } else { 0 }];
        starts.extend(text.match_indices('\n').map(|(end, _)| end + 1));
        let lone_returns = text.match_indices('\r').map(|(end, _)| end + 1);
        starts.extend(lone_returns.filter(|&next| text.as_bytes().get(next) != Some(&b'\n')));
        starts.sort_unstable();
        let mut surplus = Vec::new();
        if encoding == Encoding::Utf16 && !text.is_ascii() {
            let mut total = 0;
            for (start, character) in text.char_indices().filter(|(_, it)| !it.is_ascii()) {
                total += character.len_utf8() - character.len_utf16();
                surplus.push((start + character.len_utf8(), total));
            }
        }
        Self { text, starts, surplus }
    }

    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    /// A position past the end of its line or of the text is at that end, and one inside a character at its start.
    pub fn offset(&self, position: Position) -> usize {
        let line = position.line as usize;
        let Some(&start) = self.starts.get(line) else { return self.text.len() };
        let next = self.starts.get(line + 1).copied().unwrap_or(self.text.len());
        let end = start + self.text[start..next].trim_end_matches(['\r', '\n']).len();
        let units = self.units_before(start) + position.character as usize;
        let passed = self.surplus.partition_point(|(end, surplus)| end - surplus <= units);
        self.text.floor_char_boundary(end.min(units + self.surplus_of(passed)))
    }

    /// A range that ends before it starts is turned round.
    pub fn offsets(&self, range: Range) -> ops::Range<usize> {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        start.min(end)..start.max(end)
    }

    pub fn position(&self, offset: usize) -> Position {
        let mut offset = self.text.floor_char_boundary(offset).max(self.starts[0]);
        offset -= usize::from(self.text[..offset].ends_with('\r') && self.text[offset..].starts_with('\n'));
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        Position::new(line as u32, (self.units_before(offset) - self.units_before(self.starts[line])) as u32)
    }

    pub fn range(&self, offsets: &ops::Range<usize>) -> Range {
        Range::new(self.position(offsets.start), self.position(offsets.end))
    }

    fn units_before(&self, offset: usize) -> usize {
        offset - self.surplus_of(self.surplus.partition_point(|&(end, _)| end <= offset))
    }

    fn surplus_of(&self, characters: usize) -> usize {
        characters.checked_sub(1).map_or(0, |last| self.surplus[last].1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "\u{FEFF}é你🥲a\r\nb\rc\n";

    #[test]
    fn every_place_comes_back_from_its_position() {
        for encoding in [Encoding::Utf8, Encoding::Utf16] {
            let lines = Lines::new(TEXT.into(), encoding, Origin::Editor);
            let places = (0..=TEXT.len()).filter(|&it| TEXT.is_char_boundary(it) && Some(it) != TEXT.find('\n'));
            places.for_each(|offset| assert_eq!(lines.offset(lines.position(offset)), offset));
        }
    }

    #[test]
    fn positions_count_units_and_are_clamped() {
        let (lines, at) = (Lines::new(TEXT.into(), Encoding::Utf16, Origin::Disk), |text| TEXT.find(text).unwrap());
        assert_eq!(lines.position(at("a")), Position::new(0, 4));
        assert_eq!(lines.position(at("c")), Position::new(2, 0));
        assert_eq!(lines.offset(Position::new(0, 3)), at("🥲"));
        assert_eq!(lines.offset(Position::new(0, u32::MAX)), at("\r"));
        assert_eq!(lines.offset(Position::new(u32::MAX, 0)), TEXT.len());
    }
}
