//! The stable names by which units refer to each other.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::Type;

macro_rules! text_newtype {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(SmolStr);

        impl $name {
            /// Wraps `text` as it is.
            pub fn new(text: &str) -> Self {
                Self(SmolStr::new(text))
            }

            /// The text, without any quoting.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self::new(text)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.0, f)
            }
        }
    };
}

text_newtype! {
    /// The name of a field, a variant, an attribute or a foreign function.
    Name
}

text_newtype! {
    /// The full path of a definition or a type, such as `geometry.Circle.area`. It may hold any character.
    Path
}

impl Path {
    /// The namespace of the prelude and the run-time library.
    pub const PRELUDE: &str = "std";
}

/// A function or a static's initialiser, with the type arguments of an instance.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Symbol {
    /// The definition.
    pub path: Path,
    /// Empty unless the definition is generic.
    pub type_args: Arc<[Type]>,
}

impl Symbol {
    /// Names a definition that is not generic.
    pub fn new(path: impl Into<Path>) -> Self {
        Self { path: path.into(), type_args: Arc::default() }
    }

    /// Names an instance of a generic definition.
    pub fn instance(path: impl Into<Path>, type_args: impl Into<Arc<[Type]>>) -> Self {
        Self { path: path.into(), type_args: type_args.into() }
    }
}
