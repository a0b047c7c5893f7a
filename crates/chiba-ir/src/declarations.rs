//! What a unit may know about the rest of the program.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Field, Name, NamedType, Path, Signature, Symbol, Type, constructor};

/// Answers questions about definitions outside a unit. The compiler records each one as a dependency.
pub trait Declarations {
    /// The signature of a function, or `None` if there is no such function.
    fn signature(&self, function: &Symbol) -> Option<Signature>;

    /// The type of a static, or `None` if there is no such static.
    fn static_type(&self, path: &Path) -> Option<Type>;

    /// The members of a nominal type with its arguments filled in, or `None` if there is no such type.
    fn layout(&self, ty: &NamedType) -> Option<Arc<Layout>>;
}

/// The members of a nominal type, in the order of their declaration.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Hash)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Layout {
    /// Phantom fields are left out, so there may be none.
    Record(Vec<Field>),
    /// A variant's index is its tag.
    Data(Vec<Variant>),
}

/// One constructor of a `data` type.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Hash)]
#[non_exhaustive]
pub struct Variant {
    pub name: Name,
    pub payload: Vec<Type>,
}
constructor!(Variant { name: Name, payload: Vec<Type> });
