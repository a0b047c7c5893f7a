//! Symbols, data, and what a link leaves on disk.

use std::fs;
use std::process::{Command, Stdio};

use chiba_lir::Unit;
use chiba_native::{LinkError, OptLevel, compile};

use crate::support::{build, check, lir, run, start};

fn showing(number: i64) -> [Unit; 1] {
    [start(&format!(r#"%n = const i64 {number} call function "show"(%n) return"#))]
}

/// Also checks that the old output stays, with nothing beside it.
fn failure(units: &[Unit]) -> LinkError {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("program");
    fs::write(&out, "old").unwrap();
    let error = build(units, OptLevel::None, &out).unwrap_err();
    assert_eq!(fs::read_to_string(&out).unwrap(), "old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    error
}

#[test]
fn data_may_point_at_functions_data_and_storage() {
    let unit = lir(r#"
        data d0 = constant "\01\02\03"
        data d1 = constant "........................" [0: function "show", 1] [8: d0, 2] [16: storage "s" 8, 0]
        public "start" { b0(%argc: i32, %argv: i64):
            %table = address d1 %one = const i64 1
            %marked = load i64 [%table, 0] %show = sub %marked, %one
            %third = load i64 [%table, 8] %byte = load i8 [%third, 0] %n = zext i64 %byte call %show(%n)
            %stored = load i64 [%table, 16] %named = address storage "s" 8 %gap = sub %stored, %named call %show(%gap)
            return
        }
    "#);
    check(&[unit], [3, 0]);
}

#[test]
fn storage_is_zeroed_shared_by_name_and_as_large_as_any_unit_asks() {
    let first = start(
        r#"%a = address storage "a" 8 %b = address storage "b" 8 call function "fill"()
        %x = load i64 [%a, 0] call function "show"(%x) %y = load i64 [%b, 0] call function "show"(%y) return"#,
    );
    let second = r#"public "fill" {
        b0: %a = address storage "a" 16 %n = const i64 5 store [%a, 0], %n store [%a, 8], %n return
    }"#;
    check(&[first, lir(second)], [5, 0]);
}

#[test]
fn equal_names_of_different_kinds_do_not_collide() {
    let unit = |name: &str, number: i64| {
        lir(&format!(
            r#"local "own" -> i64 {{ b0: %n = const i64 {number} return %n }}
            public "{name}" {{ b0:
                %n = call i64 @"own"() %m = call i64 c "labs"(%n) %s = address storage "{name}" 8 store [%s, 0], %m
                tail_call function "show"(%m)
            }}"#
        ))
    };
    let body = r#"call function "labs"() call function "main"() call function "a\00b"() return"#;
    check(&[start(body), unit("labs", -1), unit("main", -2), unit(r"a\00b", -3)], [1, 2, 3]);
}

#[test]
fn an_undefined_foreign_function_is_named_with_its_unit() {
    for (import, expected) in [
        (r#"c "no_such_function""#, "no_such_function"),
        (r#"wasi "sched_yield""#, "sched_yield"),
        (r#"c "\00""#, "\0"),
    ] {
        let user = lir(&format!(r#"public "f" {{ b0: call {import}() return }}"#));
        let error = failure(&[start(r#"tail_call function "f"()"#), user]);
        assert!(matches!(&error, LinkError::UndefinedForeign { name, unit: 1 } if name == expected), "{error}");
    }
}

#[test]
fn a_function_must_have_one_public_definition() {
    let (caller, local) = (start(r#"tail_call function "f"()"#), lir(r#"local "f" { b0: return }"#));
    assert!(matches!(failure(&[local, caller]), LinkError::UndefinedFunction { name, unit: 1 } if name == "f"));
    assert!(matches!(failure(&[start("return"), start("return")]), LinkError::DuplicateFunction { unit: 1, .. }));
    assert!(matches!(failure(&[]), LinkError::UndefinedEntry { .. }));
}

#[test]
fn what_the_entry_cannot_reach_is_not_linked() {
    let unit = lir(r#"
        public "unused" { b0: call c "no_such_function"() call wasi "fd_write"() tail_call function "absent"() }
        public "start" { b0(%argc: i32, %argv: i64): %n = sext i64 %argc tail_call function "show"(%n) }
    "#);
    check(&[unit], [1]);
}

#[test]
fn imports_are_the_c_functions_that_the_code_needs() {
    let unit = start(r#"%x = stof f64 %argc %y = ffloor %x call c "sin"(%y) call wasi "w"() tail_call function "f"()"#);
    assert_eq!(compile(&unit, OptLevel::Speed).unwrap().imports().collect::<Vec<_>>(), ["sin", "floor"]);
}

#[test]
fn the_output_does_not_depend_on_where_it_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = ["a", "new folder/-o $(b)"].map(|name| {
        let out = folder.path().join(name);
        build(&showing(1), OptLevel::None, &out).unwrap();
        fs::read(out).unwrap()
    });
    assert!(first == second);
}

#[test]
fn a_running_program_can_be_linked_over() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("program");
    let waiting = start(r#"%c = call i32 c "getchar"() %n = sext i64 %c tail_call function "show"(%n)"#);
    build(&[waiting], OptLevel::None, &out).unwrap();
    let old = Command::new(&out).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let linked = build(&showing(2), OptLevel::None, &out);
    assert_eq!(old.wait_with_output().unwrap().stdout, b"-1\n");
    linked.unwrap();
    assert_eq!(run(&out), "2\n");
}

#[test]
fn a_folder_is_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let error = build(&showing(1), OptLevel::None, folder.path()).unwrap_err();
    assert!(error.to_string().ends_with("it exists, and is not an ordinary file"), "{error}");
}
