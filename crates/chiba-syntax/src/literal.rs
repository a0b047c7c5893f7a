//! The values of literals. The lexer checks them with the same code that the lowering reads them with.

use crate::error::quoted;
use crate::surface::{Literal, Name, NumberSuffix, Sign};
use crate::{Span, SyntaxError};

/// What is wrong with a literal, before it has a place.
pub(crate) struct Invalid {
    message: String,
    label: &'static str,
    help: Option<&'static str>,
}

impl Invalid {
    fn new(message: impl Into<String>, label: &'static str, help: Option<&'static str>) -> Self {
        Invalid { message: message.into(), label, help }
    }

    pub fn at(self, span: Span) -> SyntaxError {
        SyntaxError { help: self.help.map(String::from), ..SyntaxError::new(span, self.message, self.label) }
    }
}

/// A number cut into its parts. It covers all the letters and digits that touch it.
pub(crate) struct Number<'a> {
    radix: u32,
    /// With the fraction and the exponent.
    digits: &'a str,
    suffix: &'a str,
    /// Its value, if scanning has found that already.
    plain: Option<u64>,
    pub len: usize,
}

impl<'a> Number<'a> {
    /// `text` starts with a digit.
    pub fn scan(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        // Nearly all numbers are a few decimal digits and no more.
        let len = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
        if len < 19 && !bytes.get(len).is_some_and(|next| next.is_ascii_alphabetic() || b"._".contains(next)) {
            let plain = bytes[..len].iter().fold(0, |value, digit| value * 10 + u64::from(digit - b'0'));
            return Number { radix: 10, digits: &text[..len], suffix: "", plain: Some(plain), len };
        }
        let run = |from: usize, accept: fn(&u8) -> bool| {
            from + bytes[from..].iter().take_while(|byte| accept(byte) || **byte == b'_').count()
        };
        let (radix, start) = match bytes {
            [b'0', b'x', ..] => (16, 2),
            [b'0', b'o', ..] => (8, 2),
            [b'0', b'b', ..] => (2, 2),
            _ => (10, 0),
        };
        let mut end = run(start, if radix == 16 { u8::is_ascii_hexdigit } else { u8::is_ascii_digit });
        if radix == 10 {
            if let [b'.', b'0'..=b'9', ..] = bytes[end..] {
                end = run(end + 1, u8::is_ascii_digit);
            }
            if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = bytes[end..] {
                end = run(end + 2, u8::is_ascii_digit);
            }
        }
        let len = run(end, u8::is_ascii_alphanumeric);
        Number { radix, digits: &text[start..end], suffix: &text[end..len], plain: None, len }
    }

    pub fn is_float(&self) -> bool {
        self.plain.is_none()
            && self.radix == 10
            && (matches!(self.suffix, "f32" | "f64") || self.digits.bytes().any(|b| matches!(b, b'.' | b'e' | b'E')))
    }

    #[inline]
    pub fn value(&self) -> Result<Literal, Invalid> {
        match self.plain {
            Some(_) => Ok(Literal::Int { sign: Sign::Plus, magnitude: self.plain, suffix: None }),
            None => self.value_in_any_form(),
        }
    }

    fn value_in_any_form(&self) -> Result<Literal, Invalid> {
        let suffix = self.checked_suffix()?;
        let digits = self.digits.chars().filter(|c| *c != '_');
        if self.is_float() {
            return Ok(Literal::Float { digits: digits.collect(), suffix });
        }
        if digits.clone().next().is_none() {
            return Err(Invalid::new("this number has no digits", "expected digits after the prefix", None));
        }
        let mut magnitude = Some(0u64);
        for c in digits {
            let digit = c.to_digit(self.radix).ok_or_else(|| {
                Invalid::new(format!("invalid digit `{c}` in a base {} number", self.radix), "invalid number", None)
            })?;
            magnitude = magnitude.and_then(|m| m.checked_mul(self.radix.into())?.checked_add(digit.into()));
        }
        Ok(Literal::Int { sign: Sign::Plus, magnitude, suffix })
    }

    fn checked_suffix(&self) -> Result<Option<NumberSuffix>, Invalid> {
        let (noun, help) = match self.is_float() {
            true => ("a float", "a float takes the suffix `f32` or `f64`"),
            false => ("an integer", "a suffix is the name of a number type, such as `u8`, `i64` or `usize`"),
        };
        Ok(Some(match (self.suffix, self.is_float()) {
            ("", _) => return Ok(None),
            ("i8", false) => NumberSuffix::I8,
            ("i16", false) => NumberSuffix::I16,
            ("i32", false) => NumberSuffix::I32,
            ("i64", false) => NumberSuffix::I64,
            ("isize", false) => NumberSuffix::Isize,
            ("u8", false) => NumberSuffix::U8,
            ("u16", false) => NumberSuffix::U16,
            ("u32", false) => NumberSuffix::U32,
            ("u64", false) => NumberSuffix::U64,
            ("usize", false) => NumberSuffix::Usize,
            ("f32", true) => NumberSuffix::F32,
            ("f64", true) => NumberSuffix::F64,
            _ => {
                let message = format!("invalid suffix {} on {noun}", quoted(self.suffix));
                return Err(Invalid::new(message, "invalid suffix", Some(help)));
            }
        }))
    }
}

/// The length and the meaning of the escape at the start of `text`.
pub(crate) fn escape(text: &str) -> (usize, Result<char, Invalid>) {
    let value = match text[1..].chars().next() {
        Some('n') => '\n',
        Some('r') => '\r',
        Some('t') => '\t',
        Some('0') => '\0',
        Some(c @ ('\\' | '"' | '\'' | '$')) => c,
        Some('x') => return byte_escape(text),
        Some('u') => return unicode_escape(text),
        other => {
            let len = 1 + other.map_or(0, char::len_utf8);
            let help = r#"the escapes are `\n \r \t \0 \\ \" \' \$ \xNN \u{…}`; write `\\` for a backslash"#;
            let message = match other {
                Some('\n' | '\r') | None => "a backslash cannot end a line".to_owned(),
                Some(_) => format!("unknown escape {}", quoted(&text[..len])),
            };
            return (len, Err(Invalid::new(message, "unknown escape", Some(help))));
        }
    };
    (2, Ok(value))
}

fn byte_escape(text: &str) -> (usize, Result<char, Invalid>) {
    let len = 2 + text[2..].bytes().take(2).take_while(u8::is_ascii_hexdigit).count();
    let value = u8::from_str_radix(&text[2..len], 16).ok().filter(|_| len == 4).map(char::from);
    (len, value.ok_or_else(|| Invalid::new(r"`\x` needs two hexadecimal digits", "invalid escape", None)))
}

fn unicode_escape(text: &str) -> (usize, Result<char, Invalid>) {
    let malformed = || Invalid::new(r"`\u` needs hexadecimal digits in braces", r"write it like `\u{1F600}`", None);
    let Some(inside) = text.strip_prefix(r"\u{") else { return (2, Err(malformed())) };
    let digits = inside.bytes().take_while(u8::is_ascii_hexdigit).count();
    if digits == 0 || !inside[digits..].starts_with('}') {
        return (3 + digits, Err(malformed()));
    }
    let len = 4 + digits;
    let value = u32::from_str_radix(&inside[..digits], 16).ok().and_then(char::from_u32).ok_or_else(|| {
        let help = "a scalar value is at most 10FFFF, and outside D800 to DFFF";
        Invalid::new(format!("{} is not a Unicode scalar value", quoted(&text[..len])), "invalid escape", Some(help))
    });
    (len, value)
}

/// The value of what stands between the quotes of a rune.
pub(crate) fn rune(inside: &str) -> Result<char, Invalid> {
    let (len, value) = match inside.chars().next() {
        None => return Err(Invalid::new("empty rune literal", "expected one character", None)),
        Some('\\') => escape(inside),
        Some(c) => (c.len_utf8(), Ok(c)),
    };
    if value.is_ok() && len < inside.len() {
        let help = "use double quotes for a string";
        return Err(Invalid::new("a rune holds exactly one Unicode scalar", "more than one here", Some(help)));
    }
    value
}

/// The `prefix? r? #* "` that opens a string.
#[derive(Clone, Copy)]
pub(crate) struct StringOpening<'a> {
    /// Without the `r`.
    pub prefix: &'a str,
    pub raw: bool,
    pub hashes: usize,
    pub len: usize,
}

impl<'a> StringOpening<'a> {
    /// `text` starts with an opening.
    pub fn of(text: &'a str) -> Self {
        let before_quote = text.split('"').next().unwrap_or_default();
        let letters = before_quote.trim_end_matches('#');
        let prefix = letters.strip_suffix('r').unwrap_or(letters);
        let hashes = before_quote.len() - letters.len();
        StringOpening { prefix, raw: prefix.len() < letters.len(), hashes, len: before_quote.len() + 1 }
    }

    pub fn is_c(self) -> bool {
        self.prefix == "c"
    }

    /// `text` without the quote and hashes that close the string.
    pub fn strip_closing(self, text: &str) -> &str {
        text.get(..text.len().saturating_sub(1 + self.hashes)).unwrap_or_default()
    }

    /// The value of a stretch of this string's text.
    pub fn value(self, mut text: &str) -> Name {
        let is_special = |c: char| c == '\r' || (c == '\\' && !self.raw);
        if !text.contains(is_special) {
            return text.into();
        }
        let mut value = String::with_capacity(text.len());
        while let Some(at) = text.find(is_special) {
            value.push_str(&text[..at]);
            let (len, c) = match text.as_bytes()[at..] {
                [b'\r', b'\n', ..] => (2, Ok('\n')),
                [b'\r', ..] => (1, Ok('\r')),
                _ => escape(&text[at..]),
            };
            value.push(c.unwrap_or(char::REPLACEMENT_CHARACTER));
            text = &text[at + len..];
        }
        (value + text).into()
    }
}
