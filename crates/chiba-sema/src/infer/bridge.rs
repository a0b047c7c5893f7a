//! The tuple bridge, where a constructor's payload gives its types to a tuple, and the other way round.

use chiba_syntax::surface::{Expr, ExprId, Literal, Visibility};

use super::deferred::Stuck;
use super::table::Kind;
use super::{CallParts, Checker, Meaning, peel_type_args};
use crate::checks::{Need, fitting_variants, tag_of};
use crate::declared::{Builtin, Implementation, VariantDef};
use crate::ty::{Head, Prim, Ty};

impl Checker<'_, '_> {
    /// The `data` type and the tuple of a use of the bridge.
    fn bridged(&self, callee: usize) -> [Ty; 2] {
        let callee = &self.out.callees[callee];
        let [written, given] = [0, 1].map(|index| callee.type_args[index].clone());
        let makes_tuple = callee.convention.implementation == Implementation::Builtin(Builtin::ToTuple);
        if makes_tuple { [given, written] } else { [written, given] }
    }

    pub(super) fn bridge(&mut self, site: ExprId, callee: usize) -> Result<(), Stuck> {
        let [data, tuple] = self.bridged(callee);
        self.decided(&data).and(self.decided(&tuple))?;
        let (data, tuple) = (self.table.resolve(&data), self.table.resolve(&tuple));
        let pairs = |variant: &VariantDef| -> Vec<(Ty, Ty)> {
            let payload = variant.payload.iter().map(|part| part.substitute(data.args()));
            payload.zip(tuple.args()[1..].iter().cloned()).collect()
        };
        let mut variants = fitting_variants(&self.reader, &data, &tuple);
        variants.retain(|variant| pairs(variant).iter().all(|(a, b)| self.may_become(a, b) && self.may_become(b, a)));
        let written = self.written_tag(site);
        let named = variants.iter().find(|variant| written.as_ref() == Some(&tag_of(&variant.name)));
        if let Some(variant) = named.or(variants.first().filter(|_| variants.len() == 1)) {
            let tag = tuple.args().first().filter(|tag| tag.head().is_none()).map(|tag| (tag.clone(), Ty::SYMBOL));
            // What does not fit is reported by the need.
            pairs(variant).into_iter().chain(tag).for_each(|(a, b)| _ = self.table.unify(&a, &b));
        }
        self.need_bridge(site, callee);
        Ok(())
    }

    pub(super) fn need_bridge(&mut self, site: ExprId, callee: usize) {
        let pair = self.bridged(callee);
        let is_own = self.table.shallow(&pair[0]).named().is_some_and(|id| id.namespace() == self.namespace());
        let access = if is_own { Visibility::Private } else { Visibility::Public };
        self.need(site.into(), Need::Bridge(access), &Ty::app(Head::Tuple, pair.into()));
    }

    /// False if `ty` is a literal's, and cannot be `other`.
    fn may_become(&self, ty: &Ty, other: &Ty) -> bool {
        match (self.table.kind(ty), other.head()) {
            (Some(Kind::Number), Some(head)) => matches!(head, Head::Prim(Prim::Int(_) | Prim::Float(_))),
            (Some(Kind::Float), Some(head)) => matches!(head, Head::Prim(Prim::Float(_))),
            _ => true,
        }
    }

    /// The tag of the argument, if that is a tuple or a constructor written in place.
    fn written_tag(&self, site: ExprId) -> Option<String> {
        let (body, resolution) = (self.body, self.resolution);
        let argument = *CallParts::at(body, resolution, site)?.args.first()?;
        if let Expr::Tuple(parts) = &body[argument]
            && let Expr::Literal(Literal::Atom(tag)) = &body[*parts.first()?]
        {
            return Some(tag.to_string());
        }
        let (path, _) = peel_type_args(body, resolution, CallParts::of(body, argument).callee);
        if let Meaning::Variant(name) = self.out.meanings.get(&path)? { Some(tag_of(name)) } else { None }
    }
}
