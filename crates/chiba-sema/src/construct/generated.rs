//! Structural equality and hashing, written out for one type.

use chiba_ir::cir::{
    Arm, BinaryOp, Const, Expr, ExprKind, Function, LocalId, Origin, Param, Pattern, PatternKind, Statement,
};
use chiba_ir::{Declarations, Field, FloatType, IntType, Layout, Symbol, Type, Variant};

use super::{UnitDeclarations, library, node, overload};
use crate::declared::Generated;
use crate::operators::Operator;
use crate::ty::Known;

const WORD: Type = Type::Int(IntType::U64);
const NOWHERE: Origin = Origin(0);

pub(super) fn function(kind: Generated, symbol: &Symbol, declarations: &UnitDeclarations<'_>) -> Option<Function> {
    let ty = symbol.type_args.first()?;
    let (arity, result) = if kind == Generated::Equals { (2, Type::Bool) } else { (1, WORD) };
    let mut locals = node::Locals::default();
    let params: Vec<Param> = (0..arity).map(|_| Param::new(locals.fresh(), ty.clone())).collect();
    let [first, second] = [0, 1].map(|index| read(LocalId(index), ty));
    let may_have_method = kind == Generated::Equals && overload::is_users(ty);
    if may_have_method && let Some(method) = declarations.operator(Operator::Eq, &[ty.clone(), ty.clone()]) {
        let body = library::call_symbol(method, vec![first, second], Type::Bool);
        return Some(Function::new(symbol.clone(), params, result, body));
    }
    let body = match (kind, members(ty, declarations)?) {
        (Generated::Equals, None) => library::equality(first, second),
        (Generated::Hash, None) => hash(first),
        (Generated::Equals, Some(Layout::Record(fields))) => {
            all_equal(project(&first, &fields), project(&second, &fields))
        }
        (Generated::Hash, Some(Layout::Record(fields))) => hash_all(0, project(&first, &fields)),
        (Generated::Equals, Some(Layout::Data(variants))) => {
            by_variant(first, &variants, Type::Bool, &mut locals, |_, variant, left, locals| {
                let (pattern, right) = unpack(variant, ty, locals, NOWHERE);
                let other =
                    Arm::new(Pattern::new(PatternKind::Wildcard, ty.clone()), None, node::boolean(false, NOWHERE));
                let arms = vec![Arm::new(pattern, None, all_equal(left, right)), other];
                node::wrap(second.clone(), Type::Bool, |value| ExprKind::Match { value, arms })
            })
        }
        (Generated::Hash, Some(Layout::Data(variants))) => {
            by_variant(first, &variants, WORD, &mut locals, |tag, _, payload, _| hash_all(tag, payload))
        }
        (_, Some(_)) => return None,
    };
    Some(Function::new(symbol.clone(), params, result, body))
}

/// The members to go through, if the type is not one that the library handles. The outer `None` is for a broken type.
fn members(ty: &Type, declarations: &dyn Declarations) -> Option<Option<Layout>> {
    Some(match ty {
        _ if library::known(ty).is_some() => None,
        Type::Tuple(parts) => Some(Layout::Record(library::tuple_fields(parts))),
        Type::Record(fields) => Some(Layout::Record(fields.to_vec())),
        Type::Named(named) => Some(Layout::clone(&*declarations.layout(named)?)),
        _ => None,
    })
}

fn read(local: LocalId, ty: &Type) -> Expr {
    Expr::new(ExprKind::Local(local), ty.clone(), NOWHERE)
}

fn project(record: &Expr, fields: &[Field]) -> Vec<Expr> {
    fields.iter().map(|field| node::field(record.clone(), field.name.as_str(), field.ty.clone())).collect()
}

pub(super) fn unpack(variant: &Variant, ty: &Type, locals: &mut node::Locals, origin: Origin) -> (Pattern, Vec<Expr>) {
    let bind = |part: &Type| {
        let local = locals.fresh();
        (Pattern::new(PatternKind::Bind(local), part.clone()), Expr::new(ExprKind::Local(local), part.clone(), origin))
    };
    let (args, values) = variant.payload.iter().map(bind).unzip();
    (Pattern::new(PatternKind::Variant { name: variant.name.clone(), args }, ty.clone()), values)
}

fn by_variant(
    value: Expr,
    variants: &[Variant],
    result: Type,
    locals: &mut node::Locals,
    body: impl Fn(i128, &Variant, Vec<Expr>, &mut node::Locals) -> Expr,
) -> Expr {
    let arm = |(variant, tag)| {
        let (pattern, payload) = unpack(variant, &value.ty, locals, NOWHERE);
        Arm::new(pattern, None, body(tag, variant, payload, locals))
    };
    let arms = variants.iter().zip(0..).map(arm).collect();
    node::wrap(value, result, |value| ExprKind::Match { value, arms })
}

/// The last comparison is a tail call, so a list of any length is compared in constant stack.
fn all_equal(left: Vec<Expr>, right: Vec<Expr>) -> Expr {
    let tests = left.into_iter().zip(right).map(|(left, right)| library::equality(left, right));
    let chain = tests.rev().reduce(|rest, test| node::branch(test, rest, node::boolean(false, NOWHERE), Type::Bool));
    chain.unwrap_or_else(|| node::boolean(true, NOWHERE))
}

fn mix(state: Expr, word: Expr) -> Expr {
    library::call("hash_mix", &[], vec![state, word], WORD)
}

fn hash_all(seed: i128, parts: Vec<Expr>) -> Expr {
    parts.into_iter().map(hash).fold(node::integer(seed, IntType::U64, NOWHERE), mix)
}

fn hash(value: Expr) -> Expr {
    let zero = node::integer(0, IntType::U64, NOWHERE);
    match value.ty.clone() {
        Type::Unit | Type::Never => node::block(vec![Statement::Expr(value)], zero),
        Type::Symbol => hash(library::reinterpret(value, Type::String)),
        Type::String | Type::Array(_) => hash(library::view(value)),
        Type::Float(_) => {
            // Adding zero turns -0.0, which equals 0.0, into 0.0.
            let wide = Type::Float(FloatType::F64);
            let nothing = Expr::new(ExprKind::Const(Const::Float(0)), wide.clone(), NOWHERE);
            hash(library::reinterpret(library::primitive(BinaryOp::Add, node::cast(value, wide), nothing), WORD))
        }
        ty if library::is_scalar(&ty) => mix(zero, node::cast(value, WORD)),
        ty => match library::known(&ty) {
            Some((Known::Str, _)) => mix(zero, library::call("hash_view", &[], vec![value], WORD)),
            Some((Known::Slice, element)) => library::call("hash_slice", element, vec![value], WORD),
            _ => library::call("hash", std::slice::from_ref(&ty), vec![value], WORD),
        },
    }
}
