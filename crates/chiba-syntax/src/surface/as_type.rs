//! Reading `x[…]` arguments as types, once name resolution has shown that `x` is generic.

use super::{
    Body, BracketArg, Expr, ExprId, FunctionKind, Ident, Lambda, Literal, Pat, PatId, Row, TypeExpr, TypeKind,
};

impl Body {
    /// The type that is spelled like this expression, if there is one.
    pub fn as_type(&self, id: ExprId) -> Option<TypeExpr> {
        let kind = match &self[id] {
            Expr::Missing | Expr::Damaged(_) => TypeKind::Missing,
            Expr::Name(_) | Expr::Member { .. } => TypeKind::Path { path: self.as_path(id)?, args: Vec::new() },
            Expr::Brackets { base, args } => {
                let path = self.as_path(*base)?;
                let args = args.iter().map(|arg| match arg {
                    BracketArg::Expr(arg) => self.as_type(*arg),
                    BracketArg::Type(ty) => Some(ty.clone()),
                });
                TypeKind::Path { path, args: args.collect::<Option<_>>()? }
            }
            Expr::Tuple(parts) => TypeKind::Tuple(parts.iter().map(|part| self.as_type(*part)).collect::<Option<_>>()?),
            Expr::Record { head: None, fields } => TypeKind::Record(self.as_members(fields)?),
            Expr::Block { statements, tail: None } if statements.is_empty() => TypeKind::Record(Vec::new()),
            Expr::Update { base, fields } => {
                let [name] = self.as_path(*base)?.try_into().ok()?;
                TypeKind::Row(Box::new(Row { name, members: self.as_members(fields)? }))
            }
            Expr::Literal(Literal::Atom(name)) => TypeKind::Atom(name.clone()),
            Expr::Lambda(lambda) => self.as_function_type(lambda)?,
            _ => return None,
        };
        Some(TypeExpr { kind, site: id.into() })
    }

    pub fn as_path(&self, id: ExprId) -> Option<Vec<Ident>> {
        let (mut path, _, root) = self.unwind_members(id);
        let Expr::Name(name) = &self[root] else { return None };
        path.push(Ident { name: name.clone(), site: root.into() });
        path.reverse();
        Some(path)
    }

    fn as_members(&self, fields: &[(Ident, ExprId)]) -> Option<Vec<(Ident, TypeExpr)>> {
        fields.iter().map(|(name, value)| Some((name.clone(), self.as_type(*value)?))).collect()
    }

    fn as_function_type(&self, lambda: &Lambda) -> Option<TypeKind> {
        if lambda.result.is_some() || lambda.params.iter().any(|(_, annotation)| annotation.is_some()) {
            return None;
        }
        let params = lambda.params.iter().map(|(pattern, _)| self.pattern_as_type(*pattern)).collect::<Option<_>>()?;
        Some(TypeKind::Function { kind: FunctionKind::Plain, params, result: Box::new(self.as_type(lambda.body)?) })
    }

    fn pattern_as_type(&self, id: PatId) -> Option<TypeExpr> {
        let site = id.into();
        let kind = match &self[id] {
            Pat::Missing => TypeKind::Missing,
            Pat::Name(name) => TypeKind::Path { path: vec![Ident { name: name.clone(), site }], args: Vec::new() },
            Pat::Variant { path, args } if args.is_empty() => TypeKind::Path { path: path.to_vec(), args: Vec::new() },
            Pat::Literal(Literal::Atom(name)) => TypeKind::Atom(name.clone()),
            Pat::Tuple(parts) => {
                TypeKind::Tuple(parts.iter().map(|part| self.pattern_as_type(*part)).collect::<Option<_>>()?)
            }
            Pat::Record { path, fields } if path.is_empty() => {
                let fields = fields.iter().map(|(name, field)| Some((name.clone(), self.pattern_as_type(*field)?)));
                TypeKind::Record(fields.collect::<Option<_>>()?)
            }
            _ => return None,
        };
        Some(TypeExpr { kind, site })
    }
}
