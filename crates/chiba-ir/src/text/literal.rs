//! Constants as text. A number's suffix gives it a type.

use std::fmt::{self, Formatter};

use super::cursor::{Cursor, Parsed, is_word_char};
use super::spelling::Spelled;
use super::types::simple_type;
use super::write_quoted;
use crate::cir::Const;
use crate::{FloatType, Name, Type};

/// Whether a word would be read as a constant.
pub(super) fn is_literal_word(word: &str) -> bool {
    matches!(word, "true" | "false") || word.starts_with(['i', 'n']) && number(word).is_some()
}

/// Whether these bits are those of a widened `f32`.
pub(crate) fn is_f32(bits: u64) -> bool {
    const LOST_BITS: u64 = (1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)) - 1;
    let value = f64::from_bits(bits);
    if value.is_nan() { bits & LOST_BITS == 0 } else { f64::from(value as f32) == value }
}

/// The type that a constant's spelling shows, when it is written as one of type `ty`.
pub(super) fn shown_type(value: &Const, ty: &Type) -> Option<Type> {
    Some(match (value, ty) {
        (Const::Int(_), Type::Int(_)) => ty.clone(),
        (Const::Int(_), _) => return None,
        (Const::Float(bits), Type::Float(FloatType::F32)) if is_f32(*bits) => ty.clone(),
        (Const::Float(_), _) => Type::Float(FloatType::F64),
        (Const::Unit, _) => Type::Unit,
        (Const::Bool(_), _) => Type::Bool,
        (Const::Rune(_), _) => Type::Rune,
        (Const::String(_), _) => Type::String,
        (Const::Atom(_), _) => Type::Symbol,
    })
}

/// Writes a constant. A number gets the suffix of its [`shown_type`], unless there is no `ty`.
pub(super) fn write_const(f: &mut Formatter<'_>, value: &Const, ty: Option<&Type>) -> fmt::Result {
    let shown = ty.and_then(|ty| shown_type(value, ty));
    match value {
        Const::Unit => return f.write_str("()"),
        Const::Bool(value) => return write!(f, "{value}"),
        Const::Rune(rune) => return write_quoted(f, '\'', rune.encode_utf8(&mut [0; 4])),
        Const::String(text) => return write_quoted(f, '"', text),
        Const::Atom(name) => return write!(f, ":{}", Spelled::word(name)),
        Const::Int(value) => write!(f, "{value}")?,
        Const::Float(bits) => {
            let value = f64::from_bits(*bits);
            let gap = if shown.is_some() { "_" } else { "" };
            match shown {
                _ if value.is_nan() => write!(f, "nan_{bits:016x}{gap}")?,
                _ if value.is_infinite() => write!(f, "{value}{gap}")?,
                Some(Type::Float(FloatType::F32)) => write!(f, "{:?}", value as f32)?,
                _ => write!(f, "{value:?}")?,
            }
        }
    }
    shown.map_or(Ok(()), |suffix| write!(f, "{suffix}"))
}

fn number(token: &str) -> Option<(Const, Option<Type>)> {
    let suffixed = [2, 3, 5].into_iter().find_map(|len| {
        let (digits, suffix) = token.split_at_checked(token.len().checked_sub(len)?)?;
        Some((unsuffixed(digits.strip_suffix('_').unwrap_or(digits), simple_type(suffix)?)?, simple_type(suffix)))
    });
    suffixed.or_else(|| match token.parse() {
        Ok(int) => Some((Const::Int(int), None)),
        Err(_) if token.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') => None,
        Err(_) => Some((float(token, FloatType::F64)?, Some(Type::Float(FloatType::F64)))),
    })
}

fn unsuffixed(digits: &str, ty: Type) -> Option<Const> {
    match ty {
        Type::Int(_) => digits.parse().ok().map(Const::Int),
        Type::Float(width) => float(digits, width),
        _ => None,
    }
}

fn float(digits: &str, width: FloatType) -> Option<Const> {
    if let Some(bits) = digits.strip_prefix("nan_") {
        return u64::from_str_radix(bits, 16).ok().filter(|&bits| f64::from_bits(bits).is_nan()).map(Const::Float);
    }
    let magnitude = digits.strip_prefix('-').unwrap_or(digits);
    if magnitude != "inf" && !magnitude.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let value = match width {
        FloatType::F32 => f64::from(digits.parse::<f32>().ok()?),
        FloatType::F64 => digits.parse().ok()?,
    };
    Some(Const::Float(value.to_bits()))
}

impl<'a, S> Cursor<'a, S> {
    /// Reads a constant other than `()`, with the type that it shows, if there is one here.
    pub(super) fn literal(&mut self) -> Parsed<Option<(Const, Option<Type>)>> {
        let (value, ty) = match self.rest().chars().next() {
            Some('"') => (Const::String(self.quoted('"')?.into()), Type::String),
            Some('\'') => match self.quoted('\'')?.parse() {
                Ok(rune) => (Const::Rune(rune), Type::Rune),
                Err(_) => return self.fail("the rune before this is not exactly one character".into()),
            },
            Some(':') => {
                self.advance(1);
                (Const::Atom(self.joined::<Name>("an atom's name", "")?.as_str().into()), Type::Symbol)
            }
            _ if self.eat_word("true") => (Const::Bool(true), Type::Bool),
            _ if self.eat_word("false") => (Const::Bool(false), Type::Bool),
            Some('-' | '0'..='9') => return self.number().map(Some),
            _ if is_literal_word(self.peek_word()) => return self.number().map(Some),
            _ => return Ok(None),
        };
        Ok(Some((value, Some(ty))))
    }

    pub(super) fn number(&mut self) -> Parsed<(Const, Option<Type>)> {
        let token = self.peek_number();
        let Some(number) = number(token) else { return self.expected("a decimal number") };
        self.advance(token.len());
        Ok(number)
    }

    fn peek_number(&self) -> &'a str {
        let mut previous = 'e';
        let ends = |c: char| {
            let is_sign = matches!((std::mem::replace(&mut previous, c), c), ('e' | 'E', '-' | '+'));
            !(is_word_char(c) || c == '.' || is_sign)
        };
        self.rest().split(ends).next().unwrap_or_default()
    }
}
