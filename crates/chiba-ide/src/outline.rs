//! The declarations of one file, nested. It needs only the file's syntax.

use std::ops::Range;

use chiba_pipeline::View;
use chiba_sema::editor::Kind;
use chiba_syntax::{Node, NodeKind as N};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DocumentSymbol {
    /// With its type for a method.
    pub name: String,
    /// What is written of its type, on one line.
    pub detail: String,
    pub kind: Kind,
    pub range: Range<usize>,
    pub name_range: Range<usize>,
    pub children: Vec<DocumentSymbol>,
}

pub fn document_symbols(view: &View<'_>, file: &str) -> Vec<DocumentSymbol> {
    let Some(text) = view.file(file).map(|file| file.text(view.db())) else { return Vec::new() };
    children(chiba_syntax::parse(text).root(), text)
}

fn children(parent: Node<'_>, text: &str) -> Vec<DocumentSymbol> {
    let mut symbols: Vec<_> = parent.children().filter_map(|node| symbol(node, text)).collect();
    // Clauses that stand together are one function.
    symbols.dedup_by(|next, first| {
        let is_clause =
            matches!(next.kind, Kind::Function | Kind::Method) && (next.kind, &next.name) == (first.kind, &first.name);
        if is_clause {
            first.range.end = next.range.end;
        }
        is_clause
    });
    symbols
}

fn symbol(node: Node<'_>, text: &str) -> Option<DocumentSymbol> {
    let kind = match node.kind() {
        N::NamespaceHeader | N::Namespace => Kind::Namespace,
        N::Def if node.child(N::Receiver).is_some() => Kind::Method,
        N::Def if node.child(N::ParamList).is_some() => Kind::Function,
        N::Def => Kind::Static,
        N::RecordDecl | N::UnionDecl => Kind::Record,
        N::DataDecl => Kind::Data,
        N::AliasDecl | N::InterfaceDecl => Kind::Type,
        N::FieldDecl => Kind::Field,
        N::VariantDecl => Kind::Constructor,
        N::MethodDecl => Kind::Method,
        _ => return None,
    };
    let name_range = node.child(N::Name)?.span().start as usize..node.children_of(N::Name).last()?.span().end as usize;
    let start = node.child(N::Receiver).map_or(name_range.start, |receiver| receiver.span().start as usize);
    let is_typing = |child: &Node<'_>| child.kind().is_type() || matches!(child.kind(), N::ParamList | N::PayloadDecl);
    let detail = match (kind, node.children().filter(is_typing).last()) {
        (Kind::Constructor, Some(_)) => &text[name_range.end..node.span().end as usize],
        (_, Some(last)) => text.get(name_range.end..last.span().end as usize).unwrap_or_default(),
        (_, None) => "",
    };
    Some(DocumentSymbol {
        name: on_one_line(&text[start..name_range.end]),
        detail: on_one_line(detail.trim_start().trim_start_matches([':', '='])),
        kind,
        range: node.span().range(),
        name_range,
        children: children(node.child(N::NamespaceBody).unwrap_or(node), text),
    })
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
