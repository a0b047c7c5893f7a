//! Statics, functions and the entry.

use super::patterns::{self, Failure};
use super::types::{Container, I64, Ty, typed};
use super::{END, Generator, Scope, commas, control};

const DEPTH: u32 = 4;
/// How often `main` calls each function, so that most branches are taken.
const CALLS: u64 = 5;
/// The most calls in a chain of tail calls.
pub const ROUNDS: u64 = 4;

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub kind: Kind,
    pub parameters: Vec<Ty>,
    pub result: Ty,
    pub cost: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    /// Its first parameter is `self`.
    Method,
    /// Its result is its type parameter.
    Generic,
    /// Before its parameters, it takes the number of tail calls to make.
    Counting,
}

pub fn program(g: &mut Generator) {
    (0..10).for_each(|_| g.add_type());
    let mut items = [a_static, a_static, function, function, clauses, method, generic_function, tail_calls];
    g.rng.shuffle(&mut items);
    for item in items.into_iter().chain([main as fn(&mut Generator)]) {
        g.scope = Scope { depth: DEPTH, repeats: 1, ..Scope::default() };
        g.cost = 0;
        item(g);
    }
    // Statics run in the order of what they need, wherever they stand.
    g.rng.shuffle(&mut g.items);
}

fn a_static(g: &mut Generator) {
    let (name, ty) = (g.name("S"), g.any_type());
    let ty = if ty.fits_in_a_cell() && g.one_in(2) { ty.within(Container::Ref) } else { ty };
    g.scope.depth = 2;
    let value = g.expr(&ty);
    let attribute = if ty.is_plain() { "" } else { "#[world_local]\n" };
    g.items.push(format!("{attribute}def {name}: {ty} = {value}"));
    g.statics.push((name, ty));
}

fn body(g: &mut Generator, result: &Ty) -> String {
    g.scope.result = Some(result.clone());
    let statements = g.statements(1, 3);
    // The others die early, and so may be the only reference to their value.
    let mut printed = g.scope.locals.clone();
    printed.retain(|_| g.one_in(2));
    format!("{{\n{statements}{}{}\n}}", g.print_all(&printed), g.expr(result))
}

fn function(g: &mut Generator) {
    let (name, parameters, result) = (g.name("function"), g.part_types(0, 4), g.any_type());
    let (bound, body) = (typed(&g.bind_all(&parameters)), body(g, &result));
    let written = if g.one_in(3) { String::new() } else { format!(": {result}") };
    g.items.push(format!("def {name}({bound}){written} = {body}"));
    g.functions.push(Function { name, kind: Kind::Plain, parameters, result, cost: g.cost });
}

fn clauses(g: &mut Generator) {
    let (name, parameters, result) = (g.name("clauses"), g.part_types(1, 3), g.any_type());
    let mut text = String::new();
    (g.scope.result, g.scope.depth) = (Some(result.clone()), DEPTH - 1);
    for failure in [Failure::Allowed, Failure::Allowed, Failure::Forbidden] {
        text += &g.scoped(|g| {
            let mut written = Vec::new();
            for ty in &parameters {
                let pattern = patterns::pattern(g, ty, failure, 2);
                written.push(if text.is_empty() || g.one_in(2) { format!("{pattern}: {ty}") } else { pattern });
            }
            // The first clause always tests something, or the others would only define the name again.
            let flag = if text.is_empty() { "true" } else { "_" };
            format!("def {name}({}, {flag}): {result} = {}\n", commas(written), g.expr(&result))
        });
    }
    g.items.push(text);
    let parameters = parameters.into_iter().chain([Ty::Bool]).collect();
    g.functions.push(Function { name, kind: Kind::Plain, parameters, result, cost: g.cost });
}

fn method(g: &mut Generator) {
    let receiver = g.type_that(|ty| matches!(ty, Ty::Nominal(..) | Ty::Data(..))).unwrap_or(I64);
    let (name, mut parameters) = (g.name("method"), g.part_types(0, 2));
    let result = if g.one_in(2) { receiver.clone() } else { g.any_type() };
    g.scope.locals.push(("self".into(), receiver.clone()));
    let (bound, body) = (typed(&g.bind_all(&parameters)), body(g, &result));
    g.items.push(format!("def {receiver}.{name}(self, {bound}): {result} = {body}"));
    parameters.insert(0, receiver);
    g.functions.push(Function { name, kind: Kind::Method, parameters, result, cost: g.cost });
}

fn generic_function(g: &mut Generator) {
    let (name, result) = (g.name("generic"), Ty::Parameter);
    let holder = result.within(g.pick(&[Container::Array, Container::Option, Container::Ref, Container::List]));
    let mut parameters = vec![holder, Ty::Function(vec![result.clone()], result.clone().into()), result.clone()];
    let (bound, body) = (typed(&g.bind_all(&parameters)), body(g, &result));
    g.items.push(format!("def {name}[T]({bound}, witness: T): T = {body}"));
    parameters.push(result.clone());
    g.functions.push(Function { name, kind: Kind::Generic, parameters, result, cost: g.cost });
}

/// Two functions that call each other. One may have more parameters than there are registers.
fn tail_calls(g: &mut Generator) {
    let result = g.any_type();
    let pair = [(g.name("ping"), g.part_types(1, 3)), (g.name("pong"), g.part_types(1, 11))];
    g.scope = Scope { result: Some(result.clone()), depth: 2, repeats: ROUNDS, ..Scope::default() };
    for (name, parameters) in &pair {
        let item = g.scoped(|g| {
            let bound = typed(&g.bind_all(parameters));
            let (last, before) = (control::block(g, &result), g.statements(0, 2));
            let (next, wanted) = if *name == pair[0].0 { &pair[1] } else { &pair[g.rng.usize(..2)] };
            g.scope.depth = 1;
            let (keyword, arguments) = (g.pick(&["", "return "]), commas(g.exprs(wanted)));
            let call = format!("{keyword}{next}(left - 1, {arguments})");
            format!("def {name}(left: i64, {bound}): {result} = if left == 0 {last} else {{\n{before}{call}\n}}")
        });
        g.items.push(item);
    }
    let [(name, parameters), _] = pair;
    g.functions.push(Function { name, kind: Kind::Counting, parameters, result, cost: g.cost });
}

/// Calls every function, and prints every variable that is left. It has no `return`, so it gets to its end.
fn main(g: &mut Generator) {
    let mut body = String::new();
    for function in g.functions.clone() {
        body += &g.statements(1, 2);
        let result =
            if function.kind == Kind::Generic { g.part_type(Ty::fits_in_a_cell) } else { function.result.clone() };
        let call = g.scoped(|g| {
            (g.scope.depth, g.scope.repeats) = (2, CALLS);
            super::calls::call_of(g, &function, &result)
        });
        let (results, shown) = (g.name("results"), g.show(&result, "result"));
        body += &format!(
            "let {results} = Array.tabulate({CALLS}) {{|_| let result = {call}; println({shown}); result }};\n"
        );
        body += &format!("let {} = {results}[0];\n", g.bind(&result));
    }
    body += &g.print_all(&g.variables().cloned().collect::<Vec<_>>());
    body += &g.risk.map_or_else(String::new, |_| trap(g));
    // No status of a program that ends looks like a trap's.
    let status = format!("let status = {} & !64;\n", g.expr(&I64));
    g.items.push(format!("def main(): i64 = {{\n{body}{status}print({END:?});\nstatus\n}}"));
}

/// Unguarded operations, and a panic in case all of them succeed.
fn trap(g: &mut Generator) -> String {
    (g.risk, g.scope.depth) = (Some(1), 2);
    let attempt = |_| {
        let ty = g.scalar_type();
        format!("seen({});\n", g.expr(&ty))
    };
    (0..10).map(attempt).collect::<String>() + "if true { panic(\"place 0\") };\n"
}
