//! Strings and their interpolations.
//!
//! Strings may span lines, so a missing quote turns the rest of the file inside out and shows only
//! at its end. The lexer then works out which string is to blame, and runs again with that one cut
//! short at its line's end.

use super::{Lexer, first_line, span};
use crate::literal::{StringOpening, escape};
use crate::token::Flaw;
use crate::{SyntaxError, TokenKind};

/// A string whose `${` the lexer is in.
pub(super) struct OpenString<'a> {
    start: usize,
    opening: StringOpening<'a>,
    /// Where the `${` is.
    interpolation: usize,
    open_braces: u32,
}

pub(super) struct BrokenString {
    start: usize,
    len: usize,
    error: SyntaxError,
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
        if let Some(broken) = self.broken_string.take_if(|broken| broken.start == start) {
            return self.push_malformed(TokenKind::String, broken.len, broken.error);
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

    /// After a run that ended inside a string, the string that most likely lacks its end.
    pub(super) fn find_broken_string(&self) -> Option<BrokenString> {
        if let Some(string) = self.open_strings.first() {
            let line = first_line(&self.text[string.interpolation..]);
            let end = string.interpolation + line.rfind('"').map_or(line.len(), |quote| quote + 1);
            return Some(BrokenString { start: string.start, len: end - string.start, error: string.unclosed() });
        }
        let start = self.first_inverted_string(self.endless_string?);
        Some(BrokenString { start, len: first_line(&self.text[start..]).len(), error: self.unterminated(start) })
    }

    /// Walks back from the endless string over strings that each end on the line where the next begins.
    fn first_inverted_string(&self, endless: usize) -> usize {
        let mut suspect = endless;
        let mut nesting = 0u32;
        let mut ends_on_suspects_line = false;
        for lexeme in self.out.lexemes.iter().rev().filter(|lexeme| (lexeme.span.start as usize) < endless + 1) {
            let start = lexeme.span.start as usize;
            match lexeme.kind {
                TokenKind::StringTail => nesting += 1,
                TokenKind::StringHead => nesting = nesting.saturating_sub(1),
                _ => {}
            }
            ends_on_suspects_line |= start < endless && self.text[lexeme.span.range()].contains('\n');
            if nesting == 0 && std::mem::take(&mut ends_on_suspects_line) {
                suspect = start;
            }
            if nesting == 0 && lexeme.starts_line() {
                break;
            }
        }
        suspect
    }

    /// Reports a string that is still open when the last run ends.
    pub(super) fn report_open_string(&mut self) {
        let error = match (self.open_strings.first(), self.endless_string) {
            (Some(string), _) => string.unclosed(),
            (None, Some(start)) => self.unterminated(start),
            (None, None) => return,
        };
        self.out.errors.push(error);
    }

    fn unterminated(&self, start: usize) -> SyntaxError {
        let opening = StringOpening::of(&self.text[start..]);
        let error = SyntaxError::new(span(start, opening.len), "unterminated string", "this string is never closed");
        match opening.hashes {
            0 => error,
            hashes => error.with_help(format!("it ends at a quote followed by {hashes} `#`")),
        }
    }
}

impl OpenString<'_> {
    fn unclosed(&self) -> SyntaxError {
        SyntaxError::new(span(self.interpolation, 2), "unclosed `${` in a string", "this has no `}`")
            .with_help(r"write `\${` for the characters themselves")
    }
}
