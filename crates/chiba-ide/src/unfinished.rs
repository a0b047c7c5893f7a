//! A copy of a file in which the text at the cursor is finished enough to be understood.

use chiba_pipeline::View;
use chiba_sema::SourceFile;
use chiba_sema::editor::draft::{Draft, Surroundings};
use chiba_syntax::{Node, NodeKind as N, Parse, Token, TokenKind as T};

/// Up to the cursor it has the offsets of the file.
pub(crate) struct Mended {
    pub text: String,
    pub tree: Parse,
}

impl Mended {
    pub fn parse(text: String) -> Self {
        Self { tree: chiba_syntax::parse(&text), text }
    }

    /// Closes the `${` and the string that may be open at `end`, since the lexer gives up on such a line.
    pub fn closed_at(text: String, end: usize) -> Self {
        let plain = Self::parse(text);
        let (before, after) = plain.text.split_at(end);
        if plain.tree.errors().is_empty() || !before.rsplit('\n').next().is_some_and(|line| line.contains("${")) {
            return plain;
        }
        let (rest_of_line, later) = after.split_at(after.find(['\r', '\n']).unwrap_or(after.len()));
        let mended = [("}", ""), ("}\"", ""), ("", "\""), ("}\"}\"", "")]
            .map(|(here, last)| Self::parse([before, here, rest_of_line, last, later].concat()));
        let badness = |copy: &Self| {
            let is_text =
                |token: Token| matches!(token.kind, T::String | T::StringHead | T::StringMiddle | T::StringTail);
            (copy.token_before(end as u32).is_some_and(is_text), copy.tree.errors().len())
        };
        mended.into_iter().fold(plain, |best, copy| if badness(&copy) < badness(&best) { copy } else { best })
    }

    /// The last token that starts before `offset` and is no trivia.
    pub fn token_before(&self, offset: u32) -> Option<Token> {
        let before = |offset: u32| self.tree.token_at(offset.checked_sub(1)?);
        std::iter::successors(before(offset), |token| before(token.span.start)).find(|token| !token.kind.is_trivia())
    }

    pub fn text_of(&self, node: Node<'_>) -> &str {
        &self.text[node.span().range()]
    }

    /// Checks the definition that holds the byte at `offset`.
    pub fn draft<'a>(&self, view: &View<'a>, file: SourceFile, offset: u32) -> Option<Draft<'a>> {
        let (surface, path) =
            (self.tree.surface_at(&self.text, offset), self.tree.nodes_at(offset).collect::<Vec<_>>());
        let name_of = |node: &Node<'_>| node.child(N::Name).map(Node::span);
        let inline = path.iter().rev().find(|node| node.kind() == N::Namespace).and_then(name_of);
        let mut regions = surface.regions.iter();
        let region = regions.find(|region| inline.is_none_or(|name| region.span.start == name.start))?;
        let is_item = |node: &&Node<'_>| !matches!(node.kind(), N::File | N::Namespace | N::NamespaceBody);
        let name = path.iter().find(is_item).and_then(name_of);
        let item = region.items.iter().find(|entry| Some(entry.map.span(entry.item.name.site)) == name);
        Draft::new(view.db(), file, &Surroundings { region, item, offset })
    }
}
