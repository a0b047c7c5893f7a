//! Items.

use std::sync::Arc;

use super::{Lowering, children_where, end_of};
use crate::surface::{
    Body, Extern, FieldDecl, Function, GenericParam, Ident, Item, ItemEntry, ItemKind, Literal, Param, ParamKind,
    PayloadDecl, Receiver, ReceiverArg, SourceMap, TypeExpr, TypeKind, VariantDecl, Visibility,
};
use crate::{Node, NodeKind as N, TokenKind as T};

pub(super) fn visibility(owner: Node<'_>, default: Visibility) -> Visibility {
    match owner.child(N::Visibility).map(Node::first_kind) {
        Some(T::Private) => Visibility::Private,
        Some(_) => Visibility::Public,
        None => default,
    }
}

/// Moves the elements to a vector of just their size, and leaves the capacity behind for the next item.
fn take_exact<E>(scratch: &mut Vec<E>) -> Vec<E> {
    let mut exact = Vec::with_capacity(scratch.len());
    exact.append(scratch);
    exact
}

impl Lowering<'_> {
    /// `None` for an item that has no name.
    pub(super) fn item(&mut self, node: Node<'_>) -> Option<ItemEntry> {
        let name = self.child_ident(node)?;
        let item = Item {
            attributes: self.attributes(node),
            visibility: visibility(node, Visibility::Public),
            name,
            generics: node.children_of(N::GenericParam).filter_map(|param| self.generic_param(param)).collect(),
            kind: self.item_kind(node),
            integrity: node.integrity(),
        };
        let body = match &item.kind {
            ItemKind::Function(Function { external: None, .. }) | ItemKind::Static { .. } => Some(self.body(node)),
            _ => None,
        };
        let SourceMap { nodes, exprs, pats } = &mut self.map;
        let map = SourceMap { nodes: take_exact(nodes), exprs: take_exact(exprs), pats: take_exact(pats) };
        Some(ItemEntry { item: Arc::new(item), body: body.map(Arc::new), map: Arc::new(map) })
    }

    fn item_kind(&mut self, node: Node<'_>) -> ItemKind {
        let send = node.child(N::SendMark).map(|mark| self.send_mark(mark));
        match node.kind() {
            N::Def if node.child(N::ParamList).or(node.child(N::Receiver)).is_some() => {
                ItemKind::Function(self.function(node))
            }
            N::Def => ItemKind::Static { ty: self.annotation(node) },
            N::AliasDecl => {
                let ty = self.child_type(node);
                ItemKind::Alias(match send {
                    Some(mark) => {
                        TypeExpr { site: self.site(self.map.span(ty.site)), kind: TypeKind::Marked(ty.into(), mark) }
                    }
                    None => ty,
                })
            }
            N::RecordDecl => ItemKind::Record { fields: self.field_decls(node), send },
            N::UnionDecl => ItemKind::Union { fields: self.field_decls(node), send },
            N::DataDecl => {
                let variants =
                    node.children_of(N::VariantDecl).filter_map(|variant| self.variant_decl(variant)).collect();
                ItemKind::Data { variants, send }
            }
            _ => ItemKind::Interface,
        }
    }

    pub(super) fn generic_param(&mut self, node: Node<'_>) -> Option<GenericParam> {
        Some(GenericParam { name: self.child_ident(node)?, bounds: self.bounds(node) })
    }

    fn function(&mut self, def: Node<'_>) -> Function {
        Function {
            receiver: def.child(N::Receiver).map(|receiver| self.receiver(receiver)),
            params: params(def).map(|param| self.param(param)).collect(),
            result: self.annotation(def),
            external: def.child(N::Extern).and_then(|external| self.external(external)),
        }
    }

    pub(super) fn receiver(&mut self, node: Node<'_>) -> Receiver {
        let path = self.path(node);
        let args = node.children_of(N::ReceiverArg);
        Receiver {
            path,
            args: args.map(|arg| ReceiverArg { ty: self.child_type(arg), bounds: self.bounds(arg) }).collect(),
        }
    }

    fn param(&mut self, node: Node<'_>) -> Param {
        self.param_of_type(node, children_where(node, N::is_type).next())
    }

    pub(super) fn param_of_type(&mut self, node: Node<'_>, ty: Option<Node<'_>>) -> Param {
        Param { kind: param_kind(node), ty: ty.map(|ty| self.ty(ty)), site: self.site(node.span()) }
    }

    fn external(&mut self, node: Node<'_>) -> Option<Extern> {
        let mut strings = node.children_of(N::Literal).map(|string| match self.literal(string)? {
            Literal::String(name) => Some(Ident { name, site: self.site(string.span()) }),
            _ => None,
        });
        Some(Extern { abi: strings.next()??, symbol: strings.next()?? })
    }

    fn body(&mut self, def: Node<'_>) -> Body {
        let params = params(def).map(|param| self.child_pattern(param)).collect();
        let root = match def.child(N::DefBody) {
            Some(body) => self.contained_expr(body),
            None => self.missing_expr(end_of(def)),
        };
        Body {
            params,
            root,
            clauses: Box::default(),
            exprs: take_exact(&mut self.exprs),
            pats: take_exact(&mut self.pats),
        }
    }

    fn field_decls(&mut self, owner: Node<'_>) -> Vec<FieldDecl> {
        let is_named = |field: &Node<'_>| {
            field.child(N::Name).is_some() || field.lexemes().iter().any(|lexeme| lexeme.kind == T::Underscore)
        };
        let field = |node| FieldDecl {
            attributes: self.attributes(node),
            visibility: visibility(node, Visibility::Public),
            name: self.child_ident(node),
            ty: self.child_type(node),
        };
        owner.children_of(N::FieldDecl).filter(is_named).map(field).collect()
    }

    fn variant_decl(&mut self, node: Node<'_>) -> Option<VariantDecl> {
        Some(VariantDecl {
            name: self.child_ident(node)?,
            attributes: self.attributes(node),
            visibility: visibility(node, Visibility::Public),
            payload: node.children_of(N::PayloadDecl).map(|payload| self.payload_decl(payload)).collect(),
        })
    }

    fn payload_decl(&mut self, node: Node<'_>) -> PayloadDecl {
        PayloadDecl { attributes: self.attributes(node), name: self.child_ident(node), ty: self.child_type(node) }
    }
}

pub(super) fn params(def: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    def.child(N::ParamList).into_iter().flat_map(|list| list.children_of(N::Param))
}

pub(super) fn param_kind(param: Node<'_>) -> ParamKind {
    let mut pattern = children_where(param, N::is_pattern).next().unwrap_or(param);
    while let Some(inner) = pattern.children().next().filter(|_| pattern.kind() == N::ParenPat) {
        pattern = inner;
    }
    match pattern.kind() {
        N::NamePat | N::BindPat if pattern.first_kind() == T::SelfValue => ParamKind::SelfValue,
        N::NamePat | N::WildcardPat | N::MissingPat => ParamKind::Plain,
        _ => ParamKind::Pattern,
    }
}
