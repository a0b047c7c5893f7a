//! Numbers and truth values.

use chiba_ir::IntType;

use super::types::{I64, Ty};
use super::{Expression, Generator, constructs, require};

pub const EXPRESSIONS: &[Expression] = constructs![
    8 arithmetic, 4 bitwise, 4 shift, 5 division, 3 prefix, 7 cast, 4 cast_to_rune, 3 number_function, 8 comparison,
    5 short_circuit, 3 doubling,
];

pub fn integer_value(g: &mut Generator, int: IntType) -> i128 {
    let (least, greatest) = int.range().into_inner();
    let (power, any, small) = (1 << g.rng.u32(..64), g.rng.i128(..), g.rng.i128(-9..70));
    int.wrap(g.pick(&[least, least + 1, greatest, 0, 1, -1, 2, power, power - 1, any, any, small, small]))
}

pub fn integer(g: &mut Generator, int: IntType) -> String {
    format!("({}{})", integer_value(g, int), int.name())
}

/// Among them are the edges of the integer types, and the least and greatest floats.
pub fn float(g: &mut Generator, ty: &Ty) -> String {
    let extremes = if *ty == Ty::F32 { ["1.0e-45", "3.4028234e38"] } else { ["5.0e-324", "1.7976931348623157e308"] };
    let sign = g.pick(&["", "", "-"]);
    let digits = match g.rng.u8(..8) {
        0 => return format!("({sign}{}{ty} / 0.0)", g.pick(&["0.0", "1.0"])),
        1 => g.pick(&extremes).into(),
        2 | 3 => format!(
            "{}.{}",
            (1i128 << g.pick(&[7, 8, 15, 16, 24, 31, 32, 53, 63, 64])) - g.rng.i128(0..2),
            g.pick(&[0, 5])
        ),
        4 => g.pick(&["0.0", "0.1", "0.5", "1.0", "2.5", "1.0e21", "1.0e-7"]).into(),
        _ => format!("{}.{}", g.rng.u16(..300), g.rng.u16(..1000)),
    };
    format!("({sign}{digits}{ty})")
}

fn binary(g: &mut Generator, operands: &Ty, operators: &[&str]) -> Option<String> {
    Some(format!("({} {} {})", g.expr(operands), g.pick(operators), g.expr(operands)))
}

fn arithmetic(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(ty.is_number())?;
    binary(g, ty, if ty.is_float() { &["+", "-", "*", "/", "%"] } else { &["+", "-", "*"] })
}

fn bitwise(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(matches!(ty, Ty::Int(_) | Ty::Bool))?;
    binary(g, ty, &["&", "|", "^"])
}

fn shift(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(matches!(ty, Ty::Int(_)))?;
    let count = g.int_type();
    Some(format!("({} {} {})", g.expr(ty), g.pick(&["<<", ">>"]), g.expr(&count)))
}

fn division(g: &mut Generator, ty: &Ty) -> Option<String> {
    let Ty::Int(int) = *ty else { return None };
    let constant = Some(integer_value(g, int)).filter(|value| *value != 0).unwrap_or(int.wrap(-1));
    let divisor = match () {
        () if g.dares() => format!("({} & 1)", g.expr(ty)),
        () if g.one_in(3) => format!("({constant})"),
        () => format!("nonzero({}, 0, {constant})", g.expr(ty)),
    };
    Some(format!("({} {} {divisor})", g.expr(ty), g.pick(&["/", "%"])))
}

fn prefix(g: &mut Generator, ty: &Ty) -> Option<String> {
    let operator = match ty {
        Ty::Int(_) => g.pick(&["-", "!"]),
        Ty::F32 | Ty::F64 => "-",
        Ty::Bool => "!",
        _ => return None,
    };
    Some(format!("({operator}{})", g.expr(ty)))
}

fn cast(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(ty.is_number())?;
    let source = if !ty.is_float() && g.one_in(5) { g.pick(&[Ty::Bool, Ty::Rune]) } else { g.number_type() };
    Some(format!("({} as {ty})", g.expr(&source)))
}

fn cast_to_rune(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(*ty == Ty::Rune)?;
    let source = g.int_type();
    let value = g.expr(&source);
    Some(if g.dares() { format!("({value} as rune)") } else { format!("((({value} as u32) & 0xFD7FF) as rune)") })
}

fn number_function(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(ty.is_number())?;
    if g.one_in(2) {
        return Some(format!("{}({}, {})", g.pick(&["min", "max"]), g.expr(ty), g.expr(ty)));
    }
    Some(format!("{}.{}()", g.expr(ty), if ty.is_float() { g.pick(&["abs", "sqrt", "floor"]) } else { "abs" }))
}

fn comparison(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(*ty == Ty::Bool)?;
    let operands = if g.one_in(4) { g.pick(&[Ty::Rune, Ty::String, Ty::Str]) } else { g.number_type() };
    binary(g, &operands, &["==", "!=", "<", "<=", ">", ">="])
}

fn short_circuit(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(*ty == Ty::Bool)?;
    binary(g, ty, &["&&", "||"])
}

fn doubling(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(*ty == I64)?;
    Some(format!("twice({})", g.expr(ty)))
}
