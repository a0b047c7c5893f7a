//! Calls.

use chiba_syntax::surface::{self, Body, Expr, ExprId, ItemKind, Site};

use super::deferred::Stuck;
use super::{Checker, Meaning, Safety};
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

impl<'db> Checker<'_, 'db> {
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
