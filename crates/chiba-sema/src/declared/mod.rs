//! What items say about themselves in writing, with their types resolved.

mod methods;
mod rows;
mod signatures;
mod type_defs;

pub(crate) use methods::{MethodTable, method_table};
pub(crate) use signatures::{Builtin, Convention, Generated, Implementation, Signature, signature};
pub(crate) use type_defs::{FieldDef, Shape, TypeDef, VariantDef, type_def};
