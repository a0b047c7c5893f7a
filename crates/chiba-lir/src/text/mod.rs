//! LIR as text.
//!
//! ```text
//! import c "puts"
//! data d0 = constant "hello\00"
//!
//! public "greet" -> i32 {
//! b0:
//!     %0 = address d0
//!     %1 = call i32 c "puts"(%0)
//!     return %1
//! }
//! ```
//!
//! `@"name"` is a function of the unit. An `import` line only fixes the order of the imports, and may be left
//! out. The reader takes any name after `%`, and `;` starts a comment.

mod parse;
mod print;
mod tokens;

pub use tokens::ParseError;
