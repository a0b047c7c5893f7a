//! LIR reads back equal from text and from JSON.

use chiba_lir::Unit;

const EVERY_FORM: &str = r#"import c "puts"
import wasi "fd_write"
import storage "static a.b" 8
import function "std.Vec.push[i64]"
data d0 = constant "a \22quote\22; \5c \c3\a9\00"
data d1 = writable "0123456789abcdef" [0: @"later", 1] [8: d0, -2]

public "first" -> i64 {
b0(%0: i64, %1: f32):
    %2 = const i8 -128
    %3 = const f32 0.1
    %4 = const f64 -0.0
    %5 = const f64 0x7ff8000000000001
    %6 = const f64 -inf
    %7 = address storage "static a.b" 8
    %8 = address d0
    %9 = stack_pointer
    %10 = ffloor %1
    %11 = sshr %0, %2
    %12 = flt %1, %3
    %13 = ftou i32 %4
    %14 = select %12, %0, %9
    %15 = load i16 [%7, -2]
    store [%7, 4], %15
    %16 = call i32 c "puts"(%8)
    call wasi "fd_write"()
    call %0(%1, %2)
    branch %12, b1(%0), b2
b1(%17: i64):
    switch %2 [0: b2, 255: b3], b4
b2:
    jump b1(%14)
b3:
    tail_call function "std.Vec.push[i64]"(%17)
b4:
    return %17
}

local "later" {
b0:
    jump b1
b1 cold:
    unreachable
}

local "public" {
b0:
    return
}
"#;

fn check_error(text: &str, expected: &str) {
    assert_eq!(text.parse::<Unit>().unwrap_err().to_string(), expected);
}

#[test]
fn every_form_prints_as_it_was_read() {
    let unit: Unit = EVERY_FORM.parse().unwrap();
    assert_eq!(unit.verify(), Ok(()));
    assert_eq!(unit.to_string(), EVERY_FORM);
}

#[test]
fn json_reads_back_equal() {
    let unit: Unit = EVERY_FORM.parse().unwrap();
    assert_eq!(serde_json::from_str::<Unit>(&serde_json::to_string(&unit).unwrap()).unwrap(), unit);
}

#[test]
fn damaged_text_is_refused_or_reads_back_equal() {
    for at in 0..EVERY_FORM.len() {
        for filler in ["", "7", "é", "\""] {
            let damaged = [&EVERY_FORM[..at], filler, &EVERY_FORM[at + 1..]].concat();
            match damaged.parse::<Unit>() {
                Ok(unit) => {
                    let again: Unit = unit.to_string().parse().unwrap();
                    assert_eq!((again.verify(), &again), (unit.verify(), &unit));
                }
                Err(error) => assert!(error.line <= damaged.lines().count() + 1),
            }
        }
    }
}

#[test]
fn an_error_names_its_line_and_what_was_expected() {
    check_error(
        "local \"f\" {\nb0: ; %x\n return %x }",
        "line 3: expected a register that is defined above, found `%x`",
    );
    check_error("local \"f\" { b0: %x = const i8 256", "line 1: expected a constant of that type, found `256`");
    check_error("local \"f\" { b0(%x: i8, %x: i8)", "line 1: expected a new register, found `%x`");
    check_error("local \"f\" { b0:", "line 1: expected an instruction or a terminator, found the end of the text");
}
