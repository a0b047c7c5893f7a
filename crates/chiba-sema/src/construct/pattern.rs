//! Patterns and parameters.

use chiba_ir::Type;
use chiba_ir::cir::{Expr, ExprKind, LocalId, Origin, Param, Pattern, PatternKind, Statement};
use chiba_syntax::surface::{ExprId, Pat, PatId};

use super::Builder;

impl Builder<'_, '_> {
    /// Gives the parameters, and the `let`s that take apart those that are more than a name.
    pub(super) fn params(
        &mut self,
        written: impl Iterator<Item = (PatId, Type)>,
        body: ExprId,
    ) -> (Vec<Param>, Vec<Statement>) {
        let (mut params, mut unpacking) = (Vec::new(), Vec::new());
        for (pattern, ty) in written {
            let pattern = self.pattern(pattern);
            let local = if let PatternKind::Bind(local) = pattern.kind { local } else { self.locals.fresh() };
            if !matches!(pattern.kind, PatternKind::Bind(_) | PatternKind::Wildcard) {
                unpacking.push(Statement::Let(pattern, Expr::new(ExprKind::Local(local), ty.clone(), Origin(body.0))));
            }
            params.push(Param::new(local, ty));
        }
        (params, unpacking)
    }

    fn bind(&mut self, id: PatId) -> LocalId {
        self.bindings[id.0 as usize] = self.locals.fresh();
        self.bindings[id.0 as usize]
    }

    pub(super) fn pattern(&mut self, id: PatId) -> Pattern {
        let (body, ty) = (self.body, self.inference.pat_type(id));
        let kind = match &body[id] {
            Pat::Missing | Pat::Wildcard => PatternKind::Wildcard,
            Pat::Name(name) if self.inference.variants.contains_key(&id) => {
                PatternKind::Variant { name: name.as_str().into(), args: Vec::new() }
            }
            Pat::Name(_) => PatternKind::Bind(self.bind(id)),
            Pat::Bind { pattern, .. } => PatternKind::As(self.bind(id), Box::new(self.pattern(*pattern))),
            Pat::Literal(literal) => PatternKind::Const(self.constant(literal, ty)),
            Pat::Tuple(parts) if parts.is_empty() => PatternKind::Wildcard,
            Pat::Record { fields, .. } if fields.is_empty() => PatternKind::Wildcard,
            Pat::Tuple(parts) => {
                let field = |(&part, number)| (format!("_{number}").as_str().into(), self.pattern(part));
                PatternKind::Fields(parts.iter().zip(1..).map(field).collect())
            }
            Pat::Record { fields, .. } => PatternKind::Fields(
                fields.iter().map(|(name, part)| (name.name.as_str().into(), self.pattern(*part))).collect(),
            ),
            Pat::Variant { path, args } => PatternKind::Variant {
                name: path[path.len() - 1].name.as_str().into(),
                args: args.iter().map(|&arg| self.pattern(arg)).collect(),
            },
        };
        Pattern::new(kind, self.ty(ty))
    }
}
