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

pub use error::SyntaxError;
pub use node::NodeKind;
pub use span::Span;
pub use token::{Token, TokenKind};
pub use tree::{Children, Element, Node, Parse};

pub fn parse(text: &str) -> Parse {
    if u32::try_from(text.len()).is_err() {
        let error = SyntaxError::new(Span::default(), "this file has 4 GiB of text or more", "too large to parse");
        return Parse { errors: vec![error.with_help("split it into several files")], ..parse("") };
    }
    parser::parse(text, lexer::lex(text))
}
