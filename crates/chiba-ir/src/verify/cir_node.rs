//! The types of the CIR nodes that evaluate all of their operands: calls and aggregates.

use std::fmt::Display;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cir_operator::{check_binary, check_cast, check_const, check_intrinsic, check_unary, is_scalar};
use super::cir_types::Types;
use super::{Checked, check_list, ensure};
use crate::cir::{Expr, ExprKind, Function, FunctionKind};
use crate::{Declarations, Name, Path, Signature, Symbol, Type};

/// What the functions of a unit share while they are checked.
pub(super) struct Context<'a> {
    pub declarations: &'a dyn Declarations,
    pub functions: FxHashMap<&'a Symbol, &'a Function>,
    pub types: Types<'a>,
}

fn fits(given: &Type, wanted: &Type) -> bool {
    *given == Type::Never || given == wanted
}

pub(super) fn expect(role: impl Display, given: &Type, wanted: &Type) -> Checked {
    ensure!(fits(given, wanted), "{role} has type `{given}`, but `{wanted}` is expected");
    Ok(())
}

pub(super) fn gives(source: impl Display, result: &Type, written: &Type) -> Checked {
    ensure!(result == written, "{source} gives `{result}`, but its type is written as `{written}`");
    Ok(())
}

pub(super) fn check_args(receiver: impl Display, args: &[Expr], params: &[Type]) -> Checked {
    check_list(receiver, args.iter().map(|arg| &arg.ty), params.iter(), |given, wanted| fits(given, wanted))
}

impl<'a> Context<'a> {
    /// Checks a node whose operands have passed. One that an operand keeps from running may have any type.
    pub fn operation(&mut self, expr: &'a Expr) -> Checked {
        let ty = &expr.ty;
        let mut is_reached = true;
        expr.for_each_child(|operand| is_reached &= operand.ty != Type::Never);
        match &expr.kind {
            ExprKind::Call { callee, args } => {
                let signature = self.signature(callee)?;
                check_args(callee, args, &signature.params)?;
                if is_reached { gives(callee, &signature.result, ty) } else { Ok(()) }
            }
            _ if !is_reached => Ok(()),
            ExprKind::Const(value) => check_const(value, ty),
            ExprKind::Static(path) => gives(format_args!("the static {path}"), &self.static_type(path)?, ty),
            ExprKind::Unary(op, operand) => check_unary(*op, &operand.ty, ty),
            ExprKind::Binary(op, left, right) => check_binary(*op, &left.ty, &right.ty, ty),
            ExprKind::Cast(operand) => check_cast(&operand.ty, ty),
            ExprKind::Apply { callee, args } => check_apply(&callee.ty, args, ty),
            ExprKind::Intrinsic { op, args } => check_intrinsic(*op, args, ty),
            ExprKind::Foreign { args, .. } => check_foreign(args, ty),
            ExprKind::Tuple(items) => match ty {
                Type::Tuple(types) => check_args(format_args!("`{ty}`"), items, types),
                _ => Err(format!("a tuple cannot have type `{ty}`")),
            },
            ExprKind::Array(items) => match ty {
                Type::Array(element) => items.iter().try_for_each(|item| expect("an element", &item.ty, element)),
                _ => Err(format!("an array cannot have type `{ty}`")),
            },
            ExprKind::Record(_) if matches!(ty, Type::Tuple(_)) => Err(format!("a record cannot have type `{ty}`")),
            ExprKind::Record(fields) => match self.unlisted_fields(fields, ty)?.first() {
                Some(name) => Err(format!("the field `{name}` of `{ty}` is missing")),
                None => Ok(()),
            },
            ExprKind::Variant { name, args } => {
                check_args(format_args!("`{name}`"), args, &self.types.payload(ty, name)?)
            }
            ExprKind::Field { base, name } => {
                gives(format_args!("the field `{name}`"), &self.types.field(&base.ty, name)?, ty)
            }
            ExprKind::Update { base, fields } => self.update(&base.ty, fields, ty),
            ExprKind::Local(_)
            | ExprKind::Closure { .. }
            | ExprKind::Block { .. }
            | ExprKind::If { .. }
            | ExprKind::Match { .. }
            | ExprKind::Loop { .. }
            | ExprKind::Reset { .. }
            | ExprKind::Shift { .. }
            | ExprKind::Break(_)
            | ExprKind::Continue(_)
            | ExprKind::Return(_)
            | ExprKind::Attributed { .. } => Ok(()),
        }
    }

    fn signature(&mut self, callee: &'a Symbol) -> Checked<Signature> {
        self.types.check_parts(&*callee.type_args)?;
        let found = match self.functions.get(callee) {
            Some(own) => (own.kind == FunctionKind::Function).then(|| own.signature()),
            None => self.declarations.signature(callee),
        };
        found.ok_or_else(|| format!("there is no function {callee}"))
    }

    fn static_type(&self, path: &Path) -> Checked<Type> {
        let found = match self.functions.get(&Symbol::new(path.clone())) {
            Some(own) => (own.kind == FunctionKind::Static).then(|| own.result.clone()),
            None => self.declarations.static_type(path),
        };
        found.ok_or_else(|| format!("there is no static {path}"))
    }

    /// Checks the listed fields of a `ty`, and gives its others.
    fn unlisted_fields(&mut self, listed: &[(Name, Expr)], ty: &Type) -> Checked<Vec<Name>> {
        let mut names = self.types.field_names(ty)?;
        let mut seen = FxHashSet::default();
        for (name, value) in listed {
            ensure!(seen.insert(name), "the field `{name}` is listed twice");
            expect(format_args!("the field `{name}`"), &value.ty, &self.types.field(ty, name)?)?;
        }
        names.retain(|name| !seen.contains(name));
        Ok(names)
    }

    fn update(&mut self, base: &Type, listed: &[(Name, Expr)], ty: &Type) -> Checked {
        let kept = self.unlisted_fields(listed, ty)?;
        if base == ty {
            return Ok(());
        }
        self.types.field_names(base)?;
        kept.iter().try_for_each(|name| {
            gives(
                format_args!("the base's field `{name}`"),
                &self.types.field(base, name)?,
                &self.types.field(ty, name)?,
            )
        })
    }
}

fn check_apply(callee: &Type, args: &[Expr], ty: &Type) -> Checked {
    if let Type::Continuation(continuation) = callee {
        return check_apply(&continuation.as_function(), args, ty);
    }
    let Type::Function(signature) = callee else { return Err(format!("a `{callee}` cannot be applied")) };
    check_args("the function value", args, &signature.params)?;
    gives("the function value", &signature.result, ty)
}

fn check_foreign(args: &[Expr], ty: &Type) -> Checked {
    for arg in args {
        ensure!(is_scalar(&arg.ty), "a foreign function cannot take `{}`", arg.ty);
    }
    ensure!(is_scalar(ty) || matches!(ty, Type::Unit | Type::Never), "a foreign function cannot give `{ty}`");
    Ok(())
}
