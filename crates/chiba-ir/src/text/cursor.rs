//! The reading position in IR text, and the tokens that both IRs share.

use std::fmt;

use crate::{Name, Path};

/// How deep a tree may be, so that the passes that recurse over it stay within their stacks.
const MAX_DEPTH: u32 = 25_000;

/// Why a text is not IR.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParseError {
    /// What is wrong.
    pub message: String,
    /// Counted from one.
    pub line: usize,
    /// Counted from one, in characters.
    pub column: usize,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for ParseError {}

pub(super) type Parsed<T> = Result<T, ParseError>;

pub(super) fn is_word_char(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}

pub(super) fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_word_char)
}

/// Stands at the start of a token. `S` is whatever else a parser must remember.
pub(super) struct Cursor<'a, S = ()> {
    text: &'a str,
    rest: &'a str,
    depth: u32,
    /// The greatest depth in the subtree that is being read.
    reach: u32,
    pub state: S,
}

impl<'a, S: Default> Cursor<'a, S> {
    /// Reads the whole of `text` with `read`.
    pub fn read_all<T>(text: &'a str, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let mut cursor = Self { text, rest: text, depth: 0, reach: 0, state: S::default() };
        cursor.advance(0);
        let value = read(&mut cursor)?;
        if cursor.rest.is_empty() { Ok(value) } else { cursor.expected("the end of the text") }
    }
}

impl<'a, S> Cursor<'a, S> {
    pub fn rest(&self) -> &'a str {
        self.rest
    }

    /// How many bytes have been read.
    pub fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    /// Moves on by `bytes`, and then past spaces and comments.
    pub fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
        while self.rest.starts_with("//") {
            self.rest = self.rest.split_once(['\n', '\r']).map_or("", |(_, after)| after.trim_start());
        }
    }

    pub fn fail<T>(&self, message: String) -> Parsed<T> {
        self.fail_at(self.offset(), message)
    }

    pub fn fail_at<T>(&self, offset: usize, message: String) -> Parsed<T> {
        let before = &self.text[..offset];
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        Err(ParseError { message, line, column })
    }

    pub fn expected<T>(&self, wanted: &str) -> Parsed<T> {
        self.fail(match (self.peek_word(), self.rest.chars().next()) {
            (_, None) => format!("expected {wanted}, but the text ends"),
            ("", Some(found)) => format!("expected {wanted}, found `{}`", found.escape_debug()),
            (found, _) => format!("expected {wanted}, found `{found}`"),
        })
    }

    pub fn at(&self, punctuation: &str) -> bool {
        self.rest.starts_with(punctuation)
    }

    pub fn eat(&mut self, punctuation: &str) -> bool {
        let found = self.at(punctuation);
        if found {
            self.advance(punctuation.len());
        }
        found
    }

    pub fn expect(&mut self, punctuation: &str) -> Parsed<()> {
        if self.eat(punctuation) { Ok(()) } else { self.expected(&format!("`{punctuation}`")) }
    }

    /// Reads `punctuation`, and then something with `read`.
    pub fn after<T>(&mut self, punctuation: &str, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(punctuation)?;
        read(self)
    }

    /// The run of letters and digits that starts here, which may be empty.
    pub fn peek_word(&self) -> &'a str {
        self.rest.split(|c| !is_word_char(c)).next().unwrap_or_default()
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    pub fn expect_word(&mut self, word: &str) -> Parsed<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    /// Reads a word that `meaning` knows.
    pub fn word<T>(&mut self, wanted: &str, meaning: impl FnOnce(&str) -> Option<T>) -> Parsed<T> {
        let word = self.peek_word();
        let Some(value) = meaning(word) else { return self.expected(wanted) };
        self.advance(word.len());
        Ok(value)
    }

    /// Reads a number without a sign or a suffix.
    pub fn index<T: std::str::FromStr>(&mut self) -> Parsed<T> {
        self.word("a number in range", |word| word.parse().ok())
    }

    /// Reads the text between two `quote`s, the first of which is here.
    pub fn quoted(&mut self, quote: char) -> Parsed<String> {
        let Some(inside) = self.rest.strip_prefix(quote) else { return self.expected(&format!("`{quote}`")) };
        let mut chars = inside.chars();
        let mut text = String::new();
        while let Some(c) = chars.next() {
            if c == quote {
                self.advance(self.rest.len() - chars.as_str().len());
                return Ok(text);
            }
            match if c == '\\' { escaped(&mut chars) } else { Some(c) } {
                Some(c) => text.push(c),
                None => return self.fail("this quoted text has a bad escape".into()),
            }
        }
        self.fail("this quote is never closed".into())
    }

    /// The identifiers that start here with `separator` between them.
    pub fn peek_joined(&self, separator: &str) -> &'a str {
        let mut end = 0;
        let mut next = Some(self.rest);
        while let Some(rest) = next {
            let word = rest.split(|c| !is_word_char(c)).next().unwrap_or_default();
            if !is_identifier(word) {
                break;
            }
            end = self.rest.len() - rest.len() + word.len();
            next = self.rest[end..].strip_prefix(separator).filter(|_| !separator.is_empty());
        }
        &self.rest[..end]
    }

    /// Reads a text in backticks, or identifiers with `separator` between them.
    pub fn joined<T: for<'t> From<&'t str>>(&mut self, wanted: &str, separator: &str) -> Parsed<T> {
        if self.at("`") {
            return Ok(T::from(&self.quoted('`')?));
        }
        let text = self.peek_joined(separator);
        if text.is_empty() {
            return self.expected(wanted);
        }
        self.advance(text.len());
        Ok(T::from(text))
    }

    pub fn name(&mut self) -> Parsed<Name> {
        self.joined("a name", "")
    }

    pub fn path(&mut self) -> Parsed<Path> {
        self.joined("a path", ".")
    }

    /// Reads a list in brackets, which may end with a comma.
    pub fn list<T>(&mut self, [open, close]: [&str; 2], item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect(open)?;
        self.rest_of_list(Vec::new(), close, item)
    }

    /// Like [`list`](Self::list), where the list may be left out.
    pub fn optional_list<T>(&mut self, ends: [&str; 2], item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.at(ends[0]) { self.list(ends, item) } else { Ok(Vec::new()) }
    }

    /// Reads on from after the opening bracket or a comma.
    pub fn rest_of_list<T>(
        &mut self,
        mut items: Vec<T>,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && !self.at(close) {
                return self.expected(&format!("`,` or `{close}`"));
            }
        }
        Ok(items)
    }

    /// Reads a node one level further down.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer_reach = std::mem::replace(&mut self.reach, self.depth);
        self.depth += 1;
        self.deepen()?;
        let node = read(self);
        self.depth -= 1;
        self.reach = self.reach.max(outer_reach);
        node
    }

    /// Counts a parent that is put above what has been read of this node.
    pub fn deepen(&mut self) -> Parsed<()> {
        self.reach += 1;
        if self.reach > MAX_DEPTH { self.fail(format!("this is nested more than {MAX_DEPTH} deep")) } else { Ok(()) }
    }
}

/// Reads what follows a backslash.
fn escaped(chars: &mut std::str::Chars<'_>) -> Option<char> {
    Some(match chars.next()? {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        '0' => '\0',
        c @ ('\\' | '"' | '\'' | '`') => c,
        'u' => {
            let (digits, after) = chars.as_str().strip_prefix('{')?.split_once('}')?;
            *chars = after.chars();
            char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
        }
        _ => return None,
    })
}
