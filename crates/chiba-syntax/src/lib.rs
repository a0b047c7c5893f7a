//! Internal: the lexer, the parser and the lossless tree of Chiba.
//!
//! [`parse`] always gives a tree, with its errors beside it. [`Parse::surface`] lowers that tree to
//! the position-free form that the rest of the compiler reads. Both recurse over nested code, up to
//! fixed limits, so they belong on a thread with a large stack.

mod error;
mod lexer;
mod literal;
mod lower;
mod node;
mod parser;
mod span;
pub mod surface;
mod token;
mod tree;

pub use error::{Cause, SyntaxError};
pub use node::NodeKind;
pub use span::Span;
pub use token::{Token, TokenKind};
pub use tree::{Children, Element, Node, Parse};

/// The most steps in a namespace's name, with those of the namespaces around it.
pub const MAX_NAMESPACE_DEPTH: usize = 100;

pub fn parse(text: &str) -> Parse {
    if u32::try_from(text.len()).is_err() {
        let error = SyntaxError::past_limit(Span::default(), "this file has 4 GiB of text or more", "split it up");
        return Parse { errors: vec![error], ..parse("") };
    }
    parser::parse(text, lexer::lex(text))
}
