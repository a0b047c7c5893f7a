//! What the verifier refuses.

use chiba_lir::Unit;

#[track_caller]
fn check_unit(text: &str, expected: &str) {
    let error = text.parse::<Unit>().unwrap().verify().unwrap_err().to_string();
    assert!(error.contains(expected), "{error}");
}

#[track_caller]
fn check(body: &str, expected: &str) {
    check_unit(&format!(r#"local "f" {{ b0(%i: i64, %b: i8, %f: f64): {body} }}"#), expected);
}

#[test]
fn operands_must_have_the_right_types() {
    check("%x = add %i, %b return", "in function `f`: b0: expected i64, but %1 is i8");
    check("%x = add %f, %f return", "expected an integer");
    check("%x = flt %i, %i return", "expected a float");
    check("%x = shl %i, %f return", "expected an integer");
    check("%x = zext i8 %i return", "`zext` cannot turn i64 into i8");
    check("%x = ftos i8 %f return", "`ftos` cannot turn f64 into i8");
    check("%x = load i8 [%b, 0] return", "expected i64");
    check("%x = const i8 0x100 return", "does not fit i8");
    check("return %i", "gives nothing, not i64");
}

#[test]
fn a_definition_must_dominate_its_uses() {
    check("branch %b, b1, b2 b1: %x = neg %i jump b2 b2: %y = neg %x return", "%3 is not defined on every path");
    // Only the edge back from b3 shows that b1 does not dominate b2.
    check("branch %b, b1, b3 b1: %x = neg %i jump b2 b2: %y = neg %x return b3: jump b2", "not defined on every path");
}

#[test]
fn edges_must_fit_their_blocks() {
    check("jump b1", "does not exist");
    check("jump b0(%i, %b, %f)", "is the entry");
    check("jump b2 b1: return b2: jump b1", "no earlier block leads to b1");
    check("jump b1 b1(%x: i8): return", "expected 1 arguments, found 0");
    check("switch %b [1: b1, 1: b1], b1 b1: return", "ascending");
    check("switch %b [256: b1], b1 b1: return", "does not fit i8");
}

#[test]
fn calls_must_fit_their_callees() {
    check(r#"call @"f"(%i, %i, %f) return"#, "expected i8");
    check(r#"%x = call i8 @"f"(%i, %b, %f) return"#, "gives nothing, not i8");
    check(r#"call storage "s" 8() return"#, "not a function");
    check(r#"tail_call c "exit"()"#, "cannot be tail-called");
    check(r#"%x = address c "exit" return"#, "cannot be taken");
}

#[test]
fn a_unit_must_be_whole() {
    check("%x = address d0 return", "does not exist");
    check_unit(r#"local "f" {}"#, "no blocks");
    check_unit(r#"local "f" { b0: return } local "f" { b0: return }"#, "defined twice");
    check_unit(r#"data d0 = writable "1234567" [0: d0, 0]"#, "runs past the end");
    check_unit(r#"data d0 = writable "123456789" [0: d0, 0] [1: d0, 0]"#, "overlaps");
}
