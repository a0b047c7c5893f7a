//! Where a new import goes: in the braces of its namespace, else in order among the others, else before the items.

use chiba_syntax::{Node, NodeKind as N, TokenKind as T};

use super::Edit;
use super::layout::Layout;

/// `name` is the last step of `path`, unless the whole path is a namespace's.
pub(super) fn add(layout: &Layout<'_>, path: &str, name: Option<&str>) -> Edit {
    let (root, line_end) = (layout.tree.root(), layout.line_end);
    let text_of = |node: Node<'_>| &layout.text[node.span().range()];
    let path_of = |import: Node<'_>| import.children_of(N::Name).map(text_of).collect::<Vec<_>>().join(".");
    let imports: Vec<Node<'_>> = root.children_of(N::Use).collect();

    let is_plain = |import: &&Node<'_>| import.child(N::Attribute).or(import.child(N::Visibility)).is_none();
    let has_it = |import: &&Node<'_>| name.is_some_and(|name| path == format!("{}.{name}", path_of(**import)));
    let group = imports.iter().filter(is_plain).filter(has_it).find_map(|import| import.child(N::UseGroup));
    if let (Some(group), Some(name)) = (group, name) {
        let first = group.children().next().map(|first| first.span().start as usize);
        let own_line = first.filter(|&first| layout.line_start(first) > group.span().start as usize);
        let gap = own_line.map_or(" ".into(), |first| [line_end, layout.indent_at(first)].concat());
        if let Some(before) = group.children().filter(|&other| text_of(other) < name).last() {
            return Edit::insert(before.span().end as usize, format!(",{gap}{name}"));
        } else if let Some(first) = first {
            return Edit::insert(first, format!("{name},{gap}"));
        }
    }

    let after = |node: Node<'_>, gap: &str| {
        let at = layout.after_trailers(node.span().end as usize);
        Edit::insert(at, format!("{line_end}{gap}use {path}{}", layout.ending_at(at)))
    };
    let heading = root.children().filter(|node| matches!(node.kind(), N::FileAttribute | N::NamespaceHeader)).last();
    match (imports.iter().rfind(|&&import| path_of(import).as_str() < path), imports.first(), heading) {
        (Some(&before), ..) => after(before, ""),
        (None, Some(first), _) => Edit::insert(first.span().start as usize, format!("use {path}{line_end}")),
        (None, None, Some(heading)) => after(heading, line_end),
        (None, None, None) => Edit::insert(top(layout), format!("use {path}{line_end}{line_end}")),
    }
}

/// The start of the first item's comments. Those that a blank line parts from it are about the file.
fn top(layout: &Layout<'_>) -> usize {
    let leading = layout.tree.tokens().take_while(|token| token.kind.is_trivia() && token.kind != T::DocComment);
    let blanks =
        leading.filter(|it| it.kind == T::Whitespace && layout.text[it.span.range()].matches('\n').count() > 1);
    match blanks.last() {
        Some(blank) => layout.line_start(blank.span.end as usize),
        None => layout.text.len() - layout.text.trim_start_matches('\u{feff}').len(),
    }
}
