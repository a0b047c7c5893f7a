//! The outer shape of a kernel: its signature, its `let`s, and the call of `Array.tabulate`.

use chiba_ir::cir::{Expr, ExprKind, Function, FunctionKind, LocalId, Param, Pattern, PatternKind, Statement};
use chiba_ir::{Declarations, Layout, Name, Type};
use chiba_plugin::{Context, Error};
use rustc_hash::FxHashSet;

use crate::layout::Scalar;

const TABULATE: &str = "std.Array.tabulate";
const SHAPE: &str = "a kernel's body is any number of scalar `let`s, and then `Array.tabulate(n) {|i| … }`";

pub struct Kernel<'a> {
    pub function: &'a Function,
    /// These run on the host, as `length` does.
    pub lets: Vec<&'a Statement>,
    pub length: &'a Expr,
    pub element: Scalar,
    pub index: &'a Param,
    /// The closure's body.
    pub body: &'a Expr,
    /// The outer locals that `body` reads, in order of first use.
    pub captures: Vec<Param>,
}

impl<'a> Kernel<'a> {
    pub fn recognise(function: &'a Function, context: &Context<'_>) -> Result<Self, Error> {
        let element = check_signature(function).map_err(|it| Error::new(it).in_function(function.symbol.clone()))?;
        let misshapen =
            |at: &Expr, message: String| Error::new(message).at(function.symbol.clone(), at.origin).with_note(SHAPE);
        let mut outer: FxHashSet<LocalId> = function.params.iter().map(|param| param.local).collect();
        let mut lets = Vec::new();
        let last = flatten(&function.body, &mut lets);
        for statement in &lets {
            match statement {
                Statement::Let(pattern, _) if is_plain(&pattern.ty, context, 0) => add_bound(pattern, &mut outer),
                Statement::Let(pattern, value) => {
                    return Err(misshapen(
                        value,
                        format!("a kernel's `let` cannot hold a value of type `{}`", pattern.ty),
                    ));
                }
                Statement::Expr(step) => return Err(misshapen(step, "a kernel cannot have this statement".into())),
                _ => return Err(misshapen(&function.body, "a kernel cannot have such a statement".into())),
            }
        }
        let (length, closure) = match &last.kind {
            ExprKind::Call { callee, args } if callee.path.as_str() == TABULATE && args.len() >= 2 => {
                (&args[0], bare(&args[1]))
            }
            _ => return Err(misshapen(last, "a kernel must end in `Array.tabulate`".into())),
        };
        let ExprKind::Closure { params, body } = &closure.kind else {
            return Err(misshapen(
                closure,
                "a kernel must give `Array.tabulate` a closure that is written here".into(),
            ));
        };
        let mut captures = Vec::new();
        body.walk(&mut |expr| match expr.kind {
            ExprKind::Local(local) if outer.remove(&local) => captures.push(Param::new(local, expr.ty.clone())),
            _ => {}
        });
        Ok(Self { function, lets, length, element, index: &params[0], body, captures })
    }
}

fn check_signature(function: &Function) -> Result<Scalar, String> {
    if function.kind != FunctionKind::Function {
        return Err("only a function can be a kernel".into());
    }
    match function.params.iter().find(|param| Scalar::of(&param.ty).or(Scalar::within(&param.ty)).is_none()) {
        Some(param) => Err(format!("a kernel takes scalars and arrays of scalars, not `{}`", param.ty)),
        None => Scalar::within(&function.result)
            .ok_or_else(|| format!("a kernel gives an array of scalars, not `{}`", function.result)),
    }
}

/// Collects the statements of nested blocks, and gives their final value.
fn flatten<'a>(expr: &'a Expr, all: &mut Vec<&'a Statement>) -> &'a Expr {
    match &expr.kind {
        ExprKind::Block { statements, value } => {
            all.extend(statements);
            flatten(value, all)
        }
        ExprKind::Attributed { value, .. } | ExprKind::Return(value) => flatten(value, all),
        _ => expr,
    }
}

fn bare(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Attributed { value, .. } => bare(value),
        ExprKind::Block { statements, value } if statements.is_empty() => bare(value),
        _ => expr,
    }
}

fn add_bound(pattern: &Pattern, locals: &mut FxHashSet<LocalId>) {
    if let PatternKind::Bind(local) | PatternKind::As(local, _) = pattern.kind {
        locals.insert(local);
    }
    match &pattern.kind {
        PatternKind::As(_, inner) => add_bound(inner, locals),
        PatternKind::Fields(fields) => fields.iter().for_each(|(_, field)| add_bound(field, locals)),
        _ => {}
    }
}

/// A record may contain itself, so a walk over fields gives up at this depth.
pub const DEEPEST_RECORD: usize = 64;

/// Whether it is made of scalars alone.
pub fn is_plain(ty: &Type, context: &Context<'_>, depth: usize) -> bool {
    let all_plain = |fields: Vec<(Name, Type)>| fields.iter().all(|(_, ty)| is_plain(ty, context, depth + 1));
    Scalar::of(ty).is_some() || depth < DEEPEST_RECORD && fields_of(ty, context).is_some_and(all_plain)
}

/// The fields of a tuple, a record or `()`.
pub fn fields_of(ty: &Type, context: &Context<'_>) -> Option<Vec<(Name, Type)>> {
    let listed = |fields: &[chiba_ir::Field]| fields.iter().map(|it| (it.name.clone(), it.ty.clone())).collect();
    match ty {
        Type::Unit => Some(Vec::new()),
        Type::Tuple(items) => {
            Some(items.iter().zip(1..).map(|(ty, number)| (Name::new(&format!("_{number}")), ty.clone())).collect())
        }
        Type::Record(fields) => Some(listed(fields)),
        Type::Named(named) => match &*context.layout(named)? {
            Layout::Record(fields) => Some(listed(fields)),
            _ => None,
        },
        _ => None,
    }
}
