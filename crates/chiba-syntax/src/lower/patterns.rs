//! Patterns.

use super::{Lowering, children_where, end_of};
use crate::surface::{Ident, Pat, PatId};
use crate::{Node, NodeKind as N};

impl Lowering<'_> {
    pub(super) fn child_pattern(&mut self, owner: Node<'_>) -> PatId {
        match children_where(owner, N::is_pattern).next() {
            Some(node) => self.pattern(node),
            None => self.add_pat(Pat::Missing, end_of(owner)),
        }
    }

    fn pattern(&mut self, node: Node<'_>) -> PatId {
        if node.kind() == N::ParenPat {
            return self.child_pattern(node);
        }
        let pat = self.pattern_kind(node).unwrap_or(Pat::Missing);
        self.add_pat(pat, node.span())
    }

    fn pattern_kind(&mut self, node: Node<'_>) -> Option<Pat> {
        Some(match node.kind() {
            N::WildcardPat => Pat::Wildcard,
            N::NamePat => Pat::Name(self.name(node)),
            N::LiteralPat => Pat::Literal(self.literal(node)?),
            N::TuplePat => Pat::Tuple(self.child_patterns(node)),
            N::RecordPat => Pat::Record {
                path: self.path(node).into(),
                fields: node.children_of(N::Field).filter_map(|field| self.field_pattern(field)).collect(),
            },
            N::VariantPat => Pat::Variant { path: self.path(node).into(), args: self.child_patterns(node) },
            N::BindPat => Pat::Bind { name: self.name(node.child(N::Name)?), pattern: self.child_pattern(node) },
            _ => return None,
        })
    }

    fn child_patterns(&mut self, parent: Node<'_>) -> Box<[PatId]> {
        children_where(parent, N::is_pattern).map(|node| self.pattern(node)).collect()
    }

    fn field_pattern(&mut self, field: Node<'_>) -> Option<(Ident, PatId)> {
        let name = self.child_ident(field)?;
        let pattern = match children_where(field, N::is_pattern).next() {
            Some(node) => self.pattern(node),
            None => self.add_pat(Pat::Name(name.name.clone()), field.span()),
        };
        Some((name, pattern))
    }
}
