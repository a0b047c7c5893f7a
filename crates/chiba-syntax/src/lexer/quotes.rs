//! Finding a missing quote.
//!
//! Strings may span lines, so a missing quote turns the rest of the file inside out, and shows only
//! as errors further on. After such errors the lexer runs again for a few suspect lines, each time
//! with that line's strings as one bad token, and keeps the run that goes best.

use super::{Lexer, first_line, span};
use crate::literal::StringOpening;
use crate::token::Lexeme;
use crate::{SyntaxError, TokenKind as T};

const SUSPECTS_TRIED: usize = 4;

/// The text of one line that becomes one malformed string.
pub(super) struct BrokenLine {
    start: usize,
    end: usize,
    error: SyntaxError,
}

/// A string that runs past the end of the line that it starts on.
struct Suspect {
    /// The offset of the line's first string or unknown character.
    line_trouble: usize,
    /// The index of the string's first token.
    string: usize,
}

impl Lexer<'_> {
    pub(super) fn retry_for_missing_quote(self) -> Self {
        let first_error = self.out.errors.first().map(|error| error.span.start as usize);
        let Some(trouble) = first_error.or(self.ends_in_string().then_some(self.text.len())) else { return self };
        let suspects = self.suspects_up_to(trouble);
        let retries =
            suspects.iter().rev().take(SUSPECTS_TRIED).map(|s| Lexer::run(self.text, Some(self.broken_line(s))));
        retries.min_by_key(Lexer::badness).filter(|best| best.badness() < self.badness()).unwrap_or(self)
    }

    /// Makes the token of the broken line, if that starts here.
    pub(super) fn take_broken_line(&mut self) -> bool {
        let Some(line) = self.broken_line.take_if(|line| line.start == self.pos) else { return false };
        self.push_malformed(T::String, line.end - line.start, line.error);
        true
    }

    /// Reports a string that is still open when the last run ends.
    pub(super) fn report_open_string(&mut self) {
        let error = match (self.open_strings.first(), self.endless_string) {
            (Some(string), _) => unclosed_interpolation(string.interpolation),
            (None, Some(start)) => self.unterminated(start),
            (None, None) => return,
        };
        self.out.errors.push(error);
    }

    fn ends_in_string(&self) -> bool {
        self.endless_string.is_some() || !self.open_strings.is_empty()
    }

    fn badness(&self) -> (bool, usize) {
        (self.ends_in_string(), self.out.errors.len())
    }

    /// A string that starts on the line where a suspect ends is no suspect: the text is inside out already.
    fn suspects_up_to(&self, trouble: usize) -> Vec<Suspect> {
        let lexemes = &self.out.lexemes;
        let mut suspects = Vec::new();
        let (mut line_trouble, mut follows_suspect) = (None, false);
        let mut at = 0;
        while let Some(lexeme) = lexemes.get(at) {
            let start = lexeme.span.start as usize;
            if lexeme.starts_line() {
                if start > trouble {
                    break;
                }
                (line_trouble, follows_suspect) = (None, false);
            }
            let len = if lexeme.kind == T::StringHead { string_len(&lexemes[at..]) } else { 1 };
            if matches!(lexeme.kind, T::String | T::StringHead | T::Unknown) {
                let line_trouble = *line_trouble.get_or_insert(start);
                let is_endless = at + len == lexemes.len() && self.ends_in_string();
                let overruns = is_endless || self.text[start..lexemes[at + len - 1].span.end as usize].contains('\n');
                if lexeme.kind != T::Unknown && overruns && !std::mem::replace(&mut follows_suspect, true) {
                    suspects.push(Suspect { line_trouble, string: at });
                }
            }
            at += len;
        }
        suspects
    }

    fn broken_line(&self, suspect: &Suspect) -> BrokenLine {
        let string = &self.out.lexemes[suspect.string..];
        let start = string[0].span.start as usize;
        let line_end = start + first_line(&self.text[start..]).len();
        let mut open = Vec::new();
        for lexeme in string.iter().take_while(|lexeme| (lexeme.span.start as usize) < line_end) {
            match lexeme.kind {
                T::InterpolationStart => open.push(lexeme.span.start as usize),
                T::InterpolationEnd => open.truncate(open.len().saturating_sub(1)),
                _ => {}
            }
        }
        let (end, error) = match open.first() {
            Some(&dollar) => {
                let last_quote = self.text[dollar..line_end].rfind('"');
                (last_quote.map_or(line_end, |quote| dollar + quote + 1), unclosed_interpolation(dollar))
            }
            None => (line_end, self.unterminated(start)),
        };
        BrokenLine { start: suspect.line_trouble, end, error }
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

/// How many tokens the interpolated string at the start of `lexemes` has.
fn string_len(lexemes: &[Lexeme]) -> usize {
    let mut depth = 0;
    let tail = lexemes.iter().position(|lexeme| {
        depth += i64::from(lexeme.kind == T::StringHead) - i64::from(lexeme.kind == T::StringTail);
        depth == 0
    });
    tail.map_or(lexemes.len(), |tail| tail + 1)
}

fn unclosed_interpolation(at: usize) -> SyntaxError {
    SyntaxError::new(span(at, 2), "unclosed `${` in a string", "this has no `}`")
        .with_help(r"write `\${` for the characters themselves")
}
