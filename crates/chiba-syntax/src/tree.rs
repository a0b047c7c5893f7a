//! The lossless tree, and ways to move in it.
//!
//! Nodes lie in one vector in postorder, each over a range of tokens. Comments lie in a vector of
//! their own, and whitespace is what remains. Trivia belongs to the innermost node that has a token
//! on each side of it, or else to the root.

use std::fmt::Write;
use std::ops::Range;

use crate::surface::{self, Integrity};
use crate::token::Lexeme;
use crate::{NodeKind, Span, SyntaxError, Token, TokenKind, lower};

pub(crate) const NO_NODE: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct RawNode {
    pub kind: NodeKind,
    pub integrity: Integrity,
    pub height: u16,
    pub first_lexeme: u32,
    pub end_lexeme: u32,
    pub first_descendant: u32,
    pub first_child: u32,
    pub next_sibling: u32,
}

/// A file's tree and its errors. It holds no text, so methods that need the text are given it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Parse {
    pub(crate) lexemes: Vec<Lexeme>,
    pub(crate) comments: Vec<Token>,
    /// The last is the root.
    pub(crate) nodes: Vec<RawNode>,
    pub(crate) errors: Vec<SyntaxError>,
}

impl Parse {
    /// Every lexical and syntax error, in source order.
    pub fn errors(&self) -> &[SyntaxError] {
        &self.errors
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, raw: &self.nodes[self.nodes.len() - 1] }
    }

    /// The file's meaning without its layout. `text` is the text that was parsed.
    pub fn surface(&self, text: &str) -> surface::File {
        lower::file(self.root(), text, None)
    }

    /// Like [`Self::surface`], with only the item that holds the byte at `offset`.
    pub fn surface_at(&self, text: &str, offset: u32) -> surface::File {
        lower::file(self.root(), text, Some(offset))
    }

    /// Joins each group of `def`s into one function. A group lists the spans of their names.
    pub fn clauses(&self, text: &str, groups: &[Vec<Span>]) -> Vec<Option<surface::ItemEntry>> {
        lower::clauses(self.root(), text, groups)
    }

    /// Every token, trivia included. Together they cover the text.
    pub fn tokens(&self) -> impl Iterator<Item = Token> {
        (0..self.lexemes.len()).flat_map(|at| self.trivia_before(at).chain(self.token(at)))
    }

    /// The token or trivia that covers the byte at `offset`.
    pub fn token_at(&self, offset: u32) -> Option<Token> {
        let at = self.lexemes.partition_point(|lexeme| lexeme.span.end <= offset).min(self.lexemes.len() - 1);
        self.trivia_before(at).chain(self.token(at)).find(|token| token.span.range().contains(&(offset as usize)))
    }

    /// The nodes that cover the byte at `offset`, from the root inwards.
    pub fn nodes_at(&self, offset: u32) -> impl Iterator<Item = Node<'_>> {
        std::iter::successors(Some(self.root()), move |node| {
            node.children().find(|child| child.span().range().contains(&(offset as usize)))
        })
    }

    /// The tree as indented text, a node or token on each line. Whitespace is left out.
    pub fn dump(&self, text: &str) -> String {
        // Without a cap, the dump of a long chain would grow with the square of its length.
        const DEEPEST_INDENT: usize = 64;
        let mut out = String::new();
        let mut pending = vec![(0, Element::Node(self.root()))];
        while let Some((depth, element)) = pending.pop() {
            let indent = 2 * DEEPEST_INDENT.min(depth);
            // Writing to a `String` cannot fail.
            let _ = match element {
                Element::Token(Token { kind: TokenKind::Whitespace, .. }) => Ok(()),
                Element::Token(Token { kind, span }) => {
                    writeln!(out, "{:indent$}{kind:?}@{:?} {:?}", "", span.range(), &text[span.range()])
                }
                Element::Node(node) => {
                    pending.extend(node.elements().into_iter().rev().map(|element| (depth + 1, element)));
                    writeln!(out, "{:indent$}{:?}@{:?}", "", node.kind(), node.span().range())
                }
            };
        }
        out
    }

    fn token(&self, at: usize) -> Option<Token> {
        let Lexeme { kind, span, .. } = self.lexemes[at];
        (kind != TokenKind::End).then_some(Token { kind, span })
    }

    fn end_before(&self, at: usize) -> u32 {
        at.checked_sub(1).map_or(0, |before| self.lexemes[before].span.end)
    }

    fn comments_before(&self, at: usize) -> &[Token] {
        let index_at = |offset: u32| self.comments.partition_point(|comment| comment.span.start < offset);
        &self.comments[index_at(self.end_before(at))..index_at(self.lexemes[at].span.start)]
    }

    fn trivia_before(&self, at: usize) -> impl Iterator<Item = Token> {
        let (mut start, end) = (self.end_before(at), self.lexemes[at].span.start);
        let mut comments = self.comments_before(at).iter().copied().peekable();
        std::iter::from_fn(move || {
            let whitespace = Span { start, end: comments.peek().map_or(end, |comment| comment.span.start) };
            let token = match whitespace.range().is_empty() {
                true => comments.next()?,
                false => Token { kind: TokenKind::Whitespace, span: whitespace },
            };
            start = token.span.end;
            Some(token)
        })
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Parse,
    raw: &'a RawNode,
}

#[derive(Clone, Copy)]
pub enum Element<'a> {
    Node(Node<'a>),
    Token(Token),
}

impl<'a> Node<'a> {
    pub fn kind(self) -> NodeKind {
        self.raw.kind
    }

    /// From the first token to the last. A missing part has an empty span, and the root covers the whole text.
    pub fn span(self) -> Span {
        let range = self.lexeme_range();
        if self.kind() == NodeKind::File {
            return Span { start: 0, end: self.tree.lexemes[range.end].span.end };
        }
        let end = self.tree.end_before(range.end);
        Span { start: self.tree.lexemes[range.start].span.start.min(end), end }
    }

    /// Damaged if the node has an error that no statement, body or item inside it contains.
    pub fn integrity(self) -> Integrity {
        self.raw.integrity
    }

    pub fn children(self) -> Children<'a> {
        Children { tree: self.tree, next: self.raw.first_child }
    }

    /// The first child of a kind.
    pub fn child(self, kind: NodeKind) -> Option<Node<'a>> {
        self.children().find(|child| child.kind() == kind)
    }

    pub fn children_of(self, kind: NodeKind) -> impl Iterator<Item = Node<'a>> {
        self.children().filter(move |child| child.kind() == kind)
    }

    /// The child nodes, and the tokens and trivia between them, in source order.
    pub fn elements(self) -> Vec<Element<'a>> {
        let (tree, range) = (self.tree, self.lexeme_range());
        let is_root = self.kind() == NodeKind::File;
        let mut elements = Vec::new();
        let mut children = self.children().peekable();
        let mut at = range.start;
        loop {
            while let Some(empty) = children.next_if(|child| child.lexeme_range().end == at) {
                elements.push(Element::Node(empty));
            }
            if is_root || (range.start < at && at < range.end) {
                elements.extend(tree.trivia_before(at).map(Element::Token));
            }
            if at == range.end {
                return elements;
            }
            let child = children.next_if(|child| child.lexeme_range().start == at);
            elements.extend(child.map(Element::Node).or_else(|| tree.token(at).map(Element::Token)));
            at = child.map_or(at + 1, |child| child.lexeme_range().end);
        }
    }

    /// The `///` comments between the node and the token before it.
    pub fn doc_comments(self) -> impl Iterator<Item = Token> {
        let comments = self.tree.comments_before(self.lexeme_range().start);
        comments.iter().copied().filter(|comment| comment.kind == TokenKind::DocComment)
    }

    pub(crate) fn lexemes(self) -> &'a [Lexeme] {
        &self.tree.lexemes[self.lexeme_range()]
    }

    pub(crate) fn first_kind(self) -> TokenKind {
        self.tree.lexemes[self.lexeme_range().start].kind
    }

    /// The kind of the token that follows the node.
    pub(crate) fn kind_after(self) -> TokenKind {
        self.tree.lexemes[self.lexeme_range().end].kind
    }

    fn lexeme_range(self) -> Range<usize> {
        self.raw.first_lexeme as usize..self.raw.end_lexeme as usize
    }
}

#[derive(Clone)]
pub struct Children<'a> {
    tree: &'a Parse,
    next: u32,
}

impl<'a> Iterator for Children<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        let raw = self.tree.nodes.get(self.next as usize)?;
        self.next = raw.next_sibling;
        Some(Node { tree: self.tree, raw })
    }
}
