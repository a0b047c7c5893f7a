//! The tree to the surface.
//!
//! Any part of a node may be absent after a syntax error, so parts are found by kind, not by place.

mod attributes;
mod blocks;
mod clauses;
mod exprs;
mod items;
mod literals;
mod patterns;
mod types;

use std::sync::Arc;

pub(crate) use self::clauses::clauses;
use crate::surface::{Expr, ExprId, File, Ident, Integrity, Name, NodeId, Pat, PatId, Region, Site, SourceMap};
use crate::{Node, NodeKind as N, Span, TokenKind as T};

pub(crate) fn file(root: Node<'_>, text: &str, only_at: Option<u32>) -> File {
    let mut lowering = FileLowering { file: File::default(), items: Lowering::new(text), regions: Vec::new(), only_at };
    let header = root.child(N::NamespaceHeader);
    let (namespace, span) =
        header.and_then(|header| namespace_name(header, text)).unwrap_or(("main".into(), Span::default()));
    lowering.add_region(Region { namespace, span, ..Region::default() });
    lowering.contents(root, 0);
    let FileLowering { mut file, regions, .. } = lowering;
    for (region, sites) in file.regions.iter_mut().zip(regions) {
        region.map = Arc::new(sites.map);
    }
    file
}

fn namespace_name(node: Node<'_>, text: &str) -> Option<(Name, Span)> {
    let spans: Vec<Span> = node.children_of(N::Name).map(Node::span).collect();
    let span = Span { start: spans.first()?.start, end: spans.last()?.end };
    Some((spans.iter().map(|span| &text[span.range()]).collect::<Vec<_>>().join(".").into(), span))
}

struct FileLowering<'a> {
    file: File,
    /// Emptied after each item, and kept for its capacity.
    items: Lowering<'a>,
    /// The sites of each region's attributes and imports.
    regions: Vec<Lowering<'a>>,
    /// Items that do not hold this byte are left out.
    only_at: Option<u32>,
}

impl FileLowering<'_> {
    fn add_region(&mut self, region: Region) -> usize {
        self.file.regions.push(region);
        self.regions.push(Lowering::new(self.items.text));
        self.regions.len() - 1
    }

    fn contents(&mut self, parent: Node<'_>, index: usize) {
        for node in parent.children() {
            let region = &mut self.file.regions[index];
            let mut names = node.integrity();
            match node.kind() {
                N::FileAttribute => self.file.attributes.extend(self.regions[0].attribute(node)),
                N::NamespaceHeader => self.file.attributes.extend(self.regions[0].attributes(node)),
                N::Namespace => self.inline_namespace(node, index),
                N::Use if names == Integrity::Whole => region.imports.extend(self.regions[index].imports(node)),
                N::Use => {}
                // A stray bracket hides no name.
                N::Skipped
                    if node.lexemes().iter().all(|lexeme| lexeme.kind.is_closer() || lexeme.kind == T::Comma) =>
                {
                    names = Integrity::Whole;
                }
                _ if self.only_at.is_some_and(|offset| !node.span().range().contains(&(offset as usize))) => continue,
                _ => {
                    let entry = self.items.item(node);
                    names = if entry.is_some() { Integrity::Whole } else { Integrity::Damaged };
                    region.items.extend(entry);
                }
            }
            if names == Integrity::Damaged {
                self.file.regions[index].names = names;
            }
        }
    }

    fn inline_namespace(&mut self, node: Node<'_>, parent: usize) {
        let (name, span) = namespace_name(node, self.items.text).unwrap_or(("_".into(), node.span()));
        let namespace = format!("{}.{name}", self.file.regions[parent].namespace).into();
        let region = Region { namespace, span, parent: Some(parent), names: node.integrity(), ..Region::default() };
        let index = self.add_region(region);
        self.file.regions[index].attributes = self.regions[index].attributes(node);
        if let Some(body) = node.child(N::NamespaceBody) {
            self.contents(body, index);
            // An unclosed namespace takes in the items that were meant to follow it.
            if body.integrity() == Integrity::Damaged {
                self.file.regions[parent].names = Integrity::Damaged;
                self.file.regions[index].names = Integrity::Damaged;
            }
        }
    }
}

/// Hands out the ids of one item, or of one region's imports.
struct Lowering<'a> {
    text: &'a str,
    map: SourceMap,
    exprs: Vec<Expr>,
    pats: Vec<Pat>,
}

impl<'a> Lowering<'a> {
    fn new(text: &'a str) -> Self {
        Lowering { text, map: SourceMap::default(), exprs: Vec::new(), pats: Vec::new() }
    }

    fn text(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    fn site(&mut self, span: Span) -> Site {
        self.map.nodes.push(span);
        NodeId(self.map.nodes.len() as u32 - 1).into()
    }

    fn add_expr(&mut self, expr: Expr, span: Span) -> ExprId {
        self.exprs.push(expr);
        self.map.exprs.push(span);
        ExprId(self.exprs.len() as u32 - 1)
    }

    fn add_pat(&mut self, pat: Pat, span: Span) -> PatId {
        self.pats.push(pat);
        self.map.pats.push(span);
        PatId(self.pats.len() as u32 - 1)
    }

    fn name(&self, node: Node<'_>) -> Name {
        self.text(node.span()).into()
    }

    fn ident(&mut self, node: Node<'_>) -> Ident {
        Ident { name: self.name(node), site: self.site(node.span()) }
    }

    fn child_ident(&mut self, parent: Node<'_>) -> Option<Ident> {
        Some(self.ident(parent.child(N::Name)?))
    }

    fn path(&mut self, parent: Node<'_>) -> Vec<Ident> {
        // Most paths have one step, and `collect` would make room for four.
        let mut path = Vec::with_capacity(1);
        path.extend(parent.children_of(N::Name).map(|name| self.ident(name)));
        path
    }

    /// The name of an atom or a label, without its colon.
    fn atom(&self, node: Node<'_>) -> Name {
        self.text(node.span())[1..].into()
    }
}

fn children_where(parent: Node<'_>, class: fn(N) -> bool) -> impl Iterator<Item = Node<'_>> {
    parent.children().filter(move |child| class(child.kind()))
}

/// The empty span where a missing last part of `node` would stand.
fn end_of(node: Node<'_>) -> Span {
    let end = node.span().end;
    Span { start: end, end }
}
