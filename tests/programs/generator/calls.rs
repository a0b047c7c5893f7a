//! Calls, closures and pipes.

use super::items::{Function, Kind, ROUNDS};
use super::types::{Ty, typed};
use super::{Expression, Generator, commas, constructs, control};

pub const EXPRESSIONS: &[Expression] = constructs![
    8 function_call, 8 method_call, 2 generic_call, 8 tail_calls, 8 closure_call, 1 temporary_closure, 8 function_value,
    1 pipe, 2 library_call, 1 generic_method, 1 composition, 2 visible_effect, 2 member_of_unknown,
];

/// Calls within calls and loops multiply, so one that would cost more than this is not made.
const MOST_COST: u64 = 3000;

/// Binds the parameters, and gives them and the body. Jumps do not leave a closure.
fn closure(g: &mut Generator, parameters: &[Ty], result: &Ty) -> (Vec<(String, Ty)>, String) {
    g.scoped(|g| {
        g.scope.labels.clear();
        g.scope.delimiters.clear();
        g.scope.result = Some(result.clone());
        g.scope.repeats *= 4;
        (g.bind_all(parameters), if g.one_in(3) { control::block(g, result) } else { g.expr(result) })
    })
}

pub fn lambda(g: &mut Generator, parameters: &[Ty], result: &Ty) -> String {
    let (bound, body) = closure(g, parameters, result);
    format!("(({}): {result} => {body})", typed(&bound))
}

/// Ends a call with a closure whose types are inferred.
pub fn last_argument(g: &mut Generator, parameters: &[Ty], result: &Ty) -> String {
    let (bound, body) = closure(g, parameters, result);
    let names = commas(bound.iter().map(|(name, _)| name));
    if g.one_in(2) { format!(") {{|{names}| {body} }}") } else { format!(", ({names}) => {body})") }
}

pub fn call_of(g: &mut Generator, function: &Function, result: &Ty) -> String {
    g.cost += function.cost * g.scope.repeats;
    let (name, parameters) = (&function.name, function.parameters.iter().map(|ty| ty.instance(result)));
    let arguments = g.exprs(&parameters.collect::<Vec<_>>());
    match (function.kind, &arguments[..]) {
        (Kind::Method, [receiver, rest @ ..]) => format!("{receiver}.{name}({})", commas(rest)),
        (Kind::Counting, _) => format!("{name}({}, {})", g.rng.u64(..=ROUNDS), commas(arguments)),
        (_, [first, rest @ ..]) if g.one_in(3) => format!("({first} |> {name}({}))", commas(rest)),
        _ => format!("{name}({})", commas(arguments)),
    }
}

fn affordable(g: &mut Generator, test: impl Fn(&Function) -> bool) -> Option<Function> {
    let fitting = g.functions.iter().filter(|it| test(it) && it.cost * g.scope.repeats < MOST_COST);
    g.rng.choice(fitting.collect::<Vec<_>>()).cloned()
}

fn call(g: &mut Generator, ty: &Ty, kind: Kind) -> Option<String> {
    let gives = |it: &Function| if kind == Kind::Generic { ty.fits_in_a_cell() } else { it.result == *ty };
    let function = affordable(g, |it| it.kind == kind && gives(it))?;
    Some(call_of(g, &function, ty))
}

fn function_call(g: &mut Generator, ty: &Ty) -> Option<String> {
    call(g, ty, Kind::Plain)
}

fn method_call(g: &mut Generator, ty: &Ty) -> Option<String> {
    call(g, ty, Kind::Method)
}

fn generic_call(g: &mut Generator, ty: &Ty) -> Option<String> {
    call(g, ty, Kind::Generic)
}

fn tail_calls(g: &mut Generator, ty: &Ty) -> Option<String> {
    call(g, ty, Kind::Counting)
}

fn closure_call(g: &mut Generator, ty: &Ty) -> Option<String> {
    let found = g.variable_that(|found| matches!(found, Ty::Function(_, result) if **result == *ty))?;
    let (name, Ty::Function(parameters, _)) = found else { return None };
    Some(format!("{name}({})", commas(g.exprs(&parameters))))
}

fn temporary_closure(g: &mut Generator, ty: &Ty) -> Option<String> {
    let parameters = g.part_types(0, 3);
    Some(format!("{}({})", g.expr(&Ty::Function(parameters.clone(), ty.clone().into())), commas(g.exprs(&parameters))))
}

/// Calls a function or a constructor through a value.
fn function_value(g: &mut Generator, ty: &Ty) -> Option<String> {
    let constructor =
        g.rng.choice(ty.variants()).filter(|(_, payload)| matches!(ty, Ty::Data(..)) && !payload.is_empty());
    let (name, parameters) = constructor.or_else(|| {
        let function = affordable(g, |it| it.kind == Kind::Plain && it.result == *ty)?;
        g.cost += function.cost * g.scope.repeats;
        Some((function.name, function.parameters))
    })?;
    Some(format!("same({name})({})", commas(g.exprs(&parameters))))
}

fn pipe(g: &mut Generator, ty: &Ty) -> Option<String> {
    Some(format!("({} |> flip(_, _)).{}", g.expr(ty), g.pick(&["_1", "_2"])))
}

fn library_call(g: &mut Generator, ty: &Ty) -> Option<String> {
    let (value, other) = (g.expr(ty), g.any_type());
    Some(match g.rng.u8(..3) {
        0 => format!("same({value})"),
        1 => format!("first({value}, {})", g.expr(&other)),
        _ => format!("flip({value}, {})._2", g.expr(&other)),
    })
}

fn generic_method(g: &mut Generator, ty: &Ty) -> Option<String> {
    let held = [g.any_type()];
    Some(format!("((Holder {{ value: {}, count: 0 }}).map({}).value)", g.expr(&held[0]), lambda(g, &held, ty)))
}

/// Reaches a field or a method through an obligation, a row or a `dyn`.
fn member_of_unknown(g: &mut Generator, ty: &Ty) -> Option<String> {
    let holder = format!("(Holder {{ value: {}, count: 0 }})", g.expr(ty));
    Some(format!("{}({holder})", g.pick(&["value_of", "held_by", "held_in_row", "held_in_dyn"])))
}

fn composition(g: &mut Generator, ty: &Ty) -> Option<String> {
    let (start, middle) = ([g.any_type()], [g.any_type()]);
    Some(format!(
        "apply({}, compose({}, {}))",
        g.expr(&start[0]),
        lambda(g, &start, &middle[0]),
        lambda(g, &middle, ty)
    ))
}

fn visible_effect(g: &mut Generator, ty: &Ty) -> Option<String> {
    Some(format!("noted({}, {})", g.name(""), g.expr(ty)))
}
