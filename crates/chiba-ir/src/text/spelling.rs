//! How names and operators are spelled.

use std::fmt::{self, Display, Formatter};

use super::cursor::{Cursor, Parsed, is_identifier};
use super::literal::is_literal_word;
use super::types::is_type_word;
use super::write_quoted;
use crate::bir::{BlockId, Value};
use crate::cir::{Abi, BinaryOp, DelimiterId, Import, LocalId, LoopId, UnaryOp};
use crate::{Name, Path};

/// Each operator with its CIR sign and its BIR word. A sign comes before any that begins it.
pub(super) const BINARY: [(BinaryOp, &str, &str); 16] = [
    (BinaryOp::Add, "+", "add"),
    (BinaryOp::Sub, "-", "sub"),
    (BinaryOp::Mul, "*", "mul"),
    (BinaryOp::Div, "/", "div"),
    (BinaryOp::Rem, "%", "rem"),
    (BinaryOp::Shl, "<<", "shl"),
    (BinaryOp::Shr, ">>", "shr"),
    (BinaryOp::And, "&", "and"),
    (BinaryOp::Or, "|", "or"),
    (BinaryOp::Xor, "^", "xor"),
    (BinaryOp::Eq, "==", "eq"),
    (BinaryOp::Ne, "!=", "ne"),
    (BinaryOp::Le, "<=", "le"),
    (BinaryOp::Lt, "<", "lt"),
    (BinaryOp::Ge, ">=", "ge"),
    (BinaryOp::Gt, ">", "gt"),
];

const UNARY: [(UnaryOp, &str); 5] = [
    (UnaryOp::Neg, "neg"),
    (UnaryOp::Not, "not"),
    (UnaryOp::Sqrt, "sqrt"),
    (UnaryOp::Floor, "floor"),
    (UnaryOp::Abs, "abs"),
];

impl BinaryOp {
    pub(crate) fn sign(self) -> &'static str {
        BINARY.iter().find(|entry| entry.0 == self).map_or("", |entry| entry.1)
    }

    pub(crate) fn word(self) -> &'static str {
        BINARY.iter().find(|entry| entry.0 == self).map_or("", |entry| entry.2)
    }

    pub(super) fn from_word(word: &str) -> Option<Self> {
        BINARY.iter().find(|entry| entry.2 == word).map(|entry| entry.0)
    }
}

impl UnaryOp {
    pub(crate) fn word(self) -> &'static str {
        UNARY.iter().find(|entry| entry.0 == self).map_or("", |entry| entry.1)
    }

    pub(super) fn from_word(word: &str) -> Option<Self> {
        UNARY.iter().find(|entry| entry.1 == word).map(|entry| entry.0)
    }
}

/// A name or a path, in backticks unless it reads back without them.
pub(super) struct Spelled<'a> {
    text: &'a str,
    is_plain: bool,
}

impl<'a> Spelled<'a> {
    pub fn word(text: &'a str) -> Self {
        Self { text, is_plain: is_identifier(text) && !is_literal_word(text) }
    }

    pub fn name(name: &'a Name) -> Self {
        Self::word(name.as_str())
    }

    pub fn attribute(name: &'a Name) -> Self {
        Self { text: name.as_str(), is_plain: name.as_str().split("::").all(is_identifier) }
    }

    pub fn path(path: &'a Path) -> Self {
        let text = path.as_str();
        Self { text, is_plain: text.split('.').all(is_identifier) && !is_type_word(text) }
    }
}

impl Display for Spelled<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.is_plain { f.write_str(self.text) } else { write_quoted(f, '`', self.text) }
    }
}

impl Display for Import {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self.abi {
            Abi::C => "c ",
            Abi::Wasi => "wasi ",
        })?;
        write_quoted(f, '"', self.name.as_str())
    }
}

impl<S> Cursor<'_, S> {
    pub(super) fn import(&mut self) -> Parsed<Import> {
        let abi = self.word("`c` or `wasi`", |word| match word {
            "c" => Some(Abi::C),
            "wasi" => Some(Abi::Wasi),
            _ => None,
        })?;
        Ok(Import::new(abi, Name::new(&self.quoted('"')?)))
    }
}

macro_rules! display_with_prefix {
    ($($id:ident $prefix:literal),*) => {$(
        impl Display for $id {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }
    )*};
}
display_with_prefix!(LocalId "%", LoopId "#", DelimiterId "#", Value "%", BlockId "b");
