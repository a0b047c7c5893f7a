//! CIR and BIR, the two IRs that Chiba plugins see.
//!
//! A unit of either IR is position-free: it names other definitions by [`Symbol`], and asks a
//! [`Declarations`] for whatever else it must know about them. Each prints to text that parses back, and has a serde form.
//!
//! ```
//! use std::sync::Arc;
//!
//! use chiba_ir::cir::{BinaryOp, ExprKind, Purity, Unit};
//! use chiba_ir::{Declarations, Layout, NamedType, Path, Signature, Symbol, Type};
//!
//! // In a plugin, its `Context` knows the rest of the program.
//! struct Nothing;
//!
//! impl Declarations for Nothing {
//!     fn signature(&self, _: &Symbol) -> Option<Signature> { None }
//!     fn static_type(&self, _: &Path) -> Option<Type> { None }
//!     fn layout(&self, _: &NamedType) -> Option<Arc<Layout>> { None }
//! }
//!
//! let mut unit: Unit = "fn main.f(%0: i64): i64 = (%0 / %0)".parse()?;
//! unit.verify(&Nothing)?;
//! let facts = &unit.facts().functions[0];
//! assert!(facts.purity == Purity::Pure && facts.may_trap);
//!
//! unit.walk_mut(&mut |expr| {
//!     if let ExprKind::Binary(op, ..) = &mut expr.kind {
//!         *op = BinaryOp::Lt;
//!     }
//! });
//! assert_eq!(unit.verify(&Nothing).unwrap_err().function, Symbol::new("main.f"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Later releases keep all that is documented here, and may add nodes and fields: match with a wildcard, and make
//! structs with their `new`. Hidden items are the compiler's own, and may change.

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
