//! The tuple bridge, written out as a `match` at each use.

use chiba_ir::cir::{Arm, Const, Expr, ExprKind, Origin, Pattern, PatternKind};
use chiba_ir::{Declarations, Layout, Type, Variant};

use super::{Builder, generated, library, node};
use crate::checks::tag_of;
use crate::ty::{Head, Ty};

impl Builder<'_, '_> {
    /// `written` is the tuple type before CIR makes a `Symbol` of an atom's type.
    pub(super) fn adt_to_tuple(&mut self, value: Expr, written: &Ty, tuple: Type) -> Expr {
        let Some(variants) = self.variants_of(&value.ty).filter(|_| value.ty != Type::Never) else { return value };
        let (origin, wanted) = (value.origin, written.args().first().and_then(Ty::head));
        let arm = |variant: &Variant| {
            let (pattern, payload) = generated::unpack(variant, &value.ty, &mut self.locals, origin);
            let name = tag_of(variant.name.as_str());
            let is_excluded = matches!(&wanted, Some(Head::Atom(wanted)) if *wanted != name);
            let tag = Expr::new(ExprKind::Const(Const::Atom(name.as_str().into())), Type::Symbol, origin);
            let body = if fits(variant, &tuple) && !is_excluded {
                Expr::new(ExprKind::Tuple([tag].into_iter().chain(payload).collect()), tuple.clone(), origin)
            } else {
                self.refuse_tag(tag, origin)
            };
            Arm::new(pattern, None, body)
        };
        let arms = variants.iter().map(arm).collect();
        node::wrap(value, tuple, |value| ExprKind::Match { value, arms })
    }

    pub(super) fn tuple_to_adt(&mut self, tuple: Expr, data: Type) -> Expr {
        let Some(variants) = (tuple.ty != Type::Never).then(|| self.variants_of(&data)).flatten() else { return tuple };
        let (mut statements, origin) = (Vec::new(), tuple.origin);
        let tuple = self.locals.hold(tuple, &mut statements);
        let part = |(ty, number): (&Type, usize)| node::field(tuple.clone(), &format!("_{number}"), ty.clone());
        let arm = |variant: &Variant| {
            let tag = PatternKind::Const(Const::Atom(tag_of(variant.name.as_str()).as_str().into()));
            let args = variant.payload.iter().zip(2..).map(part).collect();
            let value = Expr::new(ExprKind::Variant { name: variant.name.clone(), args }, data.clone(), origin);
            Arm::new(Pattern::new(tag, Type::Symbol), None, value)
        };
        let mut arms: Vec<Arm> = variants.iter().filter(|variant| fits(variant, &tuple.ty)).map(arm).collect();
        let tag = part((&Type::Symbol, 1));
        let other = Pattern::new(PatternKind::Wildcard, Type::Symbol);
        arms.push(Arm::new(other, None, self.refuse_tag(tag.clone(), origin)));
        node::block(statements, node::wrap(tag, data, |value| ExprKind::Match { value, arms }))
    }

    fn variants_of(&mut self, ty: &Type) -> Option<Vec<Variant>> {
        if let Type::Named(named) = ty
            && let Some(Layout::Data(variants)) = self.declarations.layout(named).as_deref()
        {
            return Some(variants.clone());
        }
        self.is_incomplete |= *ty != Type::Never;
        None
    }

    fn refuse_tag(&self, tag: Expr, origin: Origin) -> Expr {
        library::call("refuse_tag", &[], vec![tag, self.site(origin)], Type::Never)
    }
}

fn fits(variant: &Variant, tuple: &Type) -> bool {
    matches!(tuple, Type::Tuple(parts) if parts[1..] == variant.payload[..])
}
