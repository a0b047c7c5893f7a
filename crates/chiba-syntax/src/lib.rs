//! Internal: the lexer, the parser and the lossless tree of Chiba.

mod span;
pub mod surface;

pub use span::Span;
