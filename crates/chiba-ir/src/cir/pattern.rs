//! CIR patterns.

use serde::{Deserialize, Serialize};

use super::{Const, LocalId};
use crate::{Name, Type, constructor};

/// A pattern with the type of the value that it tests.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pattern {
    pub kind: PatternKind,
    pub ty: Type,
}
constructor!(Pattern { kind: PatternKind, ty: Type });

/// What a pattern tests and binds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PatternKind {
    Wildcard,
    Bind(LocalId),
    /// Binds the whole value, and tests it with the inner pattern.
    As(LocalId, Box<Pattern>),
    /// Any constant but a float. A string also tests a `std.str`.
    Const(Const),
    /// Some of the fields of a tuple or a record.
    Fields(Vec<(Name, Pattern)>),
    Variant {
        name: Name,
        args: Vec<Pattern>,
    },
}
