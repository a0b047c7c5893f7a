//! Operator methods, `send`, atomics and the tuple bridge, on the types of `library.chiba`.

use super::types::Ty;
use super::{Expression, Generator, constructs, require};

pub const EXPRESSIONS: &[Expression] =
    constructs![1 operator_method, 1 derived_comparison, 1 sent_closure, 1 atomic, 1 round_trip];

fn ranked(g: &mut Generator, ty: &Ty) -> String {
    format!("ranked({}, {})", g.rng.u8(..3), g.expr(ty))
}

fn operator_method(g: &mut Generator, ty: &Ty) -> Option<String> {
    let (left, right) = (ranked(g, ty), ranked(g, ty));
    let forms = [format!("({left} + {right})"), format!("sum({left}, -{right})"), format!("min({left} << 2, {right})")];
    Some(format!("({}{})", g.pick(&forms), g.pick(&[".*", "[0]", "[0..1]"])))
}

fn derived_comparison(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(*ty == Ty::Bool)?;
    let held = g.type_that(Ty::is_plain)?;
    let op = g.pick(&["==", "!=", "<", "<=", ">", ">="]);
    Some(format!("({} {op} {})", ranked(g, &held), ranked(g, &held)))
}

fn sent_closure(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(ty.is_plain())?;
    Some(format!("postponed({})()", g.expr(ty)))
}

fn atomic(g: &mut Generator, ty: &Ty) -> Option<String> {
    let common = ["swap", "fetch_and", "fetch_or", "fetch_xor"];
    let method = match ty.to_string().as_str() {
        "bool" => g.pick(&common),
        "i32" | "i64" | "usize" => g.pick(&[common, ["fetch_add", "fetch_sub", "fetch_min", "fetch_max"]].concat()),
        _ => return None,
    };
    let (first, second, order) = (g.expr(ty), g.expr(ty), g.pick(&["Relaxed", "Acquire", "Release", "AcqRel"]));
    Some(format!("({{ let cell = Atomic.new({first}); seen(cell.{method}({second}, {order})); cell.load(SeqCst) }})"))
}

fn round_trip(g: &mut Generator, ty: &Ty) -> Option<String> {
    Some(format!("bridged({})", g.expr(ty)))
}
