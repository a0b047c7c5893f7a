//! What a call calls, with the place of each parameter in its signature.

use std::ops::Range;

use chiba_syntax::Span;
use chiba_syntax::surface::{Expr, ExprId, Ident, ItemKind, Pat};

use super::{Code, Draft};
use crate::db::SourceFile;
use crate::editor::describe::{function_parts, generic_name, payload};
use crate::editor::places::member;
use crate::infer::{Meaning, peel_type_args};
use crate::items::ItemId;
use crate::names::Global;
use crate::ty::{Head, Ty};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Callable {
    pub label: String,
    /// The bytes of `label` that show each parameter.
    pub params: Vec<Range<usize>>,
    /// Where its name is declared.
    pub origin: Option<(SourceFile, Span)>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Calling {
    /// Its parameters are without a method's receiver.
    pub callee: Callable,
    /// How many arguments a pipe puts before those in the parentheses.
    pub piped: usize,
}

impl Callable {
    fn new(start: &str, params: impl IntoIterator<Item = String>, end: &str) -> Self {
        let (mut label, mut ranges) = (format!("{start}("), Vec::new());
        for param in params {
            label.push_str(if ranges.is_empty() { "" } else { ", " });
            ranges.push(label.len()..label.len() + param.len());
            label.push_str(&param);
        }
        Self { label: format!("{label}){end}"), params: ranges, origin: None }
    }
}

impl Draft<'_> {
    /// The call, or the constructor's pattern, at `span`.
    pub fn calling(&self, span: Span) -> Option<Calling> {
        let code = self.code.as_ref()?;
        let Some(id) = code.expr_at(span) else { return Some(Calling { callee: self.matched(code, span)?, piped: 0 }) };
        let Expr::Call { callee, args } = &code.body[id] else { return None };
        let is_target = code.body.exprs.iter().any(|expr| matches!(expr, Expr::Pipe { target, .. } if *target == id));
        let has_hole = args.iter().any(|&arg| code.body[arg] == Expr::Hole);
        Some(Calling { callee: self.callee(code, *callee)?, piped: usize::from(is_target && !has_hole) })
    }

    fn matched(&self, code: &Code, span: Span) -> Option<Callable> {
        let id = code.pattern_at(span)?;
        match (code.resolution.patterns.get(&id)?, &code.body[id]) {
            (Global::Constructor(it), _) => self.constructor(&it.ty, it.index as usize),
            (Global::Type(ty), Pat::Variant { path, .. }) => self.constructor_named(ty, &path.last()?.name),
            _ => None,
        }
    }

    fn constructor_named(&self, ty: &Ty, name: &str) -> Option<Callable> {
        let id = ty.named()?;
        self.constructor(id, self.reader.type_def(id)?.variant_index(name)?)
    }

    fn callee(&self, code: &Code, callee: ExprId) -> Option<Callable> {
        let (path, _) = peel_type_args(&code.body, &code.resolution, callee);
        match code.types.meanings.get(&path) {
            Some(Meaning::Function(index)) => return self.function(&code.types.callees[*index].id),
            Some(Meaning::Method(index)) => {
                let mut method = self.function(&code.types.callees[*index].id)?;
                method.params = method.params.into_iter().skip(1).collect();
                return Some(method);
            }
            _ => {}
        }
        let ty = code.type_of(callee)?.unmarked();
        let is_callable = ty.args_of(&Head::Function).is_some() || ty.continuation_kind().is_some();
        let (result, params) = ty.args().split_last().filter(|_| is_callable)?;
        if let Some(Meaning::Variant(name)) = code.types.meanings.get(&path) {
            return self.constructor_named(result, name);
        }
        let (Expr::Name(name) | Expr::Member { name: Ident { name, .. }, .. }) = &code.body[path] else {
            return Some(Callable::new(
                "",
                params.iter().map(|ty| self.show(ty)),
                &format!(" => {}", self.show(result)),
            ));
        };
        Some(Callable::new(name, params.iter().map(|ty| self.show(ty)), &format!(": {}", self.show(result))))
    }

    pub(super) fn function(&self, id: &ItemId) -> Option<Callable> {
        let item = self.reader.item(id)?;
        let ItemKind::Function(written) = &item.header(self.reader.db).kind else { return None };
        let (start, params, result) = function_parts(&self.reader, item, written);
        Some(Callable { origin: self.origin(id), ..Callable::new(&start, params, &format!(": {result}")) })
    }

    pub(super) fn constructor(&self, id: &ItemId, index: usize) -> Option<Callable> {
        let header = self.reader.header(id)?;
        let ItemKind::Data { variants, .. } = &header.kind else { return None };
        let variant = variants.get(index)?;
        let (name, end) = (&variant.name.name, format!(": {}", generic_name(header)));
        let mut callable = Callable::new(name, payload(variant), &end);
        if variant.payload.is_empty() {
            callable.label = format!("{name}{end}");
        }
        Some(Callable { origin: member(&self.reader, id, name), ..callable })
    }

    /// Where an item's name is.
    pub(super) fn origin(&self, id: &ItemId) -> Option<(SourceFile, Span)> {
        let (db, item) = (self.reader.db, self.reader.item(id)?);
        let source = item.source(db).as_ref()?;
        Some((source.file, source.map.span(item.header(db).name.site)))
    }
}
