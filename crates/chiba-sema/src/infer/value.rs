//! Functions, statics and constructors as values.

use chiba_ir::cir::Intrinsic;
use chiba_syntax::surface::{Expr, ExprId, Ident, Integrity, Visibility};

use super::call::peel_type_args;
use super::deferred::{Stuck, Task};
use super::{Callee, Checker, Meaning};
use crate::checks::Need;
use crate::declared::{Builtin, Implementation};
use crate::diagnostic::{Code, Diagnostic, counted};
use crate::items::ItemId;
use crate::names::Global;
use crate::ty::{Head, Ty};

/// A use of a function, at fresh or written type arguments.
pub(super) struct Instance {
    /// An index into the callees.
    pub callee: usize,
    pub receiver: Option<Ty>,
    pub params: Vec<Ty>,
    pub result: Ty,
}

impl<'db> Checker<'_, 'db> {
    pub(super) fn type_named_by(&self, id: ExprId) -> Option<&'db Ty> {
        if let Some(Global::Type(ty)) = self.resolution.global(id) { Some(ty) } else { None }
    }

    /// The value of a path: a function, a static, a constructor, or a member of a type.
    pub(super) fn path_value(&mut self, outer: ExprId) -> Ty {
        let (body, resolution) = (self.body, self.resolution);
        let (id, type_args) = peel_type_args(body, resolution, outer);
        match (resolution.global(id), &body[id]) {
            (Some(Global::Function(function)), _) => {
                let instance = self.instantiate(id, function, type_args);
                self.function_value(id, instance)
            }
            (Some(Global::Static(item)), _) => self.static_value(id, item),
            (Some(Global::Constructor(constructor)), _) => {
                let Some(def) = self.reader.type_def(&constructor.ty) else { return Ty::Error };
                let args = self.type_arguments(id, &constructor.name, def.arity, type_args);
                self.variant_value(id, Ty::app(Head::Named(constructor.ty.clone()), args), constructor.index as usize)
            }
            (Some(Global::Type(ty)), _) if ty.has_error() => self.abandon([]),
            (Some(Global::Type(ty)), _) => {
                let ty = self.import(ty);
                self.fail(Diagnostic::new(
                    Code::NotAValue,
                    outer,
                    format!("`{}` is a type, not a value", self.show(&ty)),
                ))
            }
            (_, Expr::Member { base, name }) if let Some(ty) = self.type_named_by(*base) => {
                let ty = self.import(ty);
                self.type_member(id, &ty, name, type_args)
            }
            _ => self.fail(Diagnostic::new(
                Code::TypeArgumentCount,
                outer,
                "only a function or a type takes type arguments",
            )),
        }
    }

    fn function_value(&mut self, id: ExprId, instance: Option<Instance>) -> Ty {
        let Some(Instance { callee, params, result, .. }) = instance else { return self.abandon([]) };
        self.out.meanings.insert(id, Meaning::Function(callee));
        Ty::function(params, result)
    }

    fn static_value(&mut self, id: ExprId, target: &ItemId) -> Ty {
        let Some(item) = self.reader.item(target) else { return Ty::Error };
        self.out.meanings.insert(id, Meaning::Static(target.clone()));
        self.out.statics.push(target.clone());
        match self.members.open.get(&item) {
            Some(&member) => self.members.list[member].result.clone(),
            None => self.finished_scheme(item).map_or(Ty::Error, |scheme| scheme.result.substitute(&[])),
        }
    }

    fn variant_value(&mut self, id: ExprId, ty: Ty, index: usize) -> Ty {
        let def = ty.named().and_then(|named| self.reader.type_def(named));
        let Some(variant) = def.and_then(|def| def.variants().get(index)) else { return self.abandon([]) };
        self.out.meanings.insert(id, Meaning::Variant(variant.name.clone()));
        def.into_iter().for_each(|def| self.meet_provisos(id.into(), def, &ty));
        self.require_type_bounds(id.into(), &ty);
        let payload: Vec<Ty> = variant.payload.iter().map(|part| part.substitute(ty.args())).collect();
        if payload.is_empty() { ty } else { Ty::function(payload, ty) }
    }

    /// The index of a constructor that is reached through its type.
    pub(super) fn variant_of(&mut self, ty: &Ty, name: &Ident) -> Option<usize> {
        let id = ty.named()?;
        let def = self.reader.type_def(id)?;
        let index = def.variant_index(&name.name)?;
        if def.variants()[index].visibility == Visibility::Private && id.namespace() != self.namespace() {
            self.report(Diagnostic::new(
                Code::Private,
                name.site,
                format!("the constructor `{}` is private", name.name),
            ));
        }
        Some(index)
    }

    fn type_member(&mut self, id: ExprId, ty: &Ty, name: &Ident, type_args: Option<&[Ty]>) -> Ty {
        if let Some(index) = self.variant_of(ty, name) {
            if let Some(head) = ty.head().filter(|_| type_args.is_some()) {
                let written = Ty::app(head, self.type_arguments(id, &name.name, ty.args().len(), type_args));
                let _ = self.demand(id.into(), &written, ty);
            }
            return self.variant_value(id, ty.clone(), index);
        }
        let (method, ty) = match self.method(ty, name) {
            Ok(Some(found)) => found,
            Ok(None) => return Ty::Error,
            Err(Stuck(_)) => {
                let message = format!("`{}` has several methods named `{}`", self.show(ty), name.name);
                return self
                    .fail(Diagnostic::new(Code::AmbiguousName, name.site, message).help("write the type's arguments"));
            }
        };
        let instance = self.instantiate(id, method, type_args);
        if let Some(receiver) = instance.as_ref().and_then(|instance| instance.receiver.as_ref()) {
            let _ = self.demand(id.into(), &ty, receiver);
        }
        self.function_value(id, instance)
    }

    /// The written type arguments if there are `count` of them, and else unknowns.
    fn type_arguments(&mut self, id: ExprId, name: &str, count: usize, written: Option<&[Ty]>) -> Vec<Ty> {
        match written {
            None => (0..count).map(|_| self.fresh()).collect(),
            Some(written) if written.len() == count => written.iter().map(|ty| self.import(ty)).collect(),
            Some(written) => {
                let message = format!("`{name}` takes {}", counted(count, "type argument"));
                self.report(
                    Diagnostic::new(Code::TypeArgumentCount, id, message).label(format!("{} given", written.len())),
                );
                vec![Ty::Error; count]
            }
        }
    }

    /// Gives `None` for a function whose signature is damaged.
    pub(super) fn instantiate(&mut self, site: ExprId, id: &ItemId, written: Option<&[Ty]>) -> Option<Instance> {
        let item = self.reader.item(id)?;
        let signature = self.reader.signature(item);
        if signature.integrity == Integrity::Damaged {
            return None;
        }
        if signature.convention.needs_unsafe {
            self.require_unsafe(site.into(), &format!("`{}`", id.key()));
        }
        let mut type_args: Vec<Ty> = (0..signature.receiver_generics).map(|_| self.fresh()).collect();
        let is_bridge = matches!(
            signature.convention.implementation,
            Implementation::Builtin(Builtin::ToTuple | Builtin::FromTuple)
        );
        let own_generics = if is_bridge { 1 } else { signature.listed_generics - signature.receiver_generics };
        type_args.extend(self.type_arguments(site, id.key(), own_generics, written));
        if signature.convention.implementation == Implementation::Builtin(Builtin::Intrinsic(Intrinsic::PtrOffset)) {
            // It has no body from which this obligation could come.
            self.need(site.into(), Need::Index, type_args.last()?);
        }

        let (callee, mut requirements) = (self.out.callees.len(), Vec::new());
        let (params, result) = match self.members.open.get(&item) {
            Some(&index) => {
                let member = &self.members.list[index];
                type_args.iter().zip(&member.generics).for_each(|(arg, own)| _ = self.demand(site.into(), arg, own));
                self.member_calls.push((callee, index));
                (member.params.clone(), member.result.clone())
            }
            None => {
                let scheme = self.finished_scheme(item)?;
                type_args.reserve_exact(scheme.generics.len().saturating_sub(type_args.len()));
                type_args.resize_with(scheme.generics.len(), || self.fresh());
                requirements.extend(scheme.requirements.iter().map(|it| it.map(|ty| ty.substitute(&type_args))));
                (
                    scheme.params.iter().map(|ty| ty.substitute(&type_args)).collect(),
                    scheme.result.substitute(&type_args),
                )
            }
        };
        let receiver = signature.receiver.as_ref().map(|ty| ty.substitute(&type_args));
        self.out.callees.push(Callee { id: id.clone(), type_args, convention: signature.convention.clone(), site });
        if is_bridge {
            self.run(Task::Bridge(site, callee), None);
        }
        if !requirements.is_empty() {
            self.require_all(site.into(), site, id, requirements);
        }
        Some(Instance { callee, receiver, params, result })
    }
}
