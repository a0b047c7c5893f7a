//! Blocks, branches, loops and jumps.

use super::types::{I64, Ty};
use super::{Expression, Generator, Statement, constructs, require};

pub const EXPRESSIONS: &[Expression] = constructs![3 nested_block, 3 conditional, 1 early_return, 5 loop_jump, 1 panic];
pub const STATEMENTS: &[Statement] = constructs![2 plain_if, 5 counted_loop, 5 jump_if, 1 dropped_value];

pub fn block(g: &mut Generator, ty: &Ty) -> String {
    g.scoped(|g| format!("{{\n{}{}\n}}", g.statements(0, 2), g.expr(ty)))
}

fn nested_block(g: &mut Generator, ty: &Ty) -> Option<String> {
    Some(format!("({})", block(g, ty)))
}

fn conditional(g: &mut Generator, ty: &Ty) -> Option<String> {
    Some(format!("(if {} {} else {{ {} }})", g.expr(&Ty::Bool), block(g, ty), g.expr(ty)))
}

/// Leaves from within an expression, whose parts so far must then be released.
fn leaving(g: &mut Generator, ty: &Ty, jump: &str) -> Option<String> {
    Some(format!("(if {} {{ {jump} }} else {{ {} }})", g.expr(&Ty::Bool), g.expr(ty)))
}

fn early_return(g: &mut Generator, ty: &Ty) -> Option<String> {
    let result = g.scope.result.clone()?;
    let jump = format!("return {}", g.expr(&result));
    leaving(g, ty, &jump)
}

fn jump(g: &mut Generator) -> Option<String> {
    let label = g.rng.choice(g.scope.labels.clone())?;
    let keyword = g.pick(&["break", "continue"]);
    Some(if g.one_in(4) { keyword.into() } else { format!("{keyword} :{label}") })
}

fn loop_jump(g: &mut Generator, ty: &Ty) -> Option<String> {
    let jump = jump(g)?;
    leaving(g, ty, &jump)
}

fn panic(g: &mut Generator, ty: &Ty) -> Option<String> {
    require(g.dares())?;
    let jump = format!("panic(\"{}\")", g.name("place "));
    leaving(g, ty, &jump)
}

fn plain_if(g: &mut Generator) -> Option<String> {
    Some(format!("if {} {{\n{}}}", g.expr(&Ty::Bool), g.scoped(|g| g.statements(1, 2))))
}

fn counted_loop(g: &mut Generator) -> Option<String> {
    require(g.scope.depth > 0)?;
    let (counter, label, count) = (g.name("counter"), g.name("loop"), g.rng.u64(1..=4));
    let (head, test) = match g.one_in(3) {
        true => (String::new(), format!("if {counter}.* == {count} {{ break }};\n")),
        false => (format!("{counter}.* < {count}"), String::new()),
    };
    g.scoped(|g| {
        g.scope.labels.push(label.clone());
        g.scope.repeats *= count;
        let step = format!("let {} = {counter} := {counter}.* + 1", g.bind(&I64));
        Some(format!("let {counter} = Ref.new(0i64);\nfor :{label} {head} {{\n{test}{step};\n{}}}", g.statements(1, 3)))
    })
}

fn jump_if(g: &mut Generator) -> Option<String> {
    let jump = jump(g)?;
    Some(format!("if {} {{ {jump} }}", g.expr(&Ty::Bool)))
}

fn dropped_value(g: &mut Generator) -> Option<String> {
    let ty = g.any_type();
    Some(g.expr(&ty))
}
