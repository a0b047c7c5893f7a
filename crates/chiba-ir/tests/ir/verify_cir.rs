use chiba_ir::VerifyError;
use chiba_ir::cir::Unit;

use crate::{EVERY_CIR_NODE, Program};

fn verify(text: &str) -> Result<(), VerifyError> {
    text.parse::<Unit>().unwrap_or_else(|error| panic!("{text}: {error}")).verify(&Program)
}

fn in_function(statements: &str) -> String {
    format!("fn f(%0: i64, %1: main.Point, %2: std.Option[i64]): () = {{ {statements}; () }}")
}

#[track_caller]
fn check_unit(text: &str, cause: &str) {
    let message = verify(text).expect_err(text).message;
    assert!(message.contains(cause), "{text}: {message}");
}

#[track_caller]
fn check(statements: &str, cause: &str) {
    check_unit(&in_function(statements), cause);
}

#[test]
fn every_node_is_accepted() {
    assert_eq!(verify(EVERY_CIR_NODE), Ok(()));
    assert_eq!(verify("fn f(%0: std.str): () = match %0 { \"a\": std.str -> () }"), Ok(()));
}

#[test]
fn a_shift_fits_its_delimiter() {
    let reset = |body: &str| format!("(reset #0 {body}): i64");
    let shift = |body: &str| format!("shift #0 (%3: Cont1[i64, i64]) {body}");
    assert_eq!(verify(&in_function(&reset(&shift("apply (@reinterpret(%3): (i64) => i64)(%0)")))), Ok(()));
    assert_eq!(verify(&in_function(&format!("loop #0 {}", reset("break #0")))), Ok(()));
    check(&shift("%0"), "delimiter #0 is not around this");
    check(&reset(&format!("{{ closure() {}; %0 }}", shift("%0"))), "delimiter #0 is not around this");
    check(
        &reset("(reset #1 shift #0 (%3: Cont1[i64, i64]) shift #1 (%4: Cont1[i64, i64]) %0): i64"),
        "#1 is not around",
    );
    check(&reset(&reset("%0")), "two delimiters called #0");
    check(&reset("shift #0 (%3: ContN[i64, i64]) %0"), "makes a `Cont1[_, i64]`");
    check(&reset(&shift("true")), "the body of the `shift` has type `bool`");
    check(&reset(&shift("return ()")), "a jump leaves delimiter #0");
    check(&format!("loop #0 {}", reset(&format!("{{ {}; break #0 }}", shift("%0")))), "a jump leaves delimiter #0");
    check(&reset(&format!("{{ loop #0 {}; %0 }}", shift("break #0"))), "loop #0 is not around this");
}

#[test]
fn never_stands_for_any_type() {
    for template in [
        "(! + 1i8): i8",
        "call main.g(!): i64",
        "apply (!)(1i8): bool",
        "(!).x: bool",
        "match ! { 1i8 -> () }",
        "if ! then 1i8 else !",
        "let %3: i8 = !",
        "@ref_get(!): u8",
    ] {
        assert_eq!(verify(&in_function(&template.replace('!', "call std.abort(): Never"))), Ok(()));
    }
}

#[test]
fn an_error_names_the_function_the_place_and_the_cause() {
    let error = verify("fn main.f(): i8 = (1i8 + neg(true))").unwrap_err();
    assert_eq!(error.to_string(), "in main.f, at expression ^2: `neg` does not work on `bool`");
}

#[test]
fn headers_are_checked() {
    check_unit("fn f(): () = () fn f(): () = ()", "twice");
    check_unit("static X(%0: i8): () = ()", "a static has parameters");
    check_unit("fn f(): i8 = 1u8", "the body has type `u8`");
}

#[test]
fn types_must_be_well_formed() {
    check("[]: Array[(,)]", "tuple type is empty");
    check("[]: Array[{}]", "record type is empty");
    check("[]: Array[{b: i8, a: i8}]", "not sorted and distinct");
    check("[]: Array[{a: i8, a: i8}]", "not sorted and distinct");
    check("[]: Array[() => std.Option[a.Missing]]", "no type `a.Missing`");
}

#[test]
fn locals_are_scoped_and_bound_once() {
    check("{ let %3: i8 = 1i8; () }; %3", "%3 is not in scope");
    check("let %3: i8 = %3", "%3 is not in scope");
    check("match %0 { %3: i64 -> %3, _ -> %3 }", "%3 is not in scope");
    check("closure(%3: i8) (); let %3: i8 = 1i8", "%3 is bound twice");
    check("%0: u8", "bound as `i64`");
}

#[test]
fn jumps_stay_inside_their_loop() {
    check("loop #0 (); break #0", "not around this");
    check("loop #0 closure() continue #0", "not around this");
    check("loop #0 (); loop #0 ()", "two loops");
    check("(loop #0 break #0): Never", "a `break` names it");
    check("(loop #0 ()): i8", "a loop cannot");
    check("loop #0 break #0: i8", "a `break` has type");
    check("(closure() return ()): () => i8", "the returned value");
}

#[test]
fn constants_fit_their_type() {
    check("128i8", "out of the range");
    check("0.1f64: f32", "not exactly an `f32`");
    check("1: bool", "this constant cannot");
}

#[test]
fn operators_are_typed() {
    check("(1i8 + 1u8)", "does not work");
    check("(1.0f64 % 1.0f64)", "does not work");
    check("(\"a\" == \"a\")", "does not work");
    check("(1i8 < 1i8): i8", "gives `bool`");
    check("sqrt(1i8)", "does not work");
    check("(1i8 as bool)", "cannot be cast");
}

#[test]
fn calls_match_their_callee() {
    check("call main.nope(): ()", "no function main.nope");
    check("call main.g(): i64", "takes 1 value(s)");
    check("call main.g(1u8): i64", "takes `i64` as value 1");
    check("call main.g(%0): Never", "gives `i64`");
    check_unit("fn main.g(): i64 = call main.g(1i64): i64", "takes 0 value(s)");
    check_unit("static X: i8 = call X(): i8", "no function X");
    check("static main.NOPE: i8", "no static");
    check("static main.LIMIT: i8", "gives `i64`");
    check("apply %0(): ()", "cannot be applied");
    check("(closure(%3: i8) ()): (u8) => ()", "the closure's type");
    check("foreign c \"f\"(%1): ()", "cannot take");
    check("foreign c \"f\"(): String", "cannot give");
}

#[test]
fn intrinsics_match_their_signature() {
    check("@ref_get(%0): i64", "cannot take `i64`");
    check("@ref_set(@ref_new(%0), 1u8)", "takes `i64` as value 2");
    check("@array_get([%0], %0)", "takes `usize` as value 2");
    check("@reinterpret(%0): f64", "cannot take");
    check("@ptr_read((%0 as Ptr[String]))", "cannot take");
}

#[test]
fn aggregates_match_their_layout() {
    check("(%0, %0): (i64,)", "takes 1 value(s)");
    check("[%0, 1u8]", "an element");
    check("record {x = %0}: main.Point", "`y` of `main.Point` is missing");
    check("record {x = %0, x = %0}: main.Point", "listed twice");
    check("%1.z: i64", "no field `z`");
    check("(%0,)._01: i64", "no field `_01`");
    check("update %1 {x = 1u8}", "the field `x` has type `u8`");
    check("update %1 {}: {x: u8}", "the base's field `x`");
    check("variant Other: std.Option[i64]", "no variant `Other`");
    check("variant Some: std.Option[i64]", "takes 1 value(s)");
}

#[test]
fn branches_and_patterns_are_typed() {
    check("if %0 then () else ()", "the condition");
    check("if true then () else %0", "the branch");
    check("{ %0 }: Never", "the block's value");
    check("let %3: u8 = %0", "the value of the `let`");
    check("match %0 { 1u8 -> () }", "the matched value");
    check("match %0 { _ if %0 -> () }", "the guard");
    check("match %0 { _ -> (), _ -> %0 }", "the arm");
    check("match 1.0f64 { 1.0f64 -> () }", "cannot be a float");
    check("match %1 { {x = _: u8} -> () }", "tests a `i64`");
    check("match %2 { .Some -> () }", "takes 1 value(s)");
}
