//! Types and bounds.

use super::{Lowering, children_where, end_of};
use crate::surface::{Bound, FunctionKind, Ident, Row, SendMark, TypeExpr, TypeKind};
use crate::{Node, NodeKind as N, TokenKind as T};

impl Lowering<'_> {
    pub(super) fn annotation(&mut self, owner: Node<'_>) -> Option<TypeExpr> {
        children_where(owner, N::is_type).next().map(|node| self.ty(node))
    }

    pub(super) fn child_type(&mut self, owner: Node<'_>) -> TypeExpr {
        self.annotation(owner).unwrap_or_else(|| TypeExpr { kind: TypeKind::Missing, site: self.site(end_of(owner)) })
    }

    pub(super) fn ty(&mut self, node: Node<'_>) -> TypeExpr {
        if node.kind() == N::ParenType {
            return self.child_type(node);
        }
        let kind = self.type_kind(node).unwrap_or(TypeKind::Missing);
        TypeExpr { kind, site: self.site(node.span()) }
    }

    fn type_kind(&mut self, node: Node<'_>) -> Option<TypeKind> {
        Some(match node.kind() {
            N::PathType => TypeKind::Path { path: self.path(node), args: self.child_types(node) },
            N::TupleType => TypeKind::Tuple(self.child_types(node)),
            N::RecordType => TypeKind::Record(self.members(node)),
            N::RowType => TypeKind::Row(Box::new(self.row(node)?)),
            N::FunctionType => {
                let kind = match self.text(node.lexemes().first()?.span) {
                    "cont1" => FunctionKind::Cont1,
                    "contN" => FunctionKind::ContN,
                    _ => FunctionKind::Plain,
                };
                let mut params = self.child_types(node);
                TypeKind::Function { kind, result: Box::new(params.pop()?), params }
            }
            N::DynType => TypeKind::Dyn(self.bounds(node)),
            N::AtomType => TypeKind::Atom(self.atom(node)),
            N::MarkedType => {
                TypeKind::Marked(Box::new(self.child_type(node)), self.send_mark(node.child(N::SendMark)?))
            }
            _ => return None,
        })
    }

    fn child_types(&mut self, parent: Node<'_>) -> Vec<TypeExpr> {
        children_where(parent, N::is_type).map(|node| self.ty(node)).collect()
    }

    fn members(&mut self, parent: Node<'_>) -> Vec<(Ident, TypeExpr)> {
        parent
            .children_of(N::TypeMember)
            .filter_map(|node| Some((self.child_ident(node)?, self.child_type(node))))
            .collect()
    }

    fn row(&mut self, node: Node<'_>) -> Option<Row> {
        Some(Row { name: self.child_ident(node)?, members: self.members(node) })
    }

    pub(super) fn send_mark(&mut self, node: Node<'_>) -> SendMark {
        let site = self.site(node.span());
        if node.first_kind() == T::Bang { SendMark::NotSend(site) } else { SendMark::Send(site) }
    }

    pub(super) fn bounds(&mut self, owner: Node<'_>) -> Vec<Bound> {
        let bound = |node: Node<'_>| match node.kind() {
            N::PathType => Some(Bound::Named(self.ty(node))),
            N::RowType => Some(Bound::Row(self.row(node)?, self.site(node.span()))),
            N::SendMark => Some(Bound::Send(self.send_mark(node))),
            _ => None,
        };
        owner.child(N::Bounds).into_iter().flat_map(Node::children).filter_map(bound).collect()
    }
}
