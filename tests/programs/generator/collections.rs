//! Arrays, lists, options and handles.

use super::types::{Container, Ty, USIZE};
use super::{Expression, Generator, Statement, calls, constructs, require};

pub const EXPRESSIONS: &[Expression] = constructs![
    2 index, 5 tabulate, 5 map, 5 filter, 2 fold, 12 slice, 5 freeze, 1 unwrap, 1 pop, 5 lookup, 1 length,
];
pub const STATEMENTS: &[Statement] = constructs![2 new_handle, 4 push, 3 set, 4 insert];

/// The most elements that a handle is given.
const CAPACITY: u8 = 6;

/// A container of the element, best one that a variable has.
fn holder(g: &mut Generator, element: &Ty, containers: &[Container]) -> Ty {
    let known = g.variable_that(|ty| containers.iter().any(|container| ty.element(*container) == Some(element)));
    known.map_or_else(|| element.within(containers[0]), |(_, ty)| ty)
}

fn index(g: &mut Generator, ty: &Ty) -> Option<String> {
    let (name, whole) = (g.name("items"), holder(g, ty, &[Container::Array, Container::Slice, Container::Vec]));
    // The position comes first, since making it could shrink a `Vec`.
    let (items, at, otherwise) = (g.expr(&whole), g.expr(&USIZE), g.expr(ty));
    let element =
        if g.dares() { format!("{name}[at]") } else { format!("{name}[(at % {name}.len()) as {}]", g.int_type()) };
    Some(format!(
        "({{ let {name} = {items}; let at = {at}; if {name}.len() == 0 {{ {otherwise} }} else {{ {element} }} }})"
    ))
}

fn tabulate(g: &mut Generator, ty: &Ty) -> Option<String> {
    let element = ty.element(Container::Array)?;
    Some(format!("Array.tabulate({}{}", g.rng.u8(..5), calls::last_argument(g, &[USIZE], element)))
}

fn map(g: &mut Generator, ty: &Ty) -> Option<String> {
    let Ty::Of(container @ (Container::Array | Container::List | Container::Option), element) = ty else { return None };
    let source = [g.any_type()];
    Some(format!("{}.map({})", g.expr(&source[0].within(*container)), calls::lambda(g, &source, element)))
}

fn filter(g: &mut Generator, ty: &Ty) -> Option<String> {
    let element = ty.element(Container::Array)?.clone();
    Some(format!("{}.filter({})", g.expr(ty), calls::lambda(g, &[element], &Ty::Bool)))
}

fn fold(g: &mut Generator, ty: &Ty) -> Option<String> {
    let element = g.any_type();
    let whole = holder(g, &element, &[Container::Array, Container::Slice]);
    Some(format!("{}.fold({}{}", g.expr(&whole), g.expr(ty), calls::last_argument(g, &[ty.clone(), element], ty)))
}

fn slice(g: &mut Generator, ty: &Ty) -> Option<String> {
    let whole = ty.element(Container::Slice)?.within(g.pick(&[Container::Array, Container::Slice]));
    let (items, start) = (g.expr(&whole), g.rng.u8(..2));
    let end = start + g.rng.u8(..3);
    Some(if g.dares() {
        format!("{items}[{start}..{end}]")
    } else {
        format!("({{ let items = {items}; items[min({start}, items.len())..min({end}, items.len())] }})")
    })
}

fn freeze(g: &mut Generator, ty: &Ty) -> Option<String> {
    let element = ty.element(Container::Array).filter(|element| element.fits_in_a_cell())?;
    Some(format!("{}.freeze()", g.expr(&element.within(Container::Vec))))
}

fn unwrap(g: &mut Generator, ty: &Ty) -> Option<String> {
    let whole =
        if g.one_in(3) { Ty::Result(ty.clone().into(), Ty::String.into()) } else { ty.within(Container::Option) };
    let value = g.expr(&whole);
    Some(if g.dares() { format!("{value}.unwrap()") } else { format!("{value}.unwrap_or({})", g.expr(ty)) })
}

fn pop(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(ty.fits_in_a_cell())?;
    Some(format!("{}.pop().unwrap_or({})", g.expr(&ty.within(Container::Vec)), g.expr(ty)))
}

fn lookup(g: &mut Generator, ty: &Ty) -> Option<String> {
    let found = g.variable_that(|found| matches!(found, Ty::Map(_, value) if **value == *ty))?;
    let (map, Ty::Map(key, _)) = found else { return None };
    Some(format!("{map}.get({}).unwrap_or({})", g.expr(&key), g.expr(ty)))
}

fn length(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(matches!(ty, Ty::Int(_)))?;
    let whole =
        g.type_that(|ty| matches!(ty, Ty::Map(..) | Ty::Of(Container::Array | Container::Slice | Container::Vec, _)))?;
    Some(format!("({}.len() as {ty})", g.expr(&whole)))
}

fn new_handle(g: &mut Generator) -> Option<String> {
    let element = g.part_type(Ty::fits_in_a_cell);
    let ty = if g.one_in(2) {
        element.within(Container::Vec)
    } else {
        Ty::Map(g.part_type(Ty::is_plain).into(), element.into())
    };
    let value = g.expr(&ty);
    Some(format!("let {} = {value}", g.bind(&ty)))
}

fn push(g: &mut Generator) -> Option<String> {
    let (name, ty) = g.variable_that(|ty| ty.element(Container::Vec).is_some())?;
    Some(format!("if {name}.len() < {CAPACITY} {{ {name}.push({}) }}", g.expr(ty.element(Container::Vec)?)))
}

fn set(g: &mut Generator) -> Option<String> {
    let (name, ty) = g.variable_that(|ty| ty.element(Container::Vec).is_some())?;
    let (value, at) = (g.expr(ty.element(Container::Vec)?), g.rng.u8(..3));
    let guard = if g.dares() { "true".into() } else { format!("{at} < {name}.len()") };
    Some(format!("({{ let value = {value}; if {guard} {{ {name}.set({at}, value) }} }})"))
}

fn insert(g: &mut Generator) -> Option<String> {
    let (name, Ty::Map(key, value)) = g.variable_that(|ty| matches!(ty, Ty::Map(..)))? else { return None };
    Some(format!("if {name}.len() < {CAPACITY} {{ {name}.insert({}, {}) }}", g.expr(&key), g.expr(&value)))
}
