//! Patterns, and the constructs that have them.

use super::types::{Ty, constructed};
use super::{Expression, Generator, Statement, commas, constructs, numbers, text};

pub const EXPRESSIONS: &[Expression] = constructs![3 guarded_match, 3 match_by_variant, 1 if_let, 8 rebuilding_match];
pub const STATEMENTS: &[Statement] = constructs![2 destructuring];

#[derive(Clone, Copy, PartialEq)]
pub enum Failure {
    Allowed,
    Forbidden,
}

/// Binds its names in the current scope.
pub fn pattern(g: &mut Generator, ty: &Ty, failure: Failure, depth: u32) -> String {
    match (depth > 0).then(|| shape(g, ty, failure, depth - 1)).flatten() {
        Some(shape) if g.one_in(5) => format!("{} @ {shape}", g.bind(ty)),
        Some(shape) => shape,
        None if g.one_in(4) => "_".into(),
        None => g.bind(ty),
    }
}

fn parts(g: &mut Generator, types: &[Ty], failure: Failure, depth: u32) -> Vec<String> {
    let part = |ty| {
        let depth = if g.one_in(2) { 0 } else { depth };
        pattern(g, ty, failure, depth)
    };
    types.iter().map(part).collect()
}

/// A pattern that looks into the value.
fn shape(g: &mut Generator, ty: &Ty, failure: Failure, depth: u32) -> Option<String> {
    Some(match ty {
        Ty::Tuple(types) if !types.is_empty() => format!("({},)", commas(parts(g, types, failure, depth))),
        Ty::Record(_) | Ty::Nominal(..) => {
            let mut fields = ty.fields();
            g.rng.shuffle(&mut fields);
            fields.truncate(g.rng.usize(1..=3));
            let fields = commas(fields.iter().map(|(name, ty)| format!("{name}: {}", pattern(g, ty, failure, depth))));
            if matches!(ty, Ty::Record(_)) { format!("{{ {fields} }}") } else { format!("{ty} {{ {fields} }}") }
        }
        _ if failure == Failure::Forbidden => return None,
        Ty::Int(int) => numbers::integer_value(g, *int).to_string(),
        Ty::Bool => g.rng.bool().to_string(),
        Ty::Rune => g.pick(text::RUNES).into(),
        Ty::Symbol => g.pick(text::ATOMS).into(),
        Ty::String | Ty::Str => g.pick(text::STRINGS).into(),
        _ => {
            let (name, payload) = g.rng.choice(ty.variants())?;
            constructed(&name, &parts(g, &payload, failure, depth))
        }
    })
}

fn subject_type(g: &mut Generator) -> Ty {
    if g.one_in(3) { Ty::Tuple(g.part_types(2, 2)) } else { g.any_type() }
}

/// An arm that may not be taken.
fn partial_arm(g: &mut Generator, subject: &Ty, ty: &Ty) -> String {
    g.scoped(|g| {
        let pattern = pattern(g, subject, Failure::Allowed, 3);
        let guard = if g.one_in(2) { format!(" if {}", g.expr(&Ty::Bool)) } else { String::new() };
        format!("{pattern}{guard} => {},\n", g.expr(ty))
    })
}

fn guarded_match(g: &mut Generator, ty: &Ty) -> Option<String> {
    let subject = subject_type(g);
    let (value, arms) =
        (g.expr(&subject), (0..g.rng.u8(1..4)).map(|_| partial_arm(g, &subject, ty)).collect::<String>());
    let last = g.scoped(|g| format!("{} => {}", pattern(g, &subject, Failure::Forbidden, 2), g.expr(ty)));
    Some(format!("(match {value} {{\n{arms}{last}\n}})"))
}

/// A `match` with an arm for each variant, whose body `make` gives from the variant's bound payload.
fn by_variant(
    g: &mut Generator,
    subject: &Ty,
    ty: &Ty,
    make: impl Fn(&mut Generator, &str, Vec<(String, Ty)>) -> String,
) -> Option<String> {
    let mut variants = Some(subject.variants()).filter(|variants| !variants.is_empty())?;
    g.rng.shuffle(&mut variants);
    let value = g.expr(subject);
    let mut arms = if g.one_in(2) { partial_arm(g, subject, ty) } else { String::new() };
    for (name, payload) in variants {
        arms += &g.scoped(|g| {
            let bound = g.bind_all(&payload);
            let pattern = constructed(&name, &bound.iter().map(|(name, _)| name).collect::<Vec<_>>());
            format!("{pattern} => {},\n", make(g, &name, bound))
        });
    }
    Some(format!("(match {value} {{\n{arms}}})"))
}

fn match_by_variant(g: &mut Generator, ty: &Ty) -> Option<String> {
    let subject = g.type_that(|ty| !ty.variants().is_empty())?;
    by_variant(g, &subject, ty, |g, _, _| g.expr(ty))
}

/// Gives the same variant with some parts changed, which invites reuse of its memory.
pub fn rebuilding_match(g: &mut Generator, ty: &Ty) -> Option<String> {
    by_variant(g, ty, ty, |g, name, bound| {
        let payload = bound.into_iter().map(|(name, ty)| if g.one_in(2) { name } else { g.expr(&ty) });
        constructed(name, &payload.collect::<Vec<_>>())
    })
}

fn if_let(g: &mut Generator, ty: &Ty) -> Option<String> {
    let subject = subject_type(g);
    let value = g.expr(&subject);
    let (pattern, then) = g.scoped(|g| (pattern(g, &subject, Failure::Allowed, 3), g.expr(ty)));
    Some(format!("(if let {pattern} = {value} {{ {then} }} else {{ {} }})", g.expr(ty)))
}

fn destructuring(g: &mut Generator) -> Option<String> {
    let ty = g.type_that(|ty| !ty.fields().is_empty())?;
    let value = g.expr(&ty);
    Some(format!("let {} = {value}", pattern(g, &ty, Failure::Forbidden, 2)))
}
