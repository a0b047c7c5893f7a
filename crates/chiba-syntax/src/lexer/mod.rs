//! Text to tokens.

mod brackets;
mod quotes;
mod strings;

use logos::Logos;
use unicode_properties::UnicodeEmoji;

pub(crate) use brackets::starts_item;

use crate::error::quoted;
use crate::literal::{self, Number};
use crate::token::{Flaw, Gap, Lexeme};
use crate::{Span, SyntaxError, Token, TokenKind};
use quotes::BrokenLine;
use strings::OpenString;

pub(crate) struct Lexed {
    /// With their brackets paired. The last is [`TokenKind::End`].
    pub lexemes: Vec<Lexeme>,
    pub comments: Vec<Token>,
    pub errors: Vec<SyntaxError>,
}

pub(crate) fn lex(text: &str) -> Lexed {
    Lexer::run(text, None).retry_for_missing_quote().finish()
}

struct Lexer<'a> {
    text: &'a str,
    pos: usize,
    gap: Gap,
    indent: u8,
    /// The strings whose `${` the lexer is in, innermost last.
    open_strings: Vec<OpenString<'a>>,
    /// Where the string starts that ran into the end of the file.
    endless_string: Option<usize>,
    /// On a second run, the line whose strings are given up on.
    broken_line: Option<BrokenLine>,
    /// Only the first unknown character of a line is reported.
    line_has_unknown: bool,
    /// Only the first of a file is reported.
    has_lone_return: bool,
    out: Lexed,
}

impl<'a> Lexer<'a> {
    fn run(text: &'a str, broken_line: Option<BrokenLine>) -> Self {
        let mut lexer = Lexer {
            text,
            pos: text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len(),
            gap: Gap::LineEnd,
            indent: 0,
            open_strings: Vec::new(),
            endless_string: None,
            broken_line,
            line_has_unknown: false,
            has_lone_return: false,
            out: Lexed { lexemes: Vec::with_capacity(text.len() / 3 + 1), comments: Vec::new(), errors: Vec::new() },
        };
        while let Some(&byte) = text.as_bytes().get(lexer.pos) {
            lexer.step(byte);
        }
        lexer
    }

    fn finish(mut self) -> Lexed {
        self.report_open_string();
        self.gap = Gap::LineEnd;
        self.indent = 0;
        self.push(TokenKind::End, 0, Flaw::None);
        brackets::pair(&mut self.out.lexemes);
        self.out
    }

    fn step(&mut self, byte: u8) {
        match byte {
            b'\r' if !matches!(self.rest().as_bytes(), [_] | [_, b'\r' | b'\n', ..]) => self.lone_return(),
            b' ' | b'\t' | b'\r' | b'\x0c' => {
                self.pos += 1;
                self.gap = self.gap.max(Gap::Space);
            }
            b'\n' => self.line_end(),
            b'0'..=b'9' => self.number(),
            b'"' => self.string(),
            b'\'' => self.rune(),
            b'/' if self.rest().starts_with("//") => self.line_comment(),
            b'/' if self.rest().starts_with("/*") => self.block_comment(),
            b'#' if self.opens_string(self.pos) => self.string(),
            b'{' | b'}' if !self.open_strings.is_empty() => self.brace_in_interpolation(byte),
            0x80.. if self.rest().starts_with(starts_name) => self.word(TokenKind::Ident, 0),
            0x80.. => self.unknown(),
            _ => self.simple_token(),
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.pos..]
    }

    fn span(&self, len: usize) -> Span {
        span(self.pos, len)
    }

    fn push(&mut self, kind: TokenKind, len: usize, flaw: Flaw) {
        let span = self.span(len);
        self.out.lexemes.push(Lexeme { kind, gap: self.gap, flaw, indent: self.indent, span, partner: 0 });
        self.pos += len;
        self.gap = Gap::None;
    }

    fn push_malformed(&mut self, kind: TokenKind, len: usize, error: SyntaxError) {
        self.out.errors.push(error);
        self.push(kind, len, Flaw::Malformed);
    }

    fn push_comment(&mut self, kind: TokenKind, len: usize) {
        self.out.comments.push(Token { kind, span: self.span(len) });
        self.pos += len;
        self.gap = self.gap.max(Gap::Space);
    }

    fn line_end(&mut self) {
        self.pos += 1;
        self.gap = Gap::LineEnd;
        self.line_has_unknown = false;
        self.indent = 0;
        while let Some(byte @ (b' ' | b'\t')) = self.text.as_bytes().get(self.pos) {
            self.indent = self.indent.saturating_add(if *byte == b' ' { 1 } else { 4 });
            self.pos += 1;
        }
    }

    /// Some editors show a line end here and some do not, so neither reading is safe.
    fn lone_return(&mut self) {
        if !std::mem::replace(&mut self.has_lone_return, true) {
            let error = SyntaxError::new(self.span(1), "a carriage return has no line feed", "CR alone ends no line");
            self.out.errors.push(error.with_help("save the file with LF or CRLF line ends"));
        }
        self.line_end();
    }

    fn simple_token(&mut self) {
        let mut scanner = TokenKind::lexer(self.rest());
        let Some(Ok(kind)) = scanner.next() else { return self.unknown() };
        let len = scanner.span().end;
        let may_go_on = matches!(self.text.as_bytes().get(self.pos + len), Some(b'"' | b'#' | 0x80..));
        if may_go_on && (kind.is_word() || kind == TokenKind::Underscore) {
            self.word(kind, len);
        } else {
            self.push(kind, len, Flaw::None);
        }
    }

    /// A word whose first `ascii_len` bytes alone would be of `kind`. It may be the prefix of a string.
    fn word(&mut self, kind: TokenKind, ascii_len: usize) {
        let len = self.rest().len() - self.rest()[ascii_len..].trim_start_matches(continues_name).len();
        let kind = if len > ascii_len { TokenKind::Ident } else { kind };
        if kind == TokenKind::Ident && self.opens_string(self.pos + len) {
            self.string();
        } else {
            self.push(kind, len, Flaw::None);
        }
    }

    fn number(&mut self) {
        let number = Number::scan(self.rest());
        let kind = if number.is_float() { TokenKind::Float } else { TokenKind::Int };
        match number.value() {
            Ok(_) => self.push(kind, number.len, Flaw::None),
            Err(invalid) => self.push_malformed(kind, number.len, invalid.at(self.span(number.len))),
        }
    }

    fn rune(&mut self) {
        let bytes = self.rest().as_bytes();
        let mut end = if bytes.starts_with(b"'''") { 2 } else { 1 };
        loop {
            match bytes[end..] {
                [b'\'', ..] => break,
                [] | [b'\n', ..] | [b'\r', b'\n', ..] => {
                    let error = SyntaxError::new(self.span(1), "unterminated rune literal", "this `'` is never closed");
                    return self.push_malformed(TokenKind::Rune, end, error);
                }
                [b'\\', b'\'' | b'\\', ..] => end += 2,
                _ => end += 1,
            }
        }
        match literal::rune(&self.rest()[1..end]) {
            Ok(_) => self.push(TokenKind::Rune, end + 1, Flaw::None),
            Err(invalid) => self.push_malformed(TokenKind::Rune, end + 1, invalid.at(self.span(end + 1))),
        }
    }

    fn line_comment(&mut self) {
        let line = first_line(self.rest());
        let is_doc = line.starts_with("///") && !line.starts_with("////");
        self.push_comment(if is_doc { TokenKind::DocComment } else { TokenKind::LineComment }, line.len());
    }

    fn block_comment(&mut self) {
        let bytes = self.rest().as_bytes();
        let (mut len, mut depth) = (2, 1u32);
        while depth > 0 {
            match bytes[len..] {
                [b'/', b'*', ..] => (len, depth) = (len + 2, depth + 1),
                [b'*', b'/', ..] => (len, depth) = (len + 2, depth - 1),
                [_, ..] => len += 1,
                [] => {
                    let error = SyntaxError::new(self.span(2), "unterminated block comment", "this is never closed")
                        .with_help("block comments nest, so each `/*` needs its own `*/`");
                    return self.push_malformed(TokenKind::Unknown, len, error);
                }
            }
        }
        if bytes[..len].contains(&b'\n') {
            self.gap = Gap::LineEnd;
        }
        self.push_comment(TokenKind::BlockComment, len);
    }

    fn unknown(&mut self) {
        if self.take_broken_line() {
            return;
        }
        let mut chars = self.rest().chars();
        let first = chars.next().unwrap_or_default();
        let is_junk = |c: char| c == first || (!c.is_ascii() && !starts_name(c));
        let len = self.rest().len() - chars.as_str().trim_start_matches(is_junk).len();
        if std::mem::replace(&mut self.line_has_unknown, true) {
            return self.push(TokenKind::Unknown, len, Flaw::Malformed);
        }
        let shown = quoted(&self.rest()[..first.len_utf8()]);
        let message = match first.is_ascii_graphic() {
            true => format!("unexpected character {shown}"),
            false => format!("unexpected character {shown} (U+{:04X})", u32::from(first)),
        };
        let help = match first {
            '#' => Some("a comment starts with `//`, and an attribute with `#[`"),
            '“' | '”' | '`' => Some("a string stands in plain double quotes"),
            '?' => Some("pass an error on with `match` or `.and_then(…)`, and choose a value with `if`"),
            '~' => Some("`!` flips the bits of an integer"),
            _ => None,
        };
        let error = SyntaxError::new(self.span(len), message, "not part of any token");
        self.push_malformed(TokenKind::Unknown, len, SyntaxError { help: help.map(String::from), ..error });
    }
}

fn span(start: usize, len: usize) -> Span {
    Span { start: start as u32, end: (start + len) as u32 }
}

fn first_line(text: &str) -> &str {
    &text[..text.bytes().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(text.len())]
}

// The digits, `#` and `*` count as emoji in Unicode, hence the tests for ASCII.
fn starts_name(c: char) -> bool {
    unicode_ident::is_xid_start(c) || (!c.is_ascii() && c.is_emoji_char())
}

fn continues_name(c: char) -> bool {
    unicode_ident::is_xid_continue(c) || (!c.is_ascii() && c.is_emoji_char_or_emoji_component())
}
