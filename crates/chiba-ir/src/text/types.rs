//! Types and symbols as text.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;
use std::sync::Arc;

use super::cursor::{Cursor, ParseError, Parsed};
use super::spelling::Spelled;
use super::{BRACES, PARENS, SQUARE, write_all, write_list};
use crate::{Continuation, ContinuationKind, Field, FloatType, IntType, Path, Signature, Symbol, Type};

/// The built-in type without arguments that `word` names.
pub(super) fn simple_type(word: &str) -> Option<Type> {
    Some(match word {
        "Never" => Type::Never,
        "bool" => Type::Bool,
        "rune" => Type::Rune,
        "f32" => Type::Float(FloatType::F32),
        "f64" => Type::Float(FloatType::F64),
        "String" => Type::String,
        "Symbol" => Type::Symbol,
        _ => Type::Int(*IntType::ALL.iter().find(|int| int.name() == word)?),
    })
}

fn container(word: &str) -> Option<fn(Arc<Type>) -> Type> {
    match word {
        "Array" => Some(Type::Array),
        "Ref" => Some(Type::Ref),
        "Ptr" => Some(Type::Ptr),
        _ => None,
    }
}

fn continuation_kind(word: &str) -> Option<ContinuationKind> {
    [ContinuationKind::OneShot, ContinuationKind::MultiShot].into_iter().find(|kind| kind.name() == word)
}

pub(super) fn is_type_word(word: &str) -> bool {
    simple_type(word).is_some() || container(word).is_some() || continuation_kind(word).is_some()
}

/// The brackets of a tuple, whose comma tells a short one from `()` and from mere grouping.
pub(super) fn tuple_brackets(len: usize) -> [&'static str; 2] {
    if len < 2 { ["(", ",)"] } else { PARENS }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unit => f.write_str("()"),
            Self::Never => f.write_str("Never"),
            Self::Bool => f.write_str("bool"),
            Self::Rune => f.write_str("rune"),
            Self::Int(int) => f.write_str(int.name()),
            Self::Float(float) => f.write_str(float.name()),
            Self::String => f.write_str("String"),
            Self::Symbol => f.write_str("Symbol"),
            Self::Array(element) => write!(f, "Array[{element}]"),
            Self::Ref(content) => write!(f, "Ref[{content}]"),
            Self::Ptr(target) => write!(f, "Ptr[{target}]"),
            Self::Tuple(items) => write_all(f, tuple_brackets(items.len()), items.iter()),
            Self::Record(fields) => {
                write_list(f, BRACES, fields.iter(), |f, it| write!(f, "{}: {}", Spelled::name(&it.name), it.ty))
            }
            Self::Function(signature) => signature.fmt(f),
            Self::Continuation(it) => write!(f, "{}[{}, {}]", it.kind.name(), it.param, it.answer),
            Self::Named(named) => write_applied(f, &named.path, &named.args),
        }
    }
}

impl Display for Signature {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_all(f, PARENS, &self.params)?;
        write!(f, " => {}", self.result)
    }
}

impl Display for Symbol {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_applied(f, &self.path, &self.type_args)
    }
}

fn write_applied(f: &mut Formatter<'_>, path: &Path, args: &[Type]) -> fmt::Result {
    Spelled::path(path).fmt(f)?;
    if args.is_empty() { Ok(()) } else { write_all(f, SQUARE, args) }
}

impl FromStr for Type {
    type Err = ParseError;

    fn from_str(text: &str) -> Parsed<Self> {
        Cursor::<()>::read_all(text, Cursor::ty)
    }
}

impl FromStr for Symbol {
    type Err = ParseError;

    fn from_str(text: &str) -> Parsed<Self> {
        Cursor::<()>::read_all(text, Cursor::symbol)
    }
}

impl<S> Cursor<'_, S> {
    pub(super) fn symbol(&mut self) -> Parsed<Symbol> {
        Ok(Symbol::instance(self.path()?, self.optional_list(SQUARE, Self::ty)?))
    }

    /// Reads `: T`.
    pub(super) fn annotation(&mut self) -> Parsed<Type> {
        self.expect(":")?;
        self.ty()
    }

    pub(super) fn ty(&mut self) -> Parsed<Type> {
        self.nested(|this| {
            if this.eat("(") {
                this.type_in_parens()
            } else if this.at("{") {
                Ok(Type::Record(this.list(BRACES, |it| Ok(Field::new(it.name()?, it.annotation()?)))?.into()))
            } else {
                this.type_by_name()
            }
        })
    }

    fn type_by_name(&mut self) -> Parsed<Type> {
        let word = self.peek_joined(".");
        if let Some(simple) = simple_type(word) {
            self.advance(word.len());
            Ok(simple)
        } else if let Some(wrap) = container(word) {
            self.advance(word.len());
            self.expect("[")?;
            let inner = self.ty()?;
            self.expect("]")?;
            Ok(wrap(Arc::new(inner)))
        } else if let Some(kind) = continuation_kind(word) {
            self.advance(word.len());
            let (param, answer) = (self.after("[", Self::ty)?, self.after(",", Self::ty)?);
            self.expect("]")?;
            Ok(Type::Continuation(Arc::new(Continuation::new(kind, param, answer))))
        } else {
            let path: Path = self.joined("a type", ".")?;
            Ok(Type::named(path, self.optional_list(SQUARE, Self::ty)?))
        }
    }

    fn type_in_parens(&mut self) -> Parsed<Type> {
        let mut items = Vec::new();
        if !self.at(")") && !self.at(",") {
            items.push(self.ty()?);
        }
        let is_tuple = self.eat(",");
        if is_tuple {
            items = self.rest_of_list(items, ")", Self::ty)?;
        } else {
            self.expect(")")?;
        }
        Ok(if self.eat("=>") {
            Type::Function(Arc::new(Signature::new(items, self.ty()?)))
        } else if is_tuple {
            Type::Tuple(items.into())
        } else {
            items.pop().unwrap_or(Type::Unit)
        })
    }
}
