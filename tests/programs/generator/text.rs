//! Strings, views and runes.

use chiba_ir::IntType;

use super::types::{Ty, USIZE};
use super::{Expression, Generator, constructs, require};

pub const EXPRESSIONS: &[Expression] = constructs![
    6 concatenation, 6 interpolation, 3 builder, 3 fixed_point, 2 split_and_join, 9 substring, 9 byte_or_rune,
    2 measure, 2 prefix_test, 1 parse, 3 prefixed_string,
];

pub const RUNES: &[&str] = &["'a'", "'0'", "'\\n'", "'\\0'", "'é'", "'你'", "'\\u{10FFFF}'", "'🥲'"];
pub const ATOMS: &[&str] = &[":ok", ":error", ":a"];
pub const STRINGS: &[&str] = &[
    "\"\"",
    "\"a\"",
    "\"ab\"",
    "\"a,b,,c\"",
    "\"-42\"",
    "\"9223372036854775808\"",
    "\"café\"",
    "\"你好,🥲\"",
    "\"\\t\\0\\\\\\\"\"",
    "\"longer than any register, a\"",
];

fn any_text(g: &mut Generator) -> String {
    let ty = g.pick(&[Ty::String, Ty::String, Ty::Str]);
    g.expr(&ty)
}

fn concatenation(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(*ty == Ty::String)?;
    let (left, right) = (any_text(g), any_text(g));
    Some(if g.one_in(4) { format!("short({left}.concat({right}))") } else { format!("short({left} + {right})") })
}

fn interpolation(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(*ty == Ty::String)?;
    let parts = [g.scalar_type(), g.scalar_type()];
    Some(format!("short(\"${{{}}}é${{{}}}\")", g.expr(&parts[0]), g.expr(&parts[1])))
}

fn prefixed_string(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(*ty == Ty::String)?;
    let (prefix, part) = (g.pick(&["barred", "slotted"]), g.scalar_type());
    Some(format!("{prefix}\"${{{}}}é${{{}}}\"", g.expr(&part), any_text(g)))
}

fn builder(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(*ty == Ty::String)?;
    Some(format!("short(String.new().push_str({}).push_rune({}).finish())", any_text(g), g.expr(&Ty::Rune)))
}

fn fixed_point(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(*ty == Ty::String)?;
    let float = g.pick(&[Ty::F32, Ty::F64]);
    Some(format!("{}.to_fixed({})", g.expr(&float), g.rng.u8(..12)))
}

fn split_and_join(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(*ty == Ty::String)?;
    Some(format!("short({}.split({}).join({}))", any_text(g), g.pick(&["\",\"", "\"\"", "\"a\""]), any_text(g)))
}

fn substring(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(*ty == Ty::Str)?;
    let (text, start) = (any_text(g), g.rng.u8(..4));
    let end = start + g.rng.u8(..8);
    Some(if g.dares() {
        format!("{text}[{start}..{end}]")
    } else {
        format!("({{ let text = {text}; text[boundary(text, {start})..boundary(text, {end})] }})")
    })
}

fn byte_or_rune(g: &mut Generator, ty: &Ty) -> Option<String> {
    let (method, length) = match ty {
        Ty::Int(IntType::U8) => ("byte_at", "len"),
        Ty::Rune => ("char_at", "rune_len"),
        _ => return None,
    };
    let (name, text, index) = (g.name("text"), any_text(g), g.expr(&USIZE));
    let guard = if g.dares() { String::new() } else { format!(" % {name}.{length}()") };
    Some(format!("({{ let {name} = {text} + \"é\"; {name}.{method}({index}{guard}) }})"))
}

fn measure(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(matches!(ty, Ty::Int(_)))?;
    Some(format!("({}.{}() as {ty})", any_text(g), g.pick(&["len", "rune_len"])))
}

fn prefix_test(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(*ty == Ty::Bool)?;
    Some(format!("{}.starts_with({})", any_text(g), any_text(g)))
}

fn parse(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(matches!(ty, Ty::Int(_)))?;
    Some(format!("({}.parse_i64().unwrap_or(7) as {ty})", any_text(g)))
}
