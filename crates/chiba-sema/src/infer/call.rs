//! Functions and constructors as values, and calls.

use chiba_ir::cir::Intrinsic;
use chiba_syntax::surface::{self, Body, Expr, ExprId, Ident, Integrity, ItemKind, Site, Visibility};

use super::deferred::{Stuck, Task};
use super::{Callee, Checker, Meaning, Safety};
use crate::checks::Need;
use crate::declared::{Builtin, Implementation};
use crate::diagnostic::{Code, Diagnostic, Place, counted};
use crate::items::ItemId;
use crate::names::{Global, Res, Resolution};
use crate::ty::{Head, Ty};

/// A call, whether it is written as one or as a pipe.
pub(crate) struct CallParts {
    pub callee: ExprId,
    /// For a pipe with no hole, the piped value is the first.
    pub args: Vec<ExprId>,
}

impl CallParts {
    pub fn of(body: &Body, id: ExprId) -> Self {
        match &body[id] {
            Expr::Call { callee, args } => Self { callee: *callee, args: args.to_vec() },
            Expr::Pipe { value, target } => {
                let mut parts = match body[*target] {
                    Expr::Call { .. } => Self::of(body, *target),
                    _ => Self { callee: *target, args: Vec::new() },
                };
                if !parts.args.iter().any(|&arg| body[arg] == Expr::Hole) {
                    parts.args.insert(0, *value);
                }
                parts
            }
            _ => Self { callee: id, args: Vec::new() },
        }
    }

    /// The call of the function that `path` names, unless it is only used as a value.
    pub fn at(body: &Body, resolution: &Resolution, path: ExprId) -> Option<Self> {
        let calls = (0..).zip(&body.exprs).filter(|(_, expr)| matches!(expr, Expr::Call { .. } | Expr::Pipe { .. }));
        let parts = calls.map(|(id, _)| Self::of(body, ExprId(id)));
        // A pipe has one more argument than the call inside it.
        parts.filter(|it| peel_type_args(body, resolution, it.callee).0 == path).max_by_key(|it| it.args.len())
    }
}

/// Parts `f[T]` into `f` and its type arguments.
pub(crate) fn peel_type_args<'a>(body: &Body, resolution: &'a Resolution, id: ExprId) -> (ExprId, Option<&'a [Ty]>) {
    match (&body[id], resolution.global(id)) {
        (Expr::Brackets { base, .. }, Some(Global::TypeArgs(args))) => (*base, Some(args)),
        _ => (id, None),
    }
}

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

    pub(super) fn require_unsafe(&mut self, site: Site, what: &str) {
        if self.safety == Safety::Safe {
            let diagnostic = Diagnostic::new(Code::NeedsUnsafe, site, format!("{what} needs an `unsafe` block"));
            self.report(diagnostic.help("wrap it in `unsafe { … }`"));
        }
    }

    /// Infers a pipe's value, and gives its type to each hole.
    pub(super) fn fill_holes(&mut self, value: ExprId, target: ExprId) {
        let (body, ty) = (self.body, self.infer(value, None));
        if let Expr::Call { args, .. } = &body[target] {
            args.iter().filter(|&&arg| body[arg] == Expr::Hole).for_each(|&hole| self.set_type(hole, ty.clone()));
        }
    }

    pub(super) fn call(&mut self, id: ExprId, expected: Option<&Ty>) -> Result<Ty, Stuck> {
        let body = self.body;
        let CallParts { callee, args } = CallParts::of(body, id);
        let (path, type_args) = peel_type_args(body, self.resolution, callee);
        if let Some(ty) = self.type_named_by(callee) {
            return self.wrap_record(id, ty, &args);
        }
        if let Expr::Member { base, name } = &body[path]
            && self.resolution.of(path) == Res::None
            && self.type_named_by(*base).is_none()
        {
            let receiver = self.subject(*base)?;
            let is_rigid = matches!(receiver, Ty::Var(_));
            if type_args.is_some() || !(is_rigid || self.has_callable_member(&receiver, &name.name)) {
                let Some(instance) = self.bind_method(path, *base, &receiver, name, type_args)? else {
                    return Ok(self.abandon(args));
                };
                self.out.meanings.insert(path, Meaning::Method(instance.callee));
                return Ok(self.apply(id, path, &args, &instance.params, instance.result, expected));
            }
        }

        let mut ty = self.infer_shallow(callee);
        if self.table.is_unconstrained(&ty) {
            let function = Ty::app(Head::Function, (0..=args.len()).map(|_| self.fresh()).collect());
            let _ = self.demand(callee.into(), &ty, &function);
            ty = function;
        } else if ty.continuation_kind().is_some() {
            ty = Ty::app(Head::Function, ty.args().to_vec());
        }
        if let Some((result, params)) = ty.unmarked().args_of(&Head::Function).and_then(<[Ty]>::split_last) {
            return Ok(self.apply(id, path, &args, params, result.clone(), expected));
        }
        if ty != Ty::Error {
            let message = format!("a value of type `{}` cannot be called", self.show(&ty));
            self.report(Diagnostic::new(Code::NotCallable, callee, message).label("not a function"));
        }
        Ok(self.abandon(args))
    }

    fn apply(
        &mut self,
        id: ExprId,
        path: ExprId,
        args: &[ExprId],
        params: &[Ty],
        result: Ty,
        expected: Option<&Ty>,
    ) -> Ty {
        // In a sketch, the rest of the arguments may be yet to come.
        if args.len() > params.len() || (args.len() < params.len() && self.expectations.is_none()) {
            let message = format!("expected {}, found {}", counted(params.len(), "argument"), args.len());
            let types: Vec<String> = params.iter().map(|ty| self.show(ty)).collect();
            let mut diagnostic =
                Diagnostic::new(Code::ArgumentCount, id, message).label(format!("it takes `({})`", types.join(", ")));
            if let Some((id, header)) = self.source_of(path) {
                diagnostic = diagnostic.also(Place::Item(id.clone(), header.name.site), "defined here");
            }
            self.report(diagnostic);
            self.abandon(args.iter().copied());
            self.table.poison(&result);
            return Ty::Error;
        }
        if let Some(expected) = expected.filter(|expected| self.teaches(expected, &result)) {
            let _ = self.table.unify(&result, expected);
        }
        for (index, (&arg, param)) in args.iter().zip(params).enumerate() {
            self.retry_requests(path);
            self.prefer_view(&args[index..], &params[index..]);
            self.check_because(arg, param, |this| this.written_param(path, args.len() - index));
        }
        self.retry_requests(path);
        result
    }

    /// Whether a call's arguments can learn from what is expected of it, since no conversion is to come.
    fn teaches(&self, expected: &Ty, result: &Ty) -> bool {
        match expected.head() {
            None | Some(Head::Prim(_) | Head::Function) => false,
            _ if self.table.is_unconstrained(result) => !expected.is_view() && !expected.is_dyn(),
            _ if expected.is_dyn() => false,
            head => head == self.table.shallow(result).head(),
        }
    }

    /// The type that the callee's source gives to a parameter, counting from the last, which is 1.
    fn written_param(&self, path: ExprId, from_end: usize) -> Option<Place> {
        let (id, header) = self.source_of(path)?;
        let ItemKind::Function(function) = &header.kind else { return None };
        let param = function.params.iter().rev().nth(from_end - 1)?;
        Some(Place::Item(id.clone(), param.ty.as_ref()?.site))
    }

    /// The function that a path means, if it is the user's.
    fn source_of(&self, path: ExprId) -> Option<(&ItemId, &'db surface::Item)> {
        let (Meaning::Function(callee) | Meaning::Method(callee)) = self.out.meanings.get(&path)? else { return None };
        let id = Some(&self.out.callees[*callee].id).filter(|id| !id.is_prelude())?;
        Some((id, self.reader.header(id)?))
    }
}
