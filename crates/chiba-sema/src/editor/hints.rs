//! The types that inference found where none is written.

use std::cell::LazyCell;
use std::ops::Range;

use chiba_syntax::surface::{Expr, ExprId, ItemEntry, ItemKind, Literal, ParamKind, Pat, PatId, Statement};
use chiba_syntax::{Node, NodeKind, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::walk::{Search, identify, name_span};
use crate::db::{Db, SourceFile};
use crate::files::surface_of;
use crate::infer::{inference, scheme};
use crate::items::Item;
use crate::reads::Reader;
use crate::ty::Ty;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TypeHint {
    /// Where `: Type` could be written.
    pub offset: usize,
    pub ty: String,
}

/// The hints from the range's start to its end, in order.
pub fn type_hints(db: &dyn Db, file: SourceFile, range: Range<usize>) -> Vec<TypeHint> {
    let (reader, text, search) = (Reader::untracked(db), &**file.text(db), Search::within(range.clone()));
    let list_ends = LazyCell::new(|| {
        let mut ends = FxHashMap::default();
        note_list_ends(chiba_syntax::parse(text).root(), &mut ends);
        ends
    });
    let (mut hints, mut walked) = (Vec::new(), FxHashSet::default());
    for region in &surface_of(db, file).regions {
        for entry in search.items(text, region) {
            let Some(item) = identify(&reader, file, region, entry).1.filter(|it| it.body(db).is_some()) else {
                continue;
            };
            let scheme = scheme(db, item);
            let mut hint = |offset: u32, ty: &Ty| {
                if (range.start..=range.end).contains(&(offset as usize)) && !ty.has_error() {
                    hints.push(TypeHint { offset: offset as usize, ty: ty.show(&scheme.generics) });
                }
            };
            unwritten_parameters(entry)
                .for_each(|(index, end)| scheme.params.get(index).into_iter().for_each(|ty| hint(end, ty)));
            let result_place = match &entry.item.kind {
                ItemKind::Function(function) if function.result.is_none() => {
                    list_ends.get(&name_span(entry).start).copied()
                }
                ItemKind::Static { ty: None } => Some(name_span(entry).end),
                _ => None,
            };
            result_place.into_iter().for_each(|offset| hint(offset, &scheme.result));
            if walked.insert(item) {
                bindings(db, item, &mut hint);
            }
        }
    }
    hints.sort_by_key(|hint| hint.offset);
    hints
}

/// Notes where each function's parameter list ends, by where its name starts.
fn note_list_ends(parent: Node<'_>, ends: &mut FxHashMap<u32, u32>) {
    for node in parent.children() {
        if matches!(node.kind(), NodeKind::Namespace | NodeKind::NamespaceBody) {
            note_list_ends(node, ends);
        } else if let (Some(name), Some(list)) = (node.child(NodeKind::Name), node.child(NodeKind::ParamList)) {
            ends.insert(name.span().start, list.span().end);
        }
    }
}

/// The position and the end of each plain parameter that has no type.
fn unwritten_parameters(entry: &ItemEntry) -> impl Iterator<Item = (usize, u32)> {
    let params = if let ItemKind::Function(function) = &entry.item.kind { &function.params[..] } else { &[] };
    let unwritten = params.iter().enumerate().filter(|(_, it)| it.ty.is_none() && it.kind == ParamKind::Plain);
    unwritten.map(|(index, param)| (index, entry.map.span(param.site).end))
}

fn bindings<'db>(db: &'db dyn Db, item: Item<'db>, hint: &mut impl FnMut(u32, &Ty)) {
    let (Some(body), Some(source)) = (item.body(db), item.source(db)) else { return };
    let inference = inference(db, item);
    let mut binding = |pattern: PatId| {
        if !matches!(body[pattern], Pat::Wildcard | Pat::Missing) {
            hint(source.map.span(pattern.into()).end, inference.pat_type(pattern));
        }
    };
    for expr in &body.exprs {
        match expr {
            Expr::Lambda(lambda) => lambda.params.iter().filter(|(_, ty)| ty.is_none()).for_each(|it| binding(it.0)),
            Expr::Block { statements, .. } => {
                for statement in statements {
                    if let Statement::Let { pattern, ty: None, .. } = statement {
                        binding(*pattern);
                    }
                }
            }
            _ => {}
        }
    }
}

/// The type of the number that covers the byte at `offset`, which its context may have decided.
pub fn number_type(db: &dyn Db, file: SourceFile, offset: usize) -> Option<(Span, String)> {
    let (reader, search) = (Reader::untracked(db), Search::within(offset..offset));
    let in_item = |item: Item<'_>| {
        let (body, source) = (item.body(db).as_ref()?, item.source(db).as_ref()?);
        let (id, _) = (0..).map(ExprId).zip(&body.exprs).find(|(id, expr)| {
            matches!(expr, Expr::Literal(Literal::Int { .. } | Literal::Float { .. }))
                && source.map.span((*id).into()).range().contains(&offset)
        })?;
        let ty = Some(inference(db, item).expr_type(id)).filter(|ty| !ty.has_error() && **ty != Ty::UNIT)?;
        Some((source.map.span(id.into()), ty.show(&scheme(db, item).generics)))
    };
    surface_of(db, file).regions.iter().find_map(|region| {
        search
            .items(file.text(db), region)
            .into_iter()
            .find_map(|entry| in_item(identify(&reader, file, region, entry).1?))
    })
}
