//! The text forms of both IRs, which `docs/ir.md` describes.

mod attribute;
mod cursor;
pub mod file;
mod implied;
mod literal;
mod parse_bir;
mod parse_cir;
mod print_bir;
mod print_cir;
mod spelling;
mod types;

use std::fmt::{self, Formatter, Write};

pub use cursor::ParseError;
pub(crate) use literal::is_f32;

/// Writes `items` with commas between them.
fn write_list<T>(
    f: &mut Formatter<'_>,
    [open, close]: [&str; 2],
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            f.write_str(", ")?;
        }
        write(f, item)?;
    }
    f.write_str(close)
}

/// Like [`write_list`], for items that print themselves.
fn write_all(
    f: &mut Formatter<'_>,
    brackets: [&str; 2],
    items: impl IntoIterator<Item = impl fmt::Display>,
) -> fmt::Result {
    write_list(f, brackets, items, |f, item| write!(f, "{item}"))
}

/// Writes a unit's functions with an empty line between them.
fn write_functions(f: &mut Formatter<'_>, functions: &[impl fmt::Display]) -> fmt::Result {
    let separator = |index| if index > 0 { "\n" } else { "" };
    functions.iter().enumerate().try_for_each(|(index, function)| write!(f, "{}{function}", separator(index)))
}

/// Writes `text` between two `quote`s, on one line.
fn write_quoted(f: &mut Formatter<'_>, quote: char, text: &str) -> fmt::Result {
    f.write_char(quote)?;
    for c in text.chars() {
        match c {
            '\n' => f.write_str("\\n")?,
            '\r' => f.write_str("\\r")?,
            '\t' => f.write_str("\\t")?,
            '\0' => f.write_str("\\0")?,
            _ if c == quote || c == '\\' => write!(f, "\\{c}")?,
            _ if c.is_control() || c.is_whitespace() && c != ' ' => write!(f, "{}", c.escape_unicode())?,
            _ => f.write_char(c)?,
        }
    }
    f.write_char(quote)
}

const PARENS: [&str; 2] = ["(", ")"];
const SQUARE: [&str; 2] = ["[", "]"];
const BRACES: [&str; 2] = ["{", "}"];
