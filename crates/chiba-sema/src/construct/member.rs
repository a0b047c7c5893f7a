//! Members that are reached through a witness, and the packing of a value as a `dyn`.
//!
//! A `dyn` is a nominal record of its members. Values never change, so a field is copied into it, and a method becomes
//! a closure over the value.

use std::sync::Arc;

use chiba_ir::cir::{Expr, ExprKind};
use chiba_ir::{Declarations, Field, Layout, Signature, Symbol, Type};
use chiba_syntax::surface::ExprId;

use super::{Builder, library, node};
use crate::declared::Convention;
use crate::infer::TO_STRING;
use crate::ty::Known;

/// How an instance meets a member.
enum Source {
    Field(Type),
    /// The signature has the receiver first.
    Method(Symbol, Signature, Convention),
}

impl Source {
    fn result(&self) -> Option<&Type> {
        match self {
            Self::Field(Type::Function(signature)) => Some(&signature.result),
            Self::Method(_, signature, _) => Some(&signature.result),
            Self::Field(_) => None,
        }
    }
}

impl Builder<'_, '_> {
    pub(super) fn witness(&self, id: ExprId) -> Option<Type> {
        self.inference.witnesses.get(&id).map(|witness| self.ty(witness))
    }

    fn record_fields(&self, ty: &Type) -> Vec<Field> {
        match ty {
            Type::Record(fields) => fields.to_vec(),
            Type::Tuple(parts) => library::tuple_fields(parts),
            Type::Named(named) if let Some(Layout::Record(fields)) = self.declarations.layout(named).as_deref() => {
                fields.clone()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn has_member_for_display(&self, ty: &Type) -> bool {
        let shows = Type::Function(Arc::new(Signature::new(Vec::new(), Type::String)));
        library::is(ty, Known::Dyn) && self.record_fields(ty).contains(&Field::new(TO_STRING.into(), shows))
    }

    /// `None` follows an error in the type or the method.
    fn source(&mut self, owner: &Type, name: &str, witness: &Type) -> Option<Source> {
        let source = if let Type::Named(method) = witness {
            let symbol = Symbol::instance(method.path.clone(), method.args.clone());
            let found = self.declarations.method(&symbol);
            found.map(|(signature, convention)| Source::Method(symbol, signature, convention))
        } else {
            self.record_fields(owner).into_iter().find(|it| it.name.as_str() == name).map(|it| Source::Field(it.ty))
        };
        self.is_incomplete |= source.is_none() && *owner != Type::Never;
        source
    }

    /// Passes a value for one of type `ty`.
    fn converted(&mut self, value: Expr, ty: &Type) -> Expr {
        match ty {
            _ if value.ty == *ty => value,
            Type::Function(_) => match library::view(value) {
                function if function.ty == *ty => function,
                function => self.adapter(function, ty.clone()),
            },
            _ => library::view(value),
        }
    }

    pub(super) fn member(&mut self, base: Expr, name: &str, witness: &Type, ty: Type) -> Expr {
        match self.source(&base.ty, name, witness) {
            Some(source) => self.read_member(base, name, &source, ty, None),
            None => base,
        }
    }

    /// `repack` makes the result of a function into that of `ty`.
    fn read_member(&mut self, base: Expr, name: &str, source: &Source, ty: Type, repack: Option<&Expr>) -> Expr {
        if let (Source::Field(own), None) = (source, repack) {
            return self.converted(node::field(base, name, own.clone()), &ty);
        }
        let Type::Function(signature) = ty.clone() else { unreachable!("a method meets only a function type") };
        let (mut statements, origin) = (Vec::new(), base.origin);
        let base = self.locals.hold(base, &mut statements);
        let (params, args) = self.forwarded(&signature, origin);
        let result = self.call_source(base, name, source, args);
        let body = match repack.cloned().map(Box::new) {
            Some(callee) => Expr::new(ExprKind::Apply { callee, args: vec![result] }, signature.result.clone(), origin),
            None => self.converted(result, &signature.result),
        };
        node::block(statements, node::wrap(body, ty, |body| ExprKind::Closure { params, body }))
    }

    pub(super) fn call_member(&mut self, base: Expr, name: &str, witness: &Type, args: Vec<Expr>, ty: &Type) -> Expr {
        let Some(source) = self.source(&base.ty, name, witness) else { return base };
        let result = self.call_source(base, name, &source, args);
        self.converted(result, ty)
    }

    fn call_source(&mut self, base: Expr, name: &str, source: &Source, args: Vec<Expr>) -> Expr {
        let origin = base.origin;
        match source {
            Source::Method(symbol, Signature { params, result, .. }, convention) => {
                let args = [base].into_iter().chain(args).zip(params).map(|(arg, ty)| self.converted(arg, ty));
                let args = args.collect();
                self.call_by(convention, || symbol.clone(), args, result.clone(), origin)
            }
            Source::Field(ty) => {
                let callee = Box::new(library::view(node::field(base, name, ty.clone())));
                let Type::Function(signature) = callee.ty.clone() else { return *callee };
                let args = args.into_iter().zip(&signature.params).map(|(arg, ty)| self.converted(arg, ty)).collect();
                Expr::new(ExprKind::Apply { callee, args }, signature.result.clone(), origin)
            }
        }
    }

    /// `witnesses` is a tuple, with one for each member.
    pub(super) fn pack(&mut self, value: Expr, witnesses: &Type, target: Type) -> Expr {
        if value.ty == target || value.ty == Type::Never {
            return value;
        }
        let (own, origin) = (value.ty.clone(), value.origin);
        let witnesses = if let Type::Tuple(parts) = witnesses { &parts[..] } else { &[] };
        let mut members = Vec::new();
        for (field, witness) in self.record_fields(&target).into_iter().zip(witnesses) {
            let Some(source) = self.source(&own, field.name.as_str(), witness) else { return value };
            let repacks =
                source.result() == Some(&own) && matches!(&field.ty, Type::Function(it) if it.result == target);
            members.push((field, source, repacks));
        }
        let record = |this: &mut Self, value: &Expr, again: Option<&Expr>| {
            let fields = members.iter().map(|(Field { name, ty, .. }, source, repacks)| {
                let again = again.filter(|_| *repacks);
                (name.clone(), this.read_member(value.clone(), name.as_str(), source, ty.clone(), again))
            });
            Expr::new(ExprKind::Record(fields.collect()), target.clone(), origin)
        };
        if !members.iter().any(|(_, _, repacks)| *repacks) {
            let mut statements = Vec::new();
            let value = self.locals.hold(value, &mut statements);
            return node::block(statements, record(self, &value, None));
        }
        // A closure cannot name itself, so the prelude hands it the way to pack the next value.
        let again = Type::Function(Arc::new(Signature::new(vec![own.clone()], target.clone())));
        let signature = Signature::new(vec![own.clone(), again], target.clone());
        let (params, args) = self.forwarded(&signature, origin);
        let body = record(self, &args[0], Some(&args[1]));
        let packer = node::wrap(body, Type::Function(Arc::new(signature)), |body| ExprKind::Closure { params, body });
        library::call("repacking", &[own, target.clone()], vec![value, packer], target)
    }
}
