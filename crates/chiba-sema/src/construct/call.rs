//! Calls, pipes, and functions as values.

use std::sync::Arc;

use chiba_ir::cir::{Expr, ExprKind, Import, Intrinsic, Origin, Param, Statement};
use chiba_ir::{IntType, Signature, Symbol, Type};
use chiba_syntax::surface::{self, ExprId, Lambda};

use super::{Builder, library, node};
use crate::declared::{Builtin, Convention, Implementation};
use crate::infer::{CallParts, Meaning, peel_type_args};
use crate::names::Global;
use crate::ty::Known;

impl Builder<'_, '_> {
    pub(super) fn call(&mut self, id: ExprId, ty: Type) -> Expr {
        let CallParts { callee, args } = CallParts::of(self.body, id);
        let (path, _) = peel_type_args(self.body, self.resolution, callee);
        let origin = Origin(id.0);
        match (self.inference.meanings.get(&path), &self.body[path]) {
            _ if matches!(self.resolution.global(callee), Some(Global::Type(_))) => self.expr(args[0]),
            (_, surface::Expr::Member { base, name }) if let Some(witness) = self.witness(path) => {
                let (base, args) = (self.expr(*base), self.exprs(&args));
                self.call_member(base, &name.name, &witness, args, &ty)
            }
            (Some(Meaning::Method(callee)), surface::Expr::Member { base, .. }) => {
                let args = self.exprs(&[&[*base], &args[..]].concat());
                self.call_function(*callee, args, ty, origin)
            }
            (Some(meaning @ (Meaning::Function(_) | Meaning::Variant(_))), _) => {
                let args = self.exprs(&args);
                self.call_path(meaning, args, ty, origin)
            }
            _ => {
                let callee = Box::new(self.expr(callee));
                Expr::new(ExprKind::Apply { callee, args: self.exprs(&args) }, ty, origin)
            }
        }
    }

    /// The piped value is evaluated first, and once.
    pub(super) fn pipe(&mut self, id: ExprId, value: ExprId, ty: Type) -> Expr {
        let CallParts { callee, args } = CallParts::of(self.body, id);
        let is_named = matches!(self.inference.meanings.get(&callee), Some(Meaning::Function(_) | Meaning::Variant(_)));
        if is_named && args[0] == value {
            return self.call(id, ty);
        }
        let mut statements = Vec::new();
        let piped = self.unconverted(value);
        let piped = self.locals.hold(piped, &mut statements);
        for arg in args.into_iter().filter(|&arg| arg == value || self.body[arg] == surface::Expr::Hole) {
            self.piped.insert(arg, piped.clone());
        }
        node::block(statements, self.call(id, ty))
    }

    pub(super) fn call_path(&mut self, meaning: &Meaning, args: Vec<Expr>, ty: Type, origin: Origin) -> Expr {
        match meaning {
            Meaning::Function(callee) => self.call_function(*callee, args, ty, origin),
            Meaning::Variant(name) => Expr::new(ExprKind::Variant { name: name.as_str().into(), args }, ty, origin),
            other => unreachable!("{other:?} is not called by name"),
        }
    }

    pub(super) fn call_function(&mut self, callee: usize, mut args: Vec<Expr>, ty: Type, origin: Origin) -> Expr {
        let callee = &self.inference.callees[callee];
        if callee.convention.implementation == Implementation::Builtin(Builtin::ToTuple) {
            return self.adt_to_tuple(args.remove(0), &callee.type_args[0], ty);
        }
        let type_args = self.type_args;
        let symbol = || {
            let args: Option<Vec<Type>> = callee.type_args.iter().map(|ty| ty.to_ir(type_args)).collect();
            Symbol::instance(callee.id.path().clone(), args.expect("the types of a sound body hold no error"))
        };
        self.call_by(&callee.convention, symbol, args, ty, origin)
    }

    pub(super) fn call_by(
        &mut self,
        convention: &Convention,
        symbol: impl FnOnce() -> Symbol,
        mut args: Vec<Expr>,
        ty: Type,
        origin: Origin,
    ) -> Expr {
        let kind = match &convention.implementation {
            Implementation::Body | Implementation::Generated(_) => {
                args.extend(convention.tracks_caller.then(|| self.site(origin)));
                ExprKind::Call { callee: symbol(), args }
            }
            Implementation::Foreign(import) => return self.call_foreign(import, args, ty, origin),
            Implementation::Builtin(Builtin::ToTuple) => unreachable!("it needs its checked type, and is no method"),
            Implementation::Builtin(Builtin::FromTuple) => return self.tuple_to_adt(args.remove(0), ty),
            Implementation::Builtin(Builtin::Unary(op)) => ExprKind::Unary(*op, Box::new(args.remove(0))),
            Implementation::Builtin(Builtin::Intrinsic(Intrinsic::Here)) => return self.site(origin),
            Implementation::Builtin(Builtin::Intrinsic(op)) => {
                if *op == Intrinsic::PtrOffset {
                    let count = args.pop().map(|count| node::cast(count, Type::Int(IntType::Isize)));
                    args.extend(count);
                }
                ExprKind::Intrinsic { op: *op, args }
            }
        };
        Expr::new(kind, ty, origin)
    }

    /// The definition that a trap here names.
    pub(super) fn site(&self, origin: Origin) -> Expr {
        let here = ExprKind::Intrinsic { op: Intrinsic::Here, args: Vec::new() };
        Expr::new(self.caller.map_or(here, ExprKind::Local), library::site_type(), origin)
    }

    /// A `cstr` crosses as its address, and is kept alive until the call returns.
    fn call_foreign(&mut self, import: &Import, mut args: Vec<Expr>, ty: Type, origin: Origin) -> Expr {
        let (mut statements, mut kept) = (Vec::new(), Vec::new());
        if args.iter().any(|arg| library::is(&arg.ty, Known::CStr)) {
            let pass = |arg| match self.locals.hold(arg, &mut statements) {
                text if library::is(&text.ty, Known::CStr) => {
                    kept.push(Statement::Expr(node::intrinsic(Intrinsic::KeepAlive, vec![text.clone()], Type::Unit)));
                    node::field(text, "address", library::site_type())
                }
                other => other,
            };
            args = args.into_iter().map(pass).collect();
        }
        let call = ExprKind::Foreign { import: Box::new(import.clone()), args };
        let mut result = if library::is(&ty, Known::CStr) {
            library::call("cstr.of_address", &[], vec![Expr::new(call, library::site_type(), origin)], ty)
        } else {
            Expr::new(call, ty, origin)
        };
        if !kept.is_empty() {
            result = self.locals.hold(result, &mut statements);
            statements.append(&mut kept);
        }
        node::block(statements, result)
    }

    /// A named function or a constructor as a value: a closure that calls it.
    pub(super) fn function_value(&mut self, meaning: &Meaning, signature: Arc<Signature>, origin: Origin) -> Expr {
        let (params, args) = self.forwarded(&signature, origin);
        let body = self.call_path(meaning, args, signature.result.clone(), origin);
        node::wrap(body, Type::Function(signature), |body| ExprKind::Closure { params, body })
    }

    /// A closure of type `ty` that calls `function`, and makes views of its arguments or its result where they differ.
    pub(super) fn adapter(&mut self, function: Expr, ty: Type) -> Expr {
        let (Type::Function(inner), Type::Function(outer)) = (function.ty.clone(), &ty) else { return function };
        let (mut statements, origin) = (Vec::new(), function.origin);
        let callee = Box::new(self.locals.hold(function, &mut statements));
        let convert = |value: Expr, ty: &Type| if value.ty == *ty { value } else { library::view(value) };
        let (params, args) = self.forwarded(outer, origin);
        let args = args.into_iter().zip(&inner.params).map(|(arg, ty)| convert(arg, ty)).collect();
        let body = convert(Expr::new(ExprKind::Apply { callee, args }, inner.result.clone(), origin), &outer.result);
        node::block(statements, node::wrap(body, ty, |body| ExprKind::Closure { params, body }))
    }

    /// Fresh parameters, and a read of each.
    pub(super) fn forwarded(&mut self, signature: &Signature, origin: Origin) -> (Vec<Param>, Vec<Expr>) {
        let forward = |ty: &Type| {
            let local = self.locals.fresh();
            (Param::new(local, ty.clone()), Expr::new(ExprKind::Local(local), ty.clone(), origin))
        };
        signature.params.iter().map(forward).unzip()
    }

    pub(super) fn lambda(&mut self, lambda: &Lambda, ty: Type) -> Expr {
        let types = if let Type::Function(signature) = &ty { signature.params.clone() } else { Vec::new() };
        let (params, unpacking) =
            self.params(lambda.params.iter().map(|(pattern, _)| *pattern).zip(types), lambda.body);
        let body = node::block(unpacking, self.expr(lambda.body));
        node::wrap(body, ty, |body| ExprKind::Closure { params, body })
    }
}
