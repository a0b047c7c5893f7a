//! Strings and their interpolations.

use super::{Lexer, span};
use crate::TokenKind;
use crate::literal::{StringOpening, escape};
use crate::token::Flaw;

/// A string whose `${` the lexer is in.
pub(super) struct OpenString<'a> {
    start: usize,
    opening: StringOpening<'a>,
    /// Where the `${` is.
    pub interpolation: usize,
    open_braces: u32,
}

/// What ends a stretch of a string's text.
enum Stop {
    Quote,
    Interpolation,
    EndOfFile,
}

impl<'a> Lexer<'a> {
    pub(super) fn opens_string(&self, at: usize) -> bool {
        self.text[at..].trim_start_matches('#').starts_with('"')
    }

    pub(super) fn string(&mut self) {
        let start = self.pos;
        if self.take_broken_line() {
            return;
        }
        let opening = StringOpening::of(self.rest());
        self.string_piece(start, opening, opening.len, [TokenKind::String, TokenKind::StringHead]);
    }

    pub(super) fn brace_in_interpolation(&mut self, brace: u8) {
        if let Some(string) = self.open_strings.pop_if(|string| brace == b'}' && string.open_braces == 0) {
            self.push(TokenKind::InterpolationEnd, 1, Flaw::None);
            self.string_piece(string.start, string.opening, 0, [TokenKind::StringTail, TokenKind::StringMiddle]);
        } else if let Some(string) = self.open_strings.last_mut() {
            let (kind, change) = if brace == b'{' { (TokenKind::LBrace, 1) } else { (TokenKind::RBrace, -1) };
            string.open_braces = string.open_braces.saturating_add_signed(change);
            self.push(kind, 1, Flaw::None);
        }
    }

    /// A token of text, of the first kind if it ends the string, and of the second if a `${` follows.
    fn string_piece(&mut self, start: usize, opening: StringOpening<'a>, skip: usize, kinds: [TokenKind; 2]) {
        let errors = self.out.errors.len();
        let (len, stop) = self.scan_text(opening, skip);
        let flaw = if self.out.errors.len() > errors { Flaw::Malformed } else { Flaw::None };
        match stop {
            Stop::Quote => self.push(kinds[0], len, flaw),
            Stop::Interpolation => {
                self.push(kinds[1], len, flaw);
                self.open_strings.push(OpenString { start, opening, interpolation: self.pos, open_braces: 0 });
                self.push(TokenKind::InterpolationStart, 2, Flaw::None);
            }
            Stop::EndOfFile => {
                self.out.errors.truncate(errors);
                self.endless_string = Some(start);
                self.push(kinds[0], len, Flaw::Malformed);
            }
        }
    }

    fn scan_text(&mut self, opening: StringOpening<'_>, mut len: usize) -> (usize, Stop) {
        let text = self.rest();
        loop {
            match &text.as_bytes()[len..] {
                [] => return (len, Stop::EndOfFile),
                [b'"', after @ ..] if after.iter().take_while(|byte| **byte == b'#').count() >= opening.hashes => {
                    return (len + 1 + opening.hashes, Stop::Quote);
                }
                [b'$', b'{', ..] if !opening.raw && !opening.is_c() => return (len, Stop::Interpolation),
                [b'\\', ..] if !opening.raw => {
                    let (escape_len, value) = escape(&text[len..]);
                    self.out.errors.extend(value.err().map(|invalid| invalid.at(span(self.pos + len, escape_len))));
                    len += escape_len;
                }
                _ => len += 1,
            }
        }
    }
}
