//! CIR and BIR, the two IRs that Chiba plugins see.
//!
//! A unit of either IR is position-free: it names other definitions by [`Symbol`], and asks a
//! [`Declarations`] for whatever else it must know about them.

pub mod bir;
pub mod cir;
mod declarations;
mod name;
mod text;
mod types;
mod verify;

pub use declarations::{Declarations, Layout, Variant};
pub use name::{Name, Path, Symbol};
pub use text::ParseError;
#[doc(hidden)]
pub use text::file;
pub use types::{Continuation, ContinuationKind, Field, FloatType, IntType, NamedType, Signature, Type};
pub use verify::{Place, VerifyError};

/// The version of both IRs. A new version only adds nodes.
pub const VERSION: u32 = 1;

/// Implements `new` for a struct that may gain fields.
macro_rules! constructor {
    ($name:ident { $($field:ident: $ty:ty),* $(,)? }) => {
        impl $name {
            /// Makes one from its parts.
            pub fn new($($field: $ty),*) -> Self {
                Self { $($field),* }
            }
        }
    };
}
pub(crate) use constructor;
