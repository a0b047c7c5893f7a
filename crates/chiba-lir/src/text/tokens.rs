//! The tokens of LIR text, and a cursor over them.

use std::fmt;

/// Why some text is not LIR.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ParseError {
    /// From 1.
    pub line: usize,
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for ParseError {}

pub type Parsed<T> = Result<T, ParseError>;

const PUNCTUATION: &str = "()[]{},:=@";

/// The text that is still to be read. A token is a string in quotes, a punctuation mark, or a word.
#[derive(Clone)]
pub struct Tokens<'a> {
    source: &'a str,
    /// Starts at a token, or is empty.
    rest: &'a str,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, rest: skip_blanks(source) }
    }

    /// The next token, which is empty at the end.
    pub fn peek(&self) -> &'a str {
        let ends_word = |c: char| c.is_whitespace() || PUNCTUATION.contains(c) || c == '"' || c == ';';
        let len = match self.rest.strip_prefix('"') {
            Some(inside) => inside.find('"').map(|len| len + 2),
            None => self.rest.find(ends_word).map(|len| len.max(1)),
        };
        &self.rest[..len.unwrap_or(self.rest.len())]
    }

    pub fn advance(&mut self) -> &'a str {
        let token = self.peek();
        self.rest = skip_blanks(&self.rest[token.len()..]);
        token
    }

    /// Takes the next token if `read` makes something of it.
    pub fn take_if<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        read(self.peek()).inspect(|_| _ = self.advance())
    }

    /// Like [`take_if`](Self::take_if), for a token that must be there.
    pub fn take<T>(&mut self, expected: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        self.take_if(read).ok_or_else(|| self.unexpected(expected))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.take_if(|next| (next == token).then_some(())).is_some()
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(&format!("`{token}`"))) }
    }

    pub fn unexpected(&self, expected: &str) -> ParseError {
        let line = self.source[..self.source.len() - self.rest.len()].matches('\n').count() + 1;
        let message = match self.peek() {
            "" => format!("expected {expected}, found the end of the text"),
            found => format!("expected {expected}, found `{found}`"),
        };
        ParseError { line, message }
    }
}

fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        if !text.starts_with(';') {
            return text;
        }
        text = text.split_once('\n').map_or("", |(_, rest)| rest);
    }
}

/// The bytes of a string token, in which `\` comes before two hexadecimal digits.
pub fn unquote(token: &str) -> Option<Vec<u8>> {
    let mut inside = token.strip_prefix('"')?.strip_suffix('"')?.bytes();
    let mut bytes = Vec::new();
    while let Some(byte) = inside.next() {
        let mut digit = || char::from(inside.next()?).to_digit(16);
        bytes.push(if byte == b'\\' { (digit()? * 16 + digit()?) as u8 } else { byte });
    }
    Some(bytes)
}
