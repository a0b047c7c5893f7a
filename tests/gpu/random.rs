//! Random integer kernels.

use std::fmt::Write;

use chiba_ir::IntType;
use fastrand::Rng;

use crate::device::{SHOW, check};

const OPERATORS: [&str; 8] = ["+", "-", "*", "&", "|", "^", "<<", ">>"];
const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];

fn expression(rng: &mut Rng, ty: &str, depth: u32) -> String {
    if depth == 0 {
        return format!("({} as {ty})", rng.choice(["x", "y", "s", "i"]).unwrap());
    }
    let other = rng.choice(IntType::ALL).unwrap().name();
    let [a, b] = [(); 2].map(|()| expression(rng, ty, depth - 1));
    match rng.u8(..8) {
        0 => format!("(({a} as {other}) as {ty})"),
        1 => format!("(if {a} {} {b} {{ (x as {ty}) }} else {{ (y as {ty}) }})", rng.choice(COMPARISONS).unwrap()),
        2 => format!("({a} {} nonzero_{ty}({b}))", rng.choice(["/", "%"]).unwrap()),
        3 => format!("({a} + ({} as {ty}))", expression(rng, other, depth - 1)),
        _ => format!("({a} {} {b})", rng.choice(OPERATORS).unwrap()),
    }
}

/// A kernel that applies each operator, and some random expressions, to every pair of some values near the edges.
fn kernel(rng: &mut Rng, int: IntType) -> (String, String) {
    let ty = int.name();
    let (least, greatest) = int.range().into_inner();
    let values = [least, greatest, 0, 1, -1, 7, -7, rng.i128(..), rng.i128(..)].map(|it| int.wrap(it).to_string());
    let mut cases: Vec<String> = OPERATORS.iter().map(|op| format!("x {op} y")).collect();
    cases.extend(COMPARISONS.map(|op| format!("(x {op} y) as {ty}")));
    cases.extend(["/", "%"].map(|op| format!("x {op} nonzero_{ty}(y)")));
    cases.extend(["!x", "x.abs()"].map(String::from));
    cases.extend((0..4).map(|_| expression(rng, ty, 3)));
    let mut arms = String::new();
    cases.iter().enumerate().for_each(|(number, case)| writeln!(arms, "{number} => {case}").unwrap());
    let definition = format!(
        "def nonzero_{ty}(x: {ty}): {ty} = if x == 0 {{ 3 }} else {{ x }}
        #[mp(gpu)]
        def on_{ty}(a: Array[{ty}], s: {ty}): Array[{ty}] = Array.tabulate(81 * {}) {{|i|
            let (x, y) = (a[i % 9], a[i / 9 % 9])
            match i / 81 {{\n{arms} _ => s }}
        }}\n",
        cases.len() + 1
    );
    (definition, format!("show(on_{ty}([{}], {}))\n", values.join(", "), int.wrap(rng.i128(..))))
}

#[test]
fn integers_of_every_width_give_the_results_of_the_cpu() {
    let mut rng = Rng::with_seed(std::env::var("CHIBA_GPU_SEED").map_or(1, |seed| seed.parse().unwrap()));
    let (kernels, calls): (String, String) = IntType::ALL.iter().map(|&int| kernel(&mut rng, int)).unzip();
    check(&format!("{SHOW}\n{kernels}def main(): () = {{\n{calls}}}"));
}
