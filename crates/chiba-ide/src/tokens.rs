//! What each word of a file is, for colouring it.

use std::ops::Range;

use chiba_pipeline::View;
use chiba_sema::editor::{self, Form, Kind, Mention, Role, Search};
use chiba_syntax::{NodeKind, Parse, Token, TokenKind as T};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenClass {
    Name { kind: Kind, role: Role, origin: NameOrigin },
    Keyword,
    Comment,
    DocComment,
    String,
    Number,
    Atom,
    Attribute,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameOrigin {
    Program,
    Prelude,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SemanticToken {
    /// Never empty, and within one line.
    pub range: Range<usize>,
    pub class: TokenClass,
}

/// The tokens that overlap a range, in order. No two overlap.
pub fn semantic_tokens(view: &View<'_>, file: &str, range: Range<usize>) -> Vec<SemanticToken> {
    let Some(file) = view.file(file) else { return Vec::new() };
    let text = file.text(view.db());
    let mentions = editor::mentions(view.db(), file, &Search::within(range.clone()));
    let (tree, mut tokens) = (chiba_syntax::parse(text), Vec::new());
    let mut marked = marked_words(&tree).into_iter().peekable();
    let overlaps = |other: &Range<usize>| other.start < range.end && range.start < other.end;
    for token in tree.tokens().filter(|token| overlaps(&token.span.range())) {
        while marked.next_if(|(words, _)| words.end <= token.span.start as usize).is_some() {}
        let mark = marked.peek().filter(|(words, _)| words.start <= token.span.start as usize);
        let named =
            mentions.get(mentions.partition_point(|it| it.span < token.span)).filter(|it| it.span == token.span);
        let class = named.and_then(name_class).or(mark.map(|(_, class)| *class).filter(|_| !token.kind.is_trivia()));
        if let Some(class) = class.or_else(|| lexical_class(token)) {
            tokens.extend(lines(text, token.span.range()).filter(overlaps).map(|range| SemanticToken { range, class }));
        }
    }
    tokens
}

fn name_class(mention: &Mention) -> Option<TokenClass> {
    let origin = if mention.is_from_prelude() { NameOrigin::Prelude } else { NameOrigin::Program };
    let is_operator = mention.form == Form::Implied && mention.kind == Kind::Method;
    (!is_operator).then_some(TokenClass::Name { kind: mention.kind, role: mention.role, origin })
}

fn lexical_class(token: Token) -> Option<TokenClass> {
    Some(match token.kind {
        T::LineComment | T::BlockComment => TokenClass::Comment,
        T::DocComment => TokenClass::DocComment,
        T::Int | T::Float => TokenClass::Number,
        T::Rune | T::String | T::StringHead | T::StringMiddle | T::StringTail => TokenClass::String,
        kind if kind.is_keyword() => TokenClass::Keyword,
        _ => return None,
    })
}

/// The places, in order, whose class only the tree tells.
fn marked_words(tree: &Parse) -> Vec<(Range<usize>, TokenClass)> {
    let (mut pending, mut marked) = (vec![tree.root()], Vec::new());
    while let Some(node) = pending.pop() {
        let starts_with_colon = || tree.token_at(node.span().start).is_some_and(|token| token.kind == T::Colon);
        match node.kind() {
            NodeKind::AttributeName => marked.push((node.span().range(), TokenClass::Attribute)),
            NodeKind::SendMark => marked.push((node.span().range(), TokenClass::Keyword)),
            NodeKind::Literal | NodeKind::LiteralPat | NodeKind::AtomType if starts_with_colon() => {
                marked.push((node.span().range(), TokenClass::Atom));
            }
            kind => {
                // `cont1` or `contN`.
                let word = (kind == NodeKind::FunctionType).then(|| tree.token_at(node.span().start)).flatten();
                marked.extend(word.filter(|it| it.kind == T::Ident).map(|it| (it.span.range(), TokenClass::Keyword)));
                pending.extend(node.children());
            }
        }
    }
    marked.sort_by_key(|(words, _)| words.start);
    marked
}

/// The parts of a range between its line ends.
fn lines(text: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut start = range.start;
    let parts = text[range].split(['\n', '\r']).map(move |line| {
        let part = start..start + line.len();
        start = part.end + 1;
        part
    });
    parts.filter(|part| !part.is_empty())
}
