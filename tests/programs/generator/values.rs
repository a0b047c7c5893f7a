//! Variables, literals, records and cells.

use super::types::{Container, Ty, constructed};
use super::{Expression, Generator, Statement, ascribed, calls, commas, constructs, numbers, require, text};

pub const EXPRESSIONS: &[Expression] = constructs![
    6 variable, 5 literal, 8 projection, 1 field_of_a_temporary, 8 update, 3 extension, 3 equality, 1 temporary_cell,
    4 assignment_value,
];
pub const STATEMENTS: &[Statement] =
    constructs![6 binding, 2 shadowing, 4 new_cell, 6 assignment, 6 field_assignment, 7 print];

/// An expression that nests no construct.
pub fn leaf(g: &mut Generator, ty: &Ty) -> String {
    g.scoped(|g| {
        g.scope.depth = 0;
        let known =
            if g.one_in(5) { None } else { projection(g, ty).filter(|_| g.one_in(2)).or_else(|| variable(g, ty)) };
        known.or_else(|| converted_variable(g, ty)).or_else(|| literal(g, ty)).expect("every type has a literal")
    })
}

fn variable(g: &mut Generator, ty: &Ty) -> Option<String> {
    g.variable_that(|found| found == ty).map(|(name, _)| name)
}

/// With so many number types, most would otherwise be constants.
fn converted_variable(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(ty.is_number() && g.one_in(3))?;
    g.variable_that(Ty::is_number).map(|(name, _)| format!("({name} as {ty})"))
}

fn literal(g: &mut Generator, ty: &Ty) -> Option<String> {
    Some(match ty {
        Ty::Int(int) => numbers::integer(g, *int),
        Ty::F32 | Ty::F64 => numbers::float(g, ty),
        Ty::Bool if !g.one_in(4) => "coin()".into(),
        Ty::Bool => format!("({})", g.rng.bool()),
        Ty::Rune => format!("({})", g.pick(text::RUNES)),
        Ty::Symbol => ascribed(ty, g.pick(text::ATOMS)),
        Ty::String => g.pick(text::STRINGS).into(),
        Ty::Str => format!("{}.as_str()", g.expr(&Ty::String)),
        Ty::Tuple(parts) if parts.is_empty() => "()".into(),
        Ty::Tuple(parts) => format!("({},)", commas(g.exprs(parts))),
        Ty::Record(_) => format!("({{ {} }})", field_values(g, ty.fields())),
        Ty::Nominal(..) => format!("({ty} {{ {} }})", field_values(g, ty.fields())),
        Ty::Of(Container::Array | Container::Slice, element) => {
            let elements = vec![*element.clone(); g.rng.usize(..4)];
            ascribed(ty, &format!("[{}]", commas(g.exprs(&elements))))
        }
        Ty::Of(Container::Ref, content) => format!("Ref.new({})", g.expr(content)),
        Ty::Of(Container::Vec, element) => format!("Vec.filled({}, {})", g.rng.u8(..4), g.expr(element)),
        Ty::Map(key, value) => {
            let entries = (0..g.rng.u8(..3)).map(|_| format!(".insert({}, {})", g.expr(key), g.expr(value)));
            ascribed(ty, "Map.new()") + &entries.collect::<String>()
        }
        Ty::Function(parameters, result) => calls::lambda(g, parameters, result),
        Ty::Parameter => "witness".into(),
        _ => {
            let variants = ty.variants();
            let (name, payload) = if g.one_in(4) { variants[0].clone() } else { g.pick(&variants) };
            let value = constructed(&name, &g.exprs(&payload));
            if matches!(ty, Ty::Data(..)) { value } else { ascribed(ty, &value) }
        }
    })
}

/// In any order, which is then the order of evaluation.
fn field_values(g: &mut Generator, mut fields: Vec<(String, Ty)>) -> String {
    g.rng.shuffle(&mut fields);
    commas(fields.iter().map(|(name, ty)| format!("{name}: {}", g.expr(ty))))
}

/// A part of a variable, through fields and cells.
fn projection(g: &mut Generator, wanted: &Ty) -> Option<String> {
    let (mut pending, mut paths) = (g.variables().cloned().collect::<Vec<_>>(), Vec::new());
    while let Some((path, ty)) = pending.pop() {
        let content = ty.element(Container::Ref).map(|content| ("*".into(), content.clone()));
        for (step, part) in ty.fields().into_iter().chain(content) {
            paths.extend((part == *wanted).then(|| format!("({path}.{step})")));
            pending.push((format!("{path}.{step}"), part));
        }
    }
    g.rng.choice(paths)
}

fn field_of_a_temporary(g: &mut Generator, ty: &Ty) -> Option<String> {
    let parts = vec![g.any_type(), ty.clone()];
    let whole = if g.one_in(2) { Ty::Tuple(parts) } else { Ty::Record(parts) };
    Some(format!("{}.{}", g.expr(&whole), whole.fields()[1].0))
}

pub fn update(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(matches!(ty, Ty::Record(_) | Ty::Nominal(..)))?;
    let mut fields = ty.fields();
    g.rng.shuffle(&mut fields);
    fields.truncate(g.rng.usize(1..=2));
    Some(format!("({{ {} | {} }})", g.expr(ty), field_values(g, fields)))
}

fn extension(g: &mut Generator, ty: &Ty) -> Option<String> {
    let Ty::Record(parts) = ty else { return None };
    let kept = &parts[..parts.len() - 1];
    require(!kept.is_empty())?;
    Some(format!(
        "({{ {} | {} }})",
        g.expr(&Ty::Record(kept.into())),
        field_values(g, ty.fields().split_off(kept.len()))
    ))
}

fn equality(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(*ty == Ty::Bool)?;
    let compared = g.type_that(Ty::is_plain)?;
    Some(format!("({} {} {})", g.expr(&compared), g.pick(&["==", "!="]), g.expr(&compared)))
}

fn temporary_cell(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(ty.fits_in_a_cell())?;
    Some(format!("({}.*)", g.expr(&ty.within(Container::Ref))))
}

fn assignment_value(g: &mut Generator, ty: &Ty) -> Option<String> {
    let (cell, _) = g.variable_that(|found| found.element(Container::Ref) == Some(ty))?;
    Some(format!("({cell} := {})", g.expr(ty)))
}

fn binding(g: &mut Generator) -> Option<String> {
    let ty = g.any_type();
    let value = g.expr(&ty);
    Some(format!("let {} = {value}", g.bind(&ty)))
}

fn shadowing(g: &mut Generator) -> Option<String> {
    let (name, ty) = g.rng.choice(g.scope.locals.clone()).filter(|(name, _)| name != "self")?;
    Some(format!("let {name}: {ty} = {}", g.expr(&ty)))
}

/// It escapes only if later code happens to pass or capture it.
fn new_cell(g: &mut Generator) -> Option<String> {
    let content = g.type_that(Ty::fits_in_a_cell)?;
    let value = g.expr(&content);
    Some(format!("let {} = Ref.new({value})", g.bind(&content.within(Container::Ref))))
}

fn assignment(g: &mut Generator) -> Option<String> {
    let (cell, ty) = g.variable_that(|ty| ty.element(Container::Ref).is_some())?;
    let cell = if g.one_in(4) { g.expr(&ty) } else { cell };
    Some(format!("{cell} := {}", g.expr(ty.element(Container::Ref)?)))
}

fn field_assignment(g: &mut Generator) -> Option<String> {
    let (cell, ty) =
        g.variable_that(|ty| matches!(ty.element(Container::Ref), Some(Ty::Record(_) | Ty::Nominal(..))))?;
    let (field, part) = g.pick(&ty.element(Container::Ref)?.fields());
    Some(format!("{cell}.{field} := {}", g.expr(&part)))
}

fn print(g: &mut Generator) -> Option<String> {
    let ty = if g.one_in(2) { g.scalar_type() } else { g.any_type() };
    let value = g.expr(&ty);
    Some(format!("println({})", g.show(&ty, &value)))
}
