//! Attributes as text, which is much as in Chiba source.

use std::fmt::{self, Display, Formatter};

use super::cursor::{Cursor, Parsed};
use super::literal::write_const;
use super::spelling::Spelled;
use super::{BRACES, PARENS, SQUARE, write_list};
use crate::cir::{Attribute, AttributeArg, Const};

const MARKS: [&str; 2] = ["#[", "]"];

pub(super) fn write_attributes(f: &mut Formatter<'_>, attributes: &[Attribute]) -> fmt::Result {
    write_list(f, MARKS, attributes, |f, attribute| {
        Spelled::attribute(&attribute.name).fmt(f)?;
        if attribute.args.is_empty() { Ok(()) } else { write_list(f, PARENS, &attribute.args, write_arg) }
    })
}

fn write_arg(f: &mut Formatter<'_>, arg: &AttributeArg) -> fmt::Result {
    match arg {
        AttributeArg::Name(name) => Spelled::name(name).fmt(f),
        AttributeArg::Literal(value) => write_const(f, value, None),
        AttributeArg::KeyValue(key, value) => {
            write!(f, "{} = ", Spelled::name(key))?;
            write_arg(f, value)
        }
        AttributeArg::Call(name, args) => {
            Spelled::name(name).fmt(f)?;
            write_list(f, PARENS, args, write_arg)
        }
        AttributeArg::List(items) => write_list(f, SQUARE, items, write_arg),
        AttributeArg::Table(entries) => write_list(f, BRACES, entries, |f, (key, value)| {
            write!(f, "{} = ", Spelled::name(key))?;
            write_arg(f, value)
        }),
    }
}

impl<S> Cursor<'_, S> {
    /// Reads one `#[…]`.
    pub(super) fn attributes(&mut self) -> Parsed<Vec<Attribute>> {
        self.list(MARKS, |this| {
            Ok(Attribute::new(this.joined("an attribute", "::")?, this.optional_list(PARENS, Self::attribute_arg)?))
        })
    }

    fn attribute_arg(&mut self) -> Parsed<AttributeArg> {
        self.nested(|this| {
            Ok(if let Some((value, _)) = this.literal()? {
                AttributeArg::Literal(value)
            } else if this.eat("(") {
                this.expect(")")?;
                AttributeArg::Literal(Const::Unit)
            } else if this.at("[") {
                AttributeArg::List(this.list(SQUARE, Self::attribute_arg)?)
            } else if this.at("{") {
                AttributeArg::Table(this.list(BRACES, |it| Ok((it.name()?, it.after("=", Self::attribute_arg)?)))?)
            } else {
                this.named_attribute_arg()?
            })
        })
    }

    fn named_attribute_arg(&mut self) -> Parsed<AttributeArg> {
        let name = self.name()?;
        Ok(if self.eat("=") {
            AttributeArg::KeyValue(name, Box::new(self.attribute_arg()?))
        } else if self.at("(") {
            AttributeArg::Call(name, self.list(PARENS, Self::attribute_arg)?)
        } else {
            AttributeArg::Name(name)
        })
    }
}
