//! `reset`, `resetn` and `shift`.

use super::types::Ty;
use super::{Expression, Generator, constructs, control};

pub const EXPRESSIONS: &[Expression] = constructs![2 reset, 1 replay, 6 shift];

/// Jumps do not leave a delimiter.
fn delimited(g: &mut Generator, make: impl FnOnce(&mut Generator) -> String) -> String {
    g.scoped(|g| {
        g.scope.labels.clear();
        g.scope.result = None;
        make(g)
    })
}

fn typed(g: &mut Generator, ty: &Ty, value: &str) -> String {
    let name = g.name("typed");
    format!("({{ let {name}: {ty} = {value}; {name} }})")
}

fn reset(g: &mut Generator, ty: &Ty) -> Option<String> {
    let tag = g.name("reset");
    let block = delimited(g, |g| {
        g.scope.delimiters.push((tag.clone(), ty.clone()));
        control::block(g, ty)
    });
    Some(typed(g, ty, &format!("reset :{tag} {block}")))
}

/// The replayed code may assign, and so is `unsafe`.
fn replay(g: &mut Generator, ty: &Ty) -> Option<String> {
    let chosen = g.any_type();
    let reset = delimited(g, |g| {
        g.scope.delimiters.clear();
        let choices = format!("shift k {{ k({}); k({}) }}", g.expr(&chosen), g.expr(&chosen));
        g.scope.repeats *= 2;
        format!("unsafe {{ resetn {{ let {}: {chosen} = {choices};\n{} }} }}", g.bind(&chosen), g.expr(ty))
    });
    Some(typed(g, ty, &reset))
}

fn shift(g: &mut Generator, ty: &Ty) -> Option<String> {
    let at = g.rng.choice(0..g.scope.delimiters.len())?;
    let ((tag, answer), k) = (g.scope.delimiters[at].clone(), g.name("k"));
    let body = delimited(g, |g| {
        g.scope.delimiters.truncate(at + 1);
        let before = g.statements(0, 1);
        match g.rng.u32(..6) {
            0 => format!("{before}{}", g.expr(&answer)),
            1 | 2 => format!("{before}{k}({})", g.expr(ty)),
            // Only the outermost `reset` is sure to hold no shift that leaves it.
            3 if at == 0 => format!("{before}let as_{k}: ({ty}) => {answer} = {k};\nas_{k}({})", g.expr(ty)),
            _ => {
                let call = format!("{k}({})", g.expr(ty));
                format!("{before}let {} = {call};\n{}", g.bind(&answer), g.expr(&answer))
            }
        }
    });
    Some(typed(g, ty, &format!("shift :{tag} {k} {{\n{body}\n}}")))
}
