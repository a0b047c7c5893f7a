//! Attributes, which plugins read.

use serde::{Deserialize, Serialize};

use super::Const;
use crate::{Name, constructor};

/// `#[name(args)]`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attribute {
    /// The whole name, such as `a::b`.
    pub name: Name,
    pub args: Vec<AttributeArg>,
}
constructor!(Attribute { name: Name, args: Vec<AttributeArg> });

/// An argument of an attribute.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AttributeArg {
    Name(Name),
    /// A float is an `f64`.
    Literal(Const),
    /// `key = arg`.
    KeyValue(Name, Box<AttributeArg>),
    /// `name(args)`.
    Call(Name, Vec<AttributeArg>),
    /// `[args]`.
    List(Vec<AttributeArg>),
    /// `{key = arg}`.
    Table(Vec<(Name, AttributeArg)>),
}
