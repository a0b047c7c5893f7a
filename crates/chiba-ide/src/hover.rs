//! What is shown for the name under the pointer.

use std::ops::Range;

use chiba_pipeline::View;
use chiba_sema::SourceFile;
use chiba_sema::editor::{self, Mention, Target};
use chiba_syntax::{NodeKind, Span, TokenKind};

use crate::cursor::{file_at, mentions_at};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hover {
    pub range: Range<usize>,
    /// The path of the namespace or the type that holds it.
    pub container: Option<String>,
    /// As source, with inferred types filled in, and then what its type parameters stand for here.
    pub code: String,
    /// Markdown, and perhaps empty.
    pub docs: String,
}

impl Hover {
    pub fn markdown(&self) -> String {
        let blocks = self.container.iter().chain([&self.code]).map(|code| fenced(code));
        self.with_docs(blocks.collect::<Vec<_>>().join("\n\n"), "\n\n---\n\n")
    }

    pub fn plain_text(&self) -> String {
        self.with_docs(self.container.iter().chain([&self.code]).cloned().collect::<Vec<_>>().join("\n"), "\n\n")
    }

    fn with_docs(&self, text: String, separator: &str) -> String {
        if self.docs.is_empty() { text } else { [&text, separator, &self.docs].concat() }
    }
}

/// The fence is longer than any run of backticks in the code, which thus cannot end it.
fn fenced(code: &str) -> String {
    let longest = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}chiba\n{code}\n{fence}")
}

pub fn hover(view: &View<'_>, file: &str, offset: usize) -> Option<Hover> {
    let (db, file) = (view.db(), file_at(view, file, offset)?);
    let Some(mention) = mentions_at(view, file, offset).into_iter().next() else {
        let (span, code) = editor::number_type(db, file, offset)?;
        return Some(Hover { range: span.range(), container: None, code, docs: String::new() });
    };
    let mut described = editor::describe(db, &mention)?;
    if !described.instance.is_empty() {
        described.declaration.extend(["\n// ", &described.instance.join(", ")]);
    }
    let docs = docs(view, file, &mention);
    Some(Hover { range: mention.span.range(), container: described.container, code: described.declaration, docs })
}

/// Those of the first definition that has any.
fn docs(view: &View<'_>, file: SourceFile, mention: &Mention) -> String {
    /// A namespace may have any number of files, and each is parsed.
    const MOST_FILES: usize = 4;
    if !matches!(mention.target, Target::Item(_) | Target::Field(..) | Target::Constructor(..) | Target::Namespace(_)) {
        return String::new();
    }
    let definitions = editor::definitions(view.db(), file, mention);
    let by_file = definitions.chunk_by(|a, b| a.0 == b.0).take(MOST_FILES);
    let mut found = by_file.map(|places| doc_comment(places[0].0.text(view.db()), places.iter().map(|it| it.1)));
    found.find(|docs| !docs.is_empty()).unwrap_or_default()
}

/// The `///` lines of the first of these declared names that has some. They may stand among its attributes.
fn doc_comment(text: &str, names: impl Iterator<Item = Span>) -> String {
    let tree = chiba_syntax::parse(text);
    let lines_of = |name: Span| {
        let owner = tree.nodes_at(name.start).take_while(|node| node.kind() != NodeKind::Name).last()?;
        let before = owner.doc_comments().map(|comment| comment.span);
        let mut after = Vec::new();
        let mut at = owner.span().start;
        while let Some(token) = tree.token_at(at).filter(|_| at < name.start) {
            after.extend((token.kind == TokenKind::DocComment).then_some(token.span));
            at = token.span.end;
        }
        let line = |span: Span| {
            let line = text[span.range()].trim_start_matches('/').trim_end();
            line.strip_prefix(' ').unwrap_or(line)
        };
        Some(before.chain(after).map(line).collect::<Vec<_>>().join("\n"))
    };
    names.filter(|name| !name.range().is_empty()).filter_map(lines_of).find(|docs| !docs.is_empty()).unwrap_or_default()
}
