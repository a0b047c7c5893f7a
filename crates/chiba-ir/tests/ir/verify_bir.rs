use chiba_ir::VerifyError;
use chiba_ir::bir::Unit;

use crate::{EVERY_BIR_NODE, Program};

fn verify(text: &str) -> Result<(), VerifyError> {
    text.parse::<Unit>().unwrap_or_else(|error| panic!("{text}: {error}")).verify(&Program)
}

fn in_function(code: &str) -> String {
    format!("fn f(i64, bool, object, ptr): u8 {{ b0(%0: i64, %1: bool, %2: object, %3: ptr): {code} }}")
}

#[track_caller]
fn check_unit(text: &str, cause: &str) {
    let message = verify(text).expect_err(text).message;
    assert!(message.contains(cause), "{text}: {message}");
}

#[track_caller]
fn check(code: &str, cause: &str) {
    check_unit(&in_function(code), cause);
}

#[track_caller]
fn check_inst(inst: &str, cause: &str) {
    check(&format!("{inst} unreachable"), cause);
}

#[test]
fn every_node_is_accepted() {
    assert_eq!(verify(EVERY_BIR_NODE), Ok(()));
    assert_eq!(verify(&in_function("%4: i64 = call main.LIMIT() tail_call std.abort()")), Ok(()));
}

#[test]
fn an_error_names_the_function_the_place_and_the_cause() {
    let error = verify("fn main.f() { b0: jump b1 b1: retain %7 return }").unwrap_err();
    assert_eq!(error.to_string(), "in main.f, block b1: %7 is never defined, in `retain %7`");
}

#[test]
fn headers_are_checked() {
    check_unit("fn f() { b0: return } local fn f() { b0: return }", "twice");
    check_unit("fn f() {}", "no block");
    check_unit("fn f(i8) { b0: return }", "differs from the first block");
    check_unit("fn f(borrowed object) { b0(%0: object): return }", "a public function has a borrowed");
    check_unit("local fn f(borrowed i8) { b0(%0: i8): return }", "`i8` is borrowed");
    check_unit("fn f(): usize { b0: unreachable }", "no type `usize`");
    check_unit("local fn std.rt_release() { b0: return }", "run-time helper");
}

#[test]
fn values_are_defined_once_and_before_use() {
    check_inst("%0: i64 = const 1", "defined twice");
    check_inst("%16777216: i64 = const 1", "limit");
    check_inst("%4: i64 = neg %4", "before its definition");
    check("branch %1, b1, b2 b1: %4: u8 = const 1 jump b2 b2: return %4", "does not dominate");
    check("unreachable b1: return %0", "this returns `i64`");
}

#[test]
fn edges_match_their_block() {
    check("jump b1", "no block b1");
    check("jump b0(%0, %1, %2, %3)", "nothing may jump to b0");
    check("jump b1(%1) b1(%4: i64): unreachable", "b1 takes `i64`");
    check("branch %0, b1, b1 b1: unreachable", "`bool` is expected");
    check("switch %1 [] else b1 b1: unreachable", "not an integer");
    check("switch %0 [1: b1, 1: b1] else b1 b1: unreachable", "listed twice");
    check("switch %0 [9223372036854775808: b1] else b1 b1: unreachable", "out of the range");
    check("switch %0 [] else b1 b1(%4: i64): unreachable", "b1 takes 1 value(s)");
}

#[test]
fn calls_match_their_callee() {
    check_inst("call main.nope()", "no function");
    check_inst("%4: i64 = call main.g(%1)", "takes `i64`");
    check_inst("call main.g(%0)", "defines nothing");
    check_inst("%4: i64 = call std.abort()", "gives nothing");
    check_inst("call_closure %0()", "`object` is expected");
    check_inst("call_import c \"f\"(%2)", "foreign call");
    check_inst("%4: object = closure f()", "not a local function");
    check_unit("local fn f() { b0: %0: object = closure f() return }", "first parameter");
    check_unit("local fn f(borrowed object) { b0(%0: object): %1: object = closure f() return }", "borrows one");
    check("tail_call main.g(%0)", "this returns `i64`");
    check("return", "this returns nothing");
}

#[test]
fn operations_are_typed() {
    check_inst("%4: u8 = const 256", "out of the range");
    check_inst("%4: f32 = const 0.1f64", "not exactly");
    check_inst("%4: ptr = const \"a\"", "this constant cannot");
    check_inst("%4: bool = eq %2, %2", "does not work");
    check_inst("%4: i64 = lt %0, %0", "gives `bool`");
    check_inst("%4: bool = neg %1", "does not work");
    check_inst("%4: i64 = cast %2", "cannot be cast");
    check_inst("%4: f64 = bitcast %0", "does not work");
    check_inst("%4: u8 = array_get %2, %0", "`u64` is expected");
    check_inst("%4: object = load %3", "raw memory");
    check_inst("release %3", "`object` is expected");
    check_inst("global_set main.LIMIT, %1", "holds `i64`");
    check_inst("global_set other, %1 global_set other, %0", "holds `bool`");
}

#[test]
fn shapes_are_checked() {
    check_inst("%4: i64 = field %2 [i64] 1", "no index 1");
    check_inst("set_field %2 [i64] 0, %1", "`i64` is expected");
    check_inst(&format!("%4: object = new 0({})", "%2, ".repeat(2047)), "more than 2046 slots");
    check_inst(&format!("%4: object = capture %2 [{}] 0", "object, ".repeat(2046)), "more than 2046 slots");
}

#[test]
fn dominance_agrees_with_a_search_that_avoids_the_definition() {
    const BLOCKS: usize = 9;
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..3000 {
        let edges: [[usize; 2]; BLOCKS] = std::array::from_fn(|_| [(); 2].map(|()| random.usize(1..BLOCKS)));
        let (home, user) = (random.usize(..BLOCKS), random.usize(..BLOCKS));
        let blocks: String = (0..BLOCKS)
            .map(|block| {
                let definition = if block == home { "%1: bool = const true" } else { "" };
                let params = if block == 0 { "(%0: bool)" } else { "" };
                let [then, otherwise] = edges[block];
                format!("b{block}{params}: {definition} branch %{}, b{then}, b{otherwise} ", u8::from(block == user))
            })
            .collect();
        let mut reached = [false; BLOCKS];
        let mut pending = vec![0];
        while let Some(block) = pending.pop() {
            if block != home && !std::mem::replace(&mut reached[block], true) {
                pending.extend(edges[block]);
            }
        }
        assert_eq!(verify(&format!("fn f(bool) {{ {blocks} }}")).is_err(), reached[user], "{blocks}");
    }
}

#[test]
fn only_a_public_function_is_exported() {
    let text = "fn f() from g export \"a b\" {\nb0:\n  return\n}\n";
    assert_eq!(text.parse::<Unit>().unwrap().to_string(), text);
    assert!(verify(text).is_ok());
    check_unit(&format!("local {text}"), "a local function is exported");
}
