//! Internal: reads bytes as UTF-8, and names the fault if they are something else. Nothing is converted.

use std::fmt;

/// It shows as the end of a sentence that begins "the file is".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NotUtf8 {
    Utf16,
    Utf32,
    /// The first byte that begins no character. Lines and columns start at 1.
    Byte {
        byte: u8,
        offset: usize,
        line: usize,
        column: usize,
    },
}

/// A byte order mark stays in the text, so that offsets are those of the bytes.
pub fn decode(bytes: &[u8]) -> Result<&str, NotUtf8> {
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] | [1..=127, 0, 0, 0, ..] | [0, 0, 0, 1..=127, ..] => {
            Err(NotUtf8::Utf32)
        }
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..] => {
            Err(NotUtf8::Utf16)
        }
        _ => str::from_utf8(bytes).map_err(|fault| {
            let offset = fault.valid_up_to();
            let before = String::from_utf8_lossy(&bytes[..offset]);
            let column = before.trim_start_matches('\u{FEFF}').chars().rev().take_while(|&it| it != '\n').count() + 1;
            NotUtf8::Byte { byte: bytes[offset], offset, line: before.matches('\n').count() + 1, column }
        }),
    }
}

impl fmt::Display for NotUtf8 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Utf16 => f.write_str("in UTF-16, not UTF-8"),
            Self::Utf32 => f.write_str("in UTF-32, not UTF-8"),
            Self::Byte { byte, line, column, .. } => {
                write!(f, "not UTF-8: the byte 0x{byte:02X} at line {line}, column {column} begins no character")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_counts_characters_but_no_mark() {
        let fault = NotUtf8::Byte { byte: 0xE9, offset: 5, line: 1, column: 2 };
        assert_eq!(decode(b"\xEF\xBB\xBF\xC3\xA9\xE9"), Err(fault));
    }

    #[test]
    fn wide_encodings_are_named_with_or_without_a_mark() {
        for text in ["\u{FEFF}def", "def"] {
            assert_eq!(decode(text.as_bytes()), Ok(text));
            for order in [u16::to_le_bytes, u16::to_be_bytes] {
                assert_eq!(decode(&Vec::from_iter(text.encode_utf16().flat_map(order))), Err(NotUtf8::Utf16));
            }
            for order in [u32::to_le_bytes, u32::to_be_bytes] {
                assert_eq!(decode(&Vec::from_iter(text.chars().map(u32::from).flat_map(order))), Err(NotUtf8::Utf32));
            }
        }
    }
}
