//! A union is a record of all its fields, each showing the same bytes.
//!
//! A write therefore recomputes every field, and reads, patterns and plugins need to know nothing of unions.

use chiba_ir::cir::{Expr, ExprKind, Origin, Statement};
use chiba_ir::{Name, Type};

use super::overlay::{self, Overlay};
use super::probes::Placement;
use super::{Builder, node};

impl Builder<'_, '_> {
    pub(super) fn complete_unions(&mut self, body: &mut Expr) {
        let has_unions = self.inference.has_unions;
        if !has_unions && !self.type_args.iter().any(|ty| matches!(ty, Type::Named(_))) {
            return;
        }
        body.rewrite(&mut |expr| {
            let may_be_union = matches!(expr.kind, ExprKind::Record(_) | ExprKind::Update { .. })
                && matches!(expr.ty, Type::Named(_))
                && (has_unions || self.type_args.contains(&expr.ty));
            if !may_be_union || self.declarations.placement(&expr.ty) == Placement::Apart {
                return None;
            }
            let Expr { kind, ty, origin, .. } = expr.take();
            let value = match kind {
                ExprKind::Update { base, fields } => self.union_value(Some(*base), fields, &ty, origin),
                ExprKind::Record(fields) => self.union_value(None, fields, &ty, origin),
                _ => None,
            };
            self.is_incomplete |= value.is_none();
            value
        });
    }

    fn union_value(
        &mut self,
        base: Option<Expr>,
        writes: Vec<(Name, Expr)>,
        ty: &Type,
        origin: Origin,
    ) -> Option<Expr> {
        let (union, mut statements) = (Overlay::of(ty, self.declarations)?, Vec::new());
        let mut values = Vec::new();
        match base {
            // `Bits(record)`, whose plain record has one field.
            Some(base) if let Type::Record(fields) = base.ty.clone() => {
                let field = fields.first()?;
                values.push((union.field(&field.name)?, node::field(base, field.name.as_str(), field.ty.clone())));
            }
            base => values.extend(base.map(|base| (&union, base))),
        }
        for (name, value) in writes {
            values.push((union.field(&name)?, value));
        }
        if values.iter().any(|(_, value)| value.ty == Type::Never) {
            statements.extend(values.into_iter().map(|(_, value)| Statement::Expr(value)));
            return Some(node::block(statements, node::unit(origin)));
        }
        let mut words = vec![None; union.size.div_ceil(8) as usize];
        for (overlay, value) in values {
            overlay.write(self.locals.hold(value, &mut statements), &mut words);
        }
        let hold = |word: Option<Expr>| self.locals.hold(word.unwrap_or(overlay::constant(0, origin)), &mut statements);
        let words: Vec<Expr> = words.into_iter().map(hold).collect();
        Some(node::block(statements, union.read(&words, 0, origin)))
    }
}
