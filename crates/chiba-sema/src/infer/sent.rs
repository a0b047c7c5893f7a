//! What a value that must be `send` holds. A function's type does not say, but the place that made it does.

use chiba_syntax::surface::{Body, Expr, ExprId, Pat, PatId, Statement};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{CallParts, Callee, Inference, Meaning, Scheme, peel_type_args};
use crate::names::{Res, Resolution};
use crate::ty::{Head, Ty};

/// A body whose types are final.
#[derive(Clone, Copy)]
pub(crate) struct Typed<'a> {
    pub body: &'a Body,
    pub resolution: &'a Resolution,
    pub inference: &'a Inference,
}

/// Whether it is an unmarked function type, or a tuple, plain record or array with one in it.
pub(crate) fn holds_function(ty: &Ty) -> bool {
    matches!(ty, Ty::App(app) if app.head == Head::Function || is_open_aggregate(ty) && app.args.iter().any(holds_function))
}

fn is_open_aggregate(ty: &Ty) -> bool {
    matches!(ty, Ty::App(app) if matches!(app.head, Head::Tuple | Head::Record(_) | Head::Array))
}

impl Typed<'_> {
    /// The expressions whose types decide whether these values are `send`.
    pub fn sent_parts(self, mut unvisited: Vec<ExprId>) -> Vec<(ExprId, Ty)> {
        let Self { body, resolution, inference } = self;
        let (lets, mut seen, mut parts) = (self.plain_lets(), FxHashSet::default(), Vec::new());
        while let Some(id) = unvisited.pop() {
            let ty = inference.expr_type(id);
            let meaning = inference.meanings.get(&peel_type_args(body, resolution, id).0);
            match (&body[id], resolution.of(id)) {
                _ if !seen.insert(id) => {}
                _ if !holds_function(ty) => parts.push((id, ty.clone())),
                _ if matches!(meaning, Some(Meaning::Function(_) | Meaning::Variant(_))) => {}
                (_, Res::Local(pattern)) if let Some(&value) = lets.get(&pattern) => unvisited.push(value),
                (Expr::Lambda(_), _) => unvisited.extend(self.captures(id)),
                (Expr::Tuple(_) | Expr::Array(_) | Expr::Record { head: None, .. }, _) => {
                    body[id].for_each_child(|part| unvisited.push(part));
                }
                (
                    Expr::Block { tail: Some(inner), .. } | Expr::Unsafe(inner) | Expr::Attributed { value: inner, .. },
                    _,
                ) => {
                    unvisited.push(*inner);
                }
                (Expr::If { then, otherwise: Some(otherwise), .. } | Expr::IfLet { then, otherwise, .. }, _) => {
                    unvisited.extend([*then, *otherwise]);
                }
                (Expr::Match { arms, .. }, _) => unvisited.extend(arms.iter().map(|arm| arm.body)),
                _ => parts.push((id, ty.clone())),
            }
        }
        parts.sort_by_key(|(id, _)| id.0);
        parts
    }

    /// The arguments of a call that are its only source of values of the type parameter `param`, if it has no other.
    pub fn sources(self, callee: &Callee, scheme: &Scheme, param: &Ty) -> Option<Vec<ExprId>> {
        fn only_holds(ty: &Ty, param: &Ty) -> bool {
            ty == param
                || !ty.has_leaf(&|leaf| leaf == param)
                || is_open_aggregate(ty) && ty.args().iter().all(|part| only_holds(part, param))
        }
        let mut args = CallParts::at(self.body, self.resolution, callee.site)?.args;
        if let (Some(Meaning::Method(_)), Expr::Member { base, .. }) =
            (self.inference.meanings.get(&callee.site), &self.body[callee.site])
        {
            args.insert(0, *base);
        }
        let is_direct = matches!(param, Ty::Param(_))
            && args.len() == scheme.params.len()
            && scheme.params.iter().all(|ty| only_holds(ty, param));
        let sources = args.into_iter().zip(&scheme.params).filter(|(_, ty)| ty.has_leaf(&|leaf| leaf == param));
        Some(sources.map(|(arg, _)| arg).collect::<Vec<_>>()).filter(|sources| is_direct && !sources.is_empty())
    }

    /// The value of each `let` with no written type.
    fn plain_lets(self) -> FxHashMap<PatId, ExprId> {
        let mut lets = FxHashMap::default();
        for expr in &self.body.exprs {
            let Expr::Block { statements, .. } = expr else { continue };
            lets.extend(statements.iter().filter_map(|statement| match statement {
                Statement::Let { pattern, ty: None, value } => Some((*pattern, *value)),
                _ => None,
            }));
        }
        lets
    }

    /// The first use in a lambda of each local from outside it.
    fn captures(self, lambda: ExprId) -> Vec<ExprId> {
        let (mut unvisited, mut patterns, mut uses) = (vec![lambda], Vec::new(), FxHashMap::default());
        while let Some(id) = unvisited.pop() {
            match &self.body[id] {
                _ if let Res::Local(pattern) = self.resolution.of(id) => _ = uses.insert(pattern, id),
                Expr::Lambda(lambda) => patterns.extend(lambda.params.iter().map(|(pattern, _)| *pattern)),
                Expr::IfLet { pattern, .. } | Expr::Shift { continuation: pattern, .. } => patterns.push(*pattern),
                Expr::Match { arms, .. } => patterns.extend(arms.iter().map(|arm| arm.pattern)),
                Expr::Block { statements, .. } => patterns.extend(statements.iter().filter_map(|statement| {
                    if let Statement::Let { pattern, .. } = statement { Some(*pattern) } else { None }
                })),
                _ => {}
            }
            self.body[id].for_each_child(|child| unvisited.push(child));
        }
        while let Some(id) = patterns.pop() {
            uses.remove(&id);
            match &self.body[id] {
                Pat::Tuple(parts) | Pat::Variant { args: parts, .. } => patterns.extend(parts),
                Pat::Record { fields, .. } => patterns.extend(fields.iter().map(|(_, part)| *part)),
                Pat::Bind { pattern, .. } => patterns.push(*pattern),
                Pat::Missing | Pat::Wildcard | Pat::Name(_) | Pat::Literal(_) => {}
            }
        }
        uses.into_values().collect()
    }
}
