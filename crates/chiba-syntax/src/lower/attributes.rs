//! Attributes and imports.

use super::Lowering;
use super::items::visibility;
use crate::surface::{Attribute, AttributeArg, AttributeArgKind, Ident, Import, ImportKind, Name, Visibility};
use crate::{Node, NodeKind as N, Span};

impl Lowering<'_> {
    pub(super) fn attributes(&mut self, owner: Node<'_>) -> Vec<Attribute> {
        let nodes = owner.children().take_while(|child| child.kind() == N::Attribute);
        nodes.filter_map(|node| self.attribute(node)).collect()
    }

    pub(super) fn attribute(&mut self, node: Node<'_>) -> Option<Attribute> {
        let name = node.child(N::AttributeName)?;
        let name = Ident { name: self.attribute_name(name), site: self.site(name.span()) };
        Some(Attribute { name, args: self.attribute_args(node.children().skip(1)) })
    }

    fn attribute_name(&self, node: Node<'_>) -> Name {
        node.lexemes().iter().map(|lexeme| self.text(lexeme.span)).collect()
    }

    fn attribute_args<'n>(&mut self, nodes: impl Iterator<Item = Node<'n>>) -> Vec<AttributeArg> {
        nodes.filter_map(|node| self.attribute_arg(node)).collect()
    }

    fn attribute_arg(&mut self, node: Node<'_>) -> Option<AttributeArg> {
        let mut children = node.children();
        let kind = match node.kind() {
            N::AttributeName => AttributeArgKind::Name(self.attribute_name(node)),
            N::Literal => AttributeArgKind::Literal(self.literal(node)?),
            N::AttributeKeyValue => {
                let (key, value) = self.key_value(node)?;
                AttributeArgKind::KeyValue(key, Box::new(value))
            }
            N::AttributeCall => {
                AttributeArgKind::Call(self.attribute_name(children.next()?), self.attribute_args(children))
            }
            N::AttributeList => AttributeArgKind::List(self.attribute_args(children)),
            N::AttributeTable => AttributeArgKind::Table(children.filter_map(|entry| self.key_value(entry)).collect()),
            _ => return None,
        };
        Some(AttributeArg { kind, site: self.site(node.span()) })
    }

    fn key_value(&mut self, node: Node<'_>) -> Option<(Name, AttributeArg)> {
        let mut children = node.children();
        Some((self.attribute_name(children.next()?), self.attribute_arg(children.next()?)?))
    }

    /// `node` is a `use` with no error in it.
    pub(super) fn imports(&mut self, node: Node<'_>) -> Vec<Import> {
        let attributes = self.attributes(node);
        let visibility = visibility(node, Visibility::Private);
        let path = self.path(node);
        if let Some(group) = node.child(N::UseGroup) {
            let import = |name: Ident| Import {
                attributes: attributes.clone(),
                visibility,
                site: name.site,
                path: path.iter().cloned().chain([name]).collect(),
                kind: ImportKind::Named,
            };
            return self.path(group).into_iter().map(import).collect();
        }
        let (Some(first), Some(last)) = (node.child(N::Name), node.children().last()) else { return Vec::new() };
        let kind = if last.kind() == N::UseGlob { ImportKind::Glob } else { ImportKind::Named };
        let site = self.site(Span { start: first.span().start, end: last.span().end });
        vec![Import { attributes, visibility, path, kind, site }]
    }
}
