use chiba_ir::cir::{Origin, Unit};
use chiba_plugin::{Outcome, Plugin};
use chiba_plugin_rewrite::ConstFold;

use crate::{Program, with_context};

fn unit(expr: &str) -> Unit {
    let unit: Unit = format!("fn f(%0: i64): () = {{ @keep_alive({expr}); () }}").parse().unwrap();
    assert_eq!(unit.verify(&Program), Ok(()));
    unit
}

fn fold(unit: &Unit) -> Outcome<Unit> {
    with_context(|context| ConstFold.before_bir(unit, context))
}

fn text_without_origins(mut unit: Unit) -> String {
    let mut origins = (0..).map(Origin);
    unit.functions[0].body.walk_mut(&mut |expr| expr.origin = origins.next().unwrap());
    unit.to_string()
}

#[track_caller]
fn check(before: &str, after: &str) {
    let Outcome::Rewrite(folded) = fold(&unit(before)) else { panic!("{before} is not rewritten") };
    assert_eq!(folded.verify(&Program), Ok(()));
    assert_eq!(fold(&folded), Outcome::Decline);
    assert_eq!(text_without_origins(folded), unit(after).to_string());
}

#[track_caller]
fn check_declines(expr: &str) {
    assert_eq!(fold(&unit(expr)), Outcome::Decline);
}

#[test]
fn a_shift_is_folded_inside_but_is_no_constant() {
    check(
        "(resetn #0 ((1i64 + 1i64) * shift #0 (%1: ContN[i64, i64]) (2i64 + 3i64))): i64",
        "(resetn #0 (2i64 * shift #0 (%1: ContN[i64, i64]) 5i64)): i64",
    );
}

#[test]
fn integers_wrap_at_their_width() {
    check("(127i8 + 1i8)", "-128i8");
    check("(0u16 - 1u16)", "65535u16");
    check("(18446744073709551615u64 * 18446744073709551615u64)", "1u64");
    check("(-128i8 / -1i8)", "-128i8");
    check("(-128i8 % -1i8)", "0i8");
    check("((-7i32 / 2i32), (-7i32 % 2i32))", "(-3i32, -1i32)");
    check("(neg(1u8), not(1u8), neg(-128i8))", "(255u8, 254u8, -128i8)");
}

#[test]
fn shift_counts_are_taken_modulo_the_width() {
    check("(1u8 << 9i64)", "2u8");
    check("(1i32 << -1i8)", "-2147483648i32");
    check("((-8i8 >> 1u8), (248u8 >> 1u8))", "(-4i8, 124u8)");
}

#[test]
fn casts_truncate_saturate_and_round_once() {
    check("((-1i8 as u16), (300i64 as u8), (true as i8), ('你' as u8))", "(65535u16, 44u8, 1i8, 96u8)");
    check("((1e30f64 as i8), (-1.5f64 as u8), (nan_7ff8000000000000_f64 as i64))", "(127i8, 0u8, 0i64)");
    check("((1152921573326323713i64 as f32) as i64)", "1152921642045800448i64");
    check("((1e300f64 as f32), (65i64 as rune))", "(inf_f32, 'A')");
}

#[test]
fn floats_follow_their_width() {
    check("((16777216.0f32 + 1.0f32), (0.1f64 + 0.2f64))", "(16777216.0f32, 0.30000000000000004f64)");
    check("(neg(0.0f64), (0.0f64 == -0.0f64), (1.0f64 / 0.0f64))", "(-0.0f64, true, inf_f64)");
    check("((nan_7ff8000000000000_f64 != 1.0f64), (nan_7ff8000000000000_f64 >= 1.0f64))", "(true, false)");
}

#[test]
fn traps_and_nans_are_left_to_the_program() {
    for expr in ["(1i8 / 0i8)", "(1i8 % 0i8)", "(55296i64 as rune)", "(0.0f64 / 0.0f64)", "sqrt(-1.0f32)"] {
        check_declines(expr);
    }
    check_declines("{ let 1i8 = 2i8; () }");
    check("match 1i8 { 2i8 -> () }", "match 1i8 {}: ()");
}

#[test]
fn code_without_constants_is_declined() {
    check_declines("{ if (%0 < 1i64) then { 1i8 } else { 2i8 } }");
}

#[test]
fn scalar_lets_are_propagated_and_effects_kept() {
    check("{ let %1: i64 = { 2i64 }; closure() (%0 + (%1 * %1)) }", "closure() (%0 + 4i64)");
    check("({ let %1: i8 = 1i8; call g(): (); %1 } + 1i8)", "({ call g(): (); 1i8 } + 1i8)");
    check_declines("{ let %1: String = \"a\"; (%1, %1) }");
}

#[test]
fn dead_branches_are_removed() {
    check("if (1i8 < 2i8) then %0 else 0i64", "%0");
    check("neg(if true then return () else 1i8)", "neg(return ()): i8");
    check("match 2i8 { 1i8 -> 0i8, %1: i8 if (%1 > 5i8) -> 1i8, %2: i8 @ 2i8 -> (%2 + 1i8) }", "3i8");
    check("match variant B: T { .A -> 1i8, .B -> 2i8 }", "2i8");
    check("match :b { :a -> :c, %1: Symbol -> %1, _ -> :d }", "match :b { %1: Symbol -> %1 }");
    check("match call g(): () { _ if true -> 1i8, _ -> 2i8 }", "match call g(): () { _ -> 1i8 }");
}
