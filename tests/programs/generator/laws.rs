//! Statements that check themselves. They find faults in the steps that all back ends share.

use super::types::{Container, Ty, typed};
use super::{Generator, Statement, commas, constructs, patterns, require, values};

pub const STATEMENTS: &[Statement] = constructs![4 values_never_change, 2 a_read_outlives_a_write, 1 equal_values_print_alike, 1 left_to_right, 2 tail_calls_use_no_stack, 1 handles_keep_what_they_grow_past];

/// More calls than the small stack of one of the builds holds.
const LONG_CHAIN: u32 = 12_000;

fn law(condition: &str, name: &str) -> String {
    format!("assert({condition}, \"broken law: {name}\")")
}

/// Binds a value, and gives its name and the statements that keep its text in `before`.
fn remembered(g: &mut Generator, ty: &Ty, value: &str, before: &str) -> (String, String) {
    let name = g.bind(ty);
    let text = format!("let {name} = {value};\nlet {before} = {};\n", g.show(ty, &name));
    (name, text)
}

fn values_never_change(g: &mut Generator) -> Option<String> {
    let ty = g.type_that(|ty| ty.is_plain() && ty.fields().len() + ty.variants().len() > 0)?;
    let (value, before) = (g.expr(&ty), g.name("before"));
    let (name, start) = remembered(g, &ty, &value, &before);
    let changed = g.scoped(|g| {
        // The new value is then the likely one to be taken apart.
        g.scope.locals.retain(|(other, found)| *other == name || *found != ty);
        values::update(g, &ty).or_else(|| patterns::rebuilding_match(g, &ty)).unwrap_or_else(|| g.expr(&ty))
    });
    let check = law(&format!("{} == {before}", g.show(&ty, &name)), "values never change");
    Some(format!("{start}let {} = {changed};\n{check}", g.bind(&ty)))
}

fn a_read_outlives_a_write(g: &mut Generator) -> Option<String> {
    let (cell, ty) = g.variable_that(|ty| ty.element(Container::Ref).is_some_and(Ty::is_plain))?;
    let (content, before) = (ty.element(Container::Ref)?, g.name("before"));
    let (name, start) = remembered(g, content, &format!("{cell}.*"), &before);
    let write = match g.rng.choice(content.fields()).filter(|_| !matches!(content, Ty::Tuple(_))) {
        Some((field, part)) => format!("{cell}.{field} := {}", g.expr(&part)),
        None => format!("{cell} := {}", g.expr(content)),
    };
    let check = law(&format!("{} == {before}", g.show(content, &name)), "a read outlives a write");
    Some(format!("{start}{write};\n{check}"))
}

/// Not of floats: `0.0` equals `-0.0`.
fn equal_values_print_alike(g: &mut Generator) -> Option<String> {
    let ty = g.type_that(|ty| ty.is_plain() && !ty.has(Ty::is_float))?;
    let values = [g.expr(&ty), g.expr(&ty)];
    let (a, b) = (g.bind(&ty), g.bind(&ty));
    let condition = format!("{a} == {a} && ({a} != {b} || {} == {})", g.show(&ty, &a), g.show(&ty, &b));
    Some(format!("let ({a}, {b}) = ({});\n{}", commas(values), law(&condition, "equal values print alike")))
}

fn left_to_right(g: &mut Generator) -> Option<String> {
    let ty = g.type_that(Ty::fits_in_a_cell)?;
    let [a, b, c] = [1, 2, 3].map(|digit| format!("step({digit}, {})", values::leaf(g, &ty)));
    let forms = [
        format!("({a}, [{b}, {c}])"),
        format!("({{ z: {a}, x: {b}, y: {c} }})"),
        format!("({{ {{ x: {a} }} | z: {b}, y: {c} }})"),
        format!("first(flip({a}, {b}), {c})"),
        format!("({a} |> flip({b}, _), {c})"),
        format!("Ref.new({a}) := first({b}, {c})"),
    ];
    Some(format!("ORDER := 0;\n{};\n{}", g.pick(&forms), law("ORDER.* == 123", "left to right")))
}

/// Whether this place runs once, in `main` or in a static.
fn runs_once(g: &Generator) -> bool {
    g.scope.result.is_none() && g.scope.repeats == 1
}

/// Each call is given a new object, which a callee that only borrowed it would have to return to release.
fn tail_calls_use_no_stack(g: &mut Generator) -> Option<String> {
    require(runs_once(g) && !g.made.iter().any(|name| name.ends_with("tail_calls_use_no_stack")))?;
    let types = g.part_types(1, 9);
    // The two functions stand outside any generic one, where its `T` means nothing.
    require(!types.iter().any(|ty| ty.has(|part| *part == Ty::Parameter)))?;
    let carried = g.scoped(|g| g.bind_all(&types));
    let mut pair = [(g.name("there"), carried.clone()), (g.name("back"), carried.clone())];
    g.rng.shuffle(&mut pair[1].1);
    for ((name, parameters), (next, passed)) in [(&pair[0], &pair[1]), (&pair[1], &pair[0])] {
        let callee = if g.one_in(3) { format!("same({next})") } else { next.clone() };
        let call = format!("{callee}([left[0] - 1], {})", commas(passed.iter().map(|(name, _)| name)));
        let head = format!("def {name}(left: Array[i64], {}): {}", typed(parameters), types[0]);
        g.items.push(format!("{head} = if left[0] == 0 {{ {} }} else {{ {call} }}", carried[0].0));
    }
    let arguments = commas(types.iter().map(|ty| values::leaf(g, ty)));
    Some(format!("let {} = {}([{LONG_CHAIN}], {arguments})", g.bind(&types[0]), pair[0].0))
}

/// Other constructs keep handles too small to move their elements.
fn handles_keep_what_they_grow_past(g: &mut Generator) -> Option<String> {
    require(runs_once(g))?;
    let ty = g.type_that(|ty| ty.is_plain() && !ty.has(Ty::is_float))?;
    let (value, count) = (g.expr(&ty), g.rng.u8(5..70));
    let check = law("order.fold(true, (all, key) => all && map.get(key) == Some(key))", "handles keep their elements");
    Some(format!(
        "({{ let value = {value}; let keys = Array.tabulate({count}, (i) => (i, value));
        let order = keys.fold(Vec.new(), (all, key) => all.push(key)).freeze();
        let map = keys.fold(Map.new(), (all, key) => all.insert(key, key));
        {check}; {} }})",
        law("order == keys && map.keys() == keys", "handles keep their order")
    ))
}
