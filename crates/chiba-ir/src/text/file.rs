//! A file of IR text: the functions of any number of units, and declarations of what they need. This is no part
//! of the stable interface.

use std::fmt::{self, Display, Formatter};

use super::cursor::{Cursor, ParseError, Parsed};
use super::spelling::Spelled;
use super::{BRACES, PARENS, write_all, write_list};
use crate::{Field, Layout, Name, NamedType, Path, Signature, Symbol, Type, Variant};

/// Both lists are in the order of the text.
pub struct File<F> {
    pub functions: Vec<(F, Offsets)>,
    /// Each with the byte at which it starts.
    pub declarations: Vec<(Declaration, usize)>,
}

/// The bytes at which a function and its parts start.
pub struct Offsets {
    pub header: usize,
    /// For CIR, each expression in preorder. For BIR, each block's label, instructions and terminator.
    pub parts: Vec<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Declaration {
    Layout(NamedType, Layout),
    Function(Symbol, Signature),
    Static(Path, Type),
    /// These functions make up one unit, whatever they call.
    Unit(Vec<Symbol>),
    /// These functions are there only for their callers' sake.
    Context(Vec<Symbol>),
    /// No entry initialises the statics.
    Library,
}

impl<F> File<F> {
    pub(super) fn read<S: Default>(
        text: &str,
        function: impl Fn(&mut Cursor<'_, S>) -> Parsed<(F, Vec<usize>)>,
    ) -> Result<Self, ParseError> {
        Cursor::read_all(text, |cursor| {
            let mut file = Self { functions: Vec::new(), declarations: Vec::new() };
            while !cursor.rest().is_empty() {
                let header = cursor.offset();
                if cursor.eat_word("declare") {
                    file.declarations.push((cursor.declaration()?, header));
                } else {
                    let (function, parts) = function(cursor)?;
                    file.functions.push((function, Offsets { header, parts }));
                }
            }
            Ok(file)
        })
    }
}

impl<S> Cursor<'_, S> {
    fn declaration(&mut self) -> Parsed<Declaration> {
        Ok(if self.eat_word("type") {
            let field = |it: &mut Self| Ok(Field::new(it.name()?, it.annotation()?));
            Declaration::Layout(self.named_type()?, Layout::Record(self.list(BRACES, field)?))
        } else if self.eat_word("data") {
            let variant = |it: &mut Self| Ok(Variant::new(it.name()?, it.optional_list(PARENS, Self::ty)?));
            Declaration::Layout(self.named_type()?, Layout::Data(self.list(BRACES, variant)?))
        } else if self.eat_word("fn") {
            Declaration::Function(self.symbol()?, Signature::new(self.list(PARENS, Self::ty)?, self.annotation()?))
        } else if self.eat_word("static") {
            Declaration::Static(self.path()?, self.annotation()?)
        } else if self.eat_word("unit") {
            Declaration::Unit(self.list(BRACES, Self::symbol)?)
        } else if self.eat_word("context") {
            Declaration::Context(self.list(BRACES, Self::symbol)?)
        } else if self.eat_word("library") {
            Declaration::Library
        } else {
            return self.expected("`type`, `data`, `fn`, `static`, `unit`, `context` or `library`");
        })
    }

    fn named_type(&mut self) -> Parsed<NamedType> {
        self.symbol().map(|symbol| NamedType::new(symbol.path, symbol.type_args.to_vec()))
    }
}

impl Display for Declaration {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let named = |ty: &NamedType| Type::Named(ty.clone().into());
        let member = |f: &mut Formatter<'_>, name: &Name| Spelled::name(name).fmt(f);
        match self {
            Self::Layout(ty, Layout::Record(fields)) => {
                write!(f, "declare type {} ", named(ty))?;
                write_list(f, BRACES, fields, |f, it| member(f, &it.name).and_then(|()| write!(f, ": {}", it.ty)))
            }
            Self::Layout(ty, Layout::Data(variants)) => {
                write!(f, "declare data {} ", named(ty))?;
                write_list(f, BRACES, variants, |f, it| {
                    member(f, &it.name)?;
                    if it.payload.is_empty() { Ok(()) } else { write_all(f, PARENS, &it.payload) }
                })
            }
            Self::Function(symbol, signature) => {
                write!(f, "declare fn {symbol}")?;
                write_all(f, PARENS, &signature.params)?;
                write!(f, ": {}", signature.result)
            }
            Self::Static(path, ty) => write!(f, "declare static {}: {ty}", Spelled::path(path)),
            Self::Unit(members) => write_all(f, ["declare unit {", "}"], members),
            Self::Context(members) => write_all(f, ["declare context {", "}"], members),
            Self::Library => f.write_str("declare library"),
        }
    }
}
