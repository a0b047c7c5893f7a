//! Several `def`s as one function, whose body is a `match` on its parameters.

use std::sync::Arc;

use super::items::{param_kind, params, visibility};
use super::{Lowering, end_of};
use crate::surface::{
    Arm, Body, Clause, Expr, ExprId, Function, Integrity, Item, ItemEntry, ItemKind, Name, ParamKind, Pat, PatId,
    TypeExpr, Visibility,
};
use crate::token::Lexeme;
use crate::{Node, NodeKind as N, Span};

/// Each group lists where the names of its `def`s are, which have equally many parameters.
pub(crate) fn clauses(root: Node<'_>, text: &str, groups: &[Vec<Span>]) -> Vec<Option<ItemEntry>> {
    let mut defs = Vec::new();
    collect_defs(root, &mut defs);
    let find = |name: &Span| Some(defs[defs.binary_search_by_key(&name.start, |(start, _)| *start).ok()?].1);
    let lower = |names: &Vec<Span>| Lowering::new(text).clauses(&names.iter().map(find).collect::<Option<Vec<_>>>()?);
    groups.iter().map(lower).collect()
}

fn collect_defs<'a>(parent: Node<'a>, defs: &mut Vec<(u32, Node<'a>)>) {
    for node in parent.children() {
        match node.kind() {
            N::Def => defs.extend(node.child(N::Name).map(|name| (name.span().start, node))),
            N::Namespace | N::NamespaceBody => collect_defs(node, defs),
            _ => {}
        }
    }
}

/// The type written for each parameter, and then for the result.
fn written_types(def: Node<'_>) -> Vec<Option<Node<'_>>> {
    params(def).chain([def]).map(|owner| owner.children().find(|child| child.kind().is_type())).collect()
}

impl Lowering<'_> {
    fn clauses(mut self, defs: &[Node<'_>]) -> Option<ItemEntry> {
        let written: Vec<_> = defs.iter().map(|&def| written_types(def)).collect();
        let first_written = |position| written.iter().find_map(|types| *types.get(position)?);
        let signature: Vec<Option<Node<'_>>> = (0..written.first()?.len()).map(first_written).collect();
        let item = self.joint_header(defs, &signature)?;

        let (mut arms, mut clauses) = (Vec::new(), Vec::new());
        for (&def, types) in defs.iter().zip(&written) {
            clauses.push(Clause { name: self.child_ident(def)?, annotations: self.respelt(types, &signature) });
            arms.push(self.clause_arm(def));
        }
        let (params, value) = self.hidden_params(defs[0], self.map.span(item.name.site));
        let root = self.add_expr(Expr::Match { value, arms: arms.into() }, self.map.span(item.name.site));
        let body = Body { params, root, clauses: clauses.into(), exprs: self.exprs, pats: self.pats };
        Some(ItemEntry { item: Arc::new(item), body: Some(Arc::new(body)), map: Arc::new(self.map) })
    }

    /// Each part of the header comes from the first clause that has it.
    fn joint_header(&mut self, defs: &[Node<'_>], signature: &[Option<Node<'_>>]) -> Option<Item> {
        let name = self.child_ident(defs[0])?;
        let mut attributes: Vec<Node<'_>> = Vec::new();
        for attribute in defs.iter().flat_map(|def| def.children_of(N::Attribute)) {
            if !attributes.iter().any(|&earlier| self.is_spelt_alike(earlier, attribute)) {
                attributes.push(attribute);
            }
        }
        let generic = defs.iter().find(|def| def.child(N::GenericParam).is_some()).unwrap_or(&defs[0]);
        let is_private = defs.iter().any(|&def| visibility(def, Visibility::Public) == Visibility::Private);
        let is_damaged = defs.iter().any(|def| def.integrity() == Integrity::Damaged);
        Some(Item {
            attributes: attributes.into_iter().filter_map(|attribute| self.attribute(attribute)).collect(),
            visibility: if is_private { Visibility::Private } else { Visibility::Public },
            name,
            generics: generic.children_of(N::GenericParam).filter_map(|param| self.generic_param(param)).collect(),
            kind: ItemKind::Function(self.joint_function(defs, signature)?),
            integrity: if is_damaged { Integrity::Damaged } else { Integrity::Whole },
        })
    }

    fn joint_function(&mut self, defs: &[Node<'_>], signature: &[Option<Node<'_>>]) -> Option<Function> {
        let receiver = defs[0].child(N::Receiver).map(|receiver| self.receiver(receiver));
        let (result, types) = signature.split_last()?;
        let mut joint = Vec::new();
        for (position, ty) in types.iter().enumerate() {
            let mut column = defs.iter().filter_map(|&def| params(def).nth(position));
            let first = column.clone().next()?;
            let receiver = column.find(|&param| param_kind(param) == ParamKind::SelfValue);
            joint.push(self.param_of_type(receiver.unwrap_or(first), *ty));
        }
        Some(Function { receiver, params: joint, result: result.map(|ty| self.ty(ty)), external: None })
    }

    fn respelt(&mut self, types: &[Option<Node<'_>>], signature: &[Option<Node<'_>>]) -> Vec<(usize, TypeExpr)> {
        let differing = |(position, (own, first)): (usize, (&Option<Node<'_>>, &Option<Node<'_>>))| {
            let (own, first) = own.zip(*first)?;
            (!self.is_spelt_alike(own, first)).then(|| (position, self.ty(own)))
        };
        types.iter().zip(signature).enumerate().filter_map(differing).collect()
    }

    fn is_spelt_alike(&self, a: Node<'_>, b: Node<'_>) -> bool {
        let spell = |lexeme: &Lexeme| self.text(lexeme.span);
        a.lexemes().iter().map(spell).eq(b.lexemes().iter().map(spell))
    }

    fn clause_arm(&mut self, def: Node<'_>) -> Arm {
        let patterns: Box<[PatId]> = params(def).map(|param| self.child_pattern(param)).collect();
        let pattern = match *patterns {
            [only] => only,
            _ => self.add_pat(Pat::Tuple(patterns), def.child(N::ParamList).unwrap_or(def).span()),
        };
        let body = match def.child(N::DefBody) {
            Some(body) => self.contained_expr(body),
            None => self.missing_expr(end_of(def)),
        };
        Arm { pattern, guard: None, body }
    }

    /// Parameters with names that no source can spell, and the value that the clauses' patterns are tried on.
    fn hidden_params(&mut self, def: Node<'_>, whole: Span) -> (Vec<PatId>, ExprId) {
        let bind = |(position, param): (usize, Node<'_>)| {
            let name = Name::from(format!("#{position}"));
            (self.add_pat(Pat::Name(name.clone()), param.span()), self.add_expr(Expr::Name(name), whole))
        };
        let (patterns, reads): (Vec<PatId>, Vec<ExprId>) = params(def).enumerate().map(bind).unzip();
        match *reads {
            [only] => (patterns, only),
            _ => (patterns, self.add_expr(Expr::Tuple(reads.into()), whole)),
        }
    }
}
